//! A change cut into hunks, as `git diff` shows them.

use std::fmt;
use std::ops::Range;

use serde::Serialize;

use crate::brief::{TouchedFile, TouchedLines};
use crate::error::Result;
use crate::git::{Oid, Repo, Source};
use crate::text::{clip, decode};

const CONTEXT_LINES: usize = 3;
const MAX_LINE_CHARS: usize = 200;
/// In per cent, as in git.
const LIKENESS_OF_A_RENAME: u8 = 50;

#[derive(Serialize)]
pub struct Hunk {
    pub path: String,
    /// The first and the last changed line of the new file. A removal is at the line below it.
    pub line: usize,
    pub last_line: usize,
    /// With context.
    #[serde(skip)]
    pub lines: Vec<DiffLine>,
}

#[derive(Clone)]
pub struct DiffLine {
    /// `+`, `-` or a space.
    pub sign: char,
    /// From 1; in the old file for a line that was removed.
    pub number: usize,
    pub text: String,
}

/// The paths before and after, of each file that differs between two trees.
pub fn changed_paths(repo: &Repo, old: Oid, new: Oid) -> Result<Vec<[String; 2]>> {
    let mut paths = Vec::new();
    for file in repo.differences(old, Source::Tree(new))? {
        if file.likeness.is_some_and(|likeness| likeness < LIKENESS_OF_A_RENAME) {
            paths.extend([file.from, file.to].map(|path| [path.clone(), path]));
        } else {
            paths.push([file.from, file.to]);
        }
    }
    Ok(paths)
}

/// Empty if `tree` has no such file; `None` if that is binary, or too large.
pub fn text_in(repo: &Repo, tree: Oid, path: &str) -> Result<Option<String>> {
    let Some(blob) = repo.file_in(tree, path)? else { return Ok(Some(String::new())) };
    let text =
        repo.blob_within(blob, TouchedFile::MAX_BYTES)?.map(|bytes| decode(&bytes).into_owned());
    Ok(text.filter(|text| !text.contains('\0')))
}

impl Hunk {
    /// Each hunk of `file`, with how many of the file's runs of changed lines it takes in.
    pub fn all_of(file: &TouchedFile) -> Vec<(Self, usize)> {
        let [old, new] = [&file.before, &file.after].map(|text| text.lines().collect::<Vec<_>>());
        let shown = |sign, side: &[&str], range: Range<usize>| -> Vec<DiffLine> {
            range.map(|at| DiffLine::new(sign, at + 1, side[at])).collect()
        };
        let hunk = |runs: &[TouchedLines]| {
            let (first, end) = (runs[0].new.start, runs[runs.len() - 1].new.end);
            let (mut lines, mut at) = (Vec::new(), first.saturating_sub(CONTEXT_LINES));
            for run in runs {
                lines.extend(shown(' ', &new, at..run.new.start));
                lines.extend(shown('-', &old, run.old.clone()));
                lines.extend(shown('+', &new, run.new.clone()));
                at = run.new.end;
            }
            lines.extend(shown(' ', &new, at..new.len().min(at + CONTEXT_LINES)));
            let line = (first + 1).min(new.len()).max(1);
            (Self { path: file.path.clone(), line, last_line: end.max(line), lines }, runs.len())
        };
        let are_near = |a: &TouchedLines, b: &TouchedLines| {
            b.new.start.saturating_sub(a.new.end) <= 2 * CONTEXT_LINES
        };
        file.hunks.chunk_by(are_near).map(hunk).collect()
    }

    pub fn changed_lines(&self) -> impl Iterator<Item = &DiffLine> {
        self.lines.iter().filter(|line| line.sign != ' ')
    }
}

impl DiffLine {
    fn new(sign: char, number: usize, text: &str) -> Self {
        let is_long = text.len() > MAX_LINE_CHARS;
        Self { sign, number, text: if is_long { clip(text, MAX_LINE_CHARS) } else { text.into() } }
    }
}

/// `path:line`, or `path:first-last`.
impl fmt::Display for Hunk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path, self.line)?;
        if self.last_line > self.line { write!(f, "-{}", self.last_line) } else { Ok(()) }
    }
}
