//! Drafting a defect from the commit that fixed it.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::Regex;

use super::fix_scope::FixScope;
use crate::error::{Code, Error, Result};
use crate::git::{Commit, Files, PathChange, Repo};
use crate::guard::bug::{FixHunks, OmittedEdit, hunks_of_commit};
use crate::lesson::{Kind, Lesson, LessonId, Patterns};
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

/// A defect in the commit's own words. Its files become `paths`: nothing is governed until
/// someone gives the lesson a check.
pub fn draft(repo: &Repo, commit: &Commit) -> Result<Lesson> {
    let short = commit.id.to_hex_with_len(12);
    let (title, fix) = match reverted_subject(commit.subject()) {
        Some(subject) => (
            format!("Reverted: {subject}"),
            format!("find out why {short} reverted this before trying it again"),
        ),
        None => (title(commit.subject()), format!("see how it was fixed: git show {short}")),
    };
    let title = if title.is_empty() { format!("The defect fixed in {short}") } else { title };
    let body: Vec<&str> =
        commit.message.lines().skip(1).filter(|line| !TRAILER.is_match(line)).collect();
    let mut paths = changed_paths(repo, commit)?;
    if paths.len() > MAX_PATHS {
        paths.clear();
    }
    Ok(Lesson {
        fix: Some(fix),
        paths: paths.iter().filter_map(|path| path.parse().ok()).collect(),
        source: Some(format!("commit {}", commit.id)),
        body: body.join("\n").trim().to_owned(),
        ..Lesson::new(LessonId::from_title(&title), Kind::Defect, title)
    })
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
    let Some(changes) = changes(repo, commit)? else {
        let message = "this shallow clone lacks the commit's parent, so what it changed is unknown";
        return Err(Error::new(Code::Incomplete, message).hint("run `git fetch --deepen 1`."));
    };
    let scope = FixScope::of(repo, &changes, here)?;
    let mut lesson = draft(repo, commit)?;
    lesson.files = match granularity {
        Granularity::Symbols => scope.anchors()?,
        Granularity::WholeFiles => scope.whole_files()?,
    };
    if !lesson.files.is_empty() {
        lesson.paths = Patterns::default();
    }
    let FixHunks { kept, left_out } = hunks_of_commit(repo, commit)?;
    lesson.bug = kept.into();
    Ok(FixDraft { lesson, proposed_check: command_for(here, &scope.tests()), left_out })
}

/// The files that the commit adds or changes; none if a shallow clone lacks its parent.
pub fn changed_paths(repo: &Repo, commit: &Commit) -> Result<Vec<String>> {
    Ok(changes(repo, commit)?
        .unwrap_or_default()
        .iter()
        .filter(|change| change.new.is_some())
        .map(|change| change.path.to_str_lossy().into_owned())
        .collect())
}

/// `None` if a shallow clone lacks the commit's parent.
fn changes(repo: &Repo, commit: &Commit) -> Result<Option<Vec<PathChange>>> {
    let parent = commit.parents.first().copied();
    if parent.is_some_and(|parent| !repo.has_object(parent)) {
        return Ok(None);
    }
    repo.diff_trees(repo.tree_or_empty(parent)?, commit.tree).map(Some)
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
