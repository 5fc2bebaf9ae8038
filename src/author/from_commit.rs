//! Drafting a defect from the commit that fixed it.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::Regex;

use super::fix_scope::FixScope;
use crate::error::{Code, Error, Result};
use crate::git::{Commit, Files, Oid, PathChange, Repo};
use crate::guard::bug::{FixHunks, OmittedEdit, hunks_of_commit};
use crate::lesson::{Check, Kind, Lesson, LessonId, Patterns, Proposed};
use crate::path_kind::is_changelog;
use crate::proof::command_for;
use crate::text::{capitalized, one_line};

/// A commit that changes more is a sweep, and its files say little about the defect.
const MAX_PATHS: usize = 12;

/// `fix(scope)!: ` and its kin.
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^(bug|bugfix|hotfix|fix)(\([^)]*\))?!?:\s*").expect("a valid pattern")
});
static TRAILER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^([a-z-]+-by|change-id|cc): |^\(cherry picked from").expect("a valid pattern")
});

/// A defect in the commit's own words, tied to no file.
pub fn draft(commit: &Commit) -> Lesson {
    let short = commit.id.to_hex_with_len(12);
    // Of a merge, plain `git show` shows only the conflicts.
    let show = if commit.parents.len() > 1 { "git show --first-parent" } else { "git show" };
    let (title, fix) = match reverted_subject(commit.subject()) {
        Some(subject) => (
            format!("Reverted: {subject}"),
            format!("find out why {short} reverted this before trying it again"),
        ),
        None => (title(commit.subject()), format!("see how it was fixed: {show} {short}")),
    };
    let title = if title.is_empty() { format!("The defect fixed in {short}") } else { title };
    let body: Vec<&str> =
        commit.message.lines().skip(1).filter(|line| !TRAILER.is_match(line)).collect();
    Lesson {
        fix: Some(fix),
        source: Some(source_of(commit.id)),
        body: body.join("\n").trim().to_owned(),
        ..Lesson::new(LessonId::from_title(&title), Kind::Defect, title)
    }
}

/// The `source` of a lesson that was drafted from this commit.
pub fn source_of(commit: Oid) -> String {
    format!("commit {commit}")
}

/// The definitions that a fix's `changes` changed and the tests that they added, as far as those
/// are still in `here`, with the command that runs the tests.
pub fn proposal(repo: &Repo, changes: &[PathChange], here: &Files<'_>) -> Result<Proposed> {
    let scope = FixScope::of(repo, changes, here)?;
    let check = command_for(here, &scope.tests()).map(|run| Check { run, expect: None });
    Ok(Proposed { files: scope.anchors()?, check })
}

/// How much of what a fix touched its lesson governs.
#[derive(Clone, Copy)]
pub enum Granularity {
    /// The definitions that it changed, and the tests that it added.
    Symbols,
    WholeFiles,
}

pub struct FixDraft {
    pub lesson: Lesson,
    /// The command that would run the fix's tests. Nobody has consented to it.
    pub proposed_check: Option<String>,
    /// The edits that are not in the lesson's `bug`.
    pub left_out: Vec<OmittedEdit>,
}

/// As [`draft`], but the defect governs what the commit changed, as far as that is still in
/// `here`, a listing of the whole project.
pub fn draft_governing(
    repo: &Repo,
    commit: &Commit,
    granularity: Granularity,
    here: &Files<'_>,
) -> Result<FixDraft> {
    let parent = commit.parents.first().copied();
    if parent.is_some_and(|parent| !repo.has_object(parent)) {
        let message = "this shallow clone lacks the commit's parent, so what it changed is unknown";
        return Err(Error::new(Code::Incomplete, message).hint("run `git fetch --deepen 1`."));
    }
    let changes = repo.diff_trees(repo.tree_or_empty(parent)?, commit.tree)?;
    let scope = FixScope::of(repo, &changes, here)?;
    let mut lesson = draft(commit);
    lesson.files = match granularity {
        Granularity::Symbols => scope.anchors()?,
        Granularity::WholeFiles => scope.whole_files()?,
    };
    if lesson.files.is_empty() {
        lesson.paths = briefed_paths(&changes);
    }
    let FixHunks { kept, left_out } = hunks_of_commit(repo, commit)?;
    lesson.bug = kept.into();
    Ok(FixDraft { lesson, proposed_check: command_for(here, &scope.tests()), left_out })
}

/// The files that were added or changed. A changelog changes with everything, and says nothing.
fn briefed_paths(changes: &[PathChange]) -> Patterns {
    let paths = changes.iter().filter(|it| it.new.is_some()).map(|it| it.path.to_str_lossy());
    let paths: Vec<_> = paths.filter(|path| !is_changelog(path)).collect();
    paths.iter().filter(|_| paths.len() <= MAX_PATHS).flat_map(|path| path.parse()).collect()
}

/// What `Revert "…"` or `revert: …` takes back.
pub fn reverted_subject(subject: &str) -> Option<&str> {
    let (word, rest) = subject.split_once(' ')?;
    let is_revert =
        word.split([':', '(']).next().is_some_and(|word| word.eq_ignore_ascii_case("revert"));
    let quoted = rest.strip_prefix('"').and_then(|rest| rest.rsplit_once('"'));
    is_revert.then(|| quoted.map_or(rest, |(inside, _)| inside))
}

fn title(subject: &str) -> String {
    capitalized(&one_line(&LABEL.replace(subject, "")))
}
