//! Which change an event stands for, and fetching what a checkout of one commit lacks to judge it.

use super::Job;
use super::event::Trigger;
use crate::error::{Code, Error, Result};
use crate::git::Oid;
use crate::ledger::{Ledger, LedgerNames};
use crate::lesson::Lesson;
use crate::sync;
use crate::verdict::{CodeChange, Rules};

/// A change as the event names it, before its commits are here.
pub(super) struct Span {
    pub head: Oid,
    base: Base,
    /// The branch that it was made on.
    branch: Option<String>,
    /// The branch that it goes into.
    pub target: String,
}

enum Base {
    Commit(Oid),
    /// The tip that a push replaced, which a forced one may have put out of reach.
    Replaced(Option<Oid>),
    /// The head is a test merge, made on the base branch's tip.
    FirstParent,
    MergeBaseWith(String),
}

impl Job {
    /// Fetches the ledger, its proofs, and the history between the change and its base.
    pub fn fetch(&self) -> Result<()> {
        let (repo, names) = (&self.repo, LedgerNames::of(&self.repo));
        if matches!(self.event.trigger, Trigger::NoChange) {
            return Ok(());
        }
        // A runner that keeps its folder still has the runs of the last pull request.
        repo.delete_ref(&repo.lock()?, LedgerNames::NOTES)?;
        if !sync::fetch(repo)?.has_ledger {
            let message = format!("{} has no branch `{}`", self.repository, names.branch);
            return Err(Error::new(Code::NoLedger, message).hint(
                "publish it with `git lessons sync`, or name the ledger in `ledger-branch`.",
            ));
        }
        let span = self.span()?;
        self.fetch_tips(span.as_ref())?;
        // A pass on a side branch binds nobody else, which takes knowing the default one.
        if let Some(default) = &self.event.default_branch {
            repo.set_symbolic_ref(&self.tracking("HEAD"), &self.tracking(default))?;
        }
        let Some(span) = span else {
            return repo.fill_in(&self.remote, &[repo.head_tree()?]);
        };
        match &span.base {
            Base::Replaced(Some(before)) if !repo.has_object(*before) => {
                // Without it the whole tree is judged, which is only stricter.
                let _ = repo.fetch_tips(&self.remote, &[before.to_string()]);
            }
            Base::MergeBaseWith(branch) => {
                repo.deepen_to_merge_base(&self.remote, span.head, self.tip_of(branch)?)?;
            }
            Base::Commit(_) | Base::Replaced(_) | Base::FirstParent => {}
        }
        self.fetch_messages(&span)?;
        let change = self.change(&span)?;
        repo.fill_in(
            &self.remote,
            &[change.base_trees(repo)?, vec![repo.tree_of(span.head)?]].concat(),
        )
    }

    /// Fetches every commit of the change, if a trailer in any could matter.
    fn fetch_messages(&self, span: &Span) -> Result<()> {
        let is_code = !LedgerNames::of(&self.repo).holds_lessons(&span.target);
        let tip = match span.base {
            Base::FirstParent => self.repo.commit(span.head)?.parents.last().copied(),
            _ => Some(span.head),
        };
        match tip.zip(self.base_of(span)?) {
            Some((tip, base))
                if is_code && self.rules()?.lessons.iter().any(Lesson::has_obligations) =>
            {
                self.repo.deepen_to_merge_base(&self.remote, tip, base)
            }
            _ => Ok(()),
        }
    }

    /// The lessons that code is judged by: the remote's, whatever branches the checkout has.
    pub(super) fn rules(&self) -> Result<Rules<'_>> {
        let tip = self.repo.commit_named(&LedgerNames::of(&self.repo).tracking())?;
        Rules::of(&self.repo, Ledger::at(&self.repo, tip)?)
    }

    /// `None` if the event is about no change.
    pub(super) fn span(&self) -> Result<Option<Span>> {
        let (head, base, branch, target) = match &self.event.trigger {
            Trigger::PullRequest { base_branch, head_branch, head, merge, .. } => {
                let (head, base) = if self.repo.resolve("HEAD")? == Some(*head) {
                    (*head, Base::MergeBaseWith(base_branch.clone()))
                } else {
                    (*merge, Base::FirstParent)
                };
                (head, base, Some(head_branch), base_branch)
            }
            Trigger::Push { branch, before, after } => {
                // A side branch answers for all that it adds. Judged push by push, it would turn
                // green with whatever came after a push that was refused.
                let base = match self.trunk_of(branch).filter(|trunk| trunk != branch) {
                    Some(trunk) => Base::MergeBaseWith(trunk),
                    None => Base::Replaced(*before),
                };
                (*after, base, Some(branch), branch)
            }
            Trigger::MergeGroup { base_branch, base, head } => {
                (*head, Base::Commit(*base), None, base_branch)
            }
            Trigger::WholeTree { .. } | Trigger::NoChange => return Ok(None),
        };
        Ok(Some(Span { head, base, branch: branch.cloned(), target: target.clone() }))
    }

    /// The commit that a span starts from; `None` if it starts from nothing.
    pub(super) fn base_of(&self, span: &Span) -> Result<Option<Oid>> {
        match &span.base {
            Base::Commit(base) => Ok(Some(*base)),
            Base::Replaced(before) => Ok(before.filter(|before| self.repo.has_object(*before))),
            Base::MergeBaseWith(branch) => self.repo.merge_base(span.head, self.tip_of(branch)?),
            Base::FirstParent => match self.repo.commit(span.head)?.parents[..] {
                [base, _] => Ok(Some(base)),
                _ => Err(Error::new(
                    Code::InvalidInput,
                    format!("{} is not the test merge of an open pull request", span.head),
                )
                .hint("run the Action when a pull request is opened, reopened or pushed to.")),
            },
        }
    }

    pub(super) fn change(&self, span: &Span) -> Result<CodeChange> {
        Ok(CodeChange {
            head: span.head,
            bases: Vec::from_iter(self.base_of(span)?),
            branch: span.branch.clone(),
            targets: vec![span.target.clone()],
        })
    }

    /// Fetches, in one connection, the commits and branches that are not here.
    fn fetch_tips(&self, span: Option<&Span>) -> Result<()> {
        let mut branches: Vec<&String> = self.event.default_branch.iter().collect();
        let mut wants = Vec::new();
        if let Some(span) = span {
            wants.push(span.head.to_string());
            match &span.base {
                Base::Commit(base) => wants.push(base.to_string()),
                Base::MergeBaseWith(branch) => branches.push(branch),
                Base::Replaced(_) | Base::FirstParent => {}
            }
        }
        branches.dedup();
        for branch in branches {
            if self.repo.resolve(&self.tracking(branch))?.is_none() {
                wants.push(format!("+refs/heads/{branch}:{}", self.tracking(branch)));
            }
        }
        if wants.is_empty() { Ok(()) } else { self.repo.fetch_tips(&self.remote, &wants) }
    }

    /// The branch that `branch` is in the end merged into.
    fn trunk_of(&self, branch: &str) -> Option<String> {
        let names = LedgerNames::of(&self.repo);
        if names.holds_lessons(branch) {
            Some(names.branch)
        } else {
            self.event.default_branch.clone()
        }
    }

    fn tip_of(&self, branch: &str) -> Result<Oid> {
        self.repo.commit_named(&self.tracking(branch))
    }

    fn tracking(&self, branch: &str) -> String {
        format!("refs/remotes/{}/{branch}", self.remote)
    }
}
