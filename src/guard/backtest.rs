//! Trying guards on the past: which commits would they have stopped?

use std::time::Instant;

use jiff::Timestamp;
use serde::Serialize;

use super::ack::settle;
use super::obligation::{may_oblige, obligations};
use super::{Base, Scan};
use crate::error::Result;
use crate::finding::{Finding, FindingKind};
use crate::git::{Commit, Oid, Repo, Source};
use crate::ledger::DocsSettings;
use crate::lesson::Lesson;

#[derive(Debug, Default, Serialize)]
pub struct Backtest {
    /// How many commits were tried.
    pub tried: usize,
    /// Newest first.
    pub stopped: Vec<StoppedCommit>,
    /// Whether a shallow clone's history ended before the limit.
    pub is_cut: bool,
    /// Whether a deadline came before the limit.
    #[serde(skip)]
    pub is_out_of_time: bool,
}

#[derive(Debug, Serialize)]
pub struct StoppedCommit {
    pub commit: String,
    pub time: Timestamp,
    pub subject: String,
    /// Each names its lesson.
    pub findings: Vec<Finding>,
}

/// Judges each of the newest `limit` commits that `head` reaches by the guards of `lessons`, as a
/// change to its parent. Merges are passed over. `progress` is told how many are done, of how many.
pub fn backtest(
    repo: &Repo,
    lessons: &[Lesson],
    head: Oid,
    limit: usize,
    progress: &dyn Fn(usize, usize),
) -> Result<Backtest> {
    backtest_until(repo, lessons, head, limit, None, progress)
}

/// As [`backtest`], but no commit is begun after `deadline`.
pub fn backtest_until(
    repo: &Repo,
    lessons: &[Lesson],
    head: Oid,
    limit: usize,
    deadline: Option<Instant>,
    progress: &dyn Fn(usize, usize),
) -> Result<Backtest> {
    let (tips, no_docs) = ([head], DocsSettings::default());
    let scan = Scan::new(repo, lessons, &no_docs)?;
    let is_merge = |commit: &Result<Commit>| commit.as_ref().is_ok_and(|it| it.parents.len() > 1);
    let commits = repo.history(&tips)?.filter(|commit| !is_merge(commit)).take(limit);
    let commits = commits.collect::<Result<Vec<_>>>()?;
    let mut backtest = Backtest::default();
    for (done, commit) in commits.iter().enumerate() {
        if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            backtest.is_out_of_time = true;
            break;
        }
        progress(done, commits.len());
        if commit.parents.iter().any(|parent| !repo.has_object(*parent)) {
            backtest.is_cut = true;
            continue;
        }
        backtest.tried += 1;
        let findings = findings_of(&scan, lessons, commit)?;
        if !findings.is_empty() {
            let (time, subject) = (commit.time, commit.subject().to_owned());
            backtest.stopped.push(StoppedCommit {
                commit: commit.id.to_string(),
                time,
                subject,
                findings,
            });
        }
    }
    Ok(backtest)
}

fn findings_of(scan: &Scan<'_>, lessons: &[Lesson], commit: &Commit) -> Result<Vec<Finding>> {
    let tree = scan.repo.tree_or_empty(commit.parents.first().copied())?;
    let changes = scan.repo.diff_trees(tree, commit.tree)?;
    let mut findings = scan.added(commit.tree, &[Base { tree, changes: &changes }])?;
    findings.retain(|finding| finding.kind != FindingKind::Unchecked);
    if !commit.parents.is_empty() {
        let is_touched = |lesson: &&Lesson| changes.iter().any(|it| may_oblige(lesson, &it.path));
        let touched: Vec<&Lesson> = lessons.iter().filter(is_touched).collect();
        let owed =
            obligations(scan.repo, &touched, &[Source::Tree(tree)], Source::Tree(commit.tree))?;
        findings.extend(settle(owed, std::slice::from_ref(commit)).0);
    }
    Ok(findings)
}
