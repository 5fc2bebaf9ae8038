//! What the loop writes in the journal. These are stored for good: add to them, and change nothing.

use serde::{Deserialize, Serialize};

use super::draft::Wording;
use crate::error::{Code, Context, Result};
use crate::git::Repo;
use crate::journal::{Body, Event, Journal, Session};
use crate::lesson::LessonId;

const TOPIC: &str = "learn";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Note {
    Hinted(Hinted),
    Decided(Decided),
    Failing(FailingCode),
    Mended(MendedCode),
}

/// The code on which a command first failed with an error.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FailingCode {
    pub command: String,
    /// The error's most exact level.
    pub error: i64,
    /// HEAD's tree, and the work tree's.
    pub committed: String,
    pub tree: String,
}

/// The code on which that command then passed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MendedCode {
    pub failing: FailingCode,
    pub tree: Option<String>,
    /// Each path, and its unified diff.
    pub diffs: Vec<(String, String)>,
}

/// A lesson or candidate matched a failure.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hinted {
    pub id: LessonId,
    pub command: String,
    /// The error that it matched, as a number, which redaction leaves alone.
    pub error: i64,
    pub group: HoldoutGroup,
}

/// Where a hint stands in the holdout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HoldoutGroup {
    /// Shown, while there was no holdout.
    Outside,
    Shown,
    Withheld,
}

/// Someone did something to a candidate.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Decided {
    pub id: LessonId,
    /// One of its failures, which still finds it if a later version fingerprints them otherwise.
    pub failure: i64,
    pub decision: CandidateDecision,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CandidateDecision {
    Rejected,
    Pinned,
    Unpinned,
    Worded(Wording),
}

impl Note {
    /// `None` for another's note, or one from a later version.
    pub fn read(topic: &str, data: &serde_json::Value) -> Option<Self> {
        Self::deserialize(data).ok().filter(|_| topic == TOPIC)
    }

    pub fn body(&self) -> Result<Body> {
        let data = serde_json::to_value(self).context(Code::Io, "cannot write a note")?;
        Ok(Body::Note { topic: TOPIC.to_owned(), data })
    }

    /// A session keeps only the first hint of each lesson, and all other notes.
    pub fn write(&self, repo: &Repo, journal: &mut Journal, session: &Session) -> Result<()> {
        let name = match self {
            Self::Hinted(hinted) => format!("hint {}", hinted.id.key()),
            Self::Decided(_) => format!("decision {}", unique()),
            Self::Failing(_) | Self::Mended(_) => format!("code {}", unique()),
        };
        journal.append(repo, session, &name, Event::now(self.body()?)).map(drop)
    }
}

/// A name that no other call, here or on another machine, is likely to give.
pub fn unique() -> String {
    use std::hash::{BuildHasher, RandomState};
    format!("{:016x}", RandomState::new().hash_one(jiff::Timestamp::now()))
}
