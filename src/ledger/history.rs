//! The ledger's past: what each commit changed, and earlier versions.

use std::collections::HashSet;

use bstr::ByteSlice;

use super::{Ledger, name_at};
use crate::error::Result;
use crate::git::{Commit, Oid, PathChange};

/// A commit, and what it changed.
pub struct LedgerRevision {
    pub commit: Commit,
    pub changes: Vec<PathChange>,
}

impl Ledger {
    /// Every commit, newest first. A merge counts only for what differs from all its parents.
    pub fn revisions(&self) -> Result<impl Iterator<Item = Result<LedgerRevision>>> {
        Ok(self.commits()?.map(|commit| self.revision(self.repo.commit(commit?)?)))
    }

    /// The commits of [`Self::revisions`]. None is compared with another.
    pub fn commits(&self) -> Result<impl Iterator<Item = Result<Oid>>> {
        // A ledger that is too large to list is too large to compare.
        self.files()?;
        self.repo.commit_ids(&self.view.tips)
    }

    pub fn revision(&self, commit: Commit) -> Result<LedgerRevision> {
        let repo = &self.repo;
        // A shallow clone's oldest commit names parents that are not here.
        let mut parents = commit
            .parents
            .iter()
            .filter(|parent| repo.has_object(**parent))
            .map(|parent| repo.tree_of(*parent));
        let mut changes = repo.diff_trees(
            parents.next().transpose()?.unwrap_or_else(|| repo.empty_tree()),
            commit.tree,
        )?;
        for other in parents {
            let differing: HashSet<_> = repo
                .diff_trees(other?, commit.tree)?
                .into_iter()
                .map(|change| change.path)
                .collect();
            changes.retain(|change| differing.contains(&change.path));
        }
        Ok(LedgerRevision { commit, changes })
    }

    /// The newest version of `path` that `accept` takes.
    pub(super) fn last_version<T>(
        &self,
        path: &str,
        accept: impl Fn(Oid) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let mut tried = HashSet::new();
        for commit in self.repo.history(&self.view.tips)? {
            let blob = self.repo.file_in(commit?.tree, path)?;
            if let Some(blob) = blob.filter(|blob| tried.insert(*blob))
                && let Some(version) = accept(blob)?
            {
                return Ok(Some(version));
            }
        }
        Ok(None)
    }

    /// As [`Self::last_version`], for the lesson that `path` holds, wherever it has been kept.
    pub(super) fn last_version_of_lesson<T>(
        &self,
        path: &str,
        accept: impl Fn(Oid) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        if let Some(version) = self.last_version(path, &accept)? {
            return Ok(Some(version));
        }
        let name = |path: &str| name_at(path).map(|name| name.to_lowercase());
        for revision in self.revisions()? {
            let changes = revision?.changes.into_iter();
            let ours: Vec<PathChange> =
                changes.filter(|change| name(&change.path.to_str_lossy()) == name(path)).collect();
            let earlier: Vec<Oid> = ours.iter().filter_map(|change| Some(change.old?.1)).collect();
            if let Some(found) = earlier.iter().find_map(|blob| accept(*blob).transpose()) {
                return found.map(Some);
            }
            let is_first_version = !ours.is_empty() && earlier.is_empty();
            if is_first_version {
                break;
            }
        }
        Ok(None)
    }

    /// Whether a shallow clone lacks part of the ledger's history.
    pub fn is_cut(&self) -> Result<bool> {
        self.view.tips.iter().try_fold(false, |cut, tip| Ok(cut || self.repo.is_cut(*tip)?))
    }
}
