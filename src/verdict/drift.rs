//! Drift over a whole tree: what wants proving again, and what changed.

use crate::error::Result;
use crate::git::Repo;
use crate::lesson::Lesson;
use crate::proof::{Assessment, Prover, Snapshot, Snapshots, State, Subject};
use crate::text::unified_diff;

/// The lessons whose checks `reverify` runs, each with its state in the work tree.
pub fn to_reverify(
    repo: &Repo,
    mut lessons: Vec<Lesson>,
    proven_too: bool,
) -> Result<Vec<(Lesson, State)>> {
    lessons.retain(|lesson| lesson.check.is_some());
    let states = Prover::open(repo)?.assess(&lessons, &Subject::here(repo)?)?;
    let is_wanted =
        |state| if state == State::Proven { proven_too } else { State::is_drift(state) };
    let states = states.into_iter().map(|assessment| assessment.state);
    Ok(lessons.into_iter().zip(states).filter(|(_, state)| is_wanted(*state)).collect())
}

/// What has changed in a lesson's files since its nearest proof, as a unified diff.
pub fn diff_since_proof(
    repo: &Repo,
    snapshots: &Snapshots<'_>,
    lesson: &Lesson,
    assessment: &Assessment,
) -> Result<Option<String>> {
    let Some(proof) = assessment.nearest.and_then(|id| Snapshot::load(repo, id)) else {
        return Ok(None);
    };
    let now = snapshots.take(&lesson.files)?;
    let mut diff = String::new();
    for path in proof.differences(&now) {
        let (old, new) = (proof.blob_at(path), now.blob_at(path));
        if old.is_some() != proof.has(path) || new.is_some() != now.has(path) {
            diff.push_str(&format!("{path} changed\n"));
        } else if old == new {
            diff.push_str(&format!("{path} changed its mode\n"));
        } else if old.is_some_and(|old| !repo.has_object(old)) {
            diff.push_str(&format!(
                "{path} changed; the version that passed was never committed here\n"
            ));
        } else {
            let old = old.map(|id| repo.blob(id)).transpose()?;
            let new = new.map(|id| snapshots.files().read(path, id)).transpose()?;
            diff.push_str(&unified_diff(&path.to_string(), old.as_deref(), new.as_deref()));
        }
    }
    Ok(Some(diff))
}
