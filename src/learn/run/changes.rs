//! The work tree's content at one moment, kept small as its differences from a commit.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::disk::changed_at;
use crate::error::Result;
use crate::git::{Mode, Oid, Repo, Source};

/// A larger file is known by its size and time, since every run would have to read it twice.
const MOST_BYTES_HASHED: u64 = 1 << 20;

/// Each file's mode and id, by path.
type Content = BTreeMap<String, String>;

/// The tree that was last listed, and its files.
#[derive(Default)]
pub struct Committed(Option<Oid>, Content);

#[derive(Clone, Serialize, Deserialize)]
pub struct WorkTreeChanges {
    branch: String,
    commit: Option<String>,
    tree: String,
    /// `None` for a file that is gone.
    files: BTreeMap<String, Option<String>>,
}

impl WorkTreeChanges {
    pub fn now(repo: &Repo, committed: &mut Committed) -> Result<Self> {
        let commit = repo.resolve("HEAD")?;
        let tree = repo.tree_or_empty(commit)?;
        if committed.0 != Some(tree) {
            *committed = Committed(Some(tree), content(repo, Source::Tree(tree))?);
        }
        let here = content(repo, Source::WorkTree)?;
        let files =
            differing(&committed.1, &here).map(|path| (path.clone(), here.get(path).cloned()));
        Ok(Self {
            branch: repo.head_name()?,
            commit: commit.map(|id| id.to_string()),
            tree: tree.to_string(),
            files: files.collect(),
        })
    }

    /// The paths whose content differs from what it was `then`, whether committed since or not.
    pub fn since(&self, repo: &Repo, then: &Self) -> Result<Vec<String>> {
        if self.tree == then.tree {
            return Ok(differing(&then.files, &self.files).cloned().collect());
        }
        if self.has_left(repo, then) {
            return Ok(Vec::new());
        }
        Ok(match (then.whole(repo)?, self.whole(repo)?) {
            (Some(then), Some(now)) => differing(&then, &now).cloned().collect(),
            (None, _) | (_, None) => Vec::new(),
        })
    }

    /// Whether this is another branch, which lacks what was there `then`: no edit, but other code.
    fn has_left(&self, repo: &Repo, then: &Self) -> bool {
        let commit = |changes: &Self| changes.commit.as_ref()?.parse().ok();
        let follows = |(then, now)| repo.is_ancestor(then, now).unwrap_or(false);
        self.branch != then.branch && !commit(then).zip(commit(self)).is_none_or(follows)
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
    let (root, files) = (repo.root()?, repo.files(source, &[""])?);
    let named = |(mode, id): (Mode, Oid)| format!("{} {id}", mode.octal());
    let mut content = Content::new();
    for candidate in files.under("") {
        let path = candidate.path.to_string();
        let large =
            (source == Source::WorkTree).then(|| stamp_if_large(&root.join(&path))).flatten();
        // A file that cannot be read is no reason to lose the run.
        let file = large.or_else(|| files.identify(candidate).ok().flatten().map(named));
        content.extend(file.map(|file| (path, file)));
    }
    Ok(content)
}

fn stamp_if_large(path: &Path) -> Option<String> {
    let file = path.symlink_metadata().ok().filter(|file| file.len() > MOST_BYTES_HASHED)?;
    Some(format!("{} {:?}", file.len(), changed_at(&file)?))
}

fn differing<'a, T: PartialEq>(
    one: &'a BTreeMap<String, T>,
    other: &'a BTreeMap<String, T>,
) -> impl Iterator<Item = &'a String> {
    let changed = one.iter().filter(|(path, file)| other.get(*path) != Some(file));
    changed.map(|(path, _)| path).chain(other.keys().filter(|path| !one.contains_key(*path)))
}
