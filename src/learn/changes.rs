//! The work tree's content at one moment, kept small as its differences from a commit.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::disk::changed_at;
use crate::error::Result;
use crate::git::{Mode, Oid, Repo, Source};

/// A larger file is known by its size and time, since every run would have to read it twice.
const MOST_BYTES_HASHED: u64 = 1 << 20;

/// With more uncommitted files than this, none is copied into git's objects.
const MOST_FILES_WRITTEN: usize = 200;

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

    /// HEAD's tree, and that tree with these changes, but for large files. Its objects are written,
    /// and no ref holds them.
    pub fn write_tree(&self, repo: &Repo) -> Result<Option<(Oid, Oid)>> {
        let root = repo.root()?;
        let paths = self.files.keys().map(String::as_str);
        let paths: Vec<_> =
            paths.filter(|path| stamp_if_large(&root.join(path)).is_none()).collect();
        let Some(committed) = self.tree.parse().ok().filter(|_| paths.len() <= MOST_FILES_WRITTEN)
        else {
            return Ok(None);
        };
        let files = repo.files(Source::WorkTree, &paths)?;
        let mut edits = Vec::new();
        for path in paths {
            match files.at(path.into()).map_or(Ok(None), |file| files.identify(file)) {
                Ok(Some((mode, id))) if mode.is_file() => {
                    edits.push((
                        path,
                        Some((mode, repo.write_blob(&files.read(path.into(), id)?)?)),
                    ));
                }
                // First, since a file may have taken a folder's place.
                Ok(None) => edits.insert(0, (path, None)),
                Ok(Some(_)) | Err(_) => {}
            }
        }
        Ok(Some((committed, repo.edit_tree(committed, edits)?)))
    }

    /// Whether this is another branch, which lacks what was there `then`: no edit, but other code.
    fn has_left(&self, repo: &Repo, then: &Self) -> bool {
        let commit = |changes: &Self| changes.commit.as_ref()?.parse().ok();
        let follows = |(then, now)| repo.is_ancestor(then, now).unwrap_or(false);
        self.branch != then.branch && !commit(then).zip(commit(self)).is_none_or(follows)
    }

    /// `None` if git has pruned the commit since.
    fn whole(&self, repo: &Repo) -> Result<Option<Content>> {
        let Some(tree) = tree_named(repo, &self.tree) else { return Ok(None) };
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

/// `None` if git has pruned it since.
pub fn tree_named(repo: &Repo, id: &str) -> Option<Oid> {
    id.parse().ok().filter(|tree| *tree == repo.empty_tree() || repo.has_object(*tree))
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
