//! What one work tree remembers between runs. Losing it loses only the episodes under way.

use std::fs;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::changes::Changes;
use crate::disk;
use crate::error::{Code, Context, Result};
use crate::fingerprint::digest;
use crate::git::Repo;
use crate::journal::Outcome;
use crate::journal::recall::day;
use crate::learn::note::unique;

const MOST_FAILING: usize = 32;
/// After this long, what has changed says little about a failure.
const GIVEN_UP_AFTER_SECONDS: i64 = 7 * 24 * 60 * 60;

#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    /// The work tree after the last run of any command.
    last: Option<Changes>,
    /// The oldest first.
    failing: Vec<Failing>,
}

#[derive(Serialize, Deserialize)]
struct Failing {
    /// A digest, since the command line is not redacted yet.
    command: i64,
    session: String,
    time: Timestamp,
    changes: Changes,
}

/// What a run follows on from.
pub struct Earlier {
    pub session: String,
    pub changes: Option<Changes>,
}

impl Memory {
    /// Remembers a run, after which the work tree was `after`.
    pub fn update(repo: &Repo, command: &str, outcome: Outcome, after: Changes) -> Result<Earlier> {
        let work_tree = digest(&[&repo.root()?.to_string_lossy()]);
        let path = repo.state_dir().join(format!("runs-{work_tree:016x}.json"));
        let _lock = repo.lock()?;
        let stored = fs::read(&path).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let mut memory: Self = stored.unwrap_or_default();
        let earlier = memory.follow(digest(&[command]), outcome, after, Timestamp::now());

        let save = || disk::replace(&path, &serde_json::to_vec(&memory)?, None);
        save().context(Code::Io, format_args!("cannot write {}", path.display()))?;
        Ok(earlier)
    }

    fn follow(
        &mut self,
        command: i64,
        outcome: Outcome,
        after: Changes,
        now: Timestamp,
    ) -> Earlier {
        self.failing.retain(|it| now.as_second() - it.time.as_second() < GIVEN_UP_AFTER_SECONDS);
        let last = self.last.replace(after.clone());
        let failing = self.failing.extract_if(.., |it| it.command == command).next();
        let was_failing = failing.is_some();
        let earlier = match failing {
            Some(Failing { session, changes, .. }) => Earlier { session, changes: Some(changes) },
            None => {
                let session = match outcome {
                    Outcome::Failed => format!("run-{}", unique()),
                    Outcome::Passed | Outcome::Unknown => format!("runs-{}", day(now)),
                };
                Earlier { session, changes: last }
            }
        };
        let is_failing = match outcome {
            Outcome::Failed => true,
            Outcome::Passed => false,
            Outcome::Unknown => was_failing,
        };
        if is_failing {
            let session = earlier.session.clone();
            self.failing.push(Failing { command, session, time: now, changes: after });
            self.failing.drain(..self.failing.len().saturating_sub(MOST_FAILING));
        }
        earlier
    }
}
