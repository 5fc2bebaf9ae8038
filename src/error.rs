//! The one error type: what went wrong, a stable code for scripts, and the next step.

use std::fmt::Display;
use std::sync::Arc;

use serde::Serialize;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The `error.code` of `--json`. Scripts match on these names, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    /// The command line, or a value on it, makes no sense.
    Usage,
    /// A file or stream that the user gave cannot be understood.
    InvalidInput,
    /// An input is past a stated limit.
    TooLarge,
    NotARepository,
    NoLedger,
    NoJournal,
    /// Something stored was written by a newer version.
    NewerFormat,
    UnknownLesson,
    DuplicateLesson,
    InvalidLesson,
    UnknownRevision,
    UnknownSession,
    /// A shallow or partial clone lacks what the answer depends on.
    Incomplete,
    /// The remote has never been asked for proofs.
    NotSynced,
    /// A check needs consent before it runs.
    Untrusted,
    /// A check did not run to its end, or what it tested is not known.
    NoProof,
    /// Someone else changed the same thing.
    Conflict,
    /// A remote cannot be reached.
    Remote,
    /// A remote would not take a push.
    Refused,
    /// The remote's ledger was rewritten or deleted.
    Rewritten,
    /// A secret or an invisible character would have been published.
    Hazard,
    /// This build, or this kind of repository, cannot do it.
    Unsupported,
    /// A database of this clone does not hold what was written to it.
    Damaged,
    Git,
    Io,
}

#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub hint: Option<String>,
    #[serde(skip)]
    source: Option<Arc<Cause>>,
}

type Cause = dyn std::error::Error + Send + Sync;

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: None, source: None }
    }

    /// `<what failed>: <its cause>`.
    pub fn caused(code: Code, what: impl Display, cause: impl Into<Box<Cause>>) -> Self {
        let cause = cause.into();
        Self::new(code, format!("{what}: {cause}")).with_source(cause)
    }

    /// Keeps the error behind this one, of which the message already tells.
    pub fn with_source(self, cause: impl Into<Box<Cause>>) -> Self {
        Self { source: Some(cause.into().into()), ..self }
    }

    /// Adds the next step: a sentence, with the command to type if there is one.
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Adds a further step, on a line of its own.
    pub fn also_hint(self, hint: impl Display) -> Self {
        let earlier = self.hint.as_ref().map(|earlier| format!("{earlier}\n")).unwrap_or_default();
        self.hint(format!("{earlier}{hint}"))
    }

    /// The error with a next step, if only the one that goes with its code.
    pub fn with_some_hint(self) -> Self {
        let usual = match self.code {
            _ if self.hint.is_some() => return self,
            Code::Usage => "add -h to see the command's arguments.",
            Code::InvalidInput | Code::InvalidLesson => "correct that, and try again.",
            Code::UnknownLesson => "`git lessons list` shows them all.",
            Code::Io => "check the path, its permissions and the room on the disk.",
            _ => "`git lessons doctor` checks this clone's set-up.",
        };
        self.hint(usual)
    }

    /// The system's error behind this one, if there is one.
    pub fn io_cause(&self) -> Option<&std::io::Error> {
        let first: &(dyn std::error::Error + 'static) = self.source.as_deref()?;
        std::iter::successors(Some(first), |cause| cause.source()).find_map(|cause| {
            cause.downcast_ref().or_else(|| cause.downcast_ref::<Self>()?.io_cause())
        })
    }

    /// Says what was being done, keeping the code and the hint.
    pub fn about(mut self, subject: impl Display) -> Self {
        self.message = format!("{subject}: {}", self.message);
        self
    }
}

/// Turns a library's error into ours, as `<what failed>: <its cause>`.
pub trait Context<T> {
    fn context(self, code: Code, what: impl Display) -> Result<T>;
}

impl<T, E: Into<Box<Cause>>> Context<T> for Result<T, E> {
    fn context(self, code: Code, what: impl Display) -> Result<T> {
        self.map_err(|cause| Error::caused(code, what, cause))
    }
}
