//! Telling from content alone whether a branch's work is in some code, however it got there.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::Snapshots;
use crate::error::Result;
use crate::fingerprint::digest;

const MOST_MARKS: usize = 8;
const MOST_FILES_READ: usize = 64;
/// A larger file is known by its id alone.
const MAX_FILE_BYTES: usize = 4 << 20;

/// Short hashes of a few lines that a branch changed. They give no code away.
///
/// Nothing tells which of the branch's hunks is the fix, so each has its marks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Marks {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    adds: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    drops: Vec<String>,
    /// How the code stood where a hunk drops no line of its own, as one that only adds does not.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    splits: Vec<String>,
    /// The files that those lines are in.
    #[serde(rename = "in", default, skip_serializing_if = "Vec::is_empty")]
    paths: Vec<String>,
}

/// How much of a branch's work some code has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    Absent,
    /// There are signs of it, which other work could have left too.
    Likely,
    /// The lines that it replaced are gone, and nothing that it changed is as it was.
    Rewritten,
    Certain,
}

/// A file, in pieces that grow coarser. Finer ones survive more of other people's edits.
#[derive(Default)]
struct Pieces {
    /// Between two empty ones, which stand for the file's ends.
    lines: Vec<String>,
    /// Each line with the next, which tell of a line that was only moved, repeated or removed.
    pairs: Vec<String>,
    whole: Option<String>,
}

/// A piece that one side of a change has, and the other lacks.
struct Sign<'a> {
    path: &'a String,
    piece: &'a String,
    is_line: bool,
}

impl Marks {
    /// What sets `after` apart from `before` in `paths`.
    pub fn between<'r>(
        before: &Snapshots<'r>,
        after: &Snapshots<'r>,
        paths: &BTreeSet<String>,
    ) -> Result<Self> {
        let read = |code: &Snapshots<'r>| -> Result<Vec<_>> {
            let paths = paths.iter().take(MOST_FILES_READ);
            paths.map(|path| Ok((path, Pieces::of(code, path)?.unwrap_or_default()))).collect()
        };
        let (before, after) = (read(before)?, read(after)?);
        let (mut new, mut old) = (hunk_signs(&after, &before), hunk_signs(&before, &after));
        if new.is_empty() && old.is_empty() {
            (new, old) = (file_signs(&after, &before), file_signs(&before, &after));
        }
        let paths: BTreeSet<&String> = new.iter().chain(&old).map(|sign| sign.path).collect();
        let (drops, splits) = old.into_iter().partition(|sign| sign.is_line);
        let [adds, drops, splits] =
            [new, drops, splits].map(|signs| signs.iter().map(|sign| mark(sign.piece)).collect());
        Ok(Self { adds, drops, splits, paths: paths.into_iter().cloned().collect() })
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    pub fn presence_in(&self, code: &Snapshots<'_>) -> Result<Presence> {
        let mut files = Vec::new();
        for path in self.paths.iter().take(2 * MOST_MARKS) {
            files.extend(Pieces::of(code, path)?);
        }
        // Code that never had these files has not dropped their lines.
        if files.is_empty() {
            return Ok(Presence::Absent);
        }
        let pieces = files.iter().flat_map(|it| it.lines.iter().chain(&it.pairs).chain(&it.whole));
        let found: HashSet<String> = pieces.map(|piece| mark(piece)).collect();
        let kept = |marks: &[String]| marks.iter().filter(|mark| found.contains(*mark)).count();
        let (new, old) = (self.adds.len(), self.drops.len() + self.splits.len());
        let (come, gone) = (kept(&self.adds), old - kept(&self.drops) - kept(&self.splits));
        let (has_come, has_gone) = (2 * come > new, 2 * gone > old);
        Ok(if (has_come || new == 0) && (has_gone || old == 0) {
            Presence::Certain
        } else if gone == old && !self.drops.is_empty() {
            Presence::Rewritten
        } else if has_come || has_gone || (come > 0 && (gone > 0 || old == 0)) {
            Presence::Likely
        } else {
            Presence::Absent
        })
    }
}

impl Pieces {
    fn of(code: &Snapshots<'_>, path: &str) -> Result<Option<Self>> {
        let Some((id, content)) = code.file(path, MAX_FILE_BYTES)? else { return Ok(None) };
        let text = content.filter(|content| !content.contains(&0)).unwrap_or_default();
        let lines = text.lines().map(|line| crate::text::one_line(&line.to_str_lossy()));
        let mut lines: Vec<String> = lines.filter(|line| !line.is_empty()).collect();
        if !lines.is_empty() {
            lines.insert(0, String::new());
            lines.push(String::new());
        }
        let pairs = lines.windows(2).map(|pair| pair.join("\n")).collect();
        Ok(Some(Self { lines, pairs, whole: Some(id.to_string()) }))
    }
}

/// The longest sign of each hunk of `ours`, then the next longest of each, and so on. A hunk is a
/// run of pairs that `theirs` lack, and ends at a line that they have. Its signs are its own lines,
/// or with none, those pairs.
fn hunk_signs<'a>(ours: &'a [(&String, Pieces)], theirs: &[(&String, Pieces)]) -> Vec<Sign<'a>> {
    let shared: HashSet<&String> =
        theirs.iter().flat_map(|(_, file)| file.lines.iter().chain(&file.pairs)).collect();
    let is_own = |piece: &&String| !piece.is_empty() && !shared.contains(*piece);
    let mut ranked = Vec::new();
    for (path, file) in ours {
        let pairs: Vec<_> = file.pairs.iter().zip(&file.lines).collect();
        for run in pairs.chunk_by(|_, (_, between)| is_own(between)) {
            let mut pieces: Vec<_> = run.iter().map(|(_, line)| *line).filter(is_own).collect();
            let is_line = !pieces.is_empty();
            if !is_line {
                pieces.extend(run.iter().map(|(pair, _)| *pair).filter(is_own));
            }
            pieces.sort_by_key(|piece| Reverse(piece.len()));
            ranked
                .extend(pieces.into_iter().map(|piece| Sign { path, piece, is_line }).enumerate());
        }
    }
    ranked.sort_by_key(|(rank, sign)| (*rank, !sign.is_line, Reverse(sign.piece.len())));
    let mut seen = HashSet::new();
    let signs = ranked.into_iter().map(|(_, sign)| sign);
    signs.filter(|sign| seen.insert(sign.piece)).take(MOST_MARKS).collect()
}

/// The ids of the files that differ, for a change that no line shows.
fn file_signs<'a>(ours: &'a [(&String, Pieces)], theirs: &[(&String, Pieces)]) -> Vec<Sign<'a>> {
    let changed = ours.iter().zip(theirs).filter(|(ours, theirs)| ours.1.whole != theirs.1.whole);
    let signs = changed.filter_map(|((path, file), _)| {
        Some(Sign { path, piece: file.whole.as_ref()?, is_line: false })
    });
    signs.take(MOST_MARKS).collect()
}

fn mark(piece: &str) -> String {
    format!("{:08x}", digest(&[piece]).cast_unsigned() >> 32)
}
