//! The journal's rates before a date, and from then on.

use jiff::Timestamp;
use serde::Serialize;

use super::{ENOUGH, tally};
use crate::error::Result;
use crate::git::Repo;
use crate::journal::store::Journal;

#[derive(Serialize)]
pub struct SplitRates {
    pub date: Timestamp,
    pub before: Rates,
    pub after: Rates,
}

/// A rate is `None` where there is too little to tell.
#[derive(Default, Serialize)]
pub struct Rates {
    pub sessions: u64,
    pub failed_share: Option<f64>,
    pub recurring_per_100_sessions: Option<f64>,
    pub checked_share: Option<f64>,
}

/// `None` if this clone has no journal.
pub fn split_at(repo: &Repo, date: Timestamp) -> Result<Option<SplitRates>> {
    const AFTER: &str = "after";
    let Some(journal) = Journal::open(repo)? else { return Ok(None) };
    let mut split = SplitRates { date, before: Rates::default(), after: Rates::default() };
    for group in
        tally(&journal, None, &|_, event| if event.time < date { "before" } else { AFTER }.into())?
    {
        let is_enough = group.sessions >= ENOUGH && group.shell_commands > 0;
        let side = if group.name == AFTER { &mut split.after } else { &mut split.before };
        *side = Rates {
            sessions: group.sessions,
            failed_share: is_enough
                .then(|| group.failed_commands as f64 / group.shell_commands as f64),
            recurring_per_100_sessions: group.recurring_per_100_sessions,
            checked_share: group.checked_share,
        };
    }
    Ok(Some(split))
}
