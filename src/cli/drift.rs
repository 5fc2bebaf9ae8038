//! `git lessons drift`

use std::collections::BTreeMap;

use serde::Serialize;

use super::findings;
use super::reading::{self, LedgerArg};
use super::ui::{Outcome, Report, Text, Ui};
use crate::error::Result;
use crate::finding::{Finding, FindingKind};
use crate::git::Repo;
use crate::lesson::LessonId;
use crate::verdict::{State, Subject, diff_since_proof};

/// Show which lessons are no longer proven by the code as it stands
#[derive(clap::Args)]
pub struct Args {
    /// Exit 1 if any lesson has drifted
    #[arg(long)]
    gate: bool,
    /// Judge this commit [default: the work tree]
    #[arg(long, value_name = "REV")]
    rev: Option<String>,
    /// Show what changed since each proof
    #[arg(long)]
    diff: bool,
    #[command(flatten)]
    ledger: LedgerArg,
}

#[derive(Serialize)]
struct DriftReport {
    ledger: String,
    lessons: Vec<DriftRow>,
    #[serde(skip)]
    gate: bool,
}

#[derive(Serialize)]
struct DriftRow {
    id: LessonId,
    state: State,
    changed: Vec<String>,
    /// Whether it fails `--gate`.
    blocking: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
    #[serde(skip)]
    finding: Option<Box<Finding>>,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let rules = if args.gate {
        let rules = args.ledger.in_force(repo, ui)?;
        rules.require_readable().map(|()| rules)?
    } else {
        reading::rules(repo, args.ledger.open(repo, ui)?, ui)?
    };
    let subject = Subject::named(repo, args.rev.as_deref())?;
    let mut lessons = Vec::new();
    for drift in rules.drift(&subject)? {
        ui.warn_all(drift.found.remarks());
        let diff = args.diff.then(|| diff_since_proof(repo, &subject, &drift.found));
        lessons.push(DriftRow {
            id: drift.found.located.lesson.id.clone(),
            state: drift.found.state,
            blocking: drift.is_blocking,
            diff: diff.transpose()?.flatten(),
            finding: drift.finding().map(Box::new),
            changed: drift.found.changed,
        });
    }
    ui.show(&DriftReport { ledger: rules.ledger.commit().to_string(), lessons, gate: args.gate })
}

impl Report for DriftReport {
    fn render(&self, out: &mut Text) {
        let mut tally = BTreeMap::new();
        for standing in &self.lessons {
            *tally.entry(standing.state).or_insert(0) += 1;
            if let Some(finding) = &standing.finding {
                findings::block(out, finding);
                standing.diff.iter().for_each(|diff| out.diff(diff));
                out.line("");
            }
        }
        if tally.is_empty() {
            return out.line("No lesson has files or a check, so none can drift.");
        }
        let tally: Vec<String> =
            tally.iter().map(|(state, count)| format!("{count} {state}")).collect();
        out.line(format_args!("{}.", tally.join(", ")));

        let drifted = || {
            self.lessons
                .iter()
                .filter_map(|standing| standing.finding.as_deref())
                .filter(|finding| finding.blocking && finding.kind != FindingKind::Orphaned)
        };
        let fails = |finding: &Finding| finding.kind == FindingKind::Failing;
        if drifted().any(|finding| fails(finding) && finding.hint.is_none()) {
            out.hint("mend what fails, then run `git lessons reverify`.");
        } else if drifted().any(|finding| !fails(finding) && finding.check.is_some()) {
            out.hint("`git lessons reverify` runs their checks.");
        }
        if drifted().any(|finding| finding.check.is_none()) {
            out.hint("give a lesson a check with `git lessons verify ID --run COMMAND`.");
        }
    }

    fn outcome(&self) -> Outcome {
        Outcome::finding_if(self.gate && self.lessons.iter().any(|standing| standing.blocking))
    }
}
