//! `git lessons reverify`

use serde::Serialize;

use super::checks::{self, RunArgs};
use super::reading;
use super::ui::{BOLD, DIM, Outcome, Report, Text, Ui, WARN, state_style};
use crate::error::Result;
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::lesson::{Lesson, LessonId};
use crate::proof::trust::Trusted;
use crate::proof::{Attempt, State};
use crate::text::one_line;
use crate::verdict;

/// Run the checks of the lessons that are not proven on the work tree
///
/// A command that several lessons share runs once. Lessons whose code is still on another branch
/// are left out. Exits 1 if a check fails, and 2 if one reaches no verdict.
#[derive(clap::Args)]
pub struct Args {
    /// Run the checks of proven lessons too
    #[arg(long)]
    all: bool,
    /// List the checks, and run none
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    running: RunArgs,
}

#[derive(Serialize)]
struct Reverified {
    lessons: Vec<Attempt>,
}

#[derive(Serialize)]
struct Plan {
    dry_run: bool,
    lessons: Vec<Planned>,
}

#[derive(Serialize)]
struct Planned {
    id: LessonId,
    state: State,
    run: String,
    trusted: bool,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let ledger = Ledger::open(repo)?;
    ui.warn_all(ledger.warnings());
    let mut guards = reading::catalog(&ledger, ui)?.enforced()?;
    if !ledger.drafts()?.is_empty() {
        // Gates ask for proof of a lesson as it was reviewed, whatever a draft makes of it.
        let mut reviewed = reading::catalog(&Ledger::in_force(repo)?, ui)?.enforced()?;
        let is_same =
            |a: &Lesson, b: &Lesson| (&a.id, &a.check, &a.files) == (&b.id, &b.check, &b.files);
        reviewed.retain(|lesson| !guards.iter().any(|draft| is_same(draft, lesson)));
        guards.extend(reviewed);
    }
    reading::warn_if_proofs_unfetched(repo, ui)?;
    let chosen = verdict::to_reverify(repo, guards, args.all)?;
    if args.dry_run {
        let trusted = Trusted::load(repo)?;
        let planned = |(lesson, state): (Lesson, State)| {
            lesson.check.map(|check| Planned {
                id: lesson.id,
                state,
                trusted: trusted.has(&check),
                run: check.run,
            })
        };
        return ui.show(&Plan {
            dry_run: true,
            lessons: chosen.into_iter().filter_map(planned).collect(),
        });
    }
    let lessons: Vec<Lesson> = chosen.into_iter().map(|(lesson, _)| lesson).collect();
    let attempts = args.running.verify(repo, &lessons, repo.head_name()?, ui)?;
    checks::require_verdicts(&attempts, ui)?;
    ui.show(&Reverified { lessons: attempts })
}

const NOTHING: &str = "No check needs to run.";

impl Report for Reverified {
    fn render(&self, out: &mut Text) {
        checks::render(out, &self.lessons);
        if self.lessons.is_empty() {
            out.line(NOTHING);
        }
    }

    fn outcome(&self) -> Outcome {
        checks::outcome(&self.lessons)
    }
}

impl Report for Plan {
    fn render(&self, out: &mut Text) {
        for Planned { id, state, run, trusted } in &self.lessons {
            out.put(state_style(*state), format_args!("{state}  "))
                .put(BOLD, id)
                .put(DIM, format_args!("  {}", one_line(run)));
            out.put(WARN, if *trusted { "" } else { "  (not yet trusted)" }).line("");
        }
        if self.lessons.is_empty() {
            out.line(NOTHING);
        }
    }
}
