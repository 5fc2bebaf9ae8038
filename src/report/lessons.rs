//! One lesson as the report has it: its keys, its state, its runs, and what to do about it.

use jiff::Timestamp;
use serde::Serialize;

use super::MOST_LISTED;
use super::catches::Timeline;
use crate::lesson::{Lesson, LessonId};
use crate::proof::{Doubt, Run, RunResult};
use crate::verdict::{Assessment, State};

#[derive(Serialize)]
pub struct ReportedLesson {
    pub(super) id: LessonId,
    #[serde(flatten)]
    lesson: Lesson,
    pub(super) body: String,
    /// The guards' keys that hold something else, and so guard nothing.
    unread: Vec<&'static str>,
    state: State,
    reason: String,
    /// The next step. Its first command is the one to type.
    hint: Option<String>,
    changed_count: usize,
    changed: Vec<String>,
    run_count: usize,
    /// Oldest first.
    runs: Vec<Sighting>,
}

#[derive(Serialize)]
struct Sighting {
    result: RunResult,
    time: Timestamp,
    author: String,
}

impl ReportedLesson {
    pub(super) fn new(lesson: &Lesson, found: &Assessment, timeline: &Timeline<'_>) -> Self {
        let run_count = timeline.runs().len();
        let latest = timeline.runs().skip(run_count.saturating_sub(MOST_LISTED));
        let sighting =
            |run: &Run| Sighting { result: run.result, time: run.time, author: run.author.clone() };
        Self {
            id: lesson.id.clone(),
            lesson: lesson.clone(),
            body: lesson.body.clone(),
            unread: lesson.unread_guards().map(|(key, _)| key).collect(),
            state: found.state,
            reason: found.reason(),
            hint: hint(found),
            changed_count: found.changed.len(),
            changed: found.changed.iter().take(MOST_LISTED).cloned().collect(),
            run_count,
            runs: latest.map(sighting).collect(),
        }
    }
}

fn hint(found: &Assessment) -> Option<String> {
    let Lesson { id, check, .. } = &found.located.lesson;
    // `verify` runs the newest check, which may not be the one in force.
    let prove = match found.is_earlier_version {
        true => "`git lessons reverify`".to_owned(),
        false => format!("`git lessons verify {id}`"),
    };
    let passes_with_bug =
        found.run.as_ref().is_some_and(|run| run.teeth.why == Some(Doubt::PassesWithBug));
    Some(match found.state {
        State::Retired | State::Advice | State::Proven | State::Pending => return None,
        State::Orphaned => found.loss.as_ref()?.hint(id),
        _ if check.is_none() => {
            format!("give it a check with `git lessons verify {id} --run COMMAND`.")
        }
        State::Failing if passes_with_bug => {
            format!("make its test fail on the bug, then run {prove}.")
        }
        State::Failing => format!("mend the code, then run {prove}."),
        State::Stale => format!("run {prove}; `git lessons drift --diff` shows what changed."),
        State::Expired | State::Unverified => format!("run {prove}."),
    })
}
