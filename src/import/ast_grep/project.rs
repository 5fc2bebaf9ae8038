//! The files of an ast-grep project: rules, shared utilities and test cases, which `sgconfig.yml`
//! ties together.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use walkdir::WalkDir;

use crate::disk::leads_outside;
use crate::error::{Code, Context, Result};
use crate::git::Repo;
use crate::import::{decode, name_of, read_bytes};
use crate::text::extension;

pub const CONFIG_FILE: &str = "sgconfig.yml";

#[derive(Default)]
pub struct AstGrepFiles {
    rules: Vec<YamlDocument>,
    utils: Vec<YamlDocument>,
    tests: Vec<YamlDocument>,
    /// Whether each file that was read is ast-grep's.
    seen: HashMap<PathBuf, bool>,
    projects: HashSet<PathBuf>,
}

pub struct YamlDocument {
    /// Of its file.
    pub name: String,
    pub id: String,
    /// The folder, from the repository's root, that its globs start at.
    pub project: String,
    pub value: Value,
}

pub fn is_yaml(name: &str) -> bool {
    matches!(extension(name).as_str(), "yml" | "yaml")
}

impl AstGrepFiles {
    /// Reads a file, with what its project has for it. `false` if it is none of ast-grep's.
    pub fn read(&mut self, repo: &Repo, path: &Path) -> Result<bool> {
        let path = path
            .canonicalize()
            .context(Code::Io, format_args!("cannot read {}", path.display()))?;
        let Some(project) = path.ancestors().find(|folder| folder.join(CONFIG_FILE).is_file())
        else {
            return self.read_file(repo, &path, "", false);
        };
        let config_file = project.join(CONFIG_FILE);
        let config = documents(repo, &config_file)?.pop().unwrap_or_default();
        let prefix = repo.path_from_root(&project.to_string_lossy()).unwrap_or_default();
        let listed = |key: &str| config[key].as_array().into_iter().flatten();
        let mut folders = Vec::new();
        if self.projects.insert(project.to_owned()) {
            folders.extend(listed("utilDirs").map(|folder| (folder, true)));
            folders.extend(listed("testConfigs").map(|tests| (&tests["testDir"], false)));
        }
        if path == config_file {
            folders.extend(listed("ruleDirs").map(|folder| (folder, false)));
        }
        for (folder, are_utils) in folders {
            // What lies elsewhere may be private, and would be published.
            let Some(folder) = folder.as_str().filter(|it| !leads_outside(project, it)) else {
                continue;
            };
            for entry in WalkDir::new(project.join(folder)).sort_by_file_name() {
                let entry = entry.context(Code::Io, format_args!("cannot read {folder}"))?;
                if entry.file_type().is_file() && is_yaml(&entry.file_name().to_string_lossy()) {
                    self.read_file(repo, entry.path(), &prefix, are_utils)?;
                }
            }
        }
        Ok(path == config_file || self.read_file(repo, &path, &prefix, false)?)
    }

    fn read_file(
        &mut self,
        repo: &Repo,
        path: &Path,
        project: &str,
        are_utils: bool,
    ) -> Result<bool> {
        if let Some(is_known) = self.seen.get(path) {
            return Ok(*is_known);
        }
        let mut is_known = false;
        for value in documents(repo, path)? {
            let has = |key: &str| value.get(key).is_some();
            is_known |= ["rule", "valid", "invalid", "snapshots"].into_iter().any(has);
            let list = match has("rule") {
                true if are_utils => &mut self.utils,
                true => &mut self.rules,
                false => &mut self.tests,
            };
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            let id = value["id"].as_str().unwrap_or(&stem).to_owned();
            list.push(YamlDocument {
                name: name_of(repo, path),
                id,
                project: project.into(),
                value,
            });
        }
        self.seen.insert(path.to_owned(), is_known);
        Ok(is_known)
    }

    /// With no `sgconfig.yml` to tell, a rule that says nothing and that others use is a utility.
    pub fn rules(&self) -> impl Iterator<Item = &YamlDocument> {
        let used: HashSet<&str> = self.rules.iter().flat_map(|it| references(&it.value)).collect();
        self.rules.iter().filter(move |rule| {
            let is_its_own = |it: &YamlDocument| it.value["utils"].get(&rule.id).is_some();
            rule.value.get("message").is_some()
                || !used.contains(rule.id.as_str())
                || self.rules.iter().any(is_its_own)
        })
    }

    /// The `valid` or the `invalid` test cases of a rule.
    pub fn cases(&self, id: &str, side: &str) -> Vec<String> {
        let tests = self.tests.iter().filter(|test| test.id == id);
        let cases = tests.filter_map(|test| test.value[side].as_array()).flatten();
        let text = |case: &Value| case.as_str().map_or_else(|| case.to_string(), String::from);
        cases.filter(|case| !case.is_null()).map(text).filter(|it| !it.trim().is_empty()).collect()
    }

    /// Copies the shared utilities that `rule` uses into its own, since a lesson stands alone.
    pub fn add_global_utils(&self, rule: &Value, utils: &mut Map<String, Value>) {
        let mut wanted = references(rule);
        while let Some(id) = wanted.pop() {
            let shared = self.utils.iter().chain(&self.rules).find(|it| it.id == id);
            let Some(YamlDocument { value, .. }) = shared.filter(|_| !utils.contains_key(id))
            else {
                continue;
            };
            // A rule's own utility cannot have constraints, and would match more without them.
            // Left undefined, it has the rule refused.
            if value.get("constraints").is_none() {
                utils.insert(id.to_owned(), value["rule"].clone());
                for (name, inner) in value["utils"].as_object().into_iter().flatten() {
                    utils.entry(name).or_insert_with(|| inner.clone());
                }
                wanted.extend(references(value));
            }
        }
    }
}

/// The ids after each `matches` in a value.
fn references(value: &Value) -> Vec<&str> {
    match value {
        Value::Object(keys) => {
            let own = keys.get("matches").and_then(Value::as_str);
            own.into_iter().chain(keys.values().flat_map(references)).collect()
        }
        Value::Array(items) => items.iter().flat_map(references).collect(),
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => Vec::new(),
    }
}

fn documents(repo: &Repo, path: &Path) -> Result<Vec<Value>> {
    let name = name_of(repo, path);
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! { max_documents: 100_000, max_depth: 64 },
        strict_booleans: true,
        // Or an unquoted `pattern: !$A` would be a tag on nothing.
        reject_unsupported_tags: true,
        with_snippet: false,
    };
    let text = decode(&read_bytes(path)?, &name)?;
    let opens_with = |key| text.lines().any(|line| line.starts_with(key));
    match serde_saphyr::from_multiple_with_options(&text, options) {
        // Some other tool's file, such as a template, need not be YAML that we can read.
        Err(_) if !["rule:", "ruleDirs:", "valid:", "invalid:"].into_iter().any(opens_with) => {
            Ok(Vec::new())
        }
        read => read.context(Code::InvalidInput, format_args!("{name} is not valid YAML")),
    }
}
