//! Which lessons each commit of the ledger changed, remembered so that one lesson's history is
//! found without comparing every commit again.

use std::collections::HashMap;
use std::ops::ControlFlow;

use bstr::ByteSlice;
use rusqlite::params;

use super::database::{Cache, CachePart};
use crate::error::Result;
use crate::git::Oid;
use crate::ledger::{Ledger, LedgerRevision, name_at};
use crate::lesson::LessonId;

const PART: CachePart = CachePart {
    name: "revisions-1",
    schema: "CREATE TABLE commits (id BLOB PRIMARY KEY, lessons TEXT NOT NULL) WITHOUT ROWID;",
};

/// A pack holds a tree as a change to a newer or an older one. Going back a few commits and then
/// forwards finds that other tree in gix's small cache, either way.
const COMPARED_AT_ONCE: usize = 16;
/// So that a command that is stopped leaves most of its work for the next.
const COMMITS_SAVED_AT_ONCE: usize = 1024;

/// Shows `visit` what each commit did to the lesson `id`, newest first, until it has seen enough.
pub fn revisions_of(
    ledger: &Ledger,
    id: &LessonId,
    mut visit: impl FnMut(LedgerRevision) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let repo = ledger.repo();
    // What the oldest commit of a shallow clone changed depends on where history is cut.
    let stamp = repo.shallow_state();
    let open =
        || Cache::open(repo, &PART, &stamp, |db| Ok(db.execute_batch("DELETE FROM commits")?));
    let has_changed_it: HashMap<Vec<u8>, bool> = open()?.read(|db| {
        let mut query =
            db.prepare("SELECT id, instr(lessons, ' ' || ? || ' ') > 0 FROM commits")?;
        let rows = query.query_map([id.key()], |row| Ok((row.get(0)?, row.get(1)?)))?;
        Ok(rows.collect::<Result<_, _>>()?)
    })?;

    let mut unsaved = Vec::new();
    let is_ruled_out = |commit: &Oid| has_changed_it.get(commit.as_bytes()) == Some(&false);
    let mut commits = ledger.commits()?.filter(|commit| !commit.as_ref().is_ok_and(is_ruled_out));
    'walk: loop {
        let batch: Vec<Oid> = commits.by_ref().take(COMPARED_AT_ONCE).collect::<Result<_>>()?;
        if batch.is_empty() {
            break;
        }
        let oldest_first = batch.iter().rev().map(|commit| ledger.revision(repo.commit(*commit)?));
        for mut revision in oldest_first.collect::<Result<Vec<_>>>()?.into_iter().rev() {
            if !has_changed_it.contains_key(revision.commit.id.as_bytes()) {
                let lessons = revision.changes.iter().filter_map(|change| id_at(&change.path));
                let keys = lessons.fold(" ".to_owned(), |all, id| all + &id.key() + " ");
                unsaved.push((revision.commit.id, keys));
            }
            revision.changes.retain(|change| id_at(&change.path).as_ref() == Some(id));
            if !revision.changes.is_empty() && visit(revision)?.is_break() {
                break 'walk;
            }
        }
        if unsaved.len() >= COMMITS_SAVED_AT_ONCE {
            save(&open()?, &std::mem::take(&mut unsaved));
        }
    }
    if !unsaved.is_empty() {
        save(&open()?, &unsaved);
    }
    Ok(())
}

/// The id of the lesson that a path of the ledger holds.
pub fn id_at(path: &[u8]) -> Option<LessonId> {
    name_at(&path.to_str_lossy())?.parse().ok()
}

fn save(cache: &Cache, commits: &[(Oid, String)]) {
    // If this fails, the next command compares them again.
    let _ = cache.write(|db| {
        let mut add = db.prepare("REPLACE INTO commits VALUES (?, ?)")?;
        for (commit, lessons) in commits {
            add.execute(params![commit.as_bytes(), lessons])?;
        }
        Ok(())
    });
}
