//! The runs in the notes ref: read from the local and the remote-tracking ref together, and
//! appended to the local one.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use rusqlite::{Row, params};

use super::notes::append_notes;
use super::run_index::{self, oid_at};
use super::{Move, Run, Snapshot};
use crate::cache::Cache;
use crate::error::{Code, Context, Result};
use crate::git::{Oid, Repo};
use crate::lesson::LessonId;

/// Every run that this clone knows of, indexed by lesson.
pub struct Runs {
    cache: Cache,
}

impl Runs {
    pub fn open(repo: &Repo) -> Result<Self> {
        Ok(Self { cache: run_index::open(repo)? })
    }

    /// A lesson's runs, newest first, each with the snapshot that it tested.
    pub fn of(&self, lesson: &LessonId) -> Result<Vec<(Oid, Run)>> {
        let sql = "SELECT snapshot, line FROM runs WHERE lesson = ?";
        let mut runs = self.select(sql, [lesson.key()])?;
        runs.sort_by_key(|(_, run)| Reverse((run.time, run.seq)));
        Ok(runs)
    }

    /// The runs of a claim on one snapshot.
    pub fn on(&self, lesson: &LessonId, claim: &str, snapshot: Oid) -> Result<Vec<Run>> {
        let runs = self.select(
            "SELECT snapshot, line FROM runs WHERE lesson = ? AND snapshot = ?",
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

    /// A line that both refs have counts once, and the order does not depend on which came first.
    fn select(&self, sql: &str, params: impl rusqlite::Params) -> Result<Vec<(Oid, Run)>> {
        let line = |row: &Row<'_>| Ok((oid_at(row, 0)?, row.get(1)?));
        let run = |(snapshot, line): (Oid, Vec<u8>)| {
            Ok((snapshot, serde_json::from_slice(&line).context(Code::Damaged, "unreadable run")?))
        };
        self.cache.read(|db| {
            let mut query = db.prepare_cached(sql)?;
            let lines = query.query_and_then(params, line)?.collect::<Result<BTreeSet<_>>>()?;
            lines.into_iter().map(run).collect()
        })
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
        links.push((run.lesson.as_str(), snapshot));
    }
    let summary: Vec<String> =
        runs.iter().map(|(_, run)| format!("{} {}", run.result, run.lesson)).collect();
    let message = format!("Record {}", crate::text::some_of(&summary, 3));
    append_notes(repo, &lock, &lines, &links, &message)
}
