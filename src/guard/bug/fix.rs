//! Turning a fix into the hunks of a `bug`.

use std::fmt;
use std::ops::Range;

use bstr::ByteSlice;
use serde::Serialize;

use super::diff::{DiffSide, FileDiff, LineEdit};
use super::signature::BugSignature;
use super::window::{self, Window};
use crate::error::Result;
use crate::git::{Commit, Mode, Oid, Repo};
use crate::lesson::BugHunk;
use crate::path_kind::{is_lock_file, is_peripheral, is_prose, is_test, is_vendored};
use crate::secrets;
use crate::syntax::Dialect;

const MAX_HUNKS: usize = 6;
/// Of a fix with more edits than this, the rest are not tried.
const MAX_EDITS: usize = 60;
/// A commit that changes more files is a sweep.
const MAX_FILES: usize = 100;
const MAX_FILE_BYTES: usize = 1 << 20;

/// A file that a fix changed. A version that does not exist is empty.
pub struct FileVersions {
    pub path: String,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
}

#[derive(Debug, Default)]
pub struct FixHunks {
    /// Each matches the code before the fix, and not its own `now`.
    pub kept: Vec<BugHunk>,
    pub left_out: Vec<OmittedEdit>,
}

/// An edit that no hunk was made of.
#[derive(Clone, Debug, Serialize)]
pub struct OmittedEdit {
    pub path: String,
    /// In the fixed file.
    pub line: Option<usize>,
    pub why: Omission,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Omission {
    #[strum(to_string = "only layout, comments or the names of variables changed")]
    SameCode,
    #[strum(to_string = "the old code cannot be told from code that is right")]
    Indistinct,
    #[strum(to_string = "it has what looks like a secret, or an invisible character")]
    Hazard,
    #[strum(to_string = "it only supports the fix, as an import or a new definition does")]
    Supporting,
    #[strum(to_string = "the fix is too large for all of it to be kept")]
    TooLarge,
}

/// How likely an edit is to be the fix itself, the likeliest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum EditRole {
    Change,
    Addition,
    Setting,
    // These count only if none of the above gave a hunk.
    Definition,
    Import,
    Peripheral,
    Test,
}

/// The hunks of what a commit did to its first parent.
pub fn hunks_of_commit(repo: &Repo, commit: &Commit) -> Result<FixHunks> {
    let before = repo.tree_or_empty(commit.parents.first().copied())?;
    let read = |side: Option<(Mode, Oid)>| match side {
        Some((mode, id)) if mode.is_file() => repo.blob_within(id, MAX_FILE_BYTES),
        _ => Ok(Some(Vec::new())),
    };
    let (mut files, mut too_large) = (Vec::new(), Vec::new());
    for change in repo.diff_trees(before, commit.tree)? {
        let path = change.path.to_string();
        if !may_have_bugs(&path) {
            continue;
        }
        match (files.len() < MAX_FILES).then(|| (read(change.old), read(change.new))) {
            Some((Err(error), _) | (_, Err(error))) => return Err(error.about(path)),
            Some((Ok(Some(before)), Ok(Some(after)))) => {
                files.push(FileVersions { path, before, after })
            }
            _ => too_large.push(OmittedEdit { path, line: None, why: Omission::TooLarge }),
        }
    }
    let mut hunks = hunks_of_files(&files)?;
    hunks.left_out.extend(too_large);
    Ok(hunks)
}

