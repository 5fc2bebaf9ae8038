//! Where a repository stands, and the one thing to do next. Nothing is run, and no remote asked.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::cache::Catalog;
use crate::error::{Code, Result};
use crate::git::Repo;
use crate::import::unrecorded_fix;
use crate::ledger::{Ledger, LedgerNames, Tips};
use crate::lesson::Lesson;
use crate::proof::has_asked_for_proofs;
use crate::setup::{Steps, hook_managers};
use crate::text::{clip, count};
use crate::verdict::{Assessment, State, Subject, assess};

#[derive(Serialize)]
pub struct Overview {
    pub stage: SetupStage,
    /// How many lessons are in each state, on the work tree.
    pub states: BTreeMap<State, usize>,
    /// How many of them came with the tool.
    pub starters: usize,
    /// `None` if nothing needs doing.
    pub next: Option<NextStep>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SetupStage {
    NoRepository,
    NoLedger,
    HasLedger,
}

#[derive(Serialize)]
pub struct NextStep {
    /// A sentence.
    pub why: String,
    pub command: String,
}

impl Overview {
    pub fn of(repo: Result<Repo>) -> Result<Self> {
        let before = |stage, why: &str, command| Self {
            stage,
            states: BTreeMap::new(),
            starters: 0,
            next: step(why, command),
        };
        let repo = match repo {
            Err(error) if error.code == Code::NotARepository => {
                let why = "Go into a repository, or watch the whole story in a made-up one.";
                return Ok(before(SetupStage::NoRepository, why, "demo"));
            }
            opened => opened?,
        };
        let tips = Tips::read(&repo)?;
        if tips.local.or(tips.remote).is_none() {
            let why = "Set it up; with --dry-run, this only shows what it would do.";
            return Ok(before(SetupStage::NoLedger, why, "init"));
        }
        let ledger = Ledger::open(&repo)?;
        let catalog = Catalog::open(&ledger)?;
        let (lessons, broken) = (catalog.all()?, catalog.broken()?.len());
        drop(catalog);
        let found = assess(&repo, &ledger, &lessons, &Subject::here(&repo)?)?;

        let mut states = BTreeMap::new();
        found.iter().for_each(|found| *states.entry(found.state).or_default() += 1);
        let in_order_of_need: [&dyn Fn() -> Result<Option<NextStep>>; _] = [
            &|| joining(&repo, tips, broken),
            &|| Ok(proving(&found)),
            &|| recording(&repo, &lessons),
            &|| sharing(&repo, &ledger, tips),
            &|| gating(&repo),
        ];
        Ok(Self {
            stage: SetupStage::HasLedger,
            states,
            starters: lessons.iter().filter(|lesson| lesson.is_seed()).count(),
            next: in_order_of_need.iter().find_map(|ask| ask().transpose()).transpose()?,
        })
    }
}

/// Until these are seen to, no state can be believed.
fn joining(repo: &Repo, tips: Tips, broken: usize) -> Result<Option<NextStep>> {
    Ok(if !has_asked_for_proofs(repo)? {
        step("This clone has the team's lessons, but not yet their proofs.", "init")
    } else if tips.is_rewritten(repo)? {
        step("The remote's ledger was rewritten.", "sync")
    } else if broken > 0 {
        step(format!("{} cannot be read.", count(broken, "lesson file")), "lint")
    } else {
        None
    })
}

/// A check that fails, and never passed, is for whoever has the work that it needs.
fn proving(found: &[Assessment]) -> Option<NextStep> {
    let first = |state| {
        let found = found.iter().find(|it| it.state == state && it.first_proof_hint().is_none());
        found.map(|found| &found.located.lesson.id)
    };
    if let Some(id) = first(State::Failing) {
        return step(format!("See why the check of {id} fails."), &format!("verify {id}"));
    }
    if let Some(id) = first(State::Orphaned) {
        return step(format!("Some of the code that {id} governs is gone."), "drift");
    }
    let is_due = |found: &&Assessment| {
        matches!(found.state, State::Stale | State::Expired | State::Unverified)
            && found.located.lesson.check.is_some()
    };
    let due = found.iter().filter(is_due).count();
    step(format!("Prove {} on the code as it is now.", count(due, "lesson")), "reverify")
        .filter(|_| due > 0)
}

fn recording(repo: &Repo, lessons: &[Lesson]) -> Result<Option<NextStep>> {
    Ok(if let Some(fix) = unrecorded_fix(repo, lessons)? {
        let why = format!("The last commit, \"{}\", looks like a fix.", clip(fix.subject(), 60));
        step(why, "record --from-commit HEAD")
    } else if lessons.iter().all(Lesson::is_seed) {
        step("Write down a mistake that the team must not repeat.", "record")
    } else {
        None
    })
}

fn sharing(repo: &Repo, ledger: &Ledger, tips: Tips) -> Result<Option<NextStep>> {
    let remote = LedgerNames::of(repo).remote;
    Ok(if ledger.has_unproposed_drafts() {
        step("Ask the team to review your drafts.", "propose")
    } else if !ledger.takes_drafts()
        && repo.has_remote(&remote)
        && tips.unpublished(repo)?.is_some()
    {
        step(format!("This clone has changes to the lessons that {remote} lacks."), "sync")
    } else {
        None
    })
}

/// Last, since a clone may have chosen to go without the hook.
fn gating(repo: &Repo) -> Result<Option<NextStep>> {
    let mut missing = Steps::new(true);
    if repo.has_work_tree() {
        hook_managers::install(repo, &mut missing)?;
    }
    let why = "The pre-push hook is missing, or out of date.";
    Ok(step(why, "init").filter(|_| !missing.steps.is_empty()))
}

fn step(why: impl Into<String>, command: &str) -> Option<NextStep> {
    Some(NextStep { why: why.into(), command: format!("git lessons {command}") })
}
