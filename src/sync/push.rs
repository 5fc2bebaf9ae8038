//! Pushing one ref, and trying again when a teammate got there first.

use super::fetch;
use crate::error::{Code, Error, Result};
use crate::git::{Oid, PushAnswer, Repo};
use crate::ledger::LedgerNames;

/// Each lost race is someone else's win, so this many people can sync at the same instant.
const ATTEMPTS: usize = 16;

/// A commit that is ready to be pushed, and the remote's tip that it follows.
#[derive(Clone, Copy)]
pub(super) struct Outgoing {
    pub commit: Oid,
    pub after: Option<Oid>,
}

/// How a ref moves from the remote's tip.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Forwards,
    /// To a commit that takes its place, unless someone has moved it meanwhile.
    InPlace,
}

/// Pushes what `prepare` gives to the remote's ref `name`, and returns what was pushed. After a
/// lost race it fetches and prepares again.
pub(super) fn push(
    repo: &Repo,
    name: &str,
    tracking: &str,
    direction: Direction,
    mut prepare: impl FnMut() -> Result<Option<Outgoing>>,
) -> Result<Option<Outgoing>> {
    let remote = LedgerNames::of(repo).remote;
    for _ in 0..ATTEMPTS {
        let Some(outgoing) = prepare()? else { return Ok(None) };
        let replacing = outgoing.after.filter(|_| direction == Direction::InPlace);
        match repo.push(&remote, outgoing.commit, name, replacing)? {
            PushAnswer::Accepted => {
                // Git leaves the tracking ref alone unless a configured refspec covers it.
                let lock = repo.lock()?;
                if repo.resolve(tracking)? == outgoing.after {
                    repo.set_ref(&lock, tracking, outgoing.commit, "push")?;
                }
                return Ok(Some(outgoing));
            }
            PushAnswer::Refused { reason, was_busy } => {
                fetch(repo)?;
                if repo.resolve(tracking)? == outgoing.after && !was_busy {
                    return Err(Error::new(
                        Code::Refused,
                        format!("{remote} refused {name}: {reason}"),
                    ));
                }
            }
        }
    }
    Err(Error::new(
        Code::Conflict,
        format!("{name} on {remote} was busy {ATTEMPTS} times in a row"),
    )
    .hint("run `git lessons sync` again."))
}
