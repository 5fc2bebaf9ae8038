//! The files of a commit or of the work tree, listed once and identified on demand.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;

use bstr::{BStr, ByteSlice};

use super::tree::folders_above;
use super::worktree::WorkTree;
use super::{ListedPath, Mode, Oid, Repo};
use crate::error::Result;

const MANY_FILES: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Tree(Oid),
    /// What `git add -A` would stage.
    WorkTree,
}

pub struct Files<'r> {
    repo: &'r Repo,
    /// Sorted by path.
    candidates: Vec<ListedPath>,
    work_tree: Option<WorkTree<'r>>,
}

impl Repo {
    /// The files at or below any of `roots`, and the submodules above them. `""` is the top.
    pub fn files(&self, source: Source, roots: &[&str]) -> Result<Files<'_>> {
        let (candidates, work_tree) = match source {
            Source::Tree(tree) => {
                (self.list_tree(tree, roots)?.into_iter().map(ListedPath::known).collect(), None)
            }
            Source::WorkTree => {
                let work_tree = WorkTree::open(self)?;
                (work_tree.list(roots)?, Some(work_tree))
            }
        };
        Ok(Files { repo: self, candidates, work_tree })
    }

    /// Whether there are so many files that a hook has no time to look at them all.
    pub fn is_large(&self) -> Result<bool> {
        // The index's header has its count, which spares reading it. A split index has more.
        let mut header = [0; 12];
        let read = File::open(self.gix.index_path()).and_then(|mut it| it.read_exact(&mut header));
        let [.., a, b, c, d] = header;
        Ok((read.is_ok() && u32::from_be_bytes([a, b, c, d]) as usize > MANY_FILES)
            || self.gix.index_or_empty()?.entries().len() > MANY_FILES)
    }

    /// Those of `paths`, from the root, that git would ignore. They need not exist.
    pub fn ignored(&self, paths: Vec<String>) -> Result<HashSet<String>> {
        let Some(root) = self.root.as_ref().filter(|_| !paths.is_empty()) else {
            return Ok(HashSet::new());
        };
        let check = ["check-ignore", "--no-index", "--stdin", "-z"];
        let listing = self.git(check).in_other(root).input(paths.join("\0")).answer()?;
        Ok(listing.unwrap_or_default().split_terminator('\0').map(String::from).collect())
    }
}

impl Files<'_> {
    /// The candidates at or below `root`, and a submodule above it.
    pub fn under<'a>(&'a self, root: &'a str) -> impl Iterator<Item = &'a ListedPath> {
        let submodule = folders_above(root.into())
            .filter_map(|folder| self.at(folder))
            .filter(|above| above.is_submodule);
        let folder = if root.is_empty() { String::new() } else { format!("{root}/") };
        let first = self
            .candidates
            .partition_point(|candidate| candidate.path.as_slice() < folder.as_bytes());
        let below = self.candidates[first..]
            .iter()
            .take_while(move |candidate| candidate.path.starts_with_str(&folder));
        submodule.chain(self.at(root.into())).chain(below)
    }

    pub fn at(&self, path: &BStr) -> Option<&ListedPath> {
        let at = self
            .candidates
            .binary_search_by(|candidate| candidate.path.as_bstr().cmp(path))
            .ok()?;
        Some(&self.candidates[at])
    }

    /// The candidate's mode and id; `None` if the file was deleted from the work tree.
    pub fn identify(&self, candidate: &ListedPath) -> Result<Option<(Mode, Oid)>> {
        match (candidate.found.get(), &self.work_tree) {
            (None, Some(work_tree)) => {
                let found = work_tree.identify(candidate.path.as_bstr())?;
                Ok(*candidate.found.get_or_init(|| found))
            }
            (found, _) => Ok(found.copied().flatten()),
        }
    }

    /// The mode and id of the file at `path`, if there is one.
    pub fn entry(&self, path: &BStr) -> Result<Option<(Mode, Oid)>> {
        self.at(path).map_or(Ok(None), |candidate| self.identify(candidate))
    }

    /// The content of an identified file, as git stores it.
    pub fn read(&self, path: &BStr, id: Oid) -> Result<Vec<u8>> {
        match &self.work_tree {
            Some(work_tree) if !self.repo.has_object(id) => work_tree.read(path),
            _ => self.repo.blob(id),
        }
    }

    /// As [`Self::read`]; `None` if it is over `limit` bytes.
    pub fn read_within(&self, path: &BStr, id: Oid, limit: usize) -> Result<Option<Vec<u8>>> {
        match &self.work_tree {
            Some(work_tree) if !self.repo.has_object(id) => {
                Ok(Some(work_tree.read(path)?).filter(|content| content.len() <= limit))
            }
            _ => self.repo.blob_within(id, limit),
        }
    }

    /// Why a command run in the work tree would not see what `path` is identified as.
    pub fn why_untestable(&self, path: &BStr) -> Result<Option<&'static str>> {
        self.work_tree.as_ref().map_or(Ok(None), |work_tree| work_tree.why_untestable(path))
    }
}
