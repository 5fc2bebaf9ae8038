//! Whether an agent may finish: the verdict on all that it did to a work tree, committed or not.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::change::CodeChange;
use super::checking::{Checking, Occasion, Supervisor, hook_budget};
use super::rules::Rules;
use crate::error::Result;
use crate::finding::{Finding, FindingKind};
use crate::git::{Oid, Repo};
use crate::ledger::LedgerNames;
use crate::lesson::Lesson;
use crate::proof::{Attempt, CheckResult};

/// With checks that take twice as long as they did, the hook still ends within its timeout.
const MOST_BUDGET: Duration = Duration::from_secs(240);
const BRANCHES_REMEMBERED: usize = 100;

/// What there was before an agent began, which is none of its doing. Each is a commit's id.
#[derive(Clone, Serialize, Deserialize)]
pub struct WorkStart {
    head: Option<String>,
    /// The work tree, on top of `head`.
    uncommitted: Option<String>,
    branches: Vec<String>,
}

#[derive(Default)]
pub struct FinishVerdict {
    /// What the agent must mend.
    pub broken: Vec<Finding>,
    /// What would stop a push, but is not known to be broken, or is for a person to settle.
    pub unsettled: Vec<Finding>,
    pub runs: Vec<Attempt>,
}

impl WorkStart {
    /// For when the agent has done nothing yet.
    pub fn here(repo: &Repo) -> Result<Self> {
        let uncommitted = repo.commit_work_tree(repo.work_tree_as_tree()?)?;
        Ok(Self { uncommitted: Some(uncommitted.to_string()), ..Self::at_head(repo)? })
    }

    /// For when it may have: whatever is not committed counts as its work.
    pub fn at_head(repo: &Repo) -> Result<Self> {
        Ok(Self {
            head: repo.resolve("HEAD")?.map(|head| head.to_string()),
            uncommitted: None,
            branches: repo.latest_branch_tips(BRANCHES_REMEMBERED)?,
        })
    }

    /// Judges the change from here to `tree`, which holds the work tree. Trusted checks run there.
    pub fn verdict_on(&self, repo: &Repo, tree: Oid) -> Result<FinishVerdict> {
        let change = self.change_to(repo, tree)?;
        if change.base_trees(repo)?.contains(&tree) {
            return Ok(FinishVerdict::default());
        }
        let budget = hook_budget(repo)?.min(MOST_BUDGET);
        let occasion = Occasion::Finish { budget };
        let mut checking = Checking { occasion, timeout: 2 * budget, supervisor: &mut Unattended };
        let verdict = Rules::in_force(repo)?.gate(&change, Some(&mut checking))?;
        let blocking = verdict.findings.into_iter().filter(|finding| finding.blocking);
        let explained = blocking.map(|finding| with_cause(finding, &verdict.runs));
        let (broken, unsettled) = explained.partition(is_agents_to_mend);
        Ok(FinishVerdict { broken, unsettled, runs: verdict.runs })
    }

    /// Work that it pulled, or a branch that it switched to, is not its change.
    fn change_to(&self, repo: &Repo, tree: Oid) -> Result<CodeChange> {
        let head = repo.commit_work_tree(tree)?;
        let still_here = |id: &String| id.parse().ok().filter(|id| repo.has_object(*id));
        let started_on = self.head.as_ref().and_then(still_here);
        let remote = LedgerNames::of(repo);
        let pulled = match repo.default_branch(&remote.remote)? {
            Some(branch) => repo.resolve(&remote.tracking_of(&branch))?,
            None => None,
        };
        let branches = self.branches.iter().filter_map(still_here);
        let known: Vec<Oid> = branches.chain(started_on).chain(pulled).collect();
        let mut bases = repo.boundary(head, &known, None)?.unwrap_or_default();
        if started_on.map_or(Ok(true), |start| repo.is_ancestor(start, head))? {
            bases.extend(self.uncommitted.as_ref().and_then(still_here));
        }
        let branch = Some(repo.head_name()?);
        Ok(CodeChange { head, bases: repo.independent(bases)?, branch, targets: Vec::new() })
    }
}

/// Sent back over a check that nobody has trusted, an agent would learn to trust it itself. An
/// acknowledgement needs a commit, which it may not have been asked to make.
fn is_agents_to_mend(finding: &Finding) -> bool {
    use FindingKind::{Failing, Orphaned, Renamed, Together};
    finding.is_hit() || matches!(finding.kind, Failing | Orphaned | Renamed | Together)
}

/// Says why a check that was started gave no answer.
fn with_cause(finding: Finding, runs: &[Attempt]) -> Finding {
    let run =
        runs.iter().find(|run| finding.check.is_some() && finding.lesson.as_ref() == Some(&run.id));
    match run.map(|run| &run.verdict) {
        Some(CheckResult::Error { error }) => finding.hint(format!("{error}.")),
        Some(CheckResult::Pass { .. } | CheckResult::Fail { .. }) | None => finding,
    }
}

/// Nobody is there to consent, or to watch.
struct Unattended;

impl Supervisor for Unattended {
    fn consents(&mut self, _: &[&Lesson], _: bool) -> Result<bool> {
        Ok(false)
    }

    fn trusts_all(&self) -> bool {
        false
    }

    fn starting(&mut self, _: &str, _: &str, _: usize, _: usize) {}
}
