//! The guards that need a file whole, and running several of them on one file.

use std::cell::OnceCell;
use std::hash::Hash;
use std::ops::Range;
use std::sync::OnceLock;

use bstr::ByteSlice;
use serde::Serialize;

use super::bug::{BugSignature, Recurrence};
use super::forbid::{self, Ban};
use super::needs::Needs;
use crate::error::{Code, Error, Result};
use crate::finding::{Finding, FindingKind};
use crate::lesson::{BugHunk, Forbid, Lesson, Severity, UnreadGuard};
use crate::syntax::{Dialect, Language, TokenStream};
use crate::text::one_line;

/// A file is minified if most of it is in longer lines than this.
const MAX_LINE_BYTES: usize = 10_000;
const MAX_MATCHES: usize = 10_000;

/// One item of a guard's list. It is compiled when the first file could match it.
pub struct Detector<'l> {
    pub lesson: &'l Lesson,
    pub item: GuardItem<'l>,
    /// From 1.
    number: usize,
    language: Option<Language>,
    ban: OnceLock<Result<Ban>>,
}

#[derive(Clone, Copy, Serialize)]
pub enum GuardItem<'l> {
    Bug(&'l BugHunk),
    Forbid(&'l Forbid),
}

/// A place where a detector matched.
pub struct DetectorMatch {
    /// Which of the detectors that were run.
    pub detector: usize,
    pub place: Range<usize>,
    /// What a fix put in such a place.
    pub replacement: Option<String>,
}

/// What some detectors made of a file.
#[derive(Default)]
pub struct Detected {
    pub matches: Vec<DetectorMatch>,
    /// Why there may be more.
    pub unchecked: Option<String>,
}

impl<'l> Detector<'l> {
    pub fn all_of(lesson: &'l Lesson) -> impl Iterator<Item = Self> {
        let bugs = (1..).zip(lesson.bug.iter().map(GuardItem::Bug));
        let bans = (1..).zip(lesson.forbid.iter().map(GuardItem::Forbid));
        bugs.chain(bans).map(move |(number, item)| {
            let language = match item {
                GuardItem::Bug(_) => None,
                GuardItem::Forbid(forbid) => forbid::language_of(forbid).ok().flatten(),
            };
            Self { lesson, item, number, language, ban: OnceLock::new() }
        })
    }

    /// Tries it on its own examples, and returns what a file must have for it to match.
    pub fn prove(&self) -> Result<Needs> {
        let needs = match self.item {
            GuardItem::Bug(hunk) => {
                BugSignature::new(hunk).map(|it| Needs::of_tokens(it.literals(), &hunk.was))
            }
            GuardItem::Forbid(forbid) => Ban::proven(forbid).map(|ban| ban.needs()),
        };
        needs.map_err(|error| error.about(format_args!("`{}`, item {}", self.key(), self.number)))
    }

    /// What tells it from every other, whichever lessons are loaded.
    pub fn name(&self) -> impl Hash {
        (&self.lesson.id, self.key(), self.number)
    }

    fn key(&self) -> &'static str {
        match self.item {
            GuardItem::Bug(_) => "bug",
            GuardItem::Forbid(_) => "forbid",
        }
    }

    /// Whether it looks at the file at `path`, which is in `language`.
    pub fn applies_to(&self, path: &[u8], language: Option<Language>) -> bool {
        let is_in_reach = || match self.item {
            GuardItem::Bug(hunk) => Dialect::are_kin(&hunk.path, &path.to_str_lossy()),
            GuardItem::Forbid(forbid) => {
                let is_c_header = self.language == Some(Language::C) && path.ends_with(b".h");
                (self.language.is_none() || self.language == language || is_c_header)
                    && forbid.reach().matches(path)
            }
        };
        is_in_reach() && !self.lesson.allow.matches(path)
    }

    /// Whether a match is a piece of code, and not just some characters of a line.
    fn is_by_syntax(&self) -> bool {
        match self.item {
            GuardItem::Bug(_) => true,
            GuardItem::Forbid(forbid) => forbid.regex.is_none(),
        }
    }

    pub fn is_ast_grep_rule(&self) -> bool {
        matches!(self.item, GuardItem::Forbid(forbid) if forbid.regex.is_none())
    }

    /// What tells a match at `place`, on these `lines`, from the detector's other matches.
    pub fn telling_text(&self, place: Range<usize>, lines: Range<usize>) -> Range<usize> {
        match self.item {
            // It is the same bug whatever its variables are called.
            GuardItem::Bug(_) => 0..0,
            GuardItem::Forbid(_) if self.is_by_syntax() => place,
            GuardItem::Forbid(_) => lines,
        }
    }

    /// What there is to say of any match.
    pub fn finding(&self) -> Finding {
        let instead = instead(self.lesson);
        match self.item {
            GuardItem::Bug(hunk) => {
                let message =
                    format!("this bug was fixed before, in {}; {instead}", one_line(&hunk.path));
                Finding::new(FindingKind::Recurrence, message)
            }
            GuardItem::Forbid(_) => {
                let verdict = match *self.lesson.severity {
                    Severity::Block => "forbidden",
                    Severity::Warn => "discouraged",
                };
                Finding::new(FindingKind::Forbidden, format!("this is {verdict}: {instead}"))
            }
        }
    }
}

