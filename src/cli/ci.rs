//! `git lessons init --ci`

use crate::error::Result;
use crate::git::Repo;
use crate::setup::Steps;
use crate::setup::ci::{self, ActionRepo, Forge};

#[derive(clap::Args)]
pub struct CiArgs {
    /// Write the CI workflow; on GitHub, also the ledger's [default: the remote's forge]
    #[arg(long, value_name = "FORGE")]
    ci: Option<Option<Forge>>,
    /// The GitHub repository that CI gets git-lessons from [default REF: this version's tag]
    #[arg(long, value_name = "OWNER/REPO[@REF]", requires = "ci")]
    action: Option<ActionRepo>,
}

impl CiArgs {
    pub fn apply(&self, repo: &Repo, steps: &mut Steps) -> Result<()> {
        self.ci.map_or(Ok(()), |forge| ci::install(repo, forge, self.action.as_ref(), steps))
    }

    pub fn undo(&self, repo: &Repo, steps: &mut Steps) -> Result<()> {
        ci::uninstall(repo, self.ci.is_some(), steps)
    }
}
