//! What `import --from-history` finds, and what it costs.
//!
//! `cargo bench --bench import -- REPOSITORY...` imports from each, and lists the lessons for a
//! reader to judge. With no repository, it imports from a generated history of 20,000 commits.

#[path = "../common/mod.rs"]
pub mod common;
mod generated;

use std::fs::{self, File};
use std::path::Path;

use common::{Cost, Scratch, Table, output};
use serde_json::Value;

const COMMITS: usize = 20_000;
const MOST_SECONDS: f64 = 30.0;
const LEAST_GUARDED_PERCENT: usize = 70;

fn main() {
    let table = Table::start(&[
        "Project",
        "Commits",
        "Lessons",
        "With a guard",
        "With a check",
        "Wall s",
        "CPU s",
        "Peak MB",
    ]);
    let paths = common::arguments();
    if paths.is_empty() {
        let (_, cost) = import(&table, "generated", &generated::history(COMMITS));
        let result = verdict(cost.wall_ms < MOST_SECONDS * 1e3);
        return println!("\nThe target, under {MOST_SECONDS} s, is {result}.");
    }
    let mut lessons = Vec::new();
    for path in paths.iter().map(Path::new) {
        let path = path.canonicalize().expect("a repository's path");
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (found, _) = import(&table, &name, &Scratch::clone_of(&path));
        lessons.extend(found.into_iter().map(|lesson| (name.clone(), lesson)));
    }
    let guarded = lessons.iter().filter(|(_, lesson)| has_guard(lesson)).count();
    let percent = 100 * guarded / lessons.len().max(1);
    println!(
        "\n{guarded} of {} lessons have a guard: {percent}%. The target, {LEAST_GUARDED_PERCENT}%, is {}.\n",
        lessons.len(),
        verdict(percent >= LEAST_GUARDED_PERCENT)
    );
    for (project, lesson) in &lessons {
        let [source, title] =
            ["source", "title"].map(|key| lesson[key].as_str().unwrap_or_default());
        println!("{project}  {source:.19}  {title}");
    }
}

/// Imports once, as a new user would, and prints a row. The lessons are best first.
fn import(table: &Table, name: &str, repo: &Scratch) -> (Vec<Value>, Cost) {
    output(&mut repo.lessons(&["init", "--no-seed", "--no-hook", "--no-agents"]));
    let answer = repo.home().join("import.json");
    let mut command = repo.lessons(&["import", "--from-history", "--json"]);
    let (cost, status) = Cost::with_status(command.stdout(File::create(&answer).expect("a file")));
    let answer = fs::read_to_string(answer).expect("the answer");
    assert!(status.success(), "{name}: {answer}");
    let mut answer: Value = serde_json::from_str(&answer).expect("JSON");
    let lessons: Vec<Value> = serde_json::from_value(answer["lessons"].take()).expect("a list");

    let how_many = |has: fn(&Value) -> bool| lessons.iter().filter(|it| has(it)).count();
    table.row(&[
        name,
        &repo.git(&["rev-list", "--count", "HEAD"]),
        &lessons.len().to_string(),
        &how_many(has_guard).to_string(),
        &how_many(|lesson| lesson["proposed"]["check"].is_object()).to_string(),
        &format!("{:.1}", cost.wall_ms / 1e3),
        &format!("{:.1}", cost.cpu_ms / 1e3),
        &format!("{:.0}", cost.peak_mb),
    ]);
    (lessons, cost)
}

fn has_guard(lesson: &Value) -> bool {
    lesson["bug"].is_array()
}

fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "missed" }
}
