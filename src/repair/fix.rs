//! Having an agent mend a failing check: edit, check, and again, away from the user's work tree.

use std::collections::BTreeSet;
use std::time::Duration;

use bstr::ByteSlice;
use serde::Serialize;

use super::own_tests::OwnTests;
use super::prompt::{self, Background};
use super::{Goal, GoalFailure, Launcher, scratch};
use crate::error::{Code, Error, Result};
use crate::git::{PathChange, Repo};
use crate::learn::run::observe;
use crate::lesson::{LessonId, Patterns};
use crate::proof::trust::Trusted;
use crate::proof::{Interrupts, WorkCopy};
use crate::text::one_line;
use crate::verdict::{Assessment, Rules, State, Subject, assess, diff_since_proof};
use crate::warning::Warning;

pub struct Repair<'a> {
    pub repo: &'a Repo,
    /// `None` in a repository that has no ledger.
    pub rules: Option<&'a Rules<'a>>,
    pub launcher: &'a Launcher,
    /// What is to pass: a command that the user gave, or these lessons' checks.
    pub command: Option<String>,
    pub failing: Vec<LessonId>,
    /// Files that the agent may change, though they look like the check's own.
    pub may_edit: Patterns,
    pub rounds: u32,
    /// For each run of the agent, and of a check.
    pub timeout: Duration,
    /// Is told what is about to happen.
    pub progress: &'a dyn Fn(&str),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RepairEnd {
    NothingFails,
    Fixed,
    #[default]
    StillFailing,
    AgentFailed,
    Interrupted,
}

#[derive(Default, Serialize)]
pub struct RepairOutcome {
    pub result: RepairEnd,
    pub rounds: u32,
    /// What fails; after a fix, what failed before it.
    pub failures: Vec<GoalFailure>,
    /// The files that the fix changes.
    pub changed: Vec<String>,
    /// The check's own files that the agent changed. Those changes are no part of the fix.
    pub put_back: BTreeSet<String>,
    /// What went wrong with the agent in the last round.
    pub agent_trouble: Option<String>,
    pub agent_output: String,
    /// The lessons whose checks the fix has passed.
    #[serde(skip)]
    pub lessons: Vec<LessonId>,
    #[serde(skip)]
    patch: Vec<u8>,
}

