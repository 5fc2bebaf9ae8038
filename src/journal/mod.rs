//! The journal: what agents and people did in this clone, redacted, append-only and never shared.
//!
//! `readers` turn transcripts into events, `import` feeds them through `redact` into the `store`,
//! and `recall` and `stats` ask it questions. [`Journal::append`] records events of our own.

mod archive;
mod discover;
mod event;
pub mod hooks;
pub mod import;
pub mod objection;
mod readers;
pub mod recall;
mod redact;
mod scope;
pub mod settings;
mod shell;
pub mod stats;
mod store;
mod tool_attempt;

pub use event::{Agent, Body, CommandOutcome, Event, Session, ShellCommand};
pub use readers::{CallEnd, command_end, json};
pub use redact::{is_whole, redact, searchable};
pub use shell::only_reads;
pub use store::{IntegrityReport, Journal, RecordedEvent, SessionSummary};
pub use tool_attempt::ToolAttempt;
