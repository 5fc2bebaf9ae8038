//! A SQLite file of derived data. It can be deleted, damaged or read-only at any time, and the
//! answers stay the same.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Row};

use crate::error::{Code, Context, Error, Result};
use crate::git::Repo;
use crate::ledger::Ledger;

/// Past this, working in memory is quicker than waiting for another process.
const PATIENCE: Duration = Duration::from_secs(1);

/// Each step of a refresh is twice as long as the last, so that a command which is stopped has kept
/// half of its work, and one which is not seldom waits for the disk.
const FIRST_STEP: Duration = Duration::from_millis(25);
const LONGEST_STEP: Duration = Duration::from_millis(800);
/// The stamp of a part between two steps.
const UNFINISHED: &str = "(unfinished)";

/// How far one step has brought a part.
#[derive(PartialEq, Eq)]
pub enum Refreshed {
    Wholly,
    InPart,
}

/// One kind of derived data, in a file of its own.
pub struct CachePart {
    /// The file's stem, ending in a number to raise whenever the schema or the derivation changes.
    pub name: &'static str,
    pub schema: &'static str,
}

/// An open part, which no other process changes while it is held. Drop it before anything slow,
/// and before opening the same part again.
pub struct Cache {
    db: Connection,
    path: PathBuf,
}

impl Cache {
    /// Opens `part`. Unless it was last derived from `stamp`, `refresh` first brings it up to
    /// date, in a transaction; it may be called more than once.
    pub fn open(
        repo: &Repo,
        part: &CachePart,
        stamp: &str,
        refresh: impl Fn(&Connection) -> Result<()>,
    ) -> Result<Self> {
        Self::open_in_steps(repo, part, stamp, in_one_step(refresh))
    }

    /// As [`Self::open`], for a part that can take longer to derive than a hook is given. `step`
    /// works until the time that it is told, and each step is kept. Another process may take the
    /// next one, towards another stamp, so each must go by what it finds in the part.
    pub fn open_in_steps(
        repo: &Repo,
        part: &CachePart,
        stamp: &str,
        step: impl Fn(&Connection, Instant) -> Result<Refreshed>,
    ) -> Result<Self> {
        let path = path_of(repo, part);
        let mut db = on_disk(&path, part, stamp, &step);
        if db.as_ref().is_err_and(|error| error.code == Code::Damaged)
            && fs::remove_file(&path).is_ok()
        {
            db = on_disk(&path, part, stamp, &step);
        }
        // An error that is not the file's fault comes again in memory, and is reported from there.
        Ok(Self { db: db.or_else(|_| off_disk(&path, part, stamp, &step))?, path })
    }

    /// Opens a part that is derived from the ledger's lessons.
    pub fn of_ledger(
        ledger: &Ledger,
        part: &CachePart,
        refresh: impl Fn(&Connection) -> Result<()>,
    ) -> Result<Self> {
        // What stands in for a broken file depends on how much history there is.
        let stamp = format!("{} {}", ledger.tree(), ledger.repo().shallow_state());
        if ledger.is_current() {
            Self::open(ledger.repo(), part, &stamp, refresh)
        } else {
            Self::in_memory(ledger.repo(), part, &stamp, refresh)
        }
    }

    /// As [`Self::open`], but the file is only read: for a stamp that is not worth keeping.
    pub fn in_memory(
        repo: &Repo,
        part: &CachePart,
        stamp: &str,
        refresh: impl Fn(&Connection) -> Result<()>,
    ) -> Result<Self> {
        let path = path_of(repo, part);
        Ok(Self { db: off_disk(&path, part, stamp, &in_one_step(refresh))?, path })
    }

    /// Changes a part that grows under one stamp, in a transaction of its own.
    pub fn write(&self, change: impl FnOnce(&Connection) -> Result<()>) -> Result<()> {
        self.read(|db| {
            if !db.is_autocommit() {
                db.execute_batch("ROLLBACK")?;
            }
            db.execute_batch("BEGIN IMMEDIATE")?;
            change(db)?;
            Ok(db.execute_batch("COMMIT")?)
        })
    }

    /// For a part that is derived from the journal, which other users may not read.
    pub fn private(self) -> Self {
        // There may be no file, or none that is ours to change.
        #[cfg(unix)]
        let _ =
            fs::set_permissions(&self.path, std::os::unix::fs::PermissionsExt::from_mode(0o600));
        self
    }

