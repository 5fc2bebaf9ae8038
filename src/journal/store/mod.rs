//! The journal's SQLite file: the events, chained by hashes, and the tables derived from them.

mod derive;
mod read;
mod upkeep;
mod write;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction, TransactionBehavior};

pub use derive::{COMMAND_TAG, DerivedRows, FAILURE_TAG, command_id};
pub use read::{RecordedEvent, SessionSummary, seconds};
pub use upkeep::IntegrityReport;
pub use write::{EventBatch, PreparedEvent, ReadMark};

use super::readers::database;
use crate::error::{Code, Context, Error, Result};
use crate::git::Repo;
use crate::warning::Warning;

/// The layout of the tables. A later version must open this one.
const FORMAT: i64 = 1;
const TABLES: &str = concat!(include_str!("schema.sql"), include_str!("derived.sql"));
const FILE: &str = "journal.db";
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Journal {
    pub(super) db: Connection,
    pub(super) dir: PathBuf,
}

impl Journal {
    /// Opens the journal to write to it, starting one if there is none.
    pub fn create(repo: &Repo) -> Result<Journal> {
        let dir = folder(repo);
        private_folder(&dir)
            .and_then(|()| private_file(&dir.join(FILE)))
            .context(Code::Io, format_args!("cannot write in {}", dir.display()))?;
        let mut journal = Journal { db: connect(&dir.join(FILE))?, dir };
        if !journal.is_set_up()? {
            // Unlike a write, changing the mode does not wait for other connections.
            retry_while_busy(|| journal.db.pragma_update(None, "journal_mode", "WAL"))?;
            let setup = journal.transaction()?;
            if format(&setup)? == 0 {
                setup.execute_batch(TABLES)?;
                setup.pragma_update(None, "user_version", FORMAT)?;
            }
            setup.commit()?;
        }
        journal.db.execute_batch(
            "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32000;
             PRAGMA wal_autocheckpoint = 8000",
        )?;
        Ok(journal)
    }

    /// Opens the journal to read it, even in a read-only `.git`. `None` if there is none.
    pub fn open(repo: &Repo) -> Result<Option<Journal>> {
        let dir = folder(repo);
        let file = dir.join(FILE);
        if !file.exists() {
            return Ok(None);
        }
        let writable = connect(&file).and_then(|db| format(&db).map(|_| db));
        let journal = Journal { db: writable.or_else(|_| database::open(&file))?, dir };
        Ok(journal.is_set_up()?.then_some(journal))
    }

    /// As [`Self::open`], for a question that has no answer without one.
    pub fn require(repo: &Repo) -> Result<Journal> {
        Journal::open(repo)?.ok_or_else(|| {
            Error::new(Code::NoJournal, "this clone has no journal").hint(
                "run `git lessons sessions import` to read your agents' transcripts into one.",
            )
        })
    }

    /// As [`Self::open`], for a question whose answer is then "nothing". `advise` is told why.
    pub fn or_empty(repo: &Repo, warn: impl FnOnce(Warning)) -> Result<Journal> {
        if let Some(journal) = Journal::open(repo)? {
            return Ok(journal);
        }
        warn(Warning::NoJournal);
        let db = Connection::open_in_memory()?;
        db.execute_batch(TABLES)?;
        Ok(Journal { db, dir: folder(repo) })
    }

    /// Gives up on another writer sooner, for a caller that someone is waiting for.
    pub fn hurry(&self) -> Result<()> {
        Ok(self.db.busy_timeout(Duration::from_secs(2))?)
    }

    fn is_set_up(&self) -> Result<bool> {
        let file = self.dir.join(FILE);
        let unreadable = |cause: rusqlite::Error| {
            let error = Error::from(cause).about(format_args!("cannot read {}", file.display()));
            match error.code {
                Code::Damaged => error.hint("move it away, and run `git lessons sessions import`."),
                _ => error,
            }
        };
        match format(&self.db).map_err(unreadable)? {
            0 => Ok(false),
            FORMAT => Ok(true),
            newer => Err(Error::new(
                Code::NewerFormat,
                format!("the journal has format {newer}, and this version reads {FORMAT}"),
            )
            .hint("upgrade git-lessons.")),
        }
    }

    /// Takes the write lock at once, so that what is read inside still holds at the commit.
    fn transaction(&mut self) -> rusqlite::Result<Transaction<'_>> {
        self.db.transaction_with_behavior(TransactionBehavior::Immediate)
    }
}

fn folder(repo: &Repo) -> PathBuf {
    repo.state_dir().join("journal")
}

fn connect(file: &Path) -> rusqlite::Result<Connection> {
    let db = Connection::open_with_flags(
        file,
        OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
    )?;
    db.busy_timeout(PATIENCE)?;
    db.set_prepared_statement_cache_capacity(32);
    Ok(db)
}

fn format(db: &Connection) -> rusqlite::Result<i64> {
    db.pragma_query_value(None, "user_version", |row| row.get(0))
}

fn retry_while_busy(attempt: impl Fn() -> rusqlite::Result<()>) -> rusqlite::Result<()> {
    let start = Instant::now();
    loop {
        match attempt() {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && start.elapsed() < PATIENCE =>
            {
                std::thread::sleep(Duration::from_millis(2));
            }
            done => return done,
        }
    }
}

/// Makes a folder that only its owner can enter.
pub(super) fn private_folder(dir: &Path) -> std::io::Result<()> {
    dir.parent().map(fs::create_dir_all).transpose()?;
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(dir)
}

/// SQLite gives its side files the mode of the database.
fn private_file(file: &Path) -> std::io::Result<()> {
    // Closing any descriptor of the file would drop this process's locks on it.
    if file.exists() {
        return Ok(());
    }
    let mut options = fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).create(true).open(file).map(drop)
}
