//! Every lesson, already parsed. Only the files that changed since the last command are read.

use std::collections::HashMap;

use rusqlite::{Connection, Params, Row, params};

use super::database::{Cache, CachePart, from_json, to_json};
use crate::error::{Code, Context, Result};
use crate::ledger::{File, Ledger, Reading};
use crate::lesson::{Lesson, LessonId, ParseError};
use crate::warning::Warning;

const PART: CachePart = CachePart {
    name: "lessons-6",
    schema: "
        CREATE TABLE files (
            path TEXT PRIMARY KEY, blob BLOB NOT NULL, key TEXT, id TEXT,
            is_enforced INTEGER NOT NULL, has_text_guards INTEGER NOT NULL,
            has_obligations INTEGER NOT NULL, has_commands INTEGER NOT NULL,
            deviates INTEGER NOT NULL,
            problem TEXT, front TEXT, body TEXT
        );
        CREATE INDEX by_key ON files (key);
        CREATE INDEX with_text_guards ON files (key) WHERE has_text_guards;
        CREATE INDEX with_obligations ON files (key) WHERE has_obligations;
        CREATE INDEX with_commands ON files (key) WHERE has_commands;
        CREATE INDEX deviating ON files (key) WHERE deviates;
        CREATE INDEX broken ON files (path) WHERE problem IS NOT NULL;",
};

/// Enough files to share among the cores, and few enough to hold in memory.
const READ_AT_ONCE: usize = 128;

/// Tells one text of a lesson from another: its blob's id, or else the text that stands in.
pub type Version = Vec<u8>;

pub struct Catalog {
    cache: Cache,
}

/// A lesson file that does not parse.
pub struct BrokenLesson {
    pub path: String,
    pub problem: ParseError,
    /// Whether an earlier version stands in for it.
    pub has_stand_in: bool,
    /// Whether any version is read, if only one with a misspelt key.
    is_read: bool,
}

/// A lesson of this repository that takes the place of one of a pack's.
#[derive(Clone, serde::Serialize)]
pub struct Deviation {
    pub lesson: LessonId,
    pub supersedes: LessonId,
}

impl Catalog {
    pub fn open(ledger: &Ledger) -> Result<Self> {
        Ok(Self { cache: Cache::of_ledger(ledger, &PART, |db| refresh(db, ledger))? })
    }

    /// Every lesson, retired ones too, sorted by id.
    pub fn all(&self) -> Result<Vec<Lesson>> {
        self.select("SELECT id, front, body FROM files WHERE front IS NOT NULL", [])
    }

    /// The lessons that a gate looks at, sorted by id, without their bodies.
    pub fn enforced(&self) -> Result<Vec<Lesson>> {
        self.standing("is_enforced")
    }

    /// Those of the [`Self::enforced`] that look at the text of files. The others are not parsed.
    pub fn with_text_guards(&self) -> Result<Vec<Lesson>> {
        self.standing("has_text_guards")
    }

    /// Those of the [`Self::enforced`] that have `together` or `acknowledge`.
    pub fn with_obligations(&self) -> Result<Vec<Lesson>> {
        self.standing("has_obligations")
    }

    /// The lessons that rule out shell commands, sorted by id, without their bodies.
    pub fn with_commands(&self) -> Result<Vec<Lesson>> {
        self.standing("has_commands")
    }

    /// The lessons for which `column` is true, but for those that were set aside.
    fn standing(&self, column: &str) -> Result<Vec<Lesson>> {
        let sql = format!("SELECT id, front, '' FROM files WHERE {column}");
        let mut lessons = self.select(&sql, [])?;
        if lessons.iter().any(|lesson| lesson.id.pack().is_some()) {
            let deviations = self.deviations()?;
            lessons.retain(|lesson| deviations.iter().all(|it| it.supersedes != lesson.id));
        }
        Ok(lessons)
    }

    /// The lessons of packs that this repository has set aside.
    pub fn deviations(&self) -> Result<Vec<Deviation>> {
        let lessons = self.select("SELECT id, front, '' FROM files WHERE deviates", [])?;
        Ok(lessons.iter().flat_map(deviations_of).collect())
    }

    /// Of two files with one id, which `lint` refuses, the first by path counts.
    pub fn get(&self, id: &LessonId) -> Result<Option<Lesson>> {
        let found = self.select(
            "SELECT id, front, body FROM files WHERE key = ? AND front IS NOT NULL ORDER BY path",
            [id.key()],
        )?;
        Ok(found.into_iter().next())
    }

