//! Which branch holds the ledger, and which remote shares it.

use crate::git::Repo;

#[derive(Clone, Debug)]
pub struct Names {
    pub branch: String,
    pub remote: String,
}

impl Names {
    pub const NOTES: &str = "refs/notes/lessons";

    pub fn of(repo: &Repo) -> Self {
        Self {
            branch: repo.config("lessons.branch").unwrap_or_else(|| "lessons".into()),
            remote: repo.config("lessons.remote").unwrap_or_else(|| "origin".into()),
        }
    }

    pub fn local(&self) -> String {
        format!("refs/heads/{}", self.branch)
    }

    pub fn tracking(&self) -> String {
        format!("refs/remotes/{}/{}", self.remote, self.branch)
    }

    pub fn tracking_notes(&self) -> String {
        format!("refs/notes/remotes/{}/lessons", self.remote)
    }

    /// A glob, because an exact refspec breaks `git fetch` while the remote has no notes; onto a
    /// tracking ref, because `--prune` would otherwise delete proofs that were never pushed.
    pub fn notes_refspec(&self) -> String {
        format!("+{}*:{}*", Self::NOTES, self.tracking_notes())
    }
}
