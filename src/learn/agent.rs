//! The loop as agents' hooks drive it. They write in the journal only if the user has switched it
//! on.

use super::candidate::Candidate;
use super::hints::{self, FailedCommand, Hints};
use super::session::is_agents_work;
use super::standing::Learned;
use crate::error::Result;
use crate::git::Repo;
use crate::journal::{self, Body, CommandOutcome, Event, Journal, Session, ShellCommand};
use crate::lesson::LessonId;

/// A tool call that has ended.
pub struct EndedCall {
    pub session: Option<Session>,
    pub subagent: Option<String>,
    /// What to journal it as, ahead of its transcript. `None` leaves it to the transcript.
    pub id: Option<String>,
}

impl EndedCall {
    pub fn edited(&self, repo: &Repo, paths: Vec<String>) -> Result<()> {
        self.record(repo, Body::Edit { paths }).map(drop)
    }

    /// Journals a command. If it failed and the agent can be told, also returns its hints, but for
    /// the lessons that the agent `has_seen`.
    pub fn ran(
        &self,
        repo: &Repo,
        command: &ShellCommand,
        has_seen: Option<&[LessonId]>,
    ) -> Result<Hints> {
        if command.outcome == CommandOutcome::Unknown || !is_agents_work(&command.command) {
            return Ok(Hints::default());
        }
        let mut journal = self.record(repo, Body::Command(command.clone()))?;
        match has_seen.filter(|_| command.outcome == CommandOutcome::Failed) {
            Some(leave_out) => {
                let record = journal.as_mut().zip(self.session.as_ref());
                hints::on_failure(repo, &FailedCommand { command, leave_out }, record)
            }
            None => Ok(Hints::default()),
        }
    }

    /// Returns the journal, if this session may write in it.
    fn record(&self, repo: &Repo, body: Body) -> Result<Option<Journal>> {
        let Some(session) = &self.session else { return Ok(None) };
        let mut journal = journal::hooks::open_for(repo, session)?;
        if let (Some(journal), Some(id)) = (&mut journal, &self.id) {
            let event = Event { subagent: self.subagent.clone(), ..Event::now(body) };
            journal::hooks::record(repo, journal, session, id, event)?;
        }
        Ok(journal)
    }
}

/// The candidates that this session taught, and that nobody has worded.
pub fn to_word(repo: &Repo, session: &str) -> Result<Vec<Candidate>> {
    let mut candidates = Learned::at_once(repo, &[], Some(session))?.candidates;
    candidates.retain(|it| it.status.is_live() && !it.worded && it.latest().session == session);
    Ok(candidates)
}
