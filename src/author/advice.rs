//! What an author should hear about a lesson that is nonetheless accepted.

use rayon::prelude::*;

use super::likeness::ComparedText;
use crate::warning::Warning;
use serde_json::{Map, Value};

use super::lint::Linter;
use super::refusal::require_matches;
use crate::cache::Catalog;
use crate::error::Result;
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::lesson::{Document, Lesson, Pattern, Patterns};
use crate::proof::Snapshots;
use crate::syntax;
use crate::text::shell_word;
use crate::verdict::Subject;

pub(super) fn on(ledger: &Ledger, document: &Document) -> Result<Vec<Warning>> {
    let findings = Linter::new(ledger)?.lesson(document, "");
    let lint = findings.into_iter().map(|it| Warning::Lint { message: it.message, hint: it.hint });
    Ok(lint.chain(ungoverned_in_check(ledger.repo(), document.lesson())?).collect())
}

/// Names the patterns of `when` and `in` that match nothing here. Unlike `files`, they may be
/// meant for files that are yet to be written.
pub(super) fn guards_watching_nothing(
    repo: &Repo,
    lesson: &Lesson,
    before: Option<&Lesson>,
) -> Vec<Warning> {
    let watched = |lesson: &Lesson| -> Vec<Pattern> {
        let whens = lesson.together.iter().map(|pair| &pair.when);
        let lists = whens.chain(lesson.forbid.iter().map(|forbid| &forbid.within));
        lists.flat_map(Patterns::includes).cloned().collect()
    };
    let mut known = before.map(watched).unwrap_or_default();
    let mut warnings = Vec::new();
    for pattern in watched(lesson) {
        if !known.contains(&pattern) {
            let alone = Lesson { files: Patterns::from_iter([pattern.clone()]), ..lesson.clone() };
            let fault = require_matches(repo, &alone, &Patterns::default()).err();
            warnings
                .extend(fault.map(|fault| Warning::Lint { message: fault.message, hint: None }));
            known.push(pattern);
        }
    }
    warnings
}

pub(super) fn near_duplicates(ledger: &Ledger, lesson: &Lesson) -> Result<Vec<Warning>> {
    let known = Catalog::open(ledger)?.all()?;
    let warning =
        |it: &Lesson| Warning::NearDuplicate { id: it.id.clone(), title: it.title.clone() };
    let wording = ComparedText::of(lesson);
    let is_alike = |other: &&Lesson| wording.is_like(&ComparedText::of(other));
    let alike: Vec<&Lesson> = known.par_iter().filter(is_alike).collect();
    Ok(alike.into_iter().take(3).map(warning).collect())
}

/// A suggestion, if the check names files that the lesson does not govern: gutting such a test
/// would leave the proof standing.
pub fn ungoverned_in_check(repo: &Repo, lesson: &Lesson) -> Result<Option<Warning>> {
    let Some(check) = &lesson.check else {
        return Ok(None);
    };
    let words = shell_words::split(&check.run).unwrap_or_default();
    let pieces = words.iter().flat_map(|word| word.split(['=', ':', ';', '<', '>', '|', '&']));
    let mut named: Vec<&str> = pieces
        .map(|piece| piece.trim_start_matches("./"))
        .filter(|path| is_plain(path) && !lesson.files.matches(path.as_bytes()))
        .collect();
    named.retain(|path| repo.root().is_ok_and(|root| root.join(path).is_file()));
    named.sort_unstable();
    named.dedup();
    if named.is_empty() {
        return Ok(None);
    }
    let files = repo.files(Subject::here(repo)?.source, &named)?;
    named.retain(|path| files.at((*path).into()).is_some());
    let all: Vec<String> = lesson
        .files
        .iter()
        .map(ToString::to_string)
        .chain(named.iter().map(ToString::to_string))
        .collect();
    let command =
        format!("git lessons update {} --files {}", lesson.id, shell_word(&all.join(",")));
    let paths = named.iter().map(ToString::to_string).collect();
    Ok((!named.is_empty()).then_some(Warning::UngovernedInCheck { paths, command }))
}

/// Says which of the anchors that are new since `before` name a type without its methods.
pub(super) fn methods_left_out(
    repo: &Repo,
    lesson: &Lesson,
    before: &Patterns,
) -> Result<Option<Warning>> {
    let is_new = |anchor: &&Pattern| !before.iter().any(|old| old == *anchor);
    let anchors: Vec<_> =
        lesson.files.includes().filter(|it| it.symbol().is_some()).filter(is_new).collect();
    if anchors.is_empty() {
        return Ok(None);
    }
    let here = Snapshots::new(repo, Subject::here(repo)?.source, [lesson])?;
    let mut bare = Vec::new();
    for anchor in anchors {
        let (name, alone) =
            (anchor.symbol().unwrap_or_default(), Patterns::from_iter([anchor.clone()]));
        for file in here.governed(&alone) {
            let Some((_, id)) = here.files().identify(file)? else { continue };
            let (path, source) =
                (file.path.to_string(), here.files().read(file.path.as_ref(), id)?);
            if syntax::has_methods_outside(&path, &source, name)? {
                bare.push(anchor.to_string());
                break;
            }
        }
    }
    Ok((!bare.is_empty()).then_some(Warning::MethodsLeftOut(bare)))
}

fn is_plain(path: &str) -> bool {
    path.split('/').all(|part| !matches!(part, "" | "." | ".."))
}

/// A list that gained items and lost all of its old ones was probably meant to be added to.
pub(super) fn replaced_lists(old: &Map<String, Value>, new: &Map<String, Value>) -> Vec<Warning> {
    let warning = |(key, before): (&String, &Value)| {
        let (before, after) = (before.as_array()?, new.get(key)?.as_array()?);
        // An item with keys of its own is more often changed than replaced.
        let is_changed = before.iter().any(Value::is_object) && after.len() >= before.len();
        let is_replaced = !is_changed && before.iter().all(|item| !after.contains(item));
        is_replaced.then(|| Warning::ListReplaced { key: key.clone(), gone: before.clone() })
    };
    old.iter().filter_map(warning).collect()
}
