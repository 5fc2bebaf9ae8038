//! `git lessons backtest`

use serde::Serialize;

use super::findings;
use super::progress::over_commits;
use super::reading::LedgerArg;
use super::ui::{BOLD, DIM, Outcome, Report, Text, Ui};
use crate::error::{Code, Error, Result};
use crate::finding::{Finding, FindingKind};
use crate::git::Repo;
use crate::guard::{Backtest, Scan, backtest};
use crate::ledger::DocsSettings;
use crate::lesson::{Lesson, LessonId};
use crate::text::{count, one_line, some_of};
use crate::verdict::Subject;

/// A person is shown so many of the places and of the commits; --json has them all.
const SHOWN: usize = 20;

/// Show what a lesson's guards match now, and which past commits they would have stopped
///
/// Use it to see how noisy a guard is before it binds the team. It changes nothing, and exits 0
/// whatever it finds.
#[derive(clap::Args)]
pub struct Args {
    /// The lesson whose guards to try
    id: LessonId,
    /// How many of the newest commits to try them on; merges are passed over
    #[arg(long, value_name = "N", default_value_t = 500)]
    limit: usize,
    #[command(flatten)]
    ledger: LedgerArg,
}

#[derive(Serialize)]
struct BacktestReport {
    id: LessonId,
    /// What the guards match in the work tree.
    findings: Vec<Finding>,
    /// The files there that they could not look into.
    unchecked: Vec<Finding>,
    #[serde(flatten)]
    past: Backtest,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let document = args.ledger.open(repo, ui)?.document(&args.id)?;
    // One may well want to know what a retired lesson would find.
    let lesson = Lesson { retired: None, ..document.lesson().clone() };
    let no_docs = DocsSettings::default();
    let scan = Scan::new(repo, [&lesson], &no_docs)?;
    if scan.is_idle() && !lesson.has_obligations() {
        return Err(Error::new(Code::Usage, format!("{} has no guard to try on code", args.id))
            .hint(
                "`bug`, `forbid`, `together`, `acknowledge`, `names` and `quotes` are such guards.",
            ));
    }
    let (unchecked, findings) = (scan.all(Subject::here(repo)?.source)?.into_iter())
        .partition(|finding| finding.kind == FindingKind::Unchecked);

    let (lessons, head) = (std::slice::from_ref(&lesson), repo.commit_named("HEAD")?);
    let past = over_commits(|progress| backtest(repo, lessons, head, args.limit, progress))?;
    ui.show(&BacktestReport { id: args.id, findings, unchecked, past })
}

impl Report for BacktestReport {
    fn render(&self, out: &mut Text) {
        let Self { id, findings, unchecked, past } = self;
        let more = |out: &mut Text, all: usize| {
            if all > SHOWN {
                out.put(DIM, format_args!("and {} more, which --json lists", all - SHOWN)).line("");
            }
        };
        out.put(BOLD, format_args!("{id} matches {} now.", count(findings.len(), "place")))
            .line("");
        findings.iter().take(SHOWN).for_each(|finding| findings::located(out, finding));
        more(out, findings.len());
        unchecked.iter().for_each(|finding| findings::located(out, finding));

        let (stopped, tried) = (past.stopped.len(), count(past.tried, "commit"));
        out.put(BOLD, format_args!("\nIt would have stopped {stopped} of the last {tried}."))
            .line("");
        for commit in past.stopped.iter().take(SHOWN) {
            let day = commit.time.strftime("%F");
            out.put(DIM, format_args!("{:.12}  {day}  ", commit.commit))
                .line(one_line(&commit.subject));
            let places: Vec<String> = commit.findings.iter().map(Finding::place).collect();
            out.line(format_args!("  {}", some_of(&places, 3)));
        }
        more(out, stopped);
        if past.is_cut {
            out.hint("this clone is shallow; `git fetch --unshallow` brings the older commits.");
        }
    }
}
