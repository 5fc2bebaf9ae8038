//! The guards on which files a change touches: `together` and `acknowledge`.

use std::slice;

use crate::error::Result;
use crate::finding::{Finding, FindingKind};
use crate::git::{Repo, Source};
use crate::lesson::{Lesson, Pattern, Patterns, file_of};
use crate::proof::Snapshots;
use crate::text::some_of;

use super::ack::TRAILER;

/// What a change from `bases` to `head` owes to `lessons`, whatever its commits say.
///
/// A merge answers only for what differs from every base, and may count on what either side did.
pub fn obligations(
    repo: &Repo,
    lessons: &[&Lesson],
    bases: &[Source],
    head: Source,
) -> Result<Vec<Finding>> {
    let watched: Vec<Lesson> = lessons.iter().map(|lesson| watching_all(lesson)).collect();
    if watched.is_empty() {
        return Ok(Vec::new());
    }
    let list = |source: &Source| Snapshots::new(repo, *source, &watched);
    let (head, bases) = (list(&head)?, bases.iter().map(list).collect::<Result<Vec<_>>>()?);
    let changes = |patterns: &Patterns| -> Result<Vec<Vec<String>>> {
        let now = head.take(patterns)?;
        bases.iter().map(|base| Ok(base.take(patterns)?.changed_names(&now))).collect()
    };

    let mut findings = Vec::new();
    for lesson in lessons {
        let own_changes = |patterns: &Patterns| -> Result<Vec<String>> {
            let each = changes(patterns)?;
            let mut names = each.first().cloned().unwrap_or_default();
            names.retain(|name| each[1..].iter().all(|others| others.contains(name)));
            names.retain(|name| !lesson.allow.matches(file_of(name).as_bytes()));
            Ok(names)
        };
        for pair in lesson.together.iter() {
            let (changed, mut behind) = (own_changes(&pair.when)?, Vec::new());
            for then in pair.then.includes().filter(|_| !changed.is_empty()) {
                if changes(&alone(then, &pair.then))?.iter().all(Vec::is_empty) {
                    behind.push(then);
                }
            }
            if !behind.is_empty() {
                let message = format!("{} must change too", some_of(&behind, 8));
                findings.push(owed(FindingKind::Together, message, lesson, changed, "if not"));
            }
        }
        let changed = if *lesson.acknowledge { own_changes(&lesson.files)? } else { Vec::new() };
        if !changed.is_empty() {
            let message = "a change here must say that it is meant".to_owned();
            findings.push(owed(FindingKind::Unacknowledged, message, lesson, changed, "if it is"));
        }
    }
    Ok(findings)
}

/// Whether a change to the file at `path` could oblige anything of `lesson`'s.
pub fn may_oblige(lesson: &Lesson, path: &[u8]) -> bool {
    let files = if *lesson.acknowledge { slice::from_ref(&lesson.files) } else { &[] };
    let mut watched = lesson.together.iter().map(|pair| &pair.when).chain(files);
    watched.any(|patterns| patterns.covers(path, true))
}

/// The lesson as if it governed all that its obligations name, so that one listing has it.
fn watching_all(lesson: &Lesson) -> Lesson {
    let lists = lesson.together.iter().flat_map(|pair| [&pair.when, &pair.then]);
    let files = lists.chain([&lesson.files]).flat_map(Patterns::includes).cloned().collect();
    Lesson { files, ..Lesson::new(lesson.id.clone(), lesson.kind, "") }
}

/// One of the patterns of `list`, with the exclusions that follow it.
fn alone(pattern: &Pattern, list: &Patterns) -> Patterns {
    let exclusions = list.iter().skip_while(|it| *it != pattern).filter(|it| it.excludes());
    [pattern].into_iter().chain(exclusions).cloned().collect()
}

fn owed(
    kind: FindingKind,
    message: String,
    lesson: &Lesson,
    changed: Vec<String>,
    condition: &str,
) -> Finding {
    let path = changed.first().map(|name| file_of(name).to_owned());
    let hint =
        format!("{condition}, say why in a commit's message: `{TRAILER}: {} REASON`.", lesson.id);
    Finding { path, changed, ..Finding::new(kind, message).of_guard(lesson).hint(hint) }
}
