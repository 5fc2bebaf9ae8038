//! Architecture decision records, in Nygard's layout or MADR's.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::adr_status::{AdrStatus, status_text};
use super::markdown::{Block, BlockKind, BlockPage};
use super::{ImportBatch, Naming};
use crate::error::Result;
use crate::lesson::{Kind, Lesson, LessonId, Retired};

const LOG_FOLDERS: [&str; 5] =
    ["adr", "adrs", "decisions", "decision-records", "architecture-decisions"];

/// `ADR-007:`, `7.` or `0007 -` at the start of a title.
static NUMBERING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^(adr[\s_-]*\d+\s*[.:–—-]?|\d+\s*[.:–—-]|0\d+)\s+").expect("a valid pattern")
});
pub struct DecisionRecord {
    name: String,
    lesson: Lesson,
    status: AdrStatus,
}

pub fn is_in_log(path: &str) -> bool {
    path.to_lowercase().rsplit('/').skip(1).any(|folder| LOG_FOLDERS.contains(&folder))
}

pub fn looks_like_one(page: &BlockPage<'_>) -> bool {
    !decision(page).is_empty()
        && (status_text(page).is_some()
            || !page.section(|heading| heading.starts_with("context")).is_empty())
}

pub fn read(batch: &mut ImportBatch, page: &BlockPage<'_>, name: &str) -> Option<DecisionRecord> {
    let stem = stem(name).to_lowercase();
    let is_template = stem
        .split(['-', '_'])
        .all(|word| matches!(word, "adr" | "template") || word.parse() == Ok(0));
    if is_template || matches!(stem.as_str(), "readme" | "index" | "_index") {
        batch.note(name, "left out: not a decision");
        return None;
    }
    let status = status_text(page).map_or(Some(AdrStatus::Accepted), |text| AdrStatus::of(&text));
    let status = status.unwrap_or_else(|| {
        batch.note(name, "taken as accepted: its status is not one that import knows");
        AdrStatus::Accepted
    });
    if status == AdrStatus::Undecided {
        batch.note(name, "left out: not decided yet");
        return None;
    }
    let heading =
        page.blocks.iter().find(|block| block.is_heading()).map(|block| block.lead.clone());
    let title = page
        .value("title")
        .or(heading)
        .filter(|title| !title.is_empty())
        .unwrap_or_else(|| stem.clone());
    let id =
        LessonId::from_title(&if stem.starts_with("adr") { stem } else { format!("adr-{stem}") });
    let lesson = Lesson {
        fix: summary(decision(page)),
        source: Some(name.to_owned()),
        body: page.content.to_owned(),
        ..Lesson::new(id, Kind::Decision, NUMBERING.replace(&title, ""))
    };
    Some(DecisionRecord { name: name.to_owned(), lesson, status })
}

pub fn add(batch: &mut ImportBatch, records: &[DecisionRecord]) -> Result<()> {
    let numbered: HashMap<_, _> = records
        .iter()
        .filter_map(|record| Some(((record.folder(), record.number()?), record)))
        .collect();
    let successor = |record: &DecisionRecord| match record.status {
        AdrStatus::Superseded { by: Some(number) } if record.number() != Some(number) => {
            numbered.get(&(record.folder(), number)).map(|next| next.lesson.id.clone())
        }
        _ => None,
    };
    let mut replaced: HashMap<LessonId, Vec<LessonId>> = HashMap::new();
    for record in records {
        if let Some(next) = successor(record) {
            replaced.entry(next).or_default().push(record.lesson.id.clone());
        }
    }
    for record in records {
        let retired = match (&record.status, successor(record)) {
            (AdrStatus::Accepted | AdrStatus::Undecided, _) => None,
            (AdrStatus::Rejected, _) => {
                Some(Retired::Wrong { reason: "the proposal was rejected".into() })
            }
            (AdrStatus::Deprecated, _) => Some(Retired::Obsolete),
            (AdrStatus::Superseded { .. }, Some(by)) => Some(Retired::Replaced { by }),
            (AdrStatus::Superseded { .. }, None) => {
                batch.note(
                    &record.name,
                    "retired as obsolete: what supersedes it is not in this import",
                );
                Some(Retired::Obsolete)
            }
        };
        let supersedes = replaced.remove(&record.lesson.id).unwrap_or_default();
        let naming = if supersedes.is_empty() && successor(record).is_none() {
            Naming::Made
        } else {
            Naming::Given
        };
        batch.propose(
            &record.name,
            &Lesson { retired, supersedes, ..record.lesson.clone() },
            naming,
        )?;
    }
    Ok(())
}

impl DecisionRecord {
    fn folder(&self) -> &str {
        self.name.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    fn number(&self) -> Option<u64> {
        stem(&self.name)
            .split(|c: char| !c.is_ascii_digit())
            .find(|digits| !digits.is_empty())?
            .parse()
            .ok()
    }
}

fn stem(name: &str) -> &str {
    let file = name.rsplit('/').next().unwrap_or(name);
    file.rsplit_once('.').map_or(file, |(stem, _)| stem)
}

fn decision<'p>(page: &'p BlockPage<'_>) -> &'p [Block<'p>] {
    page.section(|heading| matches!(heading, "decision" | "decisions" | "decision outcome"))
}

/// The first paragraph, with the list that it introduces.
fn summary(blocks: &[Block<'_>]) -> Option<String> {
    let (first, rest) =
        blocks.split_first().filter(|(first, _)| first.kind != BlockKind::Figure)?;
    let is_item =
        |block: &&Block<'_>| matches!(block.kind, BlockKind::Bullet | BlockKind::Numbered);
    let items: Vec<&str> = rest.iter().take_while(is_item).map(|item| item.lead.as_str()).collect();
    Some(format!("{} {}", first.lead, items.join("; ")).trim().to_owned())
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
