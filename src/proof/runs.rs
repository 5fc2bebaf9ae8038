//! The runs in the notes ref: read from the local and the remote-tracking ref together, and
//! appended to the local one.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;
use rusqlite::{Connection, Row, params};

use super::{Move, Run, Snapshot, asked};
use crate::cache::{Cache, CachePart};
use crate::error::{Code, Context, Error, Result};
use crate::git::{Mode, Oid, Repo, WriteLock};
use crate::ledger::{fetched_proofs, local_proofs, move_local_proofs};
use crate::lesson::LessonId;

/// Some 400,000 runs on one snapshot.
const MAX_NOTE_BYTES: usize = 64 << 20;

const PART: CachePart = CachePart {
    name: "runs-2",
    schema: "
        CREATE TABLE notes (snapshot BLOB, note BLOB, PRIMARY KEY (snapshot, note)) WITHOUT ROWID;
        CREATE TABLE runs (
            lesson TEXT, snapshot BLOB, line BLOB, note BLOB, PRIMARY KEY (lesson, snapshot, line, note)
        ) WITHOUT ROWID;
        CREATE INDEX by_note ON runs (note);
        CREATE TABLE moves (lesson TEXT, old TEXT, new TEXT, note BLOB);",
};

/// Every run that this clone knows of, indexed by lesson.
pub struct Runs {
    cache: Cache,
}

impl Runs {
    pub fn open(repo: &Repo) -> Result<Self> {
        let (local, remote) = tips(repo)?;
        let mut trees = local
            .into_iter()
            .chain(remote)
            .map(|tip| repo.tree_of(tip))
            .collect::<Result<Vec<_>>>()?;
        trees.dedup();
        let stamp: Vec<String> = trees.iter().map(Oid::to_string).collect();
        Ok(Self {
            cache: Cache::open(repo, &PART, &stamp.join(" "), |db| refresh(db, repo, &trees))?,
        })
    }

    /// A lesson's runs, newest first, each with the snapshot that it tested.
    pub fn of(&self, lesson: &LessonId) -> Result<Vec<(Oid, Run)>> {
        let sql = "SELECT DISTINCT snapshot, line FROM runs WHERE lesson = ?";
        let mut runs = self.select(sql, [lesson.key()])?;
        runs.sort_by_key(|(_, run)| Reverse((run.time, run.seq)));
        Ok(runs)
    }

    /// The runs of a claim on one snapshot.
    pub fn on(&self, lesson: &LessonId, claim: &str, snapshot: Oid) -> Result<Vec<Run>> {
        let runs = self.select(
            "SELECT DISTINCT snapshot, line FROM runs WHERE lesson = ? AND snapshot = ?",
            params![lesson.key(), snapshot.as_bytes()],
        )?;
        Ok(runs.into_iter().map(|(_, run)| run).filter(|run| run.claim == claim).collect())
    }

    /// The renames that any run has followed, by the key of its lesson.
    pub fn moves(&self) -> Result<HashMap<String, Vec<Move>>> {
        self.cache.read(|db| {
            let mut moves: HashMap<String, Vec<Move>> = HashMap::new();
            let mut query =
                db.prepare("SELECT DISTINCT lesson, old, new FROM moves ORDER BY 2, 3")?;
            let mut rows = query.query([])?;
            while let Some(row) = rows.next()? {
                let moved = Move { from: row.get(1)?, to: row.get(2)? };
                moves.entry(row.get(0)?).or_default().push(moved);
            }
            Ok(moves)
        })
    }

    fn select(&self, sql: &str, params: impl rusqlite::Params) -> Result<Vec<(Oid, Run)>> {
        let run = |row: &Row<'_>| {
            let run =
                serde_json::from_slice(bytes(row, 1)?).context(Code::Damaged, "unreadable run")?;
            Ok((oid(row, 0)?, run))
        };
        self.cache.read(|db| db.prepare_cached(sql)?.query_and_then(params, run)?.collect())
    }
}

/// Stores runs in one commit, each after those that are known.
pub(super) fn append(repo: &Repo, runs: &[(Snapshot, Run)]) -> Result<()> {
    let lock = repo.lock()?;
    let known = Runs::open(repo)?;
    let mut lines: HashMap<Oid, Vec<u8>> = HashMap::new();
    let mut links = Vec::new();
    for (snapshot, run) in runs {
        let snapshot = repo.write_blob(&snapshot.to_blob())?;
        let earlier = known.on(&run.lesson, &run.claim, snapshot)?;
        let note = lines.entry(snapshot).or_default();
        serde_json::to_writer(&mut *note, &run.after(&earlier))
            .context(Code::Io, "cannot write a run")?;
        note.push(b'\n');
        // This keeps the blob reachable. The path is fixed because git picks deltas by path.
        links.push((format!("snapshots/{}", run.lesson), snapshot));
    }
    let summary: Vec<String> =
        runs.iter().map(|(_, run)| format!("{} {}", run.result, run.lesson)).collect();
    let message = format!("Record {}", crate::text::some_of(&summary, 3));
    append_notes(repo, &lock, &lines, links, &message)
}

