//! `init` and its undoing.

use std::collections::BTreeSet;

use super::{Steps, hook_managers, program, remote, scaffold, seed};
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::ledger::{Ledger, LedgerEdit, LedgerNames};
use crate::proof::{Runs, has_asked_for_proofs, mark_asked_for_proofs};
use crate::sync::{self, RUN_SETTING};
use crate::warning::Warning;

pub struct InitOptions {
    pub hook: bool,
    pub seed: seed::SeedRequest,
    pub scaffold: bool,
}

pub fn install(repo: &Repo, options: &InitOptions, steps: &mut Steps) -> Result<()> {
    let names = LedgerNames::of(repo);
    let is_new_ledger = ledger(repo, &names, steps)?;
    seed::install(repo, &options.seed, is_new_ledger, steps)?;
    if options.scaffold {
        scaffold::install(repo, steps)?;
    }
    if repo.has_remote(&names.remote) {
        remote::add_refspecs(repo, &names, steps)?;
        // If the remote is out of reach, the next sync asks again.
        if !steps.dry_run
            && let Ok(Some(branch)) = sync::learn_default_branch(repo)
        {
            let action = format!("note that {branch} is the default branch of {}", names.remote);
            steps.take(action, None, || Ok(()))?;
        }
    }
    if repo.config(RUN_SETTING).is_none() && repo.config_bool(RUN_SETTING).is_none() {
        let action =
            format!("have a push run the trusted checks that it needs, by setting {RUN_SETTING}");
        steps.take(action, None, || repo.set_config(RUN_SETTING, "true"))?;
    }
    program::add_alias(repo, steps)?;
    if options.hook {
        hook_managers::install(repo, steps)?;
        steps.warnings.extend(hook_managers::bypass(repo));
    }
    Ok(())
}

/// Removes what [`install`] wired in. The lessons and their proofs stay.
pub fn uninstall(repo: &Repo, steps: &mut Steps) -> Result<()> {
    let names = LedgerNames::of(repo);
    program::remove_alias(repo, steps)?;
    hook_managers::uninstall(repo, steps)?;
    super::semantic::turn_off(repo, steps)?;
    super::journal::turn_off(repo, steps)?;
    super::man_page::uninstall(repo, steps)?;
    if repo.local_config(RUN_SETTING)?.as_deref() == Some("true") {
        steps.take(format!("unset {RUN_SETTING}"), None, || repo.unset_config(RUN_SETTING))?;
    }
    remote::remove_refspecs(repo, &names, steps)
}

/// Warns of the files that an uninstall changes for the whole team, once they are committed.
pub fn warn_of_tracked(repo: &Repo, steps: &mut Steps) -> Result<()> {
    let head = repo.head_tree()?;
    let mut tracked = BTreeSet::new();
    for path in steps.steps.iter().filter_map(|step| step.path.as_ref()) {
        if let Ok(name) = repo.path_from_root(&path.to_string_lossy())
            && repo.file_in(head, &name)?.is_some()
        {
            tracked.insert(name);
        }
    }
    steps.warnings.extend(tracked.into_iter().map(Warning::UnwiresTeam));
    Ok(())
}

/// Returns whether the ledger is a new one.
fn ledger(repo: &Repo, names: &LedgerNames, steps: &mut Steps) -> Result<bool> {
    let exists = || {
        Ok::<_, Error>(repo.resolve(&names.local())?.or(repo.resolve(&names.tracking())?).is_some())
    };
    let remote = &names.remote;
    // A bare clone has the ledger as a branch of its own, which says nothing of the proofs.
    let is_known = exists()? && has_asked_for_proofs(repo)? && remote::fetches_proofs(repo, names);
    let must_ask = repo.has_remote(remote) && !is_known;
    if must_ask {
        let action = format!("look for the team's lessons and proofs on {remote}");
        match steps.take(action, None, || sync::fetch(repo).map(drop)) {
            Err(error) => steps.warnings.push(Warning::Unreachable(error)),
            Ok(()) if steps.dry_run => {}
            Ok(()) => {
                let is_long = sync::has_long_history(repo)?;
                steps.warnings.extend(is_long.then_some(Warning::LongProofHistory));
                // The first hook then finds the runs indexed. If not, it meets the same error.
                let _ = Runs::open(repo);
            }
        }
    }
    if exists()? {
        // Fails if the branch is something else, which must never be written to.
        return match Ledger::open(repo) {
            // A partial clone that has yet to fetch.
            Err(error) if must_ask && error.code == Code::Incomplete => Ok(false),
            opened => opened.map(|_| false),
        };
    }
    let proviso = if must_ask && steps.dry_run { ", if there is none" } else { "" };
    steps.take(
        format!("start the ledger on the branch `{}`{proviso}", names.branch),
        None,
        || {
            LedgerEdit::start_ledger(repo)?;
            mark_asked_for_proofs(repo)
        },
    )?;
    Ok(true)
}
