//! Making a lesson's check ready to run on some code.

use super::arrival::Arrival;
use super::assessor::{Against, Assessor};
use super::lineage::Revision;
use super::state::{Assessment, State};
use super::subject::Subject;
use crate::error::{Code, Error, Result};
use crate::git::{Oid, Repo};
use crate::ledger::Ledger;
use crate::lesson::{Check, Lesson};
use crate::proof::{Origin, Trial};
use crate::warning::Warning;

/// How many of the commits that passes name are looked at, to find one that is still proven.
const COMMITS_TRIED: usize = 4;

/// The trial of one lesson on the work tree, and what the user should know of it. It is of the
/// version in force, unless the user `has_chosen` the check, or is on the default branch with code
/// that the version in force has passed on.
pub fn trial_of(
    repo: &Repo,
    ledger: &Ledger,
    lesson: &Lesson,
    has_chosen: bool,
) -> Result<(Trial, Vec<Warning>)> {
    let subject = Subject::here(repo)?;
    let assessor = Assessor::new(repo, ledger, &subject, [lesson])?;
    let mut found = assessor.assess(lesson, Against::ProofsAndBases)?;
    let default = assessor.lineage.default()?.map(|default| &default.name);
    let may_move_on = found.state == State::Proven && subject.branch.as_ref() == default;
    if has_chosen || !found.is_earlier_version || may_move_on {
        found = assessor.assess_as_written(lesson)?;
    }
    if let Some(loss) = &found.loss {
        let message = format!("no proof for {}: {}", lesson.id, loss.what);
        return Err(Error::new(Code::NoProof, message).hint(loss.hint(&lesson.id)));
    }
    // The user asks for this version, so it belongs here from now on.
    let runs = assessor.runs.of(&lesson.id)?;
    let origin = Arrival::of(&assessor.lineage, &found.located.written(), &runs).origin()?;
    Ok((Trial { origin, ..assessor.trial(&found, false)? }, found.remarks()))
}

/// The lesson as it is written, with where its code has gone, whether or not it is in force.
pub fn whereabouts(repo: &Repo, ledger: &Ledger, lesson: &Lesson) -> Result<Assessment> {
    Assessor::new(repo, ledger, &Subject::here(repo)?, [lesson])?.assess_as_written(lesson)
}

impl Assessor<'_> {
    /// A check that runs `from_scratch` is told of no commit that it may take as proven.
    pub(super) fn trial(&self, found: &Assessment, from_scratch: bool) -> Result<Trial> {
        let (located, written) = (found.located.clone(), found.located.written());
        let (Some(check), Some(run)) = (&written.check, located.command()) else {
            return Err(Error::new(Code::Usage, format!("{} has no check", written.id))
                .hint(format!("give it one: `git lessons verify {} --run COMMAND`.", written.id)));
        };
        let mut proven_at = None;
        // A proof that can expire is about more than what has changed.
        if !from_scratch && written.ttl_days.is_none() && found.state != State::Proven {
            for base in self.lineage.bases()? {
                if proven_at.is_none() && self.in_other_code(found, base)?.state == State::Proven {
                    proven_at = base.commit;
                }
            }
        }
        let runs = self.runs.of(&written.id)?;
        let arrival = Arrival::of(&self.lineage, &written, &runs);
        // To pass when it is merely tried must not tie a version to this branch's work.
        let origin = if !found.is_earlier_version && arrival.is_foreign()? {
            Origin { branch: Some("HEAD".into()), ..Origin::default() }
        } else {
            arrival.origin()?
        };
        Ok(Trial { check: Check { run, ..check.clone() }, located, origin, proven_at })
    }

    /// Some commit on which the version that `found` is about is proven.
    pub(super) fn proven_commit(&self, found: &Assessment) -> Result<Option<Oid>> {
        let written = found.located.written();
        let runs = self.runs.of(&written.id)?;
        let arrival = Arrival::of(&self.lineage, &written, &runs);
        let tip = self.lineage.default()?.and_then(|default| default.tip.commit);
        for commit in tip.into_iter().chain(arrival.commits().take(COMMITS_TRIED)) {
            let code = Revision::at(self.lineage.repo, commit)?;
            if self.in_other_code(found, &code)?.state == State::Proven {
                return Ok(Some(commit));
            }
        }
        Ok(None)
    }
}
