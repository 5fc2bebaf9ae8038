//! What one work tree remembers between runs. Losing it loses only the episodes under way.

use std::fs;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::disk;
use crate::error::{Code, Context, Result};
use crate::fingerprint::digest;
use crate::git::Repo;
use crate::journal::CommandOutcome;
use crate::journal::recall::day;
use crate::learn::changes::WorkTreeChanges;
use crate::learn::note::unique;

const MOST_FAILING: usize = 32;
/// After this long, what has changed says little about a failure.
const GIVEN_UP_AFTER_SECONDS: i64 = 7 * 24 * 60 * 60;

#[derive(Default, Serialize, Deserialize)]
pub struct RunMemory {
    /// The work tree after the last run of any command.
    last: Option<WorkTreeChanges>,
    /// The oldest first.
    failing: Vec<FailingRun>,
}

#[derive(Serialize, Deserialize)]
struct FailingRun {
    /// A digest, since the command line is not redacted yet.
    command: i64,
    session: String,
    time: Timestamp,
    changes: WorkTreeChanges,
}

/// What a run follows on from.
pub struct EarlierRun {
    pub session: String,
    pub changes: Option<WorkTreeChanges>,
}

impl RunMemory {
    /// Remembers a run, after which the work tree was `after`.
    pub fn update(
        repo: &Repo,
        command: &str,
        outcome: CommandOutcome,
        after: WorkTreeChanges,
    ) -> Result<EarlierRun> {
        let work_tree = digest(&[&repo.root()?.to_string_lossy()]);
        let path = repo.state_dir().join(format!("runs-{work_tree:016x}.json"));
        let _lock = repo.lock()?;
        let stored = fs::read(&path).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let mut memory: Self = stored.unwrap_or_default();
        let earlier = memory.follow(digest(&[command]), outcome, after, Timestamp::now());

        let save = || disk::write_private(&path, &serde_json::to_vec(&memory)?);
        save().context(Code::Io, format_args!("cannot write {}", path.display()))?;
        Ok(earlier)
    }

    fn follow(
        &mut self,
        command: i64,
        outcome: CommandOutcome,
        after: WorkTreeChanges,
        now: Timestamp,
    ) -> EarlierRun {
        self.failing.retain(|it| now.as_second() - it.time.as_second() < GIVEN_UP_AFTER_SECONDS);
        let last = self.last.replace(after.clone());
        let failing = self.failing.extract_if(.., |it| it.command == command).next();
        let was_failing = failing.is_some();
        let earlier = match failing {
            Some(FailingRun { session, changes, .. }) => {
                EarlierRun { session, changes: Some(changes) }
            }
            None => {
                let session = match outcome {
                    CommandOutcome::Failed => format!("run-{}", unique()),
                    CommandOutcome::Passed | CommandOutcome::Unknown => {
                        format!("runs-{}", day(now))
                    }
                };
                EarlierRun { session, changes: last }
            }
        };
        let is_failing = match outcome {
            CommandOutcome::Failed => true,
            CommandOutcome::Passed => false,
            CommandOutcome::Unknown => was_failing,
        };
        if is_failing {
            let session = earlier.session.clone();
            self.failing.push(FailingRun { command, session, time: now, changes: after });
            self.failing.drain(..self.failing.len().saturating_sub(MOST_FAILING));
        }
        earlier
    }
}
