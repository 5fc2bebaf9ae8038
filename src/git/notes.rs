//! The layout of a notes tree.
//!
//! gix's own notes cannot be listed, and it takes two notes on one object, at different fan-outs,
//! for damage. `git merge` can leave that, and git reads both.

use bstr::{BString, ByteSlice};

use super::{Entry, Mode, Oid, Repo};
use crate::error::Result;

const MAX_NOTES: usize = 2_000_000;

impl Repo {
    /// Every note in a notes tree, at any fan-out, as `(annotated object, note blob)`.
    pub fn notes_in(&self, tree: Oid) -> Result<Vec<(Oid, Oid)>> {
        let entries = self.list_tree_within(tree, &[""], MAX_NOTES)?;
        Ok(entries.iter().filter_map(|entry| Some((annotated(&entry.path)?, entry.id))).collect())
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
fn annotated(path: &BString) -> Option<Oid> {
    Oid::from_hex(&path.replace("/", "")).ok()
}

fn note_path(object: Oid, fan_out: usize) -> String {
    let mut path = object.to_string();
    for level in (1..=fan_out).rev() {
        path.insert(2 * level, '/');
    }
    path
}
