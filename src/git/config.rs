//! Config that holds for this process alone, and config that is put away for a while.

use std::fs;
use std::path::{Path, PathBuf};

use super::Repo;
use crate::error::{Code, Context, Result};

/// Config files that have had keys taken out. They are put back when this is dropped.
pub struct WithheldConfig(Vec<(PathBuf, Vec<u8>)>);

impl Repo {
    /// A handle on which, and in every git that it starts, these `(key, value)` are set.
    pub fn with_config(&self, settings: Vec<(String, String)>) -> Result<Self> {
        let mut repo = self.clone();
        let mut config = repo.gix.config_snapshot_mut();
        let assignments = settings.iter().map(|(key, value)| format!("{key}={value}"));
        config.append_config(assignments, gix::config::Source::Api)?;
        config.commit()?;
        repo.settings.extend(settings);
        Ok(repo)
    }

    /// The variables that hand those settings to git. Unlike `-c`, they show in no process list.
    pub(super) fn config_variables(&self) -> Vec<(String, String)> {
        let inherited = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|n| n.parse().ok());
        let mut variables = Vec::new();
        for (n, (key, value)) in (inherited.unwrap_or(0_usize)..).zip(&self.settings) {
            variables.push((format!("GIT_CONFIG_KEY_{n}"), key.clone()));
            variables.push((format!("GIT_CONFIG_VALUE_{n}"), value.clone()));
            variables.push(("GIT_CONFIG_COUNT".to_owned(), (n + 1).to_string()));
        }
        variables
    }

    /// Takes the keys that match `pattern` out of this clone's config, and out of the files
    /// under `also_under` that it includes.
    pub fn withhold_config(&self, pattern: &str, also_under: &Path) -> Result<WithheldConfig> {
        let options = ["--local", "--includes", "--show-origin", "--name-only", "-z"];
        let args = ["config"].into_iter().chain(options).chain(["--get-regexp", pattern]);
        let root = self.root()?;
        let listing = self.git(args).in_other(root).answer()?.unwrap_or_default();
        let also_under = super::absolute(also_under)?;

        let mut withheld = WithheldConfig(Vec::new());
        let mut found: Vec<_> = listing.split('\0').collect::<Vec<_>>().as_chunks().0.to_vec();
        found.sort_unstable();
        found.dedup();
        for [origin, key] in found {
            let Some(file) = origin.strip_prefix("file:") else { continue };
            let file = super::absolute(&root.join(file))?;
            if file.starts_with(&self.common_dir) || file.starts_with(&also_under) {
                let before = fs::read(&file).context(Code::Io, file.display())?;
                withheld.0.push((file.clone(), before));
                self.git(["config", "--file", &file.to_string_lossy(), "--unset-all", key])
                    .run()?;
            }
        }
        Ok(withheld)
    }
}

impl Drop for WithheldConfig {
    fn drop(&mut self) {
        // The earliest copy of a file is the whole one. If it cannot be written, git says so
        // when it next wants the key.
        for (file, content) in self.0.iter().rev() {
            let _ = crate::disk::write_bytes(file, content, None);
        }
    }
}
