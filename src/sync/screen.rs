//! The last look before anything is published: no secret and no invisible character gets out.

use std::collections::HashSet;

use crate::error::{Code, Error, Result};
use crate::git::{Mode, Oid, PathChange, Repo};
use crate::ledger::{self, is_in_old_commit, is_old_hazard};
use crate::lesson::hazards;
use crate::secrets::{Hazard, NOT_A_SECRET};
use crate::text;

/// Refuses a tree that holds a hazard which the `published` one does not.
pub(super) fn check_tree(repo: &Repo, published: Oid, tree: Oid) -> Result<()> {
    let mut found = Vec::new();
    for change in ledger::diff(repo, published, tree)? {
        let hazards = new_hazards(repo, &change, &[published])?.into_iter();
        found.extend(hazards.map(|hazard| format!("{}:{} has {hazard}", change.path, hazard.line)));
    }
    if found.is_empty() {
        return Ok(());
    }
    Err(Error::new(
        Code::Hazard,
        format!("the lessons were not published: {}", text::some_of(&found, 5)),
    )
    .hint(format!(
        "take it out with `git lessons edit ID`; the commits that held it are then left behind.\n\
             if it only looks like a secret, write `{NOT_A_SECRET}` on its line."
    )))
}

/// Whether a commit that `tip` has and `published` lacks holds a hazard, in a file or its message.
pub(super) fn history_has_hazard(repo: &Repo, published: Option<Oid>, tip: Oid) -> Result<bool> {
    let mut read = HashSet::new();
    for commit in repo.commits_since(tip, published)? {
        let mut found = hazards(&commit.message)?;
        let parents = commit.parents.iter().map(|parent| repo.tree_of(*parent));
        let parents: Vec<Oid> = parents.collect::<Result<_>>()?;
        let first = parents.first().copied().unwrap_or_else(|| repo.empty_tree());
        for change in ledger::diff(repo, first, commit.tree)? {
            if read.insert(change.new) {
                found.extend(new_hazards(repo, &change, &parents)?);
            }
        }
        for hazard in found {
            if !is_in_old_commit(repo, commit.id, &hazard)? {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// The hazards in a changed file that it has in none of the trees `earlier`.
fn new_hazards(repo: &Repo, change: &PathChange, earlier: &[Oid]) -> Result<Vec<Hazard>> {
    let mut hazards = match change.new {
        Some((Mode::Submodule, _)) | None => return Ok(Vec::new()),
        Some((Mode::File | Mode::Executable | Mode::Symlink, blob)) => {
            hazards_in(&repo.blob(blob)?)?
        }
    };
    for tree in earlier {
        if !hazards.is_empty()
            && let Some(blob) = repo.file_in(*tree, &change.path.to_string())?
        {
            let known = hazards_in(&repo.blob(blob)?)?;
            hazards.retain(|hazard| !known.iter().any(|known| known.is_same_as(hazard)));
        }
    }
    let mut new = Vec::new();
    for hazard in hazards {
        if !is_old_hazard(repo, &change.path.to_string(), &hazard)? {
            new.push(hazard);
        }
    }
    Ok(new)
}

/// In a file that is not text, such as a picture, only secrets count.
fn hazards_in(bytes: &[u8]) -> Result<Vec<Hazard>> {
    let mut hazards = hazards(&String::from_utf8_lossy(bytes))?;
    if str::from_utf8(bytes).is_err() {
        hazards.retain(Hazard::is_secret);
    }
    Ok(hazards)
}
