//! Judging what an event is about: a change to the code, a change to the ledger, or a whole tree.

use std::collections::HashSet;

use serde::Serialize;

use super::Job;
use super::event::Trigger;
use super::fetch::Span;
use crate::author::lint::lint;
use crate::cache::Catalog;
use crate::error::Result;
use crate::finding::{Finding, any_blocks};
use crate::forge::placed;
use crate::git::Oid;
use crate::guard::Scan;
use crate::ledger::{Ledger, LedgerNames, SETTINGS_FILE};
use crate::lesson::{Lesson, LessonId};
use crate::proof::{Prover, Subject};
use crate::verdict::ledger_review::Review;
use crate::verdict::{self, CodeChange};
use crate::warning::Warning;

#[derive(Serialize)]
pub struct Verdict {
    pub scope: Scope,
    pub findings: Vec<Finding>,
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
pub enum Scope {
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

/// The checks to run, and the branch that the checkout stands for.
#[derive(Default)]
pub struct Checks {
    pub lessons: Vec<Lesson>,
    pub branch: String,
}

enum Target {
    Code(CodeChange),
    Ledger(Span),
    WholeTree(Option<String>),
    Nothing,
}

/// The lessons that code is judged by: the remote's, whatever branches the checkout has.
struct Rules {
    ledger: Ledger,
    guards: Vec<Lesson>,
    warnings: Vec<Warning>,
}

impl Verdict {
    fn of(scope: Scope, findings: Vec<Finding>) -> Self {
        Self {
            scope,
            findings,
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
        self.result() != Conclusion::Pass || !self.governing.is_empty() || !self.review.is_empty()
    }
}

impl Job {
    /// The checks of the unproven lessons in question; with `proven_too`, of all of them.
    pub fn checks(&self, proven_too: bool) -> Result<Checks> {
        let repo = &self.repo;
        let (lessons, branch) = match self.target()? {
            Target::Code(change) => {
                let rules = self.rules()?;
                let lessons = rules.judge(self, &change)?.to_run(&rules.guards, proven_too);
                if !lessons.is_empty() {
                    verdict::require_checked_out(repo, &change, &lessons)?;
                }
                (lessons, change.branch)
            }
            Target::WholeTree(branch) => {
                let guards = self.rules()?.on(branch.as_deref());
                let chosen = verdict::to_reverify(repo, guards, proven_too)?;
                (chosen.into_iter().map(|(lesson, _)| lesson).collect(), branch)
            }
            Target::Ledger(_) | Target::Nothing => return Ok(Checks::default()),
        };
        Ok(Checks { lessons, branch: branch.map_or_else(|| repo.head_name(), Ok)? })
    }

    pub fn judge(&self) -> Result<Verdict> {
        match self.target()? {
            Target::Code(change) => self.judge_code(&change),
            Target::Ledger(span) => self.judge_ledger(&span),
            Target::WholeTree(branch) => self.judge_tree(branch),
            Target::Nothing => Ok(Verdict::of(Scope::Nothing, Vec::new())),
        }
    }

    fn target(&self) -> Result<Target> {
        Ok(match (self.span()?, &self.event.trigger) {
            (Some(span), _) if LedgerNames::of(&self.repo).holds_lessons(&span.target) => {
                Target::Ledger(span)
            }
            (Some(span), _) => Target::Code(self.change(&span)?),
            (None, Trigger::WholeTree { branch }) => Target::WholeTree(branch.clone()),
            (None, _) => Target::Nothing,
        })
    }

    fn rules(&self) -> Result<Rules> {
        let tip = self.repo.commit_named(&LedgerNames::of(&self.repo).tracking())?;
        let ledger = Ledger::at(&self.repo, tip)?;
        let catalog = Catalog::open(&ledger)?;
        let mut warnings = ledger.warnings();
        warnings.extend(catalog.broken()?.iter().map(|broken| broken.warning()));
        Ok(Rules { guards: verdict::guards(&ledger, &catalog)?, ledger, warnings })
    }

    fn judge_code(&self, change: &CodeChange) -> Result<Verdict> {
        let rules = self.rules()?;
        let verdict::Judgement { findings, touched } = rules.judge(self, change)?;
        let (base, head) = (change.bases.first().copied(), self.repo.tree_of(change.head)?);
        let findings = placed(&self.repo, &rules.guards, base, head, findings)?;
        let touched: HashSet<LessonId> = touched.into_iter().collect();
        let governing = (rules.guards.into_iter().filter(|lesson| touched.contains(&lesson.id)))
            .map(|Lesson { id, title, fix, .. }| Governing { id, title, fix })
            .collect();
        Ok(Verdict { governing, warnings: rules.warnings, ..Verdict::of(Scope::Code, findings) })
    }

    /// What `drift --gate` and `scan` find together.
    fn judge_tree(&self, branch: Option<String>) -> Result<Verdict> {
        let (repo, rules) = (&self.repo, self.rules()?);
        let (guards, tree) = (rules.on(branch.as_deref()), repo.head_tree()?);
        let subject = Subject::at(repo, repo.commit_named("HEAD")?, branch)?;
        let states = Prover::open(repo)?.assess(&guards, &subject)?;
        let drift: Vec<Finding> =
            guards.iter().zip(states).filter_map(|(lesson, state)| state.finding(lesson)).collect();
        let mut findings = placed(repo, &guards, None, tree, drift)?;
        let scan = Scan::new(repo, &guards, &rules.ledger.settings().docs)?;
        findings.extend(scan.all(subject.source)?);
        Ok(Verdict { warnings: rules.warnings, ..Verdict::of(Scope::WholeTree, findings) })
    }

    fn judge_ledger(&self, span: &Span) -> Result<Verdict> {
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
        Ok(Verdict { review, ..Verdict::of(Scope::Ledger, findings) })
    }

    fn ledger_if_any(&self, commit: Oid) -> Result<Option<Ledger>> {
        let settings = self.repo.file_in(self.repo.tree_of(commit)?, SETTINGS_FILE)?;
        settings.map(|_| Ledger::at(&self.repo, commit)).transpose()
    }
}

impl Rules {
    fn judge(&self, job: &Job, change: &CodeChange) -> Result<verdict::Judgement> {
        verdict::judge(&job.repo, &self.guards, &self.ledger.settings().docs, change)
    }

    /// The guards that hold on `branch`.
    fn on(&self, branch: Option<&str>) -> Vec<Lesson> {
        let holds = |lesson: &&Lesson| !branch.is_some_and(|branch| lesson.skips(branch));
        self.guards.iter().filter(holds).cloned().collect()
    }
}
