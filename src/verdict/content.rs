//! Fetching the code that a partial clone lacks to judge a change.

use super::change::CodeChange;
use crate::error::{Code, Result};
use crate::git::{Mode, Repo};

/// Runs `judge`. If a partial clone lacks something for it, fetches the files that `change`
/// touches; only if those will not do, as for the docs scanners, the rest of its trees.
pub fn with_content<T>(
    repo: &Repo,
    change: &CodeChange,
    judge: impl Fn() -> Result<T>,
) -> Result<T> {
    let mut outcome = judge();
    for fetch in [fetch_changed_files, fetch_trees] {
        let is_incomplete = outcome.as_ref().is_err_and(|error| error.code == Code::Incomplete);
        if is_incomplete && let Some(remote) = repo.promisor() {
            outcome = fetch(repo, &remote, change).and_then(|()| judge());
        }
    }
    outcome
}

fn fetch_changed_files(repo: &Repo, remote: &str, change: &CodeChange) -> Result<()> {
    let head = repo.tree_of(change.head)?;
    let mut blobs = Vec::new();
    for base in change.base_trees(repo)? {
        let sides = repo.diff_trees(base, head)?.into_iter().flat_map(|it| [it.old, it.new]);
        blobs.extend(sides.flatten().filter(|(mode, _)| *mode != Mode::Submodule).map(|it| it.1));
    }
    blobs.retain(|blob| !repo.has_object(*blob));
    repo.fetch_objects(remote, &blobs)
}

fn fetch_trees(repo: &Repo, remote: &str, change: &CodeChange) -> Result<()> {
    let trees = change.base_trees(repo)?.into_iter().chain([repo.tree_of(change.head)?]);
    let (here, absent): (Vec<_>, Vec<_>) = trees.partition(|tree| repo.has_object(*tree));
    repo.fetch_objects(remote, &absent)?;
    repo.fill_in(remote, &here)
}
