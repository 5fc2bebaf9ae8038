//! Running checks from the command line: consent, progress, and what came of each.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::ui::{BAD, BOLD, DIM, GOOD, Outcome, PLAIN, Text, Ui, WARN};
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::lesson::Lesson;
use crate::proof::trust::{self, Trusted};
use crate::proof::{Attempt, CheckResult, Verifier};
use crate::text::{inert, one_line, some_of};

const OUTPUT_LINES: usize = 30;

#[derive(clap::Args)]
pub struct RunArgs {
    /// Run checks that this clone does not trust yet, without asking
    #[arg(long, short)]
    yes: bool,
    /// Stop a check after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
}

impl RunArgs {
    /// For CI, where whoever asked for checks in the workflow has consented to them.
    pub fn unattended(timeout: u64) -> Self {
        Self { yes: true, timeout }
    }

    /// Runs the checks of `lessons` on the work tree, which stands for `branch`.
    pub fn verify(
        &self,
        repo: &Repo,
        lessons: &[Lesson],
        branch: String,
        ui: &mut Ui,
    ) -> Result<Vec<Attempt>> {
        self.supervise(repo, lessons, branch, ui, |verifier, starting| {
            verifier.verify(lessons, starting)
        })
    }

    /// Gets consent to the checks of `lessons`, and shows progress while `work` runs them.
    pub fn supervise<T>(
        &self,
        repo: &Repo,
        lessons: &[Lesson],
        branch: String,
        ui: &mut Ui,
        work: impl FnOnce(&Verifier<'_>, &dyn Fn(&str, usize, usize)) -> Result<T>,
    ) -> Result<T> {
        self.get_consent(repo, lessons, ui)?;
        // It draws only on a terminal.
        let spinner = ProgressBar::new_spinner();
        spinner.set_style(
            ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}")
                .unwrap_or_else(|_| ProgressStyle::default_spinner()),
        );
        spinner.enable_steady_tick(Duration::from_millis(120));
        let verifier = Verifier { repo, timeout: Duration::from_secs(self.timeout), branch };
        let done = work(&verifier, &|command, number, total| {
            spinner.set_message(format!("[{number}/{total}] {}", inert(&one_line(command))));
        });
        spinner.finish_and_clear();
        done
    }

    /// Shows each check that is not trusted here, and trusts them if the user agrees.
    fn get_consent(&self, repo: &Repo, lessons: &[Lesson], ui: &mut Ui) -> Result<()> {
        let untrusted = Trusted::load(repo)?.lacking(lessons);
        let checks: Vec<_> = untrusted
            .iter()
            .filter_map(|lesson| Some((&lesson.id, lesson.check.as_ref()?)))
            .collect();
        if checks.is_empty() {
            return Ok(());
        }
        ui.aside(|out| {
            out.line("Not yet trusted in this clone:");
            for (id, check) in &checks {
                out.put(PLAIN, "  ").put(BOLD, id).line("");
                out.field(4, "check", &check.run);
            }
        });
        if self.yes || (ui.can_ask() && ui.confirm("Run these commands, now and from now on?")?) {
            trust::grant(repo, checks.iter().map(|(_, check)| *check))?;
        }
        Ok(())
    }
}

/// The error for exit 2, if any check reached no verdict.
pub fn without_verdict(attempts: &[Attempt]) -> Option<Error> {
    let mut errors = attempts.iter().filter_map(|attempt| match &attempt.verdict {
        CheckResult::Error { error } => Some((&attempt.id, error)),
        CheckResult::Pass { .. } | CheckResult::Fail { .. } => None,
    });
    let (id, first) = errors.next()?;
    let others: Vec<_> = errors.map(|(id, _)| id).collect();
    let also = if others.is_empty() {
        String::new()
    } else {
        format!("; nor for {}", some_of(&others, 5))
    };
    let error = Error::new(Code::NoProof, format!("no proof for {id}: {first}{also}"));
    Some(first.hint.iter().fold(error, Error::hint))
}

/// Fails, after showing how the other checks went, if any reached no verdict.
pub fn require_verdicts(attempts: &[Attempt], ui: &Ui) -> Result<()> {
    let Some(error) = without_verdict(attempts) else {
        return Ok(());
    };
    ui.aside(|out| render(out, attempts));
    Err(error)
}

pub fn outcome(attempts: &[Attempt]) -> Outcome {
    Outcome::finding_if(
        attempts.iter().any(|attempt| matches!(attempt.verdict, CheckResult::Fail { .. })),
    )
}

pub fn render(out: &mut Text, attempts: &[Attempt]) {
    for (index, attempt) in attempts.iter().enumerate() {
        let (style, word) = match attempt.verdict {
            CheckResult::Pass { .. } => (GOOD, "proven  "),
            CheckResult::Fail { .. } => (BAD, "failing  "),
            CheckResult::Error { .. } => (WARN, "no proof  "),
        };
        let seconds = Duration::from_millis(attempt.ms).as_secs_f64();
        out.put(style, word)
            .put(BOLD, &attempt.id)
            .put(DIM, format_args!("  {} ({seconds:.1} s)", one_line(&attempt.run)))
            .line("");
        match &attempt.verdict {
            CheckResult::Pass { branch: Some(branch) } => out
                .line(format_args!("  It is pending on other branches until {branch} is merged.")),
            CheckResult::Pass { branch: None } => {}
            CheckResult::Fail { reason } => {
                out.line(format_args!("  The check ended with {reason}."))
            }
            CheckResult::Error { error } if attempts.len() > 1 => {
                out.line(format_args!("  {error}"))
            }
            CheckResult::Error { .. } => {}
        }
        if !attempt.uncommitted.is_empty() {
            out.line(format_args!(
                "  It ran on uncommitted changes to {}.",
                some_of(&attempt.uncommitted, 8)
            ));
        }
        // Lessons that share a command share its output.
        if attempts.get(index + 1).is_none_or(|next| next.output != attempt.output) {
            render_output(out, &attempt.output);
        }
    }
}

/// The last lines of what a check printed.
pub fn render_output(out: &mut Text, output: &str) {
    let lines: Vec<&str> = output.trim_end().lines().collect();
    lines[lines.len().saturating_sub(OUTPUT_LINES)..]
        .iter()
        .for_each(|line| out.put(DIM, "  | ").line(line));
}
