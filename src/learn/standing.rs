//! What has been learned so far: the candidates, and how the ledger's lessons have fared as hints.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use super::candidate::{self, Candidate, HintUse};
use super::confidence::{Confidence, Counts};
use super::known_error::KnownError;
use super::session::SessionFacts;
use super::store;
use super::team::Team;
use crate::cache::Catalog;
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::journal::Journal;
use crate::ledger::Ledger;
use crate::lesson::LessonId;
use crate::text::{nearest, some_of};

pub struct Learned {
    /// The best first.
    pub candidates: Vec<Candidate>,
    pub(super) uses: BTreeMap<LessonId, HintUse>,
    pub(super) ledger: Option<Ledger>,
}

/// A lesson of the ledger that has been shown on a failure, here or to a teammate.
#[derive(Debug, Serialize)]
pub struct LessonStanding {
    pub id: LessonId,
    #[serde(flatten)]
    pub confidence: Confidence,
    /// The part of the evidence that teammates shared.
    pub team: Counts,
    /// The evidence would retire a candidate. Only a person retires a lesson.
    pub refuted: bool,
}

impl Learned {
    pub fn load(repo: &Repo) -> Result<Self> {
        let facts = Journal::open(repo)?.map(|journal| store::all(repo, &journal)).transpose()?;
        Self::from_facts(repo, facts.unwrap_or_default())
    }

    /// For someone who is waiting: only the candidates like these `errors`, or from this `session`,
    /// are sure to be there.
    pub(super) fn at_once(
        repo: &Repo,
        journal: Option<&Journal>,
        errors: &[KnownError],
        session: Option<&str>,
    ) -> Result<Self> {
        let facts = journal.map(|it| store::around(repo, it, errors, session));
        Self::from_facts(repo, facts.transpose()?.unwrap_or_default())
    }

    fn from_facts(repo: &Repo, facts: SessionFacts) -> Result<Self> {
        // The loop works before there is a ledger.
        let ledger = match Ledger::open(repo) {
            Err(error) if error.code == Code::NoLedger => None,
            opened => Some(opened?),
        };
        let catalog = ledger.as_ref().map(Catalog::open).transpose()?;
        let is_in_ledger = |id: &LessonId| match &catalog {
            Some(catalog) => Ok(catalog.get(id)?.is_some()),
            None => Ok(false),
        };
        let uses = candidate::uses(&facts.trials);
        let candidates = candidate::fold(
            facts.episodes,
            &facts.decisions,
            &uses,
            is_in_ledger,
            Timestamp::now(),
        )?;
        Ok(Self { candidates, uses, ledger })
    }

    /// The candidate with this id, or the only one whose id starts so.
    pub fn candidate(&self, typed: &str) -> Result<&Candidate> {
        let start = typed.trim().to_lowercase();
        let fits = |it: &&Candidate| !start.is_empty() && it.id.as_str().starts_with(&start);
        let found: Vec<&Candidate> = self.candidates.iter().filter(fits).collect();
        if let [only] = found[..] {
            return Ok(only);
        }
        if found.is_empty() {
            let ids = self.candidates.iter().map(|it| it.id.as_str());
            let hint = match nearest(typed, ids).first() {
                Some(id) => format!("did you mean {id}?"),
                None => "`git lessons learn` lists them.".to_owned(),
            };
            return Err(Error::new(Code::UnknownLesson, format!("there is no candidate {typed}"))
                .hint(hint));
        }
        let ids: Vec<&LessonId> = found.iter().map(|it| &it.id).collect();
        Err(Error::new(Code::Usage, format!("{typed} could be {}", some_of(&ids, 5)))
            .hint("give more of the id."))
    }

    pub(super) fn own_counts(&self, id: &LessonId) -> Counts {
        self.uses.get(id).map(|used| used.counts).unwrap_or_default()
    }

    pub(super) fn standing(&self, id: &LessonId, team: &Team) -> LessonStanding {
        let team = team.counts(id);
        let confidence = Confidence::of([self.own_counts(id), team].into_iter().sum());
        LessonStanding { id: id.clone(), confidence, team, refuted: confidence.is_refuted() }
    }

    /// The lessons in force that have any evidence, by id.
    pub fn lessons(&self, repo: &Repo) -> Result<Vec<LessonStanding>> {
        let Some(ledger) = &self.ledger else { return Ok(Vec::new()) };
        let (team, catalog) = (Team::load(repo)?, Catalog::open(ledger)?);
        let mut ids: Vec<&LessonId> = self.uses.keys().chain(team.lessons()).collect();
        ids.sort();
        ids.dedup();
        let mut lessons = Vec::new();
        for id in ids {
            let in_force = catalog.get(id)?.filter(|lesson| lesson.retired.is_none());
            lessons.extend(in_force.map(|lesson| self.standing(&lesson.id, &team)));
        }
        lessons.retain(|lesson| lesson.confidence.counts().total() > 0);
        Ok(lessons)
    }
}
