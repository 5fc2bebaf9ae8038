//! Whether the remote has ever been asked for proofs.
//!
//! A plain clone brings the lessons but not the notes. Until it has asked, "no proof" cannot be
//! told from "not fetched".

use std::fs;
use std::path::PathBuf;

use crate::error::{Code, Context, Result};
use crate::git::Repo;
use crate::ledger::LedgerNames;

pub fn has_asked_for_proofs(repo: &Repo) -> Result<bool> {
    let names = LedgerNames::of(repo);
    if repo.resolve(&names.tracking())?.is_none()
        || repo.resolve(&names.tracking_notes())?.is_some()
    {
        return Ok(true);
    }
    match fs::read_to_string(marker(repo)) {
        Ok(remote) => Ok(remote == names.remote),
        // Notes that we did not write were fetched by hand.
        Err(_) => Ok(repo.resolve(LedgerNames::NOTES)?.is_some()),
    }
}

/// Remembers that the remote answered, even if it had no proofs, or that the ledger began here.
pub fn mark_asked_for_proofs(repo: &Repo) -> Result<()> {
    mark(repo, &LedgerNames::of(repo).remote)
}

/// Keeps a run of our own from passing for an answer from the remote.
pub(super) fn before_first_run(repo: &Repo) -> Result<()> {
    if has_asked_for_proofs(repo)? { Ok(()) } else { mark(repo, "") }
}

fn mark(repo: &Repo, remote: &str) -> Result<()> {
    let path = marker(repo);
    fs::create_dir_all(repo.state_dir())
        .and_then(|()| fs::write(&path, remote))
        .context(Code::Io, format_args!("cannot write {}", path.display()))
}

fn marker(repo: &Repo) -> PathBuf {
    repo.state_dir().join("proofs-asked-of")
}
