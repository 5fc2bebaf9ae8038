//! Taking a change back, and keeping all that came after it or was merged beside it.

use std::collections::HashSet;

use bstr::{BString, ByteSlice};

use super::merge::{OnRemoval, Sides, merge};
use super::{File, Ledger, LedgerEdit, LedgerRevision, name_at};
use crate::error::{Code, Error, Result};
use crate::git::{Commit, Oid, PathChange, Repo};
use crate::text::some_of;

const UNDOES: &str = "Undoes: ";

/// Takes back `commit`, or else the user's last change that still stands, with a new commit.
pub fn undo(repo: &Repo, commit: Option<Oid>) -> Result<LedgerRevision> {
    let mut edit = LedgerEdit::begin(repo)?;
    let ledger = edit.ledger();
    let target = match commit {
        Some(commit) => named_change(ledger, commit)?,
        None => last_change_by(ledger, &repo.user_email()?)?,
    };
    let LedgerRevision { commit, changes } = ledger.revision(target)?;
    let Some(tree) = without(ledger, &commit, &changes)? else {
        let paths: Vec<_> = changes.iter().map(|change| &change.path).collect();
        let (subject, paths) = (commit.subject(), some_of(&paths, 3));
        let message = format!("cannot undo \"{subject}\": {paths} has changed since");
        return Err(Error::new(Code::Conflict, message).hint(
            "see the later changes with `git lessons log`; \
             undo those first, or use `git lessons edit`.",
        ));
    };
    // This handle has the objects that the merge made.
    let repo = ledger.repo.clone();
    let changes = super::diff(&repo, ledger.tree(), tree)?;
    for change in &changes {
        match change.new {
            Some((_, blob)) => edit.put(&change.path.to_str_lossy(), repo.blob(blob)?),
            None => edit.remove(&change.path.to_str_lossy()),
        }
    }
    edit.commit(&format!("Undo \"{}\"\n\n{UNDOES}{}", commit.subject(), commit.id))?;
    Ok(LedgerRevision { commit, changes })
}

/// The ledger's tree with `changes` taken back; `None` if that would cost a later change.
fn without(ledger: &Ledger, commit: &Commit, changes: &[PathChange]) -> Result<Option<Oid>> {
    let (mut done, mut undone) = (Vec::new(), Vec::new());
    for change in changes {
        let Some(path) = place_now(ledger, commit, change)? else { return Ok(None) };
        done.push((path.clone(), change.new));
        undone.push((path, change.old));
    }
    let repo = &ledger.repo;
    let base = repo.edit_tree(commit.tree, done)?;
    let trees = Sides { base, local: repo.edit_tree(base, undone)?, remote: ledger.tree() };
    let merged = merge(repo, trees, OnRemoval::ComesBack)?;
    Ok(merged.warnings.is_empty().then_some(merged.tree))
}

/// Where the file of `change` is. If a teammate had used a lesson's id, a merge made ours `ID-2`,
/// and the old path holds theirs. `None` if the two can no longer be told apart.
fn place_now(ledger: &Ledger, commit: &Commit, change: &PathChange) -> Result<Option<BString>> {
    let (repo, path) = (&ledger.repo, change.path.to_str_lossy());
    let written = change.new.map(|(_, blob)| blob);
    let stem = name_at(&path).map(|name| name + "-");
    let is_numbered = |file: &&File| {
        let number = || name_at(&file.path)?.strip_prefix(stem.as_ref()?)?.parse::<u32>().ok();
        number().is_some()
    };
    let mut numbered = Vec::new();
    for file in ledger.files()?.iter().filter(is_numbered) {
        numbered.extend(repo.file_in(commit.tree, &file.path)?.is_none().then_some(file));
    }
    if numbered.is_empty() || repo.file_in(ledger.tree(), &path)? == written {
        return Ok(Some(change.path.clone()));
    }
    let ours = numbered.into_iter().find(|file| Some(file.blob) == written);
    Ok(ours.map(|file| file.path.as_str().into()))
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
