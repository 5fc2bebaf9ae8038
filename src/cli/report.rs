//! `git lessons report`

use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::reading::{self, LedgerArg};
use super::ui::{Outcome, Report, Text, Ui};
use crate::disk::write_file;
use crate::error::Result;
use crate::git::Repo;
use crate::journal::recall::parse_since;
use crate::journal::stats::split_at;
use crate::report::{self, Figures, GuardFigures};
use crate::text::count;
use crate::verdict::Subject;

/// Write one HTML page on the lessons, what they govern, and what they caught
///
/// The page needs no network. With --json, the figures are printed, and a file is written only
/// if one is named.
#[derive(clap::Args)]
pub struct Args {
    /// Where to write it; - is standard output [default: .git/lessons/report.html]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Make an SVG badge instead, in FILE or on standard output
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    badge: Option<PathBuf>,
    /// Report on this commit [default: the work tree]
    #[arg(long, value_name = "REV")]
    rev: Option<String>,
    /// Compare this clone's journal before and after a date (2026-03-01), or a span ago (30d)
    #[arg(long, value_name = "WHEN", value_parser = parse_since, default_value = "30d")]
    split: Timestamp,
    /// Stop trying the guards on past commits after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 5)]
    budget: u64,
    #[command(flatten)]
    ledger: LedgerArg,
}

#[derive(Serialize)]
struct WrittenReport {
    /// The file that was written.
    path: Option<PathBuf>,
    #[serde(flatten)]
    figures: Figures,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let ledger = args.ledger.open(repo, ui)?;
    let lessons = reading::catalog(&ledger, ui)?.all()?;
    reading::warn_if_proofs_unfetched(repo, ui)?;
    let subject = Subject::named(repo, args.rev.as_deref())?;
    let mut figures = report::figures(repo, &ledger, &lessons, &subject)?;
    let is_badge = args.badge.is_some();
    if !is_badge {
        figures.rates = split_at(repo, args.split)?;
        let budget = Duration::from_secs(args.budget);
        figures.guards = Some(GuardFigures::of(repo, &lessons, &subject, budget)?);
    }
    let content = || if is_badge { Ok(report::badge(&figures)) } else { report::page(&figures) };

    let default = (!ui.is_json()).then(|| repo.state_dir().join("report.html"));
    let path = args.output.or(args.badge).or(default).filter(|path| path != Path::new("-"));
    match &path {
        Some(path) => write_file(path, &content()?)?,
        None if ui.is_json() => {}
        None => return ui.show_document(&content()?),
    }
    ui.show(&WrittenReport { path, figures })
}

impl Report for WrittenReport {
    fn render(&self, out: &mut Text) {
        if let Some(path) = &self.path {
            out.line(format_args!(
                "Wrote {}, on {}.",
                path.display(),
                count(self.figures.lessons.len(), "lesson")
            ));
        }
    }
}
