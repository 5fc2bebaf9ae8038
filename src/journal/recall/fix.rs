//! What was done between a command's failure and its next pass.

use jiff::Timestamp;
use rusqlite::params;
use serde::Serialize;

use crate::error::Result;
use crate::journal::event::{Body, CommandOutcome, EventKind};
use crate::journal::shell;
use crate::journal::store::{Journal, RecordedEvent, command_id};

/// The steps just before the pass are the likely fix, so only this many are read.
const MOST_STEPS: i64 = 50;

#[derive(Debug, Serialize)]
pub struct RecalledFix {
    /// The files that were edited.
    pub edited: Vec<String>,
    /// The other commands that passed, apart from those that only read.
    pub ran: Vec<String>,
    pub passed_seq: i64,
    pub passed_at: Timestamp,
}

impl RecalledFix {
    /// It passed with nothing done, as far as the journal knows.
    pub fn is_flaky(&self) -> bool {
        self.edited.is_empty() && self.ran.is_empty()
    }
}

/// `None` unless `failure` is a failed command that later passed in the same session.
pub fn fix_after(journal: &Journal, failure: &RecordedEvent) -> Result<Option<RecalledFix>> {
    let command = match &failure.event.body {
        Body::Command(command) if command.outcome == CommandOutcome::Failed => command,
        _ => return Ok(None),
    };
    let mut passes = journal.db.prepare_cached(
        "SELECT min(seq) FROM passes WHERE session = ? AND command = ? AND seq > ?",
    )?;
    let Some(pass) = passes
        .query_row([failure.session, command_id(&failure.event, command), failure.seq], |row| {
            row.get::<_, Option<i64>>(0)
        })?
    else {
        return Ok(None);
    };
    let mut fix = RecalledFix {
        edited: Vec::new(),
        ran: Vec::new(),
        passed_seq: pass,
        passed_at: journal.event(pass)?.event.time,
    };
    let mut steps = journal.db.prepare_cached(
        "SELECT seq, session, body FROM events WHERE session = ? AND kind = ? AND seq > ?
         AND seq < ? ORDER BY seq DESC LIMIT ?",
    )?;
    for kind in [EventKind::Edit, EventKind::Passed] {
        let steps = steps.query_map(
            params![failure.session, kind as i64, failure.seq, pass, MOST_STEPS],
            RecordedEvent::from_row,
        )?;
        for step in steps.collect::<Result<Vec<_>, _>>()?.into_iter().rev() {
            match step.event.body {
                Body::Edit { paths } => {
                    paths.into_iter().for_each(|path| add(&mut fix.edited, path))
                }
                Body::Command(other) if !shell::only_reads(&other.command) => {
                    add(&mut fix.ran, other.command)
                }
                _ => {}
            }
        }
    }
    Ok(Some(fix))
}

fn add(list: &mut Vec<String>, item: String) {
    if !list.contains(&item) {
        list.push(item);
    }
}
