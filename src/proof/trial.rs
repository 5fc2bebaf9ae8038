//! A check that is ready to run, and what came of it.

use serde::Serialize;

use super::execute::Execution;
use super::run::{Doubt, Teeth};
use super::{Located, Origin, Snapshot, Snapshots};
use crate::error::{Code, Error, Result};
use crate::git::{Oid, Repo, Source};
use crate::lesson::{Check, Lesson, LessonId};
use crate::text::some_of;
use crate::warning::Warning;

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
    /// Why the check was not seen to fail with its bug, if that is news.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<Doubt>,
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
    pub(super) trial: &'t Trial,
    pub attempt: Attempt,
    /// What was tested, if the check reached a verdict on it.
    pub(super) tested: Option<Snapshot>,
    pub(super) teeth: Teeth,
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

impl Site {
    pub(super) fn source(self, repo: &Repo) -> Result<Source> {
        match self {
            Self::WorkTree => Ok(Source::WorkTree),
            Self::CopyOf(commit) => repo.tree_of(commit).map(Source::Tree),
        }
    }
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
        let mut attempt = Attempt { ms: execution.ms(), ..self.attempt(verdict) };
        if !attempt.passed() {
            attempt.output.clone_from(&execution.tail);
        }
        Observation { trial: self, attempt, tested, teeth: Teeth::default() }
    }

    pub(super) fn attempt(&self, verdict: CheckResult) -> Attempt {
        Attempt {
            id: self.located.lesson.id.clone(),
            verdict,
            run: self.check.run.clone(),
            ms: 0,
            uncommitted: Vec::new(),
            pending: false,
            why: None,
            output: String::new(),
        }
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

    /// What to say of a pass that was not seen to fail with its bug.
    pub fn warning(&self) -> Option<Warning> {
        let why = self.why.filter(|_| self.passed())?;
        Some(Warning::NotSeenToFail { id: self.id.clone(), why: why.to_string() })
    }

    pub fn passed(&self) -> bool {
        matches!(self.verdict, CheckResult::Pass { .. })
    }
}
