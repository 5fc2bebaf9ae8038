//! The facts about a lesson that a change touches, and the runs that would fill their gaps.

use super::arrival::Arrival;
use super::assessor::Assessor;
use super::state::{Assessment, State};
use super::table::{Facts, LessonsCode};
use crate::error::Result;
use crate::git::Oid;
use crate::lesson::LessonId;
use crate::proof::Attempt;
use crate::proof::RunResult::{Fail, Pass};

/// A run that a verdict waits for.
#[derive(Debug)]
pub(super) struct Need {
    pub found: Assessment,
    /// Set if the check has failed, and is to run on this base as well.
    pub base: Option<Oid>,
}

impl Need {
    /// A pending lesson is tried once on each content. With `proven_too`, no run on record counts.
    pub fn of(found: Assessment, base: Option<Oid>, proven_too: bool) -> Vec<Self> {
        if found.located.lesson.check.is_none() || found.loss.is_some() {
            return Vec::new();
        }
        let is_open = found.state.is_drift() || found.result.is_none();
        let head = (proven_too || is_open).then_some(None);
        head.into_iter()
            .chain(base.map(Some))
            .map(|base| Self { found: found.clone(), base })
            .collect()
    }
}

/// The lessons whose checks did not pass in `attempts`, nor ever before, each with its hint.
pub(super) fn awaiting_first_proof<'a>(
    needs: &[Need],
    attempts: &'a [Attempt],
) -> Vec<(&'a LessonId, String)> {
    let hint = |attempt: &'a Attempt| {
        let need = needs.iter().find(|need| need.found.located.lesson.id == attempt.id)?;
        Some((&attempt.id, need.found.first_proof_hint()?))
    };
    attempts.iter().filter(|attempt| !attempt.passed()).filter_map(hint).collect()
}

impl Assessor<'_> {
    /// `bases` say how the lesson stands on each of the lineage's bases.
    pub(super) fn facts(&self, found: &Assessment, bases: &[Assessment]) -> Result<Facts> {
        let results = || bases.iter().filter(|base| base.loss.is_none()).map(|base| base.result);
        let base = if results().any(|result| result == Some(Pass)) {
            Some(Pass)
        } else {
            results().all(|result| result == Some(Fail)).then_some(Fail)
        };
        let is_brought = || {
            let written = found.located.written();
            Arrival::of(&self.lineage, &written, &self.runs.of(&written.id)?).is_brought()
        };
        // Who brought the code matters only where it fails, and may have failed before.
        let matters = found.result == Some(Fail) && base != Some(Pass);
        let code = if found.state == State::Pending {
            LessonsCode::Elsewhere
        } else if results().next().is_none() || (matters && is_brought()?) {
            LessonsCode::BroughtByChange
        } else {
            LessonsCode::InBase
        };
        Ok(Facts { base, head: found.result, code })
    }

    /// The base whose result could change the decision. A failure on record may have been a passing
    /// fault, so before it `would_excuse` a change, it is tried again.
    pub(super) fn base_to_try(
        &self,
        bases: &[Assessment],
        facts: Facts,
        would_excuse: bool,
    ) -> Result<Option<Oid>> {
        let is_known = |result| result == Some(Pass) || (result == Some(Fail) && !would_excuse);
        if !(Facts { base: facts.base.filter(|_| is_known(facts.base)), ..facts }).turns_on_base() {
            return Ok(None);
        }
        let mut bases = self.lineage.bases()?.iter().zip(bases);
        let open = bases.find(|(_, base)| base.loss.is_none() && !is_known(base.result));
        Ok(open.and_then(|(code, _)| code.commit))
    }
}
