//! `git lessons lint`

use serde::Serialize;

use super::findings;
use super::reading::LedgerArg;
use super::ui::{Outcome, Report, Text, Ui};
use crate::author::lint::lint;
use crate::error::Result;
use crate::finding::{Finding, any_blocks};
use crate::git::Repo;
use crate::text::count;

/// Look for faults in the lesson files
///
/// Exits 1 for a file that does not parse, a duplicate id, a link to no lesson, or a tag that
/// ledger.toml does not allow.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    ledger: LedgerArg,
}

#[derive(Serialize)]
struct LintReport {
    ledger: String,
    checked: usize,
    findings: Vec<Finding>,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let ledger = args.ledger.open(repo, ui)?;
    ui.show(&LintReport {
        ledger: ledger.commit().to_string(),
        checked: ledger.files()?.len(),
        findings: lint(&ledger)?,
    })
}

impl Report for LintReport {
    fn render(&self, out: &mut Text) {
        self.findings.iter().for_each(|finding| findings::located(out, finding));
        if self.findings.is_empty() {
            out.line(format_args!("No faults in {}.", count(self.checked, "lesson")));
        }
    }

    fn outcome(&self) -> Outcome {
        Outcome::finding_if(any_blocks(&self.findings))
    }
}
