//! Which hits a change brought in. One that only moved is not the change's doing.

use std::collections::HashMap;
use std::hash::Hash;

use super::{Base, Hit, Scanner};
use crate::error::Result;
use crate::git::{Entry, Mode, Oid, PathChange, Repo};

impl Scanner<'_> {
    /// The hits that an edit of one file brought in. A new file has no text `before`.
    pub fn introduced(&self, path: &str, before: Option<&[u8]>, after: &[u8]) -> Vec<Hit> {
        let old = before.map(|before| self.text(path, before)).unwrap_or_default();
        without(self.text(path, after), old)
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
            if !hits.is_empty() {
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

/// Each old hit accounts for one new one, so a move is excused and a copy is not. The likeliest
/// pairs go first, which leaves the copy, not the original, to be reported.
fn without(mut new: Vec<Hit>, mut old: Vec<Hit>) -> Vec<Hit> {
    cancel(&mut new, &mut old, |hit| (hit.identity, hit.path.clone(), hit.line));
    cancel(&mut new, &mut old, |hit| (hit.identity, hit.path.clone()));
    cancel(&mut new, &mut old, |hit| hit.identity);
    new
}

/// Removes pairs with the same key, one from each list.
fn cancel<K: Hash + Eq>(new: &mut Vec<Hit>, old: &mut Vec<Hit>, key: impl Fn(&Hit) -> K) {
    let mut unpaired: HashMap<K, Vec<Hit>> = HashMap::new();
    for hit in old.drain(..) {
        unpaired.entry(key(&hit)).or_default().push(hit);
    }
    new.retain(|hit| unpaired.get_mut(&key(hit)).and_then(Vec::pop).is_none());
    old.extend(unpaired.into_values().flatten());
}
