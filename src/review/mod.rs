//! A change as its reviewer should see it: the verdict, and the lessons that bear on each hunk.
//! No verdict is decided here.

mod advice;
mod bearing;
mod governing;
mod hunk;
mod range;

use std::collections::HashSet;

use serde::Serialize;

pub use advice::{AdviceRemark, ModelAdvice};
pub use bearing::{HunkGroup, HunkLesson};
pub use governing::Governing;
pub use hunk::DiffLine;
pub use range::ReviewRange;

use crate::author::lint::lint;
use crate::error::Result;
use crate::finding::{Finding, FindingKind, any_blocks};
use crate::git::{Oid, Repo};
use crate::ledger::{Ledger, SETTINGS_FILE};
use crate::lesson::LessonId;
use crate::repair::Adviser;
use crate::text::count;
use crate::verdict::ledger_review::LedgerReview;
use crate::verdict::{CodeChange, Rules, with_content};
use bearing::ReviewedHunk;

#[derive(Serialize)]
pub struct Review {
    pub scope: ReviewScope,
    pub findings: Vec<Finding>,
    /// The obligations that the change's commits gave a reason for.
    pub acknowledged: Vec<Finding>,
    /// The lessons whose code the change touches.
    pub governing: Vec<Governing>,
    /// Every hunk of a text file, in the order of the diff.
    hunks: Vec<ReviewedHunk>,
    /// What a change to the ledger does.
    pub edits: LedgerReview,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<ModelAdvice>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ReviewScope {
    Code,
    Ledger,
    WholeTree,
    Nothing,
}

impl Review {
    pub fn of(scope: ReviewScope, findings: Vec<Finding>) -> Self {
        Self {
            scope,
            findings,
            acknowledged: Vec::new(),
            governing: Vec::new(),
            hunks: Vec::new(),
            edits: LedgerReview::default(),
            advice: None,
        }
    }

    /// The verdict, from the runs on record. [`Self::read_hunks`] adds the rest.
    pub fn of_code(rules: &Rules<'_>, change: &CodeChange) -> Result<Self> {
        let verdict = rules.gate(change, None)?;
        Ok(Self {
            governing: verdict.governing.iter().map(Governing::of).collect(),
            acknowledged: verdict.acknowledged,
            ..Self::of(ReviewScope::Code, verdict.findings)
        })
    }

    /// A change to the ledger, from the commit `base` to `head`.
    pub fn of_ledger(repo: &Repo, base: Option<Oid>, head: Oid) -> Result<Self> {
        let after = Ledger::at(repo, head)?;
        let settings = repo.file_in(repo.tree_or_empty(base)?, SETTINGS_FILE)?;
        let before = settings.and(base).map(|base| Ledger::at(repo, base)).transpose()?;
        let known = before.as_ref().map(lint).transpose()?.unwrap_or_default();
        // A fault that was there before is somebody else's, on whichever line it now stands.
        let known: HashSet<_> = known.iter().map(|old| (&old.path, &old.message)).collect();
        let mut findings = lint(&after)?;
        for finding in &mut findings {
            finding.blocking &= !known.contains(&(&finding.path, &finding.message));
        }
        let edits = LedgerReview::between(before.as_ref(), &after)?;
        Ok(Self { edits, ..Self::of(ReviewScope::Ledger, findings) })
    }

    /// Finds the change's hunks, and the lessons of `ledger` that bear on each.
    pub fn read_hunks(&mut self, repo: &Repo, ledger: &Ledger, change: &CodeChange) -> Result<()> {
        let read = || bearing::reviewed_hunks(repo, ledger, change, &self.findings);
        self.hunks = with_content(repo, change, read)?;
        Ok(())
    }

    /// Has a model read the hunks. `asking` is told each question's number, and how many there are.
    pub fn ask(
        &mut self,
        ledger: &Ledger,
        adviser: &Adviser,
        asking: impl FnMut(usize, usize),
    ) -> Result<()> {
        self.advice = Some(advice::ask(ledger, &self.hunks, adviser, asking)?);
        Ok(())
    }

    pub fn blocks(&self) -> bool {
        any_blocks(&self.findings)
    }

    /// The verdict, as a clause.
    pub fn headline(&self) -> String {
        let found = count(self.blocking().count(), "blocking finding");
        match (self.scope, self.blocks()) {
            (ReviewScope::Nothing, _) => "this push changes no branch".into(),
            (ReviewScope::Code, true) => format!("this change has {found}"),
            (ReviewScope::Ledger, true) => format!("the lesson files have {found}"),
            (ReviewScope::WholeTree, true) => format!("the tree has {found}"),
            (ReviewScope::Code, false) => "nothing blocks this change".into(),
            (ReviewScope::WholeTree, false) => "nothing has drifted".into(),
            (ReviewScope::Ledger, false) => match self.edits.weakened.len() {
                0 => "no new faults, and no guard is weakened".into(),
                n => format!("no new faults, but {} may weaken a guard", count(n, "change")),
            },
        }
    }

    /// How much of the change lessons bear on, as a sentence; `None` if it has no hunks.
    pub fn coverage(&self) -> Option<String> {
        let borne = self.hunks.iter().filter(|hunk| !hunk.lessons.is_empty()).count();
        let hunks = count(self.hunks.len(), "hunk");
        match (borne, self.hunks.len()) {
            (_, 0) => None,
            (0, 1) => Some("No lesson bears on its only hunk.".into()),
            (0, _) => Some(format!("No lesson bears on any of its {hunks}.")),
            (1, 1) => Some("Lessons bear on its only hunk.".into()),
            _ => Some(format!("Lessons bear on {borne} of its {hunks}.")),
        }
    }

    pub fn blocking(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.blocking)
    }

    /// The lessons that were weakened or retired along with a change to the code.
    pub fn weakened(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| !finding.blocking && finding.is_weakening())
    }

    /// The governing lessons that have a check, and the ids of those that have none.
    pub fn checks(&self) -> (Vec<&Governing>, Vec<&LessonId>) {
        let (checked, others): (_, Vec<_>) =
            self.governing.iter().partition(|lesson| lesson.check.is_some());
        (checked, others.into_iter().map(|lesson| &lesson.id).collect())
    }

    /// The other findings, but for those that only repeat a governing lesson's state.
    pub fn warnings(&self) -> impl Iterator<Item = &Finding> {
        let is_told = |finding: &Finding| {
            finding.kind != FindingKind::Failing
                && self.governing.iter().any(|lesson| {
                    finding.lesson.as_ref() == Some(&lesson.id)
                        && lesson.state.kind() == Some(finding.kind)
                })
        };
        self.findings.iter().filter(move |it| !(it.blocking || it.is_weakening() || is_told(it)))
    }

    /// The hunks that lessons bear on, those with the closest bearing first.
    pub fn hunk_groups(&self) -> Vec<HunkGroup<'_>> {
        bearing::grouped(&self.hunks)
    }

    /// Whether it is worth a reviewer's time. Other people's drift is not, nor are lessons that
    /// nobody has accepted, or that are about a whole folder or file.
    pub fn is_news(&self) -> bool {
        let is_pinpointed = |it: &bearing::HunkLesson| it.accepted && it.is_pinpointed();
        self.blocks()
            || !self.governing.is_empty()
            || !self.acknowledged.is_empty()
            || !self.edits.is_empty()
            || self.findings.iter().any(|it| it.kind == FindingKind::Weakened || it.is_of_guard())
            || self.hunks.iter().flat_map(|hunk| &hunk.lessons).any(is_pinpointed)
    }
}
