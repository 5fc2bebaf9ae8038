//! The lines of a file that a piece of work changes or reads.

use std::fs;
use std::ops::{Range, RangeInclusive};
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

use crate::error::Result;
use crate::git::{Oid, Repo};
use crate::syntax::governed_lines;
use crate::text::decode;

/// After this, a diff settles for larger hunks.
const DIFF_PATIENCE: Duration = Duration::from_millis(200);

pub struct TouchedFile {
    /// From the repository's root.
    pub path: String,
    /// The whole file. The two are the same if it was only read.
    pub before: String,
    pub after: String,
    pub hunks: Vec<TouchedLines>,
}

/// One stretch of a file, before and after. Lines count from 0, and an empty range is the gap
/// above its line.
#[derive(Clone, Debug, PartialEq)]
pub struct TouchedLines {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

impl TouchedFile {
    /// A larger file is briefed as a whole.
    pub const MAX_BYTES: usize = 1 << 20;

    /// With a hunk for each run of lines that differ. `None` if there is none.
    pub fn changed(path: &str, before: String, after: String) -> Option<Self> {
        let [old, new] = [&before, &after].map(|text| text.lines().collect::<Vec<_>>());
        let deadline = Some(Instant::now() + DIFF_PATIENCE);
        let edits = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
        let hunks: Vec<_> = (edits.iter().filter(|edit| edit.tag() != DiffTag::Equal))
            .map(|edit| TouchedLines { old: edit.old_range(), new: edit.new_range() })
            .collect();
        (!hunks.is_empty()).then(|| Self { path: path.to_owned(), before, after, hunks })
    }

    /// How the work tree's file differs from that in `tree`. `None` unless both have it.
    pub fn changed_since(repo: &Repo, tree: Oid, path: &str) -> Result<Option<Self>> {
        let (Some(blob), Some(after)) = (repo.file_in(tree, path)?, text_of(repo, path)) else {
            return Ok(None);
        };
        let before = repo.blob_within(blob, Self::MAX_BYTES)?;
        Ok(before.and_then(|before| Self::changed(path, decode(&before).into_owned(), after)))
    }

    /// Some lines of the work tree's file, by their numbers from 1. `None` if that is all of its
    /// lines, or none.
    pub fn at_lines(repo: &Repo, path: &str, numbers: &RangeInclusive<usize>) -> Option<Self> {
        let text = text_of(repo, path)?;
        let all = 0..text.lines().count();
        let lines = numbers.start().saturating_sub(1)..all.end.min(*numbers.end());
        (!lines.is_empty() && lines != all).then(|| Self::read(path, text, vec![lines]))
    }

    /// A definition in the work tree's file. `None` if it is not found there.
    pub fn at_symbol(repo: &Repo, path: &str, symbol: &str) -> Option<Self> {
        let text = text_of(repo, path)?;
        let ranges = governed_lines(path, text.as_bytes(), symbol).ok()??;
        (!ranges.is_empty()).then(|| Self::read(path, text, ranges))
    }

    fn read(path: &str, text: String, ranges: Vec<Range<usize>>) -> Self {
        let hunks = ranges.into_iter().map(|old| TouchedLines { new: old.clone(), old }).collect();
        Self { path: path.to_owned(), before: text.clone(), after: text, hunks }
    }
}

fn text_of(repo: &Repo, path: &str) -> Option<String> {
    let file = repo.root().ok()?.join(path);
    fs::metadata(&file)
        .ok()
        .filter(|it| it.is_file() && it.len() <= TouchedFile::MAX_BYTES as u64)?;
    Some(decode(&fs::read(file).ok()?).into_owned())
}
