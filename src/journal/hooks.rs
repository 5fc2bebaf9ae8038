//! What agents' hooks ask of the journal. Each call is cheap, and silent when there is nothing to
//! say.

use std::path::Path;

use super::event::{Agent, Body, Event, EventKey, Session, ShellCommand};
use super::import::import_in;
use super::readers::cursor_command_id;
use super::recall::{self, day};
use super::scope::{ImportScope, TranscriptOrigin};
use super::settings::{self, JournalSettings};
use super::store::Journal;
use crate::error::Result;
use crate::git::Repo;
use crate::text::count;

const ERRORS_AT_START: usize = 3;

/// Where a session is when its hook runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SessionMoment {
    Working,
    /// The agent has stopped, so there is time to copy its transcript.
    Idle,
}

/// The journal, for a hook to write in. `None` unless the user has switched it on, and lets it have
/// the session's folder.
pub fn open_for(repo: &Repo, session: Option<&Session>) -> Result<Option<Journal>> {
    if !settings::is_on(repo) {
        return Ok(None);
    }
    let settings = JournalSettings::of(repo);
    if let Some(session) = session.filter(|_| !settings.deny.is_empty()) {
        let scope = ImportScope::new(repo, &settings, TranscriptOrigin::Given)?;
        if session.cwd.iter().chain(&session.source).any(|path| scope.denies(path)) {
            return Ok(None);
        }
    }
    let journal = Journal::create(repo)?;
    journal.hurry()?;
    Ok(Some(journal))
}

/// Adds what is new in a transcript.
pub fn keep_current(
    repo: &Repo,
    journal: &mut Journal,
    transcript: &Path,
    moment: SessionMoment,
) -> Result<()> {
    let mut settings = JournalSettings::of(repo);
    settings.keep_raw &= moment == SessionMoment::Idle;
    let scope = ImportScope::new(repo, &settings, TranscriptOrigin::Hooked)?;
    import_in(scope, journal, &settings, &[transcript.to_owned()], &|_, _| {}).map(drop)
}

/// Journals what an agent's call `id` did, as the very event that its transcript will give.
pub fn record(
    repo: &Repo,
    journal: &mut Journal,
    session: &Session,
    id: &str,
    event: Event,
) -> Result<Event> {
    let mut id = id.to_owned();
    if let (Agent::Cursor, Body::Command(command)) = (session.agent, &event.body) {
        for run in 1.. {
            id = cursor_command_id(&command.command, run);
            if !journal.has_as_much(EventKey::new(session.agent, &session.id, &id), &event.body)? {
                break;
            }
        }
    }
    journal.append(repo, session, &id, event)
}

/// The errors that keep coming back here, for the start of a session.
pub fn recurring_errors(repo: &Repo) -> Result<Option<String>> {
    let Some(journal) = Journal::open(repo)? else { return Ok(None) };
    let errors = recall::recurring(&journal, None, ERRORS_AT_START)?;
    let lines: String = errors.iter().map(|error| format!("\n- {}", error.sentence())).collect();
    Ok((!errors.is_empty())
        .then(|| format!("Errors that earlier sessions kept meeting in this repository:{lines}")))
}

/// How the leading error of a failed command, which has been redacted, was fixed before.
pub fn earlier_fix(journal: &Journal, command: &ShellCommand) -> Result<Option<String>> {
    let Some(error) = command.errors().into_iter().next() else { return Ok(None) };
    Ok(recall::earlier_fix(journal, &error)?.and_then(|(found, sessions)| {
        let (how, when) = (found.how_fixed()?, day(found.event.time));
        Some(format!(
            "This error has been met in {} here. On {when}, {how}. Evidence: `{}`",
            count(sessions, "session"),
            found.evidence()
        ))
    }))
}
