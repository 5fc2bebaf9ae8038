//! Choosing the remote that shares the ledger, and having `git fetch` bring it.

use super::Steps;
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::ledger::{Ledger, LedgerNames};
use crate::sync;
use crate::warning::Warning;

/// What `git fetch` and `git pull` take from a remote that has no refspec, as in a bare clone.
const IMPLIED_REFSPEC: &str = "HEAD";

/// Settles which remote shares the ledger, and returns a handle that knows. Left open, a clone
/// would start a second ledger beside the team's, or follow a fork's, which nobody updates.
pub fn choose(repo: &Repo, steps: &mut Steps) -> Result<Repo> {
    let key = LedgerNames::REMOTE_SETTING;
    let chosen = if repo.has_remote(LedgerNames::DEFAULT_REMOTE) {
        upstream_of_fork(repo, steps)?
    } else {
        in_place_of_origin(repo)?
    };
    let Some(remote) = chosen else { return Ok(repo.clone()) };
    let action = format!("share the lessons through {remote}, by setting {key}");
    steps.take(action, None, || repo.set_config(key, &remote))?;
    repo.with_config(vec![(key.into(), remote)])
}

/// `upstream`, if its ledger has all that `origin`'s and this clone's have. A fork with lessons of
/// its own may be a project of its own, so that choice is the user's.
fn upstream_of_fork(repo: &Repo, steps: &mut Steps) -> Result<Option<String>> {
    let Some(upstream) = sync::unchosen_upstream(repo) else { return Ok(None) };
    let teams = sync::look_at_ledger(repo, &upstream, !steps.dry_run)?;
    let is_other_branch = |tip| Ledger::at(repo, tip).is_err_and(|it| it.code == Code::NoLedger);
    let Some(teams) = teams.filter(|tip| !is_other_branch(*tip)) else { return Ok(None) };
    let names = LedgerNames::of(repo);
    let ours = [sync::look_at_ledger(repo, &names, !steps.dry_run)?, repo.resolve(&names.local())?];
    if ours.into_iter().flatten().all(|tip| matches!(repo.is_ancestor(tip, teams), Ok(true))) {
        return Ok(Some(upstream.remote));
    }
    steps.warnings.push(Warning::UpstreamHasLedger);
    Ok(None)
}

fn in_place_of_origin(repo: &Repo) -> Result<Option<String>> {
    let (key, remotes) = (LedgerNames::REMOTE_SETTING, repo.remotes());
    let found = LedgerNames::of(repo).remote;
    match remotes.as_slice() {
        _ if repo.config(key).is_some() => Ok(None),
        [] | [_] => Ok(remotes.first().cloned()),
        _ if remotes.contains(&found) => Ok(Some(found)),
        _ => {
            let message =
                format!("cannot tell which remote shares the lessons: {}", remotes.join(" or "));
            Err(Error::new(Code::Usage, message)
                .hint(format!("name it with `git config {key} NAME`, then run this again.")))
        }
    }
}

pub(super) fn add_refspecs(repo: &Repo, names: &LedgerNames, steps: &mut Steps) -> Result<()> {
    let (remote, key) = (&names.remote, fetch_key(names));
    if repo.fetch_refspecs(remote).is_empty() {
        let action = format!("have `git fetch` go on bringing the default branch from {remote}");
        steps.take(action, None, || repo.add_config(&key, IMPLIED_REFSPEC))?;
    }
    for (what, refspec, is_fetched) in [
        ("proofs", names.notes_refspec(), fetches_proofs(repo, names)),
        ("lessons", names.branch_refspec(), fetches_lessons(repo, names)),
    ] {
        if !is_fetched {
            let action = format!("have `git fetch` bring {what} from {remote}");
            steps.take(action, None, || repo.add_config(&key, &refspec))?;
        }
    }
    Ok(())
}

pub(super) fn remove_refspecs(repo: &Repo, names: &LedgerNames, steps: &mut Steps) -> Result<()> {
    let key = fetch_key(names);
    let mut left = repo.config_all(&key);
    for (what, refspec) in [("proofs", names.notes_refspec()), ("lessons", names.branch_refspec())]
    {
        if left.contains(&refspec) {
            left.retain(|other| *other != refspec);
            steps.take(format!("stop fetching {what} from {}", names.remote), None, || {
                if left == [IMPLIED_REFSPEC] {
                    repo.unset_config(&key)
                } else {
                    repo.remove_config(&key, &refspec)
                }
            })?;
        }
    }
    Ok(())
}

/// Whether a plain `git fetch` brings the remote's proofs.
pub fn fetches_proofs(repo: &Repo, names: &LedgerNames) -> bool {
    repo.config_all(&fetch_key(names)).contains(&names.notes_refspec())
}

/// Whether it brings the ledger, which it does not in a single-branch clone.
pub fn fetches_lessons(repo: &Repo, names: &LedgerNames) -> bool {
    repo.fetch_refspecs(&names.remote).iter().any(|refspec| refspec.reads(&names.local()))
}

fn fetch_key(names: &LedgerNames) -> String {
    format!("remote.{}.fetch", names.remote)
}