/// The hunks of one fix. Docs, lock files and new files have none, and tests and manifests only
/// if the fix is nowhere else.
pub fn hunks_of_files(files: &[FileVersions]) -> Result<FixHunks> {
    let is_text = |text: &[u8]| text.len() <= MAX_FILE_BYTES && text.find_byte(0).is_none();
    let files: Vec<&FileVersions> = (files.iter())
        .filter(|file| may_have_bugs(&file.path) && is_text(&file.before) && is_text(&file.after))
        .collect();
    let diffs: Vec<FileDiff<'_>> =
        files.iter().map(|file| FileDiff::new(&file.path, &file.before, &file.after)).collect();

    let mut hunks = FixHunks::default();
    let mut edits = Vec::new();
    for (file, diff) in files.iter().zip(&diffs) {
        if diff.edits.is_empty() && file.before != file.after && !is_test(&file.path) {
            hunks.left_out.push(OmittedEdit {
                path: file.path.clone(),
                line: None,
                why: Omission::SameCode,
            });
        } else if diff.old.len() > 0 {
            edits.extend(diff.edits.iter().map(|edit| (EditRole::of(diff, edit), diff, edit)));
        }
    }
    edits.sort_by_key(|(role, ..)| *role);

    let mut found_in = None;
    for (tried, (role, file, edit)) in edits.into_iter().enumerate() {
        let is_needless = role > EditRole::Setting && found_in.is_some_and(|found| found < role);
        let outcome = match role {
            EditRole::Peripheral | EditRole::Test if is_needless => continue,
            _ if is_needless => Err(Omission::Supporting),
            _ if hunks.cover(file, edit) => continue,
            _ if tried >= MAX_EDITS || hunks.kept.len() >= MAX_HUNKS => Err(Omission::TooLarge),
            _ => hunk_of(&diffs, file, edit, role)?,
        };
        match outcome {
            Ok(hunk) => {
                hunks.kept.push(hunk);
                found_in = Some(role);
            }
            Err(why) => {
                let line = Some(file.new.number(edit.new.start));
                hunks.left_out.push(OmittedEdit { path: file.path.to_owned(), line, why });
            }
        }
    }
    hunks.left_out.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    Ok(hunks)
}

pub fn may_have_bugs(path: &str) -> bool {
    !(is_prose(path) || is_lock_file(path) || is_vendored(path))
}

fn hunk_of(
    files: &[FileDiff<'_>],
    file: &FileDiff<'_>,
    edit: &LineEdit,
    role: EditRole,
) -> Result<Result<BugHunk, Omission>> {
    if file.is_renaming(edit) {
        return Ok(Err(Omission::SameCode));
    }
    // Any other file may well import more, or less.
    if role == EditRole::Import && (edit.old.is_empty() || edit.new.is_empty()) {
        return Ok(Err(Omission::Supporting));
    }
    let Some(Window { hunk, lines }) = window::choose(files, file, edit) else {
        let why =
            if file.has_same_tokens(edit) { Omission::SameCode } else { Omission::Indistinct };
        return Ok(Err(why));
    };
    let is_hazard = !secrets::as_written(&format!("{}\n{}", hunk.was, hunk.now))?.is_empty()
        || is_in_secret(&file.old, &lines.old)?
        || is_in_secret(&file.new, &lines.new)?;
    Ok(if is_hazard { Err(Omission::Hazard) } else { Ok(hunk) })
}

/// Lines from the middle of a private key do not look like a secret by themselves.
fn is_in_secret(side: &DiffSide<'_>, lines: &Range<usize>) -> Result<bool> {
    let numbers = side.number(lines.start)..=side.number(lines.end.saturating_sub(1));
    let hazards = secrets::as_written(&side.tokens.text.to_str_lossy())?;
    Ok(hazards.iter().any(|hazard| {
        hazard.line <= *numbers.end()
            && *numbers.start() < hazard.line + hazard.found.lines().count()
    }))
}

impl FixHunks {
    /// Whether a hunk that is kept finds what this edit changed, as when one fix is made twice.
    fn cover(&self, file: &FileDiff<'_>, edit: &LineEdit) -> bool {
        let span = file.old.span_of(&edit.old);
        let kin = self.kept.iter().filter(|hunk| Dialect::are_kin(&hunk.path, file.path));
        let mut matches =
            kin.flat_map(BugSignature::new).flat_map(|known| known.matches(&file.old.tokens));
        matches.any(|found| found.start < span.end && span.start < found.end)
    }
}

impl EditRole {
    fn of(file: &FileDiff<'_>, edit: &LineEdit) -> Self {
        if is_test(file.path) {
            Self::Test
        } else if is_peripheral(file.path) {
            Self::Peripheral
        } else if !Dialect::of(file.path).has_variables() {
            Self::Setting
        } else if file.is_about_imports(edit) {
            Self::Import
        } else if file.is_about_definitions(edit) {
            Self::Definition
        } else if edit.old.is_empty() {
            Self::Addition
        } else {
            Self::Change
        }
    }
}

impl fmt::Display for OmittedEdit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}
