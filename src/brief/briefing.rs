//! The briefing, as a value: its lessons and their states.

use std::rc::Rc;

use serde::Serialize;

use super::evidence::ScoreExplanation;
use super::thresholds::{MissReason, Tier};
use crate::error::Result;
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::lesson::{Kind, Lesson, LessonId, Retired};
use crate::proof::{Runs, has_asked_for_proofs, seen_to_fail};
use crate::search::Provenance;
use crate::verdict::{State, Subject, assess};
use crate::warning::Warning;

#[derive(Serialize)]
pub struct Briefing {
    /// Best first.
    pub lessons: Vec<BriefingEntry>,
    /// How many lessons that surely apply were left out for lack of room, at least.
    pub more: usize,
    /// An estimate, for the text.
    pub tokens: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub near_misses: Option<Vec<NearMiss>>,
    /// What went wrong without stopping the briefing.
    #[serde(skip)]
    pub warnings: Vec<Warning>,
    #[serde(skip)]
    pub(super) compact: bool,
}

#[derive(Serialize)]
pub struct BriefingEntry {
    pub id: LessonId,
    pub tier: Tier,
    /// In the work tree; `None` if that could not be found out.
    pub state: Option<State>,
    #[serde(rename = "type")]
    pub kind: Kind,
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symptom: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    /// The governed files that differ from those of its last proof.
    pub changed: Vec<String>,
    /// The commit with whose code its check was seen to fail.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fails_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retired: Option<Retired>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<ScoreExplanation>,
    /// Whether it waits for the team's review.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub draft: bool,
    #[serde(skip)]
    pub(super) lesson: Rc<Lesson>,
    #[serde(skip)]
    pub(super) provenance: Provenance,
}

#[derive(Serialize)]
pub struct NearMiss {
    pub id: LessonId,
    pub title: String,
    pub reason: MissReason,
    pub why: ScoreExplanation,
}

impl BriefingEntry {
    pub(super) fn new(
        lesson: Rc<Lesson>,
        provenance: Provenance,
        tier: Tier,
        why: Option<ScoreExplanation>,
    ) -> Self {
        Self {
            id: lesson.id.clone(),
            tier,
            state: match lesson.retired {
                Some(_) => Some(State::Retired),
                None => lesson.is_advice().then_some(State::Advice),
            },
            kind: lesson.kind,
            title: lesson.title.clone(),
            symptom: lesson.symptom.clone(),
            fix: lesson.fix.clone(),
            changed: Vec::new(),
            fails_at: None,
            retired: lesson.retired.clone(),
            why,
            draft: false,
            lesson,
            provenance,
        }
    }
}

impl Briefing {
    pub fn is_empty(&self) -> bool {
        self.lessons.is_empty()
    }

    /// Finds the state of each lesson that can be proven. If none can, no file is looked at.
    pub(super) fn assess(&mut self, repo: &Repo, ledger: &Ledger) -> Result<()> {
        let mut entries: Vec<_> =
            self.lessons.iter_mut().filter(|entry| entry.state.is_none()).collect();
        if entries.is_empty() {
            return Ok(());
        }
        let lessons = entries.iter().map(|entry| &*entry.lesson);
        let here = Subject::here(repo)?;
        let assessments = assess(repo, ledger, lessons, &here)?;
        let on_record = Runs::open(repo)?;
        for (entry, assessment) in entries.iter_mut().zip(assessments) {
            entry.state = Some(assessment.state);
            entry.changed = assessment.changed;
            let runs = on_record.of(&entry.lesson.id)?;
            entry.fails_at = seen_to_fail(repo, &assessment.located.lesson, &runs, here.source)?
                .map(|commit| commit.to_string());
        }
        let may_have_proof = |entry: &BriefingEntry| {
            entry.state == Some(State::Unverified) && entry.lesson.check.is_some()
        };
        if self.lessons.iter().any(may_have_proof) && !has_asked_for_proofs(repo)? {
            self.warnings.push(Warning::BriefedWithoutProofs);
        }
        Ok(())
    }
}
