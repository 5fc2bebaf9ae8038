//! The work trees of a repository.

use std::path::PathBuf;

use super::Repo;
use crate::error::Result;

impl Repo {
    /// The work tree in which the branch `name` is checked out.
    pub(super) fn checkout_of(&self, name: &str) -> Result<Option<PathBuf>> {
        if !name.starts_with("refs/heads/") {
            return Ok(None);
        }
        if !self.common_dir.join("worktrees").exists() && self.root.is_some() {
            let here = self.symbolic_target("HEAD")?.is_some_and(|head| head == name);
            return Ok(self.root.clone().filter(|_| here));
        }
        let listing = self.git(["worktree", "list", "--porcelain", "-z"]).text()?;
        let holds_it = |record: &&str| {
            record.split('\0').any(|line| line.strip_prefix("branch ") == Some(name))
        };
        let path = listing
            .split("\0\0")
            .find(holds_it)
            .and_then(|record| record.split('\0').next()?.strip_prefix("worktree "));
        Ok(path.map(PathBuf::from).filter(|path| path.is_dir()))
    }

    /// The top of every work tree, this one included.
    pub fn work_trees(&self) -> Result<Vec<PathBuf>> {
        let mut roots = Vec::from_iter(self.root.clone());
        if self.common_dir.join("worktrees").exists() {
            let listing = self.git(["worktree", "list", "--porcelain", "-z"]).text()?;
            let listed = listing.split('\0').filter_map(|line| line.strip_prefix("worktree "));
            roots.extend(listed.map(PathBuf::from));
        }
        Ok(roots)
    }
}
