//! Which lessons bear on some lines of a file: by the fix that wrote them, by the definition that
//! they are in, or by the path alone.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::rc::Rc;

use super::anchor::{self, Anchor, Bearing, PathReach};
use super::fix_site::{FixSite, LinesByText};
use super::index::LessonIndex;
use super::thresholds::Tier;
use super::touched::{TouchedFile, TouchedLines};
use crate::error::Result;
use crate::lesson::{Lesson, Pattern, Retired};
use crate::search::Doc;
use crate::syntax::governed_lines_of_each;

const MOST_IN_FULL: usize = 2;
/// How near to a fix is near, if its lesson names no definition that would say better.
const BESIDE: usize = 3;

/// What nearness to a fix adds at most, and the distance in lines at which half of that is left.
const NEARNESS_POINTS: f32 = 2.0;
const HALF_AS_NEAR: f32 = 10.0;
/// Likewise for a short definition: a lesson on one method says more than one on its class.
const BREVITY_POINTS: f32 = 0.5;
const HALF_AS_BRIEF: f32 = 50.0;

/// The lines of each definition that a lesson names. `None` if the file cannot be taken apart.
type SymbolLines<'l> = Option<HashMap<&'l str, Vec<Range<usize>>>>;

/// For each of the file's hunks, the lessons that bear on it, best first. At most two are worth
/// telling in full. A lesson about other lines of the file is left out.
pub fn bearing_on(index: &LessonIndex, file: &TouchedFile) -> Result<Vec<Vec<Bearing>>> {
    Ok(rank(index, file, &lessons_about(index, &file.path)?))
}

/// The lessons that cover the file, or whose fix was made in it.
pub(super) fn lessons_about(index: &LessonIndex, path: &str) -> Result<Vec<(Doc, Rc<Lesson>)>> {
    let mut lessons = Vec::new();
    for doc in anchor::filed_near(index, path)? {
        let lesson = index.lesson(doc)?;
        let is_about = anchor::covering(&lesson, path).next().is_some()
            || lesson.bug.iter().any(|hunk| hunk.path == path);
        if is_about && lesson.retired != Some(Retired::Obsolete) {
            lessons.push((doc, lesson));
        }
    }
    Ok(lessons)
}

fn rank(
    index: &LessonIndex,
    file: &TouchedFile,
    lessons: &[(Doc, Rc<Lesson>)],
) -> Vec<Vec<Bearing>> {
    let symbols = symbol_lines(file, lessons);
    let has_bugs = lessons.iter().any(|(_, lesson)| !lesson.bug.is_empty());
    let lines = LinesByText::of(if has_bugs { &file.before } else { "" });
    let footprints: Vec<_> =
        lessons.iter().map(|(_, lesson)| Footprint::of(lesson, file, &symbols, &lines)).collect();
    let old_lines: Vec<_> = file.before.lines().collect();

    let on_hunk = |hunk: &TouchedLines| {
        let removed = old_lines.get(hunk.old.clone()).unwrap_or_default();
        let bearing = |((doc, lesson), footprint): (&(Doc, Rc<Lesson>), &Footprint<'_>)| {
            let (why, points, tier) = footprint.against(hunk, removed)?;
            Some(Bearing { lesson: Rc::clone(lesson), why, tier, points, doc: *doc })
        };
        let mut all: Vec<_> = lessons.iter().zip(&footprints).filter_map(bearing).collect();
        all.sort_by(|a, b| {
            let group = |it: &Bearing| (index.provenance(it.doc), it.tier);
            (group(a).cmp(&group(b)))
                .then(b.points.total_cmp(&a.points))
                .then_with(|| a.lesson.id.cmp(&b.lesson.id))
        });
        let in_full = all.iter_mut().filter(|it| it.tier == Tier::Full);
        in_full.skip(MOST_IN_FULL).for_each(|it| it.tier = Tier::Line);
        all
    };
    file.hunks.iter().map(on_hunk).collect()
}

/// The file is parsed only if a lesson names a definition in it.
fn symbol_lines<'l>(file: &TouchedFile, lessons: &'l [(Doc, Rc<Lesson>)]) -> SymbolLines<'l> {
    let patterns = lessons.iter().flat_map(|(_, lesson)| anchor::covering(lesson, &file.path));
    let names: Vec<_> =
        patterns.filter_map(Pattern::symbol).collect::<BTreeSet<_>>().into_iter().collect();
    if names.is_empty() {
        return None;
    }
    // A file that takes too long to parse is still briefed, as a whole.
    let lines = governed_lines_of_each(&file.path, file.after.as_bytes(), &names).ok()??;
    Some(names.into_iter().zip(lines).collect())
}

