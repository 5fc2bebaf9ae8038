//! Moving drafts to a branch on the remote, from which they can be reviewed.

use serde::Serialize;

use super::{EndedProposal, Synced, changed, fetch, lessons, proofs, screen};
use crate::error::{Code, Error, Result};
use crate::git::{Oid, PushAnswer, Repo};
use crate::ledger::{Drafts, Ledger, LedgerNames, Proposal, Tips};
use crate::lesson::LessonId;
use crate::text;
use crate::warning::Warning;

/// What became of the drafts.
#[derive(Default, Serialize)]
pub struct SentProposal {
    /// `None` if there was nothing to propose.
    pub branch: Option<String>,
    /// Every lesson and other file that the proposal changes.
    pub changed: Vec<String>,
    /// Whether a commit was added to the branch.
    pub pushed: bool,
    pub ended_proposal: Option<EndedProposal>,
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

/// Adds the drafts to this clone's open proposal, or starts one, called `name` if that is given.
pub fn propose(repo: &Repo, name: Option<&LessonId>) -> Result<SentProposal> {
    let names = LedgerNames::of(repo);
    let mut proposed =
        SentProposal { ended_proposal: fetch(repo)?.ended_proposal, ..SentProposal::default() };
    if let Err(error) = proofs::exchange(repo, &mut Synced::default()) {
        proposed.warnings.push(Warning::Skipped(error));
    }
    let drafts = read(repo)?;
    let reviewed = repo.tree_of(drafts.remote)?;
    proposed.changed = changed(repo, reviewed, drafts.tree)?;
    proposed.warnings.extend(drafts.warnings.iter().cloned());
    proposed.branch = drafts.proposal.as_ref().map(|open| open.branch.clone());
    if let (Some(open), Some(name)) = (&proposed.branch, name)
        && *open != review_branch(name)
    {
        return Err(Error::new(Code::Usage, format!("your proposal {open} is still open"))
            .hint("leave out --name to add to it, or add --new to start another."));
    }
    if drafts.tree == drafts.proposed && !drafts.proposal_needs_merging(repo)? {
        return Ok(proposed);
    }

    screen::check_tree(repo, drafts.proposed, drafts.tree)?;
    let commit = commit(repo, &drafts)?;
    let branch = proposed.branch.take().unwrap_or_else(|| {
        let name = name.map_or_else(|| made_name(&proposed.changed, commit), LessonId::to_string);
        review_branch(name)
    });
    let remote = &names.remote;
    if let PushAnswer::Refused { reason, .. } =
        repo.push(remote, commit, &format!("refs/heads/{branch}"), None)?
    {
        return Err(Error::new(Code::Refused, format!("{remote} refused {branch}: {reason}"))
            .hint(
                "your drafts are kept. Try again; if the branch is taken, give another --name.",
            ));
    }

    let lock = repo.lock()?;
    Proposal { branch: branch.clone(), tip: commit }.remember(repo, &lock)?;
    drafts.clear(repo, &lock)?;
    Ok(SentProposal { branch: Some(branch), pushed: true, ..proposed })
}

fn read(repo: &Repo) -> Result<Drafts> {
    let tips = Tips::read(repo)?;
    if tips.dropped(repo)?.is_some() {
        return Err(lessons::rewritten(repo, tips));
    }
    let remote = tips.remote.ok_or_else(|| {
        Error::new(
            Code::NoLedger,
            format!("{} has no ledger to propose to", LedgerNames::of(repo).remote),
        )
        .hint("publish it first, with `git lessons sync`.")
    })?;
    // Refuses a newer format.
    Ledger::at(repo, remote)?;
    Drafts::read(repo, tips, remote)
}

/// One commit for all the drafts, so that their history, and any secret in it, stays here. It
/// lacks `[skip ci]`, which would keep the pull request from being checked.
fn commit(repo: &Repo, drafts: &Drafts) -> Result<Oid> {
    let parents = match &drafts.proposal {
        Some(open) if repo.is_ancestor(drafts.remote, open.tip)? => vec![open.tip],
        Some(open) => vec![open.tip, drafts.remote],
        None => vec![drafts.remote],
    };
    let message = match changed(repo, drafts.proposed, drafts.tree)?.as_slice() {
        [] => "Merge the reviewed lessons".to_owned(),
        names => format!("Propose {}", text::some_of(names, 3)),
    };
    repo.write_commit(drafts.tree, &parents, &message)
}

fn review_branch(name: impl std::fmt::Display) -> String {
    format!("{}{name}", LedgerNames::REVIEW_BRANCHES)
}

/// Each proposal has a branch of its own, so that none is ever forced or inherits a rejected one.
fn made_name(changed: &[String], commit: Oid) -> String {
    let subject = LessonId::from_title(changed.first().map_or("", String::as_str));
    format!("{subject}-{}", commit.to_hex_with_len(7))
}
