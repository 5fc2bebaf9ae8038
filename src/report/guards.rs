//! What each lesson's guards match now, and which past commits they would have stopped.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::MOST_LISTED;
use super::past::{COMMITS_READ, NamedCommit};
use crate::error::{Code, Result};
use crate::finding::{Finding, FindingKind};
use crate::git::Repo;
use crate::guard::{Backtest, Scan, backtest_until, faults};
use crate::ledger::DocsSettings;
use crate::lesson::{Lesson, LessonId};
use crate::verdict::Subject;

#[derive(Serialize)]
pub struct GuardFigures {
    /// How many of the latest commits the guards were tried on, merges aside.
    commits: usize,
    /// How many of those any guard would have stopped, or warned of.
    commits_stopped: usize,
    /// The time allowed for them, and whether it ran out.
    seconds: u64,
    is_out_of_time: bool,
    /// Whether this clone lacks older commits, or their files.
    is_cut: bool,
    /// The files that some guard could not look into now.
    unchecked: Excerpted<Finding>,
    lessons: Vec<GuardedLesson>,
}

#[derive(Serialize)]
struct GuardedLesson {
    id: LessonId,
    /// Why its guards were not tried.
    fault: Option<String>,
    /// `None` if it has no guard on the text of files.
    matches: Option<Excerpted<Finding>>,
    /// Newest first; `None` if it has no guard on a commit.
    would_have_stopped: Option<Excerpted<NamedCommit>>,
}

/// How many there are, and the first of them.
#[derive(Serialize)]
struct Excerpted<T> {
    count: usize,
    first: Vec<T>,
}

impl<T> From<Vec<T>> for Excerpted<T> {
    fn from(mut all: Vec<T>) -> Self {
        let count = all.len();
        all.truncate(MOST_LISTED);
        Self { count, first: all }
    }
}

impl GuardFigures {
    /// No further commit is tried after `budget`.
    pub fn of(
        repo: &Repo,
        lessons: &[Lesson],
        subject: &Subject,
        budget: Duration,
    ) -> Result<Self> {
        let guarded = lessons.iter().filter(|it| it.retired.is_none());
        let guarded: Vec<(&Lesson, Option<String>)> = (guarded.filter(|it| it.has_guards()))
            .map(|lesson| (lesson, faults(lesson).pop().map(|(_, fault)| fault.message)))
            .collect();
        let sound: Vec<Lesson> = (guarded.iter())
            .filter(|(lesson, fault)| fault.is_none() && judges_commits(lesson))
            .map(|(lesson, _)| (*lesson).clone())
            .collect();

        let found = Scan::new(repo, &sound, &DocsSettings::default())?.all(subject.source)?;
        let (unchecked, found): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|finding| finding.kind == FindingKind::Unchecked);
        let mut matches: HashMap<Option<LessonId>, Vec<Finding>> = HashMap::new();
        for finding in found {
            matches.entry(finding.lesson.clone()).or_default().push(finding);
        }
        let past = try_on_history(repo, &sound, subject, budget)?;
        let mut stopped = stopped_by_lesson(&past);

        let figures = |(lesson, fault): (&Lesson, Option<String>)| {
            let id = Some(lesson.id.clone());
            GuardedLesson {
                id: lesson.id.clone(),
                matches: (fault.is_none() && lesson.has_text_guards())
                    .then(|| matches.remove(&id).unwrap_or_default().into()),
                would_have_stopped: (fault.is_none() && judges_commits(lesson))
                    .then(|| stopped.remove(&id).unwrap_or_default().into()),
                fault,
            }
        };
        Ok(Self {
            commits: past.tried,
            commits_stopped: past.stopped.len(),
            seconds: budget.as_secs(),
            is_out_of_time: past.is_out_of_time,
            is_cut: past.is_cut,
            unchecked: unchecked.into(),
            lessons: guarded.into_iter().map(figures).collect(),
        })
    }
}

fn judges_commits(lesson: &Lesson) -> bool {
    lesson.has_text_guards() || lesson.has_obligations()
}

fn try_on_history(
    repo: &Repo,
    lessons: &[Lesson],
    subject: &Subject,
    budget: Duration,
) -> Result<Backtest> {
    let Some(head) = subject.head.filter(|_| !lessons.is_empty()) else {
        return Ok(Backtest::default());
    };
    let deadline = Instant::now().checked_add(budget);
    match backtest_until(repo, lessons, head, COMMITS_READ, deadline, &|_, _| {}) {
        Err(error) if error.code == Code::Incomplete => {
            Ok(Backtest { is_cut: true, ..Backtest::default() })
        }
        tried => tried,
    }
}

fn stopped_by_lesson(past: &Backtest) -> HashMap<Option<LessonId>, Vec<NamedCommit>> {
    let mut stopped: HashMap<_, Vec<NamedCommit>> = HashMap::new();
    for it in &past.stopped {
        let named =
            NamedCommit { commit: it.commit.clone(), time: it.time, subject: it.subject.clone() };
        for finding in &it.findings {
            let commits = stopped.entry(finding.lesson.clone()).or_default();
            if commits.last() != Some(&named) {
                commits.push(named.clone());
            }
        }
    }
    stopped
}
