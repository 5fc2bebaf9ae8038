//! Starting an agent headless, with a prompt on its standard input.

use std::io::Write;
use std::time::Duration;
use std::{env, fmt};

use strum::IntoEnumIterator;
use tempfile::NamedTempFile;

use super::scratch::execute_in;
use crate::error::{Code, Context, Error, Result};
use crate::git::Repo;
use crate::proof::WorkCopy;
use crate::setup::agents::WiredAgent;
use crate::text::{clip, shell_word};

const AGENT_SETTING: &str = "lessons.agent";

/// An agent, and the shell command that starts it.
pub struct Launcher {
    /// `None` for a command that the user gave.
    pub agent: Option<WiredAgent>,
    pub command: String,
}

/// How an agent's process ended. That says nothing of its work.
pub struct AgentRun {
    pub exit: Option<i32>,
    /// What went wrong, such as "exited with 1".
    pub trouble: Option<String>,
    pub timed_out: bool,
    /// The end of what it printed.
    pub output: String,
    pub ms: u64,
}

/// An agent's command line for work without a person.
struct Headless {
    program: &'static str,
    /// These let it edit the folder. Which commands it may run is left to its own settings.
    editing: &'static str,
    /// These load the hooks and the MCP server of a folder that nobody has approved.
    wiring: &'static str,
    variables: &'static str,
}

impl Headless {
    fn of(agent: WiredAgent) -> Option<Self> {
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

impl Launcher {
    /// The `command` or the `agent` that the user named; else the one in `lessons.agent`; else the
    /// first that is installed, among those that the repository uses if there is one.
    pub fn choose(repo: &Repo, agent: Option<WiredAgent>, command: Option<String>) -> Result<Self> {
        if let Some(command) = command {
            return Ok(Self { agent: None, command });
        }
        let unusable = |why: String| {
            Error::new(Code::Usage, why).hint(
                "name an installed agent with --agent, or give --with a command that reads a \
                 prompt on standard input and edits the folder that it runs in.",
            )
        };
        let agent = match (agent, repo.config(AGENT_SETTING)) {
            (Some(agent), _) => agent,
            (None, Some(name)) => name
                .parse()
                .map_err(|_| unusable(format!("{AGENT_SETTING}: no agent is `{name}`")))?,
            (None, None) => WiredAgent::in_use(repo.root()?, env::home_dir().as_deref())
                .into_iter()
                .chain(WiredAgent::iter())
                .find(|agent| Headless::of(*agent).is_some_and(|it| it.is_installed()))
                .ok_or_else(|| unusable("no coding agent was found on PATH".into()))?,
        };
        match Headless::of(agent) {
            None => Err(unusable(format!("`{agent}` is no program that can be started"))),
            Some(it) if !it.is_installed() => {
                Err(unusable(format!("`{}` was not found on PATH", it.program)))
            }
            Some(Headless { program, editing, .. }) => {
                Ok(Self { agent: Some(agent), command: format!("{program} {editing}") })
            }
        }
    }

    /// The same agent, told to load a scratch copy's hooks without a person's approval.
    pub fn with_wiring(self) -> Self {
        let Some(Headless { wiring, variables, .. }) = self.agent.and_then(Headless::of) else {
            return self;
        };
        let command = format!("{variables} {} {wiring}", self.command).trim().to_owned();
        Self { command, ..self }
    }

    /// Runs the agent in `copy` until it ends, and then ends whatever it left running.
    pub(super) fn run(&self, copy: &WorkCopy, prompt: &str, timeout: Duration) -> Result<AgentRun> {
        let prompt = NamedTempFile::with_prefix("git-lessons-")
            .and_then(|mut file| file.write_all(prompt.as_bytes()).map(|()| file))
            .context(Code::Io, "cannot write the prompt")?;
        // The script leads a process group of its own, which is what `kill 0` reaches.
        let sweep = if cfg!(unix) { "trap '' TERM; kill 0" } else { "" };
        let [command, input] = [&*self.command, &*prompt.path().to_string_lossy()].map(shell_word);
        let script =
            format!("export PWD; (eval {command}) <{input}\nended=$?\n{sweep}\nexit $ended");
        let ended = execute_in(copy, &script, &[], timeout)?;
        let timed_out = ended.exit.is_err() && ended.took >= timeout;
        let trouble = match ended.exit {
            Ok(0) => None,
            Ok(code) => Some(format!("exited with {code}")),
            Err(_) if timed_out => Some(format!("was stopped after {} s", timeout.as_secs())),
            Err(_) => Some("did not start, or was killed".to_owned()),
        };
        Ok(AgentRun {
            trouble,
            timed_out,
            ms: ended.ms(),
            exit: ended.exit.ok(),
            output: ended.tail,
        })
    }
}

impl fmt::Display for Launcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.agent {
            Some(agent) => f.write_str(agent.title()),
            None => write!(f, "`{}`", clip(&self.command, 60)),
        }
    }
}
