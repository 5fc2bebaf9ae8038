//! Scores lessons by the words that they share with a query: BM25F, on a fixed scale.
//!
//! A score of about 1 means that a short prompt has one specific word which is in this lesson
//! alone. That holds in a ledger of any size, so fixed thresholds can judge it.

use super::index::LessonIndex;
use super::query::{QueryTerm, TextQuery};
use crate::error::Result;
use crate::search::words::{self, Commonness};
use crate::search::{Doc, IndexKey, PLAIN_COUNT, Posting, Provenance, TITLE_COUNT, Totals};

/// BM25's `k1`: how soon repeats of a word stop counting.
const SATURATION: f32 = 1.2;
/// BM25's `b`: how much a long lesson is discounted.
const LENGTH_DISCOUNT: f32 = 0.5;
/// What another word for the same thing counts, against the word itself.
const STAND_IN: f32 = 0.6;
/// A word that is in all three lessons of a new ledger is not thereby a common word.
const FEWEST_LESSONS: u32 = 100;

pub struct WordScores<'q> {
    /// By [`Doc`].
    pub totals: Vec<f32>,
    /// Likewise.
    pub overlaps: Vec<WordOverlap>,
    /// How much of a subject the query has, in specific words.
    pub topic: f32,
    pub has_specific_word: bool,
    by_term: Vec<(&'q QueryTerm, Vec<TermMatch>)>,
}

/// How much of its subject a query shares with one lesson, however rare the words are.
#[derive(Clone, Copy, Default)]
pub struct WordOverlap {
    /// In specific words.
    pub shared: f32,
    /// Whether one of them is what the lesson is about, as a word of its title is.
    pub is_its_subject: bool,
}

struct TermMatch {
    doc: Doc,
    points: f32,
    /// Whether the lesson has the very word, and makes as much of it as a title does.
    is_prominent: bool,
}

/// What a term that no lesson has may still match.
#[derive(Clone, Copy, PartialEq)]
pub enum UnfinishedTerms {
    Nothing,
    /// Terms that it is the start of, for a person who is searching.
    Completions,
}

impl<'q> WordScores<'q> {
    pub fn new(
        index: &LessonIndex,
        query: &'q TextQuery,
        unfinished: UnfinishedTerms,
    ) -> Result<Self> {
        // A long prompt has more chances of a chance match.
        let mass: f32 = query.terms.iter().map(QueryTerm::weight).sum();
        let damping = mass.max(2.0).powf(0.25);

        let mut scores = Self {
            totals: vec![0.0; index.docs()],
            overlaps: vec![WordOverlap::default(); index.docs()],
            topic: 0.0,
            has_specific_word: false,
            by_term: Vec::new(),
        };
        for term in &query.terms {
            scores.add(term, matches(index, term, unfinished)?, damping);
        }
        Ok(scores)
    }

    fn add(&mut self, term: &'q QueryTerm, mut matches: Vec<TermMatch>, damping: f32) {
        let is_specific = term.commonness == Commonness::Specific
            || (term.is_foreign_word() && matches.iter().any(|found| found.is_prominent));
        let weight = if is_specific { 1.0 } else { term.weight() };
        let subject = match term.commonness {
            Commonness::Talk => 0.0,
            Commonness::Unknown if matches.is_empty() => 0.0,
            Commonness::Unknown | Commonness::Everyday | Commonness::Specific => weight,
        };
        for found in &mut matches {
            found.points *= weight / damping;
            self.totals[found.doc] += found.points;
            self.overlaps[found.doc].shared += subject;
            self.overlaps[found.doc].is_its_subject |= is_specific && found.is_prominent;
        }
        self.topic += subject;
        self.has_specific_word |= is_specific;
        self.by_term.push((term, matches));
    }

    /// Adds the words of the work's setting, but only for lessons that the query itself touches on.
    pub fn add_setting(&mut self, setting: Self) {
        for (term, mut matches) in setting.by_term {
            if self.by_term.iter().any(|(own, _)| own.stem == term.stem) {
                continue;
            }
            matches.retain(|found| self.overlaps[found.doc].shared > 0.0);
            for found in &matches {
                self.totals[found.doc] += found.points;
                let overlap = &mut self.overlaps[found.doc];
                overlap.is_its_subject |= overlap.shared >= 1.0
                    && found.is_prominent
                    && term.commonness == Commonness::Specific;
            }
            self.by_term.push((term, matches));
        }
    }

    /// The query's words that `doc` matched, strongest first.
    pub fn words_of(&self, doc: Doc) -> Vec<(&'q str, f32)> {
        let mut words = Vec::new();
        for (term, matches) in &self.by_term {
            if let Ok(at) = matches.binary_search_by_key(&doc, |found| found.doc) {
                words.push((term.word.as_str(), matches[at].points));
            }
        }
        words.sort_by(|a, b| b.1.total_cmp(&a.1));
        words
    }
}

/// Each lesson's best match for the term, sorted by [`Doc`].
fn matches(
    index: &LessonIndex,
    term: &QueryTerm,
    unfinished: UnfinishedTerms,
) -> Result<Vec<TermMatch>> {
    let key = IndexKey::term(&term.stem);
    let mut found: Vec<_> = points(index, index.postings.under(&key)?, 1.0).collect();
    if found.is_empty() && unfinished == UnfinishedTerms::Completions {
        let completions = index.postings.starting_with(&key)?.into_iter();
        let terms = completions.filter(|(rest, _)| !rest.contains(':'));
        found.extend(terms.flat_map(|(_, list)| points(index, list, STAND_IN)));
    }
    for relative in words::related(&term.stem) {
        found.extend(points(index, index.postings.under(&IndexKey::term(&relative))?, STAND_IN));
    }
    found.retain(|it| it.doc < index.docs());
    found.sort_by(|a, b| a.doc.cmp(&b.doc).then(b.points.total_cmp(&a.points)));
    found.dedup_by_key(|it| it.doc);
    Ok(found)
}

/// A lesson is scored as it would be if the ledger had none of a later provenance.
fn points(index: &LessonIndex, list: Vec<Posting>, share: f32) -> impl Iterator<Item = TermMatch> {
    let statistics = Provenance::ALL.map(|provenance| {
        let with_it =
            list.iter().filter(|posting| index.provenance(posting.doc()) <= provenance).count();
        let totals = index.totals_up_to(provenance);
        (rarity(with_it, &totals), totals.mean_length)
    });
    list.into_iter().map(move |posting| {
        let (rarity, mean_length) = statistics[index.provenance(posting.doc()) as usize];
        let count = f32::from(posting.count) / f32::from(PLAIN_COUNT);
        let length =
            1.0 - LENGTH_DISCOUNT + LENGTH_DISCOUNT * f32::from(posting.length) / mean_length;
        TermMatch {
            doc: posting.doc(),
            points: share * rarity * count * (SATURATION + 1.0) / (count + SATURATION * length),
            is_prominent: share > STAND_IN && posting.count >= TITLE_COUNT,
        }
    })
}

/// 1 for a word that only one of the lessons has.
fn rarity(with_it: usize, among: &Totals) -> f32 {
    let lessons = among.lessons.max(FEWEST_LESSONS) as f32;
    let idf = |with_it: f32| ((lessons + 1.0) / (with_it + 0.5)).ln();
    idf(with_it as f32) / idf(1.0)
}
