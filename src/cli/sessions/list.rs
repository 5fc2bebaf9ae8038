//! `git lessons sessions list`

use jiff::Timestamp;
use serde::Serialize;

use crate::cli::ui::{DIM, Outcome, Report, Text, Ui};
use crate::error::Result;
use crate::git::Repo;
use crate::journal::recall::{day, parse_since};
use crate::journal::{Journal, SessionSummary};
use crate::text::clip;

/// List the sessions in the journal, the latest first
#[derive(clap::Args)]
pub struct Args {
    /// Only those active since a date (2026-03-01) or within a span (12h, 30d, 2w)
    #[arg(long, value_name = "WHEN", value_parser = parse_since)]
    since: Option<Timestamp>,
    /// The most to list
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

#[derive(Serialize)]
struct SessionList {
    sessions: Vec<SessionSummary>,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let journal = Journal::or_empty(repo, |warning| ui.warn(warning))?;
    let mut sessions = Vec::new();
    for number in journal.sessions()?.into_iter().take(args.limit.unwrap_or(usize::MAX)) {
        let summary = journal.summary(number)?;
        if args.since.is_some_and(|since| summary.ended < since) {
            break;
        }
        sessions.push(summary);
    }
    ui.show(&SessionList { sessions })
}

impl Report for SessionList {
    fn render(&self, out: &mut Text) {
        let Some(width) = self.sessions.iter().map(|summary| summary.session.id.len()).max() else {
            return out.line("No sessions.");
        };
        let columns = "last day    agent           prompts  commands  failed  files  first prompt";
        out.put(DIM, format!("{:width$}  {columns}", "id")).line("");
        for summary in &self.sessions {
            let SessionSummary { session, user_prompts, shell_commands, failed_commands, .. } =
                summary;
            let (day, files) = (day(summary.ended), summary.edited_paths.len());
            let counts =
                format!("{user_prompts:7}  {shell_commands:8}  {failed_commands:6}  {files:5}");
            let title = clip(summary.title.as_deref().unwrap_or_default(), 40);
            out.line(
                format!("{:width$}  {day}  {:14}  {counts}  {title}", session.id, session.agent)
                    .trim_end(),
            );
        }
    }
}
