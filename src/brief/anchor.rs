//! Lessons that a request points at, by a path they cover, an error they describe or a trigger.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;
use std::rc::Rc;

use serde::Serialize;

use super::index::LessonIndex;
use super::query::{QueryTerm, TextQuery};
use super::thresholds::Tier;
use crate::error::Result;
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::lesson::{Lesson, Pattern, Patterns};
use crate::search::{Doc, IndexKey, Posting, Signature, words};
use crate::text::count;

/// Far more than a briefing holds. The nearest patterns are tried first.
const MOST_PER_PATH: usize = 48;
/// Of the lessons that name the very file whose lines are touched, so many are read.
const MOST_PER_FILE: usize = 512;
/// A file name that more lessons have, such as `mod.rs`, does not say which file is meant.
const MOST_NAMESAKES: usize = 5;

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "by", rename_all = "snake_case")]
pub enum Anchor {
    Error {
        signature: String,
    },
    Trigger {
        trigger: String,
    },
    Path {
        path: String,
        pattern: String,
        reach: PathReach,
    },
    /// The lines that were touched are in a definition that the lesson governs.
    Symbol {
        path: String,
        symbol: String,
    },
    /// They are `distance` lines from those that its fix changed, which start at `line`.
    Fix {
        path: String,
        line: usize,
        distance: usize,
    },
}

/// How a pattern comes to a path, from the weakest way to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PathReach {
    /// It takes in any file with that extension, and the prompt only mentions one.
    Passing,
    /// It takes in such files anywhere, or is somewhere inside the folder that was given.
    Broad,
    Folder,
    File,
}

/// A lesson that something points at.
pub struct Bearing {
    pub lesson: Rc<Lesson>,
    pub why: Anchor,
    /// The most that is worth telling of it.
    pub tier: Tier,
    /// Those of its anchor, and more for nearness.
    pub(super) points: f32,
    pub(super) doc: Doc,
}

/// The strongest bearing of each lesson that has one.
#[derive(Default)]
pub struct Anchors(pub BTreeMap<Doc, Bearing>);

impl Anchors {
    pub fn offer(&mut self, new: Bearing) {
        let is_weaker = |known: &Bearing| (new.tier, known.points) < (known.tier, new.points);
        if self.0.get(&new.doc).is_none_or(is_weaker) {
            self.0.insert(new.doc, new);
        }
    }
}

impl Anchor {
    /// For the one of `patterns`, which all cover `path`, that comes nearest to it.
    pub(super) fn by_nearest<'p>(
        patterns: impl IntoIterator<Item = &'p Pattern>,
        path: &str,
        if_anywhere: PathReach,
    ) -> Option<Self> {
        let reach = |pattern: &Pattern| {
            if pattern.roots().any(|root| root == path) {
                PathReach::File
            } else if pattern.roots().all(|root| !root.is_empty()) {
                PathReach::Folder
            } else if is_by_extension(pattern) {
                if_anywhere
            } else {
                PathReach::Broad
            }
        };
        let pattern = patterns.into_iter().max_by_key(|pattern| reach(pattern))?;
        let (path, reach) = (path.to_owned(), reach(pattern));
        Some(Self::Path { path, pattern: pattern.to_string(), reach })
    }

    /// On the scale of word scores, where 1 is enough to brief a lesson in full.
    pub fn points(&self) -> f32 {
        match self {
            Self::Fix { distance: 0, .. } => 6.0,
            Self::Error { .. } | Self::Symbol { .. } => 4.0,
            Self::Fix { .. } => 3.5,
            Self::Path { reach: PathReach::File, .. } => 3.0,
            Self::Path { reach: PathReach::Folder, .. } => 2.0,
            Self::Trigger { .. } => 1.5,
            Self::Path { reach: PathReach::Broad, .. } => 1.0,
            Self::Path { reach: PathReach::Passing, .. } => 0.3,
        }
    }
}

impl fmt::Display for Anchor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Error { signature } => write!(f, "the error \"{signature}\""),
            Self::Trigger { trigger } => write!(f, "the trigger \"{trigger}\""),
            Self::Path { path, pattern, .. } if path == pattern => write!(f, "the path {path}"),
            Self::Path { path, pattern, .. } => write!(f, "the path {path}, by {pattern}"),
            Self::Symbol { path, symbol } => write!(f, "the definition {path}#{symbol}"),
            Self::Fix { path, line, distance: 0 } => write!(f, "its fix at {path}:{line}"),
            Self::Fix { path, line, distance } => {
                write!(f, "its fix at {path}:{line}, {} away", count(*distance, "line"))
            }
        }
    }
}

