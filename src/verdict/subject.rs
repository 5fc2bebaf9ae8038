//! The code that is judged.

use crate::error::Result;
use crate::git::{Oid, Repo, Source};
use crate::lesson::Lesson;

#[derive(Clone, Debug)]
pub struct Subject {
    pub source: Source,
    /// The commit whose history it has.
    pub head: Option<Oid>,
    /// The branch that it was made on; `None` if it is detached.
    pub branch: Option<String>,
    /// The branches that it is on, or is going into.
    pub targets: Vec<String>,
    /// The commits that a change starts from; `None` for a tree that is judged whole.
    pub bases: Option<Vec<Oid>>,
}

impl Subject {
    /// The work tree; in a bare repository, HEAD.
    pub fn here(repo: &Repo) -> Result<Self> {
        let source =
            if repo.has_work_tree() { Source::WorkTree } else { Source::Tree(repo.head_tree()?) };
        Ok(Self::whole(source, repo.resolve("HEAD")?).on(Some(repo.head_name()?)))
    }

    /// A revision as the user typed it, or else [`Self::here`].
    pub fn named(repo: &Repo, revision: Option<&str>) -> Result<Self> {
        let Some(revision) = revision else {
            return Self::here(repo);
        };
        Ok(Self::at(repo, repo.commit_named(revision)?)?.on(repo.branch_named(revision)?))
    }

    pub fn at(repo: &Repo, commit: Oid) -> Result<Self> {
        Ok(Self::whole(Source::Tree(repo.tree_of(commit)?), Some(commit)))
    }

    /// The same code, standing for `branch`.
    pub fn on(self, branch: Option<String>) -> Self {
        let branch = branch.filter(|branch| branch != "HEAD");
        Self { targets: Vec::from_iter(branch.clone()), branch, ..self }
    }

    /// Whether gates leave the lesson out. That goes by where the code is going, and never by
    /// where it comes from: anyone can give a branch a name that lessons skip.
    pub fn skips(&self, lesson: &Lesson) -> bool {
        !self.targets.is_empty() && self.targets.iter().all(|branch| lesson.skips(branch))
    }

    fn whole(source: Source, head: Option<Oid>) -> Self {
        Self { source, head, branch: None, targets: Vec::new(), bases: None }
    }
}
