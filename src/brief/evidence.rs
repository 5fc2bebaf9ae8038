//! Gathers what speaks for each lesson: shared words, closeness of meaning, anchors and standing.

use std::rc::Rc;

use serde::{Serialize, Serializer};

use super::anchor::{Anchor, Anchors, Bearing};
use super::bm25::{UnfinishedTerms, WordScores};
use super::index::LessonIndex;
use super::meaning::Closeness;
use super::query::{QueryTerm, TextQuery};
use super::thresholds::{FULL, MissReason, ScoreThresholds};
use crate::error::Result;
use crate::lesson::{Lesson, LessonId, Retired};
use crate::search::words::{self, Commonness};
use crate::search::{Doc, Provenance};

/// How many lessons of each provenance are judged by their text, and how many may be read for that.
const MOST_JUDGED: usize = 12;
const MOST_READ: usize = 256;

/// What a point of [`Closeness`] adds, and what the sum is divided by to keep the scale.
const MEANING_WEIGHT: f32 = 10.0;
const MEANING_SCALE: f32 = 1.6;

/// More words than this in common are no accident, nor is this much [`Closeness`].
const CHANCE_OVERLAP: f32 = 1.2;
const CHANCE_CLOSENESS: f32 = 0.4;

const STARTER_STANDING: f32 = 0.85;
const INTEREST_STANDING: f32 = 1.1;

/// How well each lesson's text answers a query.
pub struct TextScores<'q> {
    query: &'q TextQuery,
    words: WordScores<'q>,
    closeness: Closeness,
    /// By [`Doc`].
    combined: Vec<f32>,
}

/// A lesson with something to be said for it.
pub struct ScoredLesson {
    pub lesson: Rc<Lesson>,
    doc: Doc,
    /// For words and meaning.
    pub text: f32,
    /// Whether all that speaks for its text is a word that it uses in passing.
    pub may_be_chance: bool,
    pub bearing: Option<Bearing>,
    pub provenance: Provenance,
    /// Multiplies its scores: starter lessons count for less, the repository's stacks for more.
    pub standing: f32,
    /// Why it is not briefed, however well it matches.
    pub barred: Option<MissReason>,
}

/// The account that `--explain` gives of a score.
#[derive(Default, Serialize)]
pub struct ScoreExplanation {
    #[serde(serialize_with = "rounded")]
    pub score: f32,
    pub words: Vec<WordPoints>,
    /// The part of the score that closeness of meaning gave.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub meaning: Option<Points>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub anchor: Option<Anchor>,
    /// The lesson that brought this one along.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub through: Option<LessonId>,
}

#[derive(Serialize)]
pub struct WordPoints {
    pub word: String,
    pub points: Points,
}

