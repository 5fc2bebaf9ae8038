//! `git lessons undo`

use serde::Serialize;

use super::ui::{Outcome, Report, Text, Ui};
use crate::error::Result;
use crate::git::Repo;
use crate::ledger;

/// Take back your last change to the lessons
///
/// This is a new commit, so nothing is lost. Run it again to go further back.
#[derive(clap::Args)]
pub struct Args {
    /// Take back this commit of the ledger instead
    commit: Option<String>,
}

#[derive(Serialize)]
struct Undone {
    undone: String,
    subject: String,
    paths: Vec<String>,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let commit = args.commit.map(|revision| repo.commit_named(&revision)).transpose()?;
    ui.warn_all(ledger::Ledger::open(repo)?.warnings());
    let undone = ledger::undo(repo, commit)?;
    ui.show(&Undone {
        undone: undone.commit.id.to_string(),
        subject: undone.commit.subject().to_owned(),
        paths: undone.changes.iter().map(|change| change.path.to_string()).collect(),
    })
}

impl Report for Undone {
    fn render(&self, out: &mut Text) {
        out.line(format_args!("Undid {:.12} {}", self.undone, self.subject));
    }
}
