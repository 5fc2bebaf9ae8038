//! Where the lines of a lesson's `bug` stand in a file today.
//!
//! A guard must be sure, so it wants every token of a hunk. A briefing wants the place even after
//! later work has changed some of it, so it goes by whole lines, and most of them are enough.

use std::collections::HashMap;
use std::ops::Range;

use crate::lesson::BugHunk;

/// The share of a hunk that must be found.
const LEAST_SHARE: f32 = 0.4;
/// How far a line may be from where the hunk has it. Hunks leave out comments and blank lines.
const MOST_DRIFT: usize = 20;
/// A line that a file has more often, such as `return`, is no place to start looking.
const MOST_COPIES: usize = 30;

/// For each text that a line has, without its indentation, the lines that have it, in order.
pub struct LinesByText<'t>(HashMap<&'t str, Vec<usize>>);

pub struct FixSite {
    /// From the first line of the hunk that was found to the last.
    lines: Range<usize>,
    /// Likewise for the lines that the fix changed. Empty if it only removed some, or they are gone.
    changed: Range<usize>,
    /// How much of the hunk was found, up to 1.
    pub share: f32,
}

struct HunkLine<'f> {
    /// Its place in the hunk.
    number: usize,
    copies: &'f [usize],
    /// How much it says.
    letters: usize,
    is_changed: bool,
}

impl<'t> LinesByText<'t> {
    pub fn of(text: &'t str) -> Self {
        let mut lines: HashMap<_, Vec<_>> = HashMap::new();
        for (number, line) in text.lines().enumerate() {
            lines.entry(line.trim()).or_default().push(number);
        }
        Self(lines)
    }

    /// The places that are most like the hunk, fixed or not. One fix is often made in several.
    pub fn sites_of(&self, hunk: &BugHunk) -> Vec<FixSite> {
        let mut sites = self.sites(&hunk.now, &hunk.was);
        let best = |sites: &[FixSite]| sites.iter().map(|site| site.share).fold(0.0, f32::max);
        let unfixed = self.sites(&hunk.was, &hunk.now);
        // What was there before an addition is still there after it.
        let has_fix = sites.iter().any(|site| !site.changed.is_empty());
        if !has_fix && best(&unfixed) > best(&sites) {
            sites = unfixed;
        }
        let least = best(&sites).max(LEAST_SHARE);
        sites.retain(|site| site.share >= least);
        sites
    }

    fn sites(&self, side: &str, other_side: &str) -> Vec<FixSite> {
        let line = |(number, text): (usize, &str)| HunkLine {
            number,
            copies: self.0.get(text).map_or(&[], Vec::as_slice),
            letters: text.chars().filter(|c| c.is_alphanumeric()).count(),
            is_changed: other_side.lines().all(|other| other.trim() != text),
        };
        let mut lines: Vec<_> = side.lines().map(str::trim).enumerate().map(line).collect();
        lines.retain(|line| line.letters > 0);
        let rarest = lines.iter().filter(|line| (1..=MOST_COPIES).contains(&line.copies.len()));
        let Some(start) = rarest.min_by_key(|line| (line.copies.len(), !line.is_changed)) else {
            return Vec::new();
        };
        start.copies.iter().map(|at| FixSite::around(&lines, start.number, *at)).collect()
    }
}

impl FixSite {
    /// What is found of a hunk if its line `number` is the file's line `at`.
    fn around(hunk: &[HunkLine<'_>], number: usize, at: usize) -> Self {
        let (mut found, mut changed, mut letters) = (Vec::new(), Vec::new(), 0.0);
        for line in hunk {
            let expected = (at + line.number).saturating_sub(number);
            let on_its_side = |copy: &&usize| (**copy).cmp(&at) == line.number.cmp(&number);
            let copies = line.copies.iter().filter(on_its_side);
            let Some(&copy) = copies.min_by_key(|copy| copy.abs_diff(expected)) else { continue };
            if copy.abs_diff(expected) <= MOST_DRIFT || line.copies.len() == 1 {
                letters += line.letters as f32;
                found.push(copy);
                changed.extend(line.is_changed.then_some(copy));
            }
        }
        let share = letters / hunk.iter().map(|line| line.letters as f32).sum::<f32>();
        Self { lines: span(&found), changed: span(&changed), share }
    }

    /// How many lines part `touched` from the fix: 0 if it has one that the fix changed.
    pub fn distance(&self, touched: &Range<usize>) -> usize {
        let between = |lines: &Range<usize>| {
            let (above, below) = (lines.start + 1, touched.start + 1);
            above.saturating_sub(touched.end).max(below.saturating_sub(lines.end))
        };
        if self.changed.is_empty() { between(&self.lines).max(1) } else { between(&self.changed) }
    }

    /// Its first line, from 1.
    pub fn line(&self) -> usize {
        1 + if self.changed.is_empty() { self.lines.start } else { self.changed.start }
    }
}

fn span(lines: &[usize]) -> Range<usize> {
    let (first, last) = (lines.iter().min(), lines.iter().max());
    first.zip(last).map_or(0..0, |(first, last)| *first..last + 1)
}
