//! `git lessons action`

use serde::Serialize;

use super::checks::{self, RunArgs};
use super::findings;
use super::ui::{Outcome, Report, Text, Ui};
use crate::error::{Error, Result};
use crate::forge::ForgeFormat;
use crate::forge::github::action::{self, CommentOutcome, Conclusion, EventVerdict, Job};
use crate::forge::workflow_log::{self, AnnotationLevel};
use crate::git::Repo;
use crate::proof::Attempt;

/// One step of the GitHub Action, which sets the variables that it reads
#[derive(clap::Args)]
pub struct Args {
    step: Step,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Step {
    /// Fetch the ledger, its proofs, and the history that the change needs
    Fetch,
    /// Run checks, if the inputs ask for that
    Check,
    /// Judge, annotate, comment, and publish runs
    Report,
}

#[derive(Default, Serialize)]
struct Ran {
    runs: Vec<Attempt>,
}

#[derive(Serialize)]
struct Reported {
    #[serde(flatten)]
    verdict: EventVerdict,
    comment: Option<CommentOutcome>,
    published: bool,
}

pub fn run(args: Args, repo: Result<Repo>, ui: &mut Ui) -> Result<Outcome> {
    let repo = repo.map_err(|error| error.hint("run actions/checkout first, with git installed."));
    let done = repo.and_then(|repo| Job::from_env(&repo)).and_then(|job| match args.step {
        Step::Fetch => job.fetch().and_then(|()| ui.show(&Ran::default())),
        Step::Check => check(&job, ui),
        Step::Report => report(&job, ui),
    });
    if let Err(error) = &done {
        annotate(AnnotationLevel::Error, error, ui)?;
    }
    done
}

/// A check that fails is on record, and the next step reports it.
fn check(job: &Job, ui: &mut Ui) -> Result<Outcome> {
    let (unproven, all) = (action::switch("run")?, action::switch("run-all")?);
    if !(unproven || all) {
        return ui.show(&Ran::default());
    }
    let running = RunArgs::unattended(action::seconds("timeout")?);
    let _withheld = job.withhold_credentials()?;
    let runs = running.supervise(all, ui, |checking| job.run_checks(checking))?;
    checks::require_verdicts(&runs, ui)?;
    ui.show(&Ran { runs })
}

fn report(job: &Job, ui: &mut Ui) -> Result<Outcome> {
    let wants_comment = action::switch("comment")?;
    let verdict = EventVerdict { checks_broke: action::switch("checks-broke")?, ..job.conclude()? };
    ui.warn_all(&verdict.warnings);
    ui.show_verbatim(&ForgeFormat::Github.render(&verdict.review.findings))?;
    job.write_results(&verdict)?;

    // Neither of these has a say in whether the change may pass.
    let mut reported = Reported { verdict, comment: None, published: false };
    if wants_comment {
        match job.comment(&reported.verdict) {
            Ok(comment) => reported.comment = comment,
            Err(error) => {
                annotate(AnnotationLevel::Warning, &error.about("no comment was posted"), ui)?
            }
        }
    }
    match job.publish_runs() {
        Ok(published) => reported.published = published,
        Err(error) => {
            let error = error.hint("give the job the permission `contents: write`.");
            annotate(AnnotationLevel::Warning, &error.about("the runs were not published"), ui)?;
        }
    }
    ui.show(&reported)
}

fn annotate(level: AnnotationLevel, error: &Error, ui: &mut Ui) -> Result<()> {
    let hint = error.hint.as_ref().map(|hint| format!("\nhint: {hint}")).unwrap_or_default();
    let title = [("title", "git lessons".to_owned())];
    ui.show_verbatim(&workflow_log::annotation(level, &title, &format!("{error}{hint}")))
}

impl Report for Ran {
    fn render(&self, out: &mut Text) {
        checks::render(out, &self.runs);
    }
}

impl Report for Reported {
    fn render(&self, out: &mut Text) {
        out.line(format_args!("git-lessons: {}.", self.verdict.page().headline()));
        for finding in self.verdict.review.blocking() {
            out.line("");
            findings::block(out, finding);
        }
        match self.comment {
            Some(CommentOutcome::Created) => out.line("Commented on the pull request."),
            Some(CommentOutcome::Updated) => out.line("Updated the comment on the pull request."),
            Some(CommentOutcome::Forbidden) => {
                out.line("The token may not comment; the job summary says the same.");
            }
            Some(CommentOutcome::Unchanged | CommentOutcome::NothingToSay) | None => {}
        }
        if self.published {
            out.line("Published the runs of this job.");
        }
    }

    fn outcome(&self) -> Outcome {
        match self.verdict.result() {
            Conclusion::Pass => Outcome::Done,
            Conclusion::Fail => Outcome::Finding,
            Conclusion::Error => Outcome::Failed,
        }
    }
}
