//! The fix that was just made, while it has no lesson.

use super::history::is_fix;
use crate::error::Result;
use crate::git::{Commit, Repo};
use crate::lesson::Lesson;

/// HEAD's commit, if it looks like a fix that none of `lessons` was drafted from.
pub fn unrecorded_fix(repo: &Repo, lessons: &[Lesson]) -> Result<Option<Commit>> {
    let Some(head) = repo.resolve("HEAD")? else { return Ok(None) };
    let (commit, id) = (repo.commit(head)?, head.to_string());
    let mut sources = lessons.iter().filter_map(|lesson| lesson.source.as_deref());
    let is_recorded = sources.any(|source| source.ends_with(&id));
    Ok((!is_recorded && is_fix(repo, &commit)?).then_some(commit))
}
