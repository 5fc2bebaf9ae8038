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
use crate::proof::{Prover, Snapshots, State, Subject};
use crate::verdict;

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
struct Drift {
    ledger: String,
    lessons: Vec<Standing>,
    #[serde(skip)]
    gate: bool,
}

#[derive(Serialize)]
struct Standing {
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
    let ledger =
        if args.gate { args.ledger.in_force(repo, ui)? } else { args.ledger.open(repo, ui)? };
    let mut guards = verdict::guards(&ledger, &reading::catalog(&ledger, ui)?)?;
    guards.retain(|lesson| !lesson.is_advice());
    let subject = Subject::named(repo, args.rev.as_deref())?;
    let assessments = Prover::open(repo)?.assess(&guards, &subject)?;
    let for_diffs = args.diff.then(|| Snapshots::new(repo, subject.source, &guards)).transpose()?;

    let mut lessons = Vec::new();
    for (lesson, assessment) in guards.iter().zip(assessments) {
        let blocking = assessment.state.is_drift() && !subject.skips(lesson);
        lessons.push(Standing {
            id: lesson.id.clone(),
            state: assessment.state,
            blocking,
            diff: for_diffs
                .as_ref()
                .map(|now| verdict::diff_since_proof(repo, now, lesson, &assessment))
                .transpose()?
                .flatten(),
            finding: assessment
                .finding(lesson)
                .map(|finding| Box::new(Finding { blocking, ..finding })),
            changed: assessment.changed,
        });
    }
    ui.show(&Drift { ledger: ledger.commit().to_string(), lessons, gate: args.gate })
}

impl Report for Drift {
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
                .filter(|finding| finding.blocking)
        };
        let is_orphan = |finding: &Finding| finding.kind == FindingKind::Orphaned;
        if drifted().any(is_orphan) {
            out.hint(
                "point an orphan at its code with `git lessons update ID --files …`, or retire it.",
            );
        }
        let drifted = || drifted().filter(|finding| !is_orphan(finding));
        if drifted().any(|finding| finding.check.is_some()) {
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
