//! `git lessons record`

use std::io::IsTerminal;

use serde::Serialize;

use super::args::read_stdin;
use super::bug_report::BugReport;
use super::checks::{self, RunArgs};
use super::fields::FieldArgs;
use super::interview;
use super::ui::{Outcome, Report, Text, Ui};
use super::written::{self, WriteReport};
use crate::author::from_commit::{FixDraft, Granularity, draft_governing};
use crate::author::{self, Written};
use crate::error::{Code, Error, Result};
use crate::git::{Commit, Oid, Repo};
use crate::ledger::Ledger;
use crate::lesson::{Check, Document, Lesson, LessonId, MAX_LESSON_BYTES, Patterns};
use crate::proof::{Bug, Demonstration, trust};
use crate::text::shell_word;
use crate::verdict::{Subject, trial_of};
use crate::warning::Warning;

const EXAMPLE: &str = "\
Example:
  git lessons record --type rule --title \"Order lookups are scoped to the signed-in customer\" \\
      --symptom \"an order is fetched by id alone\" --fix \"filter by the caller's customer id\" \\
      --files app/orders.py,tests/test_orders.py --run \"pytest -q tests/test_orders.py\"";

/// Write a new lesson down
///
/// Give it as flags, or as Markdown or JSON on standard input; flags then override its keys.
/// On a terminal it asks for what is missing, and offers the last commit if that looks like a fix.
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {
    /// Its name [default: made from the title]
    #[arg(long)]
    id: Option<LessonId>,
    #[command(flatten)]
    fields: FieldArgs,
    /// The folder under lessons/ to keep it in
    #[arg(long)]
    area: Option<String>,
    /// Draft a defect from the commit that fixed it: its message, the symbols that it changed, and its tests
    #[arg(long, value_name = "REV", conflicts_with_all = ["stdin", "dash"])]
    from_commit: Option<String>,
    /// With --from-commit, govern every file that the commit changed, whole
    #[arg(long, requires = "from_commit")]
    whole_files: bool,
    /// With --from-commit, run the proposed check and prove the lesson, without asking
    #[arg(long, short, requires = "from_commit")]
    yes: bool,
    /// Read the lesson from standard input [default: when there is no --title]
    #[arg(long)]
    stdin: bool,
    #[arg(value_parser = ["-"], hide = true)]
    dash: Option<String>,
}

/// A lesson that was drafted from a fix.
#[derive(Serialize)]
struct FixReport<'a> {
    #[serde(flatten)]
    recorded: WriteReport<'a>,
    files: &'a Patterns,
    #[serde(flatten)]
    guard: BugReport<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    proposed_check: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    proof: Option<Demonstration>,
    #[serde(skip)]
    hint: Option<String>,
}

impl Args {
    fn names_stdin(&self) -> bool {
        self.stdin || self.dash.is_some()
    }

    fn lacks_a_lesson(&self) -> bool {
        !self.names_stdin() && (self.fields.title.is_none() || self.fields.kind.is_none())
    }
}

pub fn run(mut args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    if let Some(revision) = &args.from_commit {
        return record_fix(&args, &repo.commit(repo.commit_named(revision)?)?, repo, ui);
    }
    let mut answers = None;
    if args.lacks_a_lesson() && ui.can_ask() && !ui.is_json() {
        if args.fields.title.is_none()
            && let Some(fix) = interview::offer_last_fix(repo, ui)?
        {
            return record_fix(&args, &fix, repo, ui);
        }
        answers = Some(interview::ask(&mut args.fields, repo, ui)?);
    }
    let written = record(&args, &draft(&args)?, repo).map_err(|error| {
        let keep =
            |error: Error, flags| error.also_hint(format!("your answers, as flags: {flags}"));
        answers.into_iter().fold(error, keep)
    })?;
    written::show("Recorded", &written, next_step(&written.lesson, None, None), ui)
}

fn record(args: &Args, draft: &Document, repo: &Repo) -> Result<Written> {
    let mut lesson = draft.lesson().clone();
    args.fields.apply(repo, &mut lesson)?;
    author::record(repo, &draft.with(&lesson)?, args.area.as_deref())
}

