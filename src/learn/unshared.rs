//! What of this clone's learning may be shared with the team.

use std::collections::BTreeMap;

use super::candidate::{Candidate, CandidateStatus};
use super::standing::Learned;
use super::team::{SharedFix, SharedLearning, Team};
use crate::error::Result;
use crate::fingerprint::LevelHash;
use crate::git::Repo;
use crate::journal;

/// All that this clone has learned and not yet shared: never a prompt, a command or raw output.
pub fn unshared(repo: &Repo) -> Result<Vec<SharedLearning>> {
    let learned = Learned::load(repo)?;
    let counted = learned.lessons(repo)?.into_iter().filter_map(|lesson| {
        let counts = learned.own_counts(&lesson.id);
        (counts.total() > 0).then_some(SharedLearning::Counts { lesson: lesson.id, counts })
    });
    let mut all: Vec<SharedLearning> = counted
        .chain(fixes(repo, &learned.candidates).into_iter().map(SharedLearning::Fix))
        .collect();
    let own = Team::load(repo)?.own;
    all.retain(|shared| !own.contains(shared));
    Ok(all)
}

/// One for each error, in whatever files it was met.
fn fixes(repo: &Repo, candidates: &[Candidate]) -> Vec<SharedFix> {
    let mut fixes: BTreeMap<LevelHash, SharedFix> = BTreeMap::new();
    for candidate in candidates {
        let (Some(signature), print) = (&candidate.error.signature, candidate.error.anywhere)
        else {
            continue;
        };
        // A guess is just a line of raw output, and a tool's failure was mended in no file.
        if candidate.error.is_guess
            || candidate.latest().is_tool
            || matches!(candidate.status, CandidateStatus::Retired | CandidateStatus::Rejected)
        {
            continue;
        }
        // An unknown program's message may be anyone's data, so only its opening words go.
        let words = if candidate.error.is_free_text { &candidate.error.class } else { signature };
        // Redacted again, for domains that were chosen since.
        let error = journal::redact(repo, words);
        let fix =
            fixes.entry(print).or_insert(SharedFix { print, error, paths: Vec::new(), times: 0 });
        fix.times += candidate.episodes;
        fix.paths.extend(candidate.paths.iter().map(|path| journal::redact(repo, path)));
        fix.paths.sort();
        fix.paths.dedup();
    }
    fixes.into_values().collect()
}
