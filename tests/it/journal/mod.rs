//! The journal: importing transcripts, keeping them private, and recalling from them.

mod agents;
mod copilot;
mod fuzz;
mod import;
mod privacy;
mod recall;
mod samples;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const TYPO: &str = "error[E0425]: cannot find value `totl` in this scope\n --> src/lib.rs:3:5\n";

/// A Claude Code transcript in the making.
pub struct Claude {
    id: String,
    cwd: String,
    day: u32,
    records: Vec<Value>,
}

impl Claude {
    pub fn new(id: &str, cwd: &str) -> Self {
        Self { id: id.into(), cwd: cwd.into(), day: 1, records: Vec::new() }
    }

    /// A session in which `cargo test` fails, `src/lib.rs` is edited, and it passes.
    pub fn fixing_a_typo(id: &str, cwd: &str) -> Self {
        Self::new(id, cwd).fixes_a_typo()
    }

    fn fixes_a_typo(self) -> Self {
        self.prompt("make the checkout tests pass")
            .run("cargo test", 101, TYPO)
            .edit("src/lib.rs")
            .run("cargo test", 0, "ok")
    }

    pub fn on_day(self, day: u32) -> Self {
        Self { day, ..self }
    }

    fn record(mut self, kind: &str, message: Value) -> Self {
        let number = self.records.len();
        self.records.push(json!({
            "type": kind, "uuid": format!("{:-<24}{number}", self.id), "sessionId": self.id, "cwd": self.cwd,
            "gitBranch": "main", "version": "2.1.29", "message": message,
            "timestamp": format!("2026-03-{:02}T09:{:02}:{:02}Z", self.day, number / 60, number % 60),
        }));
        self
    }

    fn prompt(self, text: &str) -> Self {
        self.record("user", json!({ "content": text }))
    }

    fn reply(self, text: &str) -> Self {
        self.record("assistant", json!({ "content": [{ "type": "text", "text": text }] }))
    }

    pub fn tool(self, name: &str, input: Value, is_error: bool, output: &str) -> Self {
        let id = format!("toolu_{:-<24}{}", self.id, self.records.len());
        let call = json!({ "type": "tool_use", "id": id, "name": name, "input": input });
        let usage = json!({ "input_tokens": 100, "output_tokens": 10 });
        let result = json!({ "type": "tool_result", "tool_use_id": id, "is_error": is_error, "content": output });
        self.record(
            "assistant",
            json!({ "id": id, "model": "model-a", "usage": usage, "content": [call] }),
        )
        .record("user", json!({ "content": [result] }))
    }

    pub fn run(self, command: &str, exit: i32, output: &str) -> Self {
        let output =
            if exit == 0 { output.to_owned() } else { format!("Exit code {exit}\n{output}") };
        self.tool("Bash", json!({ "command": command }), exit != 0, &output)
    }

    pub fn edit(self, path: &str) -> Self {
        let path = format!("{}/{path}", self.cwd);
        self.tool("Edit", json!({ "file_path": path }), false, "updated")
    }

    fn text(&self) -> String {
        self.records.iter().map(|record| format!("{record}\n")).collect()
    }

    /// Saves it where Claude Code would, and returns the path.
    pub fn save(&self, repo: &Sandbox) -> String {
        let project = self.cwd.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let path = repo.home().join(format!(".claude/projects/{project}/{}.jsonl", self.id));
        repo.write(&path, self.text());
        path.to_str().unwrap().to_owned()
    }
}

#[track_caller]
fn import(repo: &Sandbox, args: &[&str]) -> Value {
    repo.lessons([&["sessions", "import", "--json"], args].concat()).succeeds().json()
}

fn sessions(repo: &Sandbox) -> Vec<Value> {
    repo.json(["sessions", "list"])["sessions"].as_array().unwrap().clone()
}

fn ids(repo: &Sandbox) -> Vec<String> {
    let mut ids: Vec<String> =
        sessions(repo).iter().map(|session| session["id"].as_str().unwrap().to_owned()).collect();
    ids.sort();
    ids
}

fn journal_dir(repo: &Sandbox) -> PathBuf {
    repo.dir.join(".git/lessons/journal")
}
