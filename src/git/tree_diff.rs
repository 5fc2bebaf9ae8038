//! Comparing two trees.
//!
//! A folder of 5,000 lessons is one tree, and a commit changes one of its entries. So the bytes
//! that two trees share at either end are skipped, and only the entries between them are parsed.

use std::cmp::Ordering;
use std::ffi::CStr;

use bstr::{BStr, BString};
use gix::objs::tree::EntryRef;
use gix::objs::{Kind, TreeRefIter};

use super::tree::{too_many, weight_of};
use super::{Mode, Oid, PathChange, Repo};
use crate::error::{Code, Context, Result};

const MAX_CHANGES: usize = 2_000_000;
const BYTES_COMPARED_AT_ONCE: usize = 128;

impl Repo {
    /// The paths at which two trees differ, sorted. Subtrees that they share are not read.
    pub fn diff_trees(&self, old: Oid, new: Oid) -> Result<Vec<PathChange>> {
        self.diff_trees_within(old, new, MAX_CHANGES)
    }

    /// As [`Self::diff_trees`], refusing more than `limit` files and folders that differ.
    pub fn diff_trees_within(&self, old: Oid, new: Oid, limit: usize) -> Result<Vec<PathChange>> {
        let (mut changes, empty) = (Vec::new(), self.empty_tree());
        let (top, mut met) = (new, 0);
        let mut folders = vec![(BString::default(), old, new)];
        while let Some((folder, old, new)) = folders.pop() {
            let (before, after) = (self.object(old, Kind::Tree)?, self.object(new, Kind::Tree)?);
            let (before, after) = without_shared_ends(&before, &after, old.as_bytes().len());
            for [old, new] in pairs(entries(before, old)?, entries(after, new)?) {
                let Some(entry) = old.or(new).filter(|_| old != new) else { continue };
                let mut path = BString::from([&folder[..], entry.filename].concat());
                met += weight_of(BStr::new(&path));
                if met > limit {
                    return Err(too_many(top, limit));
                }
                if entry.mode.is_tree() {
                    path.push(b'/');
                    let [old, new] = [old, new].map(|it| it.map_or(empty, |it| it.oid.to_owned()));
                    folders.push((path, old, new));
                } else {
                    let side = |it: EntryRef<'_>| Some((Mode::of(it.mode)?, it.oid.to_owned()));
                    changes.push(PathChange {
                        path,
                        old: old.and_then(side),
                        new: new.and_then(side),
                    });
                }
            }
        }
        changes.retain(|change| change.old != change.new);
        changes.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }
}

fn entries(data: &[u8], tree: Oid) -> Result<Vec<EntryRef<'_>>> {
    let entries = TreeRefIter::from_bytes(data, tree.kind()).collect::<Result<_, _>>();
    entries.context(Code::Git, format_args!("tree {tree} is damaged"))
}

/// Each entry with its namesake in the other tree. A file is no namesake of a folder.
fn pairs<'a>(
    old: Vec<EntryRef<'a>>,
    new: Vec<EntryRef<'a>>,
) -> impl Iterator<Item = [Option<EntryRef<'a>>; 2]> {
    let (mut old, mut new) = (old.into_iter().peekable(), new.into_iter().peekable());
    std::iter::from_fn(move || {
        let order = match (old.peek(), new.peek()) {
            (None, None) => return None,
            (Some(old), Some(new)) => old.cmp(new),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
        };
        Some([old.next_if(|_| order.is_le()), new.next_if(|_| order.is_ge())])
    })
}

/// Two trees' bytes, less most of the entries with which both start and both end.
fn without_shared_ends<'a>(one: &'a [u8], other: &'a [u8], id_len: usize) -> (&'a [u8], &'a [u8]) {
    // An entry is a mode and a name, a NUL byte, and an id.
    let after_first = |entries: &'a [u8]| {
        let name = CStr::from_bytes_until_nul(entries).map_or(entries.len(), CStr::count_bytes);
        entries.get(name + 1 + id_len..).unwrap_or_default()
    };
    let step = BYTES_COMPARED_AT_ONCE;
    let starts = one.chunks_exact(step).zip(other.chunks_exact(step));
    let shared = step * starts.take_while(|(one, other)| one == other).count();
    let mut rest = one;
    while !rest.is_empty()
        && let next = after_first(rest)
        && one.len() - next.len() <= shared
    {
        rest = next;
    }
    let (one, other) = (rest, &other[one.len() - rest.len()..]);

    let ends = one.rchunks_exact(step).zip(other.rchunks_exact(step));
    let shared = step * ends.take_while(|(one, other)| one == other).count();
    let (mut end, mut other_end) = (one, other);
    while end.len() != other_end.len() || end.len() > shared {
        let longer = if end.len() > other_end.len() { &mut end } else { &mut other_end };
        *longer = after_first(longer);
    }
    (&one[..one.len() - end.len()], &other[..other.len() - end.len()])
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use proptest::prelude::*;

    use super::*;

    /// Ids of zeros, and of what a mode looks like, must not pass for the ends of entries.
    fn tree(files: &BTreeMap<String, u8>) -> Vec<u8> {
        let ids = [[0; 20], *b"100644 a\x00100644 b\x00aa", [7; 20]];
        let entry = |(name, id): (&String, &u8)| {
            [b"100644 ", name.as_bytes(), b"\0", &ids[usize::from(*id)]].concat()
        };
        files.iter().flat_map(entry).collect()
    }

    fn differing(one: &[u8], other: &[u8]) -> BTreeSet<String> {
        let id = Oid::empty_tree(gix::hash::Kind::Sha1);
        let pairs = pairs(entries(one, id).unwrap(), entries(other, id).unwrap());
        pairs.filter(|[old, new]| old != new).map(|pair| format!("{pair:?}")).collect()
    }

    proptest! {
        #![proptest_config(crate::fuzz::config())]

        #[test]
        fn what_is_skipped_holds_no_difference(
            old in prop::collection::btree_map("[ab]{1,9}", 0..3u8, 0..80),
            edits in prop::collection::vec(("[ab]{1,9}", prop::option::of(0..3u8)), 0..4),
        ) {
            let mut new = old.clone();
            for (name, id) in edits {
                match id {
                    Some(id) => new.insert(name, id),
                    None => new.remove(&name),
                };
            }
            let (old, new) = (tree(&old), tree(&new));
            let (before, after) = without_shared_ends(&old, &new, 20);
            prop_assert_eq!(differing(before, after), differing(&old, &new));
        }
    }
}
