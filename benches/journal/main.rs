//! Times the journal's import and recall as whole cold processes, against the project's targets.
//!
//! `cargo bench --bench journal [-- PART...]` runs the named parts, or all of them: `many`
//! (1,000 transcripts), `long` (a single one) and `recall` (a million events).

#[path = "../common/mod.rs"]
pub mod common;
mod corpus;

use std::fs;

use common::{Cost, Report, Scratch, Target, side_by_side};
use corpus::{Corpus, Shape};

const ROUNDS: usize = 20;
const IMPORT: [&str; 2] = ["sessions", "import"];

fn main() {
    let parts =
        common::chosen::<fn(&Report)>(&[("many", many), ("long", long), ("recall", recall)]);
    let report = Report::start();
    for run in parts {
        run(&report);
    }
}

fn many(report: &Report) {
    let project = Project::new(Shape::Typical, 1_000, 8);
    project.first_import(report, "1,000 transcripts");
    let [again] = side_by_side(ROUNDS, [&|_| project.repo.lessons(&IMPORT)]);
    report.row("import again, with nothing new", again, Target::UnderMs(50.0));
}

fn long(report: &Report) {
    Project::new(Shape::Typical, 1, 12_000).first_import(report, "one transcript");
}

fn recall(report: &Report) {
    // A turn is nine events.
    let project = Project::new(Shape::Dense, 2_000, 56);
    let import = Cost::of(&mut project.repo.lessons(&IMPORT));
    let name = format!("import 1,008,000 short events, {:.0} MB", project.megabytes);
    report.row(&name, import, Target::None);

    let error = |name| format!("error[E0425]: cannot find value `{name}` in this scope");
    let time = |name: &str, query: &[&str], target| {
        let args = [&["recall"], query].concat();
        let [cost] = side_by_side(ROUNDS, [&|_| project.repo.lessons(&args)]);
        report.row(&format!("`recall {}`, {name}", query[0]), cost, target);
    };
    time("the most common", &["--error", &error("name0")], Target::UnderMs(20.0));
    time("one never seen", &["--error", &error("other")], Target::UnderMs(20.0));
    time("a file", &["--path", "src/part7/file7.rs"], Target::UnderMs(20.0));
    time("a folder of 50 files", &["--path", "src/part7"], Target::UnderMs(20.0));
    time("a common word", &["--text", "let"], Target::UnderMs(200.0));
    time("three words", &["--text", "journal session error"], Target::UnderMs(200.0));
    time("recurring errors", &["--context"], Target::None);
}

/// A repository whose HOME has Claude Code transcripts for it.
struct Project {
    repo: Scratch,
    megabytes: f64,
}

impl Project {
    fn new(shape: Shape, sessions: usize, turns: usize) -> Self {
        let repo = Scratch::init();
        let root = repo.root().canonicalize().expect("the work tree");
        let name = root.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let folder = repo.home().join(".claude/projects").join(name);
        fs::create_dir_all(&folder).expect("a folder for the transcripts");
        let mut corpus = Corpus::new(&root, shape);
        let mut bytes = 0;
        for session in 0..sessions {
            let path = folder.join(format!("session-{session}.jsonl"));
            corpus.write(&path, turns);
            bytes += path.metadata().expect("the transcript").len();
        }
        Self { repo, megabytes: bytes as f64 / 1e6 }
    }

    fn first_import(&self, report: &Report, name: &str) {
        let cost = Cost::of(&mut self.repo.lessons(&IMPORT));
        let target = Target::MbPerSecond { least: 100.0, megabytes: self.megabytes };
        report.row(&format!("import {name}, {:.0} MB", self.megabytes), cost, target);
    }
}
