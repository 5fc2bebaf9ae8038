//! The agents that we know: how each is noticed, and what goes into which of its files.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use strum::IntoEnumIterator;

use super::part::{Hook, HookTimeout, WiringPart};
use crate::setup::program::Invocation;

/// Overrides `lessons.agentHooks`.
pub const MODE_VARIABLE: &str = "GIT_LESSONS_AGENT_HOOKS";

const TIMEOUT_SECONDS: u32 = 10;
/// Checks may run at a stop.
const STOP_TIMEOUT_SECONDS: u32 = 600;
const NOT_INSTALLED: &str = "git-lessons is not installed or did not run, so the lessons of this \
                             repository could not be read.";
const NOT_SET_UP: &str = " If the project has its own copy, run `npx git-lessons init` or \
                          `.venv/bin/git-lessons init` once in this clone.";

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumIter,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum WiredAgent {
    Claude,
    Codex,
    Gemini,
    Cursor,
    Copilot,
    Opencode,
    /// Any that reads AGENTS.md or `.mcp.json`.
    Other,
}

impl WiredAgent {
    pub fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::Cursor => "Cursor",
            Self::Copilot => "Copilot CLI",
            Self::Opencode => "OpenCode",
            Self::Other => "other agents",
        }
    }

    /// The agents that have left their mark on a repository; failing that, on the home folder.
    pub fn in_use(root: &Path, home: Option<&Path>) -> Vec<Self> {
        let has = |folder: &Path, marks: &[&str]| marks.iter().any(|it| folder.join(it).exists());
        let is_here = |agent: &Self| has(root, agent.marks().0);
        let is_at_home = |agent: &Self| home.is_some_and(|home| has(home, agent.marks().1));
        let (none_here, shared) = (!Self::iter().any(|it| is_here(&it)), has(root, &["AGENTS.md"]));
        // These two need no file of their own in a repository.
        let may_be_unmarked =
            |agent: &Self| shared && matches!(agent, Self::Codex | Self::Opencode);
        let found: Vec<_> = Self::iter()
            .filter(|it| is_here(it) || ((none_here || may_be_unmarked(it)) && is_at_home(it)))
            .collect();
        if found.is_empty() && shared { vec![Self::Other] } else { found }
    }

    /// Its files in a repository, and in the home folder.
    fn marks(self) -> (&'static [&'static str], &'static [&'static str]) {
        match self {
            Self::Claude => (&[".claude", "CLAUDE.md"], &[".claude"]),
            Self::Codex => (&[".codex"], &[".codex"]),
            Self::Gemini => (&[".gemini", "GEMINI.md"], &[".gemini"]),
            Self::Cursor => (&[".cursor", ".cursorrules"], &[".cursor"]),
            Self::Copilot => (
                &[".github/copilot-instructions.md", ".github/instructions", ".github/hooks"],
                &[".copilot"],
            ),
            Self::Opencode => {
                (&[".opencode", "opencode.json", "opencode.jsonc"], &[".config/opencode"])
            }
            Self::Other => {
                (&[".windsurf", ".windsurfrules", ".clinerules", ".roo", ".junie", ".kiro"], &[])
            }
        }
    }

    /// What `init` puts into which file, from the repository's root.
    pub(super) fn parts(self, root: &Path, how: Invocation) -> Vec<(&'static str, WiringPart)> {
        let server_in = |table, schema| WiringPart::Server {
            table,
            entry: self.server_entry(how),
            direct_entry: self.server_entry(Invocation::Direct),
            schema,
        };
        let server = || server_in("mcpServers", None);
        let hooks = WiringPart::Hooks {
            hooks: self.hooks(how, ""),
            versioned: matches!(self, Self::Cursor | Self::Copilot),
        };
        match self {
            Self::Claude => vec![(".claude/settings.json", hooks), (".mcp.json", server())],
            Self::Codex => {
                vec![
                    (".codex/hooks.json", hooks),
                    (".codex/config.toml", WiringPart::TomlServer(how)),
                ]
            }
            Self::Gemini => {
                vec![(".gemini/settings.json", hooks), (".gemini/settings.json", server())]
            }
            Self::Cursor => {
                vec![(".cursor/hooks.json", hooks), (".cursor/mcp.json", server())]
            }
            Self::Copilot => {
                vec![(".github/hooks/git-lessons.json", hooks), (".github/mcp.json", server())]
            }
            Self::Opencode => {
                let has_comments = root.join("opencode.jsonc").exists();
                let file = if has_comments { "opencode.jsonc" } else { "opencode.json" };
                let schema = Some("https://opencode.ai/config.json");
                vec![(file, server_in("mcp", schema)), ("AGENTS.md", WiringPart::Pointer)]
            }
            Self::Other => vec![(".mcp.json", server()), ("AGENTS.md", WiringPart::Pointer)],
        }
    }

    fn server_entry(self, how: Invocation) -> Value {
        let words = [how.words(), &["mcp"]].concat();
        let (command, args) = (words[0], &words[1..]);
        match self {
            Self::Cursor => {
                // Cursor does not promise to start a server in the project's folder.
                let args = ["-C", "${workspaceFolder}", "lessons", "mcp"];
                json!({"type": "stdio", "command": "git", "args": args})
            }
            Self::Copilot => {
                json!({"type": "stdio", "command": command, "args": args, "tools": ["*"]})
            }
            Self::Opencode => json!({"type": "local", "command": words}),
            Self::Claude | Self::Codex | Self::Gemini | Self::Other => {
                json!({"command": command, "args": args})
            }
        }
    }

    /// Other files from which it takes hooks; `~/` is the home folder.
    pub(super) fn other_hook_files(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &[".claude/settings.local.json", "~/.claude/settings.json"],
            Self::Codex => &["~/.codex/hooks.json"],
            Self::Gemini => &["~/.gemini/settings.json"],
            Self::Cursor => &["~/.cursor/hooks.json"],
            Self::Copilot => &[".github/copilot/settings.json"],
            Self::Opencode | Self::Other => &[],
        }
    }

    /// Its name for each event that we want, our name, and the tools that matter. Only the
    /// shell is hooked before it runs: text added there arrives with the result anyway.
    fn events(self) -> &'static [(&'static str, &'static str, Option<&'static str>)] {
        match self {
            Self::Claude => &[
                ("SessionStart", "session-start", None),
                ("UserPromptSubmit", "prompt", None),
                ("PreToolUse", "pre-tool", Some("Bash|PowerShell")),
                ("PostToolUse", "post-tool", Some("Read|Edit|Write|NotebookEdit|Bash|PowerShell")),
                ("PostToolUseFailure", "tool-failure", Some("Bash|PowerShell")),
                ("Stop", "stop", None),
            ],
            Self::Codex => &[
                ("SessionStart", "session-start", None),
                ("UserPromptSubmit", "prompt", None),
                ("PreToolUse", "pre-tool", Some("Bash")),
                ("PostToolUse", "post-tool", Some("Bash|apply_patch")),
                ("Stop", "stop", None),
            ],
            Self::Gemini => &[
                ("SessionStart", "session-start", None),
                ("BeforeAgent", "prompt", None),
                ("BeforeTool", "pre-tool", Some("run_shell_command")),
                ("AfterTool", "post-tool", Some("read_file|replace|write_file|run_shell_command")),
                ("AfterAgent", "stop", None),
            ],
            Self::Cursor => &[
                ("sessionStart", "session-start", None),
                ("beforeSubmitPrompt", "prompt", None),
                ("preToolUse", "pre-tool", Some("Shell")),
                ("postToolUse", "post-tool", None),
                ("postToolUseFailure", "tool-failure", None),
                ("preCompact", "compact", None),
                ("stop", "stop", None),
            ],
            Self::Copilot => &[
                ("sessionStart", "session-start", None),
                ("userPromptSubmitted", "prompt", None),
                ("preToolUse", "pre-tool", Some("bash|powershell")),
                ("postToolUse", "post-tool", None),
                ("postToolUseFailure", "tool-failure", None),
                ("preCompact", "compact", None),
                ("agentStop", "stop", None),
            ],
            Self::Opencode | Self::Other => &[],
        }
    }

    fn hooks(self, how: Invocation, flags: &str) -> Vec<Hook> {
        let hook = |&(event, ours, tools): &(&'static str, &str, Option<&str>)| {
            let [command, direct_command] =
                [how, Invocation::Direct].map(|how| self.hook_line(how, ours, flags));
            let seconds = if ours == "stop" { STOP_TIMEOUT_SECONDS } else { TIMEOUT_SECONDS };
            let (timeout, first_timeout) = (self.timeout(seconds), self.timeout(TIMEOUT_SECONDS));
            let entry = self.hook_entry(&command, tools, timeout);
            Hook { event, entry, command, direct_command, timeout, first_timeout }
        };
        self.events().iter().map(hook).collect()
    }

    /// Codex and Gemini CLI tie their trust to the whole line, so it stays the same from release to
    /// release.
    fn hook_line(self, how: Invocation, event: &str, flags: &str) -> String {
        // These two only log stderr, which has their line for the person. The others might show
        // the shell's "not found" at every event.
        let quietly =
            if matches!(self, Self::Cursor | Self::Copilot) { "" } else { " 2>/dev/null" };
        // Without the binary the line still exits 0, and the session's first one says so.
        let otherwise = match event {
            "session-start" => {
                format!("[ \"${MODE_VARIABLE}\" = off ] || echo '{}'", self.not_installed(how))
            }
            _ => "true".to_owned(),
        };
        format!("{} hook {event}{flags}{quietly} || {otherwise}", how.words().join(" "))
    }

    fn timeout(self, seconds: u32) -> HookTimeout {
        match self {
            Self::Copilot => ("timeoutSec", seconds),
            Self::Gemini => ("timeout", seconds * 1000),
            Self::Claude | Self::Codex | Self::Cursor | Self::Opencode | Self::Other => {
                ("timeout", seconds)
            }
        }
    }

    fn hook_entry(self, command: &str, tools: Option<&str>, (key, timeout): HookTimeout) -> Value {
        let nested = |handler| json!({"hooks": [handler]});
        let mut entry = match self {
            Self::Cursor => json!({"command": command, key: timeout}),
            Self::Copilot => json!({"type": "command", "bash": command, key: timeout}),
            // It shows the name while the hook runs, and the whole command if there is none.
            Self::Gemini => nested(
                json!({"type": "command", "command": command, key: timeout, "name": "git-lessons"}),
            ),
            Self::Claude | Self::Codex | Self::Opencode | Self::Other => {
                nested(json!({"type": "command", "command": command, key: timeout}))
            }
        };
        if let Some((tools, keys)) = tools.zip(entry.as_object_mut()) {
            keys.shift_insert(0, "matcher".into(), tools.into());
        }
        entry
    }

    fn not_installed(self, how: Invocation) -> Value {
        let text = match how {
            Invocation::Direct => NOT_INSTALLED.to_owned(),
            Invocation::ThroughGit => [NOT_INSTALLED, NOT_SET_UP].concat(),
        };
        match self {
            Self::Cursor => json!({"additional_context": text}),
            Self::Copilot => json!({"additionalContext": text}),
            Self::Claude | Self::Codex | Self::Gemini | Self::Opencode | Self::Other => json!({
                "systemMessage": text,
                "hookSpecificOutput": {
                    "hookEventName": "SessionStart", "additionalContext": text
                },
            }),
        }
    }
}

/// The files of a repository that `init` puts hooks into.
pub fn hook_files() -> Vec<&'static str> {
    let parts = WiredAgent::iter().flat_map(|agent| agent.parts(Path::new(""), Invocation::Direct));
    parts.filter(|(_, part)| matches!(part, WiringPart::Hooks { .. })).map(|it| it.0).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_plugin_has_the_hooks_that_init_writes() {
        let plugin: Value =
            serde_json::from_str(include_str!("../../../plugin/hooks/hooks.json")).unwrap();
        let hooks = WiredAgent::Claude.hooks(Invocation::ThroughGit, " --if-set-up").into_iter();
        let expected = Value::from_iter(hooks.map(|hook| (hook.event, json!([hook.entry]))));
        assert_eq!(plugin["hooks"], expected);
    }

    /// Claude Code updates a plugin only when its version changes.
    #[test]
    fn the_plugin_has_the_version_and_the_licence_of_the_program() {
        let manifest = include_str!("../../../plugin/.claude-plugin/plugin.json");
        let plugin: Value = serde_json::from_str(manifest).unwrap();
        assert_eq!(plugin["version"], env!("CARGO_PKG_VERSION"));
        assert_eq!(plugin["license"], env!("CARGO_PKG_LICENSE"));
    }
}
