//! The errors that keep coming back in this repository.

use jiff::Timestamp;
use serde::Serialize;

use super::{RecallMatch, RecallQuery, describe, find, latest_fixed};
use crate::error::Result;
use crate::fingerprint::{LevelHash, fingerprints};
use crate::journal::event::Body;
use crate::journal::store::{Journal, seconds};

/// Errors are ranked over this many of the latest times that one led a session's failure.
/// What was fixed for good drops out, and the cost does not grow with the journal.
const LATEST: i64 = 2000;

#[derive(Debug, Serialize)]
pub struct Recurring {
    pub sessions: usize,
    pub occurrences: i64,
    pub last_seen: Timestamp,
    /// The latest time that it was fixed, or else the latest time that it was met.
    #[serde(flatten)]
    pub example: RecallMatch,
}

/// The errors that more than one session has met, the most common first.
pub fn recurring(
    journal: &Journal,
    since: Option<Timestamp>,
    limit: usize,
) -> Result<Vec<Recurring>> {
    let _snapshot = journal.db.unchecked_transaction()?;
    let mut common = journal.db.prepare(
        "SELECT print FROM (SELECT print, session, last FROM errors WHERE leading AND last >= ?
         ORDER BY last DESC LIMIT ?)
         GROUP BY print HAVING count(DISTINCT session) > 1
         ORDER BY count(DISTINCT session) DESC, max(last) DESC LIMIT ?",
    )?;
    let values = [
        since.map_or(i64::MIN, Timestamp::as_second),
        LATEST,
        i64::try_from(limit).unwrap_or(i64::MAX),
    ];
    let mut errors = Vec::new();
    for print in common.query_map(values, |row| row.get(0).map(LevelHash))? {
        let print = print?;
        let hits = find::by_print(journal, print, since)?;
        let Some(latest) = hits.first() else { continue };
        let Body::Command(failure) = journal.event(latest.last_seq)?.event.body else { continue };
        let Some(error) =
            fingerprints(&failure.output).into_iter().find(|error| error.anywhere() == print)
        else {
            continue;
        };
        let example = match latest_fixed(journal, &hits, &error)? {
            Some(fixed) => fixed,
            None => describe(journal, latest, Some(&error), &RecallQuery::default())?,
        };
        errors.push(Recurring {
            sessions: find::sessions_in(&hits),
            occurrences: hits.iter().map(|hit| hit.times).sum(),
            last_seen: seconds(latest.last),
            example,
        });
    }
    errors.sort_by_key(|error| std::cmp::Reverse(error.sessions));
    Ok(errors)
}
