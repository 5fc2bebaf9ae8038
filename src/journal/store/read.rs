//! Reading sessions and their events back.

use jiff::Timestamp;
use rusqlite::types::Type;
use rusqlite::{Row, params};
use serde::Serialize;

use super::Journal;
use crate::error::{Code, Error, Result};
use crate::journal::event::{Event, EventKind, Session};

/// An event, with its place in the journal.
#[derive(Clone, Debug, Serialize)]
pub struct RecordedEvent {
    /// Counts up through the whole journal, in the order of writing.
    pub seq: i64,
    /// The session's number, for [`Journal::session`].
    #[serde(skip)]
    pub session: i64,
    #[serde(flatten)]
    pub event: Event,
}

/// A session with its totals.
#[derive(Debug, Serialize)]
pub struct SessionSummary {
    #[serde(flatten)]
    pub session: Session,
    pub started: Timestamp,
    pub ended: Timestamp,
    pub user_prompts: i64,
    pub shell_commands: i64,
    pub failed_commands: i64,
    pub unknown_outcome_commands: i64,
    pub edited_paths: Vec<String>,
    /// The first line of the first prompt.
    pub title: Option<String>,
}

/// The hash of a session's last event, which changes whenever the session does.
pub struct SessionHead {
    pub session: i64,
    pub id: String,
    pub hash: Vec<u8>,
}

pub fn seconds(time: i64) -> Timestamp {
    Timestamp::from_second(time).unwrap_or_default()
}

fn unreadable(cause: impl std::error::Error + Send + Sync + 'static) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(0, Type::Text, Box::new(cause))
}

impl RecordedEvent {
    /// From the columns `seq, session, body`.
    pub fn from_row(row: &Row) -> rusqlite::Result<RecordedEvent> {
        let event = serde_json::from_slice(row.get_ref(2)?.as_bytes()?).map_err(unreadable)?;
        Ok(RecordedEvent { seq: row.get(0)?, session: row.get(1)?, event })
    }
}

impl Journal {
    pub fn event(&self, seq: i64) -> Result<RecordedEvent> {
        Ok(self
            .db
            .prepare_cached("SELECT seq, session, body FROM events WHERE seq = ?")?
            .query_row([seq], RecordedEvent::from_row)?)
    }

    /// A session's events, in order.
    pub fn events_of(&self, session: i64) -> Result<Vec<RecordedEvent>> {
        let mut events = self.db.prepare_cached(
            "SELECT seq, session, body FROM current WHERE session = ? ORDER BY seq",
        )?;
        Ok(events.query_map([session], RecordedEvent::from_row)?.collect::<Result<_, _>>()?)
    }

    /// A session's notes, in order.
    pub fn notes_of(&self, session: &Session) -> Result<Vec<RecordedEvent>> {
        let mut notes = self.db.prepare_cached(
            "SELECT seq, session, body FROM events WHERE kind = ?
             AND session = (SELECT id FROM sessions WHERE name = ? AND agent = ?) ORDER BY seq",
        )?;
        let of = (EventKind::Note as i64, &session.id, session.agent.to_string());
        Ok(notes.query_map(of, RecordedEvent::from_row)?.collect::<Result<_, _>>()?)
    }

    /// Visits every event after `seq`, in the order of writing. From 0, that is all of them.
    pub fn replay(&self, seq: i64, mut visit: impl FnMut(RecordedEvent)) -> Result<()> {
        let mut events =
            self.db.prepare("SELECT seq, session, body FROM current WHERE seq > ? ORDER BY seq")?;
        for event in events.query_map([seq], RecordedEvent::from_row)? {
            visit(event?);
        }
        Ok(())
    }

    pub fn session(&self, number: i64) -> Result<Session> {
        let mut find = self
            .db
            .prepare_cached("SELECT name, agent, cwd, branch, source FROM sessions WHERE id = ?")?;
        Ok(find.query_row([number], |row| {
            let agent = row.get_ref(1)?.as_str()?.parse().map_err(unreadable)?;
            Ok(Session {
                id: row.get(0)?,
                agent,
                cwd: row.get(2)?,
                branch: row.get(3)?,
                source: row.get(4)?,
            })
        })?)
    }

