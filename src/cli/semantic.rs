//! The flags of `git lessons init` that turn retrieval by meaning on and off.

use std::cell::Cell;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::error::Result;
use crate::git::Repo;
use crate::setup::Steps;
use crate::setup::semantic::{self, SemanticStage};

#[derive(clap::Args)]
#[group(id = "semantic_args")]
pub struct SemanticArgs {
    /// Match lessons by meaning too, with a small local model (a 90 MB download)
    #[arg(long, conflicts_with = "uninstall")]
    semantic: bool,
    /// The model: english, multilingual, OWNER/NAME on the Hugging Face hub, or a folder
    #[arg(long, requires = "semantic")]
    model: Option<String>,
    /// Go back to matching by words alone
    #[arg(long, conflicts_with = "semantic")]
    no_semantic: bool,
}

impl SemanticArgs {
    pub fn apply(&self, repo: &Repo, steps: &mut Steps) -> Result<()> {
        if self.no_semantic {
            semantic::turn_off(repo, steps)?;
        }
        if !self.semantic {
            return Ok(());
        }
        let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
        let shown = Cell::new(None);
        let progress = |step, done, total| {
            if shown.replace(Some(step)) != Some(step) {
                bar.set_style(style_of(step));
            }
            bar.update(|state| {
                state.set_len(total);
                state.set_pos(done);
            });
        };
        semantic::turn_on(repo, &semantic::source(repo, self.model.as_deref())?, steps, &progress)
    }
}

fn style_of(step: SemanticStage) -> ProgressStyle {
    let template = match step {
        SemanticStage::Download => "Downloading the model {bar:30} {bytes}/{total_bytes}",
        SemanticStage::Embed => "Embedding lessons {bar:30} {pos}/{len}",
    };
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}
