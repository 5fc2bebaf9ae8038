//! A change to the code.

use super::subject::Subject;
use crate::error::{Code, Error, Result};
use crate::git::{Oid, Repo};

/// The change from some bases to a head commit.
#[derive(Clone, Debug)]
pub struct CodeChange {
    pub head: Oid,
    /// Commits, of which none reaches another. The first commits of a repository have none.
    pub bases: Vec<Oid>,
    /// The branch that the change was made on.
    pub branch: Option<String>,
    /// The branches that it goes into.
    pub targets: Vec<String>,
}

impl CodeChange {
    /// What `head` adds to `bases`, all as the user typed them. Each base counts from its merge
    /// base, so that what others have done since is not held against the change.
    pub fn between(repo: &Repo, bases: &[String], head: &str) -> Result<Self> {
        let (commit, branch) = (repo.commit_named(head)?, repo.branch_named(head)?);
        let (mut merge_bases, mut targets) = (Vec::new(), Vec::new());
        for base in bases {
            let unrelated = || {
                Error::new(Code::Usage, format!("{base} and {head} have no history in common"))
                    .hint(
                        "name the branch that the change goes into; \
                     `git lessons drift --gate` judges a whole tree.",
                    )
            };
            merge_bases
                .push(repo.merge_base(repo.commit_named(base)?, commit)?.ok_or_else(unrelated)?);
            targets.extend(repo.branch_named(base)?.filter(|name| name != "HEAD"));
        }
        Ok(Self { head: commit, bases: repo.independent(merge_bases)?, branch, targets })
    }

    /// The trees of the bases; the empty tree if there are none.
    pub fn base_trees(&self, repo: &Repo) -> Result<Vec<Oid>> {
        if self.bases.is_empty() {
            return Ok(vec![repo.empty_tree()]);
        }
        self.bases.iter().map(|base| repo.tree_of(*base)).collect()
    }

    /// A change whose bases name no branch stays on its own.
    pub(super) fn subject(&self, repo: &Repo) -> Result<Subject> {
        let mut subject = Subject::at(repo, self.head)?.on(self.branch.clone());
        subject.bases = Some(self.bases.clone());
        if !self.targets.is_empty() {
            subject.targets.clone_from(&self.targets);
        }
        Ok(subject)
    }
}
