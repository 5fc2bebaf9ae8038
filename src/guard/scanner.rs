//! The text guards of all lessons, run on one file at a time.
//!
//! One pass of the sieve finds names and quotes, and notes which needles the file has. Only the
//! detectors whose needs are met then see the file.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Read};
use std::ops::Range;

use bstr::{BStr, ByteSlice};

use super::detector::{Detector, detect, instead, unreadable};
use super::hit::{Hit, HitIdentity, excerpt};
use super::lines::{Cursor, allowed_on, is_ignored_by_ast_grep};
use super::name::Name;
use super::needs::Needs;
use super::quote::{self, Clue, Quote};
use super::sieve::Sieve;
use super::vetted;
use crate::error::{Error, Result};
use crate::finding::{Finding, FindingKind};
use crate::git::{Repo, cannot_read};
use crate::lesson::{Lesson, LessonId};
use crate::syntax::Language;
use crate::text::{lines_around, one_line};

/// A file is read through a window of this size, however large it is.
pub(super) const WINDOW: usize = 256 << 10;
/// How much text on either side of a hit's start is always in the window.
const MARGIN: usize = 16 << 10;
/// As in git, a file is binary if it has a NUL byte this early.
const BINARY_PROBE: usize = 8000;

/// Detectors hold a file whole, and its syntax tree takes some thirty times as much.
const MAX_WHOLE_BYTES: usize = 2 << 20;

pub struct Scanner<'l> {
    terms: Vec<Term<'l>>,
    names: Vec<(TermId, Name)>,
    quotes: Vec<(TermId, Quote)>,
    /// Each with its choices of needles.
    detectors: Vec<(Detector<'l>, Vec<Vec<NeedleId>>)>,
    needle_count: usize,
    sieve: Sieve<Lead>,
    faults: Vec<Error>,
}

type TermId = usize;
type NeedleId = usize;

/// A retired name, or a withdrawn sentence.
struct Term<'l> {
    lesson: &'l Lesson,
    kind: FindingKind,
    written: &'l str,
}

/// What finding a key in a text suggests.
enum Lead {
    /// That this name starts `back` bytes earlier.
    Name { index: usize, back: usize },
    /// That this quote is in the text.
    Quote { index: usize, clue: Clue },
    /// That the detectors which need this may match.
    Needle(NeedleId),
}

/// Goes through the hits in one text, in order.
struct Locator<'t> {
    path: &'t BStr,
    cursor: Cursor,
    /// The lines of the last hit, which many more may share.
    lines: Option<Lines>,
}

struct Lines {
    range: Range<usize>,
    allowed: Vec<LessonId>,
}

impl<'l> Scanner<'l> {
    /// A guard that is broken is left out, and is among the [`Self::faults`].
    pub fn new(repo: &Repo, lessons: impl IntoIterator<Item = &'l Lesson>) -> Result<Self> {
        Self::build(lessons, |detectors| vetted::prove_each(repo, detectors))
    }

    /// As [`Self::new`], but every guard proves itself afresh.
    pub fn uncached(lessons: impl IntoIterator<Item = &'l Lesson>) -> Result<Self> {
        Self::build(lessons, |detectors| Ok(detectors.iter().map(Detector::prove).collect()))
    }

