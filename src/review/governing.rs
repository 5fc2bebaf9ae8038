//! A lesson whose code a change touches, and what its check showed.

use jiff::Timestamp;
use serde::Serialize;

use crate::lesson::LessonId;
use crate::proof::RunResult;
use crate::verdict::{Assessment, State};

#[derive(Serialize)]
pub struct Governing {
    pub id: LessonId,
    pub title: String,
    pub fix: Option<String>,
    pub state: State,
    /// Why it is in that state, as a clause.
    pub reason: String,
    /// The command of the check that is in force.
    pub check: Option<String>,
    /// The run that decides, if the check has run on just this code.
    pub run: Option<DecidingRun>,
}

#[derive(Serialize)]
pub struct DecidingRun {
    pub result: RunResult,
    pub time: Timestamp,
    pub author: String,
    /// Whether the check was seen to fail with its bug put back.
    pub seen_to_fail: bool,
}

impl Governing {
    pub(super) fn of(found: &Assessment) -> Self {
        let lesson = &found.located.lesson;
        let has_run_here = matches!(found.state, State::Proven | State::Failing | State::Expired);
        Self {
            id: lesson.id.clone(),
            title: lesson.title.clone(),
            fix: lesson.fix.clone(),
            state: found.state,
            reason: found.reason(),
            check: found.located.command(),
            run: found.run.as_ref().filter(|_| has_run_here).map(|run| DecidingRun {
                result: run.result,
                time: run.time,
                author: run.author.clone(),
                seen_to_fail: run.passed() && run.teeth.fails_at.is_some(),
            }),
        }
    }

    /// What its check showed, and who says so, as a clause.
    pub fn outcome(&self) -> String {
        let Some(DecidingRun { author, seen_to_fail, .. }) = &self.run else {
            return self.reason.clone();
        };
        let teeth = if *seen_to_fail { ", and was seen to fail with the bug" } else { "" };
        format!("{}{teeth} (run by {author})", self.reason)
    }
}
