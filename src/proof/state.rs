//! The state of a lesson on a tree.

use std::cmp::Reverse;
use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::runs::Runs;
use super::{Run, Snapshot, Snapshots};
use crate::error::{Code, Result};
use crate::finding::{Finding, FindingKind};
use crate::git::{Oid, Repo, Source};
use crate::lesson::{Lesson, LessonId, file_of};

/// How many of the latest proofs are compared, to find the one nearest to a tree.
const PROOFS_COMPARED: usize = 8;
/// How far back to look for the code of a claim that has passed only on other branches.
const COMMITS_SEARCHED: usize = 100;

/// The first that applies, in this order.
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
    /// It has passed only on other branches: its code is not merged here.
    Pending,
    Failing,
    /// Its files match nothing.
    Orphaned,
    /// It passed on other content.
    Stale,
    Unverified,
}

/// The code that is judged.
#[derive(Clone, Debug)]
pub struct Subject {
    pub source: Source,
    /// The commit whose history it has.
    pub head: Option<Oid>,
    /// The names that it goes by: a claim that passed on one of these is not pending here.
    pub branches: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Assessment {
    pub state: State,
    /// The governed files that differ from the nearest proof.
    pub changed: Vec<String>,
    /// The run that decides; for a pending or stale lesson, the pass that it is compared with.
    #[serde(skip)]
    pub run: Option<Run>,
    /// The snapshot of the nearest proof.
    #[serde(skip)]
    pub nearest: Option<Oid>,
    /// The symbol that an orphaned lesson has lost, with the names that are near it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gone: Option<String>,
}

/// Judges lessons against the runs on record. It holds the index open, so drop it before
/// running a check.
pub struct Prover<'r> {
    repo: &'r Repo,
    runs: Runs,
    now: Timestamp,
}

impl Subject {
    /// The work tree; in a bare repository, HEAD.
    pub fn here(repo: &Repo) -> Result<Self> {
        let source =
            if repo.has_work_tree() { Source::WorkTree } else { Source::Tree(repo.head_tree()?) };
        Ok(Self { source, head: repo.resolve("HEAD")?, branches: vec![repo.head_name()?] })
    }

    /// A revision as the user typed it, or else [`Self::here`].
    pub fn named(repo: &Repo, revision: Option<&str>) -> Result<Self> {
        let Some(revision) = revision else {
            return Self::here(repo);
        };
        Self::at(repo, repo.commit_named(revision)?, repo.branch_named(revision)?)
    }

    pub fn at(
        repo: &Repo,
        commit: Oid,
        branches: impl IntoIterator<Item = String>,
    ) -> Result<Self> {
        let source = Source::Tree(repo.tree_of(commit)?);
        Ok(Self { source, head: Some(commit), branches: branches.into_iter().collect() })
    }

    /// Whether gates leave the lesson out here.
    pub fn skips(&self, lesson: &Lesson) -> bool {
        self.branches.iter().any(|branch| lesson.skips(branch))
    }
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
    fn of(state: State) -> Self {
        Self { state, changed: Vec::new(), run: None, nearest: None, gone: None }
    }

    /// Why the lesson is in this state, as a clause.
    pub fn reason(&self, lesson: &Lesson) -> String {
        let day =
            self.run.as_ref().map(|run| run.time.strftime("%F").to_string()).unwrap_or_default();
        match self.state {
            State::Retired => "it is retired".into(),
            State::Advice if lesson.names.is_empty() && lesson.quotes.is_empty() => {
                "it has no files and no check".into()
            }
            State::Advice => "it needs no proof, as every push is scanned for it".into(),
            State::Expired => format!(
                "its check passed on {day}, and a proof lasts {}",
                crate::text::count(lesson.ttl_days.unwrap_or(0) as usize, "day")
            ),
            State::Proven if lesson.files.is_empty() => format!("its check passed on {day}"),
            State::Proven => format!("its check passed on this code on {day}"),
            State::Pending => format!(
                "its check has passed only on {}",
                self.run.as_ref().and_then(|run| run.branch.as_deref()).unwrap_or_default()
            ),
            State::Failing => format!("its check failed on this code on {day}"),
            State::Orphaned => {
                self.gone.clone().unwrap_or_else(|| format!("nothing matches {}", lesson.files))
            }
            State::Stale => "its code has changed since its check passed".into(),
            State::Unverified if lesson.check.is_none() => "it has no check".into(),
            State::Unverified => "its check has never passed".into(),
        }
    }

    pub fn finding(&self, lesson: &Lesson) -> Option<Finding> {
        Some(Finding {
            path: self.changed.first().map(|name| file_of(name).to_owned()),
            changed: self.changed.clone(),
            check: lesson.check.as_ref().map(|check| check.run.clone()),
            blocking: self.state.is_drift(),
            ..Finding::new(self.state.kind()?, self.reason(lesson)).of(lesson)
        })
    }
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
