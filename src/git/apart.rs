//! Throwaway repositories that share nothing with the user's: no object, no ref and no config.

use std::path::Path;

use super::Repo;
use crate::error::Result;

impl Repo {
    /// Makes `dir` an empty repository.
    pub fn init_apart(&self, dir: &Path) -> Result<()> {
        let init = ["init", "--quiet", "--template=", "--initial-branch=main"];
        self.git(init).in_other(dir).run().map(drop)
    }

    /// Sets keys of this repository's own config, and returns a handle that has read them.
    pub fn configured(&self, settings: &[(&str, &str)]) -> Result<Self> {
        settings.iter().try_for_each(|(key, value)| self.set_config(key, value))?;
        Self::open_scratch(self.root()?)
    }

    /// Commits the whole work tree. No hook runs.
    pub fn commit_everything(&self, message: &str) -> Result<()> {
        let lock = self.lock()?;
        self.git_under(&lock, ["-c", "core.safecrlf=false", "add", "--all"]).run()?;
        let commit = ["commit", "--quiet", "--allow-empty", "--message", message];
        self.git_under(&lock, commit).run().map(drop)
    }
}
