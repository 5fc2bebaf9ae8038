//! Gives the lessons that apply their places, and brings along the ones that they lead to.

use std::rc::Rc;

use super::anchor::Anchor;
use super::briefing::{Briefing, BriefingEntry, NearMiss};
use super::evidence::{ScoreExplanation, ScoredLesson};
use super::index::LessonIndex;
use super::request::BriefRequest;
use super::thresholds::{MissReason, Selection, Tier};
use crate::error::Result;
use crate::lesson::{Kind, Lesson, Retired};
use crate::search::{IndexKey, Provenance};
use crate::warning::Warning;

const MOST_IN_FULL: usize = 5;
const MOST_LINES: usize = 12;
const MOST_NEAR_MISSES: usize = 8;
/// Of the lessons that link to one lesson, no more than this are read.
const MOST_BACKLINKS: usize = 32;

/// Fills a briefing's places, best lesson first.
pub struct Picks<'a> {
    request: &'a BriefRequest,
    entries: Vec<BriefingEntry>,
    near_misses: Vec<NearMiss>,
    /// Lessons that apply, but found no place.
    more: usize,
    /// That of the lesson last offered, which those that it brings along share.
    provenance: Provenance,
    /// How many of the entries have had their links followed.
    followed: usize,
}

impl<'a> Picks<'a> {
    pub fn new(request: &'a BriefRequest) -> Self {
        let (entries, near_misses) = (Vec::new(), Vec::new());
        Self { request, entries, near_misses, more: 0, provenance: Provenance::Team, followed: 0 }
    }

    pub fn offer(
        &mut self,
        index: &LessonIndex,
        candidate: &ScoredLesson,
        why: ScoreExplanation,
        selection: Selection,
    ) -> Result<()> {
        let lesson = &candidate.lesson;
        let tier = match selection {
            Selection::Brief(tier) => tier,
            Selection::Miss(miss) => {
                self.miss(lesson, why, miss);
                return Ok(());
            }
        };
        self.provenance = candidate.provenance;
        if let Some(ours) = deviation_from(index, lesson)? {
            self.place(&Rc::new(ours), tier, ScoreExplanation::through(lesson, why.score));
            return Ok(());
        }
        let Some(successor) = successor(index, lesson)? else {
            self.place(lesson, tier, why);
            return Ok(());
        };
        self.place(&Rc::new(successor), tier, ScoreExplanation::through(lesson, why.score));
        self.place(lesson, Tier::Line, why);
        Ok(())
    }

    /// Adds a line for each gate and defect that is linked, either way, to a lesson in full.
    pub fn bring_linked(&mut self, index: &LessonIndex) -> Result<()> {
        let unfollowed = std::mem::replace(&mut self.followed, self.entries.len())..;
        let in_full = self.entries[unfollowed].iter().filter(|entry| entry.tier == Tier::Full);
        for lesson in in_full.map(|entry| Rc::clone(&entry.lesson)).collect::<Vec<_>>() {
            let mut linked = Vec::new();
            for id in lesson.catches.iter().chain(&lesson.related) {
                linked.extend(index.catalog.get(id)?.map(Rc::new));
            }
            for posting in
                index.postings.under(&IndexKey::link_to(&lesson.id))?.iter().take(MOST_BACKLINKS)
            {
                linked.push(index.lesson(posting.doc())?);
            }
            linked.retain(|other| {
                other.retired.is_none() && matches!(other.kind, Kind::Gate | Kind::Defect)
            });
            for other in &linked {
                self.place(other, Tier::Line, ScoreExplanation::through(&lesson, 0.0));
            }
        }
        Ok(())
    }

    fn place(&mut self, lesson: &Rc<Lesson>, tier: Tier, why: ScoreExplanation) {
        if self.entries.iter().any(|entry| entry.id == lesson.id) {
            return;
        }
        let room = self.room_for(tier);
        // A file may have many lessons, and opening it again is no reason to spell out the next.
        let says_more =
            room == Some(Tier::Full) && !matches!(why.anchor, Some(Anchor::Path { .. }));
        let BriefRequest { leave_out, named_before, .. } = self.request;
        if leave_out.contains(&lesson.id) || (named_before.contains(&lesson.id) && !says_more) {
            return self.miss(lesson, why, MissReason::AlreadySeen);
        }
        match room {
            Some(tier) => {
                let why = self.request.explain.then_some(why);
                self.entries.push(BriefingEntry::new(
                    Rc::clone(lesson),
                    self.provenance,
                    tier,
                    why,
                ));
            }
            None => {
                self.more += usize::from(tier == Tier::Full);
                self.miss(lesson, why, MissReason::NoRoom);
            }
        }
    }

    fn room_for(&self, tier: Tier) -> Option<Tier> {
        let taken = |tier| self.entries.iter().filter(|entry| entry.tier == tier).count();
        if self.request.limit.is_some_and(|limit| self.entries.len() >= limit) {
            None
        } else if tier == Tier::Full && taken(Tier::Full) < MOST_IN_FULL {
            Some(Tier::Full)
        } else {
            (!self.request.compact && taken(Tier::Line) < MOST_LINES).then_some(Tier::Line)
        }
    }

    fn miss(&mut self, lesson: &Lesson, why: ScoreExplanation, reason: MissReason) {
        if self.request.explain {
            self.near_misses.push(NearMiss {
                id: lesson.id.clone(),
                title: lesson.title.clone(),
                reason,
                why,
            });
        }
    }

    pub fn into_briefing(mut self, warnings: Vec<Warning>) -> Briefing {
        self.entries.sort_by_key(|entry| entry.tier);
        self.near_misses.retain(|miss| self.entries.iter().all(|entry| entry.id != miss.id));
        self.near_misses.truncate(MOST_NEAR_MISSES);
        Briefing {
            lessons: self.entries,
            more: self.more,
            tokens: 0,
            near_misses: self.request.explain.then_some(self.near_misses),
            warnings,
            compact: self.request.compact,
        }
    }
}

/// The lesson of this repository that takes the place of a pack's.
fn deviation_from(index: &LessonIndex, lesson: &Lesson) -> Result<Option<Lesson>> {
    if lesson.id.pack().is_none() {
        return Ok(None);
    }
    let found = index.catalog.deviations()?.into_iter().find(|it| it.supersedes == lesson.id);
    found.map_or(Ok(None), |deviation| index.catalog.get(&deviation.lesson))
}

/// The live lesson at the end of a chain of replacements, if the chain has one.
fn successor(index: &LessonIndex, lesson: &Lesson) -> Result<Option<Lesson>> {
    let mut seen = vec![lesson.id.clone()];
    let mut retired = lesson.retired.clone();
    while let Some(Retired::Replaced { by }) = retired {
        let Some(next) = index.catalog.get(&by)?.filter(|_| !seen.contains(&by)) else { break };
        if next.retired.is_none() {
            return Ok(Some(next));
        }
        seen.push(by);
        retired = next.retired;
    }
    Ok(None)
}
