//! `git lessons reverify`

use serde::Serialize;

use super::checks::{self, RunArgs};
use super::reading;
use super::ui::{BOLD, DIM, Outcome, Report, Text, Ui, WARN, state_style};
use crate::error::Result;
use crate::git::Repo;
use crate::lesson::LessonId;
use crate::proof::Attempt;
use crate::proof::trust::Trusted;
use crate::text::one_line;
use crate::verdict::{Assessment, Rules, State, Subject};

/// Run the checks of the lessons that are not proven on the work tree
///
/// A command that several lessons share runs once. A pending lesson is only tried, and its failure
/// does not count. Exits 1 if a check fails, and 2 if one reaches no verdict.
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
    let (rules, subject) = (Rules::with_drafts(repo)?, Subject::here(repo)?);
    ui.warn_all(&rules.warnings);
    reading::warn_if_proofs_unfetched(repo, ui)?;
    if args.dry_run {
        let (agenda, trusted) = (rules.agenda(&subject, args.all)?, Trusted::load(repo)?);
        ui.warn_all(agenda.remarks());
        let planned = |Assessment { located, state, .. }: &Assessment| Planned {
            id: located.lesson.id.clone(),
            state: *state,
            trusted: trusted.lacking([&located.lesson]).is_empty(),
            run: located.command().unwrap_or_default(),
        };
        return ui.show(&Plan { dry_run: true, lessons: agenda.to_run().map(planned).collect() });
    }
    let (attempts, agenda) =
        args.running.supervise(args.all, ui, |checking| rules.reverify(&subject, checking))?;
    ui.warn_all(agenda.remarks());
    ui.warn_all(agenda.remarks_on(&attempts));
    ui.warn_all(attempts.iter().filter_map(Attempt::warning));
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
