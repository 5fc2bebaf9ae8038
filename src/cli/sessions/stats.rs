//! `git lessons sessions stats`

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use crate::cli::ui::{DIM, Outcome, Report, Text, Ui};
use crate::disk::write_file;
use crate::error::Result;
use crate::git::Repo;
use crate::journal::Journal;
use crate::journal::recall::parse_since;
use crate::journal::stats::{self, ENOUGH, GroupBy, GroupStats, Period};
use crate::text::some_of;

const TOO_FEW: &str = "too few";

/// Count tokens, failures, recurring errors, checked edits and installs
#[derive(clap::Args)]
pub struct Args {
    /// What to group by
    #[arg(long, default_value = "agent")]
    by: GroupBy,
    /// Only since a date (2026-03-01) or for a span (12h, 30d, 2w)
    #[arg(long, value_name = "WHEN", value_parser = parse_since)]
    since: Option<Timestamp>,
    /// Also draw a card to share, with no path or prompt in it
    #[arg(long, value_name = "FILE.svg")]
    card: Option<PathBuf>,
    /// What the card covers, up to the latest session
    #[arg(long, default_value = "month", requires = "card")]
    period: Period,
}

#[derive(Serialize)]
struct SessionStats {
    by: GroupBy,
    groups: Vec<GroupStats>,
    #[serde(skip_serializing_if = "Option::is_none")]
    card: Option<PathBuf>,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let journal = Journal::or_empty(repo, |warning| ui.warn(warning))?;
    if let Some(file) = &args.card {
        write_file(file, &stats::card(&journal, args.period)?)?;
    }
    ui.show(&SessionStats {
        by: args.by,
        groups: stats::stats(&journal, args.by, args.since)?,
        card: args.card,
    })
}

impl Report for SessionStats {
    fn render(&self, out: &mut Text) {
        match self.groups.iter().map(|group| group.name.len()).max() {
            Some(width) => self.table(width, out),
            None => out.line("No sessions."),
        }
        for group in &self.groups {
            for (what, names) in [
                ("installed", &group.packages_installed),
                ("fetched and ran", &group.scripts_fetched_and_run),
            ] {
                if !names.is_empty() {
                    out.line(format!(
                        "{} {what}: {}",
                        group.name,
                        some_of(&Vec::from_iter(names), 8)
                    ));
                }
            }
        }
        if let Some(card) = &self.card {
            out.line(format!("Drew {}.", card.display()));
        }
    }
}

impl SessionStats {
    fn table(&self, width: usize, out: &mut Text) {
        out.put(
            DIM,
            format!(
                "{:width$}  sessions   tokens  commands  failed  recurring/100  edits checked",
                ""
            ),
        )
        .line("");
        for group in &self.groups {
            let GroupStats { name, sessions, shell_commands, failed_commands, .. } = group;
            let recurring = group
                .recurring_per_100_sessions
                .map_or(TOO_FEW.into(), |rate| format!("{rate:.0}"));
            let checked = group
                .checked_share
                .map_or(TOO_FEW.into(), |share| format!("{:.0}%", share * 100.0));
            let tokens = group.rounded_tokens();
            let counts =
                format!("{sessions:8}  {tokens:>7}  {shell_commands:8}  {failed_commands:6}");
            out.line(format!("{name:width$}  {counts}  {recurring:>13}  {checked:>13}"));
        }
        if self
            .groups
            .iter()
            .any(|group| group.recurring_per_100_sessions.and(group.checked_share).is_none())
        {
            out.put(
                DIM,
                format!(
                    "Too few to tell: a rate needs {ENOUGH} sessions, or {ENOUGH} rounds of edits."
                ),
            )
            .line("");
        }
    }
}
