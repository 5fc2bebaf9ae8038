//! From a bug that was once fixed to a lesson that warns of it, and blocks nothing.

use std::collections::HashMap;

use jiff::Timestamp;

use crate::error::{Code, Result};
use crate::finding::{Finding, FindingKind};
use crate::git::{Repo, Source};
use crate::guard::{Scan, backtest};
use crate::ledger::DocsSettings;
use crate::lesson::{BugHunk, Kind, Lesson, LessonId, Pattern, Severity, file_of};
use crate::path_kind::is_test;
use crate::text::count;

/// Guards are tried on at most so many of the newest commits.
const MAX_COMMITS_TRIED: usize = 1000;
/// A bug may well have come back once, or stand in a place or two that its fix missed. What is
/// found more often than that is how the project writes its code.
const MAX_LATER_COMMITS: usize = 1;
const MAX_PLACES_NOW: usize = 2;

pub struct FixedBug {
    /// Its words, its `source`, and what is `proposed` for it.
    pub lesson: Lesson,
    /// As `guard::bug::hunks_of_files` makes them.
    pub hunks: Vec<BugHunk>,
    pub fixed_at: Timestamp,
}

pub struct WarningLessons {
    /// One for each bug, in the same order.
    pub lessons: Vec<Lesson>,
    /// What the user should hear of the backtest.
    pub note: Option<String>,
}

/// Gives each lesson those of its hunks that are quiet on the commits after its fix and on HEAD's
/// code, as a guard that only warns. A lesson with no `paths` is briefed for the files that were
/// fixed. History is read once for all; `progress` is told how many commits are done, of how many.
pub fn warning_lessons(
    repo: &Repo,
    bugs: Vec<FixedBug>,
    progress: &dyn Fn(usize, usize),
) -> Result<WarningLessons> {
    let (noisy, note) = match noisy_hunks(repo, &bugs, progress) {
        Ok(noisy) => {
            let dropped = noisy.iter().filter(|is_noisy| **is_noisy).count();
            let note = format!("left out {} that later code matches", count(dropped, "guard"));
            (noisy, (dropped > 0).then_some(note))
        }
        Err(error) if error.code == Code::Incomplete => {
            let note = "no guard was backtested: this clone lacks old versions of files";
            (Vec::new(), Some(note.to_owned()))
        }
        Err(error) => return Err(error),
    };
    let mut noisy = noisy.into_iter();
    let lesson = |FixedBug { mut lesson, mut hunks, .. }| {
        if lesson.paths.is_empty() {
            lesson.paths = fixed_files(&lesson, &hunks).into_iter().collect();
        }
        hunks.retain(|_| noisy.next() != Some(true));
        lesson.bug = hunks.into();
        if lesson.has_guards() {
            lesson.severity = Severity::Warn.into();
        }
        lesson
    };
    Ok(WarningLessons { lessons: bugs.into_iter().map(lesson).collect(), note })
}

/// Whole files, since briefing goes by path. A file of tests is shared by many bugs.
fn fixed_files(lesson: &Lesson, hunks: &[BugHunk]) -> Vec<Pattern> {
    let proposed: Vec<String> = lesson.proposed.files.includes().map(Pattern::to_string).collect();
    let proposed = proposed.iter().map(|anchor| file_of(anchor)).filter(|file| !is_test(file));
    let guarded = hunks.iter().flat_map(|hunk| Pattern::of_file(&hunk.path));
    let mut files: Vec<Pattern> = proposed.flat_map(str::parse).chain(guarded).collect();
    files.sort_by_key(Pattern::to_string);
    files.dedup();
    files
}

/// For each hunk of each bug, in order, whether it matches too much.
fn noisy_hunks(
    repo: &Repo,
    bugs: &[FixedBug],
    progress: &dyn Fn(usize, usize),
) -> Result<Vec<bool>> {
    // A finding names only its lesson, so each hunk is tried as a lesson of its own.
    let mut probes = Vec::new();
    for (bug, hunk) in bugs.iter().flat_map(|bug| bug.hunks.iter().map(move |hunk| (bug, hunk))) {
        let probe = Lesson::new(LessonId::default(), Kind::Defect, "");
        probes.push((Lesson { bug: vec![hunk.clone()].into(), ..probe }, bug.fixed_at));
    }
    noisy_guards(repo, probes, progress)
}

/// For each lesson, given with the time of its fix, whether its guards match too much.
pub fn noisy_guards(
    repo: &Repo,
    lessons: Vec<(Lesson, Timestamp)>,
    progress: &dyn Fn(usize, usize),
) -> Result<Vec<bool>> {
    let (mut probes, mut fixed_at) = (Vec::new(), HashMap::new());
    for (lesson, time) in lessons {
        let id: LessonId = format!("probe-{}", probes.len()).parse()?;
        fixed_at.insert(id.clone(), time);
        probes.push(Lesson { id, ..lesson });
    }
    let Some(oldest) = fixed_at.values().min() else { return Ok(Vec::new()) };
    let head = repo.commit_named("HEAD")?;
    let mut later = 0;
    for commit in repo.history(&[head])?.take(MAX_COMMITS_TRIED) {
        later += usize::from(commit?.time > *oldest);
    }
    let past = backtest(repo, &probes, head, later, progress)?;
    let now = Scan::new(repo, &probes, &DocsSettings::default())?
        .all(Source::Tree(repo.tree_of(head)?))?;

    let is_noisy = |probe: &Lesson| {
        let is_its = |finding: &&Finding| {
            finding.kind != FindingKind::Unchecked && finding.lesson.as_ref() == Some(&probe.id)
        };
        let later = past.stopped.iter().filter(|commit| commit.time > fixed_at[&probe.id]);
        let warned = later.filter(|commit| commit.findings.iter().any(|it| is_its(&it)));
        warned.count() > MAX_LATER_COMMITS || now.iter().filter(is_its).count() > MAX_PLACES_NOW
    };
    Ok(probes.iter().map(is_noisy).collect())
}
