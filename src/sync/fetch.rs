//! Bringing the remote-tracking refs up to date, whole, in any kind of clone.

use serde::Serialize;

use crate::error::{Code, Error, Result};
use crate::git::{Oid, Repo};
use crate::ledger::{DroppedDraft, LedgerNames, Proposal, Tips, mark_seen};
use crate::proof::mark_asked_for_proofs;
use crate::warning::Warning;

pub struct Fetched {
    pub has_ledger: bool,
    pub ended_proposal: Option<EndedProposal>,
}

/// A proposal that is no longer open.
#[derive(Serialize)]
pub struct EndedProposal {
    pub branch: String,
    /// `None` if its branch was pruned before that could be told.
    pub merged: Option<bool>,
    /// Its changes, if the ledger lacks them.
    pub dropped: Option<DroppedDraft>,
}

impl EndedProposal {
    /// Stops following the proposal on `branch`.
    pub fn forget(repo: &Repo, branch: String, merged: Option<bool>) -> Result<Self> {
        let dropped = Proposal::forget(repo, &repo.lock()?, merged == Some(true))?;
        Ok(Self { branch, merged, dropped })
    }
}

impl Fetched {
    /// For a fetch that nobody asked for, which reports only what left the ledger.
    pub fn warning(&self) -> Option<Warning> {
        let EndedProposal { branch, dropped, .. } = self.ended_proposal.as_ref()?;
        let kept = Box::new(dropped.as_ref()?.warning());
        Some(Warning::ProposalEnded { branch: branch.clone(), kept })
    }
}

/// Fetches the ledger, its proofs and this clone's open proposal, and no code.
pub fn fetch(repo: &Repo) -> Result<Fetched> {
    let names = LedgerNames::of(repo);
    if !repo.has_remote(&names.remote) {
        return Err(Error::new(Code::Remote, format!("there is no remote named {}", names.remote))
            .hint(
                "add it with `git remote add`, or name another: `git config lessons.remote NAME`.",
            ));
    }
    recall_what_was_published(repo, &names)?;

    let proposal = Proposal::branch(repo)?;
    let branches: Vec<&String> = std::iter::once(&names.branch).chain(&proposal).collect();
    let refspec = |branch: &str| format!("+refs/heads/{branch}:{}", names.tracking_of(branch));
    let mut refspecs: Vec<String> = branches.iter().map(|branch| refspec(branch)).collect();
    refspecs.push(names.notes_refspec());
    let absent = repo.fetch(&names.remote, &refspecs)?;
    let is_there = |branch: &str| !absent.contains(&format!("refs/heads/{branch}"));

    let present = branches.iter().filter(|branch| is_there(branch));
    let mut refs: Vec<_> =
        present.map(|branch| (format!("refs/heads/{branch}"), names.tracking_of(branch))).collect();
    refs.push((LedgerNames::NOTES.to_owned(), names.tracking_notes()));
    complete(repo, &names, &refs)?;
    mark_asked_for_proofs(repo)?;
    if repo.default_branch(&names.remote)?.is_none() {
        repo.learn_default_branch(&names.remote, &names.branch)?;
    }

    let has_ledger = is_there(&names.branch);
    if !has_ledger {
        keep_deleted_ledger(repo, &names)?;
    }
    let ended_proposal = match proposal {
        Some(branch) => settle(repo, is_there(&branch), branch)?,
        None => None,
    };
    Ok(Fetched { has_ledger, ended_proposal })
}

/// Plain `git push` and `git pull` share the branch without us; the reflog knows how far.
fn recall_what_was_published(repo: &Repo, names: &LedgerNames) -> Result<()> {
    let (local, seen) = (repo.resolve(&names.local())?, repo.resolve(&names.seen())?);
    if local.is_none() || local == seen || repo.resolve(&names.tracking())?.is_none() {
        return Ok(());
    }
    match (repo.fork_point(&names.tracking(), &names.local())?, seen) {
        (Some(shared), Some(seen)) if repo.is_ancestor(shared, seen)? => Ok(()),
        (Some(shared), Some(seen)) if !repo.is_ancestor(seen, shared)? => Ok(()),
        (Some(shared), _) => mark_seen(repo, &repo.lock()?, shared),
        (None, _) => Ok(()),
    }
}

/// Fetches what a shallow or a partial clone left out of these `(remote, tracking)` refs.
fn complete(repo: &Repo, names: &LedgerNames, refs: &[(String, String)]) -> Result<()> {
    let (mut tips, mut cut) = (Vec::<Oid>::new(), Vec::new());
    for (theirs, ours) in refs {
        let Some(tip) = repo.resolve(ours)? else { continue };
        tips.push(tip);
        if repo.is_cut(tip)? {
            cut.push(format!("+{theirs}:{ours}"));
        }
    }
    if !cut.is_empty() {
        repo.deepen(&names.remote, &cut)?;
    }
    repo.fill_in(&names.remote, &tips)
}

/// The tracking ref goes, as the remote's branch did. Its lessons stay, on the local branch.
fn keep_deleted_ledger(repo: &Repo, names: &LedgerNames) -> Result<()> {
    if repo.resolve(&names.tracking())?.is_none() {
        return Ok(());
    }
    let lock = repo.lock()?;
    let tips = Tips::read(repo)?;
    if tips.dropped(repo)?.is_none() {
        tips.join(repo, &lock)?;
    }
    repo.delete_ref(&lock, &names.tracking())
}

/// Forgets the proposal if the ledger has taken it in, or if its branch is gone.
fn settle(repo: &Repo, has_branch: bool, branch: String) -> Result<Option<EndedProposal>> {
    let merged = match (Proposal::read(repo)?, Tips::read(repo)?.remote) {
        (Some(proposal), Some(ledger)) => Some(proposal.is_in(repo, ledger)?),
        (None, _) | (_, None) => None,
    };
    if has_branch && merged != Some(true) {
        return Ok(None);
    }
    EndedProposal::forget(repo, branch, merged).map(Some)
}
