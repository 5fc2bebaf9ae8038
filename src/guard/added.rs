//! Which hits a change brought in. One that only moved is not the change's doing.

use super::hit::without;
use super::{Base, Hit, Scanner};
use crate::error::Result;
use crate::git::{Entry, Mode, Oid, PathChange, Repo};

impl Scanner<'_> {
    /// The hits that an edit of one file brought in. A new file has no text `before`.
    pub fn introduced(&self, path: &str, before: Option<&[u8]>, after: &[u8]) -> Result<Vec<Hit>> {
        self.not_in(self.text(path, after)?, path, before)
    }

    /// Those of a file's `hits` that it did not have `before`, which is read only if need be.
    pub fn not_in(&self, hits: Vec<Hit>, path: &str, before: Option<&[u8]>) -> Result<Vec<Hit>> {
        match before {
            Some(before) if !hits.is_empty() => Ok(without(hits, self.text(path, before)?)),
            _ => Ok(hits),
        }
    }

    /// The hits in the `changed` files that no base has. Old versions are read only if need be.
    pub(super) fn added(
        &self,
        repo: &Repo,
        changed: &[Entry],
        bases: &[Base<'_>],
    ) -> Result<Vec<Hit>> {
        let mut hits = if self.is_empty() { Vec::new() } else { self.blobs(repo, changed)? };
        for base in bases {
            if hits.iter().any(|hit| hit.identity.is_some()) {
                let old = base.changes.iter().filter_map(|change| entry(change, change.old));
                hits = without(hits, self.blobs(repo, &old.collect::<Vec<_>>())?);
            }
        }
        Ok(hits)
    }
}

/// The head's files that differ from those of every base.
pub(super) fn changed_from_all(bases: &[Base<'_>]) -> Vec<Entry> {
    let is_in_all = |change: &&PathChange| {
        let has_it = |base: &Base<'_>| {
            base.changes.binary_search_by_key(&&change.path, |other| &other.path).is_ok()
        };
        bases.iter().all(has_it)
    };
    let changes = bases.first().map(|base| base.changes).unwrap_or_default();
    changes.iter().filter(is_in_all).filter_map(|change| entry(change, change.new)).collect()
}

fn entry(change: &PathChange, side: Option<(Mode, Oid)>) -> Option<Entry> {
    side.map(|(mode, id)| Entry { path: change.path.clone(), mode, id })
}
