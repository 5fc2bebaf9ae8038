//! `git lessons brief`

use std::num::NonZeroUsize;

use super::args::or_stdin;
use super::reading::LedgerArg;
use super::ui::{BOLD, DIM, Outcome, PLAIN, Report, Text, Ui};
use crate::brief::{self, Backlog, BriefRequest, Briefing, ScoreExplanation};
use crate::error::Result;
use crate::git::Repo;
use crate::lesson::split_list;
use crate::text::one_line;

/// Show the lessons that apply to a task, a file or an error
///
/// At most 5 lessons are shown in full, and at most 12 more as one line each. When none applies,
/// nothing is printed to stdout.
#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("about").required(true).multiple(true)))]
pub struct Args {
    /// The task, if --task is not used
    #[arg(group = "about", conflicts_with = "task", value_name = "WORDS")]
    words: Vec<String>,
    /// The work that is about to start; - reads it from stdin
    #[arg(long, group = "about", value_name = "TEXT", allow_hyphen_values = true)]
    task: Option<String>,
    /// A file or folder that the work will touch, or FILE:LINE, FILE:FIRST-LAST or FILE#Symbol
    #[arg(long = "path", group = "about", value_name = "PATH")]
    paths: Vec<String>,
    /// The lines that are changed but not committed; with REV, all since the branch left it
    #[arg(long, group = "about", value_name = "REV", num_args = 0..=1, default_missing_value = "HEAD")]
    diff: Option<String>,
    /// An error message, or a command's output; - reads it from stdin
    #[arg(long = "error", group = "about", value_name = "TEXT", allow_hyphen_values = true)]
    errors: Vec<String>,
    /// Show at most this many lessons
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Keep the briefing within about this many tokens
    #[arg(long, value_name = "TOKENS")]
    budget: Option<usize>,
    /// Show only the surest lessons, each on one line
    #[arg(long)]
    compact: bool,
    /// Say why each lesson was picked, and which ones nearly were
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    ledger: LedgerArg,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let mut request = BriefRequest {
        task: or_stdin(args.task.unwrap_or_else(|| args.words.join(" ")))?,
        errors: args.errors.into_iter().map(or_stdin).collect::<Result<_>>()?,
        limit: args.limit.map(NonZeroUsize::get),
        budget: args.budget,
        compact: args.compact,
        explain: args.explain,
        backlog: Backlog::Some,
        ..BriefRequest::default()
    };
    for place in args.paths.iter().flat_map(|typed| places_in(typed)) {
        request.add_place(repo, place)?;
    }
    if let Some(base) = &args.diff {
        request.add_change(repo, base)?;
    }
    let briefing = brief::brief(repo, &args.ledger.open(repo, ui)?, &request)?;
    ui.warn_all(&briefing.warnings);
    if briefing.is_empty() && !ui.is_json() {
        let why =
            if briefing.more > 0 { "No lesson fits the budget." } else { "No lesson applies." };
        ui.aside(|out| out.line(why));
    }
    ui.show(&briefing)
}

impl Report for Briefing {
    fn render(&self, out: &mut Text) {
        for line in self.text().lines() {
            let is_heading = !line.starts_with([' ', '-']);
            out.put(if is_heading { BOLD } else { PLAIN }, line).line("");
        }
        let Some(near_misses) = &self.near_misses else { return };
        if !self.is_empty() {
            out.put(BOLD, "\nPicked:").line("");
        }
        for entry in &self.lessons {
            entry.why.iter().for_each(|why| explain(out, &entry.id.to_string(), why));
        }
        if !near_misses.is_empty() {
            out.put(BOLD, "\nNear misses:").line("");
        }
        for miss in near_misses {
            explain(out, &format!("{}: {}", miss.id, miss.reason), &miss.why);
        }
    }
}

fn explain(out: &mut Text, heading: &str, why: &ScoreExplanation) {
    let words =
        why.words.iter().take(6).map(|found| format!("{} {:.2}", found.word, found.points.0));
    let reasons: Vec<String> = (why.anchor.iter().map(ToString::to_string))
        .chain(why.through.iter().map(|id| format!("comes with {id}")))
        .chain(why.meaning.iter().map(|points| format!("(meaning) {:.2}", points.0)))
        .chain(words)
        .collect();
    out.line(format_args!("  {:5.2}  {heading}", why.score));
    out.put(DIM, format_args!("         {}", one_line(&reasons.join(", ")))).line("");
}

/// People write these as they do `--files`, with commas between.
fn places_in(typed: &str) -> Vec<&str> {
    if std::path::Path::new(typed).exists() { vec![typed] } else { split_list(typed) }
}
