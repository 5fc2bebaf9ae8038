//! `git lessons scan`

use serde::Serialize;

use super::findings;
use super::format::FormatArg;
use super::reading::LedgerArg;
use super::ui::{Outcome, Report, Text, Ui};
use crate::error::Result;
use crate::finding::{Finding, any_blocks};
use crate::git::Repo;
use crate::verdict::Subject;

/// Look for known bugs, forbidden code, retired names and broken docs in the whole tree
///
/// Exits 1 if any is found that blocks. To exempt a line, put `lessons:allow <id>` in a comment on it; to
/// exempt files, give the lesson --allow. The docs scanners are switched on in ledger.toml.
#[derive(clap::Args)]
pub struct Args {
    /// Scan this commit [default: the work tree, with the new files that git does not ignore]
    #[arg(long, value_name = "REV")]
    rev: Option<String>,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    ledger: LedgerArg,
}

#[derive(Serialize)]
struct Scanned {
    ledger: String,
    findings: Vec<Finding>,
    #[serde(skip)]
    is_idle: bool,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let rules = args.ledger.in_force(repo, ui)?;
    let findings = rules.scan(&Subject::named(repo, args.rev.as_deref())?)?;
    let scanned = Scanned {
        ledger: rules.ledger.commit().to_string(),
        is_idle: findings.is_none(),
        findings: findings.unwrap_or_default(),
    };
    args.format.show(&scanned, || Ok(scanned.findings.clone()), ui)
}

impl Report for Scanned {
    fn render(&self, out: &mut Text) {
        self.findings.iter().for_each(|finding| findings::located(out, finding));
        if self.is_idle {
            out.line("Nothing to look for: no lesson here has a guard on text, and [docs] is off.");
            out.hint("retire a name with `git lessons record --type tombstone --name NAME …`.");
        } else if self.findings.is_empty() {
            out.line("Nothing found.");
        }
        findings::how_to_allow(out, &self.findings);
    }

    fn outcome(&self) -> Outcome {
        Outcome::finding_if(any_blocks(&self.findings))
    }
}