/// Runs `detectors` on one file, which is parsed at most once.
pub fn detect(detectors: &[&Detector<'_>], text: &[u8]) -> Result<Detected> {
    let mut detected = Detected::default();
    let is_minified = is_minified(text);
    let (mut rules, mut owners) = (Vec::new(), Vec::new());
    let tokens = OnceCell::new();
    for (index, detector) in detectors.iter().enumerate() {
        if is_minified && detector.is_by_syntax() {
            detected.unchecked = Some("it is minified".into());
            continue;
        }
        match detector.item {
            GuardItem::Bug(hunk) => {
                let code = tokens.get_or_init(|| TokenStream::new(Dialect::of(&hunk.path), text));
                detected.add(BugSignature::new(hunk)?.find(code).map(
                    |Recurrence { place, replacement }| DetectorMatch {
                        detector: index,
                        place,
                        replacement: Some(replacement).filter(|it| !it.is_empty()),
                    },
                ));
            }
            GuardItem::Forbid(forbid) => {
                match detector
                    .ban
                    .get_or_init(|| Ban::compile(forbid))
                    .as_ref()
                    .map_err(Error::clone)?
                {
                    Ban::Regex(regex) => {
                        detected.add(
                            forbid::find_regex(regex, text).map(|at| DetectorMatch::at(index, at)),
                        );
                    }
                    Ban::Syntax(rule) => {
                        rules.push(&**rule);
                        owners.push(index);
                    }
                }
            }
        }
    }
    match forbid::find_all(&rules, text) {
        Ok(found) => {
            detected.add(found.into_iter().map(|(rule, at)| DetectorMatch::at(owners[rule], at)))
        }
        Err(error) if error.code == Code::TooLarge => detected.unchecked = Some(error.message),
        Err(error) => return Err(error),
    }
    Ok(detected)
}

impl DetectorMatch {
    fn at(detector: usize, place: Range<usize>) -> Self {
        Self { detector, place, replacement: None }
    }
}

impl Detected {
    fn add(&mut self, mut matches: impl Iterator<Item = DetectorMatch>) {
        self.matches.extend(matches.by_ref().take(MAX_MATCHES));
        if matches.next().is_some() {
            self.unchecked = Some(format!("it has over {MAX_MATCHES} matches"));
        }
    }
}

fn is_minified(text: &[u8]) -> bool {
    let lengths = text.lines().map(<[u8]>::len);
    lengths.filter(|len| *len > MAX_LINE_BYTES).sum::<usize>() > text.len() / 2
}

/// What to write instead: the lesson's `fix`, or else its title.
pub fn instead(lesson: &Lesson) -> String {
    one_line(lesson.fix.as_ref().unwrap_or(&lesson.title))
}

/// The faults of the guards that could not even be read, each with its key.
pub fn unreadable(lesson: &Lesson) -> impl Iterator<Item = (&'static str, Error)> {
    lesson.unread_guards().filter_map(|(key, why)| match why {
        UnreadGuard::Broken(fault) => {
            Some((key, Error::new(Code::InvalidLesson, format!("`{key}`, {fault}"))))
        }
        UnreadGuard::Foreign { .. } => None,
    })
}

/// Each guard of a lesson that cannot be read, does not compile or fails its own examples, with
/// its key.
pub fn faults(lesson: &Lesson) -> Vec<(&'static str, Error)> {
    let failed = Detector::all_of(lesson).filter_map(|it| Some((it.key(), it.prove().err()?)));
    unreadable(lesson).chain(failed).collect()
}
