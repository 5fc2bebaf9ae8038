//! Finding which version of a lesson is in force on some code, and its state there.

use std::collections::{BTreeSet, HashSet};

use jiff::{SignedDuration, Timestamp};

use super::arrival::Arrival;
use super::follow::{Loss, Tracer};
use super::lineage::{Lineage, Revision};
use super::state::{Assessment, State};
use super::subject::Subject;
use crate::cache::earlier_versions;
use crate::error::{Code, Error, Result};
use crate::git::{Oid, Repo};
use crate::ledger::Ledger;
use crate::lesson::Lesson;
use crate::proof::{Located, Move, Presence, Run, RunResult, Runs, Snapshot};

/// How many of the latest proofs are compared, to find the one nearest to a tree.
const PROOFS_COMPARED: usize = 8;
/// A pass from further in the future is a wrong clock's, and would never expire.
const CLOCKS_DIFFER: SignedDuration = SignedDuration::from_hours(24);

/// Judges lessons against the runs on record. It holds the index open, so drop it before
/// running a check.
pub(super) struct Assessor<'r> {
    pub lineage: Lineage<'r>,
    pub runs: Runs,
    ledger: &'r Ledger,
    tracer: Tracer,
    now: Timestamp,
}

/// What a lesson's files are compared with, to see whether some have been renamed or removed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Against {
    Proofs,
    ProofsAndBases,
}

/// A lesson's code in a proof, or in a base.
struct FormerCode {
    /// That of a proof's snapshot.
    id: Option<Oid>,
    snapshot: Snapshot,
    moves: Vec<Move>,
}

/// The state of each lesson, in order, from one listing of the tree.
pub fn assess<'l>(
    repo: &Repo,
    ledger: &Ledger,
    lessons: impl IntoIterator<Item = &'l Lesson> + Clone,
    subject: &Subject,
) -> Result<Vec<Assessment>> {
    let assessor = Assessor::new(repo, ledger, subject, lessons.clone())?;
    lessons.into_iter().map(|lesson| assessor.assess(lesson, Against::Proofs)).collect()
}

