//! What lessons said before, remembered so that the ledger's history is read only once.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use rusqlite::OptionalExtension;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::database::{Cache, CachePart, from_json, to_json};
use super::revisions::revisions_of;
use crate::error::Result;
use crate::git::{Mode, Oid};
use crate::ledger::{Ledger, LedgerRevision};
use crate::lesson::{Check, Document, Lesson, LessonId, MAX_LESSON_BYTES, Patterns};

const PART: CachePart = CachePart {
    name: "history-1",
    schema: "CREATE TABLE answers (question TEXT PRIMARY KEY, answer TEXT NOT NULL);",
};

/// The lesson with each earlier `files` and `check` that it has had, newest first. The search ends
/// once every name in `wanted` is among the `names` of those found.
pub fn earlier_versions(
    ledger: &Ledger,
    lesson: &Lesson,
    wanted: &BTreeSet<String>,
    names: impl Fn(&Lesson) -> [String; 2],
) -> Result<Vec<Lesson>> {
    let search = || {
        let (mut found, mut wanted) = (Vec::new(), wanted.clone());
        revisions_of(ledger, &lesson.id, |LedgerRevision { changes, .. }| {
            for change in &changes {
                let Some(old) = lesson_in(ledger, &lesson.id, change.old)? else { continue };
                wanted.retain(|name| !names(&old).contains(name));
                let version = (old.files, old.check);
                if (&version.0, &version.1) != (&lesson.files, &lesson.check)
                    && !found.contains(&version)
                {
                    found.push(version);
                }
            }
            let is_first = changes.iter().all(|it| it.old.is_none());
            let is_done = is_first || (wanted.is_empty() && !found.is_empty());
            Ok(if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(found)
    };
    let question = format!("{} {:?} {wanted:?}", lesson.id.key(), names(lesson));
    let found: Vec<(Patterns, Option<Check>)> = remembered(ledger, &question, search)?;
    Ok(found.into_iter().map(|(files, check)| Lesson { files, check, ..lesson.clone() }).collect())
}

/// One side of a change to a lesson's file, if it is there and parses.
pub fn lesson_in(
    ledger: &Ledger,
    id: &LessonId,
    file: Option<(Mode, Oid)>,
) -> Result<Option<Lesson>> {
    let Some((_, blob)) = file.filter(|(mode, _)| mode.is_file()) else { return Ok(None) };
    let text = ledger.repo().blob_within(blob, MAX_LESSON_BYTES)?;
    Ok(text.and_then(|text| Document::parse(id.clone(), &text).ok()).map(Document::into_lesson))
}

/// The answer to a question about the ledger's history, worked out once for each state of it.
pub fn remembered<T: Serialize + DeserializeOwned>(
    ledger: &Ledger,
    question: &str,
    work_out: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let question = format!("{} {question}", ledger.commit());
    let open =
        || Cache::of_ledger(ledger, &PART, |db| Ok(db.execute_batch("DELETE FROM answers")?));
    let known = open()?.read(|db| {
        let sql = "SELECT answer FROM answers WHERE question = ?";
        db.query_row(sql, [&question], |row| Ok(from_json(row, 0))).optional()?.transpose()
    })?;
    if let Some(known) = known {
        return Ok(known);
    }
    let answer = work_out()?;
    let row = [&question, &to_json(&answer)?];
    // If this fails, the next command reads the history again.
    let _ =
        open()?.write(|db| Ok(db.execute("REPLACE INTO answers VALUES (?, ?)", row).map(drop)?));
    Ok(answer)
}
