//! Setting a clone up, and taking that away again.

pub mod agents;
pub mod ci;
pub mod demo;
pub mod hook_managers;
pub mod init;
pub mod journal;
mod json;
pub mod man_page;
pub mod pre_push;
pub mod program;
pub mod remote;
mod scaffold;
pub mod seed;
pub mod semantic;

use std::path::{Path, PathBuf};

use serde::Serialize;

pub use scaffold::REVIEWER_FILE;

use crate::error::Result;
use crate::warning::Warning;

/// What a set-up did, or in a dry run would do. Each part looks before it acts, so that running
/// it again changes nothing.
#[derive(Debug, Serialize)]
pub struct Steps {
    pub dry_run: bool,
    pub steps: Vec<Step>,
    #[serde(skip)]
    pub warnings: Vec<Warning>,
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
