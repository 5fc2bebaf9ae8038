//! The lines that a fix changed in one file, in a form that can take them back after the file has
//! changed further.

use std::ops::Range;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag};

use super::runner::inline_test_lines;
use crate::error::Result;
use crate::fingerprint::digest;

const CONTEXT: usize = 3;
/// How many lines before and after must match, in the order tried.
const FITS: [(usize, usize); 5] = [(3, 3), (2, 2), (1, 1), (3, 0), (0, 3)];
/// How many lines a rewrite of a hunk may have added.
const MAX_GROWTH: usize = 10;
/// Stands for the start and the end of the file.
const EDGE: u32 = 0;

/// The fixed code may not be committed yet, so only hashes of its lines are kept.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FixHunk {
    line: usize,
    before: Vec<u32>,
    now: Vec<u32>,
    after: Vec<u32>,
    pub was: String,
}

/// A file's lines, apart from the tests that stand among them.
pub struct CodeLines<'s> {
    all: Vec<&'s [u8]>,
    /// For each line of code, its place in `all`.
    places: Vec<usize>,
    /// Of the lines of code, between two edges.
    hashes: Vec<u32>,
}

/// A file with a fix taken back.
pub struct Unfixed {
    pub text: Vec<u8>,
    /// False if the fix's own lines had been rewritten, and only those around them were found.
    pub is_exact: bool,
}

impl<'s> CodeLines<'s> {
    pub fn of(path: &str, source: &'s [u8]) -> Result<Self> {
        let all: Vec<_> = source.lines_with_terminator().collect();
        let tests = inline_test_lines(path, source)?;
        let places: Vec<_> = (0..all.len()).filter(|at| tests.get(*at) != Some(&true)).collect();
        let hash = |at: &usize| digest(&[&all[*at].to_str_lossy()]) as u32 | 1;
        let hashes = [EDGE].into_iter().chain(places.iter().map(hash)).chain([EDGE]).collect();
        Ok(Self { all, places, hashes })
    }

    /// The hunks that lead from these lines to `fixed`; `None` if a changed line is not UTF-8.
    pub fn hunks_to(&self, fixed: &Self) -> Option<Vec<FixHunk>> {
        let [old, new] = [&self.hashes, &fixed.hashes].map(|all| &all[1..all.len() - 1]);
        let deadline = Some(Instant::now() + Duration::from_secs(2));
        let (mut hunks, mut was, mut now) = (Vec::new(), 0..0, 0..0);
        for edit in similar::capture_diff_slices_deadline(Algorithm::Patience, old, new, deadline) {
            was = was.end..was.end + edit.old_range().len();
            now = now.end..now.end + edit.new_range().len();
            if edit.tag() != DiffTag::Equal {
                let (before, rest) = fixed.hashes.split_at(now.start + 1);
                let (own, after) = rest.split_at(now.len());
                hunks.push(FixHunk {
                    line: now.start,
                    before: last(before, CONTEXT).to_vec(),
                    now: own.to_vec(),
                    after: first(after, CONTEXT).to_vec(),
                    was: String::from_utf8(self.text(was.clone())).ok()?,
                });
            }
        }
        Some(hunks)
    }

    /// Whether the hunks' old lines are all from this file, in this order.
    pub fn has_old_lines_of(&self, hunks: &[FixHunk]) -> bool {
        let code: Vec<&[u8]> = self.places.iter().map(|at| self.all[*at]).collect();
        let after = |from: usize, hunk: &FixHunk| {
            let was: Vec<&[u8]> = hunk.was.as_bytes().lines_with_terminator().collect();
            (from..=code.len()).find(|at| code[*at..].starts_with(&was)).map(|at| at + was.len())
        };
        hunks.iter().try_fold(0, after).is_some()
    }

    /// `None` if a hunk has no place here.
    pub fn without(&self, hunks: &[FixHunk]) -> Option<Unfixed> {
        let (mut is_exact, mut placed) = (true, Vec::new());
        for hunk in hunks {
            let lines = self.find(hunk).or_else(|| {
                is_exact = false;
                self.find_rewritten(hunk)
            })?;
            // From places among the hashes to places among the lines of code.
            let lines = lines.start.checked_sub(1)?..lines.end - 1;
            placed.push((lines, hunk.was.as_bytes()));
        }
        placed.sort_by_key(|(lines, _)| (lines.start, lines.end));
        if placed.windows(2).any(|pair| pair[0].0.end > pair[1].0.start) {
            return None;
        }
        let mut lines = self.all.clone();
        for (own, was) in placed.into_iter().rev() {
            let places = self.places.get(own.clone())?;
            places.iter().for_each(|at| lines[*at] = b"");
            let after_previous = own.start.checked_sub(1).map_or(0, |at| self.places[at] + 1);
            lines.insert(places.first().copied().unwrap_or(after_previous), was);
        }
        let mut text = Vec::new();
        for line in lines.into_iter().filter(|line| !line.is_empty()) {
            // What was the last line may no longer be.
            if text.last().is_some_and(|last| *last != b'\n') {
                text.push(b'\n');
            }
            text.extend(line);
        }
        Some(Unfixed { text, is_exact })
    }

