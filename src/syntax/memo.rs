//! What earlier commands found in each version of a file, so that only changed files are parsed.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use bstr::{BStr, ByteSlice};

use super::{FileFormat, LANGUAGES, Lookup};
use crate::cache::{Cache, CachePart};
use crate::error::{Code, Context, Result};
use crate::git::{Files, Mode, Oid, Repo};

const PART: CachePart = CachePart {
    name: "symbols-2",
    schema: "CREATE TABLE seen (question TEXT NOT NULL UNIQUE, answer TEXT NOT NULL);",
};
/// Another version may have other grammars.
const STAMP: &str = env!("CARGO_PKG_VERSION");
/// The oldest answers are forgotten, which keeps reading them all quick.
const MOST_ANSWERS: usize = 5000;

/// Looks symbols up. What it learns is stored when it is dropped.
pub struct Symbols<'r> {
    repo: &'r Repo,
    /// Answers as JSON, by question.
    stored: OnceCell<HashMap<String, String>>,
    learnt: RefCell<HashMap<String, Lookup>>,
}

impl<'r> Symbols<'r> {
    pub fn new(repo: &'r Repo) -> Self {
        Self { repo, stored: OnceCell::new(), learnt: RefCell::default() }
    }

    /// Finds `symbol` in one version of one of `files`, which is read only if need be.
    pub fn look_up(
        &self,
        files: &Files<'_>,
        path: &BStr,
        (mode, blob): (Mode, Oid),
        symbol: &str,
    ) -> Result<Lookup> {
        let Some(format) = FileFormat::of(&path.to_str_lossy()).filter(|_| mode.is_file()) else {
            let why = format!("symbols are found only in plain files of {LANGUAGES}");
            return Ok(Lookup::Unsupported { why });
        };
        let question = format!("{blob} {format:?} {symbol}");
        let stored = self.stored.get_or_init(|| self.load().unwrap_or_default());
        let known = stored.get(&question).and_then(|answer| serde_json::from_str(answer).ok());
        if let Some(answer) = known.or_else(|| self.learnt.borrow().get(&question).cloned()) {
            return Ok(answer);
        }
        let answer =
            format.look_up(&files.read(path, blob)?, symbol).map_err(|error| error.about(path))?;
        self.learnt.borrow_mut().insert(question, answer.clone());
        Ok(answer)
    }

    fn open(&self) -> Result<Cache> {
        Cache::open(self.repo, &PART, STAMP, |db| Ok(db.execute_batch("DELETE FROM seen")?))
    }

    fn load(&self) -> Result<HashMap<String, String>> {
        self.open()?.read(|db| {
            let mut query = db.prepare("SELECT question, answer FROM seen")?;
            query.query_and_then([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
        })
    }

    fn store(&self, learnt: &HashMap<String, Lookup>) -> Result<()> {
        self.open()?.write(|db| {
            for (question, answer) in learnt {
                let answer = serde_json::to_string(answer).context(Code::Io, question)?;
                db.prepare_cached("REPLACE INTO seen VALUES (?, ?)")?
                    .execute([question, &answer])?;
            }
            let newest = "(SELECT max(rowid) FROM seen)";
            Ok(db.execute_batch(&format!(
                "DELETE FROM seen WHERE rowid <= {newest} - {MOST_ANSWERS}"
            ))?)
        })
    }
}

impl Drop for Symbols<'_> {
    fn drop(&mut self) {
        let learnt = self.learnt.take();
        if !learnt.is_empty() {
            // If this fails, the next command parses the files again.
            let _ = self.store(&learnt);
        }
    }
}