/// Adds `lines` to the notes on their blobs, and `links` to those blobs, in one commit.
pub fn append_notes(
    repo: &Repo,
    lock: &WriteLock,
    lines: &HashMap<Oid, Vec<u8>>,
    links: Vec<(String, Oid)>,
    message: &str,
) -> Result<()> {
    asked::before_first_run(repo)?;
    let (local, remote) = tips(repo)?;
    let parent = match (local, remote) {
        (Some(local), Some(remote)) if repo.is_ancestor(local, remote)? => Some(remote),
        _ => local.or(remote),
    };
    let tree = repo.tree_or_empty(parent)?;
    let snapshots: Vec<Oid> = lines.keys().copied().collect();
    let tree = repo
        .edit_notes(tree, &snapshots, |snapshot, note| union_of_lines([note, &lines[&snapshot]]))?;
    let links = links.into_iter().map(|(path, blob)| (path, Some((Mode::File, blob))));
    let commit = repo.write_commit(repo.edit_tree(tree, links)?, parent.as_slice(), message)?;
    move_local_proofs(repo, lock, commit, message)
}

/// The lines of the note on `object`, here and on the remote.
pub fn note_on(repo: &Repo, object: Oid) -> Result<Vec<u8>> {
    let (local, remote) = tips(repo)?;
    let notes = local.into_iter().chain(remote).map(|tip| repo.note_in(repo.tree_of(tip)?, object));
    Ok(union_of_lines(notes.collect::<Result<Vec<_>>>()?.iter().map(Vec::as_slice)))
}

/// Every line of the notes once, in the order first met. This is how notes merge.
pub fn union_of_lines<'a>(notes: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut seen = HashSet::new();
    let lines = notes
        .into_iter()
        .flat_map(|note| note.split_str("\n"))
        .filter(|line| !line.is_empty() && seen.insert(*line));
    lines.flat_map(|line| [line, b"\n"]).flatten().copied().collect()
}

fn tips(repo: &Repo) -> Result<(Option<Oid>, Option<Oid>)> {
    Ok((local_proofs(repo)?, fetched_proofs(repo)?))
}

fn refresh(db: &Connection, repo: &Repo, trees: &[Oid]) -> Result<()> {
    let mut current = HashSet::new();
    for tree in trees {
        current.extend(repo.notes_in(*tree)?);
    }
    let stored: HashSet<(Oid, Oid)> = db
        .prepare("SELECT snapshot, note FROM notes")?
        .query_and_then([], |row| Ok((oid(row, 0)?, oid(row, 1)?)))?
        .collect::<Result<_>>()?;

    for (snapshot, note) in stored.difference(&current) {
        let key = [snapshot.as_bytes(), note.as_bytes()];
        db.prepare_cached("DELETE FROM notes WHERE snapshot = ? AND note = ?")?.execute(key)?;
        db.prepare_cached("DELETE FROM runs WHERE snapshot = ? AND note = ?")?.execute(key)?;
        db.prepare_cached("DELETE FROM moves WHERE note = ?")?.execute([note.as_bytes()])?;
    }
    for (snapshot, note) in current.difference(&stored) {
        db.prepare_cached("INSERT INTO notes VALUES (?, ?)")?
            .execute([snapshot.as_bytes(), note.as_bytes()])?;
        for line in read_note(repo, *note)?.lines() {
            if let Some(run) = Run::parse(line) {
                let row = params![run.lesson.key(), snapshot.as_bytes(), line, note.as_bytes()];
                db.prepare_cached("INSERT OR IGNORE INTO runs VALUES (?, ?, ?, ?)")?
                    .execute(row)?;
                for Move { from, to } in &run.origin.moves {
                    let row = params![run.lesson.key(), from, to, note.as_bytes()];
                    db.prepare_cached("INSERT INTO moves VALUES (?, ?, ?, ?)")?.execute(row)?;
                }
            }
        }
    }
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

fn bytes<'a>(row: &'a Row<'_>, column: usize) -> Result<&'a [u8]> {
    row.get_ref(column)?.as_blob().context(Code::Damaged, "unreadable run")
}

fn oid(row: &Row<'_>, column: usize) -> Result<Oid> {
    Oid::try_from(bytes(row, column)?).context(Code::Damaged, "unreadable run")
}
