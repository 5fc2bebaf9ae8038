//! Ranking, and the briefing: the few lessons that apply to a piece of work, or silence.

mod anchor;
mod bm25;
mod briefing;
mod evidence;
mod fix_site;
pub mod frame;
mod index;
mod meaning;
mod nearness;
mod picks;
mod query;
mod request;
mod search;
mod select;
mod thresholds;
mod touched;
pub mod witness;
mod wording;

pub use anchor::{Anchor, Bearing, PathReach, by_error};
pub use briefing::Briefing;
pub use evidence::ScoreExplanation;
pub use index::LessonIndex;
#[cfg(feature = "semantic")]
pub use meaning::embed_all;
pub use meaning::{Backlog, MODEL_SETTING};
pub use nearness::bearing_on;
pub use request::BriefRequest;
pub use search::{SearchResults, search};
pub use thresholds::Tier;
pub use touched::{TouchedFile, TouchedLines};

use crate::error::Result;
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::warning::Warning;
use bm25::UnfinishedTerms;
use evidence::TextScores;
use picks::Picks;
use query::TextQuery;

pub fn brief(repo: &Repo, ledger: &Ledger, request: &BriefRequest) -> Result<Briefing> {
    let query =
        TextQuery::new([&request.task].into_iter().chain(&request.errors).map(String::as_str));
    let index = LessonIndex::open(ledger)?;
    let mut warnings = index.warnings()?;

    let mut scores = TextScores::by_words(&index, &query, UnfinishedTerms::Nothing)?;
    let setting;
    if scores.thresholds().is_short {
        setting = TextQuery::new(request.files());
        scores.add_setting(&index, &setting)?;
    }
    if scores.is_worth_embedding() {
        scores.add_meaning(meaning::closeness(
            repo,
            &index,
            &query.text,
            request.backlog,
            &mut warnings,
        ));
    }
    let mut anchors = anchor::find(repo, &index, &query, &request.paths, scores.by_doc())?;
    for file in &request.touched {
        // Ranking may parse the file, which an agent's hundredth edit of it should not wait for.
        let lessons = nearness::lessons_about(&index, &file.path)?;
        if lessons.iter().any(|(_, lesson)| !request.leave_out.contains(&lesson.id)) {
            bearing_on(&index, file)?.into_iter().flatten().for_each(|it| anchors.offer(it));
        }
    }
    let candidates = scores.candidates(&index, anchors, &ledger.settings().interests)?;

    let mut picks = Picks::new(request);
    let selected = select::select(candidates, &scores.thresholds());
    for of_one_provenance in selected.chunk_by(|(a, _), (b, _)| a.provenance == b.provenance) {
        for (candidate, selection) in of_one_provenance {
            picks.offer(&index, candidate, scores.why(candidate), *selection)?;
        }
        picks.bring_linked(&index)?;
    }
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
