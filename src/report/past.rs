//! What each lesson's code has been, along the branch that is reported on.
//!
//! A run names content, and no commit or branch. Only this tells whether a failure or a pass was
//! ever this branch's.

use jiff::Timestamp;
use serde::Serialize;

use crate::error::{Code, Result};
use crate::git::{Commit, Oid, Repo, Source};
use crate::lesson::Lesson;
use crate::proof::Snapshots;
use crate::verdict::Subject;

/// How far back the report reads history.
pub const COMMITS_READ: usize = 500;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct NamedCommit {
    pub commit: String,
    pub time: Timestamp,
    pub subject: String,
}

/// A stretch of the branch in which a lesson's code stayed the same.
pub struct Stage {
    pub snapshot: Oid,
    /// `None` if it is not committed, or began before the commits that were read.
    pub began: Option<NamedCommit>,
}

pub struct Past {
    /// For each lesson, oldest first. The last is the code that is reported on.
    pub stages: Vec<Vec<Stage>>,
    /// The time of the oldest commit that was read, if there are older ones.
    pub horizon: Option<Timestamp>,
}

impl NamedCommit {
    pub fn of(commit: &Commit) -> Self {
        let subject = commit.subject().to_owned();
        Self { commit: commit.id.to_string(), time: commit.time, subject }
    }
}

impl Past {
    /// Follows first parents: what a merged branch went through on its way was never this one.
    pub fn of(repo: &Repo, subject: &Subject, lessons: &[&Lesson]) -> Result<Self> {
        let stages = lessons.iter().map(|_| Vec::new()).collect();
        let mut past = Self { stages, horizon: None };
        past.precede(repo, subject.source, None, lessons.iter().copied().enumerate().collect())?;
        let mut next = subject.head.filter(|_| !lessons.is_empty());
        for read in 1..=COMMITS_READ {
            let Some(id) = next else { break };
            let commit = repo.commit(id)?;
            next = commit.parents.first().copied();
            let is_last = next.is_some_and(|it| read == COMMITS_READ || !repo.has_object(it));
            match past.read(repo, &commit, is_last, lessons) {
                Ok(()) if !is_last => continue,
                // A partial clone may lack older files.
                Err(error) if error.code != Code::Incomplete => return Err(error),
                Ok(()) | Err(_) => past.horizon = Some(commit.time),
            }
            break;
        }
        past.stages.iter_mut().for_each(|stages| stages.reverse());
        Ok(past)
    }

    fn read(
        &mut self,
        repo: &Repo,
        commit: &Commit,
        is_last: bool,
        lessons: &[&Lesson],
    ) -> Result<()> {
        let (source, all) = (Source::Tree(commit.tree), lessons.iter().copied().enumerate());
        if is_last {
            return self.precede(repo, source, None, all.collect());
        }
        let parent = repo.tree_or_empty(commit.parents.first().copied())?;
        let changes = repo.diff_trees(parent, commit.tree)?;
        let touched = all.filter(|(_, lesson)| {
            changes.iter().any(|change| lesson.files.covers(&change.path, change.is_submodule()))
        });
        self.precede(repo, source, Some(commit), touched.collect())
    }

    /// Notes what the numbered lessons' code was at `source`, which is older than all noted so far.
    fn precede(
        &mut self,
        repo: &Repo,
        source: Source,
        commit: Option<&Commit>,
        lessons: Vec<(usize, &Lesson)>,
    ) -> Result<()> {
        if lessons.is_empty() {
            return Ok(());
        }
        let snapshots = Snapshots::new(repo, source, lessons.iter().map(|(_, lesson)| *lesson))?;
        for (number, lesson) in lessons {
            let snapshot = snapshots.take(&lesson.files)?.id(repo)?;
            let stages = &mut self.stages[number];
            stages.pop_if(|later| later.snapshot == snapshot);
            stages.push(Stage { snapshot, began: commit.map(NamedCommit::of) });
        }
        Ok(())
    }
}