/// The strongest anchor of each lesson that has one. `scores` says which to try first.
pub fn find(
    repo: &Repo,
    index: &LessonIndex,
    query: &TextQuery,
    paths: &[String],
    scores: &[f32],
) -> Result<Anchors> {
    let mut search = AnchorSearch { index, scores, found: Anchors::default() };
    for path in paths {
        search.covering(path, PathReach::Broad)?;
        search.inside(path)?;
    }
    for named in query.named_paths() {
        let path = if named.starts_with('/') {
            repo.path_from_root(&named).unwrap_or(named)
        } else {
            named
        };
        search.covering(&path, PathReach::Passing)?;
        search.namesakes(&path)?;
    }
    if !query.text.is_empty() {
        search.errors(&Signature::new(&query.text))?;
        search.triggers(query)?;
    }
    Ok(search.found)
}

struct AnchorSearch<'a> {
    index: &'a LessonIndex,
    scores: &'a [f32],
    found: Anchors,
}

impl AnchorSearch<'_> {
    fn covering(&mut self, path: &str, if_anywhere: PathReach) -> Result<()> {
        let lists = filed_above(self.index, path)?.into_iter();
        let mut docs: Vec<Doc> = lists.flat_map(|list| self.best_first(list)).collect();
        docs.sort_by_key(|doc| self.index.provenance(*doc));
        self.confirm(docs, |lesson| Anchor::by_nearest(covering(lesson, path), path, if_anywhere))
    }

    /// Lessons about what is in a folder.
    fn inside(&mut self, path: &str) -> Result<()> {
        let folder = if path.is_empty() { String::new() } else { format!("{path}/") };
        let lists = self.index.postings.starting_with(&IndexKey::root(&folder))?;
        let mut list = self.index.postings.under(&IndexKey::root(path))?;
        list.extend(lists.into_iter().flat_map(|(_, list)| list));
        self.confirm(self.best_first(list), |lesson| {
            let root = roots(lesson).find(|root| format!("{root}/").starts_with(&folder))?;
            Some(Anchor::Path {
                path: path.to_owned(),
                pattern: root.to_owned(),
                reach: PathReach::Broad,
            })
        })
    }

    /// Lessons about a file that is named without its folders, or from another machine's root.
    fn namesakes(&mut self, path: &str) -> Result<()> {
        let mut docs = self.best_first(self.index.postings.under(&IndexKey::file_name(path))?);
        // Lessons of a later provenance do not make the name ambiguous for an earlier one.
        let crowded = docs.get(MOST_NAMESAKES).map(|doc| self.index.provenance(*doc));
        let (index, is_absolute) = (self.index, path.starts_with('/'));
        docs.retain(|doc| is_absolute || crowded.is_none_or(|from| index.provenance(*doc) < from));
        let is_same = |root: &&str| {
            (is_absolute && path.ends_with(&format!("/{root}")))
                || root.ends_with(&format!("/{path}"))
        };
        self.confirm(docs, |lesson| {
            let root = roots(lesson).find(is_same)?;
            Some(Anchor::Path {
                path: path.to_owned(),
                pattern: root.to_owned(),
                reach: PathReach::Folder,
            })
        })
    }

    fn errors(&mut self, output: &Signature) -> Result<()> {
        let docs = self.best_first(with_landmark_in(self.index, output)?);
        self.confirm(docs, |lesson| {
            let signature =
                lesson.errors.iter().find(|text| Signature::new(text).occurs_in(output))?;
            Some(Anchor::Error { signature: signature.clone() })
        })
    }

    fn triggers(&mut self, query: &TextQuery) -> Result<()> {
        let mut list = Vec::new();
        for term in &query.terms {
            list.extend(self.index.postings.under(&IndexKey::trigger(&term.stem))?);
        }
        let mut docs = self.best_first(list);
        docs.truncate(MOST_PER_PATH);
        self.confirm(docs, |lesson| trigger(lesson, query))
    }

    fn best_first(&self, postings: Vec<Posting>) -> Vec<Doc> {
        let score = |doc: &Doc| self.scores.get(*doc).copied().unwrap_or_default();
        let mut docs: Vec<Doc> = postings.into_iter().map(Posting::doc).collect();
        docs.sort_by(|a, b| score(b).total_cmp(&score(a)).then(a.cmp(b)));
        docs.dedup();
        docs.sort_by_key(|doc| self.index.provenance(*doc));
        docs
    }

    /// The index only says which lessons could match; `anchor` reads the lesson and decides.
    fn confirm(
        &mut self,
        docs: Vec<Doc>,
        anchor: impl Fn(&Lesson) -> Option<Anchor>,
    ) -> Result<()> {
        let mut confirmed = 0;
        for doc in docs {
            let lesson = self.index.lesson(doc)?;
            let Some(why) = anchor(&lesson) else { continue };
            self.found.offer(Bearing { lesson, points: why.points(), why, tier: Tier::Full, doc });
            confirmed += 1;
            if confirmed == MOST_PER_PATH {
                break;
            }
        }
        Ok(())
    }
}

