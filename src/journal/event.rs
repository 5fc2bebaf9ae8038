//! The event model that every agent's transcript is read into. Its JSON form is what the journal
//! stores.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::fingerprint::{Fingerprint, digest, fingerprints};

/// Who wrote a session.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Agent {
    ClaudeCode,
    Codex,
    Gemini,
    Opencode,
    CopilotCli,
    Cursor,
    Pi,
    VscodeCopilot,
    Grok,
    Otlp,
    /// This program, on behalf of whoever ran it.
    Lessons,
}

/// A conversation with an agent, its subagents included.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Session {
    pub id: String,
    pub agent: Agent,
    /// Where it started.
    pub cwd: Option<String>,
    pub branch: Option<String>,
    /// The file it was read from.
    pub source: Option<String>,
}

impl Session {
    pub fn new(agent: Agent, id: &str) -> Session {
        Session { id: id.to_owned(), agent, cwd: None, branch: None, source: None }
    }
}

/// An event's identity: the journal holds one current event for each key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EventKey(pub(super) i64);

impl EventKey {
    /// The key of the record that `session` calls `id`, such as a tool call's id.
    pub fn new(agent: Agent, session: &str, id: &str) -> EventKey {
        // These agents copy history into a fork under the same ids, so an id that is long
        // enough to be random names one record in all of their sessions.
        let forks = matches!(agent, Agent::ClaudeCode | Agent::Codex | Agent::Pi);
        // Some providers only number their calls: `functions.exec_command:0`.
        let is_numbered =
            |id: &str| id.rsplit_once(':').is_some_and(|(_, n)| n.parse::<u32>().is_ok());
        let is_random = id.split(' ').next().is_some_and(|id| id.len() >= 20 && !is_numbered(id));
        EventKey(digest(&[agent.into(), if forks && is_random { "" } else { session }, id]))
    }
}

/// One thing that happened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub time: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subagent: Option<String>,
    #[serde(flatten)]
    pub body: Body,
}

impl Event {
    pub fn now(body: Body) -> Event {
        Event { time: Timestamp::now(), model: None, subagent: None, body }
    }

    pub fn into_command(self) -> Option<ShellCommand> {
        if let Body::Command(command) = self.body { Some(command) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Body {
    /// What a person asked.
    Prompt {
        text: String,
    },
    /// What the agent answered.
    Reply {
        text: String,
    },
    Command(ShellCommand),
    /// Files that were changed, relative to the work tree when they are in it.
    Edit {
        paths: Vec<String>,
    },
    Usage(Tokens),
    /// A fact of this program's own, such as a hint that was shown or a decision on a draft.
    Note {
        topic: String,
        data: serde_json::Value,
    },
}

/// A shell command and how it ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShellCommand {
    pub command: String,
    pub outcome: CommandOutcome,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit: Option<i64>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
    /// A person typed it into the agent's prompt.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub typed: bool,
}

impl ShellCommand {
    /// The errors in its output, if it failed.
    pub fn errors(&self) -> Vec<Fingerprint> {
        match self.outcome {
            CommandOutcome::Failed => fingerprints(&self.output),
            CommandOutcome::Passed | CommandOutcome::Unknown => Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum CommandOutcome {
    Passed,
    Failed,
    /// Refused, cancelled, still running, or not recorded. Never a pass and never a failure.
    Unknown,
}

impl CommandOutcome {
    pub fn of_exit(exit: Option<i64>) -> CommandOutcome {
        match exit {
            Some(0) => CommandOutcome::Passed,
            Some(_) => CommandOutcome::Failed,
            None => CommandOutcome::Unknown,
        }
    }
}

/// Tokens used. The four do not overlap, whatever the agent's own convention.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

impl Tokens {
    pub fn total(self) -> u64 {
        [self.output, self.cache_read, self.cache_write]
            .into_iter()
            .fold(self.input, u64::saturating_add)
    }

    /// For agents whose input count includes the cached tokens.
    pub(super) fn without_cached_input(self) -> Tokens {
        Tokens {
            input: self.input.saturating_sub(self.cache_read).saturating_sub(self.cache_write),
            ..self
        }
    }

    pub(super) fn add(&mut self, other: Tokens) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
    }
}

/// What queries select events by. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    Prompt = 1,
    Reply = 2,
    Passed = 3,
    Failed = 4,
    Unfinished = 5,
    Typed = 6,
    Edit = 7,
    Usage = 8,
    Note = 9,
}

impl Body {
    pub fn kind(&self) -> EventKind {
        match self {
            Body::Prompt { .. } => EventKind::Prompt,
            Body::Reply { .. } => EventKind::Reply,
            Body::Command(ShellCommand { typed: true, .. }) => EventKind::Typed,
            Body::Command(command) => match command.outcome {
                CommandOutcome::Passed => EventKind::Passed,
                CommandOutcome::Failed => EventKind::Failed,
                CommandOutcome::Unknown => EventKind::Unfinished,
            },
            Body::Edit { .. } => EventKind::Edit,
            Body::Usage(_) => EventKind::Usage,
            Body::Note { .. } => EventKind::Note,
        }
    }

    /// How complete this account of the event is. A later one with the same key supersedes it
    /// only if it ranks higher: a command that has ended, a reply that has grown.
    pub(super) fn rank(&self) -> i64 {
        let count = match self {
            Body::Prompt { text } | Body::Reply { text } => text.len() as u64,
            Body::Command(command) => match command.outcome {
                CommandOutcome::Passed | CommandOutcome::Failed => 2,
                CommandOutcome::Unknown => u64::from(!command.output.is_empty()),
            },
            Body::Usage(tokens) => tokens.total(),
            Body::Edit { .. } | Body::Note { .. } => 0,
        };
        i64::try_from(count).unwrap_or(i64::MAX)
    }
}
