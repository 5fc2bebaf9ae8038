//! Setting a clone up, and taking that away again.

pub mod agents;
pub mod ci;
pub mod demo;
pub mod doctor;
pub mod export;
mod hook_managers;
pub mod import;
pub mod init;
pub mod journal;
mod pre_push;
mod scaffold;
pub mod seed;
pub mod semantic;

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::error::{Code, Context, Result};

/// What a set-up did, or in a dry run would do. Each part looks before it acts, so that running
/// it again changes nothing.
#[derive(Debug, Serialize)]
pub struct Steps {
    pub dry_run: bool,
    pub steps: Vec<Step>,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Step {
    /// In the imperative, so that it reads as well before as after: "install the pre-push hook".
    pub action: String,
    /// The file that it writes or removes.
    pub path: Option<PathBuf>,
}

impl Steps {
    pub fn new(dry_run: bool) -> Self {
        Self { dry_run, steps: Vec::new(), warnings: Vec::new() }
    }

    /// Lists a step and, unless this is a dry run, takes it.
    pub fn take(
        &mut self,
        action: impl Into<String>,
        path: Option<&Path>,
        act: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        if !self.dry_run {
            act()?;
        }
        self.steps.push(Step { action: action.into(), path: path.map(Path::to_owned) });
        Ok(())
    }
}

/// Whether `path` is in a folder of other people's code, or of samples for tests.
fn is_vendored(path: &str) -> bool {
    const FOLDERS: [&str; 7] = [
        "node_modules",
        "vendor",
        "third_party",
        "third-party",
        "site-packages",
        "testdata",
        "fixtures",
    ];
    path.split('/').any(|folder| FOLDERS.contains(&folder))
}

/// Writes a file, and the folders above it.
pub fn write_file(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    folder
        .and_then(|()| fs::write(path, text))
        .context(Code::Io, format_args!("cannot write {}", path.display()))
}

/// Whether writing `name` would follow a link, which a stranger may have committed, elsewhere.
fn leads_outside(root: &Path, name: &str) -> bool {
    let path = root.join(name);
    let nearest = path.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(root);
    match (fs::canonicalize(nearest), fs::canonicalize(root)) {
        (Ok(real), Ok(root)) => !real.starts_with(&root) || real.starts_with(root.join(".git")),
        _ => true,
    }
}
