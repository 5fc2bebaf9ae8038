//! Following what happens to the files of a folder, from a repository outside it. Whoever works
//! there may commit, reset or delete its `.git`, and the record stands.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::command::Git;
use super::objects::parse_oid;
use super::{Oid, PathChange, Repo};
use crate::error::{Code, Context, Result};

/// The user's settings must neither start a daemon here, nor refuse a file for its line ends.
const SETTINGS: [(&str, &str); 2] = [("core.fsmonitor", "false"), ("core.safecrlf", "false")];

pub struct Tracker {
    /// Holds every version of the folder's files.
    pub store: Repo,
    /// The folder's tree when tracking began.
    pub start: Oid,
    dir: PathBuf,
    _temporary: TempDir,
}

impl Repo {
    /// Starts to follow `dir`, a copy of this repository's code.
    pub fn track(&self, dir: &Path) -> Result<Tracker> {
        let temporary = TempDir::with_prefix("git-lessons-")
            .context(Code::Io, "cannot make a temporary folder")?;
        self.init_scratch(temporary.path())?;
        let store = Self::open_scratch(temporary.path())?;
        SETTINGS.iter().try_for_each(|(key, value)| store.set_config(key, value))?;
        let start = store.empty_tree();
        let tracker = Tracker { store, start, dir: dir.to_owned(), _temporary: temporary };
        Ok(Tracker { start: tracker.tree()?, ..tracker })
    }

    /// Applies a patch from [`Tracker::patch`] to the work tree `dir`: all of it, or none.
    pub fn apply_in(&self, dir: &Path, patch: &[u8]) -> Result<()> {
        if patch.is_empty() {
            return Ok(());
        }
        self.git(["apply", "--whitespace=nowarn"]).in_other(dir).input(patch).run().map(drop)
    }
}

impl Tracker {
    /// How the folder differs now from the start. Ignored files and submodules are left out.
    pub fn changes(&self) -> Result<Vec<PathChange>> {
        let mut changes = self.store.diff_trees(self.start, self.tree()?)?;
        changes.retain(|change| !change.is_submodule());
        Ok(changes)
    }

    /// The start, with just these changes.
    pub fn tree_with(&self, changes: &[PathChange]) -> Result<Oid> {
        self.store.edit_tree(self.start, changes.iter().map(|change| (&change.path, change.new)))
    }

    /// These changes, as `git apply` takes them.
    pub fn patch(&self, changes: &[PathChange]) -> Result<Vec<u8>> {
        let [old, new] = [self.start, self.tree_with(changes)?].map(|tree| tree.to_string());
        self.store.git(["diff-tree", "-p", "--binary", &old, &new]).run()
    }

    /// Undoes all of the latest [`Self::changes`] but these.
    pub fn keep_only(&self, changes: &[PathChange]) -> Result<()> {
        let tree = self.tree_with(changes)?.to_string();
        self.git(&["read-tree", "--reset", "-u", &tree]).run().map(drop)
    }

    fn tree(&self) -> Result<Oid> {
        self.git(&["add", "--all"]).run()?;
        parse_oid(&self.git(&["write-tree"]).text()?)
    }

    fn git(&self, args: &[&str]) -> Git {
        let store = [OsString::from("--git-dir"), self.store.common_dir.clone().into()];
        let args = ["--work-tree=."].iter().chain(args).map(OsString::from);
        self.store.git(store.into_iter().chain(args)).in_other(&self.dir)
    }
}
