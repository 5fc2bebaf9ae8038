//! Lefthook's config. The gate goes under `scripts`, because `commands` are skipped whenever
//! lefthook's own list of files is empty, and that list ignores what is being pushed.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{add_gate, read, remove_gate};
use crate::disk::write_file;
use crate::error::Result;
use crate::git::Repo;
use crate::setup::Steps;
use crate::text::bom_length;
use crate::warning::Warning;

const STEMS: [&str; 3] = ["lefthook", ".lefthook", ".config/lefthook"];
const SYNTAXES: [(&str, ConfigSyntax); 5] = [
    ("yml", ConfigSyntax::Yaml),
    ("yaml", ConfigSyntax::Yaml),
    ("json", ConfigSyntax::Json),
    ("jsonc", ConfigSyntax::Json),
    ("toml", ConfigSyntax::Toml),
];
const SCRIPT: &str = "git-lessons.sh";
/// Ends each line that we add, so that just those can be taken out again.
const MARK: &str = " # git lessons";

#[derive(Clone, Copy)]
enum ConfigSyntax {
    Yaml,
    Json,
    Toml,
}

pub(super) struct Lefthook {
    config: PathBuf,
    syntax: ConfigSyntax,
    text: String,
    script: PathBuf,
}

impl Lefthook {
    pub fn find(repo: &Repo) -> Result<Option<Self>> {
        let Ok(root) = repo.root() else { return Ok(None) };
        for (extension, syntax) in SYNTAXES {
            for stem in STEMS {
                let config = root.join(format!("{stem}.{extension}"));
                let Some(text) = read(&config)? else { continue };
                let settings = syntax.parse(&text).unwrap_or_default();
                let scripts = root.join(settings["source_dir"].as_str().unwrap_or(".lefthook"));
                let script = scripts.join("pre-push").join(SCRIPT);
                return Ok(Some(Self { config, syntax, text, script }));
            }
        }
        Ok(None)
    }

    /// Returns false, with a warning that says what to add, if the config cannot be changed.
    pub fn install(&self, repo: &Repo, steps: &mut Steps) -> Result<bool> {
        add_gate(repo, &self.script, "write the gate as a lefthook script", steps)?;
        let settings = self.syntax.parse(&self.text).unwrap_or_default();
        if settings["pre-push"]["scripts"][SCRIPT]["use_stdin"] == true {
            return Ok(true);
        }
        let Some(text) = self.syntax.with_entry(&self.text) else {
            let entry = format!("{SCRIPT:?}: {}", entry());
            steps.warnings.push(Warning::LefthookLacks { config: self.config.clone(), entry });
            return Ok(false);
        };
        let action = "have lefthook run it before a push";
        steps.take(action, Some(&self.config), || write_file(&self.config, &text)).map(|()| true)
    }

    pub fn uninstall(&self, steps: &mut Steps) -> Result<()> {
        let text = self.syntax.without_entry(&self.text);
        if text.contains(SCRIPT) {
            // Lefthook would fail every push for a script that is not there.
            steps
                .warnings
                .push(Warning::LefthookKeeps { config: self.config.clone(), script: SCRIPT });
            return Ok(());
        }
        if text != self.text {
            let action = "take the gate out of lefthook's config";
            steps.take(action, Some(&self.config), || write_file(&self.config, &text))?;
        }
        remove_gate(&self.script, "remove the gate's lefthook script", steps)
    }
}

fn entry() -> Value {
    json!({ "runner": "sh", "use_stdin": true })
}

impl ConfigSyntax {
    fn parse(self, text: &str) -> Option<Value> {
        let text = &text[bom_length(text)..];
        match self {
            Self::Yaml => serde_saphyr::from_str(text).ok(),
            Self::Json => serde_json::from_str(text).ok(),
            Self::Toml => toml::from_str(text).ok(),
        }
    }

