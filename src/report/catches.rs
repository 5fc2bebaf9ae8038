//! The failures of a lesson's check, and what became of each.
//!
//! The next pass by the clock says nothing: it may be another branch's, and a revert needs none.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::Serialize;

use super::past::{NamedCommit, Stage};
use crate::git::Oid;
use crate::lesson::LessonId;
use crate::proof::{Doubt, Located, Run};

/// A check that failed, once or several times with the same end.
#[derive(Serialize)]
pub struct Catch {
    lesson: LessonId,
    pub time: Timestamp,
    author: String,
    failures: usize,
    /// Whether the fault was the check's own: it passed with its bug put back.
    passes_with_bug: bool,
    #[serde(flatten)]
    sequel: Sequel,
}

/// What came after a failure.
#[derive(Serialize)]
struct Sequel {
    outcome: CatchOutcome,
    /// When the code that is reported on next passed.
    mended: Option<Timestamp>,
    /// The commit that brought the failing code to this branch.
    landed_in: Option<NamedCommit>,
    /// The one that brought code that passes.
    mended_in: Option<NamedCommit>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
enum CatchOutcome {
    /// The code that failed is the code that is reported on.
    Failing,
    /// This branch had that code, and nothing that it has had since has passed.
    Unproven,
    /// This branch had that code, and then code that passes.
    Mended,
    /// The same code passed when the check was run again.
    PassedOnRetry,
    /// This branch never had that code.
    NotLanded,
    /// The failure is older than the commits that were read, or than the lesson's present form.
    Untraced,
}

/// A lesson's runs, beside what its code has been on this branch.
pub struct Timeline<'a> {
    located: &'a Located,
    stages: &'a [Stage],
    horizon: Option<Timestamp>,
    /// Oldest first, each with the snapshot that it tested.
    runs: Vec<(Oid, Run)>,
    by_snapshot: HashMap<Oid, Vec<Run>>,
    /// The last of `stages` to have each snapshot.
    places: HashMap<Oid, usize>,
}

impl<'a> Timeline<'a> {
    pub fn new(
        located: &'a Located,
        mut runs: Vec<(Oid, Run)>,
        stages: &'a [Stage],
        horizon: Option<Timestamp>,
    ) -> Self {
        let places: HashMap<Oid, usize> = stages.iter().map(|it| it.snapshot).zip(0..).collect();
        // Runs are timed to the second. Within one, the order of the code decides.
        runs.sort_by_key(|(snapshot, run)| (run.time, places.get(snapshot).copied(), run.seq));
        let mut by_snapshot: HashMap<Oid, Vec<Run>> = HashMap::new();
        for (snapshot, run) in &runs {
            by_snapshot.entry(*snapshot).or_default().push(run.clone());
        }
        Self { located, stages, horizon, runs, by_snapshot, places }
    }

    /// Oldest first.
    pub fn runs(&self) -> impl ExactSizeIterator<Item = &Run> {
        self.runs.iter().map(|(_, run)| run)
    }

    /// Oldest first.
    pub fn catches(&self) -> Vec<Catch> {
        let (mut catches, mut numbers) = (Vec::new(), HashMap::new());
        for (snapshot, failure) in self.runs.iter().filter(|(_, run)| !run.passed()) {
            let sequel = self.sequel(*snapshot, failure);
            let passes_with_bug = failure.teeth.why == Some(Doubt::PassesWithBug);
            // Off this branch, each person's failures are those of their own work.
            let whose = (!self.places.contains_key(snapshot)).then_some(&failure.author);
            let mend = (sequel.mended, sequel.mended_in.as_ref().map(|it| it.commit.clone()));
            let spell = (sequel.outcome, mend, whose, passes_with_bug);
            let number = *numbers.entry(spell).or_insert_with(|| {
                let Run { lesson, time, author, .. } = failure.clone();
                catches.push(Catch { lesson, time, author, failures: 0, passes_with_bug, sequel });
                catches.len() - 1
            });
            catches[number].failures += 1;
        }
        catches
    }

    fn sequel(&self, snapshot: Oid, failure: &Run) -> Sequel {
        let plain = |outcome, mended| Sequel { outcome, mended, landed_in: None, mended_in: None };
        if let Some(retry) = self.answer_to(snapshot, failure) {
            return plain(CatchOutcome::PassedOnRetry, Some(retry.time));
        }
        if !failure.is_of(self.located) {
            return plain(CatchOutcome::Untraced, self.next_pass_here(failure));
        }
        let Some(&place) = self.places.get(&snapshot) else {
            let is_traceable = failure.origin.moves == self.located.moves
                && self.horizon.is_none_or(|horizon| horizon <= failure.time);
            let outcome =
                if is_traceable { CatchOutcome::NotLanded } else { CatchOutcome::Untraced };
            return plain(outcome, self.next_pass_here(failure));
        };
        let (landed_in, later) = (self.stages[place].began.clone(), &self.stages[place + 1..]);
        let mend = later.iter().find_map(|it| Some((it, self.proven_since(it, &failure.claim)?)));
        let Some((stage, proven)) = mend else {
            let outcome =
                if later.is_empty() { CatchOutcome::Failing } else { CatchOutcome::Unproven };
            return Sequel { landed_in, ..plain(outcome, None) };
        };
        // After a revert or a merge, the pass is older than the mending.
        let mended = stage.began.iter().map(|it| it.time).chain([proven, failure.time]).max();
        Sequel { outcome: CatchOutcome::Mended, mended, landed_in, mended_in: stage.began.clone() }
    }

    fn on(&self, snapshot: Oid, claim: &str) -> impl Iterator<Item = &Run> {
        self.by_snapshot.get(&snapshot).into_iter().flatten().filter(move |run| run.claim == claim)
    }

    /// The pass on the same code that overrules `failure`.
    fn answer_to<'r>(&'r self, snapshot: Oid, failure: &'r Run) -> Option<&'r Run> {
        self.on(snapshot, &failure.claim).filter(|run| run.passed()).find(|pass| {
            Run::deciding(&[failure.clone(), (*pass).clone()]).is_some_and(Run::passed)
        })
    }

    /// When a stage's code first passed, unless a failure on it stands.
    fn proven_since(&self, stage: &Stage, claim: &str) -> Option<Timestamp> {
        let runs: Vec<Run> = self.on(stage.snapshot, claim).cloned().collect();
        Run::deciding(&runs).filter(|run| run.passed())?;
        runs.iter().find(|run| run.passed()).map(|run| run.time)
    }

    fn next_pass_here(&self, failure: &Run) -> Option<Timestamp> {
        let since = &self.runs[self.runs.partition_point(|(_, run)| run.time < failure.time)..];
        let is_pass_here = |(on, run): &&(Oid, Run)| run.passed() && self.places.contains_key(on);
        since.iter().find(is_pass_here).map(|(_, run)| run.time)
    }
}
