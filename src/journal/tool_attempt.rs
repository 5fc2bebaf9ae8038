//! A call of another tool than the shell that failed, or that passed after one had. It is stored
//! as a note, which every version can open.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::event::{Body, CommandOutcome, ShellCommand};
use crate::fingerprint::{Fingerprint, fingerprints};

const TOPIC: &str = "tool";

#[derive(Serialize, Deserialize)]
pub struct ToolAttempt {
    /// An MCP tool's name, or [`ToolAttempt::editing`].
    pub call: String,
    /// An MCP tool's arguments, one to a line.
    pub input: String,
    /// `None` if it passed.
    pub error: Option<String>,
}

impl ToolAttempt {
    /// What any tool's edit of `path` is called.
    pub fn editing(path: &str) -> String {
        format!("edit {path}")
    }

    pub fn of(body: &Body) -> Option<Self> {
        match body {
            Body::Note { topic, data } if topic == TOPIC => Self::deserialize(data).ok(),
            _ => None,
        }
    }

    pub fn body(&self) -> Body {
        Body::Note { topic: TOPIC.to_owned(), data: json!(self) }
    }

    /// A failure in the form of a command's, to be fingerprinted in the same way.
    pub fn as_failure(&self) -> Option<ShellCommand> {
        let error = self.error.as_deref()?.trim();
        // With no error that we know in it, a command's last line tells most, and a tool's first.
        let is_plain = fingerprints(error).iter().all(Fingerprint::is_guess);
        let output = error.lines().next().filter(|_| is_plain).unwrap_or(error).to_owned();
        let command = self.call.clone();
        Some(ShellCommand {
            command,
            outcome: CommandOutcome::Failed,
            exit: None,
            output,
            typed: false,
        })
    }
}
