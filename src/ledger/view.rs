//! Which commits make up the ledger right now, and where the next one goes.

use super::drafts::{Drafts, drafted_on};
use super::merge::Merged;
use super::tips::{Tips, is_ledger, merge_base, replay, write_commit};
use super::{DroppedDraft, LedgerNames, SETTINGS_FILE};
use crate::error::{Code, Error, Result};
use crate::git::{Oid, Repo, WriteLock};
use crate::warning::Warning;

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
    Branch(Tips),
    /// The local branch alone, as the remote's was rewritten or deleted.
    Rewritten {
        ours: Tips,
        theirs: Option<Oid>,
    },
    /// The remote's ledger under review, with this clone's drafts.
    Drafts(Box<Drafts>),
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
            Some(remote) => {
                let drafts = Box::new(Drafts::read(repo, tips, remote)?);
                let (tips, tree, warnings) =
                    (drafts.layers(), drafts.tree, drafts.warnings.clone());
                Ok(Self { tips, tree, warnings, kind: ViewKind::Drafts(drafts) })
            }
            None => Self::of_branch(repo, tips),
        }
    }

    /// As [`Self::current`], without drafts.
    pub fn in_force(repo: &Repo) -> Result<Self> {
        let tips = Tips::read(repo)?;
        match tips.under_review(repo)? {
            Some(remote) => Ok(Self { kind: ViewKind::Reviewed, ..Self::at(repo, remote)? }),
            None => Self::of_branch(repo, tips),
        }
    }

    fn of_branch(repo: &Repo, tips: Tips) -> Result<Self> {
        // A merge would bring back whatever the rewrite was meant to be rid of.
        if tips.is_rewritten(repo)? {
            let ours = Tips { remote: None, ..tips };
            let kind = ViewKind::Rewritten { ours, theirs: tips.remote };
            return Ok(Self { kind, warnings: vec![Warning::Rewritten], ..ours.view(repo)? });
        }
        tips.view(repo)
    }

    /// Commits `tree` on top of this view.
    pub fn commit(&self, repo: &Repo, lock: &WriteLock, tree: Oid, message: &str) -> Result<Oid> {
        match &self.kind {
            ViewKind::Branch(tips) | ViewKind::Rewritten { ours: tips, .. } => {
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

impl Tips {
    /// Commits the merge if both have moved, and moves the branch to hold both.
    /// Returns what gave way.
    pub fn join(self, repo: &Repo, lock: &WriteLock) -> Result<Vec<Warning>> {
        let view = self.view(repo)?;
        self.advance(repo, lock, view.joined(repo)?, "sync")?;
        Ok(view.warnings)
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

impl Drafts {
    /// Commits the drafts to the branch, for a team that has stopped reviewing.
    pub fn release(repo: &Repo, lock: &WriteLock) -> Result<Vec<Warning>> {
        let Some(newest) = repo.resolve(LedgerNames::DRAFTS)? else { return Ok(Vec::new()) };
        let view = View::current(repo)?;
        let base = drafted_on(repo, newest, view.tips[0])?;
        let Merged { tree, mut warnings, overruled } = replay(repo, base, newest, view.tree)?;
        if let Some(dropped) = DroppedDraft::of(overruled, newest) {
            dropped.keep(repo, lock)?;
            warnings.push(dropped.warning());
        }
        if tree != view.tree {
            view.commit(repo, lock, tree, "Add the drafts that waited for review")?;
        }
        repo.delete_ref(lock, LedgerNames::DRAFTS).map(|()| warnings)
    }
}
