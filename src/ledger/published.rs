//! What the team has published already, and so cannot be held back.

use super::{Ledger, LedgerNames, name_at};
use crate::error::Result;
use crate::git::{Oid, Repo};
use crate::lesson::hazards;
use crate::secrets::Hazard;

/// The ledger's tips as a remote was last known to have them. One outlives a change of remote.
fn published_tips(repo: &Repo) -> Result<Vec<Oid>> {
    let names = LedgerNames::of(repo);
    let mut tips: Vec<Oid> = repo.resolve(&names.seen())?.into_iter().collect();
    tips.extend(repo.resolve(&names.tracking())?);
    tips.dedup();
    Ok(tips)
}

/// Whether a hazard that version 0.1 could not see was published in this file, wherever the file
/// then was. A stronger filter must not stop a ledger from being moved or restored.
pub fn is_old_hazard(repo: &Repo, path: &str, hazard: &Hazard) -> Result<bool> {
    if !hazard.is_by_place() {
        return Ok(false);
    }
    for tip in published_tips(repo)? {
        let (ledger, name) = (Ledger::at(repo, tip)?, name_at(path));
        let namesake = ledger.files()?.iter().find(|file| name_at(&file.path) == name);
        let then = ledger.file(namesake.map_or(path, |file| &file.path))?.unwrap_or_default();
        if hazards(&String::from_utf8_lossy(&then))?.iter().any(|old| old.is_same_as(hazard)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// As [`is_old_hazard`], for a hazard anywhere in a commit of the ledger.
pub fn is_in_old_commit(repo: &Repo, commit: Oid, hazard: &Hazard) -> Result<bool> {
    if hazard.is_by_place() {
        for tip in published_tips(repo)? {
            if repo.is_ancestor(commit, tip)? {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
