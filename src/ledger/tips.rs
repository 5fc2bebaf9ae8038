//! Where the ledger's branch stands, here and on the remote, and moving it.

use super::merge::{Merged, OnRemoval, Sides, merge};
use super::{Ledger, LedgerNames, SETTINGS_FILE};
use crate::error::{Code, Error, Result};
use crate::git::{Oid, Repo, WriteLock};

/// The ledger's branch here, and as it was last fetched.
#[derive(Clone, Copy)]
pub struct Tips {
    pub local: Option<Oid>,
    pub remote: Option<Oid>,
}

impl Tips {
    pub fn read(repo: &Repo) -> Result<Self> {
        let names = LedgerNames::of(repo);
        let (local, remote) = (repo.resolve(&names.local())?, repo.resolve(&names.tracking())?);
        let differing = remote.filter(|_| remote != local);
        for (name, tip) in [(names.local(), local), (names.tracking(), differing)] {
            if let Some(tip) = tip
                && !is_ledger(repo, tip)?
            {
                let message = format!("{name} is not a ledger: it has no {SETTINGS_FILE}");
                let hint = "choose another branch with `git config lessons.branch NAME`, \
                            then run `git lessons init`.";
                return Err(Error::new(Code::NoLedger, message).hint(hint));
            }
        }
        Ok(Self { local, remote })
    }

    /// The remote's tip, if the team reviews changes. Only the remote can say that it does.
    pub fn under_review(&self, repo: &Repo) -> Result<Option<Oid>> {
        let Some(remote) = self.remote else { return Ok(None) };
        Ok(Ledger::at(repo, remote)?.settings().review.then_some(remote))
    }

    /// The local tip, if the remote lacks it.
    pub fn unpublished(&self, repo: &Repo) -> Result<Option<Oid>> {
        match (self.local, self.remote) {
            (Some(local), Some(remote)) if repo.is_ancestor(local, remote)? => Ok(None),
            (local, _) => Ok(local),
        }
    }

    /// The newest commit of the local branch that the remote once had and has no more.
    pub fn dropped(&self, repo: &Repo) -> Result<Option<Oid>> {
        let seen = repo.resolve(&LedgerNames::of(repo).seen())?;
        let (Some(local), Some(seen)) = (self.local, seen.filter(|_| seen != self.remote)) else {
            return Ok(None);
        };
        match (merge_base(repo, local, seen)?, self.remote) {
            (Some(shared), Some(remote)) if merge_base(repo, shared, remote)? == Some(shared) => {
                Ok(None)
            }
            (shared, _) => Ok(shared),
        }
    }

    /// Whether the remote has lost what this clone took from it, or gave it.
    pub fn is_rewritten(&self, repo: &Repo) -> Result<bool> {
        let is_shared = repo.has_remote(&LedgerNames::of(repo).remote);
        Ok(is_shared && self.remote != self.local && self.dropped(repo)?.is_some())
    }

    /// Moves the branch forwards to `new`, which holds the remote's tip.
    pub fn advance(&self, repo: &Repo, lock: &WriteLock, new: Oid, why: &str) -> Result<()> {
        if self.local != Some(new) {
            repo.move_ref(lock, &LedgerNames::of(repo).local(), self.local, new, why)?;
        }
        self.remote.map_or(Ok(()), |remote| mark_seen(repo, lock, remote))
    }

    /// As [`Self::advance`], leaving the branch's own commits behind, in its reflog.
    pub fn reset(&self, repo: &Repo, lock: &WriteLock, new: Oid, why: &str) -> Result<()> {
        if self.local != Some(new) {
            repo.reset_ref(lock, &LedgerNames::of(repo).local(), self.local, new, why)?;
        }
        self.remote.map_or(Ok(()), |remote| mark_seen(repo, lock, remote))
    }
}

/// Writes a commit for the ledger's branch, marked so that pushing it starts no build.
pub fn write_commit(repo: &Repo, tree: Oid, parents: &[Oid], message: &str) -> Result<Oid> {
    repo.write_commit(tree, parents, &format!("{}\n\n[skip ci]", message.trim_end()))
}

/// Notes that the remote has had `commit`, so that a rewrite shows even after a plain `git fetch`.
pub fn mark_seen(repo: &Repo, lock: &WriteLock, commit: Oid) -> Result<()> {
    repo.set_ref(lock, &LedgerNames::of(repo).seen(), commit, "seen on the remote")
}

/// The tree `onto`, with the changes from `base` (or from nothing) to `tip`.
pub(super) fn replay(repo: &Repo, base: Option<Oid>, tip: Oid, onto: Oid) -> Result<Merged> {
    let base = repo.tree_or_empty(base)?;
    merge(repo, Sides { base, local: repo.tree_of(tip)?, remote: onto }, OnRemoval::ComesBack)
}

pub(super) fn merge_base(repo: &Repo, one: Oid, other: Oid) -> Result<Option<Oid>> {
    repo.merge_base(one, other).map_err(|error| error.hint("run `git lessons sync`."))
}

pub(super) fn is_ledger(repo: &Repo, commit: Oid) -> Result<bool> {
    Ok(repo.file_in(repo.tree_of(commit)?, SETTINGS_FILE)?.is_some())
}
