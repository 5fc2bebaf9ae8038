//! Every lesson that matches a query, best first. Unlike a briefing, a search is never silent
//! for want of evidence, and finds retired lessons too.

use serde::Serialize;

use super::bm25::Unfinished;
use super::evidence::{Points, Scores};
use super::judge::LINE;
use super::meaning::{self, Backlog};
use super::query::Query;
use super::shelf::Shelf;
use crate::error::Result;
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::lesson::{Lesson, LessonId};

#[derive(Serialize)]
pub struct Found {
    pub lessons: Vec<Hit>,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct Hit {
    pub id: LessonId,
    #[serde(flatten)]
    pub lesson: Lesson,
    pub score: Points,
}

pub fn search(repo: &Repo, ledger: &Ledger, query: &str, limit: usize) -> Result<Found> {
    let query = Query::new([query]);
    let shelf = Shelf::open(ledger)?;
    let mut warnings = shelf.warnings()?;
    let mut scores = Scores::by_words(&shelf, &query, Unfinished::Completions)?;
    scores.add_meaning(meaning::closeness(repo, &shelf, &query.text, Backlog::Some, &mut warnings));

    // Everything is a little close in meaning to everything else.
    let matches = scores
        .best(usize::MAX)
        .into_iter()
        .filter(|&(doc, score)| scores.shares_a_word(doc) || score >= LINE);
    let mut lessons = Vec::new();
    for (doc, score) in matches.take(limit) {
        let lesson = Lesson::clone(&*shelf.lesson(doc)?);
        lessons.push(Hit { id: lesson.id.clone(), lesson, score: Points(score) });
    }
    Ok(Found { lessons, warnings })
}
