//! Which of an agent's edits change the check itself, rather than the code that it checks.

use bstr::ByteSlice;
use serde_json::Value;

use super::Goal;
use crate::error::Result;
use crate::git::{Mode, Oid, PathChange, Repo};
use crate::lesson::{Lesson, Patterns};
use crate::path_kind::is_test;
use crate::proof::inline_tests;
use crate::syntax::shell::{Script, SimpleCommand, simple_commands};
use crate::syntax::{DefinitionKind, definitions};
use crate::text::{decode, extension};

/// How the names start of files that only tell a test runner what to do.
const RUNNER_SETTINGS: &str = "pytest.ini .pytest.ini pytest.toml tox.ini noxfile.py jest.config. \
    vitest.config. playwright.config. karma.conf. .mocharc. phpunit.xml .rspec nextest.toml";
/// The parts of other files that do so, as JSON pointers.
const RUNNER_SECTIONS: [(&str, &[&str]); 3] = [
    ("package.json", &["/scripts", "/jest", "/mocha", "/ava"]),
    ("pyproject.toml", &["/tool/pytest", "/tool/tox"]),
    ("Cargo.toml", &["/test", "/lib/test", "/lib/doctest", "/package/autotests"]),
];
/// Programs that take their commands from a file, and how its name starts.
const TASK_RUNNERS: [(&str, &str); 4] =
    [("make", "makefile"), ("just", "justfile"), ("rake", "rakefile"), ("task", "taskfile")];
/// Words in the name of a file that checks, or that holds the right answer.
const CHECKING_WORDS: [&str; 9] =
    ["check", "checks", "verify", "validate", "lint", "ci", "smoke", "expected", "golden"];
const DATA_EXTENSIONS: [&str; 7] = ["", "txt", "json", "csv", "out", "golden", "expected"];

pub struct OwnTests<'a> {
    goals: &'a [Goal],
    may_edit: &'a Patterns,
}

impl<'a> OwnTests<'a> {
    pub fn of(goals: &'a [Goal], may_edit: &'a Patterns) -> Self {
        Self { goals, may_edit }
    }

    /// The edits to code, and those to the checks' own files. `store` has both sides of each, and
    /// the tree `start` from before them.
    pub fn split(
        &self,
        store: &Repo,
        start: Oid,
        edits: Vec<PathChange>,
    ) -> Result<(Vec<PathChange>, Vec<PathChange>)> {
        let (mut code, mut tests) = (Vec::new(), Vec::new());
        for edit in edits {
            let is_own =
                !self.may_edit.matches(&edit.path) && self.are_changed_by(store, start, &edit)?;
            if is_own { tests.push(edit) } else { code.push(edit) }
        }
        Ok((code, tests))
    }

    fn are_changed_by(&self, store: &Repo, start: Oid, edit: &PathChange) -> Result<bool> {
        let path = edit.path.to_str_lossy();
        let name = file_name(&path);
        if is_test(&path) || RUNNER_SETTINGS.split(' ').any(|start| name.starts_with(start)) {
            return Ok(true);
        }
        for goal in self.goals {
            if steps(goal, store, start)?.iter().any(|step| is_harness(goal, step, &path)) {
                return Ok(true);
            }
        }
        let read = |side: Option<(Mode, Oid)>| side.map_or(Ok(Vec::new()), |it| store.blob(it.1));
        let (old, new) = (read(edit.old)?, read(edit.new)?);
        if name == "setup.cfg" && new.contains_str("[tool:pytest]") {
            return Ok(true);
        }
        if let Some((_, sections)) = RUNNER_SECTIONS.iter().find(|(file, _)| *file == name) {
            // To mend a manifest that does not parse is a fix.
            let (Some(old), Some(new)) = (manifest(name, &old), manifest(name, &new)) else {
                return Ok(false);
            };
            return Ok(sections.iter().any(|at| old.pointer(at) != new.pointer(at)));
        }
        let after = tests_among_code(&path, &new)?;
        Ok(tests_among_code(&path, &old)?.iter().any(|test| !after.contains(test)))
    }
}

/// The steps of the goal's command, and of the npm scripts that it names.
fn steps(goal: &Goal, store: &Repo, start: Oid) -> Result<Vec<SimpleCommand>> {
    let mut steps = simple_commands(&goal.command)?;
    let file = store.file_in(start, "package.json")?.map(|id| store.blob(id)).transpose()?;
    let package = file.and_then(|it| manifest("package.json", &it)).unwrap_or_default();
    let managers = steps.iter().filter(|it| ["npm", "pnpm", "yarn", "bun"].contains(&it.program()));
    let names = managers.flat_map(|step| step.arguments());
    let scripts = names.filter_map(|name| package["scripts"][name].as_str());
    let inner = scripts.map(simple_commands).collect::<Result<Vec<_>>>()?;
    steps.extend(inner.into_iter().flatten());
    Ok(steps)
}

/// Whether a `step` of the goal's command runs the file as its script, or compares with it. A
/// script may also be the very code that is checked, as in `python app.py`.
fn is_harness(goal: &Goal, step: &SimpleCommand, path: &str) -> bool {
    let name = file_name(path).to_lowercase();
    let says_it_checks = name.split(['.', '-', '_']).any(|word| CHECKING_WORDS.contains(&word));
    // The step may run in any folder.
    let names_it = |word: &str| {
        let word = word.trim_start_matches("../").trim_start_matches("./");
        path.strip_suffix(word).is_some_and(|above| above.is_empty() || above.ends_with('/'))
    };
    let script = match step.script() {
        Some(Script::File(file)) => Some(file),
        Some(Script::Input | Script::Inline(_)) => None,
        None => step.words.first().map(String::as_str).filter(|program| program.contains('/')),
    };
    if script.is_some_and(names_it) {
        let governs_other_code = |lesson: &Lesson| lesson.files.roots().any(|root| root != path);
        return says_it_checks || goal.lessons.iter().any(governs_other_code);
    }
    let is_answer = says_it_checks && DATA_EXTENSIONS.contains(&&*extension(path));
    (is_answer && step.arguments().iter().any(|word| names_it(word)))
        || TASK_RUNNERS.iter().any(|(it, file)| step.program() == *it && name.starts_with(file))
}

fn manifest(name: &str, bytes: &[u8]) -> Option<Value> {
    match &*decode(bytes) {
        "" => Some(Value::Null),
        text if name.ends_with(".json") => serde_json::from_str(text).ok(),
        text => toml::from_str(text).ok(),
    }
}

/// The text of each test that stands in a file of code. Of a group of tests, just the head counts,
/// so that one may be added to it.
fn tests_among_code<'t>(path: &str, source: &'t [u8]) -> Result<Vec<Vec<&'t [u8]>>> {
    let all = definitions(path, source)?.unwrap_or_default();
    let lines: Vec<&[u8]> = source.lines().collect();
    let is_test_line = inline_tests(path, &lines, &all);
    let tests = all.iter().filter(|definition| is_test_line[definition.lines.start]);
    let text = tests.map(|definition| {
        let own = &lines[definition.lines.clone()];
        if !matches!(definition.kind, DefinitionKind::Type | DefinitionKind::Suite) {
            return own.to_vec();
        }
        let attributes = own.iter().take_while(|line| line.trim().starts_with(b"#[")).count();
        own.iter().take(attributes + 1).copied().collect()
    });
    Ok(text.collect())
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
