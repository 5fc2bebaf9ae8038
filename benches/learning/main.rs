//! Whether a lesson learned from one real failure is shown for the others of its class, and for no
//! unrelated one. This measures matching, not anyone's success at fixing.
//!
//! `cargo test --bench learning [-- TOOL…]`. A tool that is not on PATH is named and left out.
//! `BENCH_BINARY` names another build to measure.

#[path = "../common/mod.rs"]
pub mod common;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde::Deserialize;
use serde_json::Value;

use common::Scratch;

/// An instance for each: its identifier and its file's name. The first is learned from.
const INSTANCES: [(&str, &str); 6] = [
    ("total", "cart"),
    ("owner_id", "orders"),
    ("retry", "client"),
    ("locale", "render"),
    ("cursor", "paging"),
    ("quota", "billing"),
];

#[derive(Deserialize)]
struct Cases {
    tools: BTreeMap<String, Tool>,
}

#[derive(Deserialize)]
struct Tool {
    run: String,
    colour: Option<String>,
    file: String,
    #[serde(default)]
    beside: BTreeMap<String, String>,
    source: String,
    good: String,
    controls: Vec<String>,
    classes: BTreeMap<String, Vec<String>>,
}

/// One repository in two checkouts.
struct Shop(Scratch);

#[derive(Default)]
struct Score {
    instances: usize,
    shown: usize,
    /// Instances that were shown another class's lesson.
    confused: usize,
    controls: usize,
    false_alarms: usize,
}

fn main() -> ExitCode {
    let Cases { mut tools } = toml::from_str(include_str!("cases.toml")).unwrap();
    let chosen = common::arguments();
    tools.retain(|name, tool| (chosen.is_empty() || chosen.contains(name)) && tool.is_installed());

    let shop = Shop::new();
    // Every lesson is learned first, so that each failure meets them all.
    let mut lessons = BTreeMap::new();
    for (name, tool) in &tools {
        for (class, bodies) in &tool.classes {
            let case = format!("{name}-{class}");
            lessons.insert(case.clone(), shop.learn(tool, &case, &bodies[0]));
        }
    }
    println!("| Tool | Classes | Its lesson shown | Another's shown | Controls with a hint |");
    println!("|---|---|---|---|---|");
    let mut all = Score::default();
    for (name, tool) in &tools {
        let score = score(&shop, name, tool, &lessons);
        score.print(name, tool.classes.len());
        all.add(&score);
    }
    all.print("all", lessons.len());
    println!("\nThis measures matching, not a model's success at fixing.");
    let is_met = all.shown * 10 >= all.instances * 9 && all.false_alarms <= 1;
    if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn score(shop: &Shop, name: &str, tool: &Tool, lessons: &BTreeMap<String, String>) -> Score {
    let mut score = Score::default();
    for (class, bodies) in &tool.classes {
        let case = format!("{name}-{class}");
        for number in 1..INSTANCES.len() {
            let hints = shop.fail(tool, &case, number, &bodies[number % bodies.len()]);
            if hints != [lessons[&case].clone()] {
                eprintln!("{case} {number}: shown {hints:?}, not just {}", lessons[&case]);
            }
            score.instances += 1;
            score.shown += usize::from(hints.contains(&lessons[&case]));
            score.confused += usize::from(hints.iter().any(|id| *id != lessons[&case]));
        }
    }
    for (index, body) in tool.controls.iter().enumerate() {
        let hints =
            shop.fail(tool, &format!("{name}-control-{index}"), index % INSTANCES.len(), body);
        if !hints.is_empty() {
            eprintln!("{name} control `{body}`: shown {hints:?}");
        }
        score.controls += 1;
        score.false_alarms += usize::from(!hints.is_empty());
    }
    score
}

impl Tool {
    fn is_installed(&self) -> bool {
        let program = self.run.split(' ').next().unwrap();
        let path = std::env::var_os("PATH").unwrap();
        let found = std::env::split_paths(&path).any(|folder| folder.join(program).is_file());
        if !found {
            eprintln!("left out: {program} is not on PATH");
        }
        found
    }
}

impl Shop {
    fn new() -> Self {
        let scratch = Scratch::init();
        scratch.commit_all();
        scratch.git(&["worktree", "add", "--quiet", "--detach", "../elsewhere"]);
        scratch.write(".git/info/exclude", "target\nnode_modules\n");
        Self(scratch)
    }

    fn checkout(&self, instance: usize) -> PathBuf {
        if instance < INSTANCES.len() / 2 { self.0.root() } else { self.0.home().join("elsewhere") }
    }

    fn lessons(&self, dir: &Path, args: &[&str]) -> Value {
        // rustup looks for its toolchains under HOME, which is the scratch one.
        let usual = || std::env::home_dir().unwrap_or_default().join(".rustup").into();
        let rustup = std::env::var_os("RUSTUP_HOME").unwrap_or_else(usual);
        let mut command = self.0.lessons(&["--json"]);
        let output =
            command.args(args).current_dir(dir).env("RUSTUP_HOME", rustup).output().unwrap();
        let result: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert!(result["ok"] == true && result["warnings"].is_null(), "{result}");
        result
    }

    /// Writes an instance in a folder of its own, some lines further down than the last, and runs it.
    fn run(&self, tool: &Tool, case: &str, instance: usize, body: &str) -> Value {
        let (name, file) = INSTANCES[instance];
        let fill = |text: &str| text.replace("NAME", name).replace("FILE", file);
        let dir = self.checkout(instance).join(format!("{case}-{instance}"));
        let source = "\n".repeat(7 * instance) + &tool.source.replace("BODY", body);
        for (path, text) in tool.beside.iter().chain([(&tool.file, &source)]) {
            let path = dir.join(fill(path));
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, fill(text)).unwrap();
        }
        let colour = tool.colour.as_deref().filter(|_| instance % 2 == 1).unwrap_or_default();
        let line = format!("run -- {} {colour}", fill(&tool.run));
        self.lessons(&dir, &line.split_whitespace().collect::<Vec<_>>())
    }

    /// The ids that are shown when an instance fails.
    fn fail(&self, tool: &Tool, case: &str, instance: usize, body: &str) -> Vec<String> {
        let ran = self.run(tool, case, instance, body);
        assert_eq!(ran["outcome"], "failed", "{case}: {body}");
        ids(&ran["hints"])
    }

    /// Makes a mistake and mends it. Returns the candidate that this taught.
    fn learn(&self, tool: &Tool, case: &str, body: &str) -> String {
        let candidates = || ids(&self.lessons(&self.checkout(0), &["learn"])["candidates"]);
        let known = candidates();
        self.fail(tool, case, 0, body);
        assert_eq!(self.run(tool, case, 0, &tool.good)["outcome"], "passed", "{case}");
        candidates().into_iter().find(|id| !known.contains(id)).expect(case)
    }
}

fn ids(list: &Value) -> Vec<String> {
    list.as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap().to_owned()).collect()
}

impl Score {
    fn add(&mut self, other: &Self) {
        self.instances += other.instances;
        self.shown += other.shown;
        self.confused += other.confused;
        self.controls += other.controls;
        self.false_alarms += other.false_alarms;
    }

    fn print(&self, name: &str, classes: usize) {
        let Self { instances, shown, confused, controls, false_alarms } = self;
        println!(
            "| {name} | {classes} | {shown} of {instances} | {confused} | {false_alarms} of {controls} |"
        );
    }
}
