//! The state of the whole ledger, as figures, a page and a badge.

pub mod activity;
mod badge;
mod map;
mod page;
mod repeats;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

pub use badge::badge;
pub use page::page;
pub use repeats::{Repeated, repeats};

use crate::error::Result;
use crate::git::Repo;
use crate::journal::stats::SplitRates;
use crate::ledger::Ledger;
use crate::lesson::{Lesson, LessonId};
use crate::proof::{Run, RunResult, Runs};
use crate::verdict::{State, Subject, assess};
use map::Map;

/// How many of a lesson's latest runs, and of its changed files, are listed.
const MOST_LISTED: usize = 40;

#[derive(Serialize)]
pub struct Figures {
    pub repository: String,
    pub ledger: String,
    pub generated: Timestamp,
    /// How many lessons are in each state.
    pub states: BTreeMap<State, usize>,
    pub lessons: Vec<ReportedLesson>,
    /// Newest first.
    pub caught: Vec<Catch>,
    /// The most often first.
    pub broken_again: Vec<Repeated>,
    /// Of this clone's journal. A badge has no use for them.
    pub rates: Option<SplitRates>,
    pub map: Map,
}

#[derive(Serialize)]
pub struct ReportedLesson {
    id: LessonId,
    #[serde(flatten)]
    lesson: Lesson,
    body: String,
    state: State,
    reason: String,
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

/// A check that failed, once or several times in a row.
#[derive(Debug, PartialEq, Serialize)]
pub struct Catch {
    lesson: LessonId,
    time: Timestamp,
    author: String,
    failures: usize,
    /// When it next passed.
    mended: Option<Timestamp>,
}

pub fn figures(
    repo: &Repo,
    ledger: &Ledger,
    lessons: Vec<Lesson>,
    subject: &Subject,
) -> Result<Figures> {
    let broken_again = repeats(repo, &lessons, Timestamp::UNIX_EPOCH)?;
    let map = Map::of(repo, subject.source, &lessons)?;
    let assessments = assess(repo, ledger, &lessons, subject)?;
    let on_record = Runs::open(repo)?;
    let (mut states, mut entries, mut caught) = (BTreeMap::new(), Vec::new(), Vec::new());
    for (mut lesson, mut assessment) in lessons.into_iter().zip(assessments) {
        let runs: Vec<Run> =
            on_record.of(&lesson.id)?.into_iter().rev().map(|(_, run)| run).collect();
        caught.extend(catches(&runs));
        *states.entry(assessment.state).or_default() += 1;
        assessment.changed.truncate(MOST_LISTED);
        let latest = runs[runs.len().saturating_sub(MOST_LISTED)..].iter();
        entries.push(ReportedLesson {
            id: lesson.id.clone(),
            body: std::mem::take(&mut lesson.body),
            state: assessment.state,
            reason: assessment.reason(),
            changed: assessment.changed,
            run_count: runs.len(),
            runs: latest
                .map(|run| Sighting {
                    result: run.result,
                    time: run.time,
                    author: run.author.clone(),
                })
                .collect(),
            lesson,
        });
    }
    caught.sort_by_key(|catch| Reverse(catch.time));
    let folder = repo.root().ok().and_then(|root| root.file_name());
    Ok(Figures {
        repository: folder
            .map_or("this repository".into(), |name| name.to_string_lossy().into_owned()),
        ledger: ledger.commit().to_string(),
        generated: Timestamp::now(),
        states,
        lessons: entries,
        caught,
        broken_again,
        rates: None,
        map,
    })
}

/// The spells of failure in one lesson's runs, which are oldest first.
fn catches(runs: &[Run]) -> impl Iterator<Item = Catch> {
    runs.split_inclusive(Run::passed).filter(|spell| !spell[0].passed()).map(|spell| Catch {
        lesson: spell[0].lesson.clone(),
        time: spell[0].time,
        author: spell[0].author.clone(),
        failures: spell.iter().filter(|run| !run.passed()).count(),
        mended: spell.last().filter(|run| run.passed()).map(|run| run.time),
    })
}
