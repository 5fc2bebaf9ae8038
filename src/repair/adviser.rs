//! Asking a model a question about text that strangers wrote, with nothing for it to act with.

use std::{fmt, fs};

use super::headless::Headless;
use super::launcher::Launcher;
use crate::error::{Code, Context, Error, Result};
use crate::git::Repo;
use crate::learn::model;
use crate::setup::agents::WiredAgent;

const NEXT_STEP: &str = "name claude, copilot, gemini or opencode with --agent, or give --with a \
                         command that reads a prompt on standard input and prints its answer.";
/// Even with no tools, an agent pastes in any file that a prompt names as `@path`. So it is sent
/// this look-alike, which is changed back in its answer.
const INERT_AT: &str = "\u{ff20}";

/// A model that reads a prompt and answers. Its answer is no more to be trusted than the prompt.
pub struct Adviser(Launcher);

/// How an agent is started with no tools: neither its own, nor those of the user's MCP servers.
struct Toolless {
    variables: &'static str,
    flags: &'static str,
    /// The name and the text of a file that it must find in its folder.
    settings: Option<(&'static str, &'static str)>,
}

impl Toolless {
    fn of(agent: WiredAgent) -> Option<Self> {
        let (variables, flags, settings) = match agent {
            WiredAgent::Claude => {
                ("", "-p --tools '' --strict-mcp-config --safe-mode --no-session-persistence", None)
            }
            // An empty list would allow them all, so it names a tool that there is not.
            WiredAgent::Copilot => (
                "",
                "--silent --available-tools=none --disable-builtin-mcps --no-custom-instructions",
                None,
            ),
            // Where an administrator has set policies, `--admin-policy` is ignored.
            WiredAgent::Gemini => (
                "",
                "--skip-trust --admin-policy deny.toml --policy deny.toml --extensions none \
                 --allowed-mcp-server-names none",
                Some((
                    "deny.toml",
                    "[[rule]]\ntoolName = '*'\ndecision = 'deny'\npriority = 999\n",
                )),
            ),
            // An agent's own permissions overrule the user's. If the file were not read, the
            // default agent would run in its place.
            WiredAgent::Opencode => (
                "OPENCODE_DISABLE_PROJECT_CONFIG=false",
                "run --agent git-lessons --title git-lessons",
                Some((
                    "opencode.json",
                    r#"{"agent": {"git-lessons": {"mode": "primary", "permission": {"*": "deny"}}}}"#,
                )),
            ),
            // Codex always keeps `apply_patch`, and Cursor's read-only modes still read files.
            WiredAgent::Codex | WiredAgent::Cursor | WiredAgent::Other => return None,
        };
        Some(Self { variables, flags, settings })
    }
}

impl Adviser {
    /// Chooses as [`Launcher::choose`] does, but refuses an agent whose tools cannot be switched
    /// off. A `command` is the user's own affair.
    pub fn choose(repo: &Repo, agent: Option<WiredAgent>, command: Option<String>) -> Result<Self> {
        if let Some(command) = command {
            return Ok(Self(Launcher { agent: None, command }));
        }
        let (agent, Headless { program, .. }) =
            Headless::choose(repo, agent, |agent| Toolless::of(agent).is_some())
                .map_err(|error| error.hint(NEXT_STEP))?;
        let Toolless { variables, flags, .. } = Toolless::of(agent).ok_or_else(|| {
            let message = format!(
                "{} cannot be started with its tools off, and it would read other people's text",
                agent.title()
            );
            Error::new(Code::Usage, message).hint(NEXT_STEP)
        })?;
        let command = format!("{variables} {program} {flags}").trim().to_owned();
        Ok(Self(Launcher { agent: Some(agent), command }))
    }

    /// The last 16 KiB of what it prints, run in a new temporary folder with `prompt` on its
    /// standard input. It is an error if it fails, or takes more than three minutes.
    pub fn ask(&self, prompt: &str) -> Result<String> {
        let Self(Launcher { agent, command }) = self;
        let folder = tempfile::tempdir().context(Code::Io, "cannot make a temporary folder")?;
        let Some(Toolless { settings, .. }) = agent.and_then(Toolless::of) else {
            return model::ask(command, folder.path(), prompt).map_err(|error| {
                error.also_hint("it runs in an empty folder, so name a script by its full path.")
            });
        };
        if let Some((name, text)) = settings {
            fs::write(folder.path().join(name), text)
                .context(Code::Io, "cannot write the agent's settings")?;
        }
        let answer = model::ask(command, folder.path(), &prompt.replace('@', INERT_AT)).map_err(
            |error| error.hint(format!("check that {self} is up to date and signed in.")),
        )?;
        Ok(answer.replace(INERT_AT, "@"))
    }
}

impl fmt::Display for Adviser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
