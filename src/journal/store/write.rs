//! Appending: events are redacted on the way in, and each is chained to the one before it.

use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Journal;
use super::derive::{self, DerivedRows, EventLocation};
use crate::error::Result;
use crate::fingerprint::digest;
use crate::git::Repo;
use crate::journal::event::{Agent, Body, Event, EventKey, Session};
use crate::journal::readers::Resume;
use crate::journal::redact::Redactor;
use crate::journal::settings::JournalSettings;

/// An event that is ready to be written. There is no way to make one without redacting it.
pub struct PreparedEvent {
    key: EventKey,
    rank: i64,
    kind: i64,
    time: i64,
    body: String,
    derived: DerivedRows,
}

impl PreparedEvent {
    pub fn new(key: EventKey, event: &mut Event, redactor: &Redactor) -> PreparedEvent {
        let rank = event.body.rank();
        redactor.event(event);
        PreparedEvent {
            key,
            rank,
            kind: event.body.kind() as i64,
            time: event.time.as_second(),
            // An event has only string keys, so this cannot fail.
            body: serde_json::to_string(&event).unwrap_or_default(),
            derived: DerivedRows::of(event),
        }
    }
}

/// Events of one session, in order.
pub struct EventBatch {
    session: Session,
    events: Vec<PreparedEvent>,
    /// Roughly the memory that it takes.
    pub bytes: usize,
}

impl EventBatch {
    pub fn new(session: &Session, redactor: &Redactor) -> EventBatch {
        EventBatch { session: redactor.session(session), events: Vec::new(), bytes: 0 }
    }

    pub fn keys(&self) -> impl Iterator<Item = EventKey> {
        self.events.iter().map(|event| event.key)
    }

    pub fn push(&mut self, event: PreparedEvent) {
        // Agents write a reply's token counts again with each of its blocks: only the last is kept.
        let recent = self.events.len().saturating_sub(8);
        if let Some(earlier) =
            self.events[recent..].iter().position(|earlier| earlier.key == event.key)
        {
            if self.events[recent + earlier].rank >= event.rank {
                return;
            }
            self.events.remove(recent + earlier);
        }
        self.bytes += size_of::<PreparedEvent>() + event.body.len() + event.derived.words.len();
        self.events.push(event);
    }
}

/// How far a transcript has been read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReadMark {
    pub stamp: i64,
    /// The scope that kept some or all of it out, if one did.
    pub filtered_by: Option<i64>,
    pub is_transcript: bool,
    pub archived: bool,
    pub resume: Option<Resume>,
}

/// What one write added.
#[derive(Default)]
pub struct AddedEvents {
    pub events: usize,
    pub sessions: Vec<i64>,
}

impl Journal {
    /// Redacts and appends one event of our own, starting its session if need be. Returns it
    /// as it is stored.
    ///
    /// `id` names it within the session, and a second event with that id is dropped. Given a tool
    /// call's id, a command is also the same event as the one in the agent's transcript.
    pub fn append(
        &mut self,
        repo: &Repo,
        session: &Session,
        id: &str,
        mut event: Event,
    ) -> Result<Event> {
        let redactor = Redactor::new(&JournalSettings::of(repo).domains);
        let mut batch = EventBatch::new(session, &redactor);
        batch.push(PreparedEvent::new(
            EventKey::new(session.agent, &session.id, id),
            &mut event,
            &redactor,
        ));
        self.write(&[batch], &[]).map(|_| event)
    }

    /// Whether the event with this key already says as much as `body` does.
    pub fn has_as_much(&self, key: EventKey, body: &Body) -> Result<bool> {
        Ok(derive::current(&self.db, key.0)?.is_some_and(|(_, rank)| rank >= body.rank()))
    }

    /// Writes the batches and the marks together, leaving out the events that are already there.
    pub fn write(
        &mut self,
        batches: &[EventBatch],
        marks: &[(i64, ReadMark)],
    ) -> Result<AddedEvents> {
        let db = self.transaction()?;
        let mut added = AddedEvents::default();
        for batch in batches {
            append(&db, batch, &mut added)?;
        }
        for (source, mark) in marks {
            let mark = serde_json::to_string(mark).unwrap_or_default();
            db.prepare_cached("INSERT OR REPLACE INTO marks VALUES (?, ?)")?
                .execute(params![source, mark])?;
        }
        db.commit()?;
        Ok(added)
    }

