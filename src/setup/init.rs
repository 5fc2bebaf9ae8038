//! `init` and its undoing.

use std::collections::BTreeSet;

use super::{Steps, hook_managers, scaffold, seed};
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::ledger::{Ledger, LedgerEdit, LedgerNames};
use crate::proof::{has_asked_for_proofs, mark_asked_for_proofs};
use crate::sync;
use crate::warning::Warning;

pub struct InitOptions {
    pub hook: bool,
    pub seed: seed::SeedRequest,
    pub scaffold: bool,
}

/// Settles which remote shares the ledger in a clone that has no `origin`, and returns a handle
/// that knows. Left open, it would start a second ledger beside the team's.
pub fn choose_remote(repo: &Repo, steps: &mut Steps) -> Result<Repo> {
    let (key, remotes) = (LedgerNames::REMOTE_SETTING, repo.remotes());
    if repo.config(key).is_some()
        || repo.has_remote(LedgerNames::DEFAULT_REMOTE)
        || remotes.is_empty()
    {
        return Ok(repo.clone());
    }
    let found = LedgerNames::of(repo).remote;
    let remote = match remotes.as_slice() {
        [only] => only.clone(),
        _ if remotes.contains(&found) => found,
        _ => {
            let message =
                format!("cannot tell which remote shares the lessons: {}", remotes.join(" or "));
            return Err(Error::new(Code::Usage, message)
                .hint(format!("name it with `git config {key} NAME`, then run this again.")));
        }
    };
    let action = format!("share the lessons through {remote}, by setting {key}");
    steps.take(action, None, || repo.set_config(key, &remote))?;
    repo.with_config(vec![(key.into(), remote)])
}

pub fn install(repo: &Repo, options: &InitOptions, steps: &mut Steps) -> Result<()> {
    let names = LedgerNames::of(repo);
    let is_new_ledger = ledger(repo, &names, steps)?;
    seed::install(repo, &options.seed, is_new_ledger, steps)?;
    if options.scaffold {
        scaffold::install(repo, steps)?;
    }
    if repo.has_remote(&names.remote) && !fetches_proofs(repo, &names) {
        let action = format!("have `git fetch` bring proofs from {}", names.remote);
        steps.take(action, None, || repo.add_config(&fetch_key(&names), &names.notes_refspec()))?;
    }
    if repo.has_remote(&names.remote) && !fetches_lessons(repo, &names) {
        let action = format!("have `git fetch` bring lessons from {}", names.remote);
        steps
            .take(action, None, || repo.add_config(&fetch_key(&names), &names.branch_refspec()))?;
    }
    if options.hook {
        hook_managers::install(repo, steps)?;
    }
    Ok(())
}

/// Removes what [`install`] wired in. The lessons and their proofs stay.
pub fn uninstall(repo: &Repo, steps: &mut Steps) -> Result<()> {
    let names = LedgerNames::of(repo);
    hook_managers::uninstall(repo, steps)?;
    super::semantic::turn_off(repo, steps)?;
    super::journal::turn_off(repo, steps)?;
    for (what, refspec) in [("proofs", names.notes_refspec()), ("lessons", names.branch_refspec())]
    {
        if repo.config_all(&fetch_key(&names)).contains(&refspec) {
            let action = format!("stop fetching {what} from {}", names.remote);
            steps.take(action, None, || repo.remove_config(&fetch_key(&names), &refspec))?;
        }
    }
    Ok(())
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
    let must_ask = repo.has_remote(remote) && !(exists()? && has_asked_for_proofs(repo)?);
    if must_ask {
        let action = format!("look for the team's lessons and proofs on {remote}");
        if let Err(error) = steps.take(action, None, || sync::fetch(repo).map(drop)) {
            steps.warnings.push(Warning::Unreachable(error));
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

/// Whether a plain `git fetch` brings the remote's proofs.
pub fn fetches_proofs(repo: &Repo, names: &LedgerNames) -> bool {
    repo.config_all(&fetch_key(names)).contains(&names.notes_refspec())
}

/// Whether it brings the ledger, which it does not in a single-branch clone.
fn fetches_lessons(repo: &Repo, names: &LedgerNames) -> bool {
    let covers = |refspec: &String| {
        let source = refspec.trim_start_matches('+').split(':').next().unwrap_or_default();
        source
            .strip_suffix('*')
            .map_or(source == names.local(), |stem| names.local().starts_with(stem))
    };
    repo.config_all(&fetch_key(names)).iter().any(covers)
}

fn fetch_key(names: &LedgerNames) -> String {
    format!("remote.{}.fetch", names.remote)
}
