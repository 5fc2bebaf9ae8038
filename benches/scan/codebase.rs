//! A repository of real Rust files, with a ledger that can be written in bulk.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::common::{Scratch, Sources, output};

pub struct Codebase {
    pub repo: Scratch,
    /// Each with its text.
    pub files: Vec<(String, String)>,
}

impl Codebase {
    pub fn of(count: usize) -> Self {
        let (repo, sources) = (Scratch::init(), Sources::find());
        let paths: Vec<String> = sources.rust_files().collect();
        let read = |path: &String| {
            (path.clone(), fs::read_to_string(sources.registry.join(path)).unwrap_or_default())
        };
        let files: Vec<_> = spread(&paths, count).map(read).collect();
        files.iter().for_each(|(path, text)| repo.write(path, text));
        repo.commit_all();
        output(&mut repo.lessons(&["init", "--no-seed", "--no-hook", "--no-agents"]));
        repo.git(&["worktree", "add", "--quiet", "../ledger", "lessons"]);
        let bytes: usize = files.iter().map(|(_, text)| text.len()).sum();
        println!("\n{} files, {} MB", files.len(), bytes / 1_000_000);
        Self { repo, files }
    }

    /// Replaces the ledger's lessons with one for each of these front matters.
    pub fn write_ledger(&self, lessons: impl Iterator<Item = Value>) {
        self.repo.git(&["-C", "../ledger", "rm", "-rq", "--ignore-unmatch", "lessons"]);
        for (index, keys) in lessons.enumerate() {
            let path = format!("../ledger/lessons/lesson-{index}.md");
            self.repo.write(&path, format!("---\n{keys}\n---\n"));
        }
        self.repo.git(&["-C", "../ledger", "add", "--all"]);
        self.repo.git(&["-C", "../ledger", "commit", "--quiet", "--message", "Write the lessons"]);
    }

    pub fn print_version(&self, program: &str) {
        let version = output(&mut self.repo.command(program, &["--version"]));
        println!("{}", version.lines().next().unwrap_or_default());
    }

    pub fn scan(&self) -> Command {
        self.finding(&self.repo.lessons(&["scan"]))
    }

    pub fn findings(&self) -> Vec<Value> {
        let report: Value = serde_json::from_str(&output(self.scan().arg("--json"))).expect("JSON");
        report["findings"].as_array().expect("a list of findings").clone()
    }

    /// `search`, with exit 1 taken for success: that is how it says that it found something.
    pub fn finding(&self, search: &Command) -> Command {
        let mut shell = self.repo.command("sh", &["-c", r#""$@"; test $? -le 1"#, "sh"]);
        shell.arg(search.get_program()).args(search.get_args());
        shell
    }
}

/// The `path:line` of each finding of this kind.
pub fn places(findings: &[Value], kind: &str) -> BTreeSet<String> {
    let place = |hit: &Value| format!("{}:{}", hit["path"].as_str().expect("a path"), hit["line"]);
    findings.iter().filter(|hit| hit["kind"] == kind).map(place).collect()
}

/// The `path:line` that each line of another tool's output opens with.
pub fn places_in(output: &str) -> BTreeSet<String> {
    output.lines().map(|line| Vec::from_iter(line.split(':').take(2)).join(":")).collect()
}

/// `count` items, evenly spaced.
pub fn spread<T>(items: &[T], count: usize) -> impl Iterator<Item = &T> {
    items.iter().step_by((items.len() / count.max(1)).max(1)).take(count)
}
