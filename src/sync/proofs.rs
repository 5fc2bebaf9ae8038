//! Sharing proofs. Notes merge by union of lines, so they never conflict and need no merge base.

use super::Synced;
use super::push::{Direction, Outgoing, push};
use crate::error::{Code, Result};
use crate::git::Repo;
use crate::ledger::{LedgerNames, local_proofs, move_local_proofs};
use crate::proof::{compact_notes, merge_notes};

/// A new clone takes some ten seconds to fetch this many commits of proofs.
const LONG_HISTORY: usize = 20_000;
/// What compacting leaves: the notes, and the snapshots.
const COMPACT_HISTORY: usize = 2;

pub(super) fn exchange(repo: &Repo, synced: &mut Synced) -> Result<()> {
    let tracking = LedgerNames::of(repo).tracking_notes();
    let pushed = push(repo, LedgerNames::NOTES, &tracking, Direction::Forwards, || {
        let lock = repo.lock()?;
        let (local, remote) = (local_proofs(repo)?, repo.resolve(&tracking)?);
        let joined = match (local, remote) {
            (None, None) => return Ok(None),
            (Some(only), None) | (None, Some(only)) => only,
            (Some(local), Some(remote)) => merge_notes(repo, local, remote)?,
        };
        if Some(joined) != local {
            move_local_proofs(repo, &lock, joined, "sync")?;
            let trees = (repo.tree_or_empty(local)?, repo.tree_of(joined)?);
            synced.proofs_received |= trees.0 != trees.1;
        }
        Ok((Some(joined) != remote).then_some(Outgoing { commit: joined, after: remote }))
    });
    synced.proofs_published |= pushed?.is_some();
    Ok(())
}

/// Replaces the history of the remote's proofs with one commit that has them all, and takes that
/// in. If a teammate publishes meanwhile, it starts again from their commit.
pub(super) fn compact(repo: &Repo, synced: &mut Synced) -> Result<()> {
    let (tracking, mut commits) = (LedgerNames::of(repo).tracking_notes(), 0);
    let pushed = push(repo, LedgerNames::NOTES, &tracking, Direction::InPlace, || {
        let Some(remote) = repo.resolve(&tracking)? else { return Ok(None) };
        commits = repo.commit_ids(&[remote])?.count();
        let commit = (commits > COMPACT_HISTORY).then(|| compact_notes(repo, remote));
        Ok(commit.transpose()?.map(|commit| Outgoing { commit, after: Some(remote) }))
    });
    let pushed = pushed.map_err(|error| match error.code {
        Code::Refused => error.hint(format!(
            "compacting takes leave to force-push {}; nothing was changed.",
            LedgerNames::NOTES
        )),
        _ => error,
    })?;
    synced.compacted = Some(if pushed.is_some() { commits } else { 0 });
    exchange(repo, synced)
}

/// Whether the remote's proofs have so much history that a new clone waits for it.
pub fn has_long_history(repo: &Repo) -> Result<bool> {
    let tip = repo.resolve(&LedgerNames::of(repo).tracking_notes())?;
    Ok(repo.commit_ids(tip.as_slice())?.nth(LONG_HISTORY).is_some())
}

/// Whether this clone has proofs that the remote lacked when it was last asked.
pub(super) fn are_unpublished(repo: &Repo) -> Result<bool> {
    match (local_proofs(repo)?, repo.resolve(&LedgerNames::of(repo).tracking_notes())?) {
        (Some(local), Some(remote)) => Ok(!repo.is_ancestor(local, remote)?),
        (local, _) => Ok(local.is_some()),
    }
}