    /// The text with our entry; `None` unless it then says that and nothing else more.
    fn with_entry(self, text: &str) -> Option<String> {
        let mut lines: Vec<String> = text.lines().map(String::from).collect();
        let (at, added) = match self {
            Self::Yaml => yaml_lines(&lines),
            Self::Toml => {
                let table = format!("[pre-push.scripts.{SCRIPT:?}]");
                (lines.len(), vec![table, "runner = \"sh\"".into(), "use_stdin = true".into()])
            }
            Self::Json => return None,
        };
        lines.splice(at..at, added.into_iter().map(|line| line + MARK));
        let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let changed = lines.join(ending) + ending;

        let mut expected = self.parse(text)?;
        let mut place = &mut expected;
        for key in ["pre-push", "scripts", SCRIPT] {
            place = (place.is_object() || place.is_null()).then(|| &mut place[key])?;
        }
        *place = entry();
        (self.parse(&changed)? == expected).then_some(changed)
    }

    /// The text without the lines that we added, but for keys that the team has since built on.
    fn without_entry(self, text: &str) -> String {
        let mut kept: Vec<&str> = Vec::new();
        for line in text.split_inclusive('\n').rev() {
            let next = kept.iter().rev().find(|line| says_something(line));
            let is_parent = next.is_some_and(|next| indent(next) > indent(line));
            if !line.trim_end().ends_with(MARK) || (is_parent && matches!(self, Self::Yaml)) {
                kept.push(line);
            }
        }
        kept.into_iter().rev().collect()
    }
}

/// Where to insert which lines, given the keys on the way to our entry that are there already.
fn yaml_lines(lines: &[String]) -> (usize, Vec<String>) {
    let script = format!("{SCRIPT}:");
    let path = ["pre-push:", "scripts:", &script];
    let (mut block, mut depth, mut found) = (0..lines.len(), 0, 0);
    let mut at = lines.len();
    for key in &path[..2] {
        let is_key = |n: &usize| {
            let line = &lines[*n][bom_length(&lines[*n])..];
            indent(line) == depth && line.trim_start().replace(['"', '\''], "").starts_with(key)
        };
        let Some(start) = block.clone().find(is_key) else { break };
        let below = (start + 1..block.end).filter(|n| says_something(&lines[*n]));
        let children: Vec<usize> = below.take_while(|n| indent(&lines[*n]) > depth).collect();
        depth = children.first().map_or(depth + 2, |n| indent(&lines[*n]));
        block = start + 1..children.last().map_or(start, |n| *n) + 1;
        (at, found) = (start + 1, found + 1);
    }
    let mut added = Vec::new();
    for key in &path[found..] {
        added.push(format!("{:depth$}{key}", ""));
        depth += 2;
    }
    added.extend(["runner: sh", "use_stdin: true"].map(|line| format!("{:depth$}{line}", "")));
    (at, added)
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn says_something(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_entry_goes_into_any_block_layout_and_comes_out_again() {
        let toml = "[pre-push.commands.test]\nrun = \"make\"\n";
        let yaml = [
            "",
            "# Only a comment\n",
            "pre-commit:\n  commands:\n    lint:\n      run: make\n",
            "pre-push:\n\n    # Slow\n    jobs:\n    - run: make\npre-commit:\n    scripts: {}\n",
            "\u{feff}pre-push:\r\n  parallel: true\r\n  scripts:\r\n    a.sh: {runner: sh}\r\n",
            "\"pre-push\": # nothing yet\n",
        ];
        for (syntax, text) in yaml
            .map(|text| (ConfigSyntax::Yaml, text))
            .into_iter()
            .chain([(ConfigSyntax::Toml, toml)])
        {
            let changed = syntax.with_entry(text).unwrap_or_else(|| panic!("{text}"));
            assert_eq!(syntax.parse(&changed).unwrap()["pre-push"]["scripts"][SCRIPT], entry());
            assert_eq!(syntax.without_entry(&changed), text);
        }
    }

    #[test]
    fn a_layout_that_lines_cannot_extend_is_left_alone() {
        for text in ["pre-push: {parallel: true}\n", "pre-push: [a]\n", "a: [\n"] {
            assert_eq!(ConfigSyntax::Yaml.with_entry(text), None, "{text}");
        }
    }

    #[test]
    fn a_key_of_ours_that_the_team_has_built_on_stays() {
        let text = ConfigSyntax::Yaml.with_entry("").unwrap() + "  parallel: true\n";
        assert_eq!(
            ConfigSyntax::Yaml.without_entry(&text),
            "pre-push: # git lessons\n  parallel: true\n"
        );
    }
}
