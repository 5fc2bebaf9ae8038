//! What a fix did to the governed code. The run that showed a check to fail keeps it, so that the
//! bug can be put back later, also in a clone that lacks the history.

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Snapshots;
use super::hunks::{CodeLines, FixHunk};
use crate::error::Result;
use crate::git::{Files, Mode, Oid, PathChange, Repo, Source};
use crate::lesson::Patterns;
use crate::path_kind::is_test;
use crate::secrets;

/// A larger file is put back whole.
const MAX_FILE_BYTES: u64 = 8 << 20;
/// What the hunks of one fix may take in a run.
const MAX_STORED_BYTES: usize = 64 << 10;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FixEdits {
    /// A commit that has the bug.
    pub before: String,
    files: Vec<FileFix>,
    /// The governed files that are part of the check, though they are not named like tests.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scripts: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct FileFix {
    path: String,
    #[serde(flatten)]
    edit: FileEdit,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "edit", rename_all = "lowercase")]
enum FileEdit {
    Lines {
        hunks: Vec<FixHunk>,
    },
    Added,
    /// It can be taken back only while the file is the blob `now`, or still absent.
    Whole {
        now: Option<String>,
    },
}

/// What puts a bug back: the old side of each change.
pub struct Reversal {
    pub changes: Vec<PathChange>,
    /// False if some of the fix's lines had been rewritten since.
    pub is_exact: bool,
}

impl FixEdits {
    /// The `changes` since the commit `before`, without tests that stand among the code. Their new
    /// sides are objects, or files of `here`.
    pub fn of(repo: &Repo, before: Oid, changes: &[PathChange], here: &Files<'_>) -> Result<Self> {
        let mut files = Vec::new();
        for change in changes {
            let edit = match hunks_of(repo, change, here)? {
                Some(hunks) if hunks.is_empty() => continue,
                Some(hunks) => FileEdit::Lines { hunks },
                None if change.old.is_none() => FileEdit::Added,
                None => FileEdit::Whole { now: change.new.map(|(_, id)| id.to_string()) },
            };
            files.push(FileFix { path: change.path.to_string(), edit });
        }
        Ok(Self { before: before.to_string(), files, scripts: Vec::new() })
    }

    /// As it may be shared: a file's hunks are left out if they are large, or hold a secret.
    pub fn to_store(&self, changes: &[PathChange]) -> Result<Self> {
        let (mut stored, mut room) = (self.clone(), MAX_STORED_BYTES);
        for FileFix { path, edit } in &mut stored.files {
            let FileEdit::Lines { hunks } = edit else { continue };
            let size = serde_json::to_vec(hunks).map_or(usize::MAX, |json| json.len());
            let was: String = hunks.iter().map(|hunk| hunk.was.as_str()).collect();
            if size <= room && secrets::find(&was)?.is_empty() {
                room -= size;
            } else {
                let now = changes.iter().find(|it| it.path == *path).and_then(|it| it.new);
                *edit = FileEdit::Whole { now: now.map(|(_, id)| id.to_string()) };
            }
        }
        Ok(stored)
    }

    pub fn paths(&self) -> Vec<String> {
        self.files.iter().map(|file| file.path.clone()).collect()
    }

    /// What a clone's trust in it is kept under.
    pub fn digest(&self) -> String {
        hex::encode(Sha256::digest(serde_json::to_vec(self).unwrap_or_default()))
    }

