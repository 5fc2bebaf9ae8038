//! The verdict on a push. Before it stops one, it asks the remote: a teammate may have the proof.

use std::time::{Duration, Instant};

use serde::Serialize;

use super::fetch::fetch;
use crate::error::{Code, Result};
use crate::git::Repo;
use crate::ledger::LedgerNames;
use crate::verdict::{
    Checking, CodeChange, Occasion, Push, Remedy, Rules, Supervisor, Verdict, hook_budget,
};
use crate::warning::Warning;

pub const RUN_SETTING: &str = "lessons.runOnPush";

#[derive(Default, Serialize)]
pub struct PushVerdict {
    pub branches: Vec<BranchVerdict>,
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

#[derive(Serialize)]
pub struct BranchVerdict {
    pub branch: String,
    #[serde(flatten)]
    pub verdict: Verdict,
    #[serde(skip)]
    pub remedy: Option<Remedy>,
}

impl PushVerdict {
    pub fn blocks(&self) -> bool {
        self.branches.iter().any(|branch| branch.verdict.blocks())
    }

    fn of(repo: &Repo, changes: &[CodeChange], mut checking: Option<Checking<'_>>) -> Result<Self> {
        if changes.is_empty() {
            return Ok(Self::default());
        }
        let rules = Rules::in_force(repo)?;
        let mut branches = Vec::new();
        for change in changes {
            let started = Instant::now();
            let verdict = rules.gate(change, checking.as_mut())?;
            if let Some(Checking { occasion: Occasion::Hook { budget }, .. }) = &mut checking {
                *budget = budget.saturating_sub(started.elapsed());
            }
            let remedy = rules.remedy(change, &verdict)?;
            branches.push(BranchVerdict { branch: change.targets.concat(), verdict, remedy });
        }
        Ok(Self { branches, warnings: rules.warnings })
    }
}

pub fn judge_push(
    repo: &Repo,
    push: &Push,
    supervisor: &mut dyn Supervisor,
) -> Result<PushVerdict> {
    let changes = push.changes(repo)?;
    let on_record = PushVerdict::of(repo, &changes, None);
    let (would_stop, awaits_checks) = match &on_record {
        Ok(it) => (it.blocks(), it.branches.iter().any(|branch| branch.verdict.awaits_checks())),
        Err(error) => {
            let may_be_mended = matches!(
                error.code,
                Code::NotSynced | Code::NoLedger | Code::Incomplete | Code::InvalidLesson
            );
            (may_be_mended, false)
        }
    };
    let mut warnings = Vec::new();
    let is_news = would_stop && ask_remote(repo, push, &mut warnings);
    let budget = if is_news || awaits_checks { budget(repo)? } else { None };
    // A check that hangs, or has become much slower, must not hold git's connection for long.
    let checking = budget.map(|budget| Checking {
        occasion: Occasion::Hook { budget },
        timeout: 2 * budget,
        supervisor,
    });
    let mut verdict = if is_news || checking.is_some() {
        PushVerdict::of(repo, &changes, checking)?
    } else {
        on_record?
    };
    verdict.warnings.extend(warnings);
    Ok(verdict)
}

/// How long the hook may spend on checks; `None` if it runs none.
fn budget(repo: &Repo) -> Result<Option<Duration>> {
    (repo.config_bool(RUN_SETTING) == Some(true)).then(|| hook_budget(repo)).transpose()
}

/// Fetches the ledger and its proofs, and returns whether it did. A failure is only a warning.
fn ask_remote(repo: &Repo, push: &Push, warnings: &mut Vec<Warning>) -> bool {
    let names = LedgerNames::of(repo);
    // Moving the tracking ref would cost a `--force-with-lease` of the ledger its lease.
    let carries_ledger = push.updates.iter().any(|update| update.remote_ref == names.local());
    if carries_ledger || !repo.has_remote(&names.remote) {
        return false;
    }
    let fetched = fetch(repo);
    warnings.extend(
        fetched
            .as_ref()
            .map_or_else(|error| Some(Warning::Skipped(error.clone())), |it| it.warning()),
    );
    fetched.is_ok()
}
