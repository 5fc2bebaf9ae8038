//! Test runners: which definitions are tests, the command that runs just some of them, and what
//! its output says.

mod cargo;
mod go;
mod node;
mod pytest;
mod tally;

use std::collections::BTreeMap;

use bstr::ByteSlice;

use crate::error::Result;
use crate::git::Files;
use crate::path_kind::is_test;
use crate::syntax::{self, Definition, DefinitionKind};
use crate::text::{extension, shell_word};
pub use go::with_summary;
pub use tally::Tally;

/// One test of a project.
#[derive(Clone, Debug)]
pub struct TestCase {
    path: String,
    /// Its name or title, after those of its modules, classes or suites.
    parts: Vec<String>,
    /// Whether a macro makes several tests of it, each named after it.
    has_cases: bool,
}

/// The project's own files, which say how its tests are run.
struct Project<'a, 'r>(&'a Files<'r>);

/// A command that runs the tests whose names are added to it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Invocation {
    folder: String,
    /// Already quoted for the shell.
    start: String,
    naming: Naming,
}

/// How a runner is told which tests to run.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Naming {
    Words,
    /// One regular expression, which matches all of a name.
    WholeNames,
    /// One regular expression, which matches the end of a title.
    TitleEnds,
}

impl TestCase {
    /// `definition`, if it is a test. `lines` are those of the file at `path`.
    pub fn of(path: &str, lines: &[&[u8]], definition: &Definition) -> Option<Self> {
        let name = definition.parts.last()?;
        let mut has_cases = false;
        let is_case = match (definition.kind, extension(path).as_str()) {
            (DefinitionKind::Test, _) => true,
            (DefinitionKind::Function, "py") => is_test(path) && name.starts_with("test"),
            (DefinitionKind::Function, "go") => go::is_case(path, name),
            (DefinitionKind::Function, "rs") => {
                let marks = cargo::test_attributes(&lines[definition.lines.clone()]);
                has_cases = marks.iter().any(|mark| mark != "test");
                !marks.is_empty()
            }
            _ => false,
        };
        is_case.then(|| Self { path: path.into(), parts: definition.parts.clone(), has_cases })
    }

    fn invocation(&self, project: &Project<'_, '_>) -> Option<(Invocation, String)> {
        match extension(&self.path).as_str() {
            "py" => Some(pytest::invocation(project, self)),
            "rs" => cargo::invocation(project, self),
            "go" => go::invocation(project, self),
            _ => node::invocation(project, self),
        }
    }
}

/// For each of the `lines` of the file at `path`, whether it belongs to a test that stands among
/// the code, as Rust's do.
pub fn inline_tests(path: &str, lines: &[&[u8]], definitions: &[Definition]) -> Vec<bool> {
    let mut marks = vec![false; lines.len()];
    for definition in definitions {
        let own = definition.lines.clone();
        if TestCase::of(path, lines, definition).is_some()
            || definition.kind == DefinitionKind::Suite
            || cargo::is_only_for_tests(&lines[own.clone()])
        {
            marks[own].fill(true);
        }
    }
    marks
}

/// As [`inline_tests`], for a file that is not parsed yet. Empty if it has none.
pub(super) fn inline_test_lines(path: &str, source: &[u8]) -> Result<Vec<bool>> {
    if !may_have_inline_tests(path) || !source.contains_str("test") {
        return Ok(Vec::new());
    }
    let definitions = syntax::definitions(path, source)?.unwrap_or_default();
    Ok(inline_tests(path, &Vec::from_iter(source.lines()), &definitions))
}

pub(super) fn may_have_inline_tests(path: &str) -> bool {
    extension(path) == "rs"
}

/// The shell command that runs `tests`, as far as their runners are known. It is made of other
/// people's text, so it needs consent like any check.
pub fn command_for(files: &Files<'_>, tests: &[TestCase]) -> Option<String> {
    let mut groups: BTreeMap<Invocation, Vec<String>> = BTreeMap::new();
    for (invocation, name) in tests.iter().filter_map(|test| test.invocation(&Project(files))) {
        let names = groups.entry(invocation).or_default();
        if !names.contains(&name) {
            names.push(name);
        }
    }
    let commands: Vec<_> = groups.iter().map(|(run, names)| run.of(names)).collect();
    (!commands.is_empty()).then(|| commands.join(" && "))
}

impl Invocation {
    fn of(&self, names: &[String]) -> String {
        let names = match self.naming {
            Naming::Words => Vec::from_iter(names.iter().map(|name| word(name))).join(" "),
            Naming::WholeNames => word(&format!("^({})$", names.join("|"))),
            Naming::TitleEnds => word(&format!("({})$", names.join("|"))),
        };
        match self.folder.as_str() {
            "" => format!("{} {names}", self.start),
            folder => format!("(cd {} && {} {names})", word(&operand(folder)), self.start),
        }
    }
}

impl Project<'_, '_> {
    fn has(&self, folder: &str, name: &str) -> bool {
        self.0.at(joined(folder, name).as_str().into()).is_some()
    }

    /// A file that cannot be read says nothing.
    fn text(&self, folder: &str, name: &str) -> Option<String> {
        let path = joined(folder, name);
        let (_, id) = self.0.entry(path.as_str().into()).ok()??;
        let bytes = self.0.read(path.as_str().into(), id).ok()?;
        Some(crate::text::decode(&bytes).into_owned())
    }
}

/// Each folder above `path`, the nearest first, with the way from there to `path`.
fn folders_above(path: &str) -> impl Iterator<Item = (&str, &str)> {
    path.rmatch_indices('/').map(|(at, _)| (&path[..at], &path[at + 1..])).chain([("", path)])
}

fn joined(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}

/// A path that no program takes for an option, or for a file of further arguments.
fn operand(path: &str) -> String {
    if path.starts_with(['-', '@']) { format!("./{path}") } else { path.into() }
}

/// As [`shell_word`], but without single quotes where that is safe, because the whole command is
/// quoted once more when it follows `--run`.
fn word(text: &str) -> String {
    let has_only =
        |text: &str, marks: &str| text.chars().all(|c| c.is_alphanumeric() || marks.contains(c));
    if !text.is_empty() && has_only(text, "_-./:") {
        text.into()
    } else if has_only(text.strip_suffix('$').unwrap_or(text), "_-./:, ()[]|^*?>") {
        format!("\"{text}\"")
    } else {
        shell_word(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(crate::fuzz::config())]

        #[test]
        fn any_name_stays_one_word_and_expands_to_nothing_else(name in r#"[a $`"'\\!;()|*]{0,8}"#) {
            let quoted = word(&name);
            proptest::prop_assert_eq!(shell_words::split(&quoted).unwrap(), [name]);
            let expands = quoted.trim_end_matches("$\"").contains(['$', '`', '!']);
            proptest::prop_assert!(quoted.starts_with('\'') || !expands);
        }
    }
}