    /// Whether all the code that it puts back was once in the history of `head`.
    pub fn is_from_history(&self, repo: &Repo, head: Option<Oid>) -> Result<bool> {
        let (Some(before), Some(head)) = (self.commit(repo), head) else { return Ok(false) };
        if !repo.is_ancestor(before, head)? {
            return Ok(false);
        }
        for FileFix { path, edit } in &self.files {
            let FileEdit::Lines { hunks } = edit else { continue };
            let Some(old) = repo.file_in(repo.tree_of(before)?, path)? else { return Ok(false) };
            if !CodeLines::of(path, &repo.blob(old)?)?.has_old_lines_of(hunks) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// How to take it back in `here`, touching only what is `governed`. `None` if that cannot be
    /// done any more.
    pub fn reversal(
        &self,
        repo: &Repo,
        here: &Snapshots<'_>,
        governed: &Patterns,
    ) -> Result<Option<Reversal>> {
        let mut reversal = Reversal { changes: Vec::new(), is_exact: true };
        for FileFix { path, edit } in &self.files {
            let new = here.files().entry(path.as_str().into())?;
            let whole = |old| {
                let change = PathChange { path: path.as_str().into(), old, new };
                governed.matches(path.as_bytes()).then_some((change, true))
            };
            let undone = match edit {
                FileEdit::Lines { hunks } => {
                    let is_there = new.is_some() && governed.matches(path.as_bytes());
                    undo_lines(repo, hunks, is_there.then_some(path), here, governed)?
                }
                FileEdit::Added => new.and(whole(None)),
                FileEdit::Whole { now } => {
                    let is_as_fixed = *now == new.map(|(_, id)| id.to_string());
                    let old = self.old_version(repo, path)?;
                    old.filter(|_| is_as_fixed || old == new).and_then(|_| whole(old))
                }
            };
            let Some((change, is_exact)) = undone else { return Ok(None) };
            reversal.changes.push(change);
            reversal.is_exact &= is_exact;
        }
        Ok(Some(reversal).filter(|it| !it.changes.is_empty()))
    }

    fn commit(&self, repo: &Repo) -> Option<Oid> {
        repo.peel_to_commit(self.before.parse().ok()?).ok()?
    }

    fn old_version(&self, repo: &Repo, path: &str) -> Result<Option<(Mode, Oid)>> {
        let Some(commit) = self.commit(repo) else { return Ok(None) };
        repo.files(Source::Tree(repo.tree_of(commit)?), &[path])?.entry(path.into())
    }
}

/// `None` unless both sides are text of the same mode.
fn hunks_of(repo: &Repo, change: &PathChange, here: &Files<'_>) -> Result<Option<Vec<FixHunk>>> {
    let (Some((mode, old)), Some((new_mode, new))) = (change.old, change.new) else {
        return Ok(None);
    };
    if mode != new_mode || !mode.is_file() || repo.blob_size(old)? > MAX_FILE_BYTES {
        return Ok(None);
    }
    let (old, new) = (repo.blob(old)?, here.read(change.path.as_bstr(), new)?);
    // A pointer's lines say nothing of the file that it stands for.
    if old.contains(&0) || old.starts_with(b"version https://git-lfs") {
        return Ok(None);
    }
    let path = change.path.to_str_lossy();
    Ok(CodeLines::of(&path, &old)?.hunks_to(&CodeLines::of(&path, &new)?))
}

/// Takes `hunks` back at `path`; once the code has left that, in the governed file that has it.
fn undo_lines(
    repo: &Repo,
    hunks: &[FixHunk],
    path: Option<&String>,
    here: &Snapshots<'_>,
    governed: &Patterns,
) -> Result<Option<(PathChange, bool)>> {
    for file in here.governed(governed) {
        let name = file.path.to_str_lossy();
        if !path.map_or(!is_test(&name), |path| *path == name) {
            continue;
        }
        let Some(new) = here.files().identify(file)?.filter(|(mode, _)| mode.is_file()) else {
            continue;
        };
        let source = here.files().read(file.path.as_bstr(), new.1)?;
        let unfixed = CodeLines::of(&name, &source)?.without(hunks);
        if let Some(unfixed) = unfixed.filter(|it| it.is_exact || path.is_some()) {
            let old = Some((new.0, repo.write_blob(&unfixed.text)?));
            let change = PathChange { path: file.path.clone(), old, new: Some(new) };
            return Ok(Some((change, unfixed.is_exact)));
        }
    }
    Ok(None)
}
