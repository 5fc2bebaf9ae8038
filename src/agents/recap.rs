//! What lessons did lately: which were briefed, which were written, and what they caught.

use std::cmp::Reverse;
use std::collections::HashMap;

use bstr::ByteSlice;
use jiff::Timestamp;
use serde::Serialize;

use super::requests;
use crate::cache::Catalog;
use crate::error::Result;
use crate::git::Repo;
use crate::journal::stats::{SplitRates, split_at};
use crate::learn::holdout::{self, Comparison};
use crate::ledger::{Ledger, LedgerRevision, name_at};
use crate::lesson::LessonId;
use crate::report::activity::{self, Activity, TimedActivity};
use crate::report::{Repeated, repeats};

#[derive(Serialize)]
pub struct Recap {
    pub since: Timestamp,
    /// By this clone's hooks; the most often first.
    pub briefed: Vec<BriefedLesson>,
    /// By anyone; newest first.
    pub recorded: Vec<LedgerWrite>,
    /// Edits and pushes in this clone; newest first.
    pub caught: Vec<TimedActivity>,
    /// The most often first.
    pub broken_again: Vec<Repeated>,
    /// Of this clone's journal, before `since` and after.
    pub rates: Option<SplitRates>,
    /// Agents' requests that wait for a person.
    pub waiting: usize,
    /// Whether hints on failures help, over the whole holdout, if there has been one.
    pub holdout: Option<Comparison>,
}

#[derive(Serialize)]
pub struct BriefedLesson {
    pub id: LessonId,
    pub title: Option<String>,
    pub times: usize,
}

#[derive(Serialize)]
pub struct LedgerWrite {
    pub time: Timestamp,
    pub subject: String,
    pub author: String,
    pub agent: Option<String>,
    pub lessons: Vec<String>,
}

pub fn recap(repo: &Repo, ledger: &Ledger, catalog: &Catalog, since: Timestamp) -> Result<Recap> {
    let mut times: HashMap<LessonId, usize> = HashMap::new();
    let mut caught = Vec::new();
    for entry in activity::since(repo, since)?.into_iter().rev() {
        match entry.activity {
            Activity::Briefed { lessons, .. } => {
                lessons.into_iter().for_each(|id| *times.entry(id).or_default() += 1);
            }
            Activity::Edit { .. } | Activity::Command { .. } | Activity::Push { .. } => {
                caught.push(entry)
            }
        }
    }
    let mut briefed = Vec::new();
    for (id, times) in times {
        briefed.push(BriefedLesson {
            title: catalog.get(&id)?.map(|lesson| lesson.title),
            id,
            times,
        });
    }
    briefed.sort_by_cached_key(|briefed| (Reverse(briefed.times), briefed.id.key()));
    let recorded = recorded(ledger, since)?;
    Ok(Recap {
        since,
        briefed,
        recorded,
        caught,
        broken_again: repeats(repo, &catalog.all()?, since)?,
        rates: split_at(repo, since)?,
        waiting: requests::count(repo),
        holdout: holdout::compare(repo)?,
    })
}

fn recorded(ledger: &Ledger, since: Timestamp) -> Result<Vec<LedgerWrite>> {
    let mut recorded = Vec::new();
    for revision in ledger.revisions()? {
        let LedgerRevision { commit, changes } = revision?;
        if commit.time < since {
            break;
        }
        let lessons: Vec<_> =
            changes.iter().filter_map(|change| name_at(&change.path.to_str_lossy())).collect();
        if !lessons.is_empty() {
            recorded.push(LedgerWrite {
                time: commit.time,
                subject: commit.subject().to_owned(),
                agent: commit.agent().map(String::from),
                author: commit.author,
                lessons,
            });
        }
    }
    Ok(recorded)
}