    /// Deletes a part's file, if it has one.
    pub fn discard(repo: &Repo, part: &CachePart) -> Result<()> {
        let path = path_of(repo, part);
        match fs::remove_file(&path) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Ok(()),
            removed => removed.context(Code::Io, format_args!("cannot remove {}", path.display())),
        }
    }

    /// Runs a query. If that shows the file to be damaged, it is removed for the next command.
    pub fn read<T>(&self, query: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        query(&self.db).map_err(|error| {
            if error.code != Code::Damaged {
                return error;
            }
            let hint = match fs::remove_file(&self.path) {
                Ok(()) => "it held nothing of its own and has been removed; run the command again.",
                Err(_) => "delete it; it holds nothing of its own.",
            };
            error.about(self.path.display()).hint(hint)
        })
    }
}

/// A value as a column holds it.
pub fn to_json(value: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string(value).context(Code::Io, "cannot write to the index")
}

pub fn from_json<T: serde::de::DeserializeOwned>(row: &Row<'_>, column: usize) -> Result<T> {
    let text = row.get_ref(column)?.as_str().context(Code::Damaged, "unreadable row")?;
    serde_json::from_str(text).context(Code::Damaged, "unreadable row")
}

fn path_of(repo: &Repo, part: &CachePart) -> PathBuf {
    repo.state_dir().join("index").join(part.name).with_extension("db")
}

fn in_one_step(
    refresh: impl Fn(&Connection) -> Result<()>,
) -> impl Fn(&Connection, Instant) -> Result<Refreshed> {
    move |db, _| refresh(db).map(|()| Refreshed::Wholly)
}

fn off_disk(
    path: &Path,
    part: &CachePart,
    stamp: &str,
    step: &impl Fn(&Connection, Instant) -> Result<Refreshed>,
) -> Result<Connection> {
    let fresh = |db: Connection| bring_up_to(&db, part, stamp, step).map(|()| db);
    copy_of(path).and_then(fresh).or_else(|_| fresh(Connection::open_in_memory()?))
}

fn on_disk(
    path: &Path,
    part: &CachePart,
    stamp: &str,
    step: &impl Fn(&Connection, Instant) -> Result<Refreshed>,
) -> Result<Connection> {
    if let Some(dir) = path.parent() {
        fs::create_dir_all(dir).context(Code::Io, dir.display())?;
    }
    // The default journal, not WAL: that one cannot be read where it cannot be written.
    let db = Connection::open(path)?;
    db.busy_timeout(PATIENCE)?;
    for _ in 0..3 {
        db.execute_batch("BEGIN")?;
        if stamp_of(&db)?.as_deref() == Some(stamp) {
            return Ok(db);
        }
        db.execute_batch("ROLLBACK; PRAGMA synchronous = NORMAL")?;
        bring_up_to(&db, part, stamp, step)?;
    }
    Err(Error::new(Code::Conflict, "other processes keep changing the index"))
}

fn bring_up_to(
    db: &Connection,
    part: &CachePart,
    stamp: &str,
    step: &impl Fn(&Connection, Instant) -> Result<Refreshed>,
) -> Result<()> {
    let (mut length, mut reached) = (FIRST_STEP, Refreshed::InPart);
    while reached == Refreshed::InPart {
        db.execute_batch("BEGIN IMMEDIATE")?;
        let found = stamp_of(db)?;
        if found.is_none() {
            db.execute_batch(
                "CREATE TABLE stamp (value TEXT NOT NULL); INSERT INTO stamp VALUES ('')",
            )?;
            db.execute_batch(part.schema)?;
        }
        if found.as_deref() == Some(stamp) {
            return Ok(db.execute_batch("COMMIT")?);
        }
        reached = step(db, Instant::now() + length)?;
        let stamp = if reached == Refreshed::Wholly { stamp } else { UNFINISHED };
        db.execute("UPDATE stamp SET value = ?", [stamp])?;
        db.execute_batch("COMMIT")?;
        length = LONGEST_STEP.min(2 * length);
    }
    Ok(())
}

fn stamp_of(db: &Connection) -> Result<Option<String>> {
    if !db.table_exists(None, "stamp")? {
        return Ok(None);
    }
    Ok(db.query_row("SELECT value FROM stamp", [], |row| row.get(0)).optional()?)
}

fn copy_of(path: &Path) -> Result<Connection> {
    let file = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    file.busy_timeout(Duration::ZERO)?;
    let mut copy = Connection::open_in_memory()?;
    // All pages in one step. If the file is busy, the copy stays empty, which is just as true.
    rusqlite::backup::Backup::new(&file, &mut copy)?.step(-1)?;
    Ok(copy)
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        let is_damage = match error.sqlite_error_code() {
            Some(code) => matches!(
                code,
                ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown
            ),
            None => true,
        };
        let ours = Self::new(if is_damage { Code::Damaged } else { Code::Io }, error.to_string());
        if error.sqlite_error_code() == Some(ErrorCode::DiskFull) {
            return ours.with_source(std::io::Error::new(std::io::ErrorKind::StorageFull, error));
        }
        ours.with_source(error)
    }
}
