//! The tables that make recall fast, computed from each event alone.

use rusqlite::{Connection, OptionalExtension, params};

use crate::fingerprint::{LevelHash, digest, fingerprints};
use crate::journal::event::{Body, CommandOutcome, Event, ShellCommand};

/// Words that no text has, indexed with each command and each failure so that a search can ask for
/// those.
pub const COMMAND_TAG: &str = "0command0";
pub const FAILURE_TAG: &str = "0failure0";

/// What an event adds to the derived tables. Readers' threads compute it, to spare the one writer.
#[derive(Default)]
pub struct DerivedRows {
    pub words: String,
    /// Each error, and whether it leads the output.
    pub errors: Vec<(LevelHash, bool)>,
    /// Each file, and whether it was edited rather than named by an error.
    pub paths: Vec<(String, bool)>,
    command: i64,
    passed: bool,
}

/// Where an event was stored.
#[derive(Clone, Copy)]
pub struct EventLocation {
    pub seq: i64,
    pub session: i64,
    pub key: i64,
    pub rank: i64,
    pub time: i64,
}

/// The same for two runs of a command by the same agent or subagent.
pub fn command_id(event: &Event, command: &ShellCommand) -> i64 {
    digest(&[event.subagent.as_deref().unwrap_or_default(), command.command.trim()])
}

impl DerivedRows {
    pub fn of(event: &Event) -> DerivedRows {
        let mut derived = DerivedRows::default();
        match &event.body {
            Body::Prompt { text } | Body::Reply { text } => derived.words.clone_from(text),
            Body::Command(command) => {
                derived.words = format!("{COMMAND_TAG} {} {}", command.command, command.output);
                derived.command = command_id(event, command);
                match command.outcome {
                    CommandOutcome::Passed => derived.passed = true,
                    CommandOutcome::Failed => derived.add_failure(&command.output),
                    CommandOutcome::Unknown => {}
                }
            }
            Body::Edit { paths } => {
                derived.words = paths.join(" ");
                derived.paths = paths.iter().map(|path| (path.clone(), true)).collect();
            }
            Body::Usage(_) | Body::Note { .. } => {}
        }
        derived.paths.sort();
        derived.paths.dedup();
        derived
    }

    fn add_failure(&mut self, output: &str) {
        self.words.extend([" ", FAILURE_TAG]);
        for error in fingerprints(output) {
            // The last line of `diff` or `grep` is a fingerprint, but not an error that recurs.
            let leads = self.errors.is_empty() && !error.is_guess();
            self.errors.push((error.anywhere(), leads));
            self.paths
                .extend(error.path.map(|path| (path.trim_start_matches("./").to_owned(), false)));
        }
    }

    /// `earlier` is the event that this one supersedes.
    pub fn store(
        &self,
        db: &Connection,
        at: EventLocation,
        earlier: Option<i64>,
    ) -> rusqlite::Result<()> {
        let EventLocation { seq, session, key, rank, time } = at;
        db.prepare_cached("INSERT OR REPLACE INTO keys VALUES (?, ?, ?)")?
            .execute([key, seq, rank])?;
        if let Some(earlier) = earlier {
            db.prepare_cached("INSERT INTO superseded VALUES (?)")?.execute([earlier])?;
        }
        if !self.words.is_empty() {
            db.prepare_cached("INSERT INTO words (rowid, text) VALUES (?, ?)")?
                .execute(params![seq, self.words])?;
        }
        if self.passed {
            db.prepare_cached("INSERT INTO passes VALUES (?, ?, ?)")?.execute([
                session,
                self.command,
                seq,
            ])?;
        }
        // A statement that may fail halfway opens a savepoint, at which the full-text index writes
        // out all that it has buffered. `OR FAIL` needs none; any error ends the transaction.
        for (print, leads) in &self.errors {
            let mut count = db.prepare_cached(
                "INSERT OR FAIL INTO errors VALUES (?1, ?2, ?6, ?3, 1, ?4, ?4, ?5, ?5)
                 ON CONFLICT DO UPDATE SET
                 leading = leading OR ?3, times = times + 1, last_seq = ?4,
                 first = min(first, ?5), last = max(last, ?5)",
            )?;
            count.execute(params![print.0, session, leads, seq, time, self.command])?;
        }
        for (path, edited) in &self.paths {
            let mut count = db.prepare_cached(
                "INSERT OR FAIL INTO paths VALUES (?1, ?2, ?3, ?4, 1, ?5, ?5, ?6, ?6)
                 ON CONFLICT DO UPDATE SET
                 times = times + 1, last_seq = ?5, first = min(first, ?6), last = max(last, ?6)",
            )?;
            count.execute(params![path, session, edited, path.rsplit('/').next(), seq, time])?;
        }
        Ok(())
    }
}

/// The place and rank of the current event with this key.
pub fn current(db: &Connection, key: i64) -> rusqlite::Result<Option<(i64, i64)>> {
    let mut find = db.prepare_cached("SELECT seq, rank FROM keys WHERE key = ?")?;
    find.query_row([key], |row| Ok((row.get(0)?, row.get(1)?))).optional()
}