    fn build(
        lessons: impl IntoIterator<Item = &'l Lesson>,
        prove: impl FnOnce(&[Detector<'l>]) -> Result<Vec<Result<Needs>>>,
    ) -> Result<Self> {
        let (mut terms, mut names, mut quotes) = (Vec::new(), Vec::new(), Vec::new());
        let (mut leads, mut unproven, mut faults) = (Vec::new(), Vec::new(), Vec::new());
        for lesson in lessons.into_iter().filter(|lesson| lesson.retired.is_none()) {
            for written in BTreeSet::from_iter(&lesson.names) {
                let Some(name) = Name::new(written) else { continue };
                let (key, back) = name.key();
                leads.push((key, Lead::Name { index: names.len(), back }));
                names.push((terms.len(), name));
                terms.push(Term { lesson, kind: FindingKind::Tombstone, written });
            }
            for written in BTreeSet::from_iter(&lesson.quotes) {
                let Some(quote) = Quote::new(written) else { continue };
                for (key, clue) in quote.keys() {
                    leads.push((key, Lead::Quote { index: quotes.len(), clue }));
                }
                quotes.push((terms.len(), quote));
                terms.push(Term { lesson, kind: FindingKind::Retraction, written });
            }
            unproven.extend(Detector::all_of(lesson));
            faults.extend(unreadable(lesson).map(|(_, fault)| broken(lesson, fault)));
        }

        let (mut detectors, mut needles) = (Vec::new(), HashMap::new());
        let mut number = |needle| {
            let next = needles.len();
            *needles.entry(needle).or_insert(next)
        };
        for (proof, detector) in prove(&unproven)?.into_iter().zip(unproven) {
            match proof {
                Ok(needs) => {
                    let choices = needs.into_choices().into_iter();
                    let choices = choices.map(|it| it.into_iter().map(&mut number).collect());
                    detectors.push((detector, choices.collect()));
                }
                Err(fault) => faults.push(broken(detector.lesson, fault)),
            }
        }
        leads.extend(needles.iter().map(|(needle, id)| (needle.key(), Lead::Needle(*id))));
        let (needle_count, sieve) = (needles.len(), Sieve::new(leads)?);
        Ok(Self { terms, names, quotes, detectors, needle_count, sieve, faults })
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty() && self.detectors.is_empty()
    }

    pub(super) fn has_detectors(&self) -> bool {
        !self.detectors.is_empty()
    }

    /// An error for each guard that is broken.
    pub fn faults(&self) -> &[Error] {
        &self.faults
    }

    /// The hits in a file with this path from the root and this content, in order.
    pub fn text(&self, path: &str, text: &[u8]) -> Result<Vec<Hit>> {
        self.file(path.into(), text, &mut vec![0; WINDOW])
    }

    /// As [`Self::text`], through `window`, which is [`WINDOW`] bytes long.
    pub(super) fn file(
        &self,
        path: &BStr,
        content: impl Read,
        window: &mut [u8],
    ) -> Result<Vec<Hit>> {
        let unreadable = |cause| cannot_read(path, cause);
        let mut hits = self.in_path(path);
        let mut content = crate::text::decode_stream(content);
        let mut len = fill(&mut content, window).map_err(unreadable)?;
        if window[..len.min(BINARY_PROBE)].contains(&0) {
            return Ok(hits);
        }
        let mut seen = vec![false; self.needle_count];
        let mut locator = Locator::at_start_of(path);
        // What has left the window, while detectors may want it.
        let mut passed = Vec::new();
        while len == window.len() {
            hits.extend(self.in_window(window, len - MARGIN, &mut locator, &mut seen));
            if !self.detectors.is_empty() && passed.len() <= MAX_WHOLE_BYTES {
                passed.extend(&window[..len - 2 * MARGIN]);
            }
            locator.cursor.advance(window, len - MARGIN);
            window.copy_within(len - 2 * MARGIN.., 0);
            (locator.cursor.offset, locator.lines) = (MARGIN, None);
            len = 2 * MARGIN + fill(&mut content, &mut window[2 * MARGIN..]).map_err(unreadable)?;
        }
        hits.extend(self.in_window(&window[..len], len, &mut locator, &mut seen));

        let candidates = self.candidates(path, &seen);
        if !candidates.is_empty() {
            passed.extend(&window[..len]);
            hits.extend(self.in_whole(path, &passed, &candidates)?);
            hits.sort_by_key(|hit| (hit.finding.line, hit.finding.column));
        }
        Ok(hits)
    }

    /// The retired paths that `path` is, or is under.
    pub(super) fn in_path(&self, path: &BStr) -> Vec<Hit> {
        let rooted = [b"/", path.as_bytes()].concat();
        let mut found: Vec<TermId> = (self.places(&rooted, |_| {}).into_iter())
            .filter(|(place, _)| Name::fills_parts_of(&rooted, place))
            .map(|(_, term)| term)
            .filter(|term| self.terms[*term].kind == FindingKind::Tombstone)
            .filter(|term| !self.terms[*term].lesson.allow.matches(path))
            .collect();
        found.dedup();
        let hit = |id: TermId| {
            let term = &self.terms[id];
            let finding = term.finding().of_guard(term.lesson).at(path.to_string(), None);
            let message = format!("the path {}", finding.message);
            Hit {
                finding: Finding { message, ..finding },
                identity: Some(HitIdentity::of(id, b"")),
            }
        };
        found.into_iter().map(hit).collect()
    }

    /// The names and quotes that start between the locator and `end`.
    fn in_window(
        &self,
        text: &[u8],
        end: usize,
        at: &mut Locator<'_>,
        seen: &mut [bool],
    ) -> Vec<Hit> {
        let own = at.cursor.offset..end;
        let mut hits = Vec::new();
        for (place, id) in self.places(text, |needle| seen[needle] = true) {
            let term = &self.terms[id];
            if own.contains(&place.start)
                && !term.lesson.allow.matches(at.path)
                && let Some(lines) = at.go_to(text, &place, term.lesson)
            {
                // A sentence is the same one wherever it stands.
                let told_by = if term.kind == FindingKind::Tombstone { &text[lines] } else { b"" };
                hits.push(
                    at.hit(term.finding().of_guard(term.lesson), HitIdentity::of(id, told_by)),
                );
            }
        }
        hits
    }

    /// The indexes of the detectors that could match a file in which these needles were `seen`.
    fn candidates(&self, path: &BStr, seen: &[bool]) -> Vec<usize> {
        let language = Language::of(&path.to_str_lossy());
        let could_match = |index: &usize| {
            let (detector, choices) = &self.detectors[*index];
            choices.iter().all(|choice| choice.iter().any(|needle| seen[*needle]))
                && detector.applies_to(path, language)
        };
        (0..self.detectors.len()).filter(could_match).collect()
    }

    fn in_whole(&self, path: &BStr, text: &[u8], candidates: &[usize]) -> Result<Vec<Hit>> {
        let detectors: Vec<_> = candidates.iter().map(|index| &self.detectors[*index].0).collect();
        if text.len() > MAX_WHOLE_BYTES {
            let why = format!("it is over {} MiB", MAX_WHOLE_BYTES >> 20);
            return Ok(vec![unchecked(path, &why, &detectors)]);
        }
        let mut detected = detect(&detectors, text)?;
        let mut hits =
            Vec::from_iter(detected.unchecked.map(|why| unchecked(path, &why, &detectors)));
        let mut at = Locator::at_start_of(path);
        detected.matches.sort_by_key(|found| (found.place.start, found.detector));
        for found in detected.matches {
            let detector = detectors[found.detector];
            let Some(lines) = at.go_to(text, &found.place, detector.lesson) else { continue };
            if detector.is_ast_grep_rule()
                && is_ignored_by_ast_grep(text, lines.start, &detector.lesson.id)
            {
                continue;
            }
            let finding = Finding {
                excerpt: Some(excerpt(text, &lines, found.place.start)),
                replacement: found.replacement,
                ..detector.finding().of_guard(detector.lesson)
            };
            let told_by = detector.telling_text(found.place, lines);
            hits.push(at.hit(finding, HitIdentity::of(detector.name(), &text[told_by])));
        }
        Ok(hits)
    }

    /// Every term's every place in `text`, in order.
    fn places(&self, text: &[u8], mut saw: impl FnMut(NeedleId)) -> Vec<(Range<usize>, TermId)> {
        let mut places = Vec::new();
        let mut suspects = BTreeSet::new();
        self.sieve.sift(text, |at, lead| match lead {
            Lead::Name { index, back } => {
                let (term, name) = &self.names[*index];
                let place = at.checked_sub(*back).and_then(|start| name.whole_at(text, start));
                places.extend(place.map(|place| (place, *term)));
            }
            Lead::Quote { index, clue } => {
                if !suspects.contains(index) && clue.fits(&text[at..]) {
                    suspects.insert(*index);
                }
            }
            Lead::Needle(needle) => saw(*needle),
        });
        if !suspects.is_empty() {
            let folded = quote::fold(text);
            for (term, quote) in suspects.into_iter().map(|index| &self.quotes[index]) {
                places.extend(quote.places(text, &folded).into_iter().map(|place| (place, *term)));
            }
        }
        places.sort_unstable_by_key(|(place, term)| (place.start, *term));
        places
    }
}

impl Term<'_> {
    fn finding(&self) -> Finding {
        let (term, instead) = (one_line(self.written), instead(self.lesson));
        let message = match self.kind {
            FindingKind::Tombstone => format!("`{term}` is retired: {instead}"),
            _ => format!("\"{term}\" was retracted: {instead}"),
        };
        Finding::new(self.kind, message)
    }
}

impl<'t> Locator<'t> {
    fn at_start_of(path: &'t BStr) -> Self {
        Self { path, cursor: Cursor::START, lines: None }
    }

