//! For each word, path, error and link, the lessons that have it. Only the lessons that changed
//! since the last command are filed again.

use std::collections::{HashMap, HashSet};

use rusqlite::{Connection, OptionalExtension, Row, params};

use super::filing::{Filing, IndexKey};
use crate::cache::{Cache, CachePart, Catalog, Version};
use crate::error::{Code, Context, Result};
use crate::ledger::{Ledger, is_imported};
use crate::lesson::LessonId;

/// Raise the number when `words` or `filing` would give a lesson other keys.
const PART: CachePart = CachePart {
    name: "postings-3",
    schema: "
        CREATE TABLE docs (
            doc INTEGER PRIMARY KEY, id TEXT, version BLOB, path TEXT, length INTEGER
        );
        CREATE TABLE keys_of (doc INTEGER PRIMARY KEY, keys TEXT NOT NULL);
        CREATE TABLE lists (key TEXT PRIMARY KEY, postings BLOB NOT NULL) WITHOUT ROWID;
        CREATE TABLE totals (lessons INTEGER, mean_length REAL, docs INTEGER);",
};

/// No key holds this, so it can join them.
const BETWEEN_KEYS: char = '\u{1f}';

/// A lesson's number in this index. Numbers are small, so they can index a list.
pub type Doc = usize;

/// One lesson under one key.
#[derive(Clone, Copy)]
pub struct Posting {
    doc: u32,
    /// How often the lesson has the key, each time weighted by its field.
    pub count: u16,
    /// The sum of the lesson's counts, kept here so that ranking reads nothing else.
    pub length: u16,
}

#[derive(Clone, Copy)]
pub struct Totals {
    pub lessons: u32,
    pub mean_length: f32,
    /// Every [`Doc`] is below this.
    pub docs: Doc,
}

pub struct Postings {
    cache: Cache,
}

impl Postings {
    pub fn open(ledger: &Ledger, catalog: &Catalog) -> Result<Self> {
        Ok(Self { cache: Cache::of_ledger(ledger, &PART, |db| refresh(db, catalog))? })
    }

    pub fn totals(&self) -> Result<Totals> {
        let totals = |row: &Row<'_>| {
            Ok(Totals { lessons: row.get(0)?, mean_length: row.get(1)?, docs: doc_at(row, 2)? })
        };
        self.cache.read(|db| Ok(db.query_row("SELECT * FROM totals", [], totals)?))
    }

    pub fn under(&self, key: &IndexKey) -> Result<Vec<Posting>> {
        self.cache.read(|db| list(db, key.as_str()))
    }

    /// Every key that starts as `start` does, as the rest of it, with its lessons.
    pub fn starting_with(&self, start: &IndexKey) -> Result<Vec<(String, Vec<Posting>)>> {
        let sql = "
            SELECT substr(key, length(?1) + 1), postings FROM lists
            WHERE key >= ?1 AND key < ?1 || char(1114111)";
        let entry = |row: &Row<'_>| Ok((row.get(0)?, decode(&row.get::<_, Vec<u8>>(1)?)));
        self.cache
            .read(|db| db.prepare_cached(sql)?.query_and_then([start.as_str()], entry)?.collect())
    }

    pub fn id(&self, doc: Doc) -> Result<LessonId> {
        self.cache.read(|db| {
            let mut query = db.prepare_cached("SELECT id FROM docs WHERE doc = ?")?;
            let id: String = query.query_row([doc as u32], |row| row.get(0))?;
            id.parse().context(Code::Damaged, "unreadable row")
        })
    }

    /// Every lesson, by what tells one text of it from another.
    #[cfg(feature = "semantic")]
    pub fn versions(&self) -> Result<Vec<(Doc, Version)>> {
        let entry = |row: &Row<'_>| Ok((doc_at(row, 0)?, row.get(1)?));
        self.cache.read(|db| {
            db.prepare("SELECT doc, version FROM docs")?.query_and_then([], entry)?.collect()
        })
    }
}

impl Totals {
    /// As they would be if the ledger lacked the lessons of `list`.
    pub fn without(self, list: &[Posting]) -> Self {
        let lessons = self.lessons.saturating_sub(list.len() as u32);
        let length = self.mean_length * self.lessons as f32
            - list.iter().map(|posting| f32::from(posting.length)).sum::<f32>();
        Self { lessons, mean_length: length / lessons.max(1) as f32, ..self }
    }
}

impl Posting {
    pub fn doc(self) -> Doc {
        self.doc as Doc
    }
}

fn doc_at(row: &Row<'_>, column: usize) -> rusqlite::Result<Doc> {
    row.get::<_, u32>(column).map(|doc| doc as Doc)
}

