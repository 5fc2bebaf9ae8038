//! Asking a person at a terminal for what `record` was not given.

use super::args::patterns_from_here;
use super::fields::FieldArgs;
use super::ui::{DIM, Ui, WARN};
use crate::author::require_matches;
use crate::cache::Catalog;
use crate::error::{Code, Error, Result};
use crate::git::{Commit, Repo};
use crate::import::unrecorded_fix;
use crate::ledger::Ledger;
use crate::lesson::{Kind, Lesson, LessonId, Patterns};
use crate::text::{one_line, shell_word};

const KINDS: &str = "a rule to keep, a defect that was fixed, or a decision that was made";

/// The last commit, if it looks like a fix and the person wants its lesson.
pub fn offer_last_fix(repo: &Repo, ui: &Ui) -> Result<Option<Commit>> {
    let lessons = Catalog::open(&Ledger::open(repo)?)?.all()?;
    let Some(fix) = unrecorded_fix(repo, &lessons)? else { return Ok(None) };
    ui.aside(|out| {
        out.line("The last commit looks like a fix:");
        out.put(DIM, format_args!("  {} ", fix.id.to_hex_with_len(12)))
            .line(one_line(fix.subject()));
    });
    Ok(ui.confirm("Draft the lesson from it?")?.then_some(fix))
}

/// Fills in `fields`, and returns the answers as the flags that they stand for.
pub fn ask(fields: &mut FieldArgs, repo: &Repo, ui: &Ui) -> Result<String> {
    let mut interview = Interview { ui, flags: Vec::new() };
    // Whoever gave a title on the command line has given all else that they want to.
    let is_thorough = fields.title.is_none();
    if is_thorough {
        fields.title = interview.ask("title", "The lesson, in one sentence:", |title| {
            let blank = || Error::new(Code::Usage, "a lesson needs a title; Ctrl-C gives up");
            Some(title.to_owned()).filter(|it| !it.is_empty()).ok_or_else(blank).map(Some)
        })?;
    }
    if fields.kind.is_none() {
        fields.kind = interview.ask("type", &format!("Is it {KINDS}? [rule]"), |kind| {
            let unknown = |_| Error::new(Code::Usage, "answer rule, defect or decision");
            if kind.is_empty() { Ok(Kind::Rule) } else { kind.parse().map_err(unknown) }.map(Some)
        })?;
    }
    if is_thorough {
        ui.aside(|out| out.put(DIM, "Enter skips any of the rest.").line(""));
        interview.fill(
            &mut fields.symptom,
            "symptom",
            "What do you see when the mistake is made?",
        )?;
        interview.fill(&mut fields.fix, "fix", "What should be done instead?")?;
        if fields.files.is_none() {
            let question = "Which files does it govern, with commas between?";
            fields.files = interview.ask("files", question, |files| governed(repo, files))?;
        }
        if fields.files.is_some() {
            interview.fill(
                &mut fields.check.run,
                "run",
                "Which command proves that they keep it?",
            )?;
        }
    }
    Ok(interview.flags.join(" "))
}

struct Interview<'u> {
    ui: &'u Ui,
    flags: Vec<String>,
}

impl Interview<'_> {
    /// Asks until `read` takes the answer.
    fn ask<T>(
        &mut self,
        flag: &str,
        question: &str,
        read: impl Fn(&str) -> Result<T>,
    ) -> Result<T> {
        loop {
            let answer = self.ui.ask(question)?.ok_or_else(|| {
                Error::new(Code::Usage, "the input ended, so nothing was recorded")
                    .hint("`git lessons record -h` shows how to give a lesson as flags.")
            })?;
            match read(&answer) {
                Ok(value) => {
                    let given = (!answer.is_empty()).then(|| shell_word(&answer));
                    self.flags.extend(given.map(|answer| format!("--{flag} {answer}")));
                    return Ok(value);
                }
                Err(error) => self.ui.aside(|out| out.put(WARN, error).line("")),
            }
        }
    }

    fn fill(&mut self, field: &mut Option<String>, flag: &str, question: &str) -> Result<()> {
        if field.is_none() {
            let answer = self.ask(flag, question, |answer| Ok(answer.to_owned()))?;
            *field = Some(answer).filter(|answer| !answer.is_empty());
        }
        Ok(())
    }
}

/// A typo is caught while it can still be corrected.
fn governed(repo: &Repo, typed: &str) -> Result<Option<Vec<String>>> {
    let lists = vec![typed.to_owned()];
    let files = patterns_from_here(repo, &lists)?;
    let lesson = Lesson { files, ..Lesson::new(LessonId::default(), Kind::Rule, "") };
    require_matches(repo, &lesson, &Patterns::default())?;
    Ok((!lesson.files.is_empty()).then_some(lists))
}