/// The lessons that may cover `path`, in a list for the path and for each folder above it.
fn filed_above(index: &LessonIndex, path: &str) -> Result<Vec<Vec<Posting>>> {
    let extensions: Vec<&str> =
        path.split('/').filter_map(|part| Some(part.rsplit_once('.')?.1)).collect();
    let folders = path.rmatch_indices('/').map(|(end, _)| &path[..end]);
    let at = |root: &str| {
        let mut list = index.postings.under(&IndexKey::root(root))?;
        for extension in &extensions {
            list.extend(index.postings.under(&IndexKey::root_and_extension(root, extension))?);
        }
        Ok(list)
    };
    [path].into_iter().chain(folders).chain([""]).map(at).collect()
}

/// The lessons that are worth reading to learn whether they are about the file at `path`.
pub(super) fn filed_near(index: &LessonIndex, path: &str) -> Result<BTreeSet<Doc>> {
    let mut lists = filed_above(index, path)?.into_iter();
    let first = |most: usize, mut list: Vec<Posting>| {
        list.sort_by_key(|posting| index.provenance(posting.doc()));
        list.into_iter().take(most).map(Posting::doc)
    };
    let mut own = lists.next().unwrap_or_default();
    own.extend(index.postings.under(&IndexKey::fixed_in(path))?);
    Ok(first(MOST_PER_FILE, own).chain(first(MOST_PER_PATH, lists.flatten().collect())).collect())
}

/// The lesson's patterns that take in `path`.
pub(super) fn covering<'l>(lesson: &'l Lesson, path: &str) -> impl Iterator<Item = &'l Pattern> {
    lesson.briefed_for().flat_map(|list| list.covering(path.as_bytes(), false))
}

/// The lessons in force whose `errors` are in `output`, each with its longest such signature.
pub fn by_error(ledger: &Ledger, output: &str) -> Result<Vec<(Lesson, String)>> {
    let (index, output) = (LessonIndex::open(ledger)?, Signature::new(output));
    let docs: BTreeSet<Doc> =
        with_landmark_in(&index, &output)?.into_iter().map(Posting::doc).collect();
    let mut found = Vec::new();
    for doc in docs {
        let lesson = index.lesson(doc)?;
        let signatures =
            lesson.errors.iter().filter(|text| Signature::new(text).occurs_in(&output));
        let longest = signatures.max_by_key(|text| text.len()).filter(|_| lesson.retired.is_none());
        found.extend(longest.map(|signature| (Lesson::clone(&lesson), signature.clone())));
    }
    Ok(found)
}

fn with_landmark_in(index: &LessonIndex, output: &Signature) -> Result<Vec<Posting>> {
    let words: HashSet<&str> = output.words().collect();
    let mut lists = index.postings.starting_with(&IndexKey::error(""))?;
    lists.retain(|(landmark, _)| words.contains(landmark.as_str()));
    Ok(lists.into_iter().flat_map(|(_, list)| list).collect())
}

/// A trigger whose words are all in the query, which says either a good deal or little else.
fn trigger(lesson: &Lesson, query: &TextQuery) -> Option<Anchor> {
    let is_pulled = |trigger: &&String| {
        let stems = words::terms(trigger);
        let shared = || query.terms.iter().filter(|term| stems.contains(&term.stem));
        let has_all = stems.iter().all(|stem| query.terms.iter().any(|term| term.stem == *stem));
        let is_telling = shared().map(QueryTerm::weight).sum::<f32>() >= 1.0
            || shared().any(QueryTerm::is_foreign_word);
        has_all && !stems.is_empty() && (is_telling || 2 * shared().count() >= query.terms.len())
    };
    lesson
        .triggers
        .iter()
        .find(is_pulled)
        .map(|trigger| Anchor::Trigger { trigger: trigger.clone() })
}

/// Whether a pattern asks nothing of a file but its extension, as `**/*.py` does.
fn is_by_extension(pattern: &Pattern) -> bool {
    let text = pattern.to_string();
    let rest = text.trim_start_matches(['*', '/']);
    rest.is_empty() || (rest.starts_with('.') && text[..text.len() - rest.len()].ends_with('*'))
}

fn roots(lesson: &Lesson) -> impl Iterator<Item = &str> {
    lesson.briefed_for().flat_map(Patterns::roots)
}
