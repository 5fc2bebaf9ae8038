//! Proposing defects from the fixes and reverts in a branch's history.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::fixed_bug::{FixedBug, warning_lessons};
use super::{ImportBatch, Naming};
use crate::author::from_commit::{changed_paths, draft, reverted_subject};
use crate::cache::Catalog;
use crate::error::Result;
use crate::git::{Commit, Repo};
use crate::guard::bug::hunks_of_commit;
use crate::ledger::Ledger;
use crate::path_kind::is_prose;
use crate::text::count;

const ORIGIN: &str = "history";
const MAX_COMMITS: usize = 20_000;

/// A subject that says it is a fix, perhaps after a ticket's number or a component's name.
static FIX: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^(\[[^\]]*\]\s*|[\w./-]+:\s+|[a-z]+-\d+\s+)?((bug|hot)?fix(e[sd])?(\(|!?:|\s)|bug:|修复)").expect("a valid pattern")
});
/// Fixes from which nobody learns anything.
static CHORE: LazyLock<Regex> = LazyLock::new(|| {
    let words = "typos?|spelling|grammar|lint(s|er|ing)?|clippy|(rust)?fmt|prettier|readme|docs?|changelog|merge conflicts?|review comments?";
    Regex::new(&format!(r"(?i)\b({words})\b|\(deps\)|^\W*fix\w*\W+(the )?(ci|build|tests?|it|bugs?|formatting|style|whitespace|warnings?)?\W*$")).expect("a valid pattern")
});

/// Drafts a defect from each of the newest `limit` fixes and reverts that HEAD reaches.
pub fn from_history(
    repo: &Repo,
    limit: usize,
    progress: &dyn Fn(usize, usize),
) -> Result<ImportBatch> {
    let head = repo.commit_named("HEAD")?;
    let recorded = Catalog::open(&Ledger::open(repo)?)?.all()?;
    let recorded: HashSet<String> =
        recorded.into_iter().filter_map(|lesson| lesson.source).collect();
    let mut batch = ImportBatch::default();
    let mut bugs = Vec::new();
    let (mut found, mut known, mut chores) = (0, 0, 0);
    // Subjects that were taken back, or that a newer commit has too, as a cherry-pick does.
    let mut settled = HashSet::new();
    for (seen, commit) in repo.history(&[head])?.enumerate() {
        if found == limit || seen == MAX_COMMITS {
            batch.note(
                ORIGIN,
                format!(
                    "stopped after {}; --limit sets how many fixes to look for",
                    count(seen, "commit")
                ),
            );
            break;
        }
        let commit = commit?;
        let subject = commit.subject();
        let undone = reverted_subject(subject);
        if let Some(again) = subject.strip_prefix("Reapply ") {
            settled.insert(format!("Revert {again}"));
        }
        let is_candidate = commit.parents.len() == 1 && (undone.is_some() || FIX.is_match(subject));
        if !is_candidate || !settled.insert(subject.to_owned()) {
            continue;
        }
        settled.extend(undone.map(String::from));
        // Reverting a revert brings a change back; nothing is known to be wrong with it.
        if undone.and_then(reverted_subject).is_some() || is_chore(repo, &commit)? {
            chores += 1;
            continue;
        }
        found += 1;
        let lesson = draft(repo, &commit)?;
        if lesson.source.as_ref().is_some_and(|source| recorded.contains(source)) {
            known += 1;
        } else {
            let hunks = hunks_of_commit(repo, &commit).map(|it| it.kept).unwrap_or_default();
            bugs.push(FixedBug { lesson, hunks, fixed_at: commit.time });
        }
    }
    let warning = warning_lessons(repo, bugs, progress)?;
    warning.lessons.iter().try_for_each(|lesson| batch.propose(ORIGIN, lesson, Naming::Made))?;
    warning.note.iter().for_each(|note| batch.note(ORIGIN, note));
    for (commits, why) in
        [(known, "already in the ledger"), (chores, "about typos, style, docs or the like")]
    {
        if commits > 0 {
            batch.note(ORIGIN, format!("left out {} {why}", count(commits, "commit")));
        }
    }
    if repo.is_cut(head)? {
        batch.note(ORIGIN, "this clone is shallow; `git fetch --unshallow` brings the rest");
    }
    Ok(batch)
}

/// Whether the commit says that it is a fix, and is one from which something may be learned.
pub(super) fn is_fix(repo: &Repo, commit: &Commit) -> Result<bool> {
    Ok(commit.parents.len() == 1 && FIX.is_match(commit.subject()) && !is_chore(repo, commit)?)
}

fn is_chore(repo: &Repo, commit: &Commit) -> Result<bool> {
    if CHORE.is_match(commit.subject()) {
        return Ok(true);
    }
    let paths = changed_paths(repo, commit)?;
    Ok(!paths.is_empty() && paths.iter().all(|path| is_prose(path)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fix_is_told_from_a_fixture_and_from_a_chore() {
        let teaches = |subject: &str| FIX.is_match(subject) && !CHORE.is_match(subject);
        for subject in [
            "fix(cart)!: round once",
            "Fixed crash on empty cart",
            "[PAY-7] Fix double charge",
            "net: fix leak",
            "修复金额错误",
        ] {
            assert!(teaches(subject), "{subject}");
        }
        for subject in [
            "Add fixtures",
            "Fixture for carts",
            "fixup! Add cart",
            "Fix typo in help",
            "fix: tests",
            "fix(deps): bump a",
            "Use fixed width",
        ] {
            assert!(!teaches(subject), "{subject}");
        }
    }
}
