//! Running a check on two copies of the code: with the fix, and with the bug put back.

use std::time::Duration;

use bstr::{BString, ByteSlice};

use super::copy::WorkCopy;
use super::execute::{Execution, Interrupts};
use super::{Site, Snapshots, Trial, Verifier};
use crate::error::{Code, Error, Result};
use crate::git::{PathChange, Source};
use crate::lesson::Lesson;
use crate::text::some_of;

/// A run with the bug hangs if it takes this many times as long as the one with the fix,
const HANG_FACTOR: u32 = 10;
/// and then this much more.
const HANG_MARGIN: Duration = Duration::from_secs(5);

pub struct Bite {
    pub result: BiteResult,
    pub with_fix: Execution,
    /// The end of what the last run printed.
    pub output: String,
}

/// How the check fared with the bug.
pub enum BiteResult {
    Fails,
    Hangs,
    Passes,
    /// It ended before a test could fail.
    DoesNotBuild,
    /// It never got that far: this is how it failed with the fix.
    FailsWithFix(String),
}

impl Verifier<'_> {
    /// The old sides of `changes` put the bug back. `starting` is told of each run: what it is, and its number.
    pub(super) fn bite(
        &self,
        trial: &Trial,
        site: Site,
        changes: &[PathChange],
        mut starting: impl FnMut(&str, usize),
    ) -> Result<Bite> {
        let check = &trial.check;
        starting(" (with the fix, on a copy)", 1);
        let with_fix = self.run_in_copy(trial, site, &[], self.timeout)?;
        if let Some(failure) = with_fix.failure(check)? {
            let (result, output) = (BiteResult::FailsWithFix(failure), with_fix.tail.clone());
            return Ok(Bite { result, with_fix, output });
        }
        starting(" (with the bug put back)", 2);
        let patience = with_fix.took * HANG_FACTOR + HANG_MARGIN;
        let with_bug = self.run_in_copy(trial, site, changes, patience.min(self.timeout))?;
        let result = match with_bug.failure(check) {
            Err(_) if with_bug.took >= patience => BiteResult::Hangs,
            // The tests went with the code.
            Err(_) if with_bug.exit.is_ok() => BiteResult::DoesNotBuild,
            Err(error) => return Err(error.about("with the bug put back")),
            Ok(None) => BiteResult::Passes,
            Ok(Some(_)) if with_bug.tally.only_broke() => BiteResult::DoesNotBuild,
            Ok(Some(_)) => BiteResult::Fails,
        };
        Ok(Bite { result, with_fix, output: with_bug.tail })
    }

    /// Each run has a copy of its own, so that what the first leaves behind cannot fail the second.
    fn run_in_copy(
        &self,
        trial: &Trial,
        site: Site,
        put_back: &[PathChange],
        timeout: Duration,
    ) -> Result<Execution> {
        let interrupts = Interrupts::defer();
        let copy = match site {
            Site::WorkTree => WorkCopy::of(self.repo, &interrupts)?,
            Site::CopyOf(commit) => WorkCopy::of_commit(self.repo, commit, &interrupts)?,
        };
        self.repo.undo_in_scratch(copy.dir(), put_back)?;
        let execution = self.execute(&[trial], None, site, Some(&copy), timeout)?;
        if put_back.is_empty() && site == Site::WorkTree {
            self.require_untouched(&trial.located.lesson, &copy)?;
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
