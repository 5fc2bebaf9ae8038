//! Starting an agent headless, with a prompt on its standard input.

use std::fmt;
use std::io::Write;
use std::time::Duration;

use tempfile::NamedTempFile;

use super::headless::Headless;
use super::scratch::execute_in;
use crate::error::{Code, Context, Result};
use crate::git::Repo;
use crate::proof::WorkCopy;
use crate::setup::agents::WiredAgent;
use crate::text::{clip, shell_word};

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

impl Launcher {
    /// The `command` that the user gave, or else an agent: see [`Headless::choose`].
    pub fn choose(repo: &Repo, agent: Option<WiredAgent>, command: Option<String>) -> Result<Self> {
        if let Some(command) = command {
            return Ok(Self { agent: None, command });
        }
        let (agent, Headless { program, editing, .. }) = Headless::choose(repo, agent, |_| true)
            .map_err(|error| {
                error.hint(
                    "name an installed agent with --agent, or give --with a command that reads a \
                     prompt on standard input and edits the folder that it runs in.",
                )
            })?;
        Ok(Self { agent: Some(agent), command: format!("{program} {editing}") })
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
