//! Which commits make up the ledger right now.

use super::{Names, SETTINGS_FILE};
use crate::error::{Code, Error, Result};
use crate::git::{Oid, Repo};

pub(super) struct View {
    /// One commit, or the local and the remote one where both have moved.
    pub tips: Vec<Oid>,
    pub tree: Oid,
    /// Where the local branch stood, for the next write to swap against.
    pub local: Option<Oid>,
    pub is_current: bool,
    pub warnings: Vec<String>,
}

impl View {
    pub fn at(repo: &Repo, commit: Oid) -> Result<Self> {
        if !is_ledger(repo, commit)? {
            return Err(Error::new(
                Code::NoLedger,
                format!("commit {} has no {SETTINGS_FILE}", commit.to_hex_with_len(12)),
            )
            .hint("name a commit of the ledger's branch; `git lessons log` lists them."));
        }
        Ok(Self {
            tips: vec![commit],
            tree: repo.tree_of(commit)?,
            local: None,
            is_current: false,
            warnings: Vec::new(),
        })
    }

    pub fn current(repo: &Repo) -> Result<Self> {
        let names = Names::of(repo);
        let local = repo.resolve(&names.local())?;
        let remote = repo.resolve(&names.tracking())?.filter(|remote| Some(*remote) != local);
        for (name, tip) in [(names.local(), local), (names.tracking(), remote)] {
            if let Some(tip) = tip
                && !is_ledger(repo, tip)?
            {
                return Err(Error::new(Code::NoLedger, format!("{name} is not a ledger: it has no {SETTINGS_FILE}"))
                    .hint("choose another branch with `git config lessons.branch NAME`, then run `git lessons init`."));
            }
        }
        let tip = match (local, remote) {
            (None, None) => {
                return Err(Error::new(Code::NoLedger, "this repository has no lessons ledger")
                    .hint("run `git lessons init`."));
            }
            (Some(only), None) | (None, Some(only)) => only,
            (Some(local), Some(remote)) => match repo.merge_base(local, remote)? {
                Some(base) if base == local => remote,
                Some(base) if base == remote => local,
                _ => {
                    return Err(Error::new(
                        Code::Conflict,
                        "the local and the remote ledger have both moved",
                    )
                    .hint(format!(
                        "merge {} into {}.",
                        names.tracking(),
                        names.branch
                    )));
                }
            },
        };
        Ok(Self {
            tips: vec![tip],
            tree: repo.tree_of(tip)?,
            local,
            is_current: true,
            warnings: Vec::new(),
        })
    }
}

fn is_ledger(repo: &Repo, commit: Oid) -> Result<bool> {
    Ok(repo.file_in(repo.tree_of(commit)?, SETTINGS_FILE)?.is_some())
}
