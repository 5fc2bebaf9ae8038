//! Lessons that are shown on failures and seldom help. Evidence never retires one; a person may.

use super::{Diagnosis, Topic};
use crate::error::Result;
use crate::git::Repo;
use crate::learn::{Learned, LessonStanding};

pub(super) fn check(repo: &Repo) -> Result<Vec<Diagnosis>> {
    let suggest = |LessonStanding { id, confidence, .. }: LessonStanding| {
        let record = confidence.record().unwrap_or_default();
        let message = format!("{id} seldom helps: after it was shown, {record}");
        let fix = format!("reword it, or run `git lessons retire {id} --obsolete`.");
        Topic::Hints.warning(message, fix).of(vec![id])
    };
    let lessons = Learned::load(repo)?.lessons(repo)?;
    Ok(lessons.into_iter().filter(|lesson| lesson.refuted).map(suggest).collect())
}
