//! Judging what an event is about: a change to the code, a change to the ledger, or a whole tree.

use serde::Serialize;

use super::Job;
use super::event::Trigger;
use super::fetch::Span;
use crate::error::Result;
use crate::forge::github::page::ReviewPage;
use crate::forge::placed;
use crate::ledger::LedgerNames;
use crate::proof::Attempt;
use crate::review::{Review, ReviewScope};
use crate::verdict::{Checking, CodeChange, Subject};
use crate::warning::Warning;

#[derive(Serialize)]
pub struct EventVerdict {
    #[serde(flatten)]
    pub review: Review,
    /// Set if checks were to run and some gave no result, so that no proof can be relied on.
    pub checks_broke: bool,
    #[serde(skip)]
    pub warnings: Vec<Warning>,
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
    fn of(review: Review, warnings: Vec<Warning>) -> Self {
        Self { review, checks_broke: false, warnings }
    }

    pub fn result(&self) -> Conclusion {
        match (self.checks_broke, self.review.blocks()) {
            (true, _) => Conclusion::Error,
            (false, true) => Conclusion::Fail,
            (false, false) => Conclusion::Pass,
        }
    }

    pub fn page(&self) -> ReviewPage<'_> {
        ReviewPage { review: &self.review, checks_broke: self.checks_broke }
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
        let review = match self.target()? {
            EventSubject::Code(change) => return self.on_code(&change),
            EventSubject::WholeTree(branch) => return self.on_tree(branch),
            EventSubject::Ledger(span) => {
                Review::of_ledger(&self.repo, self.base_of(&span)?, span.head)?
            }
            EventSubject::Nothing => Review::of(ReviewScope::Nothing, Vec::new()),
        };
        Ok(EventVerdict::of(review, Vec::new()))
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
        let mut review = Review::of_code(&rules, change)?;
        // The hunks only inform, so trouble with them must not fail the job.
        let trouble = review.read_hunks(repo, &rules.ledger, change).err();
        let trouble = trouble.map(|it| Warning::Skipped(it.about("no lessons are shown by hunk")));
        let (base, head) = (change.base_trees(repo)?.first().copied(), repo.tree_of(change.head)?);
        review.findings = placed(repo, &rules.lessons, base, head, review.findings)?;
        Ok(EventVerdict::of(review, rules.warnings.into_iter().chain(trouble).collect()))
    }

    fn on_tree(&self, branch: Option<String>) -> Result<EventVerdict> {
        let (repo, rules) = (&self.repo, self.rules()?);
        let findings = rules.audit(&Subject::at(repo, repo.commit_named("HEAD")?)?.on(branch))?;
        let findings = placed(repo, &rules.lessons, None, repo.head_tree()?, findings)?;
        Ok(EventVerdict::of(Review::of(ReviewScope::WholeTree, findings), rules.warnings))
    }
}
