//! `init` and its undoing.

use super::{Steps, pre_push, scaffold, seed};
use crate::error::Result;
use crate::git::Repo;
use crate::ledger::{Edit, Ledger, Names};
use crate::proof::mark_asked_for_proofs;

pub struct Options {
    pub hook: bool,
    pub seed: seed::Request,
    pub scaffold: bool,
}

pub fn install(repo: &Repo, options: &Options, steps: &mut Steps) -> Result<()> {
    let names = Names::of(repo);
    let is_new_ledger = ledger(repo, &names, steps)?;
    seed::install(repo, &options.seed, is_new_ledger, steps)?;
    if options.scaffold {
        scaffold::install(repo, steps)?;
    }
    if repo.has_remote(&names.remote) && !fetches_proofs(repo, &names) {
        let action = format!("have `git fetch` bring proofs from {}", names.remote);
        steps.take(action, None, || repo.add_config(&fetch_key(&names), &names.notes_refspec()))?;
    }
    if options.hook {
        pre_push::install(repo, steps)?;
    }
    Ok(())
}

/// Removes what [`install`] wired in. The lessons and their proofs stay.
pub fn uninstall(repo: &Repo, steps: &mut Steps) -> Result<()> {
    let names = Names::of(repo);
    pre_push::uninstall(repo, steps)?;
    super::semantic::turn_off(repo, steps)?;
    super::journal::turn_off(repo, steps)?;
    if fetches_proofs(repo, &names) {
        let action = format!("stop fetching proofs from {}", names.remote);
        steps.take(action, None, || {
            repo.remove_config(&fetch_key(&names), &names.notes_refspec())
        })?;
    }
    Ok(())
}

/// Returns whether the ledger is a new one.
fn ledger(repo: &Repo, names: &Names, steps: &mut Steps) -> Result<bool> {
    if repo.resolve(&names.local())?.or(repo.resolve(&names.tracking())?).is_some() {
        // Fails if the branch is something else, which must never be written to.
        return Ledger::open(repo).map(|_| false);
    }
    steps.take(format!("start the ledger on the branch `{}`", names.branch), None, || {
        Edit::start_ledger(repo)?;
        mark_asked_for_proofs(repo)
    })?;
    Ok(true)
}

/// Whether a plain `git fetch` brings the remote's proofs.
pub fn fetches_proofs(repo: &Repo, names: &Names) -> bool {
    repo.config_all(&fetch_key(names)).contains(&names.notes_refspec())
}

fn fetch_key(names: &Names) -> String {
    format!("remote.{}.fetch", names.remote)
}