fn refresh(db: &Connection, catalog: &Catalog) -> Result<()> {
    let mut outdated: HashMap<(String, Version, String), u32> = db
        .prepare("SELECT id, version, path, doc FROM docs")?
        .query_map([], |row| Ok(((row.get(0)?, row.get(1)?, row.get(2)?), row.get(3)?)))?
        .collect::<Result<_, _>>()?;
    let is_first = outdated.is_empty();
    let mut new = catalog.versions()?;
    new.retain(|current| outdated.remove(current).is_none());

    let mut change = PostingsEdit::default();
    for doc in outdated.into_values() {
        change.remove(db, doc)?;
    }
    for (id, version, path) in new {
        if let Some(lesson) = catalog.get(&id.parse()?)? {
            let counts = change.filing.count(&lesson, is_imported(&path));
            change.add(db, (&id, &version, &path), &counts)?;
        }
    }
    change.write(db, is_first)?;
    Ok(db.execute_batch(
        "DELETE FROM totals;
         INSERT INTO totals
         SELECT count(*), ifnull(avg(length), 0), ifnull(max(doc), 0) + 1 FROM docs",
    )?)
}

/// Gathers what happens to each list, so that each is rewritten once.
#[derive(Default)]
struct PostingsEdit {
    filing: Filing,
    removed: HashSet<u32>,
    /// For each key that is touched, by its number in `filing`.
    added: Vec<Vec<Posting>>,
}

impl PostingsEdit {
    fn remove(&mut self, db: &Connection, doc: u32) -> Result<()> {
        db.prepare_cached("DELETE FROM docs WHERE doc = ?")?.execute([doc])?;
        let mut take_keys =
            db.prepare_cached("DELETE FROM keys_of WHERE doc = ? RETURNING keys")?;
        let keys: String = take_keys.query_row([doc], |row| row.get(0))?;
        for key in keys.split_terminator(BETWEEN_KEYS) {
            self.filing.number(key);
        }
        self.removed.insert(doc);
        Ok(())
    }

    fn add(
        &mut self,
        db: &Connection,
        (id, version, path): (&str, &Version, &str),
        counts: &[(usize, u16)],
    ) -> Result<()> {
        let length = counts.iter().fold(0, |sum: u16, (_, count)| sum.saturating_add(*count));
        let mut insert = db.prepare_cached("INSERT INTO docs VALUES (NULL, ?, ?, ?, ?)")?;
        let doc = insert.insert(params![id, version, path, length])? as u32;
        self.added.resize(self.filing.keys().len(), Vec::new());
        let mut keys = String::new();
        for &(key, count) in counts {
            self.added[key].push(Posting { doc, count, length });
            keys.push_str(&self.filing.keys()[key]);
            keys.push(BETWEEN_KEYS);
        }
        db.prepare_cached("INSERT INTO keys_of VALUES (?, ?)")?.execute(params![doc, keys])?;
        Ok(())
    }

    fn write(mut self, db: &Connection, is_first: bool) -> Result<()> {
        self.added.resize(self.filing.keys().len(), Vec::new());
        let mut touched: Vec<_> = self.filing.keys().iter().zip(self.added).collect();
        // SQLite writes fewer pages when keys come in order.
        touched.sort_unstable_by_key(|(key, _)| *key);
        for (key, added) in touched {
            let mut postings = if is_first { Vec::new() } else { list(db, key)? };
            postings.retain(|posting| !self.removed.contains(&posting.doc));
            postings.extend(added);
            if postings.is_empty() {
                db.prepare_cached("DELETE FROM lists WHERE key = ?")?.execute([key])?;
            } else {
                db.prepare_cached("REPLACE INTO lists VALUES (?, ?)")?
                    .execute(params![key, encode(&postings)])?;
            }
        }
        Ok(())
    }
}

fn list(db: &Connection, key: &str) -> Result<Vec<Posting>> {
    let mut query = db.prepare_cached("SELECT postings FROM lists WHERE key = ?")?;
    let bytes: Option<Vec<u8>> = query.query_row([key], |row| row.get(0)).optional()?;
    Ok(decode(&bytes.unwrap_or_default()))
}

fn encode(postings: &[Posting]) -> Vec<u8> {
    let pack = |posting: &Posting| {
        u64::from(posting.doc) << 32 | u64::from(posting.count) << 16 | u64::from(posting.length)
    };
    postings.iter().map(pack).flat_map(u64::to_le_bytes).collect()
}

fn decode(bytes: &[u8]) -> Vec<Posting> {
    let unpack = |bits: u64| Posting {
        doc: (bits >> 32) as u32,
        count: (bits >> 16) as u16,
        length: bits as u16,
    };
    bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).map(unpack).collect()
}
