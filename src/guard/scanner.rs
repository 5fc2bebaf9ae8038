//! The retired names and withdrawn sentences of all lessons, looked for in one file at a time.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Read};
use std::ops::Range;

use bstr::{BStr, ByteSlice};
use serde::Serialize;

use super::lines::{Cursor, allowed_on};
use super::name::Name;
use super::quote::{self, Clue, Quote};
use super::sieve::Sieve;
use crate::error::Result;
use crate::finding::{Finding, FindingKind};
use crate::lesson::{Lesson, LessonId};
use crate::text::{lines_around, one_line};

/// A file is read through a window of this size, however large it is.
pub(super) const WINDOW: usize = 256 << 10;
/// How much text on either side of a hit's start is always in the window.
const MARGIN: usize = 16 << 10;
/// As in git, a file is binary if it has a NUL byte this early.
const BINARY_PROBE: usize = 8000;

pub struct Scanner<'l> {
    terms: Vec<Term<'l>>,
    names: Vec<(TermId, Name)>,
    quotes: Vec<(TermId, Quote)>,
    sieve: Sieve<Lead>,
}

type TermId = usize;

struct Term<'l> {
    lesson: &'l Lesson,
    kind: HitKind,
    written: &'l str,
}

/// What finding a key in a text suggests.
enum Lead {
    /// That this name starts `back` bytes earlier.
    Name { index: usize, back: usize },
    /// That this quote is in the text.
    Quote { index: usize, clue: Clue },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum HitKind {
    Tombstone,
    Retraction,
}

/// A place where a retired name or a withdrawn sentence stands.
#[derive(Clone, Debug, Serialize)]
pub struct Hit {
    pub kind: HitKind,
    pub lesson: LessonId,
    pub title: String,
    pub path: String,
    /// From 1; `None` if the path itself is the hit.
    pub line: Option<usize>,
    /// From 1, in characters.
    pub column: Option<usize>,
    /// The name or the sentence, as the lesson has it.
    pub term: String,
    /// The lesson's `fix`, or else its title.
    pub instead: String,
    #[serde(skip)]
    pub(super) identity: Identity,
}

/// What stays the same when a hit is moved, indented or wrapped again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Identity {
    Path(TermId),
    NameOnLine(TermId, u64),
    Quote(TermId),
}

/// The lines of a hit, looked at once for all the hits on them.
struct Lines {
    allowed: Vec<LessonId>,
    /// A hash of all but their white space.
    digest: u64,
}

impl<'l> Scanner<'l> {
    /// Leaves out the lessons that skip `branch`.
    pub fn new(lessons: &'l [Lesson], branch: Option<&str>) -> Result<Self> {
        Self::of(lessons.iter().filter(|lesson| !branch.is_some_and(|name| lesson.skips(name))))
    }

