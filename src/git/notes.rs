//! The layout of a notes tree.
//!
//! gix's own notes cannot be listed, and it takes two notes on one object, at different fan-outs,
//! for damage. `git merge` can leave that, and git reads both.

use std::collections::{BTreeMap, BTreeSet};

use bstr::{BString, ByteSlice};
use gix::objs::{Kind, TreeRefIter};

use super::{Entry, Mode, Oid, Repo};
use crate::error::{Code, Context, Error, Result};

/// That is four million notes in all, in each of two trees.
const MAX_NOTES_IN_A_SHARD: usize = 32_768;

/// The entries at the top of some notes trees whose names start with the same two digits. Two
/// shards that are equal hold the same notes.
#[derive(Default, PartialEq, Eq)]
pub struct NoteShard {
    /// Each one's name, id, and whether it is a folder.
    entries: BTreeSet<(BString, Oid, bool)>,
}

impl NoteShard {
    /// What tells it from any other.
    pub fn source(&self) -> Vec<u8> {
        let entry = |(name, id, is_folder): &(BString, Oid, bool)| {
            [&name[..], if *is_folder { b"/" } else { b" " }, id.as_bytes()].concat()
        };
        self.entries.iter().flat_map(entry).collect()
    }
}

impl Repo {
    /// The shards of notes trees, taken together, by their digits. Only the top trees are read.
    pub fn note_shards(&self, trees: &[Oid]) -> Result<BTreeMap<String, NoteShard>> {
        let mut shards: BTreeMap<String, NoteShard> = BTreeMap::new();
        for &tree in trees {
            for entry in TreeRefIter::from_bytes(&self.object(tree, Kind::Tree)?, tree.kind()) {
                let entry = entry.context(Code::Git, format_args!("tree {tree} is damaged"))?;
                if entry.filename.iter().all(u8::is_ascii_hexdigit) {
                    let shard = shards.entry(entry.filename.chars().take(2).collect()).or_default();
                    let id = entry.oid.to_owned();
                    shard.entries.insert((entry.filename.into(), id, entry.mode.is_tree()));
                }
            }
        }
        Ok(shards)
    }

    /// Every note in a shard, at any fan-out, as `(annotated object, note blob)`.
    pub fn notes_of(&self, shard: &NoteShard) -> Result<BTreeSet<(Oid, Oid)>> {
        let (mut notes, mut met) = (BTreeSet::new(), 0);
        for (name, id, is_folder) in &shard.entries {
            if !is_folder {
                notes.extend(annotated(name).zip(Some(*id)));
                continue;
            }
            let entries = self.list_tree_within(*id, &[""], MAX_NOTES_IN_A_SHARD)?;
            met += entries.len();
            if met > MAX_NOTES_IN_A_SHARD {
                let message = format!("over {MAX_NOTES_IN_A_SHARD} notes start with {name:.2}");
                let hint = "revert the commit that made it so, with plain git.";
                return Err(Error::new(Code::TooLarge, message).hint(hint));
            }
            let object = |entry: &Entry| annotated(&[&name[..], &entry.path].concat());
            notes.extend(entries.iter().filter_map(|entry| Some((object(entry)?, entry.id))));
        }
        Ok(notes)
    }

    /// The notes of `tree` that `other` does not have just so, as [`Self::notes_of`] gives them.
    pub fn notes_only_in(&self, tree: Oid, other: Oid) -> Result<Vec<(Oid, Oid)>> {
        let (mut others, mut notes) = (self.note_shards(&[other])?, Vec::new());
        for (digits, shard) in self.note_shards(&[tree])? {
            let other = others.remove(&digits).unwrap_or_default();
            if shard != other {
                notes.extend(self.notes_of(&shard)?.difference(&self.notes_of(&other)?));
            }
        }
        Ok(notes)
    }

    /// The note on `object`, at any fan-out; empty if there is none.
    pub fn note_in(&self, tree: Oid, object: Oid) -> Result<Vec<u8>> {
        self.joined(&self.notes_on(tree, object)?)
    }

    /// Writes `tree` with each object's note replaced by `rewrite(what it says now)`.
    ///
    /// The caller reads the ref once and swaps against that commit. gix's own `replace` reads it
    /// again, and so loses a concurrent append without a sign.
    pub fn edit_notes(
        &self,
        tree: Oid,
        objects: &[Oid],
        rewrite: impl Fn(Oid, &[u8]) -> Vec<u8>,
    ) -> Result<Oid> {
        let mut edits = Vec::new();
        for &object in objects {
            let notes = self.notes_on(tree, object)?;
            let note = self.write_blob(&rewrite(object, &self.joined(&notes)?))?;
            edits.extend(notes.into_iter().map(|old| (old.path, None)));
            edits.push((note_path(object, 1).into(), Some((Mode::File, note))));
        }
        self.edit_tree(tree, edits)
    }

    /// Git picks its own fan-out when it rewrites the tree, and reads any.
    fn notes_on(&self, tree: Oid, object: Oid) -> Result<Vec<Entry>> {
        let places = [0, 1, 2, 3].map(|depth| note_path(object, depth));
        let entries = self.list_tree(tree, &places.each_ref().map(String::as_str))?;
        Ok(entries.into_iter().filter(|it| annotated(&it.path) == Some(object)).collect())
    }

    fn joined(&self, notes: &[Entry]) -> Result<Vec<u8>> {
        Ok(notes.iter().map(|note| self.blob(note.id)).collect::<Result<Vec<_>>>()?.join(&b'\n'))
    }
}

/// The object that the note at `path` is about, if `path` is a note's.
fn annotated(path: &[u8]) -> Option<Oid> {
    Oid::from_hex(&path.replace("/", "")).ok()
}

fn note_path(object: Oid, fan_out: usize) -> String {
    let mut path = object.to_string();
    for level in (1..=fan_out).rev() {
        path.insert(2 * level, '/');
    }
    path
}
