//! Sharing the ledger's branch. It is never forced, and a rewrite is never undone by accident.

use super::push::{Direction, Outgoing, push};
use super::{Synced, changed, screen};
use crate::error::{Code, Error, Result};
use crate::git::{Oid, Repo, WriteLock};
use crate::ledger::merge::{OnRemoval, Sides, merge};
use crate::ledger::{self, Drafts, Ledger, LedgerEdit, LedgerNames, Tips};
use crate::text;
use crate::warning::Warning;

/// The way on, when the remote's ledger was rewritten or deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recovery {
    /// Take the remote's as it is, and replay on it only what was never pushed.
    Adopt,
    /// Publish again what the remote lost.
    Restore,
}

/// Takes in what a clone or a plain fetch brought, so that it can be restored if it is gone now.
pub(super) fn catch_up(repo: &Repo) -> Result<()> {
    let lock = repo.lock()?;
    // A partial clone may not be able to tell until it has fetched; any other fault comes up again.
    if let Ok(tips @ Tips { remote: Some(remote), .. }) = Tips::read(repo)
        && tips.unpublished(repo)?.is_none()
    {
        tips.advance(repo, &lock, remote, "sync")?;
    }
    Ok(())
}

/// Merges what was fetched and publishes the rest.
pub(super) fn exchange(repo: &Repo, recovery: Option<Recovery>, synced: &mut Synced) -> Result<()> {
    let names = LedgerNames::of(repo);
    let pushed = push(repo, &names.local(), &names.tracking(), Direction::Forwards, || {
        let lock = repo.lock()?;
        let outgoing = take_in(repo, &lock, recovery, synced)?;
        outgoing.map(|outgoing| screened(repo, &lock, outgoing, synced)).transpose()
    });
    let pushed = pushed.map_err(|error| match error.code {
        Code::Refused => error.hint("if the branch is protected, run `git lessons propose`."),
        _ => error,
    })?;
    if let Some(Outgoing { commit, after }) = pushed {
        ledger::mark_seen(repo, &repo.lock()?, commit)?;
        synced.published = changed(repo, repo.tree_or_empty(after)?, repo.tree_of(commit)?)?;
    }
    Ok(())
}

/// Whether this clone has lessons that a sync would publish.
pub(super) fn are_unpublished(repo: &Repo) -> Result<bool> {
    let tips = Tips::read(repo)?;
    Ok(tips.unpublished(repo)?.is_some() && tips.under_review(repo)?.is_none())
}

/// Brings the local refs up to date with the tracking ones, and returns what there is to push.
fn take_in(
    repo: &Repo,
    lock: &WriteLock,
    recovery: Option<Recovery>,
    synced: &mut Synced,
) -> Result<Option<Outgoing>> {
    let mut tips = Tips::read(repo)?;
    for tip in tips.local.iter().chain(&tips.remote) {
        // Refuses a newer format.
        Ledger::at(repo, *tip)?;
    }
    match (tips.dropped(repo)?, recovery) {
        (None, _) => synced.received.extend(incoming(repo, tips)?),
        (Some(_), None) => return Err(rewritten(repo, tips)),
        (Some(pushed), Some(Recovery::Adopt)) => {
            adopt(repo, lock, tips, pushed, synced)?;
            tips = Tips::read(repo)?;
        }
        (Some(_), Some(Recovery::Restore)) => return restore(repo, lock, tips, synced),
    }

    if let Some(remote) = tips.under_review(repo)? {
        let drafts = Drafts::read(repo, tips, remote)?;
        drafts.follow_remote(repo, lock)?;
        synced.drafts = changed(repo, drafts.proposed, drafts.tree)?;
        synced.warnings.extend(drafts.warnings);
        return Ok(None);
    }
    synced.warnings.extend(tips.join(repo, lock)?);
    synced.warnings.extend(Drafts::release(repo, lock)?);
    outgoing(repo)
}

/// What the remote has changed since the local branch last held all of it.
fn incoming(repo: &Repo, tips: Tips) -> Result<Vec<String>> {
    let (Some(local), Some(remote)) = (tips.local, tips.remote) else {
        return changed(repo, repo.empty_tree(), repo.tree_or_empty(tips.remote)?);
    };
    let shared = repo.merge_base(local, remote)?;
    changed(repo, repo.tree_or_empty(shared)?, repo.tree_of(remote)?)
}

fn outgoing(repo: &Repo) -> Result<Option<Outgoing>> {
    let tips = Tips::read(repo)?;
    Ok(tips.unpublished(repo)?.map(|commit| Outgoing { commit, after: tips.remote }))
}

pub(super) fn rewritten(repo: &Repo, tips: Tips) -> Error {
    let remote = LedgerNames::of(repo).remote;
    let (what, adopt) = match tips.remote {
        Some(_) => ("rewritten", "take it as it is"),
        None => ("deleted", "start a new one"),
    };
    Error::new(
        Code::Rewritten,
        format!("the ledger on {remote} was {what} since this clone last saw it"),
    )
    .hint(format!(
        "if that was meant, say to purge a secret, run `git lessons sync --adopt` to {adopt}, \
             with only your unpushed changes.\n\
             if it was an accident, run `git lessons sync --restore` to publish this clone's again."
    ))
}

/// Leaves the old history behind. What changed after `pushed` becomes one commit on the new.
fn adopt(
    repo: &Repo,
    lock: &WriteLock,
    tips: Tips,
    pushed: Oid,
    synced: &mut Synced,
) -> Result<()> {
    let mut tip = tips.remote.map_or_else(|| LedgerEdit::first_commit(repo), Ok)?;
    let trees = Sides {
        base: repo.tree_of(pushed)?,
        local: repo.tree_or_empty(tips.local)?,
        remote: repo.tree_of(tip)?,
    };
    let merged = merge(repo, trees, OnRemoval::StaysOut)?;
    if merged.tree != trees.remote {
        tip = squash(repo, Some(tip), merged.tree)?;
    }
    synced.warnings.extend(merged.warnings);
    synced.received = changed(repo, trees.local, merged.tree)?;
    tips.reset(repo, lock, tip, "sync --adopt")
}

/// What was once published needs no second review.
fn restore(
    repo: &Repo,
    lock: &WriteLock,
    tips: Tips,
    synced: &mut Synced,
) -> Result<Option<Outgoing>> {
    synced.warnings.extend(tips.join(repo, lock)?);
    outgoing(repo)
}

/// Refuses a tip with a hazard. One that was taken out is still in history, so that is squashed.
fn screened(
    repo: &Repo,
    lock: &WriteLock,
    outgoing: Outgoing,
    synced: &mut Synced,
) -> Result<Outgoing> {
    let Outgoing { commit, after } = outgoing;
    let tree = repo.tree_of(commit)?;
    screen::check_tree(repo, repo.tree_or_empty(after)?, tree)?;
    if !screen::history_has_hazard(repo, after, commit)? {
        return Ok(outgoing);
    }
    let squashed = squash(repo, after, tree)?;
    Tips { local: Some(commit), remote: after }.reset(
        repo,
        lock,
        squashed,
        "leave a secret behind",
    )?;
    synced.warnings.push(Warning::Squashed);
    Ok(Outgoing { commit: squashed, after })
}

fn squash(repo: &Repo, parent: Option<Oid>, tree: Oid) -> Result<Oid> {
    let names = changed(repo, repo.tree_or_empty(parent)?, tree)?;
    match parent {
        Some(parent) if names.is_empty() => Ok(parent),
        _ => ledger::write_commit(
            repo,
            tree,
            parent.as_slice(),
            &format!("Change {}", text::some_of(&names, 3)),
        ),
    }
}
