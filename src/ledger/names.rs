//! Which branch holds the ledger, and which remote shares it.

use crate::git::Repo;

#[derive(Clone, Debug)]
pub struct LedgerNames {
    pub branch: String,
    pub remote: String,
}

impl LedgerNames {
    pub const DEFAULT_BRANCH: &str = "lessons";
    pub const DEFAULT_REMOTE: &str = "origin";
    pub const REMOTE_SETTING: &str = "lessons.remote";
    pub const NOTES: &str = "refs/notes/lessons";
    pub const DRAFTS: &str = "refs/lessons/drafts";
    /// What this clone last proposed. Unlike the tracking ref, no `git fetch --prune` removes it.
    pub const PROPOSED: &str = "refs/lessons/proposed";
    /// How the refs start that keep dropped changes.
    pub const DROPPED: &str = "refs/lessons/dropped/";
    /// How the names of proposals' branches start.
    pub const REVIEW_BRANCHES: &str = "lessons-review/";

    pub fn of(repo: &Repo) -> Self {
        let branch = repo.config("lessons.branch").unwrap_or_else(|| Self::DEFAULT_BRANCH.into());
        let remote =
            repo.config(Self::REMOTE_SETTING).or_else(|| Self::stand_in_for_origin(repo, &branch));
        Self { branch, remote: remote.unwrap_or_else(|| Self::DEFAULT_REMOTE.into()) }
    }

    /// With no `origin`, as after `git clone -o NAME`, the one remote that `branch` came from.
    fn stand_in_for_origin(repo: &Repo, branch: &str) -> Option<String> {
        if repo.has_remote(Self::DEFAULT_REMOTE) {
            return None;
        }
        let mut remotes = repo.remotes();
        remotes.retain(|remote| {
            matches!(repo.resolve(&format!("refs/remotes/{remote}/{branch}")), Ok(Some(_)))
        });
        remotes.pop().filter(|_| remotes.is_empty())
    }

    /// Whether `branch` is the ledger or a proposal to change it, and so holds no code.
    pub fn holds_lessons(&self, branch: &str) -> bool {
        branch == self.branch || branch.starts_with(Self::REVIEW_BRANCHES)
    }

    pub fn local(&self) -> String {
        format!("refs/heads/{}", self.branch)
    }

    pub fn tracking(&self) -> String {
        self.tracking_of(&self.branch)
    }

    pub fn tracking_of(&self, branch: &str) -> String {
        format!("refs/remotes/{}/{branch}", self.remote)
    }

    /// The remote's ledger as the local branch last took it in. No plain `git fetch` moves it.
    pub fn seen(&self) -> String {
        format!("refs/lessons/seen/{}/{}", self.remote, self.branch)
    }

    pub fn tracking_notes(&self) -> String {
        format!("refs/notes/remotes/{}/lessons", self.remote)
    }

    /// For a clone that fetches only some branches. A glob, as [`Self::notes_refspec`] is.
    pub fn branch_refspec(&self) -> String {
        format!("+{}*:{}*", self.local(), self.tracking())
    }

    /// A glob, because an exact refspec breaks `git fetch` while the remote has no notes; onto a
    /// tracking ref, because `--prune` would otherwise delete proofs that were never pushed.
    pub fn notes_refspec(&self) -> String {
        format!("+{}*:{}*", Self::NOTES, self.tracking_notes())
    }
}
