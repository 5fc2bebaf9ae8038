//! `git lessons verify`

use serde::Serialize;

use super::checks::{self, RunArgs};
use super::fields::CheckArgs;
use super::ui::{Outcome, Report, Text, Ui};
use crate::author;
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::lesson::LessonId;
use crate::proof::Attempt;

/// Run a lesson's check, and record the result against the code that it tested
///
/// The work tree is tested, so a proof can come before the commit. A check given with --run is
/// stored in the lesson. Exits 1 if the check fails, and 2 if it reaches no verdict.
#[derive(clap::Args)]
pub struct Args {
    /// The lesson to prove
    id: LessonId,
    #[command(flatten)]
    check: CheckArgs,
    #[command(flatten)]
    running: RunArgs,
}

#[derive(Serialize)]
#[serde(transparent)]
struct Verified(Attempt);

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let ledger = Ledger::open(repo)?;
    ui.warn_all(ledger.warnings());
    let mut lesson = ledger.document(&args.id)?.into_lesson();
    args.check.apply(repo, &mut lesson)?;
    if lesson.check.is_none() {
        return Err(Error::new(Code::Usage, format!("{} has no check", lesson.id))
            .hint(format!("give it one: `git lessons verify {} --run COMMAND`.", lesson.id)));
    }

    let mut attempts =
        args.running.verify(repo, std::slice::from_ref(&lesson), repo.head_name()?, ui)?;
    // A command that could not even run does not replace one that could.
    checks::require_verdicts(&attempts, ui)?;
    if args.check.is_given() {
        let stored = author::update(repo, &lesson.id, |stored| {
            stored.check = lesson.check.clone();
            Ok(())
        })?;
        ui.warn_all(stored.warnings);
    } else {
        ui.warn_all(author::ungoverned_in_check(repo, &lesson)?);
    }
    ui.show(&Verified(attempts.remove(0)))
}

impl Report for Verified {
    fn render(&self, out: &mut Text) {
        checks::render(out, std::slice::from_ref(&self.0));
    }

    fn outcome(&self) -> Outcome {
        checks::outcome(std::slice::from_ref(&self.0))
    }
}
