//! Judging what an event is about: a change to the code, a change to the ledger, or a whole tree.

use std::collections::HashSet;

use serde::Serialize;

use super::Job;
use super::event::Trigger;
use super::fetch::Span;
use crate::author::lint::lint;
use crate::error::Result;
use crate::finding::{Finding, FindingKind, any_blocks};
use crate::forge::placed;
use crate::git::Oid;
use crate::ledger::{Ledger, LedgerNames, SETTINGS_FILE};
use crate::lesson::{Lesson, LessonId};
use crate::proof::Attempt;
use crate::verdict::ledger_review::Review;
use crate::verdict::{Checking, CodeChange, Subject, Verdict};
use crate::warning::Warning;

#[derive(Serialize)]
pub struct EventVerdict {
    pub scope: EventScope,
    pub findings: Vec<Finding>,
    /// The obligations that the change's commits gave a reason for.
    pub acknowledged: Vec<Finding>,
    /// The lessons whose code the change touches.
    pub governing: Vec<Governing>,
    /// Set if checks were to run and some gave no result, so that no proof can be relied on.
    pub checks_broke: bool,
    #[serde(skip)]
    pub review: Review,
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EventScope {
    Code,
    Ledger,
    WholeTree,
    Nothing,
}

#[derive(Serialize)]
pub struct Governing {
    pub id: LessonId,
    pub title: String,
    pub fix: Option<String>,
}

/// The output `result`.
#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Conclusion {
    Pass,
    Fail,
    Error,
}

enum EventSubject {
    Code(CodeChange),
    Ledger(Span),
    WholeTree(Option<String>),
    Nothing,
}

impl EventVerdict {
    fn of(scope: EventScope, findings: Vec<Finding>) -> Self {
        Self {
            scope,
            findings,
            acknowledged: Vec::new(),
            governing: Vec::new(),
            checks_broke: false,
            review: Review::default(),
            warnings: Vec::new(),
        }
    }

    pub fn result(&self) -> Conclusion {
        match (self.checks_broke, any_blocks(&self.findings)) {
            (true, _) => Conclusion::Error,
            (false, true) => Conclusion::Fail,
            (false, false) => Conclusion::Pass,
        }
    }

    /// Whether it is worth a comment. Other people's drift is not.
    pub fn is_news(&self) -> bool {
        self.result() != Conclusion::Pass
            || !self.governing.is_empty()
            || !self.acknowledged.is_empty()
            || !self.review.is_empty()
            || self.findings.iter().any(|it| it.kind == FindingKind::Weakened || it.is_of_guard())
    }
}

impl Job {
    /// Runs the checks that the event calls for. Their results are on record for [`Self::conclude`].
    pub fn run_checks(&self, checking: &mut Checking<'_>) -> Result<Vec<Attempt>> {
        Ok(match self.target()? {
            EventSubject::Code(change) => self.rules()?.gate(&change, Some(checking))?.runs,
            EventSubject::WholeTree(branch) => {
                self.rules()?.reverify(&Subject::here(&self.repo)?.on(branch), checking)?.0
            }
            EventSubject::Ledger(_) | EventSubject::Nothing => Vec::new(),
        })
    }

    pub fn conclude(&self) -> Result<EventVerdict> {
        match self.target()? {
            EventSubject::Code(change) => self.on_code(&change),
            EventSubject::Ledger(span) => self.on_ledger(&span),
            EventSubject::WholeTree(branch) => self.on_tree(branch),
            EventSubject::Nothing => Ok(EventVerdict::of(EventScope::Nothing, Vec::new())),
        }
    }

    fn target(&self) -> Result<EventSubject> {
        Ok(match (self.span()?, &self.event.trigger) {
            (Some(span), _) if LedgerNames::of(&self.repo).holds_lessons(&span.target) => {
                EventSubject::Ledger(span)
            }
            (Some(span), _) => EventSubject::Code(self.change(&span)?),
            (None, Trigger::WholeTree { branch }) => EventSubject::WholeTree(branch.clone()),
            (None, _) => EventSubject::Nothing,
        })
    }

    fn on_code(&self, change: &CodeChange) -> Result<EventVerdict> {
        let (repo, rules) = (&self.repo, self.rules()?);
        let Verdict { findings, acknowledged, touched, .. } = rules.gate(change, None)?;
        let (base, head) = (change.base_trees(repo)?.first().copied(), repo.tree_of(change.head)?);
        let findings = placed(repo, &rules.lessons, base, head, findings)?;
        let touched: HashSet<LessonId> = touched.into_iter().collect();
        let governing = (rules.lessons.into_iter().filter(|lesson| touched.contains(&lesson.id)))
            .map(|Lesson { id, title, fix, .. }| Governing { id, title, fix })
            .collect();
        Ok(EventVerdict {
            acknowledged,
            governing,
            warnings: rules.warnings,
            ..EventVerdict::of(EventScope::Code, findings)
        })
    }

    fn on_tree(&self, branch: Option<String>) -> Result<EventVerdict> {
        let (repo, rules) = (&self.repo, self.rules()?);
        let findings = rules.audit(&Subject::at(repo, repo.commit_named("HEAD")?)?.on(branch))?;
        let findings = placed(repo, &rules.lessons, None, repo.head_tree()?, findings)?;
        Ok(EventVerdict {
            warnings: rules.warnings,
            ..EventVerdict::of(EventScope::WholeTree, findings)
        })
    }

    fn on_ledger(&self, span: &Span) -> Result<EventVerdict> {
        let after = Ledger::at(&self.repo, span.head)?;
        let before =
            self.base_of(span)?.map(|base| self.ledger_if_any(base)).transpose()?.flatten();
        let known = before.as_ref().map(lint).transpose()?.unwrap_or_default();
        // A fault that was there before is somebody else's, on whichever line it now stands.
        let known: HashSet<_> = known.iter().map(|old| (&old.path, &old.message)).collect();
        let mut findings = lint(&after)?;
        for finding in &mut findings {
            finding.blocking &= !known.contains(&(&finding.path, &finding.message));
        }
        let review = Review::between(before.as_ref(), &after)?;
        Ok(EventVerdict { review, ..EventVerdict::of(EventScope::Ledger, findings) })
    }

    fn ledger_if_any(&self, commit: Oid) -> Result<Option<Ledger>> {
        let settings = self.repo.file_in(self.repo.tree_of(commit)?, SETTINGS_FILE)?;
        settings.map(|_| Ledger::at(&self.repo, commit)).transpose()
    }
}
