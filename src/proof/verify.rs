//! Proving lessons: snapshot, run, snapshot again, record.

use std::io::Write;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use tempfile::NamedTempFile;

use super::copy::WorkCopy;
use super::execute::{Execution, Interrupts, execute_with};
use super::trust::Trusted;
use super::{Located, Origin, Run, RunResult, Snapshot, Snapshots, runs};
use crate::error::{Code, Context, Error, Result};
use crate::git::{Oid, Repo, Source};
use crate::lesson::{Check, Lesson, LessonId};
use crate::text::some_of;

/// Runs checks, and records what it saw.
pub struct Verifier<'r> {
    pub repo: &'r Repo,
    pub timeout: Duration,
}

/// Where a check runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    WorkTree,
    CopyOf(Oid),
}

/// A lesson's check, ready to run on some code.
#[derive(Clone, Debug)]
pub struct Trial {
    pub located: Located,
    /// As it runs, with the new names of what has moved.
    pub check: Check,
    /// What a pass will say of where it was earned.
    pub origin: Origin,
    /// Another commit on which the lesson is proven, so that the check may test only what differs.
    pub proven_at: Option<Oid>,
}

/// What came of one lesson's check.
#[derive(Clone, Debug, Serialize)]
pub struct Attempt {
    pub id: LessonId,
    #[serde(flatten)]
    pub verdict: CheckResult,
    pub run: String,
    pub ms: u64,
    /// The governed files in which what was tested differs from HEAD.
    pub uncommitted: Vec<String>,
    /// Whether it was only tried, on code that the lesson's fix has not reached.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub pending: bool,
    /// The end of what the check printed, unless it passed. It is never stored.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub output: String,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "result", rename_all = "lowercase")]
pub enum CheckResult {
    Pass {
        /// Set while the proof holds only on a side branch.
        #[serde(skip_serializing_if = "Option::is_none")]
        branch: Option<String>,
    },
    Fail {
        reason: String,
    },
    /// Nothing was recorded.
    Error {
        error: Error,
    },
}

/// A trial that has run, and is not yet on record.
pub struct Observation<'t> {
    trial: &'t Trial,
    pub attempt: Attempt,
    /// What was tested, if the check reached a verdict on it.
    tested: Option<Snapshot>,
    pub(super) fails_at: Option<Oid>,
}

impl Verifier<'_> {
    /// Runs `trials`, each distinct command once, and records each result as it comes. `starting`
    /// is told of each command, with its number and how many there are.
    pub fn verify(
        &self,
        trials: &[Trial],
        site: Site,
        starting: impl FnMut(&str, usize, usize),
    ) -> Result<Vec<Attempt>> {
        let mut attempts = Vec::new();
        self.observe(trials, site, starting, |seen| {
            attempts.extend(self.record(seen, site)?);
            Ok(())
        })?;
        Ok(attempts)
    }

    /// As [`Self::verify`], but what each command showed goes to `seen`, and is not recorded.
    pub fn observe<'t>(
        &self,
        trials: &'t [Trial],
        site: Site,
        mut starting: impl FnMut(&str, usize, usize),
        mut seen: impl FnMut(Vec<Observation<'t>>) -> Result<()>,
    ) -> Result<()> {
        Trusted::load(self.repo)?.require(trials.iter().map(|trial| &trial.located.lesson))?;
        // A check is not worth running if its result could not be recorded.
        self.repo.user_email()?;
        let mut trials: Vec<&Trial> = trials.iter().collect();
        trials.sort_by_key(|trial| &trial.check.run);
        let groups: Vec<_> = trials.chunk_by(|a, b| a.check.run == b.check.run).collect();

        let interrupts = Interrupts::defer();
        let copy = match site {
            Site::CopyOf(commit) if !groups.is_empty() => {
                Some(WorkCopy::of_commit(self.repo, commit, &interrupts)?)
            }
            Site::CopyOf(_) | Site::WorkTree => None,
        };
        let scratch = copy.as_ref().map(|copy| Repo::open_scratch(copy.dir())).transpose()?;
        for (index, group) in groups.iter().enumerate() {
            starting(&group[0].check.run, index + 1, groups.len());
            seen(self.run_once(group, site, scratch.as_ref().unwrap_or(self.repo))?)?;
        }
        Ok(())
    }

    /// Runs the command that `group` shares, in the work tree of `checkout`.
    fn run_once<'t>(
        &self,
        group: &[&'t Trial],
        site: Site,
        checkout: &Repo,
    ) -> Result<Vec<Observation<'t>>> {
        let lessons = || group.iter().map(|trial| &trial.located.lesson);
        let before = Snapshots::new(checkout, Source::WorkTree, lessons())?;
        let tested: Vec<_> = lessons().map(|lesson| testable(lesson, &before)).collect();

        let mut execution = Execution::default();
        if tested.iter().any(Result::is_ok) {
            let base = group[0].proven_at;
            let base = base.filter(|_| group.iter().all(|trial| trial.proven_at == base));
            let changed = self.list_changes(base, site)?;
            let variables = [
                ("GIT_LESSONS_BASE", base.map(|base| base.to_string().into())),
                ("GIT_LESSONS_CHANGED", Some(changed.path().into())),
            ];
            let expected: Vec<&str> =
                group.iter().filter_map(|trial| trial.check.expect.as_deref()).collect();
            let (script, dir) = (&group[0].check.run, checkout.root()?);
            execution = execute_with(script, dir, &variables, &expected, self.timeout)?;
        }
        let after = Snapshots::new(checkout, Source::WorkTree, lessons())?;
        let trials = group.iter().zip(tested);
        Ok(trials.map(|(trial, tested)| trial.observation(tested, &execution, &after)).collect())
    }

    /// A file with the paths that differ from `base`, one a line; with no base, every path.
    fn list_changes(&self, base: Option<Oid>, site: Site) -> Result<NamedTempFile> {
        let source = match site {
            Site::WorkTree => Source::WorkTree,
            Site::CopyOf(commit) => Source::Tree(self.repo.tree_of(commit)?),
        };
        let mut paths = Vec::new();
        for difference in self.repo.differences(self.repo.tree_or_empty(base)?, source)? {
            paths.extend([difference.from + "\n", difference.to + "\n"]);
        }
        paths.dedup();
        let written = NamedTempFile::new()
            .and_then(|mut file| file.write_all(paths.concat().as_bytes()).map(|()| file));
        written.context(Code::Io, "cannot list the changed files for the check")
    }

    /// Records a run for each observation that has a verdict.
    pub fn record(&self, seen: Vec<Observation<'_>>, site: Site) -> Result<Vec<Attempt>> {
        let head = Snapshots::new(self.repo, Source::Tree(self.repo.head_tree()?), [])?;
        let time = Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default();
        let (mut attempts, mut to_record) = (Vec::new(), Vec::new());
        for Observation { trial, mut attempt, tested, fails_at } in seen {
            let Located { lesson, moves, version, .. } = &trial.located;
            if let (Some(tested), Some(check)) = (tested, &lesson.check) {
                if site == Site::WorkTree {
                    attempt.uncommitted = tested.changed_names(&head.take(&lesson.files)?);
                }
                let (result, origin) = match attempt.verdict {
                    CheckResult::Pass { .. } => (RunResult::Pass, trial.origin.clone()),
                    CheckResult::Fail { .. } | CheckResult::Error { .. } => {
                        (RunResult::Fail, Origin::default())
                    }
                };
                let run = Run {
                    lesson: lesson.id.clone(),
                    claim: check.claim(),
                    result,
                    seq: 0,
                    time,
                    author: self.repo.user_email()?,
                    ms: attempt.ms,
                    origin: Origin {
                        version: Some(version.clone()),
                        moves: moves.clone(),
                        ..origin
                    },
                    fails_at: fails_at.map(|commit| commit.to_string()),
                    answers: Vec::new(),
                };
                to_record.push((tested, run));
            }
            attempts.push(attempt);
        }
        if !to_record.is_empty() {
            runs::append(self.repo, &to_record)?;
        }
        Ok(attempts)
    }
}

