//! Times `git lessons scan` beside `rg -nwF`, on the sources of this project's dependencies.
//!
//! Run it with `cargo bench --bench scan`; ripgrep must be on the PATH.

#[path = "../common/mod.rs"]
pub mod common;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;

use common::{Scratch, Sources, Table, output, side_by_side};
use serde_json::{Value, json};

const FILES: usize = 4_000;
const ROUNDS: usize = 10;
/// Names and retractions, each in a lesson of its own.
const CASES: [(usize, usize); 4] = [(100, 0), (1_000, 0), (100, 100), (1_000, 100)];

struct Bench {
    repo: Scratch,
    /// Identifiers that the code has once: a retired name is rare, but made of common words.
    names: Vec<String>,
    /// Lines of the code's comments.
    sentences: Vec<String>,
}

fn main() {
    let bench = Bench::new();
    let table = Table::start(&[
        "Names",
        "Retractions",
        "Hits",
        "scan, ms",
        "rg, ms",
        "Ratio",
        "scan, CPU ms",
        "rg, CPU ms",
        "CPU ratio",
        "scan, MB",
    ]);
    for (names, quotes) in CASES {
        bench.write_ledger(names, quotes);
        let hits = bench.agreed_hits();
        let [ours, theirs] = side_by_side(
            ROUNDS,
            [&|_| bench.finding(&bench.scan()), &|_| bench.finding(&bench.ripgrep())],
        );
        let times = |ours: f64, theirs: f64| {
            [format!("{ours:.0}"), format!("{theirs:.0}"), format!("{:.2}", ours / theirs)]
        };
        let mut cells = [names, quotes, hits].map(|count| count.to_string()).to_vec();
        cells.extend(times(ours.wall_ms, theirs.wall_ms));
        cells.extend(times(ours.cpu_ms, theirs.cpu_ms));
        cells.push(format!("{:.0}", ours.peak_mb));
        table.row(&Vec::from_iter(cells.iter().map(String::as_str)));
    }
}

impl Bench {
    fn new() -> Self {
        let (repo, sources) = (Scratch::init(), Sources::find());
        let paths: Vec<String> = sources.rust_files().collect();
        let (mut uses, mut sentences, mut bytes) = (BTreeMap::new(), BTreeSet::new(), 0);
        for path in spread(&paths, FILES) {
            let source = fs::read_to_string(sources.registry.join(path)).unwrap_or_default();
            let words = source.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            for name in
                words.filter(|word| word.starts_with(char::is_lowercase) && word.contains('_'))
            {
                *uses.entry(name.to_owned()).or_insert(0) += 1;
            }
            let comments = source.lines().filter_map(|line| line.trim().strip_prefix("// "));
            sentences.extend(comments.filter(|line| is_sentence(line)).map(String::from));
            bytes += source.len();
            repo.write(path, source);
        }
        repo.commit_all();
        output(&mut repo.lessons(&["init", "--no-seed", "--no-hook"]));
        repo.git(&["worktree", "add", "--quiet", "../ledger", "lessons"]);
        let version = output(&mut repo.command("rg", &["--version"]));
        let files = FILES.min(paths.len());
        println!(
            "{files} files, {} MB; {}",
            bytes / 1_000_000,
            version.lines().next().unwrap_or_default()
        );

        let names = uses.into_iter().filter(|(_, uses)| *uses == 1).map(|(name, _)| name).collect();
        Self { repo, names, sentences: sentences.into_iter().collect() }
    }

    /// Nine in ten terms are altered, so that they are nearly in the code, but not quite.
    fn write_ledger(&self, names: usize, quotes: usize) {
        let terms = |all: &[String], count, ending: &str| -> Vec<String> {
            let altered = |(index, term): (usize, &String)| {
                format!("{term}{}", if index % 10 == 0 { "" } else { ending })
            };
            spread(all, count).enumerate().map(altered).collect()
        };
        let (names, quotes) =
            (terms(&self.names, names, "_v1"), terms(&self.sentences, quotes, " Always."));
        self.repo.write("../names.txt", names.join("\n"));

        self.repo.git(&["-C", "../ledger", "rm", "-rq", "--ignore-unmatch", "lessons"]);
        let tombstones = names.iter().map(|name| ("tombstone", "names", name));
        let retractions = quotes.iter().map(|quote| ("retraction", "quotes", quote));
        for (index, (kind, key, term)) in tombstones.chain(retractions).enumerate() {
            let lesson = format!("---\ntype: {kind}\ntitle: Gone\n{key}: {}\n---\n", json!([term]));
            self.repo.write(&format!("../ledger/lessons/gone-{index}.md"), lesson);
        }
        self.repo.git(&["-C", "../ledger", "add", "--all"]);
        self.repo.git(&["-C", "../ledger", "commit", "--quiet", "--message", "Retire names"]);
    }

    /// The number of hits, once both tools are seen to find the names on the same lines.
    fn agreed_hits(&self) -> usize {
        let report = output(&mut self.finding(self.scan().arg("--json")));
        let report: Value = serde_json::from_str(&report).expect("scan prints JSON");
        let findings = report["findings"].as_array().expect("a list of findings");
        let place =
            |hit: &Value| format!("{}:{}", hit["path"].as_str().expect("a path"), hit["line"]);
        let ours: BTreeSet<String> =
            findings.iter().filter(|hit| hit["kind"] == "tombstone").map(place).collect();

        let lines = output(&mut self.ripgrep());
        let theirs = lines.lines().map(|line| Vec::from_iter(line.split(':').take(2)).join(":"));
        assert_eq!(ours, theirs.collect());
        findings.len()
    }

    fn scan(&self) -> Command {
        self.repo.lessons(&["scan"])
    }

    fn ripgrep(&self) -> Command {
        self.repo.command("rg", &["-nwF", "-f", "../names.txt"])
    }

    /// `search`, with exit 1 taken for success: that is how `scan` says that it found something.
    fn finding(&self, search: &Command) -> Command {
        let mut shell = self.repo.command("sh", &["-c", r#""$@"; test $? -le 1"#, "sh"]);
        shell.arg(search.get_program()).args(search.get_args());
        shell
    }
}

/// `count` items, evenly spaced.
fn spread<T>(items: &[T], count: usize) -> impl Iterator<Item = &T> {
    items.iter().step_by((items.len() / count.max(1)).max(1)).take(count)
}

fn is_sentence(line: &str) -> bool {
    line.starts_with(char::is_uppercase) && line.ends_with('.') && line.split(' ').count() >= 6
}
