//! The starter lessons that are built into the program, and putting them in a ledger.

mod stack;

use std::collections::{BTreeSet, HashSet};

use clap::ValueEnum;
use include_dir::{Dir, include_dir};
use stack::Stack;

use super::Steps;
use crate::error::Result;
use crate::git::Repo;
use crate::ledger::{Ledger, LedgerEdit};
use crate::lesson::Document;
use crate::text::{capitalized, count};
use crate::warning::Warning;

/// The pack that holds for any code base.
const GENERAL: &str = "general";

static PACKS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/seed");

/// What `init` was asked to do about starter lessons.
pub struct SeedRequest {
    /// `None` leaves it open: a ledger is seeded when it is started, or when stacks are named.
    pub seed: Option<bool>,
    /// The stacks to use instead of those that are detected.
    pub interests: Option<Vec<String>>,
}

struct Seed {
    pack: String,
    document: Document,
}

/// Adds the starter lessons that the ledger lacks, and keeps the stacks in `ledger.toml`. Those
/// that it has, edited or retired, stay as they are.
pub(super) fn install(
    repo: &Repo,
    request: &SeedRequest,
    is_new_ledger: bool,
    steps: &mut Steps,
) -> Result<()> {
    let wants_lessons = request.seed.unwrap_or(is_new_ledger || request.interests.is_some());
    if !wants_lessons && request.interests.is_none() {
        return Ok(());
    }
    let edit = if steps.dry_run { None } else { Some(LedgerEdit::begin(repo)?) };
    let ledger = match &edit {
        Some(edit) => Some(edit.ledger()),
        None if is_new_ledger => None,
        None => Some(&Ledger::open(repo)?),
    };
    let stored = ledger.map(|ledger| ledger.settings().interests.clone()).unwrap_or_default();
    let interests = match &request.interests {
        Some(typed) => interests_named(typed, &mut steps.warnings),
        None if stored.is_empty() => Stack::names(&stack::detect(repo)?),
        None => stored.clone(),
    };
    let seeds = if wants_lessons { missing(ledger, &interests)? } else { Vec::new() };
    let (lessons, stacks) = (count(seeds.len(), "starter lesson"), interests.join(", "));
    let action = match (seeds.is_empty(), interests.is_empty()) {
        (true, _) if interests == stored => return Ok(()),
        (true, true) => "clear the interests".to_owned(),
        (true, false) => format!("set the interests to {stacks}"),
        (false, true) => format!("add {lessons}"),
        (false, false) => format!("add {lessons} for {stacks}"),
    };
    let changed = (interests != stored).then_some(interests.as_slice());
    steps.take(&action, None, || {
        edit.map_or(Ok(()), |edit| write(edit, &seeds, changed, &capitalized(&action)))
    })
}

/// A team may name a stack that has no pack, for its own lessons' `applies_to`.
fn interests_named(typed: &[String], warnings: &mut Vec<Warning>) -> Vec<String> {
    let mut names = BTreeSet::new();
    for name in typed.iter().map(|name| name.trim().to_lowercase()).filter(|name| !name.is_empty())
    {
        let stack = Stack::from_str(&name, true);
        if stack.is_err() && name != GENERAL {
            let packs = Stack::names(Stack::value_variants());
            warnings.push(Warning::NoStarters { name: name.clone(), packs });
        }
        names.insert(stack.map_or(name, |stack| stack.to_string()));
    }
    names.into_iter().collect()
}

fn write(
    mut edit: LedgerEdit,
    seeds: &[Seed],
    interests: Option<&[String]>,
    message: &str,
) -> Result<()> {
    for Seed { pack, document } in seeds {
        edit.add(document, Some(&format!("seed/{pack}")))?;
    }
    if let Some(interests) = interests {
        edit.update_settings(|settings| {
            settings["interests"] = toml_edit::value(toml_edit::Array::from_iter(interests))
        })?;
    }
    edit.commit(message).map(drop)
}

fn missing(ledger: Option<&Ledger>, interests: &[String]) -> Result<Vec<Seed>> {
    let mut seeds = Vec::new();
    for pack in interests.iter().map(String::as_str).chain([GENERAL]).collect::<BTreeSet<_>>() {
        seeds.extend(read_pack(pack)?);
    }
    let Some(ledger) = ledger else {
        return Ok(seeds);
    };
    let taken: HashSet<_> = ledger.files()?.iter().filter_map(|file| file.id().ok()).collect();
    seeds.retain(|seed| !taken.contains(&seed.document.lesson().id));
    // A tag that the team does not allow would fail `lint`.
    if let Some(allowed) = &ledger.settings().tags {
        for Seed { document, .. } in &mut seeds {
            let mut lesson = document.lesson().clone();
            lesson.tags.retain(|tag| allowed.contains(tag));
            *document = document.with(&lesson)?;
        }
    }
    Ok(seeds)
}

/// No lessons for a name that is not a pack's: a team may have interests of its own.
fn read_pack(pack: &str) -> Result<Vec<Seed>> {
    let read = |file: &include_dir::File<'_>| {
        let id = file.path().file_stem().unwrap_or_default().to_string_lossy().parse()?;
        let document = Document::parse(id, file.contents())
            .map_err(|problem| problem.at(file.path().display()))?;
        Ok(Seed { pack: pack.to_owned(), document })
    };
    PACKS.get_dir(pack).into_iter().flat_map(Dir::files).map(read).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_seed_is_complete_advice_with_an_id_of_its_own() {
        let stacks = Stack::names(Stack::value_variants());
        let seeds = missing(None, &stacks).unwrap();
        assert_eq!(PACKS.dirs().count(), stacks.len() + 1);
        assert!(stacks.iter().all(|stack| read_pack(stack).unwrap().len() >= 10));
        assert_eq!(read_pack(GENERAL).unwrap().len(), 20);
        assert!(seeds.len() >= 150);

        let mut ids = HashSet::new();
        for Seed { pack, document } in &seeds {
            let lesson = document.lesson();
            let is_complete = lesson.symptom.is_some()
                && lesson.fix.is_some()
                && lesson.triggers.len() >= 2
                && !lesson.body.is_empty();
            assert!(
                is_complete && lesson.is_seed() && lesson.is_advice() && ids.insert(&lesson.id),
                "{}",
                lesson.id
            );
            assert_eq!(
                lesson.applies_to,
                Vec::from_iter((pack != GENERAL).then(|| pack.clone())),
                "{}",
                lesson.id
            );
        }
    }
}
