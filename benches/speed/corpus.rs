//! Real code to bench on, and lessons in its own words: the crates that this project builds with.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::common::{Scratch, Sources};

const FILES: usize = 2_000;

/// Words in a lesson's title, symptom, fix and body.
const FIELDS: [usize; 4] = [10, 15, 20, 35];
const LESSON_WORDS: usize = FIELDS[0] + FIELDS[1] + FIELDS[2] + FIELDS[3];

/// Rust files, each with enough comments to make a lesson of.
pub struct Corpus {
    registry: PathBuf,
    paths: Vec<String>,
}

impl Corpus {
    pub fn find() -> Self {
        let sources = Sources::find();
        let has_words =
            |path: &String| comment_words(&sources.registry.join(path)).len() >= 2 * LESSON_WORDS;
        let paths = sources.rust_files().filter(has_words).take(FILES).collect();
        Self { registry: sources.registry, paths }
    }

    pub fn path(&self, index: usize) -> &str {
        &self.paths[index % self.paths.len()]
    }

    /// A repository with the code, and a pack of lessons that each govern one file.
    pub fn repository(&self, lessons: usize) -> (Scratch, PathBuf) {
        let repo = Scratch::init();
        for path in &self.paths {
            repo.write(path, fs::read(self.registry.join(path)).expect("the source reads"));
        }
        repo.commit_all();
        let nodes: Vec<String> = (0..lessons).map(|index| self.lesson(index).to_string()).collect();
        let pack = repo.home().join("pack.json");
        fs::write(&pack, format!(r#"{{"nodes":[{}]}}"#, nodes.join(",")))
            .expect("the pack is written");
        (repo, pack)
    }

    /// A prompt in the words of one lesson's symptom, so that there is something to brief.
    pub fn task(&self, index: usize) -> String {
        self.lesson(index)["symptom"].as_str().expect("a symptom").to_owned()
    }

    pub fn lesson(&self, index: usize) -> Value {
        let words = comment_words(&self.registry.join(self.path(index)));
        // Start at the end, away from the licence header that many files share.
        let passed = (index / self.paths.len() + 1) * LESSON_WORDS % words.len();
        let mut words = words.iter().map(String::as_str).cycle().skip(words.len() - passed);
        let [title, symptom, fix, body] =
            FIELDS.map(|length| words.by_ref().take(length).collect::<Vec<_>>().join(" "));
        json!({
            "key": format!("lesson-{index}"), "type": "Rule", "scope": "repo:bench",
            "repo": "bench", "files": self.path(index),
            "title": title, "symptom": symptom, "fix": fix, "body": body,
        })
    }
}

fn comment_words(file: &Path) -> Vec<String> {
    let source = fs::read_to_string(file).unwrap_or_default();
    let comments = source.lines().filter(|line| line.trim_start().starts_with("//"));
    let words =
        comments.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}
