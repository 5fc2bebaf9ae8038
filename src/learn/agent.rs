//! The loop as agents' hooks drive it. They write in the journal only if the user has switched it
//! on.

use std::collections::BTreeSet;

use super::candidate::Candidate;
use super::changes::{Committed, WorkTreeChanges};
use super::hints::{self, FailedCommand, Hints};
use super::mending::CodeWatch;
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
    /// The files that the agent has edited in this session.
    pub edited_so_far: &'a BTreeSet<String>,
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
        let work_tree = || {
            let is_small = repo.has_work_tree() && !repo.is_large()?;
            is_small.then(|| WorkTreeChanges::now(repo, &mut Committed::default())).transpose()
        };
        let watch = (self.journal.as_deref_mut().zip(self.session.as_ref()))
            .map(|(journal, session)| CodeWatch { repo, journal, session, work_tree });
        if command.outcome == CommandOutcome::Passed {
            let is_edited = |path: &str| self.edited_so_far.contains(path);
            watch.map_or(Ok(()), |watch| watch.passed(&command.command, is_edited))?;
            return Ok(Hints::default());
        }
        let redacted =
            stored.and_then(Event::into_command).unwrap_or_else(|| command.redacted(repo));
        watch.map_or(Ok(()), |watch| watch.failed(&redacted))?;
        let Some(leave_out) = has_seen else { return Ok(Hints::default()) };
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
    // Most sessions have an edit that missed, which is not worth a question.
    candidates.retain(|it| !it.latest().is_tool || it.diff().is_some());
    Ok(candidates)
}
