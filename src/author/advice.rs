//! What an author should hear about a lesson that is nonetheless accepted.

use rayon::prelude::*;

use super::likeness::ComparedText;
use serde_json::{Map, Value};

use super::lint::Linter;
use crate::cache::Catalog;
use crate::error::Result;
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::lesson::{Document, Lesson, Pattern, Patterns};
use crate::proof::{Snapshots, Subject};
use crate::syntax;
use crate::text::shell_word;

pub(super) fn on(ledger: &Ledger, document: &Document) -> Result<Vec<String>> {
    let findings = Linter::new(ledger)?.lesson(document, "");
    let lint = findings.into_iter().map(|finding| {
        [Some(finding.message), finding.hint].into_iter().flatten().collect::<Vec<_>>().join("; ")
    });
    Ok(lint.chain(ungoverned_in_check(ledger.repo(), document.lesson())?).collect())
}

pub(super) fn near_duplicates(ledger: &Ledger, lesson: &Lesson) -> Result<Vec<String>> {
    let known = Catalog::open(ledger)?.all()?;
    let warning = |other: &Lesson| {
        format!(
            "this is much like {} (\"{}\"); if they are one lesson, \
             `git lessons undo` and update that one",
            other.id, other.title
        )
    };
    let wording = ComparedText::of(lesson);
    let is_alike = |other: &&Lesson| wording.is_like(&ComparedText::of(other));
    let alike: Vec<&Lesson> = known.par_iter().filter(is_alike).collect();
    Ok(alike.into_iter().take(3).map(warning).collect())
}

/// A suggestion, if the check names files that the lesson does not govern: gutting such a test
/// would leave the proof standing.
pub fn ungoverned_in_check(repo: &Repo, lesson: &Lesson) -> Result<Option<String>> {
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
    Ok((!named.is_empty()).then(|| {
        format!(
            "the check names {}, which the lesson does not govern; add it with `{command}`",
            named.join(", ")
        )
    }))
}

/// Says which of the anchors that are new since `before` name a type without its methods.
pub(super) fn methods_left_out(
    repo: &Repo,
    lesson: &Lesson,
    before: &Patterns,
) -> Result<Option<String>> {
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
                bare.push(anchor);
                break;
            }
        }
    }
    Ok(bare.first().map(|first| {
        format!(
            "an anchor on a type leaves out its methods: {}; `{first}.*` would govern them too",
            crate::text::some_of(&bare, 5)
        )
    }))
}

fn is_plain(path: &str) -> bool {
    path.split('/').all(|part| !matches!(part, "" | "." | ".."))
}

/// A list that gained items and lost all of its old ones was probably meant to be added to.
pub(super) fn replaced_lists(old: &Map<String, Value>, new: &Map<String, Value>) -> Vec<String> {
    let warning = |(key, before): (&String, &Value)| {
        let (before, after) = (before.as_array()?, new.get(key)?.as_array()?);
        let gone = crate::text::some_of(before, 5);
        before.iter().all(|item| !after.contains(item)).then(|| {
            format!("`{key}` no longer has {gone}; to add to a list, give its old items too")
        })
    };
    old.iter().filter_map(warning).collect()
}
