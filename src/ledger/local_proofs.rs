//! Where this clone keeps its own proofs.
//!
//! That is the notes ref. But many clones fetch `+refs/notes/*:refs/notes/*`, which resets that ref
//! to the remote's. In those, a second ref that no fetch touches is the one that counts.

use super::LedgerNames;
use crate::error::Result;
use crate::git::{Oid, Repo, WriteLock};

const SHELTER: &str = "refs/lessons/proofs";

pub fn local_proofs(repo: &Repo) -> Result<Option<Oid>> {
    Ok(repo.resolve(SHELTER)?.or(repo.resolve(LedgerNames::NOTES)?))
}

/// The remote's proofs as last fetched. With such a refspec, `git fetch --prune` deletes the
/// tracking ref, but leaves the same in the notes ref.
pub fn fetched_proofs(repo: &Repo) -> Result<Option<Oid>> {
    match repo.resolve(&LedgerNames::of(repo).tracking_notes())? {
        None if repo.resolve(SHELTER)?.is_some() => repo.resolve(LedgerNames::NOTES),
        tracking => Ok(tracking),
    }
}

/// Moves this clone's proofs on to `new`, which holds all of [`local_proofs`].
pub fn move_local_proofs(repo: &Repo, lock: &WriteLock, new: Oid, why: &str) -> Result<()> {
    let mut refspecs = repo.remotes().into_iter().flat_map(|remote| repo.fetch_refspecs(&remote));
    if !refspecs.any(|refspec| refspec.writes(LedgerNames::NOTES)) {
        repo.set_ref(lock, LedgerNames::NOTES, new, why)?;
        return repo.delete_ref(lock, SHELTER);
    }
    repo.set_ref(lock, SHELTER, new, why)?;
    match repo.resolve(LedgerNames::NOTES)? {
        Some(fetched) if !repo.is_ancestor(fetched, new)? => Ok(()),
        _ => repo.set_ref(lock, LedgerNames::NOTES, new, why),
    }
}
