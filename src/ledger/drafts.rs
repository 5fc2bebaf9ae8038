//! Changes that wait for review.
//!
//! They are read as layers on the remote's ledger: the open proposal, commits on the local branch
//! that the remote lacks, then the drafts. Each draft names the commit that it was made on, and
//! only the difference counts. So a layer below can be merged in any way, or rejected, and the
//! drafts neither repeat it nor bring it back.

use std::collections::HashSet;
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use super::tips::{Tips, merge_base, replay};
use super::{DroppedDraft, LedgerNames, changed};
use crate::error::{Code, Context, Result};
use crate::git::{Oid, Repo, WriteLock};
use crate::warning::Warning;

const DRAFTED_ON: &str = "Drafted-on: ";

pub struct Drafts {
    tips: Tips,
    /// The remote's ledger.
    pub remote: Oid,
    /// Our proposal, while it is open.
    pub proposal: Option<Proposal>,
    unpublished: Option<Oid>,
    /// Where the drafts' ref stands.
    newest: Option<Oid>,
    /// The remote's ledger with the proposal.
    pub proposed: Oid,
    /// That with the local branch's own commits.
    ground: Oid,
    /// That with the drafts.
    pub tree: Oid,
    pub warnings: Vec<Warning>,
    /// What lost a clash, and must be kept before its layer's ref moves.
    overruled: Vec<DroppedDraft>,
}

/// The branch on the remote to which this clone last moved its drafts.
#[derive(Clone)]
pub struct Proposal {
    pub branch: String,
    pub tip: Oid,
}

impl Drafts {
    pub fn read(repo: &Repo, tips: Tips, remote: Oid) -> Result<Self> {
        let proposal = match Proposal::read(repo)? {
            Some(proposal) if !proposal.is_in(repo, remote)? => Some(proposal),
            Some(_) | None => None,
        };
        let (unpublished, newest) = (tips.unpublished(repo)?, repo.resolve(LedgerNames::DRAFTS)?);

        let (mut tree, mut warnings) = (repo.tree_of(remote)?, Vec::new());
        let mut overruled = Vec::new();
        let mut lay =
            |tip: Option<Oid>, base: &dyn Fn(Oid) -> Result<Option<Oid>>| -> Result<Oid> {
                if let Some(tip) = tip {
                    let merged = replay(repo, base(tip)?, tip, tree)?;
                    warnings.extend(merged.warnings);
                    overruled.extend(DroppedDraft::of(merged.overruled, tip));
                    tree = merged.tree;
                }
                Ok(tree)
            };
        let fork = |tip| merge_base(repo, tip, remote);
        let proposed = lay(proposal.as_ref().map(|proposal| proposal.tip), &fork)?;
        let ground =
            lay(unpublished, &|tip| tips.dropped(repo)?.map_or(fork(tip), |it| Ok(Some(it))))?;
        let tree = lay(newest, &|tip| drafted_on(repo, tip, remote))?;
        warnings.extend(overruled.iter().map(DroppedDraft::warning));
        Ok(Self {
            tips,
            remote,
            proposal,
            unpublished,
            newest,
            proposed,
            ground,
            tree,
            warnings,
            overruled,
        })
    }

    /// The commits that are read together, ours first.
    pub(super) fn layers(&self) -> Vec<Oid> {
        [self.newest, self.unpublished, self.proposal_tip(), Some(self.remote)]
            .into_iter()
            .flatten()
            .collect()
    }

    /// Adds a draft.
    pub(super) fn commit(
        &self,
        repo: &Repo,
        lock: &WriteLock,
        tree: Oid,
        message: &str,
    ) -> Result<Oid> {
        self.keep_overruled(repo, lock)?;
        let (parent, ground) = self.carried_onto(repo, self.ground, self.unpublished)?;
        let commit = write_draft(repo, tree, &[parent], ground, message)?;
        repo.move_ref(lock, LedgerNames::DRAFTS, self.newest, commit, message).map(|()| commit)
    }

    /// Brings the branch to the remote's tip. Any commits of its own become drafts.
    pub fn follow_remote(&self, repo: &Repo, lock: &WriteLock) -> Result<()> {
        if self.tree == self.proposed {
            return self.clear(repo, lock);
        }
        self.keep_overruled(repo, lock)?;
        let (carried, _) = self.carried_onto(repo, self.proposed, None)?;
        repo.set_ref(lock, LedgerNames::DRAFTS, carried, "sync")?;
        self.tips.reset(repo, lock, self.remote, "sync")
    }

    /// Drops the drafts and the branch's own commits, once they are safe elsewhere. If more were
    /// written since these were read, all stay.
    pub fn clear(&self, repo: &Repo, lock: &WriteLock) -> Result<()> {
        if repo.resolve(LedgerNames::DRAFTS)? != self.newest
            || Tips::read(repo)?.local != self.tips.local
        {
            return Ok(());
        }
        self.keep_overruled(repo, lock)?;
        self.tips.reset(repo, lock, self.remote, "sync")?;
        repo.delete_ref(lock, LedgerNames::DRAFTS)
    }

    /// Whether the remote has since changed a file that the proposal changes. A forge merges by
    /// line, and may see a conflict where we see none.
    pub fn proposal_needs_merging(&self, repo: &Repo) -> Result<bool> {
        let Some(tip) = self.proposal_tip() else { return Ok(false) };
        let Some(base) = merge_base(repo, tip, self.remote)? else { return Ok(true) };
        let paths = |tip| -> Result<HashSet<_>> {
            let changes = super::diff(repo, repo.tree_of(base)?, repo.tree_of(tip)?)?;
            Ok(changes.into_iter().map(|change| change.path).collect())
        };
        Ok(!paths(tip)?.is_disjoint(&paths(self.remote)?))
    }

