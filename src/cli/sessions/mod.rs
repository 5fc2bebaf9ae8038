//! `git lessons sessions`

mod import;
mod installs;
mod list;
mod show;
mod stats;
mod upkeep;

use super::ui::{Outcome, Ui};
use crate::error::Result;
use crate::git::Repo;

/// Keep a journal of your agents' work in this repository
///
/// The journal is redacted, private to this clone and never pushed. `recall` searches it.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: SessionsCommand,
}

#[derive(clap::Subcommand)]
enum SessionsCommand {
    Import(import::Args),
    List(list::Args),
    Show(show::Args),
    Stats(stats::Args),
    Installs(installs::Args),
    /// Check the journal's chains of hashes, and the archived originals
    Verify,
    /// Remove sessions from the journal and the archive, for good
    ///
    /// They are not imported again. The agent's own transcripts stay where they are.
    Forget {
        /// A session's id, or the start of one
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
    /// Compute the journal's indexes again from its events
    Rebuild,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    match args.command {
        SessionsCommand::Import(args) => import::run(args, repo, ui),
        SessionsCommand::List(args) => list::run(args, repo, ui),
        SessionsCommand::Show(args) => show::run(args, repo, ui),
        SessionsCommand::Stats(args) => stats::run(args, repo, ui),
        SessionsCommand::Installs(args) => installs::run(args, repo, ui),
        SessionsCommand::Verify => upkeep::verify(repo, ui),
        SessionsCommand::Forget { ids } => upkeep::forget(&ids, repo, ui),
        SessionsCommand::Rebuild => upkeep::rebuild(repo, ui),
    }
}
