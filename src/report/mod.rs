//! The state of the whole ledger, as figures, a page and a badge.

pub mod activity;
mod badge;
mod catches;
mod guards;
mod lessons;
mod map;
mod page;
mod past;
mod repeats;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

pub use badge::badge;
pub use guards::GuardFigures;
pub use page::page;
pub use repeats::{Repeated, repeats};

use crate::error::Result;
use crate::git::{Repo, Source};
use crate::journal::stats::SplitRates;
use crate::ledger::Ledger;
use crate::lesson::Lesson;
use crate::proof::Runs;
use crate::verdict::{State, Subject, assess};
use catches::{Catch, Timeline};
use lessons::ReportedLesson;
use map::Map;
use past::{NamedCommit, Past};

/// How many of a lesson's runs, changed files, matches and stopped commits are listed.
const MOST_LISTED: usize = 40;

#[derive(Serialize)]
pub struct Figures {
    pub repository: String,
    pub code: ReportedCode,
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
    /// Nor for these.
    pub guards: Option<GuardFigures>,
    pub map: Map,
}

/// The code that the states are those of.
#[derive(Serialize)]
pub struct ReportedCode {
    /// `None` before the first commit.
    head: Option<NamedCommit>,
    branch: Option<String>,
    has_uncommitted_changes: bool,
}

pub fn figures(
    repo: &Repo,
    ledger: &Ledger,
    lessons: &[Lesson],
    subject: &Subject,
) -> Result<Figures> {
    let assessments = assess(repo, ledger, lessons, subject)?;
    let on_record = Runs::open(repo)?;
    // Only where a check has failed is there anything to trace through history.
    let (mut has_failed, mut traced) = (Vec::new(), Vec::new());
    for found in &assessments {
        let lesson = &found.located.lesson;
        let is_traced = on_record.of(&lesson.id)?.iter().any(|(_, run)| !run.passed());
        has_failed.push(is_traced);
        traced.extend(is_traced.then_some(lesson));
    }
    let past = Past::of(repo, subject, &traced)?;
    let mut pasts = past.stages.iter();

    let (mut states, mut entries, mut caught) = (BTreeMap::new(), Vec::new(), Vec::new());
    for ((lesson, found), has_failed) in lessons.iter().zip(&assessments).zip(has_failed) {
        let stages = has_failed.then(|| pasts.next()).flatten().map_or(&[][..], Vec::as_slice);
        let runs = on_record.of(&lesson.id)?;
        let timeline = Timeline::new(&found.located, runs, stages, past.horizon);
        caught.extend(timeline.catches().into_iter().rev());
        *states.entry(found.state).or_default() += 1;
        entries.push(ReportedLesson::new(lesson, found, &timeline));
    }
    caught.sort_by_key(|catch| Reverse(catch.time));
    let folder = repo.root().ok().and_then(|root| root.file_name());
    Ok(Figures {
        repository: folder
            .map_or("this repository".into(), |name| name.to_string_lossy().into_owned()),
        code: ReportedCode::of(repo, subject)?,
        ledger: ledger.commit().to_string(),
        generated: Timestamp::now(),
        states,
        lessons: entries,
        caught,
        broken_again: repeats(repo, lessons, Timestamp::UNIX_EPOCH)?,
        rates: None,
        guards: None,
        map: Map::of(repo, subject, lessons)?,
    })
}

impl ReportedCode {
    fn of(repo: &Repo, subject: &Subject) -> Result<Self> {
        let head = subject.head.map(|id| repo.commit(id)).transpose()?;
        let has_uncommitted_changes = subject.source == Source::WorkTree
            && !repo.differences(repo.head_tree()?, Source::WorkTree)?.is_empty();
        Ok(Self {
            head: head.as_ref().map(NamedCommit::of),
            branch: subject.branch.clone(),
            has_uncommitted_changes,
        })
    }
}
