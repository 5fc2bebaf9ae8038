//! The states that a lesson can be in, and the code that it is in them on.

use serde::Serialize;

use super::Run;
use crate::error::Result;
use crate::finding::{Finding, FindingKind};
use crate::git::{Oid, Repo, Source};
use crate::lesson::{Lesson, file_of};

/// The first that applies, in this order.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum State {
    Retired,
    /// It has neither files nor a check.
    Advice,
    /// It passed on this content, longer ago than `ttl_days`.
    Expired,
    Proven,
    /// It has passed only on other branches: its code is not merged here.
    Pending,
    Failing,
    /// Its files match nothing.
    Orphaned,
    /// It passed on other content.
    Stale,
    Unverified,
}

/// The code that is judged.
#[derive(Clone, Debug)]
pub struct Subject {
    pub source: Source,
    /// The commit whose history it has.
    pub head: Option<Oid>,
    /// The names that it goes by: a claim that passed on one of these is not pending here.
    pub branches: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Assessment {
    pub state: State,
    /// The governed files that differ from the nearest proof.
    pub changed: Vec<String>,
    /// The run that decides; for a pending or stale lesson, the pass that it is compared with.
    #[serde(skip)]
    pub run: Option<Run>,
    /// The snapshot of the nearest proof.
    #[serde(skip)]
    pub nearest: Option<Oid>,
    /// The symbol that an orphaned lesson has lost, with the names that are near it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gone: Option<String>,
}

impl Subject {
    /// The work tree; in a bare repository, HEAD.
    pub fn here(repo: &Repo) -> Result<Self> {
        let source =
            if repo.has_work_tree() { Source::WorkTree } else { Source::Tree(repo.head_tree()?) };
        Ok(Self { source, head: repo.resolve("HEAD")?, branches: vec![repo.head_name()?] })
    }

    /// A revision as the user typed it, or else [`Self::here`].
    pub fn named(repo: &Repo, revision: Option<&str>) -> Result<Self> {
        let Some(revision) = revision else {
            return Self::here(repo);
        };
        Self::at(repo, repo.commit_named(revision)?, repo.branch_named(revision)?)
    }

    pub fn at(
        repo: &Repo,
        commit: Oid,
        branches: impl IntoIterator<Item = String>,
    ) -> Result<Self> {
        let source = Source::Tree(repo.tree_of(commit)?);
        Ok(Self { source, head: Some(commit), branches: branches.into_iter().collect() })
    }

    /// Whether gates leave the lesson out here.
    pub fn skips(&self, lesson: &Lesson) -> bool {
        self.branches.iter().any(|branch| lesson.skips(branch))
    }
}

impl State {
    /// The finding that a lesson in this state is, if it is one.
    pub fn kind(self) -> Option<FindingKind> {
        match self {
            Self::Retired | Self::Advice | Self::Proven => None,
            Self::Expired => Some(FindingKind::Expired),
            Self::Pending => Some(FindingKind::Pending),
            Self::Failing => Some(FindingKind::Failing),
            Self::Orphaned => Some(FindingKind::Orphaned),
            Self::Stale => Some(FindingKind::Stale),
            Self::Unverified => Some(FindingKind::Unverified),
        }
    }

    /// Whether it fails `drift --gate`.
    pub fn is_drift(self) -> bool {
        self != Self::Pending && self.kind().is_some()
    }
}

impl Assessment {
    pub(super) fn of(state: State) -> Self {
        Self { state, changed: Vec::new(), run: None, nearest: None, gone: None }
    }

    /// Why the lesson is in this state, as a clause.
    pub fn reason(&self, lesson: &Lesson) -> String {
        let day =
            self.run.as_ref().map(|run| run.time.strftime("%F").to_string()).unwrap_or_default();
        match self.state {
            State::Retired => "it is retired".into(),
            State::Advice if lesson.names.is_empty() && lesson.quotes.is_empty() => {
                "it has no files and no check".into()
            }
            State::Advice => "it needs no proof, as every push is scanned for it".into(),
            State::Expired => format!(
                "its check passed on {day}, and a proof lasts {}",
                crate::text::count(lesson.ttl_days.unwrap_or(0) as usize, "day")
            ),
            State::Proven if lesson.files.is_empty() => format!("its check passed on {day}"),
            State::Proven => format!("its check passed on this code on {day}"),
            State::Pending => format!(
                "its check has passed only on {}",
                self.run.as_ref().and_then(|run| run.branch.as_deref()).unwrap_or_default()
            ),
            State::Failing => format!("its check failed on this code on {day}"),
            State::Orphaned => {
                self.gone.clone().unwrap_or_else(|| format!("nothing matches {}", lesson.files))
            }
            State::Stale => "its code has changed since its check passed".into(),
            State::Unverified if lesson.check.is_none() => "it has no check".into(),
            State::Unverified => "its check has never passed".into(),
        }
    }

    pub fn finding(&self, lesson: &Lesson) -> Option<Finding> {
        Some(Finding {
            path: self.changed.first().map(|name| file_of(name).to_owned()),
            changed: self.changed.clone(),
            check: lesson.check.as_ref().map(|check| check.run.clone()),
            blocking: self.state.is_drift(),
            ..Finding::new(self.state.kind()?, self.reason(lesson)).of(lesson)
        })
    }
}
