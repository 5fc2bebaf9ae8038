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
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Marks {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    adds: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    drops: Vec<String>,
    /// The files that those lines are in.
    #[serde(rename = "in", default, skip_serializing_if = "Vec::is_empty")]
    paths: Vec<String>,
}

/// How much of a branch's work some code has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    Absent,
    /// It has some of the new lines, or has rewritten the lines that they replaced.
    Likely,
    Certain,
}

/// A file, in pieces that grow coarser. Finer ones survive more of other people's edits.
#[derive(Default)]
struct Pieces {
    lines: Vec<String>,
    /// Two lines in a row, which tell a line that was only moved or repeated.
    pairs: Vec<String>,
    whole: Vec<String>,
}

impl Marks {
    /// What sets `after` apart from `before` in `paths`.
    pub fn between<'r>(
        before: &Snapshots<'r>,
        after: &Snapshots<'r>,
        paths: &BTreeSet<String>,
    ) -> Result<Self> {
        let mut files = Vec::new();
        for path in paths.iter().take(MOST_FILES_READ) {
            let [old, new] = [before, after].map(|code| Pieces::of(code, path));
            files.push((path, old?.unwrap_or_default(), new?.unwrap_or_default()));
        }
        let grains: [fn(&Pieces) -> &[String]; 3] =
            [|it| &it.lines, |it| &it.pairs, |it| &it.whole];
        for grain in grains {
            let old = || files.iter().map(|(path, old, _)| (*path, grain(old)));
            let new = || files.iter().map(|(path, _, new)| (*path, grain(new)));
            let (adds, drops) = (distinctive(new(), old()), distinctive(old(), new()));
            let paths: BTreeSet<&String> = adds.iter().chain(&drops).map(|it| it.0).collect();
            if !paths.is_empty() {
                return Ok(Self {
                    paths: paths.into_iter().cloned().collect(),
                    adds: adds.iter().map(|(_, piece)| mark(piece)).collect(),
                    drops: drops.iter().map(|(_, piece)| mark(piece)).collect(),
                });
            }
        }
        Ok(Self::default())
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    pub fn presence_in(&self, code: &Snapshots<'_>) -> Result<Presence> {
        let mut files = Vec::new();
        for path in self.paths.iter().take(2 * MOST_MARKS) {
            files.extend(Pieces::of(code, path)?);
        }
        let pieces = files.iter().flat_map(|it| it.lines.iter().chain(&it.pairs).chain(&it.whole));
        let found: HashSet<String> = pieces.map(|piece| mark(piece)).collect();
        let kept = |marks: &[String]| marks.iter().filter(|mark| found.contains(*mark)).count();
        let (adds, drops) = (kept(&self.adds), kept(&self.drops));
        // Code that never had these files has not dropped their lines.
        let has_dropped = !files.is_empty() && 2 * drops < self.drops.len();
        Ok(if 2 * adds > self.adds.len() || (self.adds.is_empty() && has_dropped) {
            Presence::Certain
        } else if has_dropped || (adds > 0 && 2 * adds == self.adds.len()) {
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
        let lines: Vec<String> = lines.filter(|line| !line.is_empty()).collect();
        let pairs = lines.windows(2).map(|pair| pair.join("\n")).collect();
        Ok(Some(Self { lines, pairs, whole: vec![id.to_string()] }))
    }
}

/// The longest of `ours` that none of `theirs` has, each with its file.
fn distinctive<'a>(
    ours: impl Iterator<Item = (&'a String, &'a [String])>,
    theirs: impl Iterator<Item = (&'a String, &'a [String])>,
) -> Vec<(&'a String, &'a String)> {
    let mut seen: HashSet<&String> = theirs.flat_map(|(_, pieces)| pieces).collect();
    let ours = ours.flat_map(|(path, pieces)| pieces.iter().map(move |piece| (path, piece)));
    let mut own: Vec<_> = ours.filter(|(_, piece)| seen.insert(piece)).collect();
    own.sort_by_key(|(_, piece)| Reverse(piece.len()));
    own.truncate(MOST_MARKS);
    own
}

fn mark(piece: &str) -> String {
    format!("{:08x}", digest(&[piece]).cast_unsigned() >> 32)
}
