//! A check that cannot fail proves nothing. This shows that one can, by putting the bug back.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};
use serde::Serialize;

use super::bite::{Bite, BiteResult};
use super::bug_record::{digest_of_tests, seen_to_fail};
use super::fix::{FixEdits, Reversal};
use super::run::{Doubt, Teeth};
use super::trial::{Site, Trial, testable};
use super::trust::{self, Trusted};
use super::{Attempt, CheckResult, Runs, Snapshot, Snapshots, Verifier};
use crate::error::{Code, Error, Result};
use crate::git::{Mode, Oid, PathChange, Source};
use crate::ledger::Ledger;
use crate::lesson::{Check, Lesson, Patterns};
use crate::path_kind::is_test;

/// A commit that has the bug.
pub struct Bug {
    pub commit: Oid,
    /// The governed files that stay as they are; by default, those that look like tests.
    pub keep: Option<Patterns>,
}

/// What came of running a check with the fix and then without it.
#[derive(Debug, Serialize)]
pub struct Demonstration {
    #[serde(flatten)]
    pub attempt: Attempt,
    /// The bug's commit.
    pub fails_at: String,
    /// Whether the check was stopped there, for taking many times as long as with the fix.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hung: bool,
    /// The governed files that differ there, and were put back.
    pub put_back: Vec<String>,
    /// Those that differ, but were kept.
    pub kept: Vec<String>,
}

/// How a bug is put back.
struct Relapse {
    /// As a run keeps it.
    fix: FixEdits,
    reversal: Option<Reversal>,
    kept: Vec<String>,
}

