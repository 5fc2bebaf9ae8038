//! Proving lessons: snapshot, run, snapshot again, record.

use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::execute::{Execution, execute};
use super::prover::is_orphaned;
use super::trust::Trusted;
use super::{Prover, Run, RunResult, Snapshot, Snapshots, runs};
use crate::error::{Code, Error, Result};
use crate::git::{Oid, Repo, Source};
use crate::ledger::LedgerNames;
use crate::lesson::{Check, Lesson, LessonId};
use crate::text::some_of;

/// Runs checks on the work tree, and records what it saw.
pub struct Verifier<'r> {
    pub repo: &'r Repo,
    pub timeout: Duration,
    /// The branch that the work tree stands for.
    pub branch: String,
}

/// What came of one lesson's check.
#[derive(Debug, Serialize)]
pub struct Attempt {
    pub id: LessonId,
    #[serde(flatten)]
    pub verdict: CheckResult,
    pub run: String,
    pub ms: u64,
    /// The governed files in which what was tested differs from HEAD.
    pub uncommitted: Vec<String>,
    /// The end of what the check printed, unless it passed. It is never stored.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub output: String,
}

#[derive(Debug, Serialize)]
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

/// A lesson on its way through one run of its command.
pub(super) struct Trial<'l> {
    pub lesson: &'l Lesson,
    pub check: &'l Check,
    pub tested: Result<Snapshot>,
    pub fails_at: Option<Oid>,
}

impl Verifier<'_> {
    /// Runs the checks of `lessons`, each distinct command once. `starting` is told of each
    /// command, with its number and how many there are.
    pub fn verify(
        &self,
        lessons: &[Lesson],
        mut starting: impl FnMut(&str, usize, usize),
    ) -> Result<Vec<Attempt>> {
        Trusted::load(self.repo)?.require(lessons)?;
        let author = self.repo.user_email()?;
        let mut checks: Vec<(&Lesson, &Check)> =
            lessons.iter().filter_map(|lesson| Some((lesson, lesson.check.as_ref()?))).collect();
        checks.sort_by_key(|(_, check)| &check.run);
        let groups: Vec<_> = checks.chunk_by(|a, b| a.1.run == b.1.run).collect();

        let mut attempts = Vec::new();
        for (index, group) in groups.iter().enumerate() {
            starting(&group[0].1.run, index + 1, groups.len());
            attempts.extend(self.run_once(group, &author)?);
        }
        Ok(attempts)
    }

    /// Runs the command that `group` shares, and records a run for each lesson that it settles.
    fn run_once(&self, group: &[(&Lesson, &Check)], author: &str) -> Result<Vec<Attempt>> {
        let lessons = group.iter().map(|(lesson, _)| *lesson);
        let before = Snapshots::new(self.repo, Source::WorkTree, lessons)?;
        let trials: Vec<Trial<'_>> = group
            .iter()
            .map(|&(lesson, check)| Trial {
                lesson,
                check,
                tested: testable(lesson, &before),
                fails_at: None,
            })
            .collect();

        let expected: Vec<&str> =
            trials.iter().filter_map(|trial| trial.check.expect.as_deref()).collect();
        let execution = if trials.iter().any(|trial| trial.tested.is_ok()) {
            execute(&group[0].1.run, self.repo.root()?, &expected, self.timeout)?
        } else {
            Execution {
                exit: Ok(0),
                tail: String::new(),
                took: Duration::ZERO,
                printed: Vec::new(),
            }
        };
        self.settle(&trials, &execution, author)
    }

    /// Judges each trial by `execution`, and records a run for each that has a verdict.
    pub(super) fn settle(
        &self,
        trials: &[Trial<'_>],
        execution: &Execution,
        author: &str,
    ) -> Result<Vec<Attempt>> {
        let lessons: Vec<&Lesson> = trials.iter().map(|trial| trial.lesson).collect();
        let list = |source| Snapshots::new(self.repo, source, lessons.iter().copied());
        let (after, head) = (list(Source::WorkTree)?, list(Source::Tree(self.repo.head_tree()?))?);
        let side = SideBranch::of(self.repo, &self.branch, &lessons)?;
        let ms = execution.ms();
        let time = Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default();
        let (mut attempts, mut to_record) = (Vec::new(), Vec::new());
        for trial in trials {
            let Trial { lesson, check, tested, fails_at } = trial;
            let verdict = trial
                .verdict(execution, &after, side.as_ref())
                .unwrap_or_else(|error| CheckResult::Error { error });
            let (result, branch) = match &verdict {
                CheckResult::Pass { branch } => (Some(RunResult::Pass), branch.clone()),
                CheckResult::Fail { .. } => (Some(RunResult::Fail), None),
                CheckResult::Error { .. } => (None, None),
            };
            let mut uncommitted = Vec::new();
            if let (Ok(tested), Some(result)) = (tested, result) {
                uncommitted = tested.changed_names(&head.take(&lesson.files)?);
                to_record.push((
                    tested,
                    Run {
                        lesson: lesson.id.clone(),
                        claim: check.claim(),
                        result,
                        seq: 0,
                        time,
                        author: author.to_owned(),
                        ms,
                        branch,
                        fails_at: fails_at.map(|commit| commit.to_string()),
                    },
                ));
            }
            let output = if result == Some(RunResult::Pass) {
                String::new()
            } else {
                execution.tail.clone()
            };
            attempts.push(Attempt {
                id: lesson.id.clone(),
                verdict,
                run: check.run.clone(),
                ms,
                uncommitted,
                output,
            });
        }
        drop(side);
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
    if is_orphaned(lesson, &snapshot) {
        let lack = snapshot.gone().unwrap_or_else(|| format!("nothing matches {}", lesson.files));
        return Err(Error::new(Code::NoProof, lack).hint(format!(
            "point it at its code with `git lessons update {} --files …`, or retire it.",
            lesson.id
        )));
    }
    Ok(snapshot)
}

impl Trial<'_> {
    fn verdict(
        &self,
        execution: &Execution,
        after: &Snapshots<'_>,
        side: Option<&SideBranch<'_>>,
    ) -> Result<CheckResult> {
        let tested = self.tested.as_ref().map_err(Error::clone)?;
        let failure = execution.failure(self.check)?;
        let changed = tested.changed_names(&after.take(&self.lesson.files)?);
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
        if let Some(reason) = failure {
            return Ok(CheckResult::Fail { reason });
        }
        Ok(CheckResult::Pass {
            branch: side.map(|side| side.mark(self.lesson, tested)).transpose()?.flatten(),
        })
    }
}

