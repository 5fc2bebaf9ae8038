//! Which lessons were broken again after they were recorded, and where that was caught.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use serde::Serialize;

use super::activity::{self, Activity, TimedActivity};
use crate::error::Result;
use crate::git::Repo;
use crate::journal::recall::day;
use crate::lesson::{Lesson, LessonId};
use crate::proof::{Run, Runs};

/// How often a lesson was broken, by where that was caught. Only `ci` counts the whole team.
#[derive(Serialize)]
pub struct Repeated {
    pub id: LessonId,
    pub title: String,
    pub command: usize,
    pub edit: usize,
    pub push: usize,
    pub ci: usize,
    pub last: Timestamp,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Hook {
    Command,
    Edit,
    Push,
}

/// The most often broken first.
pub fn repeats(repo: &Repo, lessons: &[Lesson], since: Timestamp) -> Result<Vec<Repeated>> {
    let (mut stopped, on_record) = (stopped(repo, since)?, Runs::open(repo)?);
    let mut repeats = Vec::new();
    for lesson in lessons {
        let [commands, edits, mut pushes] = [Hook::Command, Hook::Edit, Hook::Push]
            .map(|hook| stopped.remove(&(lesson.id.clone(), hook)).unwrap_or_default());
        let runs: Vec<Run> =
            on_record.of(&lesson.id)?.into_iter().rev().map(|(_, run)| run).collect();
        // A push is also refused for a check that has not been run, which breaks nothing.
        if lesson.check.is_some() && !lesson.has_text_guards() && lesson.together.is_empty() {
            pushes.retain(|time| was_failing(&runs, *time));
        }
        let times = [
            commands,
            edits,
            pushes,
            failures_in_ci(&runs).filter(|time| *time >= since).collect(),
        ];
        if let Some(&last) = times.iter().flatten().max() {
            let (id, title) = (lesson.id.clone(), lesson.title.clone());
            let [command, edit, push, ci] = times.map(|times| times.len());
            repeats.push(Repeated { id, title, command, edit, push, ci, last });
        }
    }
    repeats.sort_by_key(|it| Reverse((it.times(), it.last)));
    Ok(repeats)
}

impl Repeated {
    pub fn times(&self) -> usize {
        self.command + self.edit + self.push + self.ci
    }
}

/// When this clone's hooks stopped something for a lesson. One agent's command, one file or one
/// branch that is tried again on the same day is the same mistake.
fn stopped(repo: &Repo, since: Timestamp) -> Result<HashMap<(LessonId, Hook), Vec<Timestamp>>> {
    let (mut stopped, mut seen) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
    for TimedActivity { time, activity } in activity::since(repo, since)? {
        let (hook, place, lessons) = match activity {
            Activity::Command { agent, lessons } => (Hook::Command, agent, lessons),
            Activity::Edit { path, lessons, .. } => (Hook::Edit, path, lessons),
            Activity::Push { branch, lessons } => (Hook::Push, branch, lessons),
            Activity::Briefed { .. } => continue,
        };
        for id in lessons {
            if seen.insert((id.clone(), hook, place.clone(), day(time))) {
                stopped.entry((id, hook)).or_default().push(time);
            }
        }
    }
    Ok(stopped)
}

/// Whether the run just before `time`, or the one just after it, failed. `runs` are oldest first.
fn was_failing(runs: &[Run], time: Timestamp) -> bool {
    let (before, after) = runs.split_at(runs.partition_point(|run| run.time <= time));
    before.last().into_iter().chain(after.first()).any(|run| !run.passed())
}

/// CI's first failure in each spell of them. A check that has never passed was not broken again.
fn failures_in_ci(runs: &[Run]) -> impl Iterator<Item = Timestamp> {
    let failed_in_ci = |run: &&Run| !run.passed() && run.author.contains("[bot]@");
    let spells = runs.split_inclusive(Run::passed).skip(1);
    spells.filter_map(move |spell| Some(spell.iter().find(failed_in_ci)?.time))
}
