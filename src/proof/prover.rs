//! Finding a lesson's state from its snapshot and its runs.

use std::cmp::Reverse;
use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};

use super::runs::Runs;
use super::{Assessment, Run, Snapshot, Snapshots, State, Subject};
use crate::error::{Code, Result};
use crate::git::{Oid, Repo, Source};
use crate::lesson::{Lesson, LessonId};

/// How many of the latest proofs are compared, to find the one nearest to a tree.
const PROOFS_COMPARED: usize = 8;
/// How far back to look for the code of a claim that has passed only on other branches.
const COMMITS_SEARCHED: usize = 100;

/// Judges lessons against the runs on record. It holds the index open, so drop it before
/// running a check.
pub struct Prover<'r> {
    repo: &'r Repo,
    runs: Runs,
    now: Timestamp,
}

impl<'r> Prover<'r> {
    pub fn open(repo: &'r Repo) -> Result<Self> {
        Ok(Self { repo, runs: Runs::open(repo)?, now: Timestamp::now() })
    }

    /// The state of each lesson, in order, from one listing of the tree.
    pub fn assess<'l>(
        &self,
        lessons: impl IntoIterator<Item = &'l Lesson> + Clone,
        subject: &Subject,
    ) -> Result<Vec<Assessment>> {
        let live = lessons.clone().into_iter().filter(|lesson| lesson.retired.is_none());
        let snapshots = Snapshots::new(self.repo, subject.source, live)?;
        let assess = |lesson: &Lesson| match lesson.retired {
            Some(_) => Ok(Assessment::of(State::Retired)),
            None => self.judge(lesson, &snapshots.take(&lesson.files)?, subject),
        };
        lessons.into_iter().map(assess).collect()
    }

    /// The state of a lesson that is not retired, on its snapshot of a tree.
    pub fn judge(
        &self,
        lesson: &Lesson,
        snapshot: &Snapshot,
        subject: &Subject,
    ) -> Result<Assessment> {
        if lesson.is_advice() {
            return Ok(Assessment::of(State::Advice));
        }
        let run = self.deciding(lesson, snapshot)?;
        if let Some(pass) = run.as_ref().filter(|run| run.passed()) {
            let lasts =
                lesson.ttl_days.map(|days| SignedDuration::from_hours(24 * i64::from(days)));
            let is_expired = lasts.is_some_and(|lasts| self.now.duration_since(pass.time) > lasts);
            return Ok(Assessment {
                run,
                ..Assessment::of(if is_expired { State::Expired } else { State::Proven })
            });
        }

        let passes = self.passes(lesson)?;
        let is_elsewhere = |(_, pass): &(Oid, Run)| {
            pass.branch.as_ref().is_some_and(|branch| !subject.branches.contains(branch))
        };
        let latest = passes.first().map(|(_, pass)| pass.clone());
        if latest.is_some()
            && passes.iter().all(is_elsewhere)
            && !self.has_arrived(lesson, snapshot, &passes, subject)?
        {
            return Ok(Assessment { run: latest, ..Assessment::of(State::Pending) });
        }
        let state = if run.is_some() {
            State::Failing
        } else if is_orphaned(lesson, snapshot) {
            State::Orphaned
        } else if latest.is_some() {
            State::Stale
        } else {
            State::Unverified
        };
        let (nearest, changed) = self.nearest(snapshot, &passes).unzip();
        Ok(Assessment {
            state,
            changed: changed.unwrap_or_default(),
            run: run.or(latest),
            nearest,
            gone: snapshot.gone(),
        })
    }

    /// Whether the deciding run on the lesson's snapshot of any of `trees` passed.
    pub fn passed_on_any(&self, lesson: &Lesson, trees: &[Snapshots<'_>]) -> Result<bool> {
        for snapshots in trees {
            if self
                .deciding(lesson, &snapshots.take(&lesson.files)?)?
                .is_some_and(|run| run.passed())
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Every run of a lesson, whatever its claim, newest first, with the snapshot that it tested.
    pub fn runs_of(&self, lesson: &LessonId) -> Result<Vec<(Oid, Run)>> {
        let mut runs = self.runs.of(lesson)?;
        runs.sort_by_key(|(_, run)| Reverse((run.time, run.seq)));
        Ok(runs)
    }

    /// The commit with whose code the lesson's present check was last seen to fail.
    pub fn fails_at(&self, lesson: &Lesson) -> Result<Option<Oid>> {
        Ok(self.passes(lesson)?.into_iter().find_map(|(_, pass)| pass.fails_at?.parse().ok()))
    }

    /// The passes of the lesson's present claim, newest first.
    pub(super) fn passes(&self, lesson: &Lesson) -> Result<Vec<(Oid, Run)>> {
        let Some(claim) = lesson.check.as_ref().map(|check| check.claim()) else {
            return Ok(Vec::new());
        };
        Ok(self
            .runs_of(&lesson.id)?
            .into_iter()
            .filter(|(_, run)| run.passed() && run.claim == claim)
            .collect())
    }

    /// Whether code on which the claim passed is here or in recent history, however it came: by
    /// merge, squash, cherry-pick, or the renaming of its branch.
    fn has_arrived(
        &self,
        lesson: &Lesson,
        snapshot: &Snapshot,
        passes: &[(Oid, Run)],
        subject: &Subject,
    ) -> Result<bool> {
        let passed_on = |snapshot: &Snapshot| {
            snapshot.id(self.repo).map(|id| passes.iter().any(|(proof, _)| *proof == id))
        };
        if passed_on(snapshot)? {
            return Ok(true);
        }
        for commit in self.repo.history(subject.head.as_slice())?.take(COMMITS_SEARCHED) {
            let then = Snapshots::new(self.repo, Source::Tree(commit?.tree), [lesson]);
            match then.and_then(|then| then.take(&lesson.files)) {
                // A partial clone does not have all of its past.
                Err(error) if error.code == Code::Incomplete => {}
                then => {
                    if passed_on(&then?)? {
                        return Ok(true);
                    }
                }
            }
        }
        Ok(false)
    }

    fn deciding(&self, lesson: &Lesson, snapshot: &Snapshot) -> Result<Option<Run>> {
        // A pass from before the lesson had files is on the empty snapshot too, and proves nothing.
        match lesson.check.as_ref().filter(|_| !is_orphaned(lesson, snapshot)) {
            Some(check) => self.runs.deciding(&lesson.id, &check.claim(), snapshot.id(self.repo)?),
            None => Ok(None),
        }
    }

    /// The proof that differs least from `snapshot`. The latest may be from a distant branch.
    fn nearest(&self, snapshot: &Snapshot, passes: &[(Oid, Run)]) -> Option<(Oid, Vec<String>)> {
        let mut seen = HashSet::new();
        let ids = passes.iter().map(|(id, _)| *id).filter(|id| seen.insert(*id));
        ids.filter_map(|id| Some((id, Snapshot::load(self.repo, id)?.changed_names(snapshot))))
            .take(PROOFS_COMPARED)
            .min_by_key(|(_, changed)| changed.len())
    }
}

pub(super) fn is_orphaned(lesson: &Lesson, snapshot: &Snapshot) -> bool {
    (snapshot.is_empty() && !lesson.files.is_empty()) || snapshot.gone().is_some()
}
