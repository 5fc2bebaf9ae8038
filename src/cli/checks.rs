//! Running checks from the command line: consent, progress, and what came of each.

use std::time::Duration;

use indicatif::ProgressBar;

use super::progress;
use super::ui::{BAD, BOLD, DIM, GOOD, Outcome, PLAIN, Text, Ui, WARN};
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::lesson::Lesson;
use crate::proof::{Attempt, CheckResult, Trial, Verifier};
use crate::text::{inert, one_line, some_of};
use crate::verdict::{Checking, Occasion, Supervisor, seek_consent};

const OUTPUT_LINES: usize = 30;

#[derive(clap::Args)]
pub struct RunArgs {
    /// Run checks that this clone does not trust yet, without asking
    #[arg(long, short)]
    pub yes: bool,
    /// Stop a check after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
}

impl RunArgs {
    /// For CI, where whoever asked for checks in the workflow has consented to them.
    pub fn unattended(timeout: u64) -> Self {
        Self { yes: true, timeout }
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout)
    }

    /// Gets consent to one trial, and shows progress while `work` runs it.
    pub fn try_one<T>(
        &self,
        repo: &Repo,
        trial: &Trial,
        ui: &Ui,
        work: impl FnOnce(&Verifier<'_>, &mut dyn FnMut(&str, &str, usize, usize)) -> Result<T>,
    ) -> Result<T> {
        self.supervise(false, ui, |Checking { timeout, supervisor, .. }| {
            seek_consent(repo, [&trial.located.lesson], true, *supervisor)?;
            let verifier = Verifier { repo, timeout: *timeout, trusts_all: self.yes };
            work(&verifier, &mut |command, stage, number, total| {
                supervisor.starting(command, stage, number, total)
            })
        })
    }

    /// Lets `work` run checks, with consent and progress on the terminal.
    pub fn supervise<T>(
        &self,
        proven_too: bool,
        ui: &Ui,
        work: impl FnOnce(&mut Checking<'_>) -> Result<T>,
    ) -> Result<T> {
        let occasion = Occasion::Asked { proven_too };
        let supervisor = &mut CheckWatcher { ui, is_hook: false, yes: self.yes, spinner: None };
        work(&mut Checking { occasion, timeout: self.timeout(), supervisor })
    }
}

/// Asks for consent, and shows progress until it is dropped.
pub struct CheckWatcher<'u> {
    ui: &'u Ui,
    is_hook: bool,
    yes: bool,
    spinner: Option<ProgressBar>,
}

impl<'u> CheckWatcher<'u> {
    /// Nobody asked a hook to run anything, so it says what it runs.
    pub fn of_hook(ui: &'u Ui) -> Self {
        Self { ui, is_hook: true, yes: false, spinner: None }
    }
}

impl Supervisor for CheckWatcher<'_> {
    fn consents(&mut self, untrusted: &[&Lesson], is_needed: bool) -> Result<bool> {
        // A hook's standard input is git's.
        let terminal = self.is_hook.then(|| self.ui.terminal()).flatten();
        if !self.yes && (!is_needed || (self.is_hook && terminal.is_none())) {
            return Ok(false);
        }
        self.spinner = None;
        self.ui.aside(|out| {
            out.line("Not yet trusted in this clone:");
            for lesson in untrusted {
                out.put(PLAIN, "  ").put(BOLD, &lesson.id).line("");
                lesson.check.iter().for_each(|check| out.field(4, "check", &check.run));
            }
        });
        let question = "Run these commands, now and from now on?";
        match terminal {
            Some(terminal) => self.ui.confirm_from(question, terminal),
            None => Ok(self.yes || (self.ui.can_ask() && self.ui.confirm(question)?)),
        }
    }

    fn trusts_all(&self) -> bool {
        self.yes
    }

    fn starting(&mut self, command: &str, place: &str, number: usize, total: usize) {
        self.spinner = None;
        let command = one_line(command);
        if self.is_hook {
            self.ui.aside(|out| out.line(format_args!("git-lessons: running `{command}`{place}")));
        }
        let message = format!("[{number}/{total}] {}{place}", inert(&command));
        let spinner = progress::spinner().with_message(message);
        self.spinner.insert(spinner).enable_steady_tick(Duration::from_millis(120));
    }
}

/// The error for exit 2, if any check reached no verdict.
pub fn without_verdict(attempts: &[Attempt]) -> Option<Error> {
    let mut errors = attempts.iter().filter_map(|attempt| match &attempt.verdict {
        CheckResult::Error { error } => Some((&attempt.id, error)).filter(|_| !attempt.pending),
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
    Outcome::finding_if(attempts.iter().any(Attempt::failed))
}

pub fn render(out: &mut Text, attempts: &[Attempt]) {
    for (index, attempt) in attempts.iter().enumerate() {
        let (style, word) = match attempt.verdict {
            CheckResult::Pass { .. } => (GOOD, "proven  "),
            _ if attempt.pending => (WARN, "pending  "),
            CheckResult::Fail { .. } => (BAD, "failing  "),
            CheckResult::Error { .. } => (WARN, "no proof  "),
        };
        let seconds = Duration::from_millis(attempt.ms).as_secs_f64();
        out.put(style, word)
            .put(BOLD, &attempt.id)
            .put(DIM, format_args!("  {} ({seconds:.1} s)", one_line(&attempt.run)))
            .line("");
        if attempt.pending {
            out.line("  It does not pass here, where the lesson's fix has not arrived.");
            continue;
        }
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
