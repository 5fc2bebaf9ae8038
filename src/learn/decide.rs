//! What a person or an agent can do to a candidate.

use super::bug;
use super::candidate::{Candidate, CandidateStatus, MOST_ACTIVE};
use super::draft::Wording;
use super::note::{CandidateDecision, Decided, Note};
use super::standing::Learned;
use super::store::DECISIONS;
use crate::author::{self, Written};
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::journal::{Agent, Journal, Session};
use crate::lesson::{Document, Lesson};

/// Records a candidate in the ledger. Its check is not trusted by this: nobody typed it here.
pub fn accept(repo: &Repo, id: &str) -> Result<Written> {
    let learned = Learned::load(repo)?;
    let candidate = undecided(&learned, id)?;
    let (hunks, no_bug) = bug::hunks(repo, candidate)?;
    let lesson = Lesson { bug: hunks.into(), ..candidate.to_lesson(repo) };
    let mut written = author::record(repo, &Document::new(&lesson)?, None)?;
    written.warnings.extend(no_bug);
    Ok(written)
}

/// Bans a candidate: no later episode brings it back.
pub fn reject(repo: &Repo, id: &str) -> Result<Candidate> {
    let learned = Learned::load(repo)?;
    match learned.candidate(id)? {
        banned if banned.status == CandidateStatus::Rejected => Ok(banned.clone()),
        _ => decide(repo, undecided(&learned, id)?, CandidateDecision::Rejected),
    }
}

pub fn pin(repo: &Repo, id: &str) -> Result<Candidate> {
    let learned = Learned::load(repo)?;
    let candidate = undecided(&learned, id)?;
    let others = learned.candidates.iter().filter(|other| other.id != candidate.id);
    if others.filter(|other| other.status == CandidateStatus::Pinned).count() >= MOST_ACTIVE {
        return Err(Error::new(Code::TooLarge, format!("{MOST_ACTIVE} candidates are pinned"))
            .hint("accept or unpin one first."));
    }
    decide(repo, candidate, CandidateDecision::Pinned)
}

pub fn unpin(repo: &Repo, id: &str) -> Result<Candidate> {
    decide(repo, undecided(&Learned::load(repo)?, id)?, CandidateDecision::Unpinned)
}

/// Gives a candidate better words. Its status and confidence stay as they were.
pub fn word(repo: &Repo, id: &str, wording: &Wording) -> Result<Candidate> {
    let learned = Learned::load(repo)?;
    let candidate = undecided(&learned, id)?;
    decide(repo, candidate, worded(candidate, wording)?)
}

pub(super) fn worded(candidate: &Candidate, wording: &Wording) -> Result<CandidateDecision> {
    let mut wording = wording.validated()?;
    if wording.symptom.is_empty() {
        wording.symptom.clone_from(&candidate.wording.symptom);
    }
    Ok(CandidateDecision::Worded(wording))
}

pub(super) fn note(repo: &Repo, candidate: &Candidate, decision: CandidateDecision) -> Result<()> {
    let (id, failure) = (candidate.id.clone(), candidate.latest().failed_event);
    let session = Session::new(Agent::Lessons, DECISIONS);
    Note::Decided(Decided { id, failure, decision }).write(
        repo,
        &mut Journal::create(repo)?,
        &session,
    )
}

/// Notes a decision, and returns the candidate as it then stands.
fn decide(repo: &Repo, candidate: &Candidate, decision: CandidateDecision) -> Result<Candidate> {
    note(repo, candidate, decision)?;
    Learned::load(repo)?.candidate(candidate.id.as_str()).cloned()
}

fn undecided<'a>(learned: &'a Learned, id: &str) -> Result<&'a Candidate> {
    let candidate = learned.candidate(id)?;
    let id = &candidate.id;
    match candidate.status {
        CandidateStatus::Accepted => {
            Err(Error::new(Code::DuplicateLesson, format!("{id} is already in the ledger"))
                .hint("change it with `git lessons update` or `git lessons retire`."))
        }
        CandidateStatus::Rejected => {
            Err(Error::new(Code::Usage, format!("{id} was rejected for good"))
                .hint("`git lessons record` writes a lesson by hand."))
        }
        CandidateStatus::Pinned
        | CandidateStatus::Active
        | CandidateStatus::Candidate
        | CandidateStatus::Dormant
        | CandidateStatus::Retired => Ok(candidate),
    }
}
