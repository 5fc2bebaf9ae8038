//! What a hook is told, in the same terms whichever agent tells it.

use std::path::PathBuf;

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
        /// The agent finished by itself, and is not answering a stop hook already.
        may_ask: bool,
    },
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
    Read(PathBuf),
    Edit(Vec<FileEdit>),
    /// Its outcome is unknown before it runs, and wherever the agent does not say.
    Shell(ShellCommand),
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
    /// Whether text in the reply reaches the model. A lesson is never spent where it would not.
    pub fn reaches_model(&self) -> bool {
        match &self.moment {
            HookMoment::Start { .. }
            | HookMoment::Prompt { .. }
            | HookMoment::Tool(ToolPhase::After, _) => true,
            HookMoment::Tool(ToolPhase::Before | ToolPhase::Failed, _) => {
                matches!(self.agent, WiredAgent::Claude | WiredAgent::Codex)
            }
            HookMoment::Compaction | HookMoment::Stop { .. } | HookMoment::Other => false,
        }
    }
}
