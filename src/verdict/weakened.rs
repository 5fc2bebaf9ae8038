//! Saying so when a change comes with the retirement or weakening of a lesson that it touches.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::assessor::Assessor;
use super::diff::Diff;
use super::state::State;
use super::weakening::weakenings;
use crate::cache::{Catalog, id_at, lesson_in, remembered};
use crate::error::Result;
use crate::finding::{Finding, FindingKind};
use crate::ledger::Ledger;
use crate::lesson::{Lesson, LessonId};
use crate::text::some_of;

/// This only informs, so it does not read the whole of a long ledger.
const COMMITS_READ: usize = 200;

/// A lesson as it was, when it stopped more than it does now.
#[derive(Serialize, Deserialize)]
pub(super) struct Stricter {
    pub id: LessonId,
    pub was: Lesson,
    until: Timestamp,
    /// What has been done to it since.
    how: String,
}

impl Stricter {
    /// Those in the ledger's last commits, newest first.
    pub fn recent(ledger: &Ledger) -> Result<Vec<Self>> {
        let mut found: Vec<Self> = remembered(ledger, "stricter", || Self::search(ledger))?;
        found.iter_mut().for_each(|stricter| stricter.was.id = stricter.id.clone());
        Ok(found)
    }

    fn search(ledger: &Ledger) -> Result<Vec<Self>> {
        let (catalog, mut found) = (Catalog::open(ledger)?, Vec::new());
        for revision in ledger.revisions()?.take(COMMITS_READ) {
            let revision = revision?;
            for change in &revision.changes {
                let Some(id) = id_at(&change.path) else { continue };
                let Some(was) = lesson_in(ledger, &id, change.old)? else { continue };
                let ways = match catalog.get(&id)? {
                    Some(now) => weakenings(&was, &now),
                    None => vec![("deleted", Vec::new())],
                };
                let ways =
                    ways.iter().map(|(what, values)| format!("{what} {}", some_of(values, 3)));
                let how = ways.map(|way| way.trim_end().to_owned()).collect::<Vec<_>>().join("; ");
                if was.is_enforced() && was.retired.is_none() && !how.is_empty() {
                    found.push(Self { id, was, until: revision.commit.time, how });
                }
            }
        }
        Ok(found)
    }
}

impl Assessor<'_> {
    /// A warning for each lesson that would have had a say in the change, and that was weakened
    /// while the change was made, or since its last proof. `would_find` tells whether a lesson's
    /// guards would have blocked the change.
    pub(super) fn weakened(
        &self,
        recent: &[&Stricter],
        diffs: &[Diff],
        would_find: impl Fn(&Lesson) -> bool,
    ) -> Result<Vec<Finding>> {
        let lineage = &self.lineage;
        let commits = lineage.subject.bases.iter().flatten().chain(&lineage.subject.head);
        let times = commits.map(|commit| Ok(lineage.repo.commit(*commit)?.time));
        let started = times.collect::<Result<Vec<_>>>()?.into_iter().min();
        let (mut findings, mut named) = (Vec::new(), HashSet::new());
        for Stricter { was, until, how, .. } in recent {
            let is_fresh = Some(*until) >= started;
            let mut has_a_say = is_fresh && was.has_text_guards() && would_find(was);
            if diffs.iter().all(|diff| diff.reaches(&was.files)) {
                has_a_say |= is_fresh;
                for base in lineage.bases()? {
                    let (located, snapshot) = lineage.locate(was, base, &[])?;
                    has_a_say |= self.on_record(located, snapshot)?.state == State::Proven;
                }
            }
            if has_a_say && named.insert(&was.id) {
                findings.push(Finding::new(FindingKind::Weakened, how).of(was).warning());
            }
        }
        Ok(findings)
    }
}
