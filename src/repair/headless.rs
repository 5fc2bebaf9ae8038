//! Which agent to start without a person, and its command line.

use std::env;

use strum::IntoEnumIterator;

use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::setup::agents::WiredAgent;

const AGENT_SETTING: &str = "lessons.agent";

/// An agent's command line for work without a person.
pub struct Headless {
    pub program: &'static str,
    /// These let it edit the folder. Which commands it may run is left to its own settings.
    pub editing: &'static str,
    /// These load the hooks and the MCP server of a folder that nobody has approved.
    pub wiring: &'static str,
    pub variables: &'static str,
}

impl Headless {
    /// The `agent` that the user named; else the one in `lessons.agent`; else the first that is
    /// installed and `is_fit`, among those that the repository uses if there is one.
    pub fn choose(
        repo: &Repo,
        agent: Option<WiredAgent>,
        is_fit: impl Fn(WiredAgent) -> bool,
    ) -> Result<(WiredAgent, Self)> {
        let unusable = |why: String| Error::new(Code::Usage, why);
        let agent = match (agent, repo.config(AGENT_SETTING)) {
            (Some(agent), _) => agent,
            (None, Some(name)) => name
                .parse()
                .map_err(|_| unusable(format!("{AGENT_SETTING}: no agent is `{name}`")))?,
            (None, None) => WiredAgent::in_use(repo.root()?, env::home_dir().as_deref())
                .into_iter()
                .chain(WiredAgent::iter())
                .filter(|agent| Self::of(*agent).is_some_and(|it| it.is_installed()))
                // If none is fit, the caller says what is wrong with the first.
                .min_by_key(|agent| !is_fit(*agent))
                .ok_or_else(|| unusable("no coding agent was found on PATH".into()))?,
        };
        match Self::of(agent) {
            None => Err(unusable(format!("`{agent}` is no program that can be started"))),
            Some(it) if !it.is_installed() => {
                Err(unusable(format!("`{}` was not found on PATH", it.program)))
            }
            Some(it) => Ok((agent, it)),
        }
    }

    pub fn of(agent: WiredAgent) -> Option<Self> {
        let (program, editing, wiring, variables) = match agent {
            WiredAgent::Claude => {
                ("claude", "-p --permission-mode acceptEdits", "--allowedTools mcp__lessons", "")
            }
            WiredAgent::Codex => (
                "codex",
                "exec --sandbox workspace-write",
                r#"--dangerously-bypass-hook-trust -c "projects={'$PWD'={trust_level='trusted'}}""#,
                "",
            ),
            WiredAgent::Gemini => (
                "gemini",
                "--skip-trust --approval-mode auto_edit",
                "--allowed-tools 'mcp_lessons_*'",
                "GEMINI_CLI_TRUST_WORKSPACE=true",
            ),
            WiredAgent::Copilot => (
                "copilot",
                "--no-ask-user --allow-tool write",
                "--allow-tool lessons",
                "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS=true \
                 GITHUB_COPILOT_PROMPT_MODE_WORKSPACE_MCP=true",
            ),
            WiredAgent::Opencode => ("opencode", "run", "", ""),
            WiredAgent::Cursor => ("cursor-agent", r#"-p --trust "$(cat)""#, "--approve-mcps", ""),
            WiredAgent::Other => return None,
        };
        Some(Self { program, editing, wiring, variables })
    }

    fn is_installed(&self) -> bool {
        let folders = env::var_os("PATH").unwrap_or_default();
        let names = ["", ".exe", ".cmd"].map(|suffix| format!("{}{suffix}", self.program));
        env::split_paths(&folders).any(|dir| names.iter().any(|name| dir.join(name).is_file()))
    }
}
