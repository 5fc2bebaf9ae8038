//! The facts of every session, cached. A session is read again, whole, when it has grown, so the
//! cache always holds what a fresh reading of the journal would.

use std::collections::HashMap;

use rusqlite::{Connection, Params, params};
use serde::de::DeserializeOwned;

use super::candidate;
use super::known_error::KnownError;
use super::session::{self, SessionFacts};
use crate::cache::{Cache, CachePart, from_json, to_json};
use crate::error::Result;
use crate::git::Repo;
use crate::journal::Journal;

/// The journal's session that holds what people decided about candidates.
pub const DECISIONS: &str = "learn";

const PART: CachePart = CachePart {
    name: "learned-3",
    schema: "
        CREATE TABLE sessions (session INTEGER PRIMARY KEY, name TEXT NOT NULL, head BLOB NOT NULL);
        CREATE TABLE episodes (session INTEGER, class INTEGER, id TEXT, fact TEXT);
        CREATE TABLE trials (session INTEGER, id TEXT, fact TEXT);
        CREATE TABLE decisions (session INTEGER, id TEXT, fact TEXT);
        CREATE INDEX episodes_by_session ON episodes (session);
        CREATE INDEX episodes_by_class ON episodes (class);
        CREATE INDEX episodes_by_id ON episodes (id);
        CREATE INDEX trials_by_session ON trials (session);",
};

/// After a large import, someone who is waiting for a hint reads only this many of the latest
/// sessions. The next failure reads as many more, and `learn` all the rest.
const SESSIONS_IN_A_HURRY: usize = 100;

/// Every fact in the journal.
pub fn all(repo: &Repo, journal: &Journal) -> Result<SessionFacts> {
    let cache = open(repo, journal, usize::MAX)?;
    cache.read(|db| with_episodes(db, "SELECT fact FROM episodes", []))
}

/// Every trial and decision, but only the episodes of the classes of `errors`, of the candidates
/// that `session` taught, and of those that could be active.
pub fn around(
    repo: &Repo,
    journal: &Journal,
    errors: &[KnownError],
    session: Option<&str>,
) -> Result<SessionFacts> {
    let classes: Vec<i64> = errors.iter().map(|error| error.levels.class.0).collect();
    let sql = "SELECT fact FROM episodes WHERE class IN (SELECT value FROM json_each(?))
               OR id IN (SELECT id FROM trials UNION SELECT id FROM decisions UNION
                         SELECT id FROM episodes WHERE session IN (SELECT session FROM sessions WHERE name = ?))";
    let cache = open(repo, journal, SESSIONS_IN_A_HURRY)?;
    cache.read(|db| with_episodes(db, sql, params![to_json(&classes)?, session]))
}

/// Deletes the cache, with whatever it holds of sessions that have been forgotten.
pub fn discard(repo: &Repo) -> Result<()> {
    Cache::discard(repo, &PART)
}

fn open(repo: &Repo, journal: &Journal, most_sessions: usize) -> Result<Cache> {
    let stamp = format!("{} {most_sessions}", journal.stamp()?);
    Ok(Cache::open(repo, &PART, &stamp, |db| refresh(db, journal, most_sessions))?.private())
}

fn with_episodes(db: &Connection, sql: &str, params: impl Params) -> Result<SessionFacts> {
    Ok(SessionFacts {
        episodes: select(db, sql, params)?,
        trials: select(db, "SELECT fact FROM trials ORDER BY session, rowid", [])?,
        decisions: select(db, "SELECT fact FROM decisions ORDER BY session, rowid", [])?,
    })
}

fn refresh(db: &Connection, journal: &Journal, most_sessions: usize) -> Result<()> {
    let mut stored: HashMap<i64, Vec<u8>> = db
        .prepare("SELECT session, head FROM sessions")?
        .query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?
        .collect::<Result<_, _>>()?;
    let mut changed = journal.heads()?;
    changed.retain(|head| stored.remove(&head.session).as_ref() != Some(&head.hash));
    stored.into_keys().try_for_each(|gone| remove(db, gone))?;
    // A ban holds however much else is unread.
    changed.sort_by_key(|head| head.id != DECISIONS);
    for head in changed.iter().take(most_sessions) {
        remove(db, head.session)?;
        let (session, events) = (journal.session(head.session)?, journal.events_of(head.session)?);
        insert(db, head.session, &session::read(&session, &events))?;
        db.prepare_cached("INSERT INTO sessions VALUES (?, ?, ?)")?.execute(params![
            head.session,
            head.id,
            head.hash
        ])?;
    }
    Ok(())
}

fn insert(db: &Connection, session: i64, facts: &SessionFacts) -> Result<()> {
    for episode in &facts.episodes {
        let (class, id) = (episode.error.levels.class.0, candidate::id_of(&episode.error));
        db.prepare_cached("INSERT INTO episodes VALUES (?, ?, ?, ?)")?.execute(params![
            session,
            class,
            id.as_str(),
            to_json(episode)?
        ])?;
    }
    for trial in &facts.trials {
        db.prepare_cached("INSERT INTO trials VALUES (?, ?, ?)")?.execute(params![
            session,
            trial.id.as_str(),
            to_json(trial)?
        ])?;
    }
    for dated in &facts.decisions {
        db.prepare_cached("INSERT INTO decisions VALUES (?, ?, ?)")?.execute(params![
            session,
            dated.decided.id.as_str(),
            to_json(dated)?
        ])?;
    }
    Ok(())
}

fn remove(db: &Connection, session: i64) -> Result<()> {
    for table in ["sessions", "episodes", "trials", "decisions"] {
        db.prepare_cached(&format!("DELETE FROM {table} WHERE session = ?"))?.execute([session])?;
    }
    Ok(())
}

fn select<T: DeserializeOwned>(db: &Connection, sql: &str, params: impl Params) -> Result<Vec<T>> {
    db.prepare(sql)?.query_and_then(params, |row| from_json(row, 0))?.collect()
}
