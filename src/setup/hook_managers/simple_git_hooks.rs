//! simple-git-hooks, which at every `npm install` writes the hooks that its config names, and
//! deletes all the others.

use std::path::PathBuf;

use serde_json::Value;

use super::read;
use crate::disk::write_file;
use crate::error::Result;
use crate::git::Repo;
use crate::setup::Steps;
use crate::setup::json::Json;
use crate::text::bom_length;
use crate::warning::Warning;

/// The file beside git's hook that has the gate, where the config names a pre-push command.
pub(super) const SOURCED: &str = "pre-push.lessons";
/// Goes before that command. Sourced, the gate can hand git's input on. In a clone that was never
/// set up it does nothing.
pub(super) const SOURCE_GATE: &str = r#"[ ! -f "$0.lessons" ] || . "$0.lessons"; "#;
const PRESERVE: &str = "preserveUnused";

/// In the order in which it tries them, before `package.json`.
const CONFIGS: [&str; 8] = [
    ".simple-git-hooks.cjs",
    ".simple-git-hooks.js",
    ".simple-git-hooks.mjs",
    "simple-git-hooks.cjs",
    "simple-git-hooks.js",
    "simple-git-hooks.mjs",
    ".simple-git-hooks.json",
    "simple-git-hooks.json",
];

pub(super) struct SimpleGitHooks {
    config: PathBuf,
    text: String,
    /// Where in the file its settings are.
    pointer: &'static str,
}

impl SimpleGitHooks {
    pub fn find(repo: &Repo) -> Option<Self> {
        let root = repo.root().ok()?;
        let places = CONFIGS.map(|name| (name, "")).into_iter();
        for (name, pointer) in places.chain([("package.json", "/simple-git-hooks")]) {
            let config = root.join(name);
            // It passes over a file that it cannot read, too.
            let Ok(Some(text)) = read(&config) else { continue };
            let found = Self { config, text, pointer };
            if pointer.is_empty() || found.json().is_some() {
                return Some(found);
            }
        }
        None
    }

    /// Whether it writes the pre-push hook itself. A config that is a program cannot be asked.
    pub fn has_command(&self) -> bool {
        match self.json() {
            Some(json) => json.get(&self.place_of("pre-push")).is_some(),
            None => self.text.contains("$0.lessons"),
        }
    }

    /// Has it run the gate first, if it has a command, and otherwise leave the hook alone. To give
    /// it a command would shut out Git LFS's hook for the whole team.
    pub fn install(&self, steps: &mut Steps) -> Result<()> {
        let Some(mut json) = self.json() else {
            if !self.has_command() && !self.text.contains(PRESERVE) {
                let config = self.config.clone();
                steps.warnings.push(Warning::SimpleGitHooksLacks { config, prefix: SOURCE_GATE });
            }
            return Ok(());
        };
        let preserved = self.place_of(PRESERVE);
        match (json.get(&self.place_of("pre-push")).and_then(Value::as_str), json.get(&preserved)) {
            (Some(command), _) if command.contains(SOURCE_GATE) => return Ok(()),
            (Some(command), _) => {
                let action = "have simple-git-hooks run the gate before a push";
                return self.set_command(&format!("{SOURCE_GATE}{command}"), action, steps);
            }
            (None, Some(Value::Bool(true))) => return Ok(()),
            (None, Some(Value::Array(hooks))) if hooks.contains(&"pre-push".into()) => {
                return Ok(());
            }
            (None, Some(Value::Array(_)) | None) => {}
            (None, Some(_)) => json.remove(&preserved)?,
        }
        json.push(&preserved, "pre-push".into())?;
        self.save(json, "have simple-git-hooks leave the pre-push hook alone", steps)
    }

    /// `preserveUnused` stays: it may be the team's own, and does no harm.
    pub fn uninstall(&self, steps: &mut Steps) -> Result<()> {
        let json = self.json();
        let command = json.as_ref().and_then(|json| json.get(&self.place_of("pre-push"))?.as_str());
        match command.and_then(|command| command.strip_prefix(SOURCE_GATE)) {
            Some(theirs) => {
                self.set_command(theirs, "remove the gate from simple-git-hooks", steps)
            }
            None => Ok(()),
        }
    }

    fn set_command(&self, command: &str, action: &str, steps: &mut Steps) -> Result<()> {
        let Some(mut json) = self.json() else { return Ok(()) };
        json.replace(&self.place_of("pre-push"), &command.into())?;
        self.save(json, action, steps)
    }

    fn json(&self) -> Option<Json> {
        let is_json = self.config.extension().is_some_and(|it| it == "json");
        let json = Json::parse(self.text[bom_length(&self.text)..].to_owned()).ok()?;
        (is_json && json.get(self.pointer)?.is_object()).then_some(json)
    }

    fn place_of(&self, key: &str) -> String {
        format!("{}/{key}", self.pointer)
    }

    fn save(&self, json: Json, action: &str, steps: &mut Steps) -> Result<()> {
        let text = self.text[..bom_length(&self.text)].to_owned() + &json.into_text();
        steps.take(action, Some(&self.config), || write_file(&self.config, &text))
    }
}