fn record_fix(args: &Args, fix: &Commit, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let granularity = if args.whole_files { Granularity::WholeFiles } else { Granularity::Symbols };
    let source = Subject::here(repo)?.source;
    let here = repo.files(source, &[""])?;
    let FixDraft { lesson, proposed_check, left_out } =
        draft_governing(repo, fix, granularity, &here)?;
    let title = args.fields.title.as_ref().unwrap_or(&lesson.title);
    let id = args.id.clone().unwrap_or_else(|| LessonId::from_title(title));
    let mut written = record(args, &Document::new(&Lesson { id, ..lesson })?, repo)?;
    ui.warn_all(std::mem::take(&mut written.warnings));

    let lesson = &written.lesson;
    if lesson.files.is_empty() {
        ui.warn(Warning::GovernsNothing);
    }
    let guard = BugReport::new(repo, source, lesson, left_out)?;
    let proposed_check = proposed_check.filter(|_| lesson.check.is_none());
    let proposed = proposed_check.clone().map(|run| Check { run, expect: None });
    let bug = fix.parents.first().copied();
    let hint = next_step(lesson, proposed_check.as_deref(), bug);
    let proof = match (lesson.check.clone().or(proposed), bug) {
        (Some(check), Some(bug)) if agrees_to_prove(args, lesson, &check, ui)? => {
            Some(prove(lesson, &check, bug, repo, ui).map_err(|error| {
                let hint = hint.as_deref().unwrap_or_default();
                error.also_hint(format!("{} is recorded; {hint}", lesson.id))
            })?)
        }
        _ => None,
    };
    let hint = hint.filter(|_| proof.as_ref().is_none_or(|it| it.outcome() != Outcome::Done));
    let recorded = WriteReport::new("Recorded", &written);
    ui.show(&FixReport { recorded, files: &lesson.files, guard, proposed_check, proof, hint })
}

fn agrees_to_prove(args: &Args, lesson: &Lesson, check: &Check, ui: &Ui) -> Result<bool> {
    if args.yes || !ui.can_ask() {
        return Ok(args.yes);
    }
    ui.aside(|out| {
        out.line(format_args!("This can prove {}, if it fails without the fix:", lesson.id));
        out.field(2, "check", &check.run);
    });
    ui.confirm("Run it, now and from now on?")
}

/// The check is stored only if it catches the bug.
fn prove(
    lesson: &Lesson,
    check: &Check,
    bug: Oid,
    repo: &Repo,
    ui: &mut Ui,
) -> Result<Demonstration> {
    trust::grant(repo, [check])?;
    let lesson = Lesson { check: Some(check.clone()), ..lesson.clone() };
    let (trial, _) = trial_of(repo, &Ledger::open(repo)?, &lesson, true)?;
    let bug = Bug { commit: bug, keep: None };
    let shown = RunArgs::unattended(600).try_one(repo, &trial, ui, |verifier, starting| {
        verifier.demonstrate(&trial, &bug, starting)
    })?;
    checks::require_verdicts(std::slice::from_ref(&shown.attempt), ui)?;
    ui.warn_all(shown.attempt.warning());
    if shown.outcome() == Outcome::Done {
        author::update(repo, &lesson.id, |stored| {
            stored.check = lesson.check.clone();
            Ok(())
        })?;
    }
    Ok(shown)
}

/// The command that proves `lesson`, whose mistake the commit `bug` has.
pub(super) fn next_step(
    lesson: &Lesson,
    proposed: Option<&str>,
    bug: Option<Oid>,
) -> Option<String> {
    let verify = format!("git lessons verify {}", lesson.id);
    let fails_at =
        bug.map(|bug| format!(" --fails-at {}", bug.to_hex_with_len(12))).unwrap_or_default();
    Some(match (&lesson.check, proposed) {
        (Some(_), _) => format!("prove it with `{verify}{fails_at}`."),
        (None, _) if lesson.files.is_empty() => return None,
        (None, Some(run)) => {
            format!("prove it with `{verify} --run {}{fails_at}`.", shell_word(run))
        }
        (None, None) => format!("give it a check with `{verify} --run COMMAND{fails_at}`."),
    })
}

/// The lesson that the flags are applied to.
fn draft(args: &Args) -> Result<Document> {
    let is_piped = args.fields.title.is_none() && !std::io::stdin().is_terminal();
    if args.names_stdin() || is_piped {
        let input = read_stdin(MAX_LESSON_BYTES)?;
        if !input.trim().is_empty() {
            return author::from_input(&input, args.id.clone());
        }
    }
    let (Some(kind), Some(title)) = (args.fields.kind, &args.fields.title) else {
        return Err(Error::new(Code::Usage, "a lesson needs --type and --title")
            .hint("or pipe one in, as Markdown or JSON; `git lessons record -h` has an example."));
    };
    let id = args.id.clone().unwrap_or_else(|| LessonId::from_title(title));
    Ok(Document::new(&Lesson::new(id, kind, title))?)
}

impl Report for FixReport<'_> {
    fn render(&self, out: &mut Text) {
        self.recorded.render(out);
        if !self.files.is_empty() {
            let each: Vec<_> = self.files.iter().map(ToString::to_string).collect();
            out.field(2, "files", each.join("\n"));
        }
        self.guard.render(out);
        self.proof.iter().for_each(|proof| proof.render(out));
        self.hint.iter().for_each(|hint| out.hint(hint));
    }

    fn outcome(&self) -> Outcome {
        self.proof.as_ref().map_or(Outcome::Done, Report::outcome)
    }
}
