//! `git lessons gate`

use serde::Serialize;

use super::checks::{self, RunArgs};
use super::findings;
use super::format::FormatArg;
use super::reading::{self, LedgerArg};
use super::ui::{Outcome, Report, Text, Ui, WARN};
use crate::error::Result;
use crate::forge::placed;
use crate::git::Repo;
use crate::proof::Attempt;
use crate::sync;
use crate::text::count;
use crate::verdict::{self, CodeChange, Judgement};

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
    /// The branch that it goes into, for `skip_branches` [default: the head's or a base's]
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
    judgement: Judgement,
    /// The checks that were run first.
    runs: Vec<Attempt>,
    #[serde(skip)]
    lacks_proof: bool,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let ledger = args.ledger.in_force(repo, ui)?;
    let guards = verdict::guards(&ledger, &reading::catalog(&ledger, ui)?)?;
    let mut change = CodeChange::between(repo, &args.bases, &args.head)?;
    if let Some(branch) = args.branch {
        change.targets.push(branch.clone());
        change.branch = Some(branch);
    }
    if let Some(into) = args.into {
        change.targets = vec![into];
    }
    let judge = || verdict::judge(repo, &guards, &ledger.settings().docs, &change);
    let mut judgement = sync::with_content(repo, &change, judge)?;
    let mut runs = Vec::new();
    if args.run || args.run_all {
        let lessons = judgement.to_run(&guards, args.run_all);
        verdict::require_checked_out(repo, &change, &lessons)?;
        runs = args.running.verify(
            repo,
            &lessons,
            change.branch.clone().map_or_else(|| repo.head_name(), Ok)?,
            ui,
        )?;
        checks::require_verdicts(&runs, ui)?;
        judgement = verdict::judge(repo, &guards, &ledger.settings().docs, &change)?;
    }
    let lacks_proof = runs.is_empty() && !judgement.to_run(&guards, false).is_empty();
    let gated = Gated { ledger: ledger.commit().to_string(), judgement, runs, lacks_proof };
    let (base, head) = (change.bases.first().copied(), repo.tree_of(change.head)?);
    args.format.show(
        &gated,
        || placed(repo, &guards, base, head, gated.judgement.findings.clone()),
        ui,
    )
}

impl Report for Gated {
    fn render(&self, out: &mut Text) {
        checks::render(out, &self.runs);
        if self.judgement.blocks() {
            findings::refusal(out, "This", &self.judgement);
        } else {
            out.line(format_args!(
                "Nothing blocks this change, which touches {}.",
                count(self.judgement.touched.len(), "lesson")
            ));
        }
        if let Some(warning) = findings::warning_line(&self.judgement) {
            out.put(WARN, "warning: ").line(warning);
        }
        if self.lacks_proof {
            out.hint("run `git lessons reverify`, or add --run.");
        }
    }

    fn outcome(&self) -> Outcome {
        Outcome::finding_if(self.judgement.blocks())
    }
}
