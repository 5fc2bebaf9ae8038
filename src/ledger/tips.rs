//! Which commits make up the ledger right now, and where the next one goes.

use super::drafts::Drafts;
use super::merge::{Merged, OnRemoval, Sides, merge};
use super::{Ledger, LedgerNames, SETTINGS_FILE};
use crate::error::{Code, Error, Result};
use crate::git::{Oid, Repo, WriteLock};
use crate::warning::Warning;

/// The ledger's branch here, and as it was last fetched.
#[derive(Clone, Copy)]
pub struct Tips {
    pub local: Option<Oid>,
    pub remote: Option<Oid>,
}

pub(super) struct View {
    /// The commits that are read together, ours first.
    pub tips: Vec<Oid>,
    pub tree: Oid,
    pub warnings: Vec<Warning>,
    pub kind: ViewKind,
}

pub(super) enum ViewKind {
    /// One commit, which was asked for.
    Past,
    /// The remote's ledger under review, without this clone's drafts.
    Reviewed,
    /// The branch. `remote` is left out if it was rewritten.
    Branch(Tips),
    /// The remote's ledger under review, with this clone's drafts.
    Drafts(Box<Drafts>),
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
    fn is_rewritten(&self, repo: &Repo) -> Result<bool> {
        let is_shared = repo.has_remote(&LedgerNames::of(repo).remote);
        Ok(is_shared && self.remote != self.local && self.dropped(repo)?.is_some())
    }

    /// Commits the merge if both have moved, and moves the branch to hold both.
    /// Returns what gave way.
    pub fn join(self, repo: &Repo, lock: &WriteLock) -> Result<Vec<Warning>> {
        let view = self.view(repo)?;
        self.advance(repo, lock, view.joined(repo)?, "sync")?;
        Ok(view.warnings)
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

    fn view(self, repo: &Repo) -> Result<View> {
        let kind = ViewKind::Branch(self);
        let tip = match (self.local, self.remote) {
            (None, None) => {
                return Err(Error::new(Code::NoLedger, "this repository has no lessons ledger")
                    .hint("run `git lessons init`."));
            }
            (Some(only), None) | (None, Some(only)) => only,
            (Some(local), Some(remote)) if local == remote => local,
            (Some(local), Some(remote)) => match merge_base(repo, local, remote)? {
                Some(base) if base == local => remote,
                Some(base) if base == remote => local,
                base => {
                    let Merged { tree, warnings, .. } =
                        replay(repo, base, local, repo.tree_of(remote)?)?;
                    return Ok(View { tips: vec![local, remote], tree, warnings, kind });
                }
            },
        };
        Ok(View { tips: vec![tip], tree: repo.tree_of(tip)?, warnings: Vec::new(), kind })
    }
}

impl View {
    pub fn at(repo: &Repo, commit: Oid) -> Result<Self> {
        if !is_ledger(repo, commit)? {
            return Err(Error::new(
                Code::NoLedger,
                format!("commit {} has no {SETTINGS_FILE}", commit.to_hex_with_len(12)),
            )
            .hint("name a commit of the ledger's branch; `git lessons log` lists them."));
        }
        let tree = repo.tree_of(commit)?;
        Ok(Self { tips: vec![commit], tree, warnings: Vec::new(), kind: ViewKind::Past })
    }

    pub fn current(repo: &Repo) -> Result<Self> {
        let tips = Tips::read(repo)?;
        match tips.under_review(repo)? {
            Some(remote) => Ok(Drafts::read(repo, tips, remote)?.into_view()),
            None => Self::of_branch(repo, tips),
        }
    }

    /// As [`Self::current`], without drafts. After a rewrite the local branch may lack rules that
    /// bind the team, so no verdict rests on it.
    pub fn in_force(repo: &Repo) -> Result<Self> {
        let tips = Tips::read(repo)?;
        match tips.under_review(repo)? {
            Some(remote) => Ok(Self { kind: ViewKind::Reviewed, ..Self::at(repo, remote)? }),
            None if tips.is_rewritten(repo)? => Err(Error::new(
                Code::Rewritten,
                "the remote's ledger was rewritten or deleted, \
                 so it is not known which lessons are in force",
            )
            .hint("run `git lessons sync`, which shows the ways on.")),
            None => tips.view(repo),
        }
    }

    fn of_branch(repo: &Repo, tips: Tips) -> Result<Self> {
        // A merge would bring back whatever the rewrite was meant to be rid of.
        if tips.is_rewritten(repo)? {
            let mut view = Tips { remote: None, ..tips }.view(repo)?;
            view.warnings.push(Warning::Rewritten);
            return Ok(view);
        }
        tips.view(repo)
    }

    /// Commits `tree` on top of this view.
    pub fn commit(&self, repo: &Repo, lock: &WriteLock, tree: Oid, message: &str) -> Result<Oid> {
        match &self.kind {
            ViewKind::Branch(tips) => {
                let commit = write_commit(repo, tree, &[self.joined(repo)?], message)?;
                tips.advance(repo, lock, commit, message).map(|()| commit)
            }
            ViewKind::Drafts(drafts) => drafts.commit(repo, lock, tree, message),
            ViewKind::Past | ViewKind::Reviewed => {
                unreachable!("an edit starts from the current view")
            }
        }
    }

    /// One commit for this view. A merge has its own, so that the next change can be undone.
    fn joined(&self, repo: &Repo) -> Result<Oid> {
        if let [only] = self.tips[..] {
            return Ok(only);
        }
        write_commit(repo, self.tree, &self.tips, "Merge the remote's lessons")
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

fn is_ledger(repo: &Repo, commit: Oid) -> Result<bool> {
    Ok(repo.file_in(repo.tree_of(commit)?, SETTINGS_FILE)?.is_some())
}