    /// The numbers of all sessions, the latest first.
    pub fn sessions(&self) -> Result<Vec<i64>> {
        let mut all = self.db.prepare("SELECT id FROM sessions ORDER BY last DESC, id DESC")?;
        Ok(all.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// A value that changes whenever an event is added or a session is forgotten.
    pub fn stamp(&self) -> Result<String> {
        let sql = "SELECT concat((SELECT hex(hash) || seq FROM events ORDER BY seq DESC LIMIT 1),
                   ' ', (SELECT count(*) FROM forgotten))";
        Ok(self.db.query_row(sql, [], |row| row.get(0))?)
    }

    /// The sessions that have a failure or a note, the latest first.
    pub fn heads(&self) -> Result<Vec<SessionHead>> {
        let mut heads = self.db.prepare(
            "SELECT id, name, head FROM sessions
             WHERE EXISTS (SELECT 1 FROM events WHERE session = sessions.id AND kind IN (?, ?, ?))
             ORDER BY last DESC, id DESC",
        )?;
        let kinds = [EventKind::Failed, EventKind::Typed, EventKind::Note].map(|kind| kind as i64);
        let head = |row: &Row| {
            Ok(SessionHead { session: row.get(0)?, id: row.get(1)?, hash: row.get(2)? })
        };
        Ok(heads.query_map(kinds, head)?.collect::<Result<_, _>>()?)
    }

    /// The session that has this id, or the only one whose id starts so. Two agents may share an
    /// id.
    pub fn find_session(&self, id: &str) -> Result<Vec<i64>> {
        let mut find = self.db.prepare(
            "SELECT id, name FROM sessions
             WHERE name >= ?1 AND name < ?1 || char(1114111) ORDER BY name",
        )?;
        let mut found: Vec<(i64, String)> = find
            .query_map([id], |row| Ok((row.get(0)?, row.get(1)?)))?
            .collect::<Result<_, _>>()?;
        if found.iter().any(|(_, name)| name == id) {
            found.retain(|(_, name)| name == id);
        }
        let problem = match (found.first(), found.last()) {
            (Some((_, first)), Some((_, last))) if first == last && !id.is_empty() => {
                return Ok(found.iter().map(|(number, _)| *number).collect());
            }
            (Some(_), _) => Error::new(
                Code::Usage,
                format!("{} sessions have an id that starts with `{id}`", found.len()),
            ),
            (None, _) => {
                Error::new(Code::UnknownSession, format!("the journal has no session {id}"))
            }
        };
        Err(problem.hint("`git lessons sessions list` shows their ids."))
    }

    pub fn summary(&self, number: i64) -> Result<SessionSummary> {
        let count = |kind: EventKind| -> rusqlite::Result<i64> {
            let mut count = self
                .db
                .prepare_cached("SELECT count(*) FROM current WHERE session = ? AND kind = ?")?;
            count.query_row([number, kind as i64], |row| row.get(0))
        };
        let mut times = self.db.prepare_cached("SELECT first, last FROM sessions WHERE id = ?")?;
        let (started, ended) =
            times.query_row([number], |row| Ok((seconds(row.get(0)?), seconds(row.get(1)?))))?;
        let mut edited = self.db.prepare_cached(
            "SELECT path FROM paths WHERE session = ? AND edited = 1 ORDER BY path",
        )?;
        let mut prompts = self.db.prepare_cached(
            "SELECT body ->> 'text' FROM current
             WHERE session = ? AND kind = ? ORDER BY seq LIMIT 1",
        )?;
        let prompt: Option<String> = prompts
            .query_map(params![number, EventKind::Prompt as i64], |row| row.get(0))?
            .next()
            .transpose()?;
        let (failed, unknown) = (count(EventKind::Failed)?, count(EventKind::Unfinished)?);
        Ok(SessionSummary {
            session: self.session(number)?,
            started,
            ended,
            user_prompts: count(EventKind::Prompt)?,
            shell_commands: count(EventKind::Passed)? + failed + unknown,
            failed_commands: failed,
            unknown_outcome_commands: unknown,
            edited_paths: edited
                .query_map([number], |row| row.get(0))?
                .collect::<Result<_, _>>()?,
            title: prompt.and_then(|prompt| prompt.lines().next().map(str::to_owned)),
        })
    }
}