/// A branch other than the default one, where a new claim's pass must not bind everyone yet.
struct SideBranch<'r> {
    name: String,
    default_tips: Vec<Snapshots<'r>>,
    prover: Prover<'r>,
}

impl<'r> SideBranch<'r> {
    fn of(repo: &'r Repo, branch: &str, lessons: &[&Lesson]) -> Result<Option<Self>> {
        let remote = LedgerNames::of(repo).remote;
        if repo.default_branch(&remote)?.is_none_or(|default| default == branch) {
            return Ok(None);
        }
        let list =
            |tip| Snapshots::new(repo, Source::Tree(repo.tree_of(tip)?), lessons.iter().copied());
        let default_tips =
            repo.default_tips(&remote)?.into_iter().map(list).collect::<Result<_>>()?;
        Ok(Some(Self { name: branch.to_owned(), default_tips, prover: Prover::open(repo)? }))
    }

    /// The `branch` of a pass on `tested`.
    fn mark(&self, lesson: &Lesson, tested: &Snapshot) -> Result<Option<String>> {
        let mut is_settled =
            self.prover.passes(lesson)?.iter().any(|(_, pass)| pass.branch.is_none())
                || self.prover.passed_on_any(lesson, &self.default_tips)?;
        for tip in &self.default_tips {
            is_settled = is_settled || tip.take(&lesson.files)? == *tested;
        }
        Ok((!is_settled).then(|| self.name.clone()))
    }
}