    /// Where the hunk's lines are among the hashes.
    fn find(&self, hunk: &FixHunk) -> Option<Range<usize>> {
        let alone = (hunk.now.len() > 1).then_some((0, 0));
        // Lines that were only removed leave nothing of their own to be known by.
        let fits = FITS.into_iter().filter(|fit| !hunk.now.is_empty() || fit.0 == fit.1);
        fits.chain(alone).find_map(|fit| {
            let before = last(&hunk.before, fit.0);
            let starts = self.starts_of(&[before, &hunk.now, first(&hunk.after, fit.1)].concat());
            let is_certain = starts.len() == 1 || fit == FITS[0];
            let starts = starts.into_iter().map(|start| start + before.len());
            let start = starts.min_by_key(|start| start.abs_diff(hunk.line.saturating_add(1)))?;
            is_certain.then(|| start..start + hunk.now.len())
        })
    }

    /// What now stands between the lines that were around the hunk.
    fn find_rewritten(&self, hunk: &FixHunk) -> Option<Range<usize>> {
        (1..=CONTEXT).rev().find_map(|lines| {
            let before = last(&hunk.before, lines);
            let [start] = self.starts_of(before)[..] else { return None };
            let start = start + before.len();
            let end =
                self.starts_of(first(&hunk.after, lines)).into_iter().find(|end| *end >= start)?;
            let known = hunk.now.len().max(hunk.was.lines().count());
            (end - start <= known + MAX_GROWTH).then_some(start..end)
        })
    }

    fn starts_of(&self, lines: &[u32]) -> Vec<usize> {
        let windows = self.hashes.windows(lines.len().max(1)).enumerate();
        windows.filter(|(_, window)| *window == lines).map(|(start, _)| start).collect()
    }

    fn text(&self, lines: Range<usize>) -> Vec<u8> {
        self.places[lines].iter().flat_map(|at| self.all[*at]).copied().collect()
    }
}

fn first(lines: &[u32], count: usize) -> &[u32] {
    &lines[..count.min(lines.len())]
}

fn last(lines: &[u32], count: usize) -> &[u32] {
    &lines[lines.len().saturating_sub(count)..]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `later` without the fix from `old` to `fixed`, and whether that was exact.
    fn unfixed(path: &str, [old, fixed, later]: [&str; 3]) -> Option<(String, bool)> {
        let [old, fixed, later] =
            [old, fixed, later].map(|it| CodeLines::of(path, it.as_bytes()).unwrap());
        let hunks = old.hunks_to(&fixed).unwrap();
        assert!(old.has_old_lines_of(&hunks));
        later.without(&hunks).map(|it| (String::from_utf8(it.text).unwrap(), it.is_exact))
    }

    #[test]
    fn later_changes_stay_and_only_the_fix_is_taken_back() {
        let after = |later| unfixed("a.txt", ["a\nbug\nb\nc\n", "a\nfix\nb\nc\n", later]);
        assert_eq!(after("new\na\nfix\nb\nC\n"), Some(("new\na\nbug\nb\nC\n".into(), true)));
        assert_eq!(after("a\nother\nfix2\nb\nc\n"), Some(("a\nbug\nb\nc\n".into(), false)));
        assert_eq!(after("x\ny\nfix\nz\n"), None);
    }

    #[test]
    #[cfg(feature = "symbols")]
    fn tests_among_the_code_stay_as_they_are() {
        let test = |body| format!("#[test]\nfn t() {{\n{body}\n}}\n");
        let (fixed, later) =
            (format!("fn fix() {{}}\n{}", test("a")), format!("fn fix() {{}}\n{}", test("b")));
        let expected = format!("fn bug() {{}}\n{}", test("b"));
        assert_eq!(unfixed("a.rs", ["fn bug() {}\n", &fixed, &later]), Some((expected, true)));
    }

    proptest::proptest! {
        #![proptest_config(crate::fuzz::config())]

        #[test]
        fn taking_a_fix_back_at_once_gives_the_old_file(old in "([ab]?\n){0,12}a?", fixed in "([abc]?\n){0,12}a?") {
            proptest::prop_assert_eq!(unfixed("a.txt", [&old, &fixed, &fixed]), Some((old.clone(), true)));
        }

        #[test]
        fn a_mangled_hunk_is_no_cause_to_panic(
            text in crate::fuzz::mutated(&[r#"[{"line":0,"before":[0],"now":[0],"after":[0],"was":"a"},{"line":1,"before":[],"now":[],"after":[0],"was":""}]"#]),
        ) {
            if let Ok(hunks) = serde_json::from_str::<Vec<FixHunk>>(&text) {
                for source in ["", "a\n"] {
                    let kept = CodeLines::of("a.txt", source.as_bytes()).unwrap().without(&hunks);
                    proptest::prop_assert!(kept.is_none_or(|it| it.text.len() <= text.len()));
                }
            }
        }
    }
}
