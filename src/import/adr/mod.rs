//! Architecture decision records: one decision from each, whatever its template.

mod markup;
mod sections;
mod status;

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

pub use markup::{is_other_markup, to_markdown};

use super::markdown::{Block, BlockPage};
use super::wording::{folded, pattern};
use super::{ImportBatch, Naming, hashed_id};
use crate::error::Result;
use crate::lesson::{Kind, Lesson, LessonId, Retired};
use sections::{CONTEXT, DECISION};
use status::{AdrStatus, StatusText, Successor};

/// The file in which adr-tools keeps the name of the log's folder.
pub const LOG_POINTER: &str = ".adr-dir";

static LOG_FOLDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(^|[-_ ./])(m?adrs?|decisions|decision[-_ ]?(records?|logs?)|decisiones|decisoes|\
         entscheidungen)/",
    )
});
/// `adr-007-sql`, or `shop-adr-db-0007`.
static RECORD_STEM: LazyLock<Regex> =
    LazyLock::new(|| pattern("(^|[-_ ])adr([-_ ][a-z]{1,5})?[-_ ]?[0-9]"));
/// The stem of a page that a log has beside its records.
static FURNITURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "^(readme.*|_?index|indice|toc|summary)$|^(empty-adr|adr[-_]template.*)$|\
         ^[^1-9]*(template|plantilla|modele|vorlage)[-_0]*$",
    )
});
/// `ADR-007:`, `7.` or `0007 -` at the start of a title.
static NUMBERING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(adr[\s_-]*\d+\s*[.:–—-]?|\d+\s*[.:–—-]|0\d+|(adr|architecture decision record):)\s+",
    )
});
static RECORD_TITLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^(adr[\s_-]*\d|(adr|architecture decision record):)"));

pub struct DecisionRecord {
    name: String,
    /// Its file's name or, where a file has several records, its heading.
    stem: String,
    lesson: Lesson,
    status: AdrStatus,
    successor: Successor,
}

/// Whether a page is a record, as far as its path tells.
pub fn is_record_path(path: &str) -> bool {
    is_in_log(path) || RECORD_STEM.is_match(&stem(path))
}

pub fn is_in_log(path: &str) -> bool {
    LOG_FOLDER.is_match(&folded(path))
}

/// Whether a page is a record, or a log of them, as far as its text tells.
pub fn looks_like_one(page: &BlockPage<'_>) -> bool {
    let has_status = StatusText::of(page).is_some_and(|text| text.status().is_some());
    let signs = [has_status, DECISION.part(page).is_some(), CONTEXT.part(page).is_some()];
    signs.into_iter().filter(|is_there| *is_there).count() >= 2
        || page.blocks.iter().find(|block| block.is_heading()).is_some_and(is_record_title)
        || !entries(page).is_empty()
}

/// The records in a page: usually one.
pub fn read(
    batch: &mut ImportBatch,
    page: &BlockPage<'_>,
    name: &str,
) -> Result<Vec<DecisionRecord>> {
    let stem = stem(name);
    let is_numbered = number(&stem).is_some();
    let entries = if is_numbered { Vec::new() } else { entries(page) };
    let is_record = is_numbered
        || looks_like_one(page)
        || StatusText::of(page).is_some()
        || DECISION.part(page).is_some();
    if FURNITURE.is_match(&stem) || page.blocks.is_empty() || !is_record {
        batch.note(name, "left out: not a decision");
        return Ok(Vec::new());
    }
    if entries.is_empty() {
        return Ok(Vec::from_iter(record(batch, page, name, stem)));
    }
    let mut records = Vec::new();
    for (heading, text) in entries {
        records.extend(record(batch, &BlockPage::parse(text)?, name, folded(heading)));
    }
    Ok(records)
}

/// The heading and the text of each record, in a page that holds several.
fn entries<'p>(page: &'p BlockPage<'p>) -> Vec<(&'p str, &'p str)> {
    let headings: Vec<&Block<'_>> = page.blocks.iter().filter(|it| is_record_title(it)).collect();
    let ends = headings.iter().skip(1).map(|next| next.start).chain([page.content.len()]);
    let entries = headings.iter().zip(ends);
    let entries = entries.map(|(it, end)| (it.lead.as_str(), &page.content[it.start..end]));
    if headings.len() > 1 { entries.collect() } else { Vec::new() }
}

fn is_record_title(block: &Block<'_>) -> bool {
    block.is_heading() && RECORD_TITLE.is_match(&block.lead)
}