    /// Moves on to `place`, and returns its lines unless a comment exempts them from `lesson`.
    fn go_to(
        &mut self,
        text: &[u8],
        place: &Range<usize>,
        lesson: &Lesson,
    ) -> Option<Range<usize>> {
        let line_before = self.cursor.line;
        self.cursor.advance(text, place.start);
        let is_one_line = memchr::memchr(b'\n', &text[place.clone()]).is_none();
        let known = self.lines.take().filter(|_| is_one_line && self.cursor.line == line_before);
        let lines = known.unwrap_or_else(|| {
            let range = lines_around(text, place);
            Lines { allowed: allowed_on(text, &range), range }
        });
        let range = (!lines.allowed.contains(&lesson.id)).then(|| lines.range.clone());
        self.lines = is_one_line.then_some(lines);
        range
    }

    fn hit(&self, finding: Finding, identity: HitIdentity) -> Hit {
        let finding = finding.at(self.path.to_string(), Some(self.cursor.line));
        Hit {
            finding: Finding { column: Some(self.cursor.column), ..finding },
            identity: Some(identity),
        }
    }
}

fn unchecked(path: &BStr, why: &str, detectors: &[&Detector<'_>]) -> Hit {
    let mut lessons: Vec<_> = detectors.iter().map(|detector| &detector.lesson.id).collect();
    lessons.dedup();
    let message =
        format!("this file is unchecked for {}: {why}", crate::text::some_of(&lessons, 3));
    let finding = Finding::new(FindingKind::Unchecked, message).at(path.to_string(), None);
    Hit { finding: finding.warning(), identity: None }
}

fn broken(lesson: &Lesson, fault: Error) -> Error {
    let id = &lesson.id;
    fault.about(format_args!("a guard of {id} is broken")).also_hint(format_args!(
        "mend it with `git lessons edit {id}`; until then, no change can be judged."
    ))
}

/// Reads until `buffer` is full or the content ends, and returns how much there was.
fn fill(content: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut len = 0;
    while len < buffer.len() {
        match content.read(&mut buffer[len..]) {
            Ok(0) => break,
            Ok(more) => len += more,
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            Err(cause) => return Err(cause),
        }
    }
    Ok(len)
}

#[cfg(test)]
mod tests;
