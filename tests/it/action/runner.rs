//! As much of GitHub's runner as it takes to run the steps of action/action.yml as they stand.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::sandbox::{Run, Sandbox};

const ACTION: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/action");

/// A job that has checked its code out, and is about to use the Action.
pub struct Runner {
    pub workspace: Sandbox,
    /// What expressions can name, such as `inputs.run` and `github.token`.
    context: BTreeMap<String, String>,
}

/// A job that has ended.
pub struct Ended {
    /// The log of every step, with the exit status of the last that failed.
    pub log: Run,
    pub outputs: BTreeMap<String, String>,
    pub summary: String,
}

impl Runner {
    pub fn new(workspace: Sandbox, token: &str) -> Self {
        let runner = Self { workspace, context: BTreeMap::new() };
        runner.set("github.token", token).with("install", "path")
    }

    pub fn with(self, input: &str, value: &str) -> Self {
        self.set(&format!("inputs.{input}"), value)
    }

    pub fn set(mut self, name: &str, value: &str) -> Self {
        self.context.insert(name.into(), value.into());
        self
    }

    pub fn env(self, name: &str, value: &str) -> Self {
        Self { workspace: self.workspace.with_env(name, value), ..self }
    }

    pub fn run(mut self) -> Ended {
        let text = fs::read_to_string(format!("{ACTION}/action.yml")).unwrap();
        let action: Value = serde_saphyr::from_str(&text).unwrap();
        for name in self.context.keys().filter_map(|name| name.strip_prefix("inputs.")) {
            assert!(action["inputs"][name].is_object(), "the Action has no input {name}");
        }
        for (name, input) in action["inputs"].as_object().unwrap() {
            let default = self.expand(&input["default"]);
            self.context.entry(format!("inputs.{name}")).or_insert(default);
        }
        let temp = self.workspace.beside("temp");
        temp.write("summary", "");

        let mut log = Run { code: Some(0), stdout: String::new(), stderr: String::new() };
        for step in action["runs"]["steps"].as_array().unwrap() {
            let id = step["id"].as_str().unwrap_or_default();
            let outcome = if self.is_due(step, log.code == Some(0)) {
                temp.write("output", "");
                let run = self.step(step, &temp);
                for (name, value) in
                    temp.read("output").lines().map(|it| it.split_once('=').unwrap())
                {
                    self.context.insert(format!("steps.{id}.outputs.{name}"), value.into());
                }
                log.stdout += &run.stdout;
                log.stderr += &run.stderr;
                log.code = if run.code == Some(0) { log.code } else { run.code };
                if run.code == Some(0) { "success" } else { "failure" }
            } else {
                "skipped"
            };
            self.context.insert(format!("steps.{id}.outcome"), outcome.into());
        }
        let outputs = action["outputs"].as_object().unwrap().iter();
        let outputs = outputs.map(|(name, it)| (name.clone(), self.expand(&it["value"]))).collect();
        Ended { log, outputs, summary: temp.read("summary") }
    }

    /// Without a status function, a condition also needs every earlier step to have passed.
    fn is_due(&self, step: &Value, all_passed: bool) -> bool {
        match step["if"].as_str() {
            Some(condition) => {
                (all_passed || condition.contains("cancelled()"))
                    && self.expand(&step["if"]) == "true"
            }
            None => all_passed,
        }
    }

    fn step(&self, step: &Value, temp: &Sandbox) -> Run {
        if let Some(uses) = step["uses"].as_str() {
            return self.cache(uses, &step["with"], temp);
        }
        let script = step["run"].as_str().unwrap();
        assert!(step["shell"] == "bash" && !script.contains("${{"), "{step}");
        temp.write("step.sh", script);
        let mut command =
            self.workspace.inside(&self.expand(&step["working-directory"])).command("bash");
        command
            .args(["--noprofile", "--norc", "-eo", "pipefail"])
            .arg(temp.dir.join("step.sh"))
            .envs([("GITHUB_ACTIONS", "true"), ("GITHUB_ACTION_PATH", ACTION)])
            .envs([("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64"), ("RUNNER_TEMP", temp.path())])
            .env("GITHUB_OUTPUT", temp.dir.join("output"))
            .env("GITHUB_PATH", temp.dir.join("path"))
            .env("GITHUB_STEP_SUMMARY", temp.dir.join("summary"));
        for (name, value) in step["env"].as_object().into_iter().flatten() {
            command.env(name, self.expand(value));
        }
        Run::of(&mut command, b"")
    }

    /// GitHub's cache service, for one file.
    fn cache(&self, uses: &str, with: &Value, temp: &Sandbox) -> Run {
        let (path, cache) = (self.expand(&with["path"]), temp.beside("cache").dir);
        let stored = cache.join(self.expand(&with["key"]));
        fs::create_dir_all(cache).unwrap();
        match uses.split_once('@').unwrap().0 {
            "actions/cache/save" => fs::copy(path, stored).map(drop).unwrap(),
            "actions/cache/restore" if stored.exists() => {
                fs::copy(stored, Path::new(&path)).unwrap();
                temp.write("output", "cache-hit=true\n");
            }
            other => assert_eq!(other, "actions/cache/restore"),
        }
        Run { code: Some(0), stdout: String::new(), stderr: String::new() }
    }

    fn expand(&self, value: &Value) -> String {
        let text = value.as_str().unwrap_or_default();
        match text.strip_prefix("${{").and_then(|rest| rest.strip_suffix("}}")) {
            Some(expression) => self.evaluate(expression),
            None => text.to_owned(),
        }
    }

    fn evaluate(&self, expression: &str) -> String {
        if let Some((left, right)) = expression.split_once("&&") {
            return (self.evaluate(left) == "true" && self.evaluate(right) == "true").to_string();
        }
        let named = |name: &str| self.context.get(name).cloned().unwrap_or_default();
        match expression.split_whitespace().collect::<Vec<_>>()[..] {
            ["!cancelled()"] => "true".into(),
            [name] => named(name),
            [name, "==", text] => (named(name) == text.trim_matches('\'')).to_string(),
            [name, "!=", text] => (named(name) != text.trim_matches('\'')).to_string(),
            _ => panic!("this runner cannot evaluate {expression}"),
        }
    }
}

impl Ended {
    /// The lines of the log that the real runner would obey.
    pub fn commands(&self) -> Vec<&str> {
        let lines = [&self.log.stdout, &self.log.stderr].map(|text| text.split(['\n', '\r']));
        let obeyed = |line: &&str| line.trim_start().starts_with("::") || line.contains("##[");
        lines.into_iter().flatten().filter(obeyed).collect()
    }

    #[track_caller]
    pub fn sums_up(&self, text: &str) -> &Self {
        assert!(self.summary.contains(text), "no {text:?} in:\n{}", self.summary);
        self
    }
}
