//! `git lessons fix`

use std::ffi::OsString;

use serde::Serialize;

use super::args::{one_of, patterns_from_here};
use super::checks::{self, RunArgs};
use super::ui::{BAD, BOLD, DIM, GOOD, Outcome, PLAIN, Report, Text, Ui};
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::learn::run::command_line;
use crate::lesson::LessonId;
use crate::proof::{Attempt, CheckResult, Interrupts};
use crate::repair::Launcher;
use crate::repair::fix::{Repair, RepairEnd, RepairOutcome};
use crate::setup::agents::WiredAgent;
use crate::text::{count, one_line, some_of};
use crate::verdict::{Rules, Subject};
use crate::warning::Warning;

const FILES_NAMED: usize = 8;

/// Have your coding agent mend a failing check, in a scratch copy
///
/// Takes the lessons whose checks fail, the named ones, or a command. The check is run again after
/// each round, with its own tests as they were, and only that decides. The fix is shown, and
/// applied if you agree. Exits 1, with the work tree untouched, if none was applied.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git lessons fix\n  git lessons fix --agent codex -- cargo test"
)]
#[command(mut_arg("yes", |it| it.help("Apply the fix, and run checks that are not trusted yet, without asking")))]
#[command(mut_arg("timeout", |it| it.help("Stop the agent, or a check, after this long")))]
pub struct Args {
    /// The lessons whose checks to mend [default: all that are not proven]
    #[arg(value_name = "ID", conflicts_with = "command")]
    ids: Vec<LessonId>,
    /// A command to make pass instead; for a pipeline, sh -c '…'
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    #[command(flatten)]
    agent: AgentArgs,
    /// How many times the agent may try
    #[arg(long, value_name = "N", default_value_t = 3)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Files that the agent may change, though they look like the check's own tests
    #[arg(long, value_name = "PATTERNS")]
    may_edit: Vec<String>,
    #[command(flatten)]
    running: RunArgs,
}

#[derive(clap::Args)]
pub struct AgentArgs {
    /// The agent to start [default: git config lessons.agent, or one that is installed]
    #[arg(long, value_name = "NAME", value_parser = one_of::<WiredAgent>())]
    agent: Option<WiredAgent>,
    /// Start this shell command instead, in the scratch copy, with the prompt on standard input
    #[arg(long, value_name = "CMD", conflicts_with = "agent")]
    with: Option<String>,
}

#[derive(Serialize)]
struct FixReport {
    #[serde(flatten)]
    outcome: RepairOutcome,
    diff: String,
    applied: bool,
    /// The lessons' checks, as they last ran on the work tree.
    lessons: Vec<Attempt>,
    /// Whether the person has seen the diff already.
    #[serde(skip)]
    asked: bool,
}

impl AgentArgs {
    pub fn launcher(&self, repo: &Repo) -> Result<Launcher> {
        Launcher::choose(repo, self.agent, self.with.clone())
    }
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let found = find_fix(&args, repo, ui);
    if Interrupts::defer().check().is_err() {
        return ui.show(&FixReport::of(RepairOutcome::ended(RepairEnd::Interrupted), Vec::new()));
    }
    let mut report = found?;
    if report.outcome.result != RepairEnd::Fixed {
        return ui.show(&report);
    }
    report.asked = !args.running.yes && ui.can_ask();
    if report.asked {
        ui.aside(|out| report.render_fix(out));
    }
    if args.running.yes || (report.asked && ui.confirm("Apply this fix?")?) {
        ui.warn_all(report.outcome.apply(repo)?);
        report.applied = true;
        if !report.outcome.lessons.is_empty() {
            match reverify(&args, &report.outcome.lessons, repo, ui) {
                Ok(attempts) => report.lessons = attempts,
                Err(error) => ui.warn(Warning::Skipped(error.about("no proof was recorded"))),
            }
        }
    }
    ui.show(&report)
}

fn find_fix(args: &Args, repo: &Repo, ui: &mut Ui) -> Result<FixReport> {
    let may_edit = patterns_from_here(repo, &args.may_edit)?;
    let command = args.command.split_first();
    let command = command.map(|(program, rest)| command_line(repo, program, rest)).transpose()?;
    let rules = match Rules::with_drafts(repo) {
        Err(error) if error.code == Code::NoLedger && command.is_some() => None,
        rules => Some(rules?),
    };
    ui.warn_all(rules.iter().flat_map(|rules| &rules.warnings));
    let mut failing = Vec::new();
    if command.is_none() {
        let attempts = reverify(args, &args.ids, repo, ui)?;
        failing.extend(attempts.iter().filter(|it| has_failed(it)).map(|it| it.id.clone()));
        if failing.is_empty() {
            checks::require_verdicts(&attempts, ui)?;
            return Ok(FixReport::of(RepairOutcome::ended(RepairEnd::NothingFails), attempts));
        }
        ui.warn_all(checks::without_verdict(&attempts).map(Warning::Skipped));
    }
    let repair = Repair {
        repo,
        rules: rules.as_ref(),
        launcher: &args.agent.launcher(repo)?,
        command,
        failing,
        may_edit,
        rounds: args.rounds,
        timeout: args.running.timeout(),
        progress: &|step| ui.aside(|out| out.put(DIM, step).line("")),
    };
    let outcome = repair.attempt()?;
    if outcome.result == RepairEnd::NothingFails && args.command.is_empty() {
        let message = "the checks fail in the work tree, but pass on a copy of it";
        return Err(Error::new(Code::NoProof, message).hint(
            "clear the build caches, which a copy lacks, and run `git lessons reverify`; if they \
             still fail, they are flaky or depend on the folder.",
        ));
    }
    Ok(FixReport::of(outcome, Vec::new()))
}