    pub(super) fn of(lessons: impl IntoIterator<Item = &'l Lesson>) -> Result<Self> {
        let (mut terms, mut names, mut quotes) = (Vec::new(), Vec::new(), Vec::new());
        let mut leads = Vec::new();
        for lesson in lessons.into_iter().filter(|lesson| lesson.retired.is_none()) {
            for written in BTreeSet::from_iter(&lesson.names) {
                let Some(name) = Name::new(written) else { continue };
                let (key, back) = name.key();
                leads.push((key, Lead::Name { index: names.len(), back }));
                names.push((terms.len(), name));
                terms.push(Term { lesson, kind: HitKind::Tombstone, written });
            }
            for written in BTreeSet::from_iter(&lesson.quotes) {
                let Some(quote) = Quote::new(written) else { continue };
                for (key, clue) in quote.keys() {
                    leads.push((key, Lead::Quote { index: quotes.len(), clue }));
                }
                quotes.push((terms.len(), quote));
                terms.push(Term { lesson, kind: HitKind::Retraction, written });
            }
        }
        Ok(Self { terms, names, quotes, sieve: Sieve::new(leads)? })
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// The hits in a file with this path from the root and this content, in order.
    pub fn text(&self, path: &str, text: &[u8]) -> Vec<Hit> {
        // Reading from memory cannot fail.
        self.file(path.into(), text, &mut vec![0; WINDOW]).unwrap_or_default()
    }

    /// As [`Self::text`], through `window`, which is [`WINDOW`] bytes long.
    pub(super) fn file(
        &self,
        path: &BStr,
        content: impl Read,
        window: &mut [u8],
    ) -> io::Result<Vec<Hit>> {
        let mut hits = self.in_path(path);
        let mut content = crate::text::decode_stream(content);
        let mut len = fill(&mut content, window)?;
        if window[..len.min(BINARY_PROBE)].contains(&0) {
            return Ok(hits);
        }
        let mut cursor = Cursor::START;
        while len == window.len() {
            hits.extend(self.in_window(path, window, &mut cursor, len - MARGIN));
            cursor.advance(window, len - MARGIN);
            window.copy_within(len - 2 * MARGIN.., 0);
            cursor.offset = MARGIN;
            len = 2 * MARGIN + fill(&mut content, &mut window[2 * MARGIN..])?;
        }
        hits.extend(self.in_window(path, &window[..len], &mut cursor, len));
        Ok(hits)
    }

    /// The retired paths that `path` is, or is under.
    pub(super) fn in_path(&self, path: &BStr) -> Vec<Hit> {
        let rooted = [b"/", path.as_bytes()].concat();
        let mut found: Vec<TermId> = (self.places(&rooted).into_iter())
            .filter(|(place, _)| Name::fills_parts_of(&rooted, place))
            .map(|(_, term)| term)
            .filter(|term| self.terms[*term].kind == HitKind::Tombstone)
            .filter(|term| !self.terms[*term].lesson.allow.matches(path))
            .collect();
        found.dedup();
        found
            .into_iter()
            .map(|term| self.terms[term].hit(path, None, Identity::Path(term)))
            .collect()
    }

    /// The hits that start between `cursor` and `end`.
    fn in_window(&self, path: &BStr, text: &[u8], cursor: &mut Cursor, end: usize) -> Vec<Hit> {
        let own = cursor.offset..end;
        let mut hits = Vec::new();
        let mut last: Option<Lines> = None;
        for (place, id) in self.places(text) {
            let term = &self.terms[id];
            if !own.contains(&place.start) || term.lesson.allow.matches(path) {
                continue;
            }
            let line_before = cursor.line;
            cursor.advance(text, place.start);
            let is_one_line = !text[place.clone()].contains(&b'\n');
            let known = last.take().filter(|_| is_one_line && cursor.line == line_before);
            let lines = known.unwrap_or_else(|| Lines::around(text, &place));
            if !lines.allowed.contains(&term.lesson.id) {
                let identity = match term.kind {
                    HitKind::Tombstone => Identity::NameOnLine(id, lines.digest),
                    HitKind::Retraction => Identity::Quote(id),
                };
                hits.push(term.hit(path, Some(*cursor), identity));
            }
            last = is_one_line.then_some(lines);
        }
        hits
    }

    /// Every term's every place in `text`, in order.
    fn places(&self, text: &[u8]) -> Vec<(Range<usize>, TermId)> {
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
    fn hit(&self, path: &BStr, at: Option<Cursor>, identity: Identity) -> Hit {
        Hit {
            kind: self.kind,
            lesson: self.lesson.id.clone(),
            title: self.lesson.title.clone(),
            path: path.to_string(),
            line: at.map(|at| at.line),
            column: at.map(|at| at.column),
            term: one_line(self.written),
            instead: one_line(self.lesson.fix.as_ref().unwrap_or(&self.lesson.title)),
            identity,
        }
    }
}

impl Lines {
    fn around(text: &[u8], place: &Range<usize>) -> Self {
        let range = lines_around(text, place);
        let mut hasher = DefaultHasher::new();
        let visible = text[range.clone()].iter().filter(|byte| !byte.is_ascii_whitespace());
        visible.for_each(|byte| hasher.write_u8(*byte));
        Self { allowed: allowed_on(text, &range), digest: hasher.finish() }
    }
}

impl Hit {
    /// What was found and what to write instead, in one line.
    pub fn message(&self) -> String {
        let Self { term, instead, .. } = self;
        match (self.kind, self.line) {
            (HitKind::Tombstone, None) => format!("the path `{term}` is retired: {instead}"),
            (HitKind::Tombstone, Some(_)) => format!("`{term}` is retired: {instead}"),
            (HitKind::Retraction, _) => format!("\"{term}\" was retracted: {instead}"),
        }
    }
}

impl From<Hit> for Finding {
    fn from(hit: Hit) -> Self {
        let kind = match hit.kind {
            HitKind::Tombstone => FindingKind::Tombstone,
            HitKind::Retraction => FindingKind::Retraction,
        };
        let finding = Self::new(kind, hit.message()).at(hit.path, hit.line);
        Self { lesson: Some(hit.lesson), title: Some(hit.title), column: hit.column, ..finding }
    }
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
