//! Sharing proofs. Notes merge by union of lines, so they never conflict and need no merge base.

use std::collections::{HashMap, HashSet};

use super::Synced;
use super::push::{Outgoing, push};
use crate::error::Result;
use crate::git::{Oid, Repo};
use crate::ledger::{LedgerNames, local_proofs, move_local_proofs};
use crate::proof::union_of_lines;

pub(super) fn exchange(repo: &Repo, synced: &mut Synced) -> Result<()> {
    let tracking = LedgerNames::of(repo).tracking_notes();
    let pushed = push(repo, LedgerNames::NOTES, &tracking, || {
        let lock = repo.lock()?;
        let (local, remote) = (local_proofs(repo)?, repo.resolve(&tracking)?);
        let joined = match (local, remote) {
            (None, None) => return Ok(None),
            (Some(only), None) | (None, Some(only)) => only,
            (Some(local), Some(remote)) => join(repo, local, remote)?,
        };
        if Some(joined) != local {
            move_local_proofs(repo, &lock, joined, "sync")?;
            synced.proofs_received = true;
        }
        Ok((Some(joined) != remote).then_some(Outgoing { commit: joined, after: remote }))
    });
    synced.proofs_published = pushed?.is_some();
    Ok(())
}

/// Whether this clone has proofs that the remote lacked when it was last asked.
pub(super) fn are_unpublished(repo: &Repo) -> Result<bool> {
    match (local_proofs(repo)?, repo.resolve(&LedgerNames::of(repo).tracking_notes())?) {
        (Some(local), Some(remote)) => Ok(!repo.is_ancestor(local, remote)?),
        (local, _) => Ok(local.is_some()),
    }
}

fn join(repo: &Repo, local: Oid, remote: Oid) -> Result<Oid> {
    if repo.is_ancestor(local, remote)? {
        return Ok(remote);
    }
    if repo.is_ancestor(remote, local)? {
        return Ok(local);
    }
    let (ours, theirs) = (repo.tree_of(local)?, repo.tree_of(remote)?);
    let known: HashSet<(Oid, Oid)> = repo.notes_in(theirs)?.into_iter().collect();
    let mut lines: HashMap<Oid, Vec<u8>> = HashMap::new();
    for (object, note) in repo.notes_in(ours)?.into_iter().filter(|note| !known.contains(note)) {
        lines.entry(object).or_default().extend(repo.blob(note)?.into_iter().chain([b'\n']));
    }
    let objects: Vec<Oid> = lines.keys().copied().collect();
    let tree =
        repo.edit_notes(theirs, &objects, |object, note| union_of_lines([note, &lines[&object]]))?;

    // Where both have a link to a lesson's snapshot, ours stays reachable through its parent.
    let changes = repo.diff_trees(tree, ours)?.into_iter();
    let links = changes.filter(|it| it.old.is_none() && it.path.starts_with(b"snapshots/"));
    let tree = repo.edit_tree(tree, links.map(|link| (link.path, link.new)))?;
    repo.write_commit(tree, &[local, remote], "Merge the remote's proofs")
}
