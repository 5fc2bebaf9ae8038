//! How many lines around an edit make a hunk: the fewest that are this bug and no other code.

use std::ops::Range;

use super::diff::{FileDiff, LineEdit};
use super::shape::{WORD, weight};
use super::signature::BugSignature;
use crate::lesson::BugHunk;
use crate::syntax::Dialect;

/// The most lines of an edit that `was` has, and of what stands on each side of them.
const EDITED_LINES: usize = 4;
const CONTEXT_LINES: usize = 3;
/// Of a longer edit, so many stretches are tried.
const STRETCHES: usize = 4;
/// `now` is cut short after so many lines.
const NOW_LINES: usize = 10;
/// A longer line is data or minified code.
const MAX_LINE_BYTES: usize = 400;

pub struct Window {
    pub hunk: BugHunk,
    /// The lines of the old file and of the new one that it was taken from.
    pub lines: LineEdit,
}

/// What speaks against a window, the worst first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Flaws {
    /// It says so little that unrelated code would match.
    is_vague: bool,
    /// It matches code that the fix left as it was.
    has_twins: bool,
    /// It reaches into so many other definitions, which may move.
    borders: usize,
    /// It has only one side of an addition, so any other addition there would look like the bug.
    is_one_sided: bool,
    needs_names: bool,
}

/// The best window on an edit of `file`, which is one of the fix's `files`. `None` if the fixed code
/// cannot be told from the old.
pub fn choose(files: &[FileDiff<'_>], file: &FileDiff<'_>, edit: &LineEdit) -> Option<Window> {
    let mut best: Option<(Flaws, Window)> = None;
    for lines in candidates(edit, file.old.len()) {
        let window = Window::new(file, edit, lines);
        let Some(flaws) = window.flaws(files, file, edit) else { continue };
        if flaws == Flaws::default() {
            return Some(window);
        }
        if best.as_ref().is_none_or(|(fewest, _)| flaws < *fewest) {
            best = Some((flaws, window));
        }
    }
    best.map(|(_, window)| window)
}

/// The ranges of old lines to try, with the least context first.
fn candidates(edit: &LineEdit, len: usize) -> Vec<Range<usize>> {
    let Range { start, end } = edit.old;
    let mut candidates = Vec::new();
    for context in 0..=2 * CONTEXT_LINES {
        for first in (start..end.max(start + 1)).step_by(EDITED_LINES).take(STRETCHES) {
            let last = end.min(first + EDITED_LINES);
            let sides = (0..=context).rev().map(|above| (above, context - above));
            let sides = sides.filter(|(above, below)| *above.max(below) <= CONTEXT_LINES);
            let fitting = sides.filter(|(above, below)| *above <= first && last + below <= len);
            candidates.extend(fitting.map(|(above, below)| first - above..last + below));
        }
    }
    candidates.retain(|lines| !lines.is_empty());
    candidates
}

impl Window {
    fn new(file: &FileDiff<'_>, edit: &LineEdit, old: Range<usize>) -> Self {
        let new = file.counterpart(edit, &old);
        let below = old.end.saturating_sub(edit.old.end);
        let hunk = BugHunk {
            path: file.path.to_owned(),
            was: file.old.text(&old, old.len(), 0),
            now: file.new.text(&new, NOW_LINES, below),
        };
        Self { hunk, lines: LineEdit { old, new } }
    }

    /// `None` if taking the fix back would go unnoticed.
    fn flaws(&self, files: &[FileDiff<'_>], file: &FileDiff<'_>, edit: &LineEdit) -> Option<Flaws> {
        let BugHunk { was, now, path } = &self.hunk;
        let tokens = file.old.tokens_of(&self.lines.old);
        let weight: u32 = tokens.iter().map(weight).sum();
        let is_readable = was.lines().chain(now.lines()).all(|line| line.len() <= MAX_LINE_BYTES);
        if !is_readable || weight + tokens.len() as u32 / 2 < WORD {
            return None;
        }
        let signature = BugSignature::new(&self.hunk).ok()?;
        let span = file.old.span_of(&self.lines.old);
        signature.matches(&file.old.tokens).iter().find(|found| span.contains(&found.start))?;

        let family = files.iter().filter(|other| Dialect::are_kin(other.path, path));
        let (mut before, mut after) = (0, 0);
        for other in family {
            before += signature.matches(&other.old.tokens).len();
            after += signature.matches(&other.new.tokens).len();
        }
        // What was there before an addition is not wrong in itself, so it takes more to know it by.
        let enough = if edit.old.is_empty() { 4 * WORD } else { 2 * WORD };
        let is_named =
            |index: usize| tokens.get(index).is_some_and(|token| file.old.is_variable(token));
        (before > after).then(|| Flaws {
            is_vague: weight < enough,
            has_twins: after > 0,
            borders: self
                .lines
                .old
                .clone()
                .skip(1)
                .filter(|line| file.old.starts_afresh(*line))
                .count(),
            is_one_sided: edit.old.is_empty() && signature.is_within_now(),
            needs_names: signature.fixed_tokens().any(is_named),
        })
    }
}
