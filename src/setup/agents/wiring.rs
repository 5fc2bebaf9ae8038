//! How each agent is wired now, for `doctor`.

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;
use strum::IntoEnumIterator;

use super::part::{Kept, WiringPart, event_of, our_hooks};
use super::{WiredAgent, read_settings};
use crate::git::Repo;
use crate::setup::json::Json;
use crate::setup::program::Invocation;

const PLUGIN: &str = "the git-lessons plugin";
const CLAUDE_SETTINGS: &str = ".claude/settings.json";

#[derive(Debug)]
pub struct Wiring {
    pub agent: WiredAgent,
    /// Each place that makes it run our hooks. With more than one, it is wired twice.
    pub hooks: Vec<String>,
    /// What `init --agent` would add, such as "the hooks in .codex/hooks.json".
    pub missing: Vec<String>,
    /// The files whose hooks lack something that `init` writes today, each with whether `init`
    /// would bring that file up to date.
    pub outdated: Vec<(String, bool)>,
    /// Its files that cannot be understood, each with the reason.
    pub unreadable: Vec<String>,
}

/// Every agent that is in use or has our hooks. That Cursor and Copilot CLI also run Claude
/// Code's hooks does not count as twice: a team with both cannot avoid it.
pub fn wiring(repo: &Repo) -> Vec<Wiring> {
    let Ok(root) = repo.root() else {
        return Vec::new();
    };
    let home = std::env::home_dir();
    let in_use = WiredAgent::in_use(root, home.as_deref());
    WiredAgent::iter()
        .map(|agent| Wiring::of(agent, root, Invocation::of(repo), home.as_deref()))
        .filter(|wiring| in_use.contains(&wiring.agent) || !wiring.hooks.is_empty())
        .collect()
}

/// Whether the repository's settings give everyone who uses Claude Code the plugin.
pub(super) fn has_team_plugin(root: &Path) -> bool {
    settings(&root.join(CLAUDE_SETTINGS)).as_ref().and_then(plugin_switch) == Some(true)
}

/// Whether Claude Code, started in `folder`, runs none of the hooks that it is wired to. It reads
/// a project's settings only in the folder where it starts.
pub fn claude_misses_hooks(repo: &Repo, folder: &Path) -> bool {
    let Ok(root) = repo.root() else { return false };
    let has_hooks = |json: Json| !our_hooks(&json).is_empty();
    let home = std::env::home_dir();
    let wiring = Wiring::of(WiredAgent::Claude, root, Invocation::of(repo), home.as_deref());
    wiring.hooks == [CLAUDE_SETTINGS]
        && !settings(&folder.join(CLAUDE_SETTINGS)).is_some_and(has_hooks)
}

impl Wiring {
    fn of(agent: WiredAgent, root: &Path, how: Invocation, home: Option<&Path>) -> Self {
        let (hooks, missing, outdated, unreadable) = Default::default();
        let mut wiring = Self { agent, hooks, missing, outdated, unreadable };
        let parts = agent.parts(root, how);
        let own = parts.iter().find(|(_, part)| matches!(part, WiringPart::Hooks { .. }));
        let mut plugin = None;
        for name in own.iter().map(|(name, _)| name).chain(agent.other_hook_files()) {
            let path = match name.strip_prefix("~/") {
                Some(name) => home.map(|home| home.join(name)),
                None => Some(root.join(name)),
            };
            let Some(json) = path.and_then(|path| settings(&path)) else { continue };
            plugin = plugin.or(plugin_switch(&json));
            wiring.note_hooks(name, &json);
            if let Some((own_name, hooks)) = own.filter(|_| !our_hooks(&json).is_empty()) {
                let text = json.into_text();
                if hooks.added_to(&text, &mut Kept::new()).is_ok_and(|whole| whole != text) {
                    wiring.outdated.push(((*name).to_owned(), name == own_name));
                }
            }
        }
        let has_plugin = agent == WiredAgent::Claude && plugin == Some(true);
        wiring.hooks.extend(has_plugin.then(|| PLUGIN.to_owned()));

        for (name, part) in &parts {
            let is_hooked = matches!(part, WiringPart::Hooks { .. }) && !wiring.hooks.is_empty();
            let is_whole = read_settings(&root.join(name))
                .and_then(|(_, text)| Ok(part.added_to(&text, &mut Kept::new())? == text));
            match is_whole {
                Ok(false) if !has_plugin && !is_hooked => {
                    wiring.missing.push(format!("the {} in {name}", part.name()));
                }
                Ok(_) => {}
                Err(error) => wiring.unreadable.push(error.about(name).message),
            }
        }
        wiring.unreadable.dedup();
        wiring
    }

    fn note_hooks(&mut self, file: &str, json: &Json) {
        let ours = our_hooks(json);
        let mut seen = HashSet::new();
        let repeated = ours.iter().map(|hook| event_of(hook)).find(|event| !seen.insert(*event));
        self.hooks.extend(ours.first().map(|_| file.to_owned()));
        self.hooks.extend(repeated.map(|event| format!("a second {event} hook in {file}")));
    }
}

fn settings(path: &Path) -> Option<Json> {
    Json::parse(read_settings(path).ok()?.1).ok()
}

fn plugin_switch(settings: &Json) -> Option<bool> {
    let plugins = settings.get("/enabledPlugins").and_then(Value::as_object)?;
    plugins.iter().find(|(name, _)| name.starts_with("git-lessons@"))?.1.as_bool()
}
