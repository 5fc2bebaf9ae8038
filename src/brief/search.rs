//! Every lesson that matches a query, best first. Unlike a briefing, a search is never silent
//! for want of evidence, and finds retired lessons too.

use serde::Serialize;

use super::bm25::UnfinishedTerms;
use super::evidence::{Points, TextScores};
use super::index::LessonIndex;
use super::meaning::{self, Backlog};
use super::query::TextQuery;
use super::thresholds::LINE;
use crate::error::Result;
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::lesson::{Lesson, LessonId};
use crate::warning::Warning;

#[derive(Serialize)]
pub struct SearchResults {
    pub lessons: Vec<SearchHit>,
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

#[derive(Serialize)]
pub struct SearchHit {
    pub id: LessonId,
    #[serde(flatten)]
    pub lesson: Lesson,
    pub score: Points,
}

pub fn search(repo: &Repo, ledger: &Ledger, query: &str, limit: usize) -> Result<SearchResults> {
    let query = TextQuery::new([query]);
    let index = LessonIndex::open(ledger)?;
    let mut warnings = index.warnings()?;
    let mut scores = TextScores::by_words(&index, &query, UnfinishedTerms::Completions)?;
    scores.add_meaning(meaning::closeness(repo, &index, &query.text, Backlog::Some, &mut warnings));

    // Everything is a little close in meaning to everything else.
    let matches = scores
        .best(usize::MAX, |_| true)
        .into_iter()
        .filter(|&(doc, score)| scores.shares_a_word(doc) || score >= LINE);
    let mut lessons = Vec::new();
    for (doc, score) in matches.take(limit) {
        let lesson = Lesson::clone(&*index.lesson(doc)?);
        lessons.push(SearchHit { id: lesson.id.clone(), lesson, score: Points(score) });
    }
    Ok(SearchResults { lessons, warnings })
}
