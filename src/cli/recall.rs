//! `git lessons recall`

use jiff::Timestamp;
use serde::Serialize;

use super::args::or_stdin;
use super::ui::{BAD, BOLD, DIM, GOOD, Outcome, PLAIN, Report, Text, Ui};
use crate::error::Result;
use crate::git::Repo;
use crate::journal::recall::{self, Recall, RecallMatch, RecallQuery, Recurring, day};
use crate::journal::{self, Body, Journal};
use crate::learn::team;
use crate::text::count;

/// Find out who met an error, a file or some words before, and what fixed it
///
/// Searches the journal that `sessions import` fills. Flags narrow each other. With none, it lists
/// the latest failures.
#[derive(clap::Args)]
pub struct Args {
    /// An error line or a whole output, whatever its paths, line numbers and colours; - reads stdin
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    error: Option<String>,
    /// A file or folder that was edited, or named in an error
    #[arg(long)]
    path: Option<String>,
    /// Words that are all in one prompt, reply, command or output
    #[arg(long, value_name = "WORDS", allow_hyphen_values = true)]
    text: Option<String>,
    /// Whole words of a command line, in order
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    command: Option<String>,
    /// Only since a date (2026-03-01) or for a span (12h, 30d, 2w)
    #[arg(long, value_name = "WHEN", value_parser = recall::parse_since)]
    since: Option<Timestamp>,
    /// List the errors that keep coming back here
    #[arg(long, conflicts_with_all = ["error", "path", "text", "command", "receipt"])]
    context: bool,
    /// Write Markdown for a bug report, with no prompt, reply or home folder in it
    #[arg(long)]
    receipt: bool,
    /// The most matches to show
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: usize,
}

#[derive(Serialize)]
struct RecallReport {
    #[serde(flatten)]
    recall: Recall,
    /// What teammates have shared with `learn --share`.
    team: Vec<team::SharedFix>,
}

#[derive(Serialize)]
struct Recurrences {
    matches: Vec<Recurring>,
}

#[derive(Serialize)]
struct Receipt {
    receipt: String,
    #[serde(flatten)]
    recall: Recall,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let Args { error, path, text, command, since, context, receipt, limit } = args;
    let journal = Journal::or_empty(repo, |warning| ui.warn(warning))?;
    if context {
        return ui.show(&Recurrences { matches: recall::recurring(&journal, since, limit)? });
    }
    let error = error.map(or_stdin).transpose()?;
    // A path outside the repository is one that an imported session knew.
    let path = path.map(|typed| repo.path_from_root(&typed).unwrap_or(typed));
    let query = RecallQuery { error, path, text, command, since, limit };
    let recall = recall::recall(repo, &journal, &query)?;
    if receipt {
        let recall = recall.without_conversation();
        return ui.show(&Receipt { receipt: recall::receipt(repo, &recall), recall });
    }
    ui.show(&RecallReport { recall, team: team::recall(repo, &query)? })
}

impl Report for RecallReport {
    fn render(&self, out: &mut Text) {
        self.recall.render(out);
        self.team.iter().for_each(|fix| out.line(format_args!("\n{}", fix.sentence())));
    }
}

impl Report for Recall {
    fn render(&self, out: &mut Text) {
        out.line(self.headline());
        for found in &self.matches {
            out.line("");
            out.put(BOLD, day(found.event.time)).put(PLAIN, format!("  {}", found.agent));
            if let Some(branch) = &found.branch {
                out.put(PLAIN, format!(" on {branch}"));
            }
            out.line(if found.times > 1 {
                format!(", {} times", found.times)
            } else {
                String::new()
            });
            details(found, out);
        }
        if self.not_shown > 0 {
            out.line("");
            out.hint(format!("--limit {} shows them all.", self.matches.len() + self.not_shown));
        }
    }
}

impl Report for Recurrences {
    fn render(&self, out: &mut Text) {
        if self.matches.is_empty() {
            out.line("No error has been met by more than one session.");
        }
        for (index, error) in self.matches.iter().enumerate() {
            out.put(PLAIN, if index == 0 { "" } else { "\n" });
            out.put(BOLD, count(error.sessions, "session"))
                .line(format!(", last on {}", day(error.last_seen)));
            details(&error.example, out);
        }
    }
}

impl Report for Receipt {
    fn render(&self, out: &mut Text) {
        out.put(PLAIN, &self.receipt);
    }
}

fn details(found: &RecallMatch, out: &mut Text) {
    if let Some(command) = found.command() {
        out.put(DIM, "  $ ").line(command);
    }
    let (style, label) = match &found.event.body {
        Body::Command(command) if command.outcome == journal::CommandOutcome::Failed => (BAD, ""),
        Body::Command(_) | Body::Usage(_) | Body::Note { .. } => (PLAIN, ""),
        Body::Prompt { .. } => (PLAIN, "asked: "),
        Body::Reply { .. } => (PLAIN, "said: "),
        Body::Edit { .. } => (PLAIN, "edited "),
    };
    if !found.excerpt.is_empty() {
        out.put(DIM, format!("  {label}")).put(style, &found.excerpt).line("");
    }
    match &found.fix {
        Some(fix) => out.put(GOOD, format!("  {}", fix.sentence())).line(""),
        None if style == BAD => out.line("  failed, and did not pass later in that session"),
        None => {}
    }
    out.put(DIM, format!("  {}", found.evidence())).line("");
}
