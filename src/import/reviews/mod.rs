//! Proposing defects from review comments that were followed by a change to their lines.

mod gist;
mod memory;
mod point;
mod sense;
mod source;
mod theme;

use std::collections::BTreeMap;

pub use source::{MergedPull, ReviewSource, ReviewThread};
pub(super) use theme::is_from_a_review;

use super::fixed_bug::warning_lessons;
use super::{ImportBatch, Naming};
use crate::cache::Catalog;
use crate::error::Result;
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::text::count;
use memory::ReviewMemory;
use point::PullReview;

const ORIGIN: &str = "reviews";

#[derive(Clone, Copy)]
pub struct ReviewLimits {
    /// How many of the newest merged pull requests are read.
    pub pulls: usize,
    /// How many of the best points become lessons.
    pub lessons: usize,
}

/// Reads the pull requests that this clone has not, and drafts from all that it has. `progress` is
/// told how many are done, of how many: first pull requests, then commits of the backtest.
pub fn from_reviews(
    repo: &Repo,
    source: &dyn ReviewSource,
    limits: ReviewLimits,
    progress: &dyn Fn(usize, usize),
) -> Result<ImportBatch> {
    // Without a ledger, no request is worth making.
    Ledger::open(repo)?;
    let mut memory = ReviewMemory::open(repo, &source.name());
    let read = catch_up(repo, source, &mut memory, limits.pulls, progress)?;
    let mut batch = ImportBatch::default();
    note_reading(&mut batch, &memory, read);

    let ledger = Ledger::open(repo)?;
    let lessons = Catalog::open(&ledger)?.all()?;
    let points = memory.reviews.values().flat_map(|review| &review.points).collect();
    let themes = theme::themes(&lessons, points);
    let best = themes.iter().take(limits.lessons).filter(|theme| theme.recorded.is_none());
    let drafted = warning_lessons(repo, best.filter_map(theme::Theme::draft).collect(), progress)?;
    for lesson in &drafted.lessons {
        batch.propose(ORIGIN, lesson, Naming::Made)?;
    }
    for lesson in themes.iter().filter_map(theme::Theme::amended) {
        batch.amend(ORIGIN, ledger.document(&lesson.id)?.with(&lesson)?);
    }
    drafted.note.iter().for_each(|note| batch.note(ORIGIN, note));
    let rest = themes.iter().skip(limits.lessons).filter(|theme| theme.recorded.is_none()).count();
    if rest > 0 {
        batch.note(ORIGIN, format!("a higher --limit would add {}", count(rest, "lesson")));
    }
    Ok(batch)
}

/// Returns how many pull requests were new.
fn catch_up(
    repo: &Repo,
    source: &dyn ReviewSource,
    memory: &mut ReviewMemory,
    most: usize,
    progress: &dyn Fn(usize, usize),
) -> Result<usize> {
    let mut unread = source.merged(most)?;
    // No comment after a merge is followed by a change to that pull request.
    unread.retain(|pull| !memory.reviews.contains_key(&pull.number));
    for (done, pull) in unread.iter().enumerate() {
        progress(done, unread.len());
        let review = PullReview::read(repo, source, pull).map_err(|error| {
            let all = count(unread.len(), "pull request");
            error.also_hint(format!("{done} of {all} were read; the next run goes on from there."))
        })?;
        memory.keep(pull.number, review)?;
    }
    Ok(unread.len())
}

fn note_reading(batch: &mut ImportBatch, memory: &ReviewMemory, new: usize) {
    let earlier = match memory.reviews.len() - new {
        0 => String::new(),
        earlier => format!(", and remembered {earlier}"),
    };
    batch.note(ORIGIN, format!("read {}{earlier}", count(new, "merged pull request")));
    let mut left_out = BTreeMap::new();
    for (why, comments) in memory.reviews.values().flat_map(|review| &review.left_out) {
        *left_out.entry(why).or_insert(0) += comments;
    }
    if !left_out.is_empty() {
        let kinds = Vec::from_iter(left_out.iter().map(|(why, n)| format!("{why} ({n})")));
        batch.note(ORIGIN, format!("left out comments {}", kinds.join(", ")));
    }
}