/// Runs checks on the work tree: those of the lessons `ids`, or with none, of all not proven.
fn reverify(args: &Args, ids: &[LessonId], repo: &Repo, ui: &mut Ui) -> Result<Vec<Attempt>> {
    let (mut rules, subject) = (Rules::with_drafts(repo)?, Subject::here(repo)?);
    for id in ids {
        rules.ledger.require(id)?;
        if !rules.lessons.iter().any(|lesson| lesson.id == *id && lesson.check.is_some()) {
            return Err(Error::new(Code::Usage, format!("{id} has no check, or is retired"))
                .hint("name the command that should pass: `git lessons fix -- COMMAND`."));
        }
    }
    rules.lessons.retain(|lesson| ids.is_empty() || ids.contains(&lesson.id));
    let (attempts, agenda) = args
        .running
        .supervise(!ids.is_empty(), ui, |checking| rules.reverify(&subject, checking))?;
    ui.warn_all(agenda.remarks());
    Ok(attempts)
}

/// The check of a lesson whose code is on another branch is meant to fail here.
fn has_failed(attempt: &Attempt) -> bool {
    matches!(attempt.verdict, CheckResult::Fail { .. }) && !attempt.pending
}

impl FixReport {
    fn of(outcome: RepairOutcome, lessons: Vec<Attempt>) -> Self {
        Self { diff: outcome.diff(), outcome, applied: false, lessons, asked: false }
    }

    fn render_fix(&self, out: &mut Text) {
        out.diff(&self.diff);
        let rounds = count(self.outcome.rounds as usize, "round");
        out.put(GOOD, "\nFixed").line(format_args!(" in {rounds}: the check passes with this."));
        self.render_put_back(out);
    }

    fn render_put_back(&self, out: &mut Text) {
        if !self.outcome.put_back.is_empty() {
            let files = some_of(&Vec::from_iter(&self.outcome.put_back), FILES_NAMED);
            out.line(format_args!("Changes to the check's own tests were thrown away: {files}."));
        }
    }

    fn render_no_fix(&self, out: &mut Text) {
        let RepairOutcome { rounds, failures, agent_trouble, agent_output, .. } = &self.outcome;
        for failure in failures {
            out.put(BAD, "failing  ");
            if !failure.lessons.is_empty() {
                out.put(BOLD, some_of(&failure.lessons, 3)).put(PLAIN, "  ");
            }
            out.put(DIM, format_args!("{} ({})", one_line(&failure.command), failure.reason))
                .line("");
            checks::render_output(out, &failure.output);
        }
        let ended = agent_trouble.as_deref().unwrap_or("stopped");
        let said = if agent_output.trim().is_empty() { "." } else { ", saying:" };
        out.line(format_args!("The agent {ended}{said}"));
        checks::render_output(out, agent_output);
        self.render_put_back(out);
        let rounds = count(*rounds as usize, "round");
        out.line(format_args!("No fix after {rounds}. The work tree is untouched."));
        if !self.outcome.put_back.is_empty() {
            out.hint("if the fault really is in one of those files, name it in --may-edit.");
        }
    }
}

impl Report for FixReport {
    fn render(&self, out: &mut Text) {
        match self.outcome.result {
            RepairEnd::NothingFails => {
                checks::render(out, &self.lessons);
                out.line("Nothing fails, so there is nothing to fix.");
            }
            RepairEnd::Interrupted => out.line("Interrupted. The work tree is untouched."),
            RepairEnd::StillFailing | RepairEnd::AgentFailed => self.render_no_fix(out),
            RepairEnd::Fixed => {
                if !self.asked {
                    self.render_fix(out);
                }
                if self.applied {
                    let files = some_of(&self.outcome.changed, FILES_NAMED);
                    out.line(format_args!("Applied to {files}; nothing is committed."));
                    return checks::render(out, &self.lessons);
                }
                out.line("Not applied. The work tree is untouched.");
                if !self.asked {
                    out.hint("there is no terminal to ask in; add --yes, or `git apply` the diff.");
                }
            }
        }
    }

    fn outcome(&self) -> Outcome {
        let is_proven = |attempt: &Attempt| attempt.passed() || attempt.pending;
        let is_well = self.applied || self.outcome.result == RepairEnd::NothingFails;
        Outcome::finding_if(!is_well || !self.lessons.iter().all(is_proven))
    }
}
