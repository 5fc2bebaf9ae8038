//! `git lessons gate`

use serde::Serialize;

use super::checks::{self, RunArgs};
use super::findings;
use super::format::FormatArg;
use super::reading::LedgerArg;
use super::ui::{Outcome, Report, Text, Ui, WARN};
use crate::error::Result;
use crate::forge::placed;
use crate::git::Repo;
use crate::text::count;
use crate::verdict::{CodeChange, Verdict};

/// Judge a change: exit 1 if it touches governed code that is not proven
///
/// Only commits are looked at, never the work tree. Drift that the change did not cause is a
/// warning.
#[derive(clap::Args)]
pub struct Args {
    /// What the change is made against; its merge base with the head counts. Repeat for more
    #[arg(long = "base", value_name = "REV", required = true)]
    bases: Vec<String>,
    /// The commit that the change leads to
    #[arg(long, value_name = "REV", default_value = "HEAD")]
    head: String,
    /// The branch that the head stands for, in a detached checkout
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// The branch that it goes into, for `skip_branches` [default: the base's, or else the head's]
    #[arg(long, value_name = "NAME")]
    into: Option<String>,
    /// First run the checks of touched lessons that are not proven; the head must be checked out
    #[arg(long)]
    run: bool,
    /// As --run, but for every touched lesson: anyone who can push can write a proof
    #[arg(long)]
    run_all: bool,
    #[command(flatten)]
    running: RunArgs,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    ledger: LedgerArg,
}

#[derive(Serialize)]
struct Gated {
    ledger: String,
    #[serde(flatten)]
    verdict: Verdict,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let rules = args.ledger.in_force(repo, ui)?;
    let mut change = CodeChange::between(repo, &args.bases, &args.head)?;
    change.branch = args.branch.or(change.branch);
    if let Some(into) = args.into {
        change.targets = vec![into];
    }
    let verdict = if args.run || args.run_all {
        args.running.supervise(args.run_all, ui, |checking| rules.gate(&change, Some(checking)))?
    } else {
        rules.gate(&change, None)?
    };
    ui.warn_all(&verdict.remarks);
    checks::require_verdicts(&verdict.runs, ui)?;
    let gated = Gated { ledger: rules.ledger.commit().to_string(), verdict };
    let (base, head) = (change.base_trees(repo)?.first().copied(), repo.tree_of(change.head)?);
    let findings = || placed(repo, &rules.lessons, base, head, gated.verdict.findings.clone());
    args.format.show(&gated, findings, ui)
}

impl Report for Gated {
    fn render(&self, out: &mut Text) {
        checks::render(out, &self.verdict.runs);
        if self.verdict.blocks() {
            findings::refusal(out, "This", &self.verdict);
        } else {
            out.line(format_args!(
                "Nothing blocks this change, which touches {}.",
                count(self.verdict.touched.len(), "lesson")
            ));
        }
        findings::guards_remarks(out, &self.verdict);
        if let Some(warning) = findings::warning_line(&self.verdict) {
            out.put(WARN, "warning: ").line(warning);
        }
        if self.verdict.runs.is_empty() && self.verdict.unproven().next().is_some() {
            out.hint("run `git lessons reverify`, or add --run.");
        }
    }

    fn outcome(&self) -> Outcome {
        Outcome::finding_if(self.verdict.blocks())
    }
}