impl Repair<'_> {
    /// Changes nothing in the work tree, and leaves no copy behind, however it ends.
    pub fn attempt(&self) -> Result<RepairOutcome> {
        let interrupts = Interrupts::defer();
        let lessons = self.lessons()?;
        let failures = self.check_copy(&self.goals(&lessons, &[]), &[], &interrupts)?;
        let mut outcome = RepairOutcome { failures, ..RepairOutcome::default() };
        if let Some(failure) = outcome.failures.iter().find(|it| it.exit.is_none()) {
            let message = format!("`{}` reached no verdict: {}", failure.command, failure.reason);
            return Err(Error::new(Code::NoProof, message).hint(
                "it ran on a copy of the work tree, which has no build caches; see that it \
                 builds what it needs, within --timeout.",
            ));
        }
        outcome.result = if outcome.failures.is_empty() {
            RepairEnd::NothingFails
        } else {
            self.take_rounds(&lessons, &mut outcome, &interrupts)?
        };
        Ok(outcome)
    }

    fn take_rounds(
        &self,
        lessons: &[Assessment],
        outcome: &mut RepairOutcome,
        interrupts: &Interrupts,
    ) -> Result<RepairEnd> {
        let copy = WorkCopy::of(self.repo, interrupts)?;
        let ledger = self.rules.map(|rules| &rules.ledger);
        scratch::open(copy.dir(), ledger)?;
        let tracker = self.repo.track(copy.dir())?;
        let at_first = outcome.failures.clone();
        let mut goals = self.goals(lessons, &[]);
        let mut background =
            Background { since_proof: self.since_proof(lessons)?, ..Background::default() };

        for round in 1..=self.rounds {
            (self.progress)(&format!(
                "Round {round} of {}: {} is at work.",
                self.rounds, self.launcher
            ));
            let prompt = prompt::to_fix(self.repo, ledger, &goals, &outcome.failures, &background)?;
            let ran = self.launcher.run(&copy, &prompt, self.timeout)?;
            (outcome.rounds, outcome.agent_trouble) = (round, ran.trouble);
            outcome.agent_output = ran.output;

            let edits = scratch::edits(self.repo, &tracker)?;
            goals = self.goals(lessons, &edits);
            let (code, tests) =
                OwnTests::of(&goals, &self.may_edit).split(&tracker.store, tracker.start, edits)?;
            tracker.keep_only(&code)?;
            (background.edited, background.put_back) = (paths(&code), paths(&tests));
            outcome.put_back.extend(paths(&tests));

            let patch = tracker.patch(&code)?;
            let is_as_before = patch == outcome.patch;
            if ran.timed_out || (is_as_before && outcome.agent_trouble.is_some()) {
                return Ok(RepairEnd::AgentFailed);
            }
            // A check that passed now, on the same code, would only show that it is flaky.
            if is_as_before {
                continue;
            }
            outcome.failures = match patch.as_slice() {
                [] => at_first.clone(),
                patch => self.check_copy(&goals, patch, interrupts)?,
            };
            outcome.patch = patch;
            if outcome.failures.is_empty() {
                (outcome.failures, outcome.changed) = (at_first, background.edited);
                let passed = goals.iter().flat_map(|goal| &goal.lessons);
                outcome.lessons = passed.map(|lesson| lesson.id.clone()).collect();
                return Ok(RepairEnd::Fixed);
            }
        }
        Ok(RepairEnd::StillFailing)
    }

    /// The failing lessons and the proven ones, as far as their checks may run here.
    fn lessons(&self) -> Result<Vec<Assessment>> {
        let Some(rules) = self.rules else { return Ok(Vec::new()) };
        let (subject, trusted) = (Subject::here(self.repo)?, Trusted::load(self.repo)?);
        let checked = rules.lessons.iter().filter(|lesson| lesson.check.is_some());
        let mut found = assess(self.repo, &rules.ledger, checked, &subject)?;
        found.retain(|found| {
            let lesson = &found.located.lesson;
            let is_binding = found.state == State::Proven && !subject.skips(lesson);
            (is_binding || self.is_failing(found)) && trusted.lacking([lesson]).is_empty()
        });
        Ok(found)
    }

    fn is_failing(&self, found: &Assessment) -> bool {
        self.failing.contains(&found.located.lesson.id)
    }

    /// What must pass after `edits`: what failed, and the proven lessons whose code they change.
    fn goals(&self, lessons: &[Assessment], edits: &[PathChange]) -> Vec<Goal> {
        let at_stake = lessons.iter().filter(|found| {
            let files = &found.located.lesson.files;
            self.is_failing(found) || edits.iter().any(|edit| files.matches(&edit.path))
        });
        let typed = self.command.clone().map(Goal::typed);
        typed.into_iter().chain(Goal::of(at_stake.map(|found| &found.located))).collect()
    }

    fn since_proof(&self, lessons: &[Assessment]) -> Result<Vec<String>> {
        let subject = Subject::here(self.repo)?;
        let failing = lessons.iter().filter(|found| self.is_failing(found));
        failing.filter_map(|it| diff_since_proof(self.repo, &subject, it).transpose()).collect()
    }

    /// Runs the checks on a new copy with `patch`, so that nothing else can be why they pass: not
    /// an ignored file that the agent wrote, nor what an earlier run left.
    fn check_copy(
        &self,
        goals: &[Goal],
        patch: &[u8],
        interrupts: &Interrupts,
    ) -> Result<Vec<GoalFailure>> {
        let copy = WorkCopy::of(self.repo, interrupts)?;
        self.repo.apply_in(copy.dir(), patch).map_err(overtaken)?;
        let run = |goal: &Goal| {
            (self.progress)(&format!("Checking a copy: {}", one_line(&goal.command)));
            goal.run(&copy, self.timeout).transpose()
        };
        goals.iter().filter_map(run).collect()
    }
}

impl RepairOutcome {
    pub fn ended(result: RepairEnd) -> Self {
        Self { result, ..Self::default() }
    }

    /// The fix, as `git apply` takes it; empty if there is none.
    pub fn diff(&self) -> String {
        let patch = if self.result == RepairEnd::Fixed { &self.patch[..] } else { &[] };
        patch.to_str_lossy().into_owned()
    }

    /// Writes the fix into the work tree, whole or not at all, and journals it for `learn`.
    /// Returns a warning if that could not be done.
    pub fn apply(&self, repo: &Repo) -> Result<Option<Warning>> {
        let failed: Vec<_> = self.failures.iter().map(GoalFailure::as_journaled).collect();
        let passed: Vec<_> = self.failures.iter().map(GoalFailure::as_mended).collect();
        let journaled = observe(repo, &failed);
        repo.apply_in(repo.root()?, &self.patch).map_err(overtaken)?;
        let journaled = journaled.and_then(|()| observe(repo, &passed));
        Ok(journaled
            .err()
            .map(|it| Warning::Skipped(it.about("nothing was learned from this fix"))))
    }
}

fn paths(changes: &[PathChange]) -> Vec<String> {
    changes.iter().map(|change| change.path.to_string()).collect()
}

fn overtaken(error: Error) -> Error {
    Error::new(Code::Conflict, format!("the agent's edits do not fit the work tree: {error}"))
        .hint("nothing was changed; if you edited those files meanwhile, run this again.")
}
