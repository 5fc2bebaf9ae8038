//! Drafting a defect from the commit that fixed it.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::Regex;

use crate::error::{Code, Error, Result};
use crate::git::{Commit, Repo};
use crate::lesson::{Kind, Lesson, LessonId, Pattern, Patterns};
use crate::proof::Subject;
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

/// As [`draft`], but the defect governs the commit's files, as far as they are still here.
pub fn draft_governing(repo: &Repo, commit: &Commit) -> Result<Lesson> {
    if commit.parents.first().is_some_and(|parent| !repo.has_object(*parent)) {
        let message = "this shallow clone lacks the commit's parent, so what it changed is unknown";
        return Err(Error::new(Code::Incomplete, message).hint("run `git fetch --deepen 1`."));
    }
    let changed = changed_paths(repo, commit)?;
    let here = repo
        .files(Subject::here(repo)?.source, &Vec::from_iter(changed.iter().map(String::as_str)))?;
    let mut files = Vec::new();
    for path in &changed {
        if let Some(file) = here.at(path.as_str().into())
            && here.identify(file)?.is_some()
        {
            files.push(Pattern::of_file(path)?);
        }
    }
    Ok(Lesson {
        files: files.into_iter().collect(),
        paths: Patterns::default(),
        ..draft(repo, commit)?
    })
}

/// The files that the commit adds or changes; none if a shallow clone lacks its parent.
pub fn changed_paths(repo: &Repo, commit: &Commit) -> Result<Vec<String>> {
    let before = match commit.parents.first() {
        Some(parent) if repo.has_object(*parent) => repo.tree_of(*parent)?,
        Some(_) => return Ok(Vec::new()),
        None => repo.empty_tree(),
    };
    let changes = repo.diff_trees(before, commit.tree)?;
    Ok(changes
        .iter()
        .filter(|change| change.new.is_some())
        .map(|change| change.path.to_str_lossy().into_owned())
        .collect())
}

/// What `Revert "…"` or `revert: …` takes back.
pub(super) fn reverted_subject(subject: &str) -> Option<&str> {
    let (word, rest) = subject.split_once(' ')?;
    let is_revert =
        word.split([':', '(']).next().is_some_and(|word| word.eq_ignore_ascii_case("revert"));
    let quoted = rest.strip_prefix('"').and_then(|rest| rest.rsplit_once('"'));
    is_revert.then(|| quoted.map_or(rest, |(inside, _)| inside))
}

fn title(subject: &str) -> String {
    capitalized(&one_line(&LABEL.replace(subject, "")))
}
