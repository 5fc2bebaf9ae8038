//! The work tree's content at one moment, kept small as its differences from a commit.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::git::{Mode, Oid, Repo, Source};

/// Each file's mode and id, by path.
type Content = BTreeMap<String, String>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Changes {
    tree: String,
    /// `None` for a file that is gone.
    files: BTreeMap<String, Option<String>>,
}

impl Changes {
    pub fn now(repo: &Repo) -> Result<Self> {
        let tree = repo.head_tree()?;
        let (committed, here) =
            (content(repo, Source::Tree(tree))?, content(repo, Source::WorkTree)?);
        let files =
            differing(&committed, &here).map(|path| (path.clone(), here.get(path).cloned()));
        Ok(Self { tree: tree.to_string(), files: files.collect() })
    }

    /// The paths whose content differs from what it was `then`, whether committed since or not.
    pub fn since(&self, repo: &Repo, then: &Self) -> Result<Vec<String>> {
        if self.tree == then.tree {
            return Ok(differing(&then.files, &self.files).cloned().collect());
        }
        Ok(match (then.whole(repo)?, self.whole(repo)?) {
            (Some(then), Some(now)) => differing(&then, &now).cloned().collect(),
            (None, _) | (_, None) => Vec::new(),
        })
    }

    /// `None` if git has pruned the commit since.
    fn whole(&self, repo: &Repo) -> Result<Option<Content>> {
        let is_here = |tree: &Oid| *tree == repo.empty_tree() || repo.has_object(*tree);
        let Some(tree) = self.tree.parse().ok().filter(is_here) else { return Ok(None) };
        let mut whole = content(repo, Source::Tree(tree))?;
        for (path, file) in &self.files {
            match file {
                Some(file) => whole.insert(path.clone(), file.clone()),
                None => whole.remove(path),
            };
        }
        Ok(Some(whole))
    }
}

fn content(repo: &Repo, source: Source) -> Result<Content> {
    let files = repo.files(source, &[""])?;
    let named = |(mode, id): (Mode, Oid)| format!("{} {id}", mode.octal());
    let mut content = Content::new();
    for candidate in files.under("") {
        // A file that cannot be read is no reason to lose the run.
        let file = files.identify(candidate).ok().flatten();
        content.extend(file.map(|file| (candidate.path.to_string(), named(file))));
    }
    Ok(content)
}

fn differing<'a, T: PartialEq>(
    one: &'a BTreeMap<String, T>,
    other: &'a BTreeMap<String, T>,
) -> impl Iterator<Item = &'a String> {
    let changed = one.iter().filter(|(path, file)| other.get(*path) != Some(file));
    changed.map(|(path, _)| path).chain(other.keys().filter(|path| !one.contains_key(*path)))
}
