//! Opens another program's SQLite database so that nothing in or beside it changes.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Row};
use serde_json::Value;

use super::TranscriptFormat;
use super::json::{self, Unread};

pub const MAGIC: &[u8] = b"SQLite format 3\0";

pub fn open(path: &Path) -> rusqlite::Result<Connection> {
    // Even a read-only connection creates the two side files of a WAL database. When they are
    // absent nobody has it open, and it can be read as a plain file.
    let mut header = [0; 19];
    let read = std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut header));
    let is_at_rest = read.is_ok() && header[18] == 2 && !write_ahead_log(path).exists();
    let name = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let uri = format!("file:{name}?immutable={}", u8::from(is_at_rest));
    let db = Connection::open_with_flags(
        uri,
        OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI,
    )?;
    db.busy_timeout(Duration::from_secs(5))?;
    Ok(db)
}

pub fn has_table(db: &Connection, name: &str) -> rusqlite::Result<bool> {
    db.prepare_cached("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?")?
        .exists([name])
}

pub fn format(path: &Path) -> io::Result<Option<TranscriptFormat>> {
    let db = open(path).map_err(io::Error::other)?;
    let tables = [
        ("cursorDiskKV", TranscriptFormat::CursorDatabase),
        ("part", TranscriptFormat::OpencodeDatabase),
        ("session_message", TranscriptFormat::OpencodeDatabase),
    ];
    for (table, format) in tables {
        if has_table(&db, table).map_err(io::Error::other)? {
            return Ok(Some(format));
        }
    }
    Ok(None)
}

/// A column of JSON, stored as text or as a blob. Null if it is neither.
pub fn json_column(row: &Row, index: usize, unread: Unread) -> rusqlite::Result<Value> {
    Ok(match row.get_ref(index)? {
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
            json::parse(bytes, unread).unwrap_or_default()
        }
        ValueRef::Null | ValueRef::Integer(_) | ValueRef::Real(_) => Value::Null,
    })
}

pub fn write_ahead_log(database: &Path) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push("-wal");
    name.into()
}