/// The lesson's snapshot, if a command run now would see just that.
pub(super) fn testable(lesson: &Lesson, work_tree: &Snapshots<'_>) -> Result<Snapshot> {
    for candidate in work_tree.governed(&lesson.files) {
        if let Some(why) = work_tree.files().why_untestable(candidate.path.as_ref())? {
            return Err(Error::new(
                Code::NoProof,
                format!("{} {why}, so a check would not test what is pushed", candidate.path),
            )
            .hint("check it out whole and commit what it holds, then try again."));
        }
    }
    let snapshot = work_tree.take(&lesson.files)?;
    snapshot.lack(&lesson.files).map_or(Ok(snapshot), |lack| Err(Error::new(Code::NoProof, lack)))
}

impl Trial {
    /// What `execution` showed of `tested`, given how the files stood `after` it.
    pub(super) fn observation(
        &self,
        tested: Result<Snapshot>,
        execution: &Execution,
        after: &Snapshots<'_>,
    ) -> Observation<'_> {
        let settled = tested.and_then(|it| Ok((self.result(&it, execution, after)?, Some(it))));
        let (verdict, tested) =
            settled.unwrap_or_else(|error| (CheckResult::Error { error }, None));
        let mut attempt = Attempt {
            id: self.located.lesson.id.clone(),
            verdict,
            run: self.check.run.clone(),
            ms: execution.ms(),
            uncommitted: Vec::new(),
            pending: false,
            output: String::new(),
        };
        if !attempt.passed() {
            attempt.output.clone_from(&execution.tail);
        }
        Observation { trial: self, attempt, tested, fails_at: None }
    }

    fn result(
        &self,
        tested: &Snapshot,
        execution: &Execution,
        after: &Snapshots<'_>,
    ) -> Result<CheckResult> {
        let failure = execution.failure(&self.check)?;
        let changed = tested.changed_names(&after.take(&self.located.lesson.files)?);
        if !changed.is_empty() {
            return Err(Error::new(
                Code::NoProof,
                format!("{} changed while the check ran", some_of(&changed, 5)),
            )
            .hint(
                "run it again; if the check itself writes there, \
                 have git ignore those files, or exclude them with `!`.",
            ));
        }
        Ok(match failure {
            Some(reason) => CheckResult::Fail { reason },
            None => CheckResult::Pass { branch: self.origin.branch.clone() },
        })
    }
}

impl Attempt {
    /// Whether it failed on code that its lesson is in force on.
    pub fn failed(&self) -> bool {
        matches!(self.verdict, CheckResult::Fail { .. }) && !self.pending
    }

    pub fn passed(&self) -> bool {
        matches!(self.verdict, CheckResult::Pass { .. })
    }
}