fn record(
    batch: &mut ImportBatch,
    page: &BlockPage<'_>,
    name: &str,
    stem: String,
) -> Option<DecisionRecord> {
    let (said, fix) = (StatusText::of(page), sections::summary(page));
    let status = said.as_ref().and_then(StatusText::status).unwrap_or_else(|| {
        if said.is_some() {
            batch.note(name, "taken as accepted: its status is not one that import knows");
        } else if DECISION.part(page).is_none() {
            batch.note(name, "taken as accepted: import found no status or decision in it");
        }
        AdrStatus::Accepted
    });
    if status == AdrStatus::Undecided {
        batch.note(name, "left out: not decided yet");
        return None;
    }
    let heading = page.blocks.iter().find(|block| block.is_heading());
    let is_title = |text: &String| {
        !text.is_empty() && [&sections::STATUS, &CONTEXT, &DECISION].iter().all(|it| !it.is(text))
    };
    let title = page.value("title").or_else(|| heading.map(|it| it.lead.clone()).filter(is_title));
    let title = title.unwrap_or_else(|| stem.clone());
    let prefix = if stem.starts_with("adr") { "" } else { "adr-" };
    let id = LessonId::from_title(&format!("{prefix}{stem}"));
    let lesson = Lesson {
        fix,
        source: Some(name.to_owned()),
        body: page.content.to_owned(),
        ..Lesson::new(id, Kind::Decision, NUMBERING.replace(&title, ""))
    };
    let successor = said.map(|said| said.successor()).unwrap_or_default();
    Some(DecisionRecord { name: name.to_owned(), stem, lesson, status, successor })
}

pub fn add(batch: &mut ImportBatch, records: &[DecisionRecord]) -> Result<()> {
    let successors = successors(records);
    let mut replaced: Vec<Vec<usize>> = vec![Vec::new(); records.len()];
    for (at, next) in successors.iter().enumerate() {
        next.inspect(|next| replaced[*next].push(at));
    }
    let is_linked = |at: usize| successors[at].is_some() || !replaced[at].is_empty();
    // A link needs its id now, and two logs may each have a `0002-database`.
    let namesakes = unique(records.iter().map(|record| &record.lesson.id));
    let id = |at: usize| {
        let DecisionRecord { lesson, name, .. } = &records[at];
        if is_linked(at) && namesakes[&lesson.id].is_none() {
            return hashed_id(&lesson.id, name, 6);
        }
        Ok(lesson.id.clone())
    };
    for (at, record) in records.iter().enumerate() {
        let retired = match (record.status, successors[at]) {
            (AdrStatus::Accepted | AdrStatus::Undecided, _) => None,
            (AdrStatus::Rejected, _) => {
                Some(Retired::Wrong { reason: "the proposal was rejected".into() })
            }
            (AdrStatus::Deprecated, _) => Some(Retired::Obsolete),
            (AdrStatus::Superseded, Some(next)) => Some(Retired::Replaced { by: id(next)? }),
            (AdrStatus::Superseded, None) => {
                let why = "retired as obsolete: what supersedes it is not in this import";
                batch.note(&record.name, why);
                Some(Retired::Obsolete)
            }
        };
        let supersedes = replaced[at].iter().map(|older| id(*older)).collect::<Result<_>>()?;
        let lesson = Lesson { id: id(at)?, retired, supersedes, ..record.lesson.clone() };
        let naming = if is_linked(at) { Naming::Given } else { Naming::Made };
        batch.propose(&record.name, &lesson, naming)?;
    }
    Ok(())
}

/// For each record, the place of the one in its folder that supersedes it.
fn successors(records: &[DecisionRecord]) -> Vec<Option<usize>> {
    let by_stem = unique(records.iter().map(|it| (it.folder(), folded(&it.stem))));
    let by_number = unique(records.iter().map(|it| (it.folder(), number(&it.stem))));
    let successor = |(at, record): (usize, &DecisionRecord)| {
        let (Successor { stem, number: named }, folder) = (&record.successor, record.folder());
        let linked = stem.clone().and_then(|stem| *by_stem.get(&(folder, stem))?);
        let named = named.or_else(|| number(stem.as_ref()?));
        let next = linked.or_else(|| *by_number.get(&(folder, Some(named?)))?);
        next.filter(|next| *next != at)
    };
    records.iter().enumerate().map(successor).collect()
}

/// The place of each key, or `None` for one that comes more than once.
fn unique<K: Eq + std::hash::Hash>(keys: impl Iterator<Item = K>) -> HashMap<K, Option<usize>> {
    let mut places = HashMap::new();
    for (at, key) in keys.enumerate() {
        places.entry(key).and_modify(|place| *place = None).or_insert(Some(at));
    }
    places
}

impl DecisionRecord {
    fn folder(&self) -> &str {
        self.name.rsplit_once('/').map_or("", |(folder, _)| folder)
    }
}

fn number(stem: &str) -> Option<u64> {
    stem.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}

fn stem(name: &str) -> String {
    let file = name.rsplit('/').next().unwrap_or(name);
    file.rsplit_once('.').map_or(file, |(stem, _)| stem).to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbering_leaves_a_title_but_a_number_that_is_part_of_it_stays() {
        for (heading, title) in [
            ("7. Use A", "Use A"),
            ("ADR-007: Use A", "Use A"),
            ("0007 Use A", "Use A"),
            ("12 factor apps", "12 factor apps"),
        ] {
            assert_eq!(NUMBERING.replace(heading, ""), title);
        }
    }
}
