//! `git lessons recap`

use jiff::Timestamp;

use super::reading::{self, LedgerArg};
use super::ui::{BOLD, DIM, Outcome, PLAIN, Report, Text, Ui};
use crate::agents::recap::{BriefedLesson, LedgerWrite, Recap, recap};
use crate::error::Result;
use crate::git::Repo;
use crate::journal::recall::parse_since;
use crate::journal::stats::{Rates, SplitRates};
use crate::report::Repeated;
use crate::report::activity::{Activity, TimedActivity};
use crate::text::{count, one_line, some_of};

/// The rows of each section that a person is shown; `--json` has them all.
const ROWS: usize = 10;

/// Show what was briefed, recorded and caught lately
///
/// It also shows which lessons were broken again, and the journal's rates before and since.
#[derive(clap::Args)]
pub struct Args {
    /// Since a date (2026-03-01), or for a span (12h, 30d, 2w)
    #[arg(long, value_name = "WHEN", value_parser = parse_since, default_value = "7d")]
    since: Timestamp,
    #[command(flatten)]
    ledger: LedgerArg,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let ledger = args.ledger.open(repo, ui)?;
    let catalog = reading::catalog(&ledger, ui)?;
    ui.show(&recap(repo, &ledger, &catalog, args.since)?)
}

impl Report for Recap {
    fn render(&self, out: &mut Text) {
        out.line(format_args!("Since {}", self.since.strftime("%F %R UTC")));
        section(out, "Briefed", &self.briefed, briefed);
        section(out, "Recorded", &self.recorded, recorded);
        section(out, "Caught", &self.caught, caught);
        section(out, "Broken again", &self.broken_again, repeated);
        self.rates.iter().for_each(|split| rates(out, split));
        if let Some(holdout) = &self.holdout {
            out.put(PLAIN, "\n").line(holdout.sentence());
        }
        if self.waiting > 0 {
            let waiting = count(self.waiting, "request");
            out.put(PLAIN, "\n")
                .hint(format_args!("`git lessons confirm` shows {waiting} from agents."));
        }
    }
}

fn section<T>(out: &mut Text, title: &str, rows: &[T], row: fn(&mut Text, &T)) {
    out.put(PLAIN, "\n").put(BOLD, title).line(if rows.is_empty() { ": nothing" } else { ":" });
    rows.iter().take(ROWS).for_each(|item| row(out, item));
    if rows.len() > ROWS {
        out.line(format_args!("  and {} more", rows.len() - ROWS));
    }
}

fn briefed(out: &mut Text, BriefedLesson { id, title, times }: &BriefedLesson) {
    out.put(DIM, format_args!("  {times:>3}x  ")).put(BOLD, id);
    out.line(format_args!("  {}", one_line(title.as_deref().unwrap_or_default())));
}

fn recorded(out: &mut Text, LedgerWrite { time, subject, author, agent, .. }: &LedgerWrite) {
    out.put(DIM, time.strftime("  %F  ")).put(PLAIN, subject);
    match agent {
        Some(agent) => out.put(DIM, format_args!("  {agent}, for {author}")).line(""),
        None => out.put(DIM, format_args!("  {author}")).line(""),
    }
}

fn caught(out: &mut Text, TimedActivity { time, activity }: &TimedActivity) {
    let (what, lessons) = match activity {
        Activity::Edit { agent, path, lessons } => (format!("{agent}'s edit of {path}"), lessons),
        Activity::Command { agent, lessons } => (format!("denied a command of {agent}"), lessons),
        Activity::Push { branch, lessons } => (format!("refused a push of {branch}"), lessons),
        Activity::Briefed { .. } => return,
    };
    out.put(DIM, time.strftime("  %F  ")).line(format_args!("{what}: {}", some_of(lessons, 4)));
}

fn repeated(out: &mut Text, repeated: &Repeated) {
    let Repeated { id, title, command, edit, push, ci, .. } = repeated;
    let places =
        [(command, "at a command"), (edit, "at an edit"), (push, "at a push"), (ci, "in CI")]
            .into_iter();
    let caught = places.filter(|(times, _)| **times > 0).map(|(times, at)| format!("{times} {at}"));
    out.put(DIM, format_args!("  {:>3}x  ", repeated.times())).put(BOLD, id);
    out.put(PLAIN, format_args!("  {}", one_line(title)));
    out.put(DIM, format_args!("  ({})", caught.collect::<Vec<_>>().join(", "))).line("");
}

fn rates(out: &mut Text, SplitRates { before, after, .. }: &SplitRates) {
    let column = |rates: &Rates| {
        let percent = |share: Option<f64>| share.map(|share| format!("{:.0}%", 100.0 * share));
        let recurring = rates.recurring_per_100_sessions.map(|rate| format!("{rate:.0}"));
        [
            Some(rates.sessions.to_string()),
            percent(rates.failed_share),
            recurring,
            percent(rates.checked_share),
        ]
        .map(|cell| cell.unwrap_or_else(|| "too few".to_owned()))
    };
    let names = [
        "sessions",
        "commands that failed",
        "recurring errors per 100 sessions",
        "edits that were checked",
    ];
    out.put(PLAIN, "\n").put(BOLD, "Journal").line(format_args!(":{:>36}{:>9}", "before", "since"));
    for ((name, before), after) in names.into_iter().zip(column(before)).zip(column(after)) {
        out.line(format_args!("  {name:33}{before:>9}{after:>9}"));
    }
}
