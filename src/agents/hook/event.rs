//! What a hook is told, in the same terms whichever agent tells it.

use std::path::PathBuf;

use crate::journal::Command;
use crate::setup::agents::Agent;

#[derive(Debug)]
pub struct Event {
    pub agent: Agent,
    pub session: Option<String>,
    /// Set inside a subagent, which has a context of its own.
    pub subagent: Option<String>,
    /// The agent's id for this prompt or tool call, if it gives one.
    pub id: Option<String>,
    /// Where the agent is; empty if it does not say.
    pub cwd: PathBuf,
    pub transcript: Option<PathBuf>,
    pub moment: Moment,
}

#[derive(Debug, PartialEq)]
pub enum Moment {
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
    Tool(Phase, Tool),
    Stop {
        /// The agent finished by itself, and is not answering a stop hook already.
        may_ask: bool,
    },
    /// An event that we have no use for.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Before,
    After,
    Failed,
}

#[derive(Debug, PartialEq)]
pub enum Tool {
    Read(PathBuf),
    Edit(Vec<Edit>),
    /// Its outcome is unknown before it runs, and wherever the agent does not say.
    Shell(Command),
}

#[derive(Debug, PartialEq)]
pub struct Edit {
    pub path: PathBuf,
    /// The text that went; `None` if the agent does not say.
    pub removed: Option<String>,
    /// The text that took its place; likewise.
    pub added: Option<String>,
}

impl Event {
    /// Whether text in the reply reaches the model. A lesson is never spent where it would not.
    pub fn reaches_model(&self) -> bool {
        match &self.moment {
            Moment::Start { .. } | Moment::Prompt { .. } | Moment::Tool(Phase::After, _) => true,
            Moment::Tool(Phase::Before | Phase::Failed, _) => {
                matches!(self.agent, Agent::Claude | Agent::Codex)
            }
            Moment::Compaction | Moment::Stop { .. } | Moment::Other => false,
        }
    }
}
