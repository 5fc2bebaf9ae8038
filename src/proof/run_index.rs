//! Keeping the index of runs up to date with the notes.
//!
//! The index is made of shards, and each remembers which trees it was read from. So a new run costs
//! one shard, however many runs there are, and an index that was interrupted goes on from there.

use std::collections::HashMap;
use std::time::Instant;

use bstr::ByteSlice;
use once_cell::unsync::OnceCell;
use rusqlite::{Connection, Row, params};

use super::{Move, Run, notes};
use crate::cache::{Cache, CachePart, Refreshed};
use crate::error::{Code, Context, Error, Result};
use crate::git::{NoteShard, Oid, Repo};

/// Some 400,000 runs on one snapshot.
const MAX_NOTE_BYTES: usize = 64 << 20;

const PART: CachePart = CachePart {
    name: "runs-3",
    schema: "
        CREATE TABLE shards (name TEXT PRIMARY KEY, source BLOB) WITHOUT ROWID;
        CREATE TABLE notes (note INTEGER PRIMARY KEY, shard TEXT, snapshot BLOB, blob BLOB);
        CREATE INDEX by_shard ON notes (shard);
        CREATE TABLE runs (note INTEGER, lesson TEXT, snapshot BLOB, line BLOB);
        CREATE INDEX by_note ON runs (note);
        CREATE INDEX by_lesson ON runs (lesson, snapshot);
        CREATE TABLE moves (
            note INTEGER, lesson TEXT, old TEXT, new TEXT, PRIMARY KEY (note, lesson, old, new)
        ) WITHOUT ROWID;",
};

/// Opens the index of this clone's runs and the remote's.
pub(super) fn open(repo: &Repo) -> Result<Cache> {
    let mut trees = notes::tips(repo)?.map(|tip| repo.tree_of(tip)).collect::<Result<Vec<_>>>()?;
    trees.dedup();
    let stamp: Vec<String> = trees.iter().map(Oid::to_string).collect();
    let reader = OnceCell::new();
    Cache::open_in_steps(repo, &PART, &stamp.join(" "), |db, until| {
        refresh(db, reader.get_or_try_init(|| repo.for_many_reads())?, &trees, until)
    })
}

fn refresh(db: &Connection, repo: &Repo, trees: &[Oid], until: Instant) -> Result<Refreshed> {
    // New rows fall all over `by_lesson`, which SQLite's usual 2 MB cannot hold.
    db.execute_batch("PRAGMA cache_size = -32000")?;
    let mut sources: HashMap<String, Vec<u8>> = db
        .prepare("SELECT name, source FROM shards")?
        .query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?
        .collect::<Result<_, _>>()?;
    let mut shards = repo.note_shards(trees)?;
    let all = shards.len();
    shards.retain(|name, shard| sources.remove(name) != Some(shard.source()));
    shards.extend(sources.into_keys().map(|gone| (gone, NoteShard::default())));

    while let Some((name, shard)) = shards.pop_first() {
        refresh_shard(db, repo, &name, &shard)?;
        if !shards.is_empty() && Instant::now() >= until {
            let done = 100 * all.saturating_sub(shards.len()) / all.max(1);
            repo.report_progress(&format!("Indexing the proofs: {done}%"));
            return Ok(Refreshed::InPart);
        }
    }
    Ok(Refreshed::Wholly)
}

fn refresh_shard(db: &Connection, repo: &Repo, name: &str, shard: &NoteShard) -> Result<()> {
    let mut new = repo.notes_of(shard)?;
    let mut stored: Vec<(i64, (Oid, Oid))> = db
        .prepare_cached("SELECT note, snapshot, blob FROM notes WHERE shard = ?")?
        .query_and_then([name], |row| Ok((row.get(0)?, (oid_at(row, 1)?, oid_at(row, 2)?))))?
        .collect::<Result<_>>()?;
    stored.retain(|(_, note)| !new.remove(note));
    for (gone, _) in stored {
        for table in ["notes", "runs", "moves"] {
            db.prepare_cached(&format!("DELETE FROM {table} WHERE note = ?"))?.execute([gone])?;
        }
    }

    let mut add_note = db.prepare_cached("INSERT INTO notes VALUES (NULL, ?, ?, ?)")?;
    let mut add_run = db.prepare_cached("INSERT INTO runs VALUES (?, ?, ?, ?)")?;
    let mut add_move = db.prepare_cached("INSERT OR IGNORE INTO moves VALUES (?, ?, ?, ?)")?;
    for (snapshot, blob) in new {
        let note = add_note.insert(params![name, snapshot.as_bytes(), blob.as_bytes()])?;
        for line in read_note(repo, blob)?.lines() {
            let Some(run) = Run::parse(line) else { continue };
            let lesson = run.lesson.key();
            add_run.execute(params![note, lesson, snapshot.as_bytes(), line])?;
            for Move { from, to } in &run.origin.moves {
                add_move.execute(params![note, lesson, from, to])?;
            }
        }
    }
    match shard.source() {
        source if source.is_empty() => db.execute("DELETE FROM shards WHERE name = ?", [name])?,
        source => db.execute("REPLACE INTO shards VALUES (?, ?)", params![name, source])?,
    };
    Ok(())
}

/// Leaving a note out could hide a failure, so one that is too large is an error.
fn read_note(repo: &Repo, note: Oid) -> Result<Vec<u8>> {
    repo.blob_within(note, MAX_NOTE_BYTES)?.ok_or_else(|| {
        let message = format!("the note {note} is larger than {} MiB", MAX_NOTE_BYTES >> 20);
        Error::new(Code::TooLarge, message)
            .hint("find it with `git notes --ref=lessons list`, and remove it.")
    })
}

pub(super) fn oid_at(row: &Row<'_>, column: usize) -> Result<Oid> {
    let bytes = row.get_ref(column)?.as_blob().context(Code::Damaged, "unreadable run")?;
    Oid::try_from(bytes).context(Code::Damaged, "unreadable run")
}