#[derive(Clone, Copy, Serialize)]
pub struct Points(#[serde(serialize_with = "rounded")] pub f32);

impl<'q> TextScores<'q> {
    pub fn by_words(
        index: &LessonIndex,
        query: &'q TextQuery,
        unfinished: UnfinishedTerms,
    ) -> Result<Self> {
        let words = WordScores::new(index, query, unfinished)?;
        Ok(Self { query, combined: words.totals.clone(), words, closeness: Closeness::new() })
    }

    /// A short task leans on the files that are being worked on: "make it faster" in a Dockerfile.
    /// This comes before [`Self::add_meaning`].
    pub fn add_setting(&mut self, index: &LessonIndex, files: &'q TextQuery) -> Result<()> {
        self.words.add_setting(WordScores::new(index, files, UnfinishedTerms::Nothing)?);
        self.combined.clone_from(&self.words.totals);
        Ok(())
    }

    /// A lesson that the model has not read keeps its score for words.
    pub fn add_meaning(&mut self, closeness: Closeness) {
        for (doc, score) in self.combined.iter_mut().enumerate() {
            if let Some(closeness) = closeness.get(&doc) {
                *score = (*score + MEANING_WEIGHT * closeness) / MEANING_SCALE;
            }
        }
        self.closeness = closeness;
    }

    /// Conversation in a few everyday words is close in meaning to something in any ledger.
    pub fn is_worth_embedding(&self) -> bool {
        self.thresholds().speak.is_some_and(|speak| speak < FULL)
    }

    pub fn thresholds(&self) -> ScoreThresholds {
        ScoreThresholds::new(
            self.words.topic,
            self.words.has_specific_word,
            !self.closeness.is_empty(),
        )
    }

    pub fn by_doc(&self) -> &[f32] {
        &self.combined
    }

    pub fn shares_a_word(&self, doc: Doc) -> bool {
        self.words.totals[doc] > 0.0
    }

    /// The `most` best lessons that score anything and are `wanted`, best first.
    pub fn best(&self, most: usize, wanted: impl Fn(Doc) -> bool) -> Vec<(Doc, f32)> {
        let by_score = |a: &(Doc, f32), b: &(Doc, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
        let scores = self.combined.iter().copied().enumerate();
        let mut best: Vec<_> = scores.filter(|(doc, score)| *score > 0.0 && wanted(*doc)).collect();
        if best.len() > most {
            best.select_nth_unstable_by(most, by_score);
            best.truncate(most);
        }
        best.sort_unstable_by(by_score);
        best
    }

    /// The lessons whose text matches best, and every one that has an anchor.
    pub fn candidates(
        &self,
        index: &LessonIndex,
        Anchors(mut anchors): Anchors,
        interests: &[String],
    ) -> Result<Vec<ScoredLesson>> {
        let mut candidates = Vec::new();
        for provenance in Provenance::ALL {
            let mut judged = 0;
            for (doc, _) in self.best(MOST_READ, |doc| index.provenance(doc) == provenance) {
                let candidate = self.candidate(index, doc, anchors.remove(&doc), interests)?;
                judged += usize::from(candidate.barred.is_none());
                candidates.push(candidate);
                if judged == MOST_JUDGED {
                    break;
                }
            }
        }
        for (doc, anchor) in anchors {
            candidates.push(self.candidate(index, doc, Some(anchor), interests)?);
        }
        Ok(candidates)
    }

    fn candidate(
        &self,
        index: &LessonIndex,
        doc: Doc,
        bearing: Option<Bearing>,
        interests: &[String],
    ) -> Result<ScoredLesson> {
        let lesson = index.lesson(doc)?;
        let is_interest =
            |name: &String| interests.iter().any(|interest| interest.eq_ignore_ascii_case(name));
        let is_in_use = |stack: &String| {
            is_interest(stack) || stack.eq_ignore_ascii_case("any") || self.names(stack)
        };
        let is_pointed_at =
            bearing.as_ref().is_some_and(|it| !matches!(it.why, Anchor::Trigger { .. }));
        let fits = interests.is_empty()
            || lesson.applies_to.is_empty()
            || lesson.applies_to.iter().any(is_in_use);
        let barred = if lesson.retired == Some(Retired::Obsolete) {
            Some(MissReason::Obsolete)
        } else {
            (!fits && !is_pointed_at).then_some(MissReason::OtherStack)
        };

        let standing = if lesson.is_seed() {
            STARTER_STANDING
        } else if lesson.tags.iter().chain(&lesson.applies_to).any(is_interest) {
            INTEREST_STANDING
        } else {
            1.0
        };
        let text = self.combined.get(doc).copied().unwrap_or_default();
        let overlap = self.words.overlaps.get(doc).copied().unwrap_or_default();
        let may_be_chance = !overlap.is_its_subject
            && overlap.shared <= CHANCE_OVERLAP
            && self.closeness.get(&doc).is_none_or(|it| *it <= CHANCE_CLOSENESS);
        let provenance = index.provenance(doc);
        Ok(ScoredLesson { lesson, doc, text, may_be_chance, bearing, provenance, standing, barred })
    }

    /// Whether the query names a stack, as itself or by a relative such as `py` or `cargo`.
    fn names(&self, stack: &str) -> bool {
        let mut names = words::terms(stack);
        names.extend(names.first().map(|name| words::related(name)).unwrap_or_default());
        // "go on" does not name a language, but "in Go" does.
        let is_name = |term: &&QueryTerm| {
            term.commonness != Commonness::Talk || term.word.starts_with(char::is_uppercase)
        };
        self.query.terms.iter().filter(is_name).any(|term| names.contains(&term.stem))
    }

    pub fn why(&self, candidate: &ScoredLesson) -> ScoreExplanation {
        let closeness = self.closeness.get(&candidate.doc);
        let scale = candidate.standing / closeness.map_or(1.0, |_| MEANING_SCALE);
        let word = |(word, points): (&str, f32)| WordPoints {
            word: word.to_owned(),
            points: Points(points * scale),
        };
        ScoreExplanation {
            score: candidate.score(),
            words: self.words.words_of(candidate.doc).into_iter().map(word).collect(),
            meaning: closeness.map(|closeness| Points(MEANING_WEIGHT * closeness * scale)),
            anchor: candidate.bearing.as_ref().map(|it| it.why.clone()),
            through: None,
        }
    }
}

impl ScoredLesson {
    pub fn score(&self) -> f32 {
        (self.text + self.anchor_points()) * self.standing
    }

    pub fn anchor_points(&self) -> f32 {
        self.bearing.as_ref().map_or(0.0, |it| it.points)
    }
}

impl ScoreExplanation {
    pub fn through(lesson: &Lesson, score: f32) -> Self {
        Self { score, through: Some(lesson.id.clone()), ..Self::default() }
    }
}

fn rounded<S: Serializer>(score: &f32, output: S) -> Result<S::Ok, S::Error> {
    output.serialize_f64((f64::from(*score) * 100.0).round() / 100.0)
}
