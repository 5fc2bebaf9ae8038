//! Scores lessons by the words that they share with a query: BM25F, on a fixed scale.
//!
//! A score of about 1 means that a short prompt has one specific word which is in this lesson
//! alone. That holds in a ledger of any size, so fixed thresholds can judge it.

use std::collections::HashSet;

use super::query::{QueryTerm, TextQuery};
use crate::error::Result;
use crate::search::words::{self, Commonness};
use crate::search::{Doc, IndexKey, PLAIN_COUNT, Posting, Postings, TITLE_COUNT, Totals};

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
    /// How much of a subject the query has, in specific words.
    pub topic: f32,
    pub has_specific_word: bool,
    /// The starter lessons.
    pub starters: HashSet<Doc>,
    by_term: Vec<(&'q QueryTerm, Vec<(Doc, f32)>)>,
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
        postings: &Postings,
        query: &'q TextQuery,
        unfinished: UnfinishedTerms,
    ) -> Result<Self> {
        let index = WordIndex::open(postings)?;
        // A long prompt has more chances of a chance match.
        let mass: f32 = query.terms.iter().map(QueryTerm::weight).sum();
        let damping = mass.max(2.0).powf(0.25);

        let (mut totals, mut by_term) = (vec![0.0; index.totals.docs], Vec::new());
        let (mut topic, mut has_specific_word) = (0.0, false);
        for term in &query.terms {
            let is_specific = term.commonness == Commonness::Specific || index.is_in_title(term)?;
            let weight = if is_specific { 1.0 } else { term.weight() };
            let mut matches = index.matches(term, unfinished)?;
            for (doc, points) in &mut matches {
                *points *= weight / damping;
                totals[*doc] += *points;
            }
            topic += match term.commonness {
                Commonness::Talk => 0.0,
                Commonness::Unknown if matches.is_empty() => 0.0,
                Commonness::Unknown | Commonness::Everyday | Commonness::Specific => weight,
            };
            has_specific_word |= is_specific;
            by_term.push((term, matches));
        }
        Ok(Self { totals, topic, has_specific_word, starters: index.starters, by_term })
    }

    /// The query's words that `doc` matched, strongest first.
    pub fn words_of(&self, doc: Doc) -> Vec<(&'q str, f32)> {
        let mut words = Vec::new();
        for (term, matches) in &self.by_term {
            if let Ok(at) = matches.binary_search_by_key(&doc, |(doc, _)| *doc) {
                words.push((term.word.as_str(), matches[at].1));
            }
        }
        words.sort_by(|a, b| b.1.total_cmp(&a.1));
        words
    }
}

struct WordIndex<'a> {
    postings: &'a Postings,
    totals: Totals,
    starters: HashSet<Doc>,
    /// The team's lessons are scored as they would be with no starter lessons.
    team: Totals,
}

impl<'a> WordIndex<'a> {
    fn open(postings: &'a Postings) -> Result<Self> {
        let (totals, starters) = (postings.totals()?, postings.under(&IndexKey::starter())?);
        let lessons = totals.lessons.saturating_sub(starters.len() as u32);
        let length = totals.mean_length * totals.lessons as f32
            - starters.iter().map(|starter| f32::from(starter.length)).sum::<f32>();
        let team = Totals { lessons, mean_length: length / lessons.max(1) as f32, ..totals };
        Ok(Self {
            postings,
            totals,
            starters: starters.into_iter().map(Posting::doc).collect(),
            team,
        })
    }

    /// Whether a word that we know nothing of counts in some lesson as much as a title's does.
    fn is_in_title(&self, term: &QueryTerm) -> Result<bool> {
        let has_it = |posting: &Posting| posting.count >= TITLE_COUNT;
        Ok(term.is_foreign_word()
            && self.postings.under(&IndexKey::term(&term.stem))?.iter().any(has_it))
    }

    /// Each lesson's best match for the term, sorted by [`Doc`].
    fn matches(&self, term: &QueryTerm, unfinished: UnfinishedTerms) -> Result<Vec<(Doc, f32)>> {
        let key = IndexKey::term(&term.stem);
        let mut found: Vec<_> = self.points(self.postings.under(&key)?, 1.0).collect();
        if found.is_empty() && unfinished == UnfinishedTerms::Completions {
            let completions = self.postings.starting_with(&key)?.into_iter();
            let terms = completions.filter(|(rest, _)| !rest.contains(':'));
            found.extend(terms.flat_map(|(_, list)| self.points(list, STAND_IN)));
        }
        for relative in words::related(&term.stem) {
            found.extend(self.points(self.postings.under(&IndexKey::term(&relative))?, STAND_IN));
        }
        found.retain(|(doc, _)| *doc < self.totals.docs);
        found.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        found.dedup_by_key(|(doc, _)| *doc);
        Ok(found)
    }

    fn points(&self, list: Vec<Posting>, share: f32) -> impl Iterator<Item = (Doc, f32)> {
        let is_starter = |posting: &Posting| self.starters.contains(&posting.doc());
        let in_team = list.iter().filter(|posting| !is_starter(posting)).count();
        let among_all = (rarity(list.len(), &self.totals), self.totals.mean_length);
        let among_team = (rarity(in_team, &self.team), self.team.mean_length);
        list.into_iter().map(move |posting| {
            let (rarity, mean_length) = if is_starter(&posting) { among_all } else { among_team };
            let count = f32::from(posting.count) / f32::from(PLAIN_COUNT);
            let length =
                1.0 - LENGTH_DISCOUNT + LENGTH_DISCOUNT * f32::from(posting.length) / mean_length;
            (
                posting.doc(),
                share * rarity * count * (SATURATION + 1.0) / (count + SATURATION * length),
            )
        })
    }
}

/// 1 for a word that only one of the lessons has.
fn rarity(with_it: usize, among: &Totals) -> f32 {
    let lessons = among.lessons.max(FEWEST_LESSONS) as f32;
    let idf = |with_it: f32| ((lessons + 1.0) / (with_it + 0.5)).ln();
    idf(with_it as f32) / idf(1.0)
}