/// What one lesson is about in one file.
struct Footprint<'a> {
    path: &'a str,
    /// Its nearest pattern that takes in all of the file.
    whole: Option<Anchor>,
    /// Its definitions, each with its lines after the change: none if it is gone.
    symbols: Vec<(&'a str, &'a [Range<usize>])>,
    /// In the file before the change.
    fixes: Vec<FixSite>,
}

impl<'a> Footprint<'a> {
    fn of(
        lesson: &'a Lesson,
        file: &'a TouchedFile,
        symbol_lines: &'a SymbolLines<'_>,
        lines: &LinesByText<'_>,
    ) -> Self {
        let (mut wholes, mut symbols) = (Vec::new(), Vec::new());
        for pattern in anchor::covering(lesson, &file.path) {
            match pattern.symbol().zip(symbol_lines.as_ref()) {
                Some((symbol, lines)) => symbols.push((symbol, lines[symbol].as_slice())),
                None => wholes.push(pattern),
            }
        }
        // Under another path, a hunk is the same file's only if that was renamed.
        let has_own = lesson.bug.iter().any(|hunk| hunk.path == file.path);
        let hunks = lesson.bug.iter().filter(|hunk| !has_own || hunk.path == file.path);
        Self {
            path: &file.path,
            whole: Anchor::by_nearest(wholes, &file.path, PathReach::Broad),
            symbols,
            fixes: hunks.flat_map(|hunk| lines.sites_of(hunk)).collect(),
        }
    }

    /// Why the lesson bears on the hunk, with its points and the most that it is worth telling.
    fn against(&self, hunk: &TouchedLines, removed: &[&str]) -> Option<(Anchor, f32, Tier)> {
        let fix = self.fixes.iter().min_by_key(|site| site.distance(&hunk.old));
        let fix = fix.map(|site| (site, site.distance(&hunk.old)));
        let by_fix = |most: usize| {
            let (site, distance) = fix.filter(|(_, distance)| *distance <= most)?;
            Some(Anchor::Fix { path: self.path.to_owned(), line: site.line(), distance })
        };
        let symbol = self.shortest_symbol_at(hunk, removed);
        let by_symbol = symbol.map(|(symbol, _)| Anchor::Symbol {
            path: self.path.to_owned(),
            symbol: symbol.to_owned(),
        });
        let beside = || by_fix(BESIDE).filter(|_| self.symbols.is_empty());
        let (why, tier) = match by_fix(0).or(by_symbol).or_else(beside) {
            Some(why) => (why, Tier::Full),
            // It governs all of the file, but its fix shows which part it is about.
            None if fix.is_some() => (self.whole.clone()?, Tier::Line),
            None => (self.whole.clone()?, Tier::Full),
        };
        let nearness =
            fix.map_or(0.0, |(site, distance)| site.share * fading(distance, HALF_AS_NEAR));
        let brevity = symbol.map_or(0.0, |(_, length)| fading(length, HALF_AS_BRIEF));
        let points = why.points() + NEARNESS_POINTS * nearness + BREVITY_POINTS * brevity;
        Some((why, points, tier))
    }

    /// A definition that the hunk is in, or that it removed or renamed, and its length.
    fn shortest_symbol_at(
        &self,
        hunk: &TouchedLines,
        removed: &[&str],
    ) -> Option<(&'a str, usize)> {
        // What was removed from the end of a definition has left a gap just below it.
        let may_be_end =
            hunk.new.is_empty() && removed.first().is_some_and(|it| !it.trim().is_empty());
        let first = hunk.new.start.saturating_sub(usize::from(may_be_end));
        let length = |(symbol, ranges): &(&'a str, &[Range<usize>])| {
            if ranges.is_empty() {
                let name = words_of(symbol).last()?;
                let is_removed = removed.iter().any(|line| words_of(line).any(|it| it == name));
                return is_removed.then_some((*symbol, removed.len()));
            }
            let lines = ranges.iter().find(|it| it.start < hunk.new.end && first < it.end)?;
            Some((*symbol, lines.len()))
        };
        self.symbols.iter().filter_map(length).min_by_key(|(_, length)| *length)
    }
}

fn words_of(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// 1 at no lines, and a half at `half`.
fn fading(lines: usize, half: f32) -> f32 {
    half / (half + lines as f32)
}
