//! `git lessons sessions installs`

use jiff::Timestamp;
use serde::Serialize;

use crate::cli::ui::{BAD, DIM, Outcome, PLAIN, Report, Text, Ui, WARN};
use crate::error::{Code, Result};
use crate::git::Repo;
use crate::journal::recall::{day, parse_since};
use crate::journal::stats::{PastInstall, past_installs};
use crate::journal::{CommandOutcome, Journal};
use crate::ledger::{InstallAction, InstallPolicy, Ledger};
use crate::text::clip;

/// List the packages, scripts, MCP servers and skills that agents brought in
///
/// Each comes with what the install policy in ledger.toml would say to it today: off, warn or
/// block.
#[derive(clap::Args)]
pub struct Args {
    /// Only since a date (2026-03-01) or for a span (12h, 30d, 2w)
    #[arg(long, value_name = "WHEN", value_parser = parse_since)]
    since: Option<Timestamp>,
}

#[derive(Serialize)]
struct InstallList {
    installs: Vec<PastInstall>,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let policy = match Ledger::open(repo) {
        Ok(ledger) => {
            ui.warn_all(ledger.warnings());
            ledger.settings().installs.clone()
        }
        Err(error) if error.code == Code::NoLedger => InstallPolicy::default(),
        Err(error) => return Err(error),
    };
    let journal = Journal::or_empty(repo, |advice| ui.warn(advice))?;
    ui.show(&InstallList { installs: past_installs(&journal, &policy, args.since)? })
}

impl Report for InstallList {
    fn render(&self, out: &mut Text) {
        if self.installs.is_empty() {
            return out.line("No installs.");
        }
        out.put(DIM, "day         session   agent           policy  what it does").line("");
        for PastInstall { time, session, agent, install, policy, outcome, .. } in &self.installs {
            let style = match policy {
                InstallAction::Off => DIM,
                InstallAction::Warn => WARN,
                InstallAction::Block => BAD,
            };
            out.put(PLAIN, format_args!("{}  {session:8.8}  {agent:14}  ", day(*time)));
            out.put(style, format_args!("{policy:6}  "))
                .put(PLAIN, clip(&install.to_string(), 120));
            match outcome {
                CommandOutcome::Passed => out.line(""),
                CommandOutcome::Failed => out.put(DIM, " (failed)").line(""),
                CommandOutcome::Unknown => out.put(DIM, " (not seen to end)").line(""),
            }
        }
    }
}
