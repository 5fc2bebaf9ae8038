//! Listing, comparing and editing trees.

use std::cell::OnceCell;
use std::collections::HashSet;

use bstr::{BStr, BString, ByteSlice, ByteVec};
use gix::objs::tree::{EntryKind, EntryMode};
use gix::objs::{Kind, TreeRefIter};

use super::objects::cannot_write;
use super::{Oid, Repo};
use crate::error::{Code, Context, Error, Result};

const MAX_ENTRIES: usize = 4_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    File,
    Executable,
    Symlink,
    Submodule,
}

/// Anything in a tree but a folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub path: BString,
    pub mode: Mode,
    pub id: Oid,
}

/// A path at which two trees differ.
#[derive(Clone, Debug)]
pub struct PathChange {
    pub path: BString,
    pub old: Option<(Mode, Oid)>,
    pub new: Option<(Mode, Oid)>,
}

impl Mode {
    pub fn octal(self) -> &'static str {
        match self {
            Self::File => "100644",
            Self::Executable => "100755",
            Self::Symlink => "120000",
            Self::Submodule => "160000",
        }
    }

    /// Whether the entry's blob is a file's content.
    pub fn is_file(self) -> bool {
        matches!(self, Self::File | Self::Executable)
    }

    /// `None` for a folder.
    pub(super) fn of(mode: EntryMode) -> Option<Self> {
        match mode.kind() {
            EntryKind::Tree => None,
            EntryKind::Blob => Some(Self::File),
            EntryKind::BlobExecutable => Some(Self::Executable),
            EntryKind::Link => Some(Self::Symlink),
            EntryKind::Commit => Some(Self::Submodule),
        }
    }

    fn kind(self) -> EntryKind {
        match self {
            Self::File => EntryKind::Blob,
            Self::Executable => EntryKind::BlobExecutable,
            Self::Symlink => EntryKind::Link,
            Self::Submodule => EntryKind::Commit,
        }
    }
}

impl PathChange {
    pub fn is_submodule(&self) -> bool {
        [self.old, self.new].iter().flatten().any(|(mode, _)| *mode == Mode::Submodule)
    }
}

/// The folders above `path`, outermost first.
pub(super) fn folders_above(path: &BStr) -> impl Iterator<Item = &BStr> {
    path.find_iter("/").map(move |slash| path[..slash].as_bstr())
}

/// A path that may hold a file. In the work tree, finding out costs a `stat` or a hash.
pub struct ListedPath {
    pub path: BString,
    pub is_submodule: bool,
    pub(super) found: OnceCell<Option<(Mode, Oid)>>,
}

impl ListedPath {
    pub(super) fn unknown(path: BString, is_submodule: bool) -> Self {
        Self { path, is_submodule, found: OnceCell::new() }
    }

    pub(super) fn known(Entry { path, mode, id }: Entry) -> Self {
        Self { path, is_submodule: mode == Mode::Submodule, found: Some((mode, id)).into() }
    }
}

/// A long path takes the memory of several short ones.
pub(super) fn weight_of(path: &BStr) -> usize {
    1 + path.len() / 128
}

pub(super) fn too_many(tree: Oid, limit: usize) -> Error {
    Error::new(Code::TooLarge, format!("tree {tree} has more than {limit} files and folders"))
        .hint("revert the commit that made it so, with plain git.")
}

impl Repo {
    pub fn empty_tree(&self) -> Oid {
        Oid::empty_tree(self.gix.object_hash())
    }

    /// The entries at or below any of `roots`, and the submodules above them, sorted by path.
    /// The root `""` lists everything. Only the trees on the way are read.
    pub fn list_tree(&self, tree: Oid, roots: &[&str]) -> Result<Vec<Entry>> {
        self.list_tree_within(tree, roots, MAX_ENTRIES)
    }

    /// As [`Self::list_tree`], refusing more than `limit` files and folders. A few small trees
    /// that hold each other many times over can stand for billions.
    pub fn list_tree_within(&self, tree: Oid, roots: &[&str], limit: usize) -> Result<Vec<Entry>> {
        let mut met = 0;
        let roots: HashSet<&BStr> = roots.iter().map(BStr::new).collect();
        let above: HashSet<&BStr> = roots.iter().flat_map(|root| folders_above(root)).collect();
        let mut found = Vec::new();
        let mut folders = vec![(BString::default(), tree, roots.contains(BStr::new("")))];
        while let Some((mut path, tree, all_wanted)) = folders.pop() {
            let folder_len = path.len();
            let data = self.object(tree, Kind::Tree)?;
            for entry in TreeRefIter::from_bytes(&data, tree.kind()) {
                let entry = entry.context(Code::Git, format_args!("tree {tree} is damaged"))?;
                path.truncate(folder_len);
                path.push_str(entry.filename);
                let wanted = all_wanted || roots.contains(path.as_bstr());
                if !wanted && !above.contains(path.as_bstr()) {
                    continue;
                }
                met += weight_of(path.as_bstr());
                if met > limit {
                    return Err(too_many(tree, limit));
                }
                let id = entry.oid.to_owned();
                match Mode::of(entry.mode) {
                    None => folders.push(([&path[..], b"/"].concat().into(), id, wanted)),
                    Some(mode) if wanted || mode == Mode::Submodule => {
                        found.push(Entry { path: path.clone(), mode, id })
                    }
                    Some(_) => {}
                }
            }
        }
        found.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(found)
    }

    /// The blob of the file at `path`, if there is one.
    pub fn file_in(&self, tree: Oid, path: &str) -> Result<Option<Oid>> {
        let entries = self.list_tree(tree, &[path])?;
        Ok(entries
            .iter()
            .find(|entry| entry.path == path && entry.mode.is_file())
            .map(|entry| entry.id))
    }

    /// Writes `tree` with each path set to the given entry, or removed.
    pub fn edit_tree<P: AsRef<[u8]>>(
        &self,
        tree: Oid,
        edits: impl IntoIterator<Item = (P, Option<(Mode, Oid)>)>,
    ) -> Result<Oid> {
        let mut editor = self.gix.edit_tree(tree)?;
        for (path, entry) in edits {
            let path = path.as_ref().as_bstr();
            match entry {
                Some((mode, id)) => editor.upsert(path, mode.kind(), id)?,
                None => editor.remove(path)?,
            };
        }
        Ok(editor.write().map_err(cannot_write)?.detach())
    }
}
