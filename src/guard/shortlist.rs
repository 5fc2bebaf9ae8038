//! Which lessons could find something in a few texts, told without loading the others. A hook has
//! no time to read a thousand lessons after every edit.

use std::collections::HashSet;

use rusqlite::{Connection, params};

use super::detector::Detector;
use super::needs::{Needle, Needs, words_of};
use super::vetted;
use crate::cache::{Cache, CachePart, Catalog, from_json, to_json};
use crate::error::{Code, Context, Result};
use crate::ledger::Ledger;
use crate::lesson::{Lesson, LessonId};

/// A row for each guard. Its `word` is one that it needs, and spares parsing most rows.
const PART: CachePart = CachePart {
    name: "shortlist-2",
    schema: "CREATE TABLE guards (word TEXT, needs TEXT NOT NULL, lesson TEXT NOT NULL);",
};

/// The lessons with a text guard that could match somewhere in `text`, and all that have names or
/// quotes, sorted by id.
pub fn shortlist(ledger: &Ledger, text: &str) -> Result<Vec<Lesson>> {
    let text = text.to_ascii_lowercase();
    let words: HashSet<&str> = words_of(&text).collect();
    let has = |needle: &Needle| match needle {
        Needle::Word(word) => words.contains(word.as_str()),
        Needle::Text(piece) => text.contains(piece),
    };
    let mut ids = Cache::of_ledger(ledger, &PART, |db| refresh(db, ledger))?.read(|db| {
        let mut query = db.prepare("SELECT word, needs, lesson FROM guards")?;
        let (mut rows, mut ids) = (query.query([])?, Vec::<LessonId>::new());
        while let Some(row) = rows.next()? {
            let word = row.get_ref(0)?.as_str_or_null().context(Code::Damaged, "unreadable row")?;
            if word.is_none_or(|word| words.contains(word))
                && from_json::<Needs>(row, 1)?.are_met(has)
            {
                ids.push(from_json(row, 2)?);
            }
        }
        Ok(ids)
    })?;
    ids.sort();
    ids.dedup();
    let catalog = Catalog::open(ledger)?;
    ids.iter().filter_map(|id| catalog.get(id).transpose()).collect()
}

fn refresh(db: &Connection, ledger: &Ledger) -> Result<()> {
    let lessons = Catalog::open(ledger)?.with_text_guards()?;
    let detectors: Vec<_> = lessons.iter().flat_map(Detector::all_of).collect();
    let proofs = vetted::prove_each(ledger.repo(), &detectors)?;
    // A broken guard needs nothing, so that its fault is always seen.
    let guards =
        detectors.iter().zip(proofs).map(|(it, needs)| (it.lesson, needs.unwrap_or_default()));
    let with_terms = lessons.iter().filter(|it| !(it.names.is_empty() && it.quotes.is_empty()));

    db.execute_batch("DELETE FROM guards")?;
    let mut insert = db.prepare("INSERT INTO guards VALUES (?, ?, ?)")?;
    for (lesson, needs) in guards.chain(with_terms.map(|lesson| (lesson, Needs::default()))) {
        insert.execute(params![needs.best_word(), to_json(&needs)?, to_json(&lesson.id)?])?;
    }
    Ok(())
}