    /// A commit with all the layers, and the one with the tree `ground` that it is drafted on.
    fn carried_onto(&self, repo: &Repo, ground: Oid, branch: Option<Oid>) -> Result<(Oid, Oid)> {
        if let Some(newest) = self.newest
            && let Some(old) = drafted_on(repo, newest, self.remote)?
            && (repo.tree_of(old)?, repo.tree_of(newest)?) == (ground, self.tree)
        {
            return Ok((newest, old));
        }
        let on = if ground == repo.tree_of(self.remote)? {
            self.remote
        } else {
            let below = [Some(self.remote), self.proposal_tip(), branch];
            let parents: Vec<Oid> = below.into_iter().flatten().collect();
            repo.write_commit(ground, &parents, "Merge what waits for review")?
        };
        if self.tree == ground {
            return Ok((on, on));
        }
        let parents: Vec<Oid> =
            [self.newest, self.unpublished, Some(on)].into_iter().flatten().collect();
        Ok((write_draft(repo, self.tree, &parents, on, "Merge the remote's lessons")?, on))
    }

    fn keep_overruled(&self, repo: &Repo, lock: &WriteLock) -> Result<()> {
        self.overruled.iter().try_for_each(|dropped| dropped.keep(repo, lock))
    }

    fn proposal_tip(&self) -> Option<Oid> {
        self.proposal.as_ref().map(|proposal| proposal.tip)
    }
}

fn write_draft(repo: &Repo, tree: Oid, parents: &[Oid], on: Oid, message: &str) -> Result<Oid> {
    repo.write_commit(tree, parents, &format!("{}\n\n{DRAFTED_ON}{on}", message.trim_end()))
}

/// The commit that `draft` was made on. For one made by hand, where it left the remote's ledger.
pub(super) fn drafted_on(repo: &Repo, draft: Oid, remote: Oid) -> Result<Option<Oid>> {
    let message = repo.commit(draft)?.message;
    let named = message.lines().last().and_then(|line| line.strip_prefix(DRAFTED_ON)?.parse().ok());
    named.map_or_else(|| merge_base(repo, draft, remote), |named| Ok(Some(named)))
}

impl Proposal {
    /// The proposal as it was last fetched.
    pub fn read(repo: &Repo) -> Result<Option<Self>> {
        let Some(branch) = Self::branch(repo)? else { return Ok(None) };
        let tip = repo.resolve(&LedgerNames::of(repo).tracking_of(&branch))?;
        Ok(tip.map(|tip| Self { branch, tip }))
    }

    /// Its branch, even if a pruning fetch has removed that.
    pub fn branch(repo: &Repo) -> Result<Option<String>> {
        match fs::read_to_string(Self::file(repo)) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            read => Ok(Some(read.context(Code::Io, Self::file(repo).display())?.trim().to_owned())
                .filter(|branch| !branch.is_empty())),
        }
    }

    pub fn remember(&self, repo: &Repo, lock: &WriteLock) -> Result<()> {
        repo.set_ref(lock, &LedgerNames::of(repo).tracking_of(&self.branch), self.tip, "propose")?;
        repo.set_ref(lock, LedgerNames::PROPOSED, self.tip, "propose")?;
        crate::disk::write_file(&Self::file(repo), &self.branch)
    }

    /// Stops following the proposal. Unless it was merged, its changes are kept, and returned.
    pub fn forget(repo: &Repo, lock: &WriteLock, was_merged: bool) -> Result<Option<DroppedDraft>> {
        let dropped = if was_merged { None } else { Self::unmerged(repo)? };
        dropped.iter().try_for_each(|dropped| dropped.keep(repo, lock))?;
        crate::disk::write_file(&Self::file(repo), "")?;
        repo.delete_ref(lock, LedgerNames::PROPOSED).map(|()| dropped)
    }

    /// What the proposal changes, unless the ledger has taken that in.
    fn unmerged(repo: &Repo) -> Result<Option<DroppedDraft>> {
        let Some(branch) = Self::branch(repo)? else { return Ok(None) };
        let fetched = Self::read(repo)?.map(|proposal| proposal.tip);
        let Some(tip) = fetched.or(repo.resolve(LedgerNames::PROPOSED)?) else { return Ok(None) };
        let tips = Tips::read(repo)?;
        let base = match tips.remote.or(tips.local) {
            Some(ledger) if (Self { branch, tip }).is_in(repo, ledger)? => return Ok(None),
            Some(ledger) => merge_base(repo, tip, ledger)?,
            None => None,
        };
        let base = repo.tree_or_empty(base)?;
        Ok(DroppedDraft::of(changed(repo, base, repo.tree_of(tip)?)?, tip))
    }

    /// Whether the ledger has held all of this at some time. After a squash or a rebase, only the
    /// content can tell.
    pub fn is_in(&self, repo: &Repo, ledger: Oid) -> Result<bool> {
        let base = merge_base(repo, self.tip, ledger)?;
        if base == Some(self.tip) {
            return Ok(true);
        }
        let repo = repo.in_memory();
        for commit in repo.commits_since(ledger, base)? {
            let merged = replay(&repo, base, self.tip, commit.tree)?;
            if merged.tree == commit.tree && merged.warnings.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn file(repo: &Repo) -> PathBuf {
        repo.state_dir().join("proposal")
    }
}
