//! What there is to know of a remote besides its ledger: its default branch, and whether it is a
//! fork of the team's.

use crate::error::Result;
use crate::git::{Oid, Repo};
use crate::ledger::LedgerNames;

/// What a fork's clone calls the repository that it was forked from, by convention.
const UPSTREAM: &str = "upstream";

/// Asks the remote for its default branch, unless that is known, and returns what it learned.
/// Only `git clone` notes it, and which lessons are in force depends on it.
pub fn learn_default_branch(repo: &Repo) -> Result<Option<String>> {
    let names = LedgerNames::of(repo);
    let head = names.tracking_of("HEAD");
    if repo.resolve(&head)?.is_some() {
        return Ok(None);
    }
    let branch = repo.remote_head(&names.remote)?.filter(|branch| !names.holds_lessons(branch));
    match branch {
        Some(branch) if repo.resolve(&names.tracking_of(&branch))?.is_some() => {
            repo.set_symbolic_ref(&head, &names.tracking_of(&branch)).map(|()| Some(branch))
        }
        _ => Ok(None),
    }
}

/// The ledger's names on [`UPSTREAM`], if there is such a remote and nobody has chosen another.
pub fn unchosen_upstream(repo: &Repo) -> Option<LedgerNames> {
    let names = LedgerNames::of(repo);
    let is_open = repo.config(LedgerNames::REMOTE_SETTING).is_none() && names.remote != UPSTREAM;
    (is_open && repo.has_remote(UPSTREAM)).then(|| LedgerNames { remote: UPSTREAM.into(), ..names })
}

/// Fetches just the ledger's branch, and returns its tip. A remote that is out of reach counts as
/// it was last seen.
pub fn look_at_ledger(repo: &Repo, names: &LedgerNames, may_fetch: bool) -> Result<Option<Oid>> {
    if may_fetch {
        let _ = repo.fetch(&names.remote, &[format!("+{}:{}", names.local(), names.tracking())]);
    }
    repo.resolve(&names.tracking())
}

/// Whether the ledger would be the remote's first branch, which a forge makes the default one.
pub(super) fn is_empty(repo: &Repo) -> Result<bool> {
    let names = LedgerNames::of(repo);
    Ok(repo.resolve(&names.tracking())?.is_none()
        && repo.remote_refs(&names.remote, &["refs/heads/*"])?.is_empty())
}
