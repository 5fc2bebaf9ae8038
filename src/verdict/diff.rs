//! The paths that differ between one base and the head.

use bstr::{BString, ByteSlice};

use super::change::CodeChange;
use super::state::Assessment;
use crate::error::Result;
use crate::git::{self, Oid, Repo};
use crate::guard::Base;
use crate::lesson::{Pattern, Patterns};

pub(super) struct Diff {
    base: Oid,
    /// Sorted by path.
    changes: Vec<git::PathChange>,
    submodules: Vec<BString>,
}

impl Diff {
    /// One for each base.
    pub fn all_of(repo: &Repo, change: &CodeChange) -> Result<Vec<Self>> {
        let head = repo.tree_of(change.head)?;
        let from = |base| {
            let changes = repo.diff_trees(base, head)?;
            let submodules = changes.iter().filter(|change| change.is_submodule());
            let submodules = submodules.map(|change| change.path.clone()).collect();
            Ok(Self { base, changes, submodules })
        };
        change.base_trees(repo)?.into_iter().map(from).collect()
    }

    pub fn as_base(&self) -> Base<'_> {
        Base { tree: self.base, changes: &self.changes }
    }

    /// Whether anything that `patterns` take in has changed.
    pub fn reaches(&self, patterns: &Patterns) -> bool {
        self.within(patterns).next().is_some()
            || self.submodules.iter().any(|path| patterns.covers(path, true))
    }

    /// As [`Self::reaches`], for the version in force, with its renames and its links.
    pub fn reaches_code_of(&self, found: &Assessment) -> bool {
        let linked = found.snapshot.linked().iter().filter_map(|path| Pattern::of_file(path).ok());
        self.reaches(&found.located.lesson.files) || self.reaches(&linked.collect())
    }

    fn within<'a>(&'a self, patterns: &'a Patterns) -> impl Iterator<Item = &'a git::PathChange> {
        let near = |root: &'a str| {
            let first =
                self.changes.partition_point(|change| change.path.as_slice() < root.as_bytes());
            self.changes[first..].iter().take_while(move |change| change.path.starts_with_str(root))
        };
        patterns.roots().flat_map(near).filter(|change| patterns.matches(&change.path))
    }
}
