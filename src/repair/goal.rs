//! A command that has to pass, and how it failed.

use std::time::Duration;

use serde::Serialize;

use super::scratch::execute_in;
use crate::error::Result;
use crate::journal::{CommandOutcome, ShellCommand};
use crate::lesson::{Check, Lesson, LessonId};
use crate::proof::{Located, WorkCopy, with_summary};

pub struct Goal {
    pub command: String,
    /// Those whose check it is; none if the user gave the command.
    pub lessons: Vec<Lesson>,
}

#[derive(Clone, Debug, Serialize)]
pub struct GoalFailure {
    pub command: String,
    pub lessons: Vec<LessonId>,
    pub reason: String,
    /// `None` if it reached no verdict, as when it ran out of time.
    pub exit: Option<i32>,
    /// The end of what it printed, with paths from the repository's root.
    pub output: String,
}

impl Goal {
    pub fn typed(command: String) -> Self {
        Self { command, lessons: Vec::new() }
    }

    /// One for each distinct command among the checks of `lessons`.
    pub fn of<'l>(lessons: impl IntoIterator<Item = &'l Located>) -> Vec<Self> {
        let mut goals: Vec<Self> = Vec::new();
        for located in lessons {
            let (Some(command), lesson) = (located.command(), located.lesson.clone()) else {
                continue;
            };
            match goals.iter_mut().find(|goal| goal.command == command) {
                Some(goal) => goal.lessons.push(lesson),
                None => goals.push(Self { command, lessons: vec![lesson] }),
            }
        }
        goals
    }

    /// Runs the command in `copy`; `None` if it passes.
    pub fn run(&self, copy: &WorkCopy, timeout: Duration) -> Result<Option<GoalFailure>> {
        let plain = Check { run: self.command.clone(), expect: None };
        let checks = self.lessons.iter().filter_map(|lesson| lesson.check.as_ref());
        let checks: Vec<&Check> = checks.chain([&plain]).collect();
        let expected: Vec<&str> = checks.iter().filter_map(|it| it.expect.as_deref()).collect();
        let script = with_summary(&self.command);
        let script = copy.confinement().map_or(script.clone(), |it| it.redirected(&script));
        let execution = execute_in(copy, &script, &expected, timeout)?;
        let Some(reason) = checks.iter().find_map(|it| execution.failure(it).transpose()) else {
            return Ok(None);
        };
        let real = copy.dir().canonicalize().unwrap_or_else(|_| copy.dir().to_owned());
        Ok(Some(GoalFailure {
            command: self.command.clone(),
            lessons: self.lessons.iter().map(|lesson| lesson.id.clone()).collect(),
            exit: execution.exit.ok().filter(|_| reason.is_ok()),
            reason: reason.unwrap_or_else(|error| error.message),
            output: execution.tail.replace(&real.join("").display().to_string(), ""),
        }))
    }
}

impl GoalFailure {
    pub fn as_journaled(&self) -> ShellCommand {
        ShellCommand {
            command: self.command.clone(),
            outcome: CommandOutcome::Failed,
            exit: self.exit.map(i64::from),
            output: self.output.clone(),
            typed: false,
        }
    }

    /// The same command, once it passes.
    pub fn as_mended(&self) -> ShellCommand {
        let (outcome, exit, output) = (CommandOutcome::Passed, Some(0), String::new());
        ShellCommand { outcome, exit, output, ..self.as_journaled() }
    }
}
