//! Drift over a whole tree: what is not proven, and proving it again.

use super::arrival::Arrival;
use super::assessor::{Against, assess};
use super::checking::{Checking, Occasion, Runner};
use super::need::{Need, awaiting_first_proof};
use super::rules::Rules;
use super::state::{Assessment, State};
use super::subject::Subject;
use crate::error::Result;
use crate::finding::Finding;
use crate::proof::Attempt;
use crate::warning::Warning;

/// How a lesson with files or a check stands on a whole tree.
pub struct Drift {
    pub found: Assessment,
    /// Whether it fails `drift --gate`.
    pub is_blocking: bool,
}

/// What `reverify` would do.
#[derive(Default)]
pub struct Agenda {
    needs: Vec<Need>,
    /// The lessons that cannot be proven until someone says where their code has gone.
    orphans: Vec<Assessment>,
}

impl Drift {
    pub fn finding(&self) -> Option<Finding> {
        Some(Finding { blocking: self.is_blocking, ..self.found.finding()? })
    }
}

impl Agenda {
    pub fn remarks(&self) -> Vec<Warning> {
        let orphans = self.orphans.iter().filter_map(|found| {
            let (id, loss) = (&found.located.lesson.id, found.loss.as_ref()?);
            Some(Warning::Orphan { id: id.clone(), lost: loss.what.clone(), hint: loss.hint(id) })
        });
        orphans.chain(self.to_run().flat_map(Assessment::remarks)).collect()
    }

    /// What to know of those `attempts` that running again would not mend.
    pub fn remarks_on(&self, attempts: &[Attempt]) -> Vec<Warning> {
        let awaiting = awaiting_first_proof(&self.needs, attempts).into_iter();
        awaiting.map(|(id, hint)| Warning::NeverPassed { id: id.clone(), hint }).collect()
    }

    /// The lessons whose checks would run on the work tree.
    pub fn to_run(&self) -> impl Iterator<Item = &Assessment> {
        self.needs.iter().filter(|need| need.base.is_none()).map(|need| &need.found)
    }
}

impl Rules<'_> {
    pub fn drift(&self, subject: &Subject) -> Result<Vec<Drift>> {
        self.require_proofs()?;
        let lessons = || self.lessons.iter().filter(|lesson| !lesson.is_advice());
        let assessor = self.assessor(subject, lessons())?;
        let drift = |lesson| {
            let found = assessor.assess(lesson, Against::Proofs)?;
            Ok(Drift { is_blocking: found.state.is_drift() && !subject.skips(lesson), found })
        };
        lessons().map(drift).collect()
    }

    /// The lessons with a check that govern any of `paths`, and that have drifted.
    pub fn unproven_among(&self, paths: &[String], subject: &Subject) -> Result<Vec<Assessment>> {
        let mut lessons = self.holding(subject);
        lessons.retain(|lesson| {
            lesson.check.is_some() && paths.iter().any(|path| lesson.files.matches(path.as_bytes()))
        });
        let mut found = assess(self.repo, &self.ledger, lessons, subject)?;
        found.retain(|found| found.state.is_drift());
        Ok(found)
    }

    /// Every finding in a whole tree: drift, and what the guards find.
    pub fn audit(&self, subject: &Subject) -> Result<Vec<Finding>> {
        let mut drift = self.drift(subject)?;
        drift.retain(|drift| !subject.skips(&drift.found.located.lesson));
        let scanned = self.scan(subject)?.unwrap_or_default();
        Ok(drift.iter().filter_map(Drift::finding).chain(scanned).collect())
    }

    /// Runs the checks of the lessons that are not proven on the work tree.
    pub fn reverify(
        &self,
        subject: &Subject,
        checking: &mut Checking<'_>,
    ) -> Result<(Vec<Attempt>, Agenda)> {
        let proven_too = checking.occasion == Occasion::Asked { proven_too: true };
        let first = self.agenda(subject, proven_too)?;
        let mut runner = Runner::new(self, subject, checking);
        let mut last: Option<Agenda> = None;
        while runner.meet(&last.as_ref().unwrap_or(&first).needs)? {
            // Only a failure can call for more.
            if runner.attempts.iter().all(Attempt::passed) {
                return Ok((runner.attempts(|_| false), first));
            }
            let mut again = self.agenda(subject, true)?;
            let has_run = |need: &Need| {
                runner.attempts.iter().any(|it| it.id == need.found.located.lesson.id)
            };
            again.needs.retain(has_run);
            last = Some(again);
        }
        let pending =
            || last.iter().flat_map(Agenda::to_run).filter(|it| it.state == State::Pending);
        Ok((runner.attempts(|id| pending().any(|found| found.located.lesson.id == *id)), first))
    }

    /// A pending lesson is tried if the work touches it, or if content cannot tell of its arrival.
    pub fn agenda(&self, subject: &Subject, proven_too: bool) -> Result<Agenda> {
        let mut lessons = self.holding(subject);
        lessons.retain(|lesson| lesson.check.is_some());
        let assessor = self.assessor(subject, lessons.iter().copied())?;
        if !proven_too {
            lessons = assessor.without_the_settled(lessons)?;
        }
        let mut agenda = Agenda::default();
        for lesson in lessons {
            let found = assessor.assess(lesson, Against::ProofsAndBases)?;
            let bases = assessor.lineage.bases_of_push()?.iter();
            let bases = bases
                .map(|base| assessor.in_other_code(&found, base))
                .collect::<Result<Vec<_>>>()?;
            let is_touched = bases.iter().any(|base| base.snapshot != found.snapshot);
            if found.state == State::Orphaned {
                agenda.orphans.push(found);
            } else if found.state != State::Pending
                || proven_too
                || is_touched
                || !Arrival::of(&assessor.lineage, lesson, &assessor.runs.of(&lesson.id)?)
                    .is_traceable()
            {
                let base = assessor.base_to_try(&bases, assessor.facts(&found, &bases)?, false)?;
                agenda.needs.extend(Need::of(found, base, proven_too));
            }
        }
        Ok(agenda)
    }
}