    /// Every lesson's id, version and path. No lesson is read.
    pub fn versions(&self) -> Result<Vec<(String, Version, String)>> {
        let sql = "
            SELECT id, iif(problem IS NULL, blob, CAST(front || body AS BLOB)), min(path)
            FROM files WHERE front IS NOT NULL GROUP BY key";
        let entry = |row: &Row<'_>| Ok((row.get(0)?, row.get(1)?, row.get(2)?));
        self.cache.read(|db| db.prepare(sql)?.query_and_then([], entry)?.collect())
    }

    pub fn broken(&self) -> Result<Vec<BrokenLesson>> {
        self.cache.read(|db| {
            let mut query = db.prepare(
                "SELECT path, problem, front IS NOT NULL FROM \
                 files WHERE problem IS NOT NULL ORDER BY path",
            )?;
            let broken = |row: &Row<'_>| {
                let (problem, has_stand_in) = from_json(row, 1)?;
                Ok(BrokenLesson { path: row.get(0)?, problem, has_stand_in, is_read: row.get(2)? })
            };
            query.query_and_then([], broken)?.collect()
        })
    }

    fn select(&self, sql: &str, params: impl Params) -> Result<Vec<Lesson>> {
        let lesson = |row: &Row<'_>| {
            let id = row.get::<_, String>(0)?.parse().context(Code::Damaged, "unreadable row")?;
            Ok(Lesson { id, body: row.get(2)?, ..from_json(row, 1)? })
        };
        let mut lessons: Vec<Lesson> = self
            .cache
            .read(|db| db.prepare_cached(sql)?.query_and_then(params, lesson)?.collect())?;
        lessons.sort_by_cached_key(|lesson| lesson.id.key());
        Ok(lessons)
    }
}

impl BrokenLesson {
    /// The line that every reader prints about it.
    pub fn warning(&self) -> Warning {
        let error = self.problem.clone().at(&self.path);
        match (self.has_stand_in, self.is_read) {
            (true, _) => Warning::StandsIn(error),
            (false, true) => Warning::Skipped(error),
            (false, false) => Warning::LeftOut(error),
        }
    }
}

fn deviations_of(lesson: &Lesson) -> impl Iterator<Item = Deviation> {
    let set_aside = |id: &&LessonId| lesson.id.pack().is_none() && id.pack().is_some();
    let deviation = |id: &LessonId| Deviation { lesson: lesson.id.clone(), supersedes: id.clone() };
    lesson.supersedes.iter().filter(set_aside).map(deviation)
}

fn refresh(db: &Connection, ledger: &Ledger) -> Result<()> {
    db.execute("DELETE FROM files WHERE problem IS NOT NULL", [])?;
    let mut stored: HashMap<String, Vec<u8>> = db
        .prepare("SELECT path, blob FROM files")?
        .query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?
        .collect::<Result<_, _>>()?;
    let is_new = |file: &&File| stored.remove(&file.path).as_deref() != Some(file.blob.as_bytes());
    let new: Vec<&File> = ledger.files()?.iter().filter(is_new).collect();
    for files in new.chunks(READ_AT_ONCE) {
        for (file, reading) in files.iter().zip(ledger.read_each(files)?) {
            store(db, file, &reading)?;
        }
    }
    for path in stored.keys() {
        db.prepare_cached("DELETE FROM files WHERE path = ?")?.execute([path])?;
    }
    Ok(())
}

fn store(db: &Connection, file: &File, reading: &Reading) -> Result<()> {
    let lesson = reading.document.as_ref().map(|document| document.lesson());
    let live = lesson.filter(|lesson| lesson.retired.is_none());
    let sql = "REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    db.prepare_cached(sql)?.execute(params![
        file.path,
        file.blob.as_bytes(),
        lesson.map(|lesson| lesson.id.key()),
        lesson.map(|lesson| lesson.id.as_str()),
        live.is_some_and(Lesson::is_enforced),
        live.is_some_and(Lesson::has_text_guards),
        live.is_some_and(Lesson::has_obligations),
        live.is_some_and(|lesson| !lesson.commands.is_empty()),
        live.is_some_and(|lesson| deviations_of(lesson).next().is_some()),
        reading.problem.as_ref().map(|it| to_json(&(it, reading.has_stand_in))).transpose()?,
        lesson.map(to_json).transpose()?,
        lesson.map(|lesson| &lesson.body),
    ])?;
    Ok(())
}
