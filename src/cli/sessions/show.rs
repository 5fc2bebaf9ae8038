//! `git lessons sessions show`

use std::path::PathBuf;

use serde::Serialize;

use crate::cli::ui::{BAD, BOLD, DIM, GOOD, Outcome, PLAIN, Report, Text, Ui, WARN};
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::journal::recall;
use crate::journal::{self, Body, Journal, RecordedEvent, SessionSummary, ShellCommand};
use crate::text::clip;

/// Events shown before and after the one asked for.
const AROUND: usize = 3;

/// Show what happened in a session
#[derive(clap::Args)]
pub struct Args {
    /// The session's id, or the start of it
    id: String,
    /// Show this event in full, with those around it and, for a failure, up to its pass
    #[arg(long, value_name = "N")]
    event: Option<i64>,
    /// Show all that the journal has of every text and output
    #[arg(long)]
    full: bool,
}

#[derive(Serialize)]
struct ShownSession {
    session: SessionSummary,
    archives: Vec<PathBuf>,
    events: Vec<RecordedEvent>,
    #[serde(skip)]
    focus: Option<i64>,
    #[serde(skip)]
    full: bool,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let journal = Journal::require(repo)?;
    let numbers = journal.find_session(&args.id)?;
    let mut events = Vec::new();
    for &number in &numbers {
        events.extend(journal.events_of(number)?);
    }
    if let Some(seq) = args.event {
        events.retain(|recorded| {
            !matches!(recorded.event.body, Body::Usage(_)) || recorded.seq == seq
        });
        let Some(at) = events.iter().position(|recorded| recorded.seq == seq) else {
            return Err(Error::new(Code::Usage, format!("session {} has no event {seq}", args.id))
                .hint("leave out --event to see them all."));
        };
        let pass = recall::fix_after(&journal, &events[at])?
            .and_then(|fix| events.iter().position(|later| later.seq == fix.passed_seq));
        events.truncate(pass.unwrap_or(at) + AROUND + 1);
        events.drain(..at.saturating_sub(AROUND));
    }
    let (session, archives) = (journal.summary(numbers[0])?, journal.archives_of(numbers[0])?);
    ui.show(&ShownSession { session, archives, events, focus: args.event, full: args.full })
}

impl Report for ShownSession {
    fn render(&self, out: &mut Text) {
        let SessionSummary { session, started, ended, .. } = &self.session;
        out.put(BOLD, &session.id).line(format!("  {}", session.agent));
        out.field(0, "time", format!("{started} to {ended}"));
        for (label, value) in
            [("folder", &session.cwd), ("branch", &session.branch), ("source", &session.source)]
        {
            value.iter().for_each(|value| out.field(0, label, value));
        }
        self.archives.iter().for_each(|archive| out.field(0, "archive", archive.display()));
        out.line("");
        for recorded in &self.events {
            event(recorded, self.full || self.focus == Some(recorded.seq), out);
        }
    }
}

fn event(recorded: &RecordedEvent, full: bool, out: &mut Text) {
    let (style, label, text) = match &recorded.event.body {
        Body::Prompt { text } => (BOLD, "prompt", text.clone()),
        Body::Reply { text } => (DIM, "reply", text.clone()),
        Body::Command(command) => match command.outcome {
            _ if command.typed => (BOLD, "typed", transcript(command, full)),
            journal::CommandOutcome::Passed => (GOOD, "passed", transcript(command, full)),
            journal::CommandOutcome::Failed => (BAD, "failed", transcript(command, full)),
            journal::CommandOutcome::Unknown => (WARN, "unknown", transcript(command, full)),
        },
        Body::Edit { paths } => (PLAIN, "edited", paths.join(", ")),
        Body::Note { topic, data } => (DIM, "note", format!("{topic} {data}")),
        Body::Usage(_) => return,
    };
    let start = format!("{:>6}  {}  ", recorded.seq, recorded.event.time.strftime("%H:%M:%S"));
    let indent = format!("\n{:1$}", "", start.len() + 9);
    out.put(DIM, start).put(style, format!("{label:9}"));
    if let Some(subagent) = &recorded.event.subagent {
        out.put(DIM, format!("[subagent {}] ", clip(subagent, 8)));
    }
    let is_whole = full || matches!(recorded.event.body, Body::Command(_));
    out.line(if is_whole { text.trim_end().replace('\n', &indent) } else { clip(&text, 140) });
}

/// A command with its output, or in short, with its leading error.
fn transcript(command: &ShellCommand, full: bool) -> String {
    let exit = command
        .exit
        .filter(|&exit| exit != 0)
        .map(|exit| format!("  (exit {exit})"))
        .unwrap_or_default();
    if full {
        return format!("$ {}{exit}\n{}", command.command, command.output);
    }
    let error = command.errors().first().map(|error| clip(&error.line, 140)).unwrap_or_default();
    format!("$ {}{exit}\n{error}", clip(&command.command, 140))
}
