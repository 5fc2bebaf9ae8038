//! The paths that differ between one base and the head.

use std::cell::OnceCell;

use bstr::{BString, ByteSlice};

use crate::error::Result;
use crate::git::{self, Oid, Repo};
use crate::guard::Base;
use crate::lesson::Patterns;

pub(super) struct Diff<'r> {
    repo: &'r Repo,
    base: Oid,
    head: Oid,
    /// Sorted by path.
    changes: Vec<git::PathChange>,
    submodules: Vec<BString>,
    /// Finding renames reads file contents, so it waits until a file of interest has gone.
    renames: OnceCell<Vec<(BString, BString)>>,
}

impl<'r> Diff<'r> {
    pub fn between(repo: &'r Repo, base: Oid, head: Oid) -> Result<Self> {
        let changes = repo.diff_trees(base, head)?;
        let submodules = changes
            .iter()
            .filter(|change| change.is_submodule())
            .map(|change| change.path.clone())
            .collect();
        Ok(Self { repo, base, head, changes, submodules, renames: OnceCell::new() })
    }

    pub fn as_base(&self) -> Base<'_> {
        Base { tree: self.base, changes: &self.changes }
    }

    /// Whether anything that `patterns` take in has changed.
    pub fn reaches(&self, patterns: &Patterns) -> bool {
        self.within(patterns).next().is_some()
            || self.submodules.iter().any(|path| patterns.covers(path, true))
    }

    /// The files that were renamed from inside `patterns` to outside, as `(from, to)`.
    pub fn renamed_out_of(&self, patterns: &Patterns) -> Result<Vec<(String, String)>> {
        if self.within(patterns).all(|change| change.new.is_some()) {
            return Ok(Vec::new());
        }
        let escaped = self
            .renames()?
            .iter()
            .filter(|(from, to)| patterns.matches(from) && !patterns.matches(to));
        Ok(escaped.map(|(from, to)| (from.to_string(), to.to_string())).collect())
    }

    fn renames(&self) -> Result<&[(BString, BString)]> {
        if let Some(renames) = self.renames.get() {
            return Ok(renames);
        }
        let renames = self.repo.renames(self.base, self.head)?;
        Ok(self.renames.get_or_init(|| renames))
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
