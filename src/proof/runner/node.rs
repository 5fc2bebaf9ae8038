//! Running chosen tests with jest, vitest or mocha.

use std::path::Path;
use std::sync::LazyLock;

use globset::Glob;
use regex::Regex;
use serde_json::Value;

use super::{Invocation, Naming, Project, TestCase, folders_above, operand, word};

/// The parts of a title that are filled in when the test runs.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\{[^}]*\}+|\$[\w.#]+|%[psdifjoO#$%]|\p{Cc}").expect("a valid pattern")
});

static TAKES_GLOB: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("(?i)ignore|exclude|match|pattern|project").expect("a valid pattern")
});

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
enum Runner {
    Vitest,
    Jest,
    Mocha,
}

/// A script of `package.json` that does nothing but start a runner, with the project's options.
struct Script<'p> {
    name: &'p str,
    /// What comes before the runner's name, and what follows it.
    launcher: Vec<String>,
    arguments: Vec<String>,
}

pub(super) fn invocation(
    project: &Project<'_, '_>,
    test: &TestCase,
) -> Option<(Invocation, String)> {
    let source = project.text("", &test.path)?;
    let imports =
        |module: &str| ['"', '\''].iter().any(|q| source.contains(&format!("{q}{module}{q}")));
    if imports("node:test") || imports("@playwright/test") || imports("bun:test") {
        return None;
    }
    let runners: &[Runner] = if imports("vitest") {
        &[Runner::Vitest]
    } else if imports("@jest/globals") {
        &[Runner::Jest]
    } else {
        &[Runner::Vitest, Runner::Jest, Runner::Mocha]
    };
    folders_above(&test.path).find_map(|(folder, path)| {
        let package: Value = serde_json::from_str(&project.text(folder, "package.json")?).ok()?;
        let by_script = runners.iter().find_map(|it| Some((it, it.by_script(&package, path)?)));
        let (runner, program) =
            by_script.or_else(|| runners.iter().find_map(|it| Some((it, it.alone(&package)?))))?;
        let start = format!("{program} {}", runner.arguments(&operand(path)));
        let invocation = Invocation { folder: folder.into(), start, naming: Naming::TitleEnds };
        Some((invocation, runner.pattern(&test.parts)))
    })
}

impl Runner {
    fn name(self) -> &'static str {
        self.into()
    }

    /// The plainest script that runs the file at `path`.
    fn by_script(self, package: &Value, path: &str) -> Option<String> {
        let fitting = self.scripts(package).filter(|script| script.covers(path));
        let script =
            fitting.min_by_key(|script| (script.name != "test", script.arguments.len()))?;
        if script.starts_directly() {
            return Some(format!("npm run {} --", word(script.name)));
        }
        let settings = script.launcher.iter().filter_map(|it| setting(it));
        let settings = settings.map(|(name, value)| format!("{name}={}", word(value)));
        let options = script.words().filter(|(_, is_path)| !is_path).map(|(it, _)| word(it));
        Some(Vec::from_iter(settings.chain([self.by_npx()]).chain(options)).join(" "))
    }

    /// If scripts start this runner only on other files, the test is some other runner's.
    fn alone(self, package: &Value) -> Option<String> {
        let is_used = ["devDependencies", "dependencies"]
            .iter()
            .any(|key| package[key][self.name()].is_string());
        (is_used && self.scripts(package).next().is_none()).then(|| self.by_npx())
    }

    fn by_npx(self) -> String {
        format!("npx --no-install {}", self.name())
    }

    fn scripts(self, package: &Value) -> impl Iterator<Item = Script<'_>> {
        package["scripts"].as_object().into_iter().flatten().filter_map(move |(name, line)| {
            let line = line.as_str()?;
            // Coverage has thresholds that a few tests do not reach.
            let extras = ["&", "|", ";", "watch", "coverage", "--inspect", "--ui", "--update"];
            if name.starts_with('-') || extras.iter().any(|extra| line.contains(extra)) {
                return None;
            }
            let words = shell_words::split(line).ok()?;
            let at = words.iter().position(|word| {
                word.rsplit('/').next().map(|file| file.trim_end_matches(".js"))
                    == Some(self.name())
            })?;
            Some(Script {
                name,
                launcher: words[..at].to_vec(),
                arguments: words[at + 1..].to_vec(),
            })
        })
    }

    fn arguments(self, path: &str) -> String {
        match self {
            Self::Vitest => format!("--run {} -t", word(path)),
            Self::Jest => format!("--runTestsByPath {} -t", word(path)),
            Self::Mocha => format!("{} -g", word(path)),
        }
    }

    fn pattern(self, titles: &[String]) -> String {
        let title =
            |title: &String| Vec::from_iter(PLACEHOLDER.split(title).map(escaped)).join("[^]*");
        // Versions of vitest differ in how they join titles.
        let between = if self == Self::Vitest { " (> )?" } else { " " };
        Vec::from_iter(titles.iter().map(title)).join(between)
    }
}

impl Script<'_> {
    /// A program in between may hand the arguments to a shell again, without their quotes.
    fn starts_directly(&self) -> bool {
        let is_plain = |it: &String| it == "node" || it.starts_with('-') || setting(it).is_some();
        self.launcher.iter().all(is_plain)
    }

    /// Whether it names no tests, or a folder or glob that `path` may be in.
    fn covers(&self, path: &str) -> bool {
        let takes_in = |tests: &str| match Glob::new(tests) {
            // Only the runner can read an extended glob, such as `*.@(js|ts)`.
            Ok(glob) if tests.contains('*') && !tests.contains('(') => {
                let glob = glob.compile_matcher();
                Path::new(path).ancestors().any(|file_or_folder| glob.is_match(file_or_folder))
            }
            _ => tests.split(['*', '{']).next().is_some_and(|root| path.starts_with(root)),
        };
        let mut named = self.words().filter(|(_, is_path)| *is_path).peekable();
        named.peek().is_none() || named.any(|(word, _)| takes_in(word.trim_start_matches("./")))
    }

    /// Each argument, and whether it names tests. What follows an option may be its value, but few
    /// options take a glob.
    fn words(&self) -> impl Iterator<Item = (&str, bool)> {
        let words = || self.arguments.iter().map(String::as_str);
        words().zip(std::iter::once("").chain(words())).map(|(word, before)| {
            let is_value =
                before.starts_with('-') && (!word.contains('*') || TAKES_GLOB.is_match(before));
            (word, word.contains('/') && !word.starts_with('-') && !is_value)
        })
    }
}

/// The two sides of `NAME=value`.
fn setting(word: &str) -> Option<(&str, &str)> {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    word.split_once('=').filter(|(name, _)| is_name(name))
}

/// For a regular expression of JavaScript's.
fn escaped(text: &str) -> String {
    let escape = |c: char| r"\^$.*+?()[]{}|".contains(c).then_some('\\').into_iter().chain([c]);
    text.chars().flat_map(escape).collect()
}
