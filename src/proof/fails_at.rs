//! A check that cannot fail proves nothing. This shows that one can, by putting the bug back.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};
use serde::Serialize;

use super::copy::WorkCopy;
use super::execute::{Execution, Interrupts, execute};
use super::trust::Trusted;
use super::verify::{Site, Trial, testable};
use super::{Attempt, CheckResult, Snapshots, Verifier};
use crate::error::{Code, Error, Result};
use crate::git::{Mode, Oid, PathChange, Source};
use crate::lesson::{Check, Lesson, Patterns};
use crate::path_kind::is_test;
use crate::text::some_of;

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
    /// The governed files that differ there, and were put back.
    pub put_back: Vec<String>,
    /// Those that differ, but were kept.
    pub kept: Vec<String>,
}

impl Verifier<'_> {
    /// Records a proof only if the check passes on a copy of the work tree, and fails on a copy
    /// that has the bug. `starting` is as for [`Self::verify`].
    pub fn demonstrate(
        &self,
        trial: &Trial,
        bug: &Bug,
        mut starting: impl FnMut(&str, usize, usize),
    ) -> Result<Demonstration> {
        let (lesson, check) = (&trial.located.lesson, &trial.check);
        Trusted::load(self.repo)?.require([lesson])?;
        let here = Snapshots::new(self.repo, Source::WorkTree, [lesson])?;
        let tested = testable(lesson, &here)?;
        let then =
            Snapshots::new(self.repo, Source::Tree(self.repo.tree_of(bug.commit)?), [lesson])?;
        let (kept, put_back): (Vec<_>, Vec<_>) =
            changes(lesson, &then, &here)?.into_iter().partition(|change| bug.keeps(change, check));
        if let Some(submodule) = put_back.iter().find(|change| change.is_submodule()) {
            let message = format!("{} is a submodule, which cannot be put back", submodule.path);
            return Err(Error::new(Code::Unsupported, message).hint("name it in --keep."));
        }

        let short = bug.commit.to_hex_with_len(12);
        let unproven = |reason: String, run: Option<&Execution>| Attempt {
            id: lesson.id.clone(),
            verdict: CheckResult::Fail { reason },
            run: check.run.clone(),
            ms: run.map_or(0, Execution::ms),
            uncommitted: Vec::new(),
            pending: false,
            output: run.map(|run| run.tail.clone()).unwrap_or_default(),
        };
        let attempt = 'attempt: {
            if put_back.is_empty() {
                break 'attempt unproven(
                    format!("there is nothing to put back as it was at {short}"),
                    None,
                );
            }
            starting(&check.run, 1, 2);
            let fixed = self.run_in_copy(lesson, check, &[])?;
            if let Some(failure) = fixed.failure(check)? {
                let reason = format!(
                    "the check fails even with the fix, in a copy of the work tree: {failure}"
                );
                break 'attempt unproven(reason, Some(&fixed));
            }
            starting(&check.run, 2, 2);
            let broken = self.run_in_copy(lesson, check, &put_back)?;
            if broken
                .failure(check)
                .map_err(|error| error.about(format_args!("at {short}")))?
                .is_none()
            {
                let reason = format!(
                    "the check passes even with the code of {short}, so it does not catch the bug"
                );
                break 'attempt unproven(reason, Some(&broken));
            }
            let after = Snapshots::new(self.repo, Source::WorkTree, [lesson])?;
            let mut seen = trial.observation(Ok(tested), &fixed, &after);
            seen.fails_at = Some(bug.commit);
            self.record(vec![seen], Site::WorkTree)?.remove(0)
        };
        let names =
            |changes: &[PathChange]| changes.iter().map(|change| change.path.to_string()).collect();
        Ok(Demonstration {
            attempt,
            fails_at: bug.commit.to_string(),
            put_back: names(&put_back),
            kept: names(&kept),
        })
    }

    /// Each run has a copy of its own, so that what the first leaves behind cannot fail the second.
    fn run_in_copy(
        &self,
        lesson: &Lesson,
        check: &Check,
        put_back: &[PathChange],
    ) -> Result<Execution> {
        let interrupts = Interrupts::defer();
        let copy = WorkCopy::of(self.repo, &interrupts)?;
        self.repo.undo_in_scratch(copy.dir(), put_back)?;
        let expected = Vec::from_iter(check.expect.as_deref());
        let execution = execute(&check.run, copy.dir(), &expected, self.timeout)?;
        if put_back.is_empty() {
            self.require_untouched(lesson, &copy)?;
        }
        Ok(execution)
    }

    /// A check that rewrites what it tests has not passed on the work tree's code.
    fn require_untouched(&self, lesson: &Lesson, copy: &WorkCopy) -> Result<()> {
        let (root, here) =
            (self.repo.root()?, Snapshots::new(self.repo, Source::WorkTree, [lesson])?);
        let differs = |path: &&BString| {
            let [ours, theirs] =
                [root, copy.dir()].map(|dir| std::fs::read(dir.join(path.to_path_lossy())).ok());
            ours != theirs
        };
        let changed: Vec<_> =
            here.governed(&lesson.files).map(|file| &file.path).filter(differs).collect();
        if changed.is_empty() {
            return Ok(());
        }
        Err(Error::new(
            Code::NoProof,
            format!("{} changed while the check ran", some_of(&changed, 5)),
        )
        .hint("if the check itself writes there, exclude those files with `!`."))
    }
}

/// How the governed files differ between `then` and `now`.
fn changes<'r>(
    lesson: &Lesson,
    then: &Snapshots<'r>,
    now: &Snapshots<'r>,
) -> Result<Vec<PathChange>> {
    let mut sides: BTreeMap<BString, [Option<(Mode, Oid)>; 2]> = BTreeMap::new();
    for (side, tree) in [then, now].into_iter().enumerate() {
        for file in tree.governed(&lesson.files) {
            sides.entry(file.path.clone()).or_default()[side] = tree.files().identify(file)?;
        }
    }
    let all = sides.into_iter().map(|(path, [old, new])| PathChange { path, old, new });
    Ok(all.filter(|change| change.old != change.new).collect())
}

impl Bug {
    fn keeps(&self, change: &PathChange, check: &Check) -> bool {
        let path = change.path.to_str_lossy();
        match &self.keep {
            Some(keep) => keep.covers(&change.path, change.is_submodule()),
            // Without the script that it runs, any check would fail.
            None => is_test(&path) || (change.old.is_none() && check.run.contains(&*path)),
        }
    }
}
