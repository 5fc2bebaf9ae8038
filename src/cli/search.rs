//! `git lessons search`

use std::num::NonZeroUsize;

use super::reading::LedgerArg;
use super::ui::{BOLD, DIM, Outcome, PLAIN, Report, Text, Ui};
use crate::brief::{self, SearchResults};
use crate::error::Result;
use crate::git::Repo;
use crate::text::one_line;

/// Find lessons by their words, best match first
///
/// Any of the words may match, in any form; an unfinished word matches what it starts. Retired
/// lessons are found too.
#[derive(clap::Args)]
pub struct Args {
    /// The words to look for
    #[arg(required = true)]
    words: Vec<String>,
    /// Show at most this many lessons
    #[arg(long, value_name = "N", default_value = "20")]
    limit: NonZeroUsize,
    #[command(flatten)]
    ledger: LedgerArg,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let ledger = args.ledger.open(repo, ui)?;
    let found = brief::search(repo, &ledger, &args.words.join(" "), args.limit.get())?;
    ui.warn_all(&found.warnings);
    ui.show(&found)
}

impl Report for SearchResults {
    fn render(&self, out: &mut Text) {
        if self.lessons.is_empty() {
            return out.line("No lesson matches.");
        }
        let widths = self.lessons.iter().map(|hit| hit.id.as_str().chars().count());
        let width = widths.max().unwrap_or_default();
        for hit in &self.lessons {
            let lesson = &hit.lesson;
            out.put(BOLD, format_args!("{:width$}  ", hit.id));
            out.put(DIM, format_args!("{:10}  ", lesson.kind)).put(PLAIN, one_line(&lesson.title));
            out.put(DIM, if lesson.retired.is_some() { " (retired)" } else { "" }).line("");
        }
    }
}
