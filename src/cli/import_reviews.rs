//! The options of `import` that read review comments, and that ask a model.

use super::args::one_of;
use super::progress::while_doing;
use crate::error::Result;
use crate::forge::github::import_reviews;
use crate::git::Repo;
use crate::import::{ImportBatch, ReviewLimits, Skipped, advise};
use crate::repair::Adviser;
use crate::setup::agents::WiredAgent;

#[derive(clap::Args)]
pub struct ReviewArgs {
    /// Propose defects from the review comments on GitHub that were followed by a change
    #[arg(long, conflicts_with = "paths")]
    pub from_reviews: bool,
    /// How many of the newest merged pull requests to read the reviews of
    #[arg(long, value_name = "N", default_value_t = 100, requires = "mined")]
    #[arg(conflicts_with_all = ["paths", "from_history"])]
    pulls: usize,
}

#[derive(clap::Args)]
pub struct ModelArgs {
    /// Have this agent, with its tools off, word the lessons from history and reviews
    #[arg(long, value_name = "NAME", value_parser = one_of::<WiredAgent>())]
    #[arg(requires = "mined", conflicts_with = "paths")]
    agent: Option<WiredAgent>,
    /// Ask this shell command instead, in an empty folder, with the prompt on standard input
    #[arg(long, value_name = "CMD", requires = "mined", conflicts_with_all = ["agent", "paths"])]
    with: Option<String>,
}

impl ReviewArgs {
    pub fn read(&self, repo: &Repo, lessons: usize) -> Result<ImportBatch> {
        let limits = ReviewLimits { pulls: self.pulls, lessons };
        while_doing("Reading reviews", |progress| import_reviews(repo, limits, progress))
    }
}

impl ModelArgs {
    /// No model is asked unless one is named.
    pub fn adviser(&self, repo: &Repo) -> Result<Option<Adviser>> {
        let is_named = self.agent.is_some() || self.with.is_some();
        is_named.then(|| Adviser::choose(repo, self.agent, self.with.clone())).transpose()
    }
}

pub fn advised(
    repo: &Repo,
    mut batch: ImportBatch,
    skipped: &Skipped,
    adviser: Option<&Adviser>,
) -> Result<ImportBatch> {
    if let Some(adviser) = adviser {
        while_doing("Wording lessons", |progress| {
            advise(repo, &mut batch, skipped, adviser, progress)
        })?;
    }
    Ok(batch)
}
