//! `git lessons show`

use serde::Serialize;
use serde_json::{Map, Value};

use super::reading::{self, LedgerArg};
use super::ui::{BAD, BOLD, DIM, GOOD, Outcome, PLAIN, Report, Text, Ui, state_style};
use crate::error::Result;
use crate::git::Repo;
use crate::lesson::{Lesson, LessonId, Proposed, yaml_item};
use crate::proof::{Run, Runs, seen_to_fail};
use crate::text::{one_line, some_of};
use crate::verdict::{Assessment, Subject, assess};

/// The runs that a person is shown; `--json` has them all.
const LATEST_RUNS: usize = 10;

/// Show one lesson, with its state and its runs
#[derive(clap::Args)]
pub struct Args {
    /// The lesson to show
    id: LessonId,
    #[command(flatten)]
    ledger: LedgerArg,
}

#[derive(Serialize)]
struct ShownLesson {
    #[serde(rename = "lesson")]
    keys: Map<String, Value>,
    /// Newest first.
    runs: Vec<ShownRun>,
    #[serde(skip)]
    lesson: Lesson,
    #[serde(skip)]
    assessment: Assessment,
    /// The commit with whose code the check was seen to fail.
    #[serde(skip_serializing_if = "Option::is_none")]
    fails_at: Option<String>,
}

#[derive(Serialize)]
struct ShownRun {
    #[serde(flatten)]
    run: Run,
    snapshot: String,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let ledger = args.ledger.open(repo, ui)?;
    reading::catalog(&ledger, ui)?;
    reading::warn_if_proofs_unfetched(repo, ui)?;
    let document = ledger.document(&args.id)?;
    let lesson = document.lesson().clone();
    let here = Subject::here(repo)?;
    let assessment = assess(repo, &ledger, [&lesson], &here)?.remove(0);
    ui.warn_all(assessment.remarks());
    let runs = Runs::open(repo)?.of(&lesson.id)?;
    let fails_at = seen_to_fail(repo, &assessment.located.lesson, &runs, here.source)?
        .map(|commit| commit.to_string());
    let runs = runs
        .into_iter()
        .map(|(snapshot, run)| ShownRun { run, snapshot: snapshot.to_string() })
        .collect();

    let mut keys = document.keys();
    keys.shift_insert(0, "id".into(), lesson.id.as_str().into());
    keys.insert("path".into(), ledger.require(&args.id)?.path.as_str().into());
    keys.insert("body".into(), lesson.body.as_str().into());
    keys.insert("state".into(), assessment.state.to_string().into());
    keys.insert("changed".into(), assessment.changed.as_slice().into());
    if ledger.drafts()?.contains(&lesson.id) {
        keys.insert("draft".into(), true.into());
    }
    ui.show(&ShownLesson { keys, runs, lesson, assessment, fails_at })
}

impl Report for ShownLesson {
    fn render(&self, out: &mut Text) {
        let Self { lesson, assessment, .. } = self;
        out.put(BOLD, &lesson.id).line(format_args!("  {}", one_line(&lesson.title)));
        out.put(state_style(assessment.state), assessment.state)
            .line(format_args!(": {}", assessment.reason()));
        if let Some(commit) = &self.fails_at {
            out.line(format_args!(
                "Its check was seen to fail at {commit:.12}, which has the bug."
            ));
        }
        out.line("");
        if !assessment.changed.is_empty() {
            out.field(2, "changed", some_of(&assessment.changed, 20));
        }
        for (key, value) in &self.keys {
            if !["id", "title", "body", "state", "changed", "path"].contains(&key.as_str()) {
                out.field(2, key, plain(value));
            }
        }
        if !lesson.body.is_empty() {
            out.line(format_args!("\n{}", lesson.body));
        }
        self.render_runs(out);
        if *lesson.proposed != Proposed::default() {
            out.line("");
            out.hint(format_args!(
                "what is proposed binds nobody until `git lessons update {} --promote`.",
                lesson.id
            ));
        }
    }
}

impl ShownLesson {
    fn render_runs(&self, out: &mut Text) {
        if !self.runs.is_empty() {
            out.line("\nRuns:");
        }
        let claim = self.lesson.check.as_ref().map(|check| check.claim());
        for ShownRun { run, .. } in self.runs.iter().take(LATEST_RUNS) {
            out.put(if run.passed() { GOOD } else { BAD }, format_args!("  {}", run.result));
            out.put(
                PLAIN,
                format_args!(
                    "  {}  {}  {} ms",
                    run.time.strftime("%F %R UTC"),
                    one_line(&run.author),
                    run.ms
                ),
            );
            if let Some(branch) = &run.origin.branch {
                out.put(DIM, format_args!("  on {branch}"));
            }
            out.put(
                DIM,
                if claim.as_ref() == Some(&run.claim) { "" } else { "  (an earlier check)" },
            )
            .line("");
        }
        if self.runs.len() > LATEST_RUNS {
            out.line(format_args!("  and {} earlier", self.runs.len() - LATEST_RUNS));
        }
    }
}

/// A key's value without YAML's or JSON's punctuation.
fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        // A guard's items nest, and are read best as its file has them.
        Value::Array(items) if items.iter().any(Value::is_object) => {
            items.iter().map(yaml_item).collect()
        }
        Value::Array(items) => {
            let items: Vec<String> = items.iter().map(plain).collect();
            items.join(if items.iter().any(|item| item.contains(' ')) { "\n" } else { ", " })
        }
        Value::Object(keys) => {
            let line = |(key, value): (&String, &Value)| {
                let under_the_first = format!("\n{:1$}", "", key.chars().count() + 2);
                format!("{key}: {}\n", plain(value).trim_end().replace('\n', &under_the_first))
            };
            keys.iter().map(line).collect()
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => value.to_string(),
    }
}
