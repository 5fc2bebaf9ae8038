//! Made-up Claude Code transcripts, with this crate's own source as the text that the tools return.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use serde_json::{Value, json};

/// Files that are edited, and names that are misspelled.
const FILES: usize = 2000;
const ERRORS: usize = 5000;

/// How much text a session has beside its events.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// Files are read and outputs are long, which gives lines of about 2 kB, as real sessions have.
    Typical,
    /// Little but events, to reach a million of them.
    Dense,
}

pub struct Corpus {
    lines: Vec<String>,
    cwd: String,
    shape: Shape,
    random: u64,
    records: u64,
}

impl Corpus {
    pub fn new(cwd: &Path, shape: Shape) -> Corpus {
        let sources =
            walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).sort_by_file_name();
        let texts =
            sources.into_iter().flatten().filter_map(|entry| fs::read_to_string(entry.path()).ok());
        let lines =
            texts.flat_map(|text| text.lines().map(str::to_owned).collect::<Vec<_>>()).collect();
        Corpus { lines, cwd: cwd.to_str().unwrap().to_owned(), shape, random: 1, records: 0 }
    }

    /// Writes a session of `turns` times: a prompt, a failure, an edit, a pass and a reply.
    pub fn write(&mut self, path: &Path, turns: usize) {
        let session = path.file_stem().unwrap().to_str().unwrap();
        let mut file = BufWriter::new(File::create(path).unwrap());
        for _ in 0..turns {
            for (kind, message, result) in self.turn() {
                self.records += 1;
                let time =
                    jiff::Timestamp::from_second(1_770_000_000 + self.records as i64).unwrap();
                let record = json!({
                    "parentUuid": format!("{:036x}", self.records - 1), "isSidechain": false, "userType": "external",
                    "cwd": self.cwd, "sessionId": session, "version": "2.1.29", "gitBranch": "main", "type": kind,
                    "message": message, "uuid": format!("{:036x}", self.records), "timestamp": time, "toolUseResult": result,
                });
                writeln!(file, "{record}").unwrap();
            }
        }
    }

    fn turn(&mut self) -> Vec<(&'static str, Value, Value)> {
        let path = format!("src/part{}/file{}.rs", self.below(FILES / 50), self.below(50));
        // Squaring makes a few errors common and most of them rare.
        let name = format!("name{}", self.below(ERRORS).pow(2) / ERRORS);
        let error = format!(
            "error[E0425]: cannot find value `{name}` in this scope\n --> {path}:{}:5\n",
            self.below(900)
        );
        let whole_path = format!("{}/{path}", self.cwd);
        let reads = if self.shape == Shape::Typical { 3 } else { 0 };

        let mut records =
            vec![("user", json!({ "role": "user", "content": self.text(3) }), Value::Null)];
        let output = format!("Exit code 101\n{error}{}", self.text(40));
        records.extend(self.tool("Bash", json!({ "command": "cargo test" }), true, output));
        for _ in 0..reads {
            let content = self.text(120);
            records.extend(self.tool("Read", json!({ "file_path": whole_path }), false, content));
        }
        let edit = json!({ "file_path": whole_path, "old_string": self.text(8), "new_string": self.text(10) });
        records.extend(self.tool("Edit", edit, false, "The file has been updated.".into()));
        let output = self.text(40);
        records.extend(self.tool("Bash", json!({ "command": "cargo test" }), false, output));
        let reply = json!({ "type": "text", "text": self.text(10) });
        records.push(self.assistant(reply));
        records
    }

    fn tool(
        &mut self,
        name: &str,
        input: Value,
        is_error: bool,
        output: String,
    ) -> [(&'static str, Value, Value); 2] {
        let id = format!("toolu_{:024x}", self.next());
        let result = json!({ "type": "tool_result", "tool_use_id": id, "is_error": is_error, "content": output });
        [
            self.assistant(json!({ "type": "tool_use", "id": id, "name": name, "input": input })),
            ("user", json!({ "role": "user", "content": [result] }), json!({ "stdout": output })),
        ]
    }

    fn assistant(&mut self, block: Value) -> (&'static str, Value, Value) {
        let usage = json!({ "input_tokens": 9, "cache_read_input_tokens": self.below(90_000), "output_tokens": self.below(900) });
        let id = format!("msg_{:024x}", self.next());
        (
            "assistant",
            json!({ "id": id, "role": "assistant", "model": "model-a", "content": [block], "usage": usage }),
            Value::Null,
        )
    }

    fn text(&mut self, lines: usize) -> String {
        let lines = if self.shape == Shape::Typical { lines } else { 2 };
        let start = self.below(self.lines.len() - lines);
        self.lines[start..start + lines].join("\n")
    }

    fn below(&mut self, limit: usize) -> usize {
        (self.next() >> 33) as usize % limit
    }

    /// Knuth's linear congruential generator.
    fn next(&mut self) -> u64 {
        self.random = self
            .random
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        self.random
    }
}
