//! Ranking, and the briefing: the few lessons that apply to a piece of work, or silence.

mod anchor;
mod bm25;
mod briefing;
mod evidence;
pub mod frame;
mod index;
mod meaning;
mod picks;
mod query;
mod search;
mod select;
mod thresholds;
pub mod witness;
mod wording;

pub use anchor::by_error;
pub use briefing::Briefing;
pub use evidence::ScoreExplanation;
#[cfg(feature = "semantic")]
pub use meaning::embed_all;
pub use meaning::{Backlog, MODEL_SETTING};
pub use search::{SearchResults, search};

use crate::error::Result;
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::lesson::LessonId;
use crate::warning::Warning;
use bm25::UnfinishedTerms;
use evidence::TextScores;
use index::LessonIndex;
use picks::Picks;
use query::TextQuery;

#[derive(Default)]
pub struct BriefRequest {
    pub task: String,
    /// Files or folders, from the repository's root. They need not exist.
    pub paths: Vec<String>,
    pub errors: Vec<String>,
    /// The most lessons, in both tiers together.
    pub limit: Option<usize>,
    /// The most tokens of text.
    pub budget: Option<usize>,
    /// Only the lessons of the first tier, each on one line.
    pub compact: bool,
    /// Lessons that the reader has seen. Weaker matches do not take their place.
    pub leave_out: Vec<LessonId>,
    pub explain: bool,
    pub backlog: Backlog,
}

pub fn brief(repo: &Repo, ledger: &Ledger, request: &BriefRequest) -> Result<Briefing> {
    let query =
        TextQuery::new([&request.task].into_iter().chain(&request.errors).map(String::as_str));
    let index = LessonIndex::open(ledger)?;
    let mut warnings = index.warnings()?;

    let mut scores = TextScores::by_words(&index, &query, UnfinishedTerms::Nothing)?;
    if scores.is_worth_embedding() {
        scores.add_meaning(meaning::closeness(
            repo,
            &index,
            &query.text,
            request.backlog,
            &mut warnings,
        ));
    }
    let anchors = anchor::find(repo, &index, &query, &request.paths, scores.by_doc())?;
    let candidates = scores.candidates(&index, anchors, &ledger.settings().interests)?;

    let mut picks = Picks::new(request);
    for (candidate, selection) in select::select(candidates, &scores.thresholds()) {
        picks.offer(&index, &candidate, scores.why(&candidate), selection)?;
    }
    picks.bring_linked(&index)?;
    drop(index);

    let mut briefing = picks.into_briefing(warnings);
    let drafts = ledger.drafts()?;
    briefing.lessons.iter_mut().for_each(|entry| entry.draft = drafts.contains(&entry.id));
    if let Err(error) = briefing.assess(repo, ledger) {
        briefing.warnings.push(Warning::StatesUnknown(error));
    }
    briefing.fit(|text| request.budget.is_none_or(|budget| wording::tokens(text) <= budget));
    witness::note(repo, &briefing);
    Ok(briefing)
}
