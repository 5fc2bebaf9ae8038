//! Scores lessons by the words that they share with a query: BM25F, on a fixed scale.
//!
//! A score of about 1 means that a short prompt has one specific word which is in this lesson
//! alone. That holds in a ledger of any size, so fixed thresholds can judge it.

use super::query::{Query, Term};
use crate::error::Result;
use crate::index::words::{self, Commonness};
use crate::index::{Doc, Key, PLAIN_COUNT, Posting, Postings, Totals};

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
    by_term: Vec<(&'q Term, Vec<(Doc, f32)>)>,
}

/// What a term that no lesson has may still match.
#[derive(Clone, Copy, PartialEq)]
pub enum Unfinished {
    Nothing,
    /// Terms that it is the start of, for a person who is searching.
    Completions,
}

impl<'q> WordScores<'q> {
    pub fn new(postings: &Postings, query: &'q Query, unfinished: Unfinished) -> Result<Self> {
        let totals = postings.totals()?;
        // A long prompt has more chances of a chance match.
        let mass: f32 = query.terms.iter().map(Term::weight).sum();
        let damping = mass.max(2.0).powf(0.25);

        let mut scores = Self { totals: vec![0.0; totals.docs], topic: 0.0, by_term: Vec::new() };
        for term in &query.terms {
            let mut matches = matches(postings, &totals, term, unfinished)?;
            for (doc, points) in &mut matches {
                *points *= term.weight() / damping;
                scores.totals[*doc] += *points;
            }
            scores.topic += match term.commonness {
                Commonness::Talk => 0.0,
                Commonness::Unknown if matches.is_empty() => 0.0,
                Commonness::Unknown | Commonness::Everyday | Commonness::Specific => term.weight(),
            };
            scores.by_term.push((term, matches));
        }
        Ok(scores)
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

/// Each lesson's best match for the term, sorted by [`Doc`].
fn matches(
    postings: &Postings,
    totals: &Totals,
    term: &Term,
    unfinished: Unfinished,
) -> Result<Vec<(Doc, f32)>> {
    let key = Key::term(&term.stem);
    let mut found: Vec<_> = points(totals, postings.under(&key)?, 1.0).collect();
    if found.is_empty() && unfinished == Unfinished::Completions {
        let completions =
            postings.starting_with(&key)?.into_iter().filter(|(rest, _)| !rest.contains(':'));
        found.extend(completions.flat_map(|(_, list)| points(totals, list, STAND_IN)));
    }
    for relative in words::related(&term.stem) {
        found.extend(points(totals, postings.under(&Key::term(&relative))?, STAND_IN));
    }
    found.retain(|(doc, _)| *doc < totals.docs);
    found.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    found.dedup_by_key(|(doc, _)| *doc);
    Ok(found)
}

fn points(totals: &Totals, list: Vec<Posting>, share: f32) -> impl Iterator<Item = (Doc, f32)> {
    let lessons = totals.lessons.max(FEWEST_LESSONS) as f32;
    let idf = |lessons_with_it: f32| ((lessons + 1.0) / (lessons_with_it + 0.5)).ln();
    let rarity = share * idf(list.len() as f32) / idf(1.0);
    list.into_iter().map(move |posting| {
        let count = f32::from(posting.count) / f32::from(PLAIN_COUNT);
        let length = 1.0 - LENGTH_DISCOUNT
            + LENGTH_DISCOUNT * f32::from(posting.length) / totals.mean_length;
        (posting.doc(), rarity * count * (SATURATION + 1.0) / (count + SATURATION * length))
    })
}