impl<'r> Assessor<'r> {
    pub fn new<'l>(
        repo: &'r Repo,
        ledger: &'r Ledger,
        subject: &'r Subject,
        lessons: impl IntoIterator<Item = &'l Lesson>,
    ) -> Result<Self> {
        let runs = Runs::open(repo)?;
        let live = lessons.into_iter().filter(|lesson| lesson.retired.is_none());
        let lineage = Lineage::new(repo, subject, live, runs.moves()?)?;
        Ok(Self { lineage, runs, ledger, tracer: Tracer::default(), now: Timestamp::now() })
    }

    pub fn assess(&self, lesson: &Lesson, against: Against) -> Result<Assessment> {
        if lesson.retired.is_some() || lesson.is_advice() {
            let state = if lesson.retired.is_some() { State::Retired } else { State::Advice };
            return Ok(Assessment::of(state, Located::as_written(lesson), Snapshot::default()));
        }
        let mut here = self.lineage.locate(lesson, &self.lineage.here, &[])?;
        if against == Against::Proofs {
            // Nearly every lesson ends here, with no other run read.
            let found = self.on_record(here.0, here.1)?;
            if is_settled(&found) {
                return Ok(found);
            }
            here = (found.located, found.snapshot);
        }
        let runs = self.runs.of(&lesson.id)?;
        let found = match self.version_in_force(lesson, &runs)? {
            None => return Ok(self.pending(self.on_record(here.0, here.1)?, &runs)),
            Some(version) if version == *lesson => self.state_of(here, &runs, against)?,
            Some(earlier) => self.state_of_earlier(&earlier, &runs, against)?,
        };
        self.unless_on_other_code(found, lesson, &runs, against)
    }

    /// Leaves out the lessons that are proven on code which the subject's work has not touched. No
    /// gate asks more of those, and nearly all are such, so their other runs need not be read.
    pub fn without_the_settled<'l>(&self, lessons: Vec<&'l Lesson>) -> Result<Vec<&'l Lesson>> {
        let lineage = &self.lineage;
        let starts = lineage.bases()?.iter().chain(lineage.fork()?).filter_map(|code| code.commit);
        let listed = |commit| Revision::listing(lineage.repo, commit, lessons.iter().copied());
        let starts =
            BTreeSet::from_iter(starts).into_iter().map(listed).collect::<Result<Vec<_>>>()?;
        let mut open = Vec::new();
        for lesson in lessons {
            let (located, snapshot) = lineage.locate(lesson, &lineage.here, &[])?;
            let found = self.on_record(located, snapshot)?;
            let mut is_open = !is_settled(&found);
            for start in &starts {
                is_open = is_open || lineage.locate(lesson, start, &[])?.1 != found.snapshot;
            }
            open.extend(is_open.then_some(lesson));
        }
        Ok(open)
    }

    /// The state of the lesson as it is written, whether or not that version is in force.
    pub fn assess_as_written(&self, lesson: &Lesson) -> Result<Assessment> {
        let here = self.lineage.locate(lesson, &self.lineage.here, &[])?;
        self.state_of(here, &self.runs.of(&lesson.id)?, Against::ProofsAndBases)
    }

    /// What the runs on record say of `code`, for the version that `found` is about.
    pub fn in_other_code(&self, found: &Assessment, code: &Revision<'_>) -> Result<Assessment> {
        let (located, snapshot) =
            self.lineage.locate(&found.located.written(), code, &found.located.moves)?;
        self.on_record(located, snapshot)
    }

    /// The newest version whose work has arrived. Likely arrival brings a lesson into force, but
    /// only certain arrival replaces a version with one that may be laxer.
    fn version_in_force(&self, lesson: &Lesson, runs: &[(Oid, Run)]) -> Result<Option<Lesson>> {
        let newest = Arrival::of(&self.lineage, lesson, runs);
        let is_unproven = newest.last_pass().is_none();
        if newest.is_established()? || (is_unproven && !self.fails_on_a_base(lesson)?) {
            return Ok(Some(lesson.clone()));
        }
        let mut versions = if others_passed(lesson, runs).is_empty() {
            Vec::new()
        } else {
            self.earlier(lesson, runs)?
        };
        versions.reverse();
        let (mut in_force, mut needed) = (None, Presence::Likely);
        for version in versions.iter().chain([lesson]) {
            let arrival = Arrival::of(&self.lineage, version, runs);
            let presence =
                if arrival.is_established()? { Presence::Certain } else { arrival.presence()? };
            if presence >= needed {
                (in_force, needed) = (Some(version), Presence::Certain);
            }
        }
        Ok(in_force.or(is_unproven.then_some(lesson)).cloned())
    }

    /// A check that has never passed, and fails before a change as after it, must not displace
    /// one that could tell the two apart.
    fn fails_on_a_base(&self, lesson: &Lesson) -> Result<bool> {
        if self.lineage.subject.bases.is_none() || lesson.check.is_none() {
            return Ok(false);
        }
        for base in self.lineage.bases()? {
            let (located, snapshot) = self.lineage.locate(lesson, base, &[])?;
            if self.on_record(located, snapshot)?.result == Some(RunResult::Fail) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The earlier versions that have passed, newest first.
    fn earlier(&self, lesson: &Lesson, runs: &[(Oid, Run)]) -> Result<Vec<Lesson>> {
        let names = |version: &Lesson| {
            let claim = version.check.as_ref().map(|check| check.claim()).unwrap_or_default();
            [Located::as_written(version).version, claim]
        };
        let wanted = others_passed(lesson, runs);
        let mut versions = earlier_versions(self.ledger, lesson, &wanted, names)?;
        versions.retain(|version| Arrival::of(&self.lineage, version, runs).last_pass().is_some());
        if versions.is_empty() && !wanted.is_empty() && self.ledger.is_cut()? {
            let message = format!("this shallow clone lacks the earlier versions of {}", lesson.id);
            return Err(Error::new(Code::Incomplete, message).hint("run `git lessons sync`."));
        }
        Ok(versions)
    }

    /// A lesson whose code this branch never had is not orphaned by it: the branch has the names
    /// of an earlier version, or is older than the lesson.
    fn unless_on_other_code(
        &self,
        found: Assessment,
        lesson: &Lesson,
        runs: &[(Oid, Run)],
        against: Against,
    ) -> Result<Assessment> {
        let Some(loss) = &found.loss else { return Ok(found) };
        let has_any = |code: &Revision<'_>| -> Result<bool> {
            loss.patterns.iter().try_fold(false, |any, it| Ok(any || code.has(it)?))
        };
        for base in self.lineage.bases()? {
            if has_any(base)? {
                return Ok(found);
            }
        }
        if !found.is_earlier_version && runs.iter().any(|(_, run)| run.passed()) {
            let was_replaced = |it: &Lesson| {
                it.files.includes().any(|old| !lesson.files.includes().any(|new| new == old))
            };
            for earlier in self.earlier(lesson, runs)?.into_iter().filter(was_replaced) {
                let instead = self.state_of_earlier(&earlier, runs, against)?;
                if instead.loss.is_none() {
                    return Ok(instead);
                }
            }
        }
        // A lesson may be proven on the default branch before its work is committed there.
        let arrival = Arrival::of(&self.lineage, lesson, runs);
        if !loss.is_total && arrival.has_marks() && arrival.presence()? == Presence::Absent {
            return Ok(self.pending(found, runs));
        }
        match self.lineage.default()? {
            Some(default) if !self.lineage.bases()?.is_empty() && has_any(&default.tip)? => {
                Ok(self.pending(found, runs))
            }
            Some(_) | None => Ok(found),
        }
    }

    fn pending(&self, found: Assessment, runs: &[(Oid, Run)]) -> Assessment {
        let passes = || {
            runs.iter().map(|(_, run)| run).filter(|run| run.passed() && run.is_of(&found.located))
        };
        let run = passes().min_by_key(|pass| pass.origin.branch.is_some()).cloned();
        Assessment { state: State::Pending, run, changed: Vec::new(), ..found }
    }

    fn state_of_earlier(
        &self,
        version: &Lesson,
        runs: &[(Oid, Run)],
        against: Against,
    ) -> Result<Assessment> {
        let here = self.lineage.locate(version, &self.lineage.here, &[])?;
        Ok(Assessment { is_earlier_version: true, ..self.state_of(here, runs, against)? })
    }

    /// The state of a version that is in force, once it has followed its code.
    fn state_of(
        &self,
        (mut located, mut snapshot): (Located, Snapshot),
        runs: &[(Oid, Run)],
        against: Against,
    ) -> Result<Assessment> {
        let (lineage, written) = (&self.lineage, located.written());
        let proofs = self.proofs(&located, runs);
        let mut bases = Vec::new();
        if against == Against::ProofsAndBases {
            for base in lineage.bases()? {
                let (located, snapshot) = lineage.locate(&written, base, &[])?;
                bases.push(FormerCode { id: None, snapshot, moves: located.moves });
            }
        }
        let earlier = |now: &Snapshot| nearest(&proofs, now).into_iter().chain(&bases);
        let before = |now: &Snapshot| earlier(now).map(|it| &it.snapshot).collect::<Vec<_>>();
        let known_moves = located.moves.len();
        // What has left its last known place is looked for from there.
        for moved in earlier(&snapshot).flat_map(|it| &it.moves) {
            if located.is_left_by(moved) && !lineage.here.has_place(&moved.from)? {
                located.follow(moved.clone())?;
            }
        }
        let leads = self.tracer.follow(lineage, &mut located, &snapshot, &before(&snapshot))?;
        if located.moves.len() > known_moves {
            snapshot = lineage.here.snapshots.take(&located.lesson.files)?;
        }
        let loss = Loss::of(&located.lesson.files, &snapshot, &before(&snapshot));

        let mut found = self.on_record(located, snapshot)?;
        if let Some(loss) = loss {
            (found.state, found.result) = (State::Orphaned, None);
            found.loss = Some(Loss { leads, ..loss });
        }
        let claim = written.check.as_ref().map(|check| check.claim());
        let last = runs.iter().find(|(_, run)| run.passed() && Some(&run.claim) == claim.as_ref());
        found.has_never_passed = claim.is_some() && last.is_none();
        if let Some((_, pass)) =
            last.filter(|_| !matches!(found.state, State::Proven | State::Expired))
        {
            found.run.get_or_insert_with(|| pass.clone());
            if found.state == State::Unverified {
                found.state = State::Stale;
            }
            if let Some(proof) = nearest(&proofs, &found.snapshot) {
                found.nearest = proof.id;
                found.changed = proof.snapshot.changed_names(&found.snapshot);
            }
        }
        Ok(found)
    }

    /// What the runs on just this snapshot say. With none, the lesson is unverified.
    pub fn on_record(&self, located: Located, snapshot: Snapshot) -> Result<Assessment> {
        let mut found = Assessment::of(State::Unverified, located, snapshot);
        let lesson = &found.located.lesson;
        // A pass from before the lesson had files is on the empty snapshot too, and proves nothing.
        if found.snapshot.lack(&lesson.files).is_some() {
            found.loss = Loss::of(&lesson.files, &found.snapshot, &[]);
            return Ok(Assessment { state: State::Orphaned, ..found });
        }
        let Some(check) = &lesson.check else { return Ok(found) };
        let runs =
            self.runs.on(&lesson.id, &check.claim(), found.snapshot.id(self.lineage.repo)?)?;
        let lasts = lesson.ttl_days.map(|days| SignedDuration::from_hours(24 * i64::from(days)));
        let is_fresh = |run: &Run| {
            let age = self.now.duration_since(run.time);
            run.passed() && lasts.is_none_or(|lasts| (-CLOCKS_DIFFER..=lasts).contains(&age))
        };
        found.run = Run::deciding(&runs).cloned();
        (found.state, found.result) = match &found.run {
            None => (State::Unverified, None),
            Some(run) if !run.passed() => (State::Failing, Some(RunResult::Fail)),
            Some(_) if runs.iter().any(is_fresh) => (State::Proven, Some(RunResult::Pass)),
            Some(_) => (State::Expired, None),
        };
        Ok(found)
    }

    /// The snapshots of the version's latest passes; if it has none, of any version's.
    fn proofs(&self, located: &Located, runs: &[(Oid, Run)]) -> Vec<FormerCode> {
        let passes = || runs.iter().filter(|(_, run)| run.passed());
        let has_own = passes().any(|(_, pass)| pass.is_of(located));
        let mut seen = HashSet::new();
        passes()
            .filter(|(id, pass)| (!has_own || pass.is_of(located)) && seen.insert(*id))
            .filter_map(|(id, pass)| {
                let snapshot = Snapshot::load(self.lineage.repo, *id)?;
                Some(FormerCode { id: Some(*id), snapshot, moves: pass.origin.moves.clone() })
            })
            .take(PROOFS_COMPARED)
            .collect()
    }
}

/// Whether this version has passed on just this code, and waits for no branch.
fn is_settled(found: &Assessment) -> bool {
    let is_its_own = |run: &Run| run.origin.branch.is_none() && run.is_of(&found.located);
    found.state == State::Proven && found.run.as_ref().is_some_and(is_its_own)
}

/// The proof that differs least from `now`. The latest may be from a distant branch.
fn nearest<'p>(proofs: &'p [FormerCode], now: &Snapshot) -> Option<&'p FormerCode> {
    proofs.iter().min_by_key(|proof| proof.snapshot.differences(now).len())
}

/// The other versions of a lesson that have passed, each by the best name that its runs give.
fn others_passed(lesson: &Lesson, runs: &[(Oid, Run)]) -> BTreeSet<String> {
    let written = Located::as_written(lesson);
    let others = runs.iter().map(|(_, run)| run).filter(|run| run.passed() && !run.is_of(&written));
    others.map(|run| run.origin.version.as_ref().unwrap_or(&run.claim).clone()).collect()
}
