//! The tools of the learning loop. An agent may word a candidate, and nothing more.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::learn::{self, Learned, Wording, decide};

const MOST_LISTED: usize = 20;
const LONGEST_DIFF: usize = 2000;

#[derive(Deserialize, JsonSchema)]
pub struct WordingParams {
    /// The candidate to word.
    id: String,
    /// The lesson in one sentence, of at most 120 characters.
    title: String,
    /// What you see when the mistake is made.
    symptom: Option<String>,
    /// What to do about it, in at most 600 characters.
    fix: String,
}

#[derive(Serialize, JsonSchema)]
pub struct CandidatesReply {
    /// The latest first.
    candidates: Vec<CandidateReply>,
}

#[derive(Serialize, JsonSchema)]
pub struct CandidateReply {
    id: String,
    status: String,
    title: String,
    symptom: String,
    fix: String,
    /// Whether anyone has worded it yet.
    worded: bool,
    /// The files that were edited before the command passed.
    paths: Vec<String>,
    /// The start of what changed in them, redacted.
    diff: Option<String>,
}

pub fn list(repo: &Repo) -> Result<CandidatesReply> {
    let mut live = Learned::load(repo)?.candidates;
    live.retain(|candidate| candidate.status.is_live());
    live.sort_by_key(|candidate| std::cmp::Reverse(candidate.last_used));
    Ok(CandidatesReply {
        candidates: live.into_iter().take(MOST_LISTED).map(CandidateReply::from).collect(),
    })
}

pub fn word(
    repo: &Repo,
    WordingParams { id, title, symptom, fix }: WordingParams,
) -> Result<CandidateReply> {
    let wording = Wording { title, symptom: symptom.unwrap_or_default(), fix };
    decide::word(repo, &id, &wording).map(CandidateReply::from).map_err(|error| match error.code {
        Code::UnknownLesson => {
            Error::new(Code::Usage, error.message).hint("`candidates` lists them.")
        }
        _ => error,
    })
}

impl From<learn::Candidate> for CandidateReply {
    fn from(candidate: learn::Candidate) -> Self {
        let diff = candidate.diff().map(|diff| format!("{diff:.LONGEST_DIFF$}"));
        let learn::Candidate { id, status, wording, worded, paths, .. } = candidate;
        let Wording { title, symptom, fix } = wording;
        Self {
            id: id.to_string(),
            status: status.to_string(),
            title,
            symptom,
            fix,
            worded,
            paths,
            diff,
        }
    }
}
