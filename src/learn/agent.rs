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
pub struct EndedCall<'a> {
    /// From [`journal::hooks::open_for`].
    pub journal: Option<&'a mut Journal>,
    pub session: Option<Session>,
    pub subagent: Option<String>,
    /// What to journal it as, ahead of its transcript. `None` leaves it to the transcript.
    pub id: Option<String>,
}

impl EndedCall<'_> {
    pub fn edited(&mut self, repo: &Repo, paths: Vec<String>) -> Result<()> {
        self.record(repo, Body::Edit { paths }).map(drop)
    }

    /// Journals a command. If it failed and the agent can be told, also returns its hints, but for
    /// the lessons that the agent `has_seen`.
    pub fn ran(
        &mut self,
        repo: &Repo,
        command: &ShellCommand,
        has_seen: Option<&[LessonId]>,
    ) -> Result<Hints> {
        if command.outcome == CommandOutcome::Unknown || !is_agents_work(&command.command) {
            return Ok(Hints::default());
        }
        let stored = self.record(repo, Body::Command(command.clone()))?;
        let Some(leave_out) = has_seen.filter(|_| command.outcome == CommandOutcome::Failed) else {
            return Ok(Hints::default());
        };
        let redacted =
            stored.and_then(Event::into_command).unwrap_or_else(|| command.redacted(repo));
        let failure = FailedCommand { command: &redacted, output: &command.output, leave_out };
        match self.journal.as_deref_mut() {
            None => hints::on_failure(repo, &failure, Journal::open(repo)?.as_mut(), None),
            journal => hints::on_failure(repo, &failure, journal, self.session.as_ref()),
        }
    }

    /// Returns the event as it is stored, if it is.
    fn record(&mut self, repo: &Repo, body: Body) -> Result<Option<Event>> {
        let (Some(journal), Some(session), Some(id)) = (&mut self.journal, &self.session, &self.id)
        else {
            return Ok(None);
        };
        let event = Event { subagent: self.subagent.clone(), ..Event::now(body) };
        journal::hooks::record(repo, journal, session, id, event).map(Some)
    }
}

/// The candidates that this session taught, and that nobody has worded.
pub fn to_word(repo: &Repo, session: &str) -> Result<Vec<Candidate>> {
    let journal = Journal::open(repo)?;
    let mut candidates = Learned::at_once(repo, journal.as_ref(), &[], Some(session))?.candidates;
    candidates.retain(|it| it.status.is_live() && !it.worded && it.latest().session == session);
    Ok(candidates)
}
