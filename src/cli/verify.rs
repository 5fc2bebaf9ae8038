//! `git lessons verify`

use serde::Serialize;

use super::args::patterns_from_here;
use super::checks::{self, RunArgs};
use super::fields::CheckArgs;
use super::ui::{BAD, BOLD, Outcome, Report, Text, Ui};
use crate::author;
use crate::error::Result;
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::lesson::{Lesson, LessonId};
use crate::proof::{Attempt, Bug, CheckResult, Demonstration, Site};
use crate::text::some_of;
use crate::verdict::trial_of;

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
    /// Prove it only if the check also fails with the fix taken back, to the code of REV
    #[arg(long, value_name = "REV")]
    fails_at: Option<String>,
    /// The governed files that --fails-at leaves as they are [default: the tests among them]
    #[arg(long, value_name = "PATTERNS", requires = "fails_at")]
    keep: Option<Vec<String>>,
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
    let (trial, remarks) = trial_of(repo, &ledger, &lesson, args.check.is_given())?;
    ui.warn_all(remarks);

    let Some(revision) = &args.fails_at else {
        let mut attempts = args.running.try_one(repo, &trial, ui, |verifier, starting| {
            verifier.verify(std::slice::from_ref(&trial), Site::WorkTree, starting)
        })?;
        // A command that could not even run does not replace one that could.
        checks::require_verdicts(&attempts, ui)?;
        ui.warn_all(attempts[0].warning());
        store_check(&args, repo, &lesson, ui)?;
        return ui.show(&Verified(attempts.remove(0)));
    };
    let keep = args.keep.as_ref().map(|lists| patterns_from_here(repo, lists)).transpose()?;
    let bug = Bug { commit: repo.commit_named(revision)?, keep };
    let shown = args.running.try_one(repo, &trial, ui, |verifier, starting| {
        verifier.demonstrate(&trial, &bug, starting)
    })?;
    checks::require_verdicts(std::slice::from_ref(&shown.attempt), ui)?;
    ui.warn_all(shown.attempt.warning());
    // Nor does one that misses the bug.
    if shown.outcome() == Outcome::Done {
        store_check(&args, repo, &lesson, ui)?;
    }
    ui.show(&shown)
}

fn store_check(args: &Args, repo: &Repo, lesson: &Lesson, ui: &mut Ui) -> Result<()> {
    if args.check.is_given() {
        let stored = author::update(repo, &lesson.id, |stored| {
            stored.check = lesson.check.clone();
            Ok(())
        })?;
        ui.warn_all(stored.warnings);
    } else {
        ui.warn_all(author::ungoverned_in_check(repo, lesson)?);
    }
    Ok(())
}

impl Report for Verified {
    fn render(&self, out: &mut Text) {
        checks::render(out, std::slice::from_ref(&self.0));
    }

    fn outcome(&self) -> Outcome {
        checks::outcome(std::slice::from_ref(&self.0))
    }
}

impl Report for Demonstration {
    fn render(&self, out: &mut Text) {
        let Self { attempt, fails_at, hung, put_back, kept } = self;
        if let CheckResult::Fail { reason } = &attempt.verdict {
            out.put(BAD, "no proof  ").put(BOLD, &attempt.id).line(format_args!("  {reason}"));
        } else {
            checks::render(out, std::slice::from_ref(attempt));
            if *hung {
                out.line(format_args!(
                    "  It hangs with the code of {fails_at:.12}, which counts as failing."
                ));
            } else if attempt.why.is_none() {
                out.line(format_args!("  It fails with the code of {fails_at:.12}, as it should."));
            }
        }
        for (label, files) in [("put back", put_back), ("kept", kept)] {
            if !files.is_empty() {
                out.line(format_args!("  {label}: {}", some_of(files, 8)));
            }
        }
        checks::render_output(out, &attempt.output);
        if put_back.is_empty() {
            out.hint("name a commit from before the fix, or say which files stay with --keep.");
        }
    }

    fn outcome(&self) -> Outcome {
        checks::outcome(std::slice::from_ref(&self.attempt))
    }
}
