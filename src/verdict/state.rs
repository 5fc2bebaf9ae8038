//! The states that a lesson can be in on some code.

use serde::Serialize;

use super::follow::Loss;
use crate::finding::{Finding, FindingKind};
use crate::git::Oid;
use crate::lesson::file_of;
use crate::proof::{Doubt, Located, Move, Run, RunResult, Snapshot};
use crate::text::count;
use crate::warning::Warning;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum State {
    Retired,
    /// It has neither files nor a check.
    Advice,
    /// It passed on this content, longer ago than `ttl_days`.
    Expired,
    Proven,
    /// The work that it was proven with has not arrived here.
    Pending,
    Failing,
    /// Some of what it governs is gone.
    Orphaned,
    /// It passed on other content.
    Stale,
    Unverified,
}

#[derive(Clone, Debug)]
pub struct Assessment {
    pub state: State,
    /// The version of the lesson that is in force, where its code now is.
    pub located: Located,
    /// The governed files that differ from the nearest proof.
    pub changed: Vec<String>,
    /// The run that decides; for a pending or stale lesson, the pass that it is compared with.
    pub run: Option<Run>,
    pub loss: Option<Loss>,
    /// Whether the lesson's newest `files` and `check` wait for other work to arrive.
    pub is_earlier_version: bool,
    /// Whether it has a check that has passed on no code at all.
    pub(super) has_never_passed: bool,
    pub(super) snapshot: Snapshot,
    /// How the check does on that snapshot, if that is known and has not expired.
    pub(super) result: Option<RunResult>,
    /// The snapshot of the nearest proof.
    pub(super) nearest: Option<Oid>,
}

impl State {
    /// The finding that a lesson in this state is, if it is one.
    pub fn kind(self) -> Option<FindingKind> {
        match self {
            Self::Retired | Self::Advice | Self::Proven => None,
            Self::Expired => Some(FindingKind::Expired),
            Self::Pending => Some(FindingKind::Pending),
            Self::Failing => Some(FindingKind::Failing),
            Self::Orphaned => Some(FindingKind::Orphaned),
            Self::Stale => Some(FindingKind::Stale),
            Self::Unverified => Some(FindingKind::Unverified),
        }
    }

    /// Whether it fails `drift --gate`.
    pub fn is_drift(self) -> bool {
        self != Self::Pending && self.kind().is_some()
    }
}

impl Assessment {
    pub(super) fn of(state: State, located: Located, snapshot: Snapshot) -> Self {
        Self {
            state,
            located,
            changed: Vec::new(),
            run: None,
            loss: None,
            is_earlier_version: false,
            has_never_passed: false,
            snapshot,
            result: None,
            nearest: None,
        }
    }

    /// Why the lesson is in this state, as a clause.
    pub fn reason(&self) -> String {
        let (lesson, run) = (&self.located.lesson, self.run.as_ref());
        let day = run.map(|run| run.time.strftime("%F").to_string()).unwrap_or_default();
        match self.state {
            State::Retired => "it is retired".into(),
            State::Advice if lesson.is_enforced() => {
                "it needs no proof, as every push is scanned for it".into()
            }
            State::Advice => "it has no files and no check".into(),
            State::Expired => format!(
                "its check passed on {day}, and a proof lasts {}",
                count(lesson.ttl_days.unwrap_or(0) as usize, "day")
            ),
            State::Proven if lesson.files.is_empty() => format!("its check passed on {day}"),
            State::Proven => format!("its check passed on this code on {day}"),
            State::Pending => match run.and_then(|run| run.origin.branch.as_ref()) {
                Some(branch) => format!("its check has passed only on {branch}"),
                None => "this code left the default branch before the lesson's code came".into(),
            },
            State::Failing
                if self
                    .run
                    .as_ref()
                    .is_some_and(|run| run.teeth.why == Some(Doubt::PassesWithBug)) =>
            {
                "its check passes even with the bug put back, so it does not catch the bug".into()
            }
            State::Failing => format!("its check failed on this code on {day}"),
            State::Orphaned => self.loss.as_ref().map(|loss| loss.what.clone()).unwrap_or_default(),
            State::Stale => "its code has changed since its check passed".into(),
            State::Unverified if lesson.check.is_none() => "it has no check".into(),
            State::Unverified => "its check has never passed".into(),
        }
    }

    /// What a reader of the lesson's file would not expect.
    pub fn remarks(&self) -> Vec<Warning> {
        let id = || self.located.lesson.id.clone();
        let earlier = self.is_earlier_version.then(|| Warning::EarlierVersion(id()));
        let moved = self.located.moves.first().cloned();
        let moved = moved.map(|Move { from, to }| Warning::Follows { id: id(), from, to });
        earlier.into_iter().chain(moved).collect()
    }

    /// The way out when the check does not pass here, if it never has anywhere: a lesson can be
    /// shared before the work that it is about, and only a pass tells which work that is.
    pub fn first_proof_hint(&self) -> Option<String> {
        self.has_never_passed.then(|| {
            format!(
                "its check has never passed, so it may need work from another branch. \
                 Once its author runs `git lessons verify {}` there and syncs, \
                 it waits for that branch.",
                self.located.lesson.id
            )
        })
    }

    pub fn finding(&self) -> Option<Finding> {
        let (lesson, loss) = (&self.located.lesson, self.loss.as_ref());
        let of_loss = loss.filter(|_| self.state == State::Orphaned).map(|it| it.hint(&lesson.id));
        let cannot_pass = matches!(self.state, State::Failing | State::Orphaned);
        let hints = of_loss.into_iter().chain(self.first_proof_hint().filter(|_| cannot_pass));
        Some(Finding {
            path: self.changed.first().map(|name| file_of(name).to_owned()),
            changed: self.changed.clone(),
            check: self.located.command().filter(|_| loss.is_none()),
            blocking: self.state.is_drift(),
            hint: hints.reduce(|first, second| format!("{first}\n{second}")),
            ..Finding::new(self.state.kind()?, self.reason()).of(lesson)
        })
    }
}