    /// The marks of these sources. One that cannot be read only means that its file is read again.
    pub fn marks(&self, sources: impl Iterator<Item = i64>) -> Result<HashMap<i64, ReadMark>> {
        let db = self.db.unchecked_transaction()?;
        let mut find = db.prepare("SELECT mark FROM marks WHERE source = ?")?;
        let mut marks = HashMap::new();
        for source in sources {
            let mark: Option<String> = find.query_row([source], |row| row.get(0)).optional()?;
            marks.extend(
                mark.and_then(|mark| serde_json::from_str(&mark).ok()).map(|mark| (source, mark)),
            );
        }
        Ok(marks)
    }
}

fn append(db: &Connection, batch: &EventBatch, added: &mut AddedEvents) -> rusqlite::Result<()> {
    let session = &batch.session;
    // Our own sessions have no transcript to come back from, and their names are used again.
    let has_bars = session.agent != Agent::Lessons
        && db.prepare_cached("SELECT 1 FROM forgotten")?.exists([])?;
    let is_forgotten = |digest: i64| -> rusqlite::Result<bool> {
        Ok(has_bars
            && db.prepare_cached("SELECT 1 FROM forgotten WHERE digest = ?")?.exists([digest])?)
    };
    if is_forgotten(digest(&[session.agent.into(), &session.id]))? {
        return Ok(());
    }
    let mut chain: Option<(i64, [u8; 32])> = None;
    let (mut first, mut last) = (i64::MAX, i64::MIN);
    for event in &batch.events {
        let earlier = derive::current(db, event.key.0)?;
        if earlier.is_some_and(|(_, rank)| rank >= event.rank) || is_forgotten(event.key.0)? {
            continue;
        }
        let (id, head) = chain.map_or_else(|| open_chain(db, session), Ok)?;
        let hash =
            link(&head, [event.key.0, event.rank, event.kind, event.time], event.body.as_bytes());
        let mut insert =
            db.prepare_cached("INSERT OR FAIL INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)")?;
        let seq = insert.insert(params![
            id,
            event.key.0,
            event.rank,
            event.kind,
            event.time,
            hash,
            event.body
        ])?;
        let stored = EventLocation {
            seq,
            session: id,
            key: event.key.0,
            rank: event.rank,
            time: event.time,
        };
        event.derived.store(db, stored, earlier.map(|(seq, _)| seq))?;
        chain = Some((id, hash));
        (first, last) = (first.min(event.time), last.max(event.time));
        added.events += 1;
    }
    if let Some((id, head)) = chain {
        let mut update = db.prepare_cached(
            "UPDATE OR FAIL sessions SET head = ?, first = min(first, ?), last = max(last, ?),
             cwd = coalesce(cwd, ?), branch = coalesce(branch, ?), source = coalesce(source, ?)
             WHERE id = ?",
        )?;
        update.execute(params![
            head,
            first,
            last,
            session.cwd,
            session.branch,
            session.source,
            id
        ])?;
        added.sessions.push(id);
    }
    Ok(())
}

/// A session's row and the hash of its last event. The session is added if it is new.
fn open_chain(db: &Connection, session: &Session) -> rusqlite::Result<(i64, [u8; 32])> {
    let agent: &str = session.agent.into();
    let mut find =
        db.prepare_cached("SELECT id, head FROM sessions WHERE name = ? AND agent = ?")?;
    if let Some(chain) =
        find.query_row([&session.id, agent], |row| Ok((row.get(0)?, row.get(1)?))).optional()?
    {
        return Ok(chain);
    }
    let head = first_link(agent, &session.id);
    let mut insert = db.prepare_cached(
        "INSERT OR FAIL INTO sessions (name, agent, first, last, head) VALUES (?, ?, ?, ?, ?)",
    )?;
    Ok((insert.insert(params![session.id, agent, i64::MAX, i64::MIN, head])?, head))
}

/// Each session has a chain of its own, so that forgetting one leaves the others' whole.
pub(super) fn first_link(agent: &str, session: &str) -> [u8; 32] {
    Sha256::digest(format!("{agent}\0{session}")).into()
}

pub(super) fn link(previous: &[u8], columns: [i64; 4], body: &[u8]) -> [u8; 32] {
    let mut hasher = Sha256::new_with_prefix(previous);
    columns.iter().for_each(|column| hasher.update(column.to_be_bytes()));
    hasher.chain_update(body).finalize().into()
}
