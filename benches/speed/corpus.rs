//! Real code to bench on, and lessons in its own words: the crates that this project builds with.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::Deserialize;
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::common::Scratch;

const FILES: usize = 2_000;

/// Words in a lesson's title, symptom, fix and body.
const FIELDS: [usize; 4] = [10, 15, 20, 35];
const LESSON_WORDS: usize = FIELDS[0] + FIELDS[1] + FIELDS[2] + FIELDS[3];

#[derive(Deserialize)]
struct Lockfile {
    package: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
}

/// Rust files, each with enough comments to make a lesson of.
pub struct Corpus {
    registry: PathBuf,
    paths: Vec<String>,
}

impl Corpus {
    pub fn find() -> Self {
        let lockfile: Lockfile =
            toml::from_str(include_str!("../../Cargo.lock")).expect("it parses");
        let folder = |package: &Package| format!("{}-{}", package.name, package.version);
        let crates: Vec<String> = lockfile.package.iter().map(folder).collect();
        let registry = registry_holding(&crates);

        let files =
            crates.iter().flat_map(|name| WalkDir::new(registry.join(name)).sort_by_file_name());
        let paths = files
            .filter_map(|entry| Some(entry.ok()?.into_path()))
            .filter(|path| path.extension() == Some("rs".as_ref()))
            .filter(|path| comment_words(path).len() >= 2 * LESSON_WORDS)
            .filter_map(|path| Some(path.strip_prefix(&registry).ok()?.to_str()?.to_owned()))
            .take(FILES)
            .collect();
        Self { registry, paths }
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

fn registry_holding(crates: &[String]) -> PathBuf {
    let home = || env::home_dir().expect("a home folder").join(".cargo");
    let sources = env::var_os("CARGO_HOME").map_or_else(home, PathBuf::from).join("registry/src");
    let registries = fs::read_dir(sources).expect("cargo has unpacked the dependencies").flatten();
    let held =
        |registry: &PathBuf| crates.iter().filter(|name| registry.join(name).exists()).count();
    registries.map(|entry| entry.path()).max_by_key(held).expect("a registry")
}

fn comment_words(file: &Path) -> Vec<String> {
    let source = fs::read_to_string(file).unwrap_or_default();
    let comments = source.lines().filter(|line| line.trim_start().starts_with("//"));
    let words =
        comments.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}
