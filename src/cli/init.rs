//! `git lessons init`

use serde::Serialize;

use super::ui::{Outcome, Report, Text, Ui};
use crate::error::Result;
use crate::git::Repo;
use crate::ledger::Edit;

/// Set this clone up
#[derive(clap::Args)]
pub struct Args {}

#[derive(Serialize)]
struct Started {
    started: bool,
}

pub fn run(_: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    ui.show(&Started { started: Edit::start_ledger(repo)? })
}

impl Report for Started {
    fn render(&self, out: &mut Text) {
        out.line(if self.started { "Started the ledger." } else { "The ledger is already there." });
    }
}