impl Verifier<'_> {
    /// Records a proof only if the check passes on a copy of the work tree, and fails on a copy
    /// that has the bug. `starting` is as for [`Self::verify`].
    pub fn demonstrate(
        &self,
        trial: &Trial,
        bug: &Bug,
        mut starting: impl FnMut(&str, &str, usize, usize),
    ) -> Result<Demonstration> {
        let (lesson, check) = (&trial.located.lesson, &trial.check);
        Trusted::load(self.repo)?.require([lesson])?;
        let here = Snapshots::new(self.repo, Source::WorkTree, [lesson])?;
        let tested = testable(lesson, &here)?;
        let Relapse { fix, reversal, kept } = self.relapse(trial, bug, &here)?;
        let (put_back, fails_at) = (fix.paths(), bug.commit.to_string());
        let Some(reversal) = reversal else {
            let reason = format!("there is nothing to put back as it was at {fails_at:.12}");
            let attempt = trial.attempt(CheckResult::Fail { reason });
            return Ok(Demonstration { attempt, fails_at, hung: false, put_back, kept });
        };
        let starting = |stage: &str, number| starting(&check.run, stage, number, 2);
        let bite = self.bite(trial, Site::WorkTree, &reversal.changes, starting)?;
        let hung = matches!(bite.result, BiteResult::Hangs);
        let attempt = self.conclude(trial, tested, fix, bite)?;
        Ok(Demonstration { attempt, fails_at, hung, put_back, kept })
    }

    fn conclude(
        &self,
        trial: &Trial,
        tested: Snapshot,
        fix: FixEdits,
        bite: Bite,
    ) -> Result<Attempt> {
        let lesson = &trial.located.lesson;
        let after = Snapshots::new(self.repo, Source::WorkTree, [lesson])?;
        let tests = Some(digest_of_tests(&tested, &fix.scripts, Some(&after))?);
        let mut seen = trial.observation(Ok(tested), &bite.with_fix, &after);
        let mut is_recorded = true;
        let (why, reason) = match bite.result {
            BiteResult::FailsWithFix(failure) => {
                is_recorded = false;
                let reason = "the check fails even with the fix, in a copy of the work tree";
                (Some(Doubt::FailsOnCopy), Some(format!("{reason}: {failure}")))
            }
            BiteResult::Passes => {
                is_recorded = self.would_be_proven_in_vain(lesson)?;
                let reason = format!(
                    "the check passes even with the code of {:.12}, so it does not catch the bug",
                    fix.before
                );
                (Some(Doubt::PassesWithBug), Some(reason))
            }
            BiteResult::DoesNotBuild if bite.with_fix.tally.ran_some() => {
                (Some(Doubt::DoesNotBuild), None)
            }
            // A check that runs no tests may be there to see that the code builds.
            BiteResult::DoesNotBuild | BiteResult::Fails | BiteResult::Hangs => (None, None),
        };
        seen.attempt.why = why;
        if let Some(reason) = reason {
            seen.attempt.verdict = CheckResult::Fail { reason };
            seen.attempt.output = bite.output;
        }
        if !is_recorded {
            return Ok(seen.attempt);
        }
        trust::grant_digests(self.repo, [fix.digest()])?;
        let fails_at = why.is_none().then(|| fix.before.clone());
        let fix = Some(fix).filter(|_| why != Some(Doubt::DoesNotBuild));
        seen.teeth = Teeth { fails_at, tests, why, fix };
        Ok(self.record(vec![seen], Site::WorkTree)?.remove(0))
    }

    /// Whether a check that misses this bug is the one in the ledger, and catches no other.
    fn would_be_proven_in_vain(&self, lesson: &Lesson) -> Result<bool> {
        let stored = Ledger::open(self.repo)?.document(&lesson.id)?.into_lesson();
        let runs = Runs::open(self.repo)?.of(&lesson.id)?;
        Ok(stored.check == lesson.check
            && seen_to_fail(self.repo, lesson, &runs, Source::WorkTree)?.is_none())
    }

    /// If the lesson was drafted from the commit after the bug's, just that commit is taken back.
    /// Otherwise, or if it no longer applies, all that has changed since is.
    fn relapse(&self, trial: &Trial, bug: &Bug, here: &Snapshots<'_>) -> Result<Relapse> {
        let lesson = &trial.located.lesson;
        let source = lesson.source_commit().and_then(|id| id.parse().ok());
        let fix = source.and_then(|commit| self.repo.commit(commit).ok());
        if let Some(fix) = fix.filter(|fix| fix.parents.first() == Some(&bug.commit)) {
            let fixed = Snapshots::new(self.repo, Source::Tree(fix.tree), [lesson])?;
            let relapse = self.relapse_from(trial, bug, &fixed, here)?;
            if relapse.reversal.as_ref().is_some_and(|reversal| reversal.is_exact) {
                return Ok(relapse);
            }
        }
        self.relapse_from(trial, bug, here, here)
    }

    fn relapse_from(
        &self,
        trial: &Trial,
        bug: &Bug,
        fixed: &Snapshots<'_>,
        here: &Snapshots<'_>,
    ) -> Result<Relapse> {
        let (lesson, check) = (&trial.located.lesson, &trial.check);
        let then =
            Snapshots::new(self.repo, Source::Tree(self.repo.tree_of(bug.commit)?), [lesson])?;
        let (kept, put_back): (Vec<_>, Vec<_>) =
            changes(lesson, &then, fixed)?.into_iter().partition(|change| bug.keeps(change, check));
        if let Some(submodule) = put_back.iter().find(|change| change.is_submodule()) {
            let message = format!("{} is a submodule, which cannot be put back", submodule.path);
            return Err(Error::new(Code::Unsupported, message).hint("name it in --keep."));
        }
        let mut fix = FixEdits::of(self.repo, bug.commit, &put_back, fixed.files())?;
        let code = fix.paths();
        let is_script = |path: &String| {
            let is_kept = bug.keep.as_ref().is_some_and(|keep| keep.matches(path.as_bytes()));
            (is_kept || check.run.contains(path)) && !is_test(path) && !code.contains(path)
        };
        let governed = here.governed(&lesson.files).map(|file| file.path.to_string());
        fix.scripts = governed.filter(is_script).collect();
        Ok(Relapse {
            reversal: fix.reversal(self.repo, here, &lesson.files)?,
            fix: fix.to_store(&put_back)?,
            kept: kept.iter().map(|change| change.path.to_string()).collect(),
        })
    }
}

/// How the governed files differ between `then` and `now`.
fn changes(lesson: &Lesson, then: &Snapshots<'_>, now: &Snapshots<'_>) -> Result<Vec<PathChange>> {
    let mut sides: BTreeMap<BString, [Option<(Mode, Oid)>; 2]> = BTreeMap::new();
    let mut list = |side: usize, tree: &Snapshots<'_>| -> Result<()> {
        for file in tree.governed(&lesson.files) {
            sides.entry(file.path.clone()).or_default()[side] = tree.files().identify(file)?;
        }
        Ok(())
    };
    list(0, then)?;
    list(1, now)?;
    let all = sides.into_iter().map(|(path, [old, new])| PathChange { path, old, new });
    Ok(all.filter(|change| change.old != change.new).collect())
}

impl Bug {
    pub(super) fn keeps(&self, change: &PathChange, check: &Check) -> bool {
        let path = change.path.to_str_lossy();
        match &self.keep {
            Some(keep) => keep.covers(&change.path, change.is_submodule()),
            // Without the script that it runs, any check would fail.
            None => is_test(&path) || (change.old.is_none() && check.run.contains(&*path)),
        }
    }
}
