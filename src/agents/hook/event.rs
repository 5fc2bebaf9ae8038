//! What a hook is told, in the same terms whichever agent tells it.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use crate::journal::ShellCommand;
use crate::setup::agents::WiredAgent;

#[derive(Debug)]
pub struct HookEvent {
    pub agent: WiredAgent,
    pub session: Option<String>,
    /// Set inside a subagent, which has a context of its own.
    pub subagent: Option<String>,
    /// The agent's id for this prompt or tool call, if it gives one.
    pub id: Option<String>,
    /// Where the agent is; empty if it does not say.
    pub cwd: PathBuf,
    pub transcript: Option<PathBuf>,
    pub moment: HookMoment,
}

#[derive(Debug, PartialEq)]
pub enum HookMoment {
    Start {
        /// The context was compacted or cleared, so what was briefed is gone from it.
        forgot: bool,
        background: bool,
    },
    Compaction,
    Prompt {
        text: String,
        /// Files that were attached to it.
        paths: Vec<PathBuf>,
    },
    Tool(ToolPhase, ToolUse),
    Stop {
        /// The agent is not answering a stop hook already, nor waiting for work in the background.
        may_ask: bool,
    },
    /// The turn was interrupted, or ended with an error.
    Abort,
    /// An event that we have no use for.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ToolPhase {
    Before,
    After,
    Failed,
}

#[derive(Debug, PartialEq)]
pub enum ToolUse {
    /// With the numbers of the lines, if only some were asked for.
    Read(PathBuf, Option<RangeInclusive<usize>>),
    Edit(Vec<FileEdit>),
    Shell(ShellCall),
}

#[derive(Debug, PartialEq)]
pub struct ShellCall {
    /// Its outcome is unknown before it runs, and wherever the agent does not say. Its line is
    /// empty if the call only reads more of a command that was left running.
    pub command: ShellCommand,
    /// The agent's name for the shell, by which it reads more later.
    pub shell: Option<String>,
    /// The output was so long that the agent dropped its end.
    pub has_lost_end: bool,
}

#[derive(Debug, PartialEq)]
pub struct FileEdit {
    pub path: PathBuf,
    /// The text that went; `None` if the agent does not say.
    pub removed: Option<String>,
    /// The text that took its place; likewise.
    pub added: Option<String>,
}

impl HookEvent {
    pub fn folder(&self) -> &Path {
        if self.cwd.as_os_str().is_empty() { Path::new(".") } else { &self.cwd }
    }

    /// The file that a tool reads, or the first that it changes.
    pub fn file(&self) -> Option<&Path> {
        match &self.moment {
            HookMoment::Tool(_, ToolUse::Read(path, _)) => Some(path),
            HookMoment::Tool(_, ToolUse::Edit(edits)) => Some(&edits.first()?.path),
            _ => None,
        }
    }

    /// Whether text in the reply reaches the model. A lesson is never spent where it would not.
    pub fn reaches_model(&self) -> bool {
        match &self.moment {
            HookMoment::Start { .. }
            | HookMoment::Prompt { .. }
            | HookMoment::Tool(ToolPhase::After, _) => true,
            HookMoment::Tool(ToolPhase::Before, _) => {
                matches!(self.agent, WiredAgent::Claude | WiredAgent::Codex)
            }
            HookMoment::Tool(ToolPhase::Failed, _) => {
                matches!(self.agent, WiredAgent::Claude | WiredAgent::Codex | WiredAgent::Copilot)
            }
            HookMoment::Compaction
            | HookMoment::Stop { .. }
            | HookMoment::Abort
            | HookMoment::Other => false,
        }
    }
}
