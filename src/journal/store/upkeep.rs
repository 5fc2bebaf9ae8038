//! Checking the journal, deriving its tables again, and taking a session out for good.

use std::collections::BTreeMap;

use rusqlite::Row;
use serde::Serialize;

use super::derive::{self, DerivedRows, EventLocation};
use super::write::{first_link, link};
use super::{Journal, RecordedEvent};
use crate::error::{Code, Error, Result};
use crate::fingerprint::digest;

#[derive(Debug, Default, Serialize)]
pub struct IntegrityReport {
    pub sessions: usize,
    pub events: usize,
    pub archives: usize,
    pub problems: Vec<String>,
}

struct Chain {
    name: String,
    reached: [u8; 32],
    head: Vec<u8>,
    broken_at: Option<i64>,
}

impl Journal {
    /// Checks the file, every session's chain of hashes, and the archive.
    pub fn verify(&self) -> Result<IntegrityReport> {
        let _snapshot = self.db.unchecked_transaction()?;
        let mut verified = IntegrityReport::default();
        let soundness: String = self.db.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        if soundness != "ok" {
            verified.problems.push(format!("the database is damaged: {soundness}"));
            return Ok(verified);
        }

        let mut sessions = self.db.prepare("SELECT id, agent, name, head FROM sessions")?;
        let mut chains: BTreeMap<i64, Chain> =
            sessions.query_map([], Chain::start)?.collect::<Result<_, _>>()?;
        let mut events = self.db.prepare(
            "SELECT seq, session, key, rank, kind, time, hash, body FROM events ORDER BY seq",
        )?;
        let mut rows = events.query([])?;
        let mut strays = 0;
        while let Some(row) = rows.next()? {
            verified.events += 1;
            match chains.get_mut(&row.get(1)?) {
                Some(chain) => chain.follow(row)?,
                None => strays += 1,
            }
        }
        verified.sessions = chains.len();
        verified.problems.extend(chains.values().filter_map(Chain::problem));
        if strays > 0 {
            verified.problems.push(format!("{strays} events belong to no session"));
        }
        self.verify_archive(&mut verified)?;
        Ok(verified)
    }

    /// Computes every derived table again from the events. Returns how many there are.
    pub fn rebuild(&mut self) -> Result<usize> {
        self.db.flush_prepared_statement_cache();
        let db = self.transaction()?;
        db.execute_batch(include_str!("derived.sql"))?;
        let mut count = 0;
        {
            let mut events =
                db.prepare("SELECT seq, session, body, key, rank, time FROM events ORDER BY seq")?;
            let mut rows = events.query([])?;
            while let Some(row) = rows.next()? {
                let RecordedEvent { seq, session, event } = RecordedEvent::from_row(row)?;
                let stored = EventLocation {
                    seq,
                    session,
                    key: row.get(3)?,
                    rank: row.get(4)?,
                    time: row.get(5)?,
                };
                let earlier = derive::current(&db, stored.key)?.map(|(seq, _)| seq);
                DerivedRows::of(&event).store(&db, stored, earlier)?;
                count += 1;
            }
        }
        db.commit()?;
        Ok(count)
    }

    /// Removes sessions, with their archives, from every byte of the journal, and bars their
    /// return.
    pub fn forget(&mut self, sessions: &[i64]) -> Result<()> {
        for &number in sessions {
            let session = self.session(number)?;
            self.remove_archives_of(number)?;
            let db = self.transaction()?;
            db.execute(
                "INSERT OR IGNORE INTO forgotten VALUES (?)",
                [digest(&[session.agent.into(), &session.id])],
            )?;
            db.execute(
                "INSERT OR IGNORE INTO forgotten SELECT key FROM events WHERE session = ?",
                [number],
            )?;
            for (table, column) in [("words", "rowid"), ("keys", "seq"), ("superseded", "seq")] {
                let its_events = "SELECT seq FROM events WHERE session = ?";
                let delete = format!("DELETE FROM {table} WHERE {column} IN ({its_events})");
                db.execute(&delete, [number])?;
            }
            for table in ["errors", "passes", "paths", "events"] {
                db.execute(&format!("DELETE FROM {table} WHERE session = ?"), [number])?;
            }
            db.execute("DELETE FROM sessions WHERE id = ?", [number])?;
            db.commit()?;
        }
        self.remove_stray_archives()?;
        self.scrub()
    }

    /// Deleted text lingers in the full-text index, in free pages and in the log until each is
    /// rewritten.
    pub fn scrub(&self) -> Result<()> {
        self.db.execute_batch("INSERT INTO words (words) VALUES ('optimize'); VACUUM")?;
        let is_blocked: bool =
            self.db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
        if is_blocked {
            return Err(Error::new(
                Code::Conflict,
                "another process is reading the journal, so deleted text is still in its log",
            )
            .hint("run `git lessons sessions rebuild` when it has ended."));
        }
        Ok(())
    }
}

impl Chain {
    fn start(row: &Row) -> rusqlite::Result<(i64, Chain)> {
        let (agent, name): (String, String) = (row.get(1)?, row.get(2)?);
        let head = row.get_ref(3)?.as_bytes().unwrap_or_default().to_vec();
        Ok((row.get(0)?, Chain { reached: first_link(&agent, &name), name, head, broken_at: None }))
    }

    fn follow(&mut self, row: &Row) -> rusqlite::Result<()> {
        let columns = [row.get(2)?, row.get(3)?, row.get(4)?, row.get(5)?];
        self.reached = link(&self.reached, columns, row.get_ref(7)?.as_bytes().unwrap_or_default());
        if self.broken_at.is_none()
            && row.get_ref(6)?.as_bytes().unwrap_or_default() != self.reached
        {
            self.broken_at = Some(row.get(0)?);
        }
        Ok(())
    }

    fn problem(&self) -> Option<String> {
        match self.broken_at {
            Some(seq) => Some(format!(
                "session {}: event {seq} was changed, or one before it removed",
                self.name
            )),
            None => (self.head != self.reached)
                .then(|| format!("session {}: its last events are missing", self.name)),
        }
    }
}
