//! A memo of the guards that have proven themselves, so that no hook compiles them all again.

use rayon::prelude::*;
use rusqlite::{OptionalExtension, params};

use super::detector::Detector;
use super::needs::Needs;
use crate::cache::{Cache, CachePart, from_json, to_json};
use crate::error::Result;
use crate::fingerprint::digest;
use crate::git::Repo;

const PART: CachePart = CachePart {
    name: "guards-1",
    schema: "CREATE TABLE vetted (guard INTEGER PRIMARY KEY, needs TEXT NOT NULL);",
};

/// [`Detector::prove`] for each of `detectors`.
pub fn prove_each(repo: &Repo, detectors: &[Detector<'_>]) -> Result<Vec<Result<Needs>>> {
    if detectors.is_empty() {
        return Ok(Vec::new());
    }
    let key = |detector: &Detector<'_>| Ok(digest(&[&to_json(&detector.item)?]));
    let keys: Vec<i64> = detectors.iter().map(key).collect::<Result<_>>()?;
    // Another version has other grammars.
    let open = || {
        let forget = |db: &rusqlite::Connection| Ok(db.execute_batch("DELETE FROM vetted")?);
        Cache::open(repo, &PART, env!("CARGO_PKG_VERSION"), forget)
    };
    let known: Vec<Option<Needs>> = open()?
        .read(|db| {
            let mut query = db.prepare("SELECT needs FROM vetted WHERE guard = ?")?;
            let look_up =
                |key| query.query_row([key], |row| Ok(from_json(row, 0))).optional()?.transpose();
            keys.iter().map(look_up).collect()
        })
        .unwrap_or_else(|_| vec![None; keys.len()]);
    if known.iter().all(Option::is_some) {
        return Ok(known.into_iter().flatten().map(Ok).collect());
    }

    let prove = |(detector, known): (&Detector<'_>, Option<Needs>)| {
        known.map_or_else(|| detector.prove(), Ok)
    };
    let proofs: Vec<Result<Needs>> = detectors.par_iter().zip(known).map(prove).collect();
    // If the memo cannot be written, the next command only takes longer.
    let _ = open()?.write(|db| {
        let mut insert = db.prepare("INSERT OR IGNORE INTO vetted VALUES (?, ?)")?;
        for (key, needs) in keys.iter().zip(&proofs) {
            if let Ok(needs) = needs {
                insert.execute(params![key, to_json(needs)?])?;
            }
        }
        Ok(())
    });
    Ok(proofs)
}
