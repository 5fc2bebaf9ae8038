//! The ledger's past: what each commit changed, earlier versions, and taking a change back.

use std::collections::HashSet;

use bstr::ByteSlice;

use super::{Ledger, LedgerEdit, name_at};
use crate::error::{Code, Error, Result};
use crate::git::{Commit, Oid, PathChange, Repo};

const UNDOES: &str = "Undoes: ";

/// A commit, and what it changed.
pub struct Revision {
    pub commit: Commit,
    pub changes: Vec<PathChange>,
}

impl Ledger {
    /// Every commit, newest first. A merge counts only for what differs from all its parents.
    pub fn revisions(&self) -> Result<impl Iterator<Item = Result<Revision>>> {
        // A ledger that is too large to list is too large to compare.
        self.files()?;
        Ok(self.repo.history(&self.view.tips)?.map(|commit| self.revision(commit?)))
    }

    fn revision(&self, commit: Commit) -> Result<Revision> {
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
        Ok(Revision { commit, changes })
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

/// Takes back `commit`, or else the user's last change that still stands, with a new commit.
pub fn undo(repo: &Repo, commit: Option<Oid>) -> Result<Revision> {
    let mut edit = LedgerEdit::begin(repo)?;
    let target = match commit {
        Some(commit) => named_change(edit.ledger(), commit)?,
        None => last_change_by(edit.ledger(), &repo.user_email()?)?,
    };
    let Revision { commit, changes } = edit.ledger().revision(target)?;
    for change in &changes {
        let path = change.path.to_str_lossy();
        if repo.file_in(edit.ledger().tree(), &path)? != change.new.map(|(_, blob)| blob) {
            return Err(Error::new(
                Code::Conflict,
                format!("cannot undo \"{}\": {path} has changed since", commit.subject()),
            )
            .hint(
                "see the later changes with `git lessons log`; \
                 undo those first, or use `git lessons edit`.",
            ));
        }
        match change.old {
            Some((_, blob)) => edit.put(&path, repo.blob(blob)?),
            None => edit.remove(&path),
        }
    }
    edit.commit(&format!("Undo \"{}\"\n\n{UNDOES}{}", commit.subject(), commit.id))?;
    Ok(Revision { commit, changes })
}

fn named_change(ledger: &Ledger, id: Oid) -> Result<Commit> {
    for commit in ledger.repo.history(&ledger.view.tips)? {
        let commit = commit?;
        if commit.id == id && is_undoable(ledger, &commit) {
            return Ok(commit);
        }
    }
    Err(Error::new(
        Code::Usage,
        format!("{} is not a change to the ledger that can be undone", id.to_hex_with_len(12)),
    )
    .hint("`git lessons log` lists the changes."))
}

fn last_change_by(ledger: &Ledger, email: &str) -> Result<Commit> {
    let mut undone = HashSet::new();
    for commit in ledger.repo.history(&ledger.view.tips)? {
        let commit = commit?;
        if undone.contains(&commit.id.to_string()) {
            continue;
        }
        if let Some(id) = commit.message.lines().find_map(|line| line.strip_prefix(UNDOES)) {
            undone.insert(id.to_owned());
        } else if commit.email.eq_ignore_ascii_case(email) && is_undoable(ledger, &commit) {
            return Ok(commit);
        }
    }
    Err(Error::new(Code::Usage, format!("{email} has no change left to undo"))
        .hint("to take back someone else's, name its commit from `git lessons log`."))
}

fn is_undoable(ledger: &Ledger, commit: &Commit) -> bool {
    matches!(commit.parents[..], [parent] if ledger.repo.has_object(parent))
}
