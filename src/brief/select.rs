//! Decides, from the evidence, which lessons are briefed in full, which as a line, and which not.

use super::evidence::ScoredLesson;
use super::thresholds::{FULL, LINE, MissReason, ScoreThresholds, Selection, Tier};
use crate::search::Provenance;

/// Each candidate with its selection, in the order in which they are offered places.
///
/// A lesson is measured only against those of its own provenance and the earlier ones, which are
/// also offered places first. So imported and starter lessons never cost the team's a place.
pub fn select(
    mut candidates: Vec<ScoredLesson>,
    thresholds: &ScoreThresholds,
) -> Vec<(ScoredLesson, Selection)> {
    candidates.sort_by(|a, b| {
        text_score(b).total_cmp(&text_score(a)).then_with(|| a.lesson.id.cmp(&b.lesson.id))
    });
    let mut fields = Provenance::ALL.map(|_| Competitors::default());
    let is_convincing = |it: &&ScoredLesson| {
        it.barred.is_none()
            && !it.may_be_chance
            && thresholds.speak.is_some_and(|speak| text_score(it) >= speak)
    };
    // One convincing match shows that a short query is about the work, and then the others count.
    let convinced_from = candidates.iter().filter(is_convincing).map(|it| it.provenance).min();
    let mut selected = Vec::new();
    for candidate in candidates {
        let selection = candidate.barred.map_or_else(
            || {
                let score = text_score(&candidate);
                let own = candidate.provenance as usize;
                for later in &mut fields[own + 1..] {
                    later.enter(score, thresholds);
                }
                let is_doubted = thresholds.is_short
                    && convinced_from.is_none_or(|from| candidate.provenance < from);
                let by_text = match fields[own].enter(score, thresholds) {
                    Selection::Brief(_) if is_doubted => Selection::Miss(MissReason::MayBeChance),
                    selection => selection,
                };
                with_anchor(by_text, &candidate)
            },
            Selection::Miss,
        );
        selected.push((candidate, selection));
    }
    let group = |(candidate, selection): &(ScoredLesson, Selection)| match selection {
        Selection::Brief(tier) => (false, candidate.provenance, *tier),
        Selection::Miss(_) => (true, Provenance::Team, Tier::Line),
    };
    selected.sort_by(|a, b| group(a).cmp(&group(b)).then(b.0.score().total_cmp(&a.0.score())));
    selected
}

/// Lessons that compete by their text, entered best first.
#[derive(Default)]
struct Competitors {
    best: f32,
    entered: usize,
}

impl Competitors {
    fn enter(&mut self, score: f32, thresholds: &ScoreThresholds) -> Selection {
        self.best = self.best.max(score);
        self.entered += 1;
        thresholds.on_text(score, self.best, self.entered - 1)
    }
}

/// An anchor too weak to brief a lesson by itself still helps its text.
fn text_score(candidate: &ScoredLesson) -> f32 {
    let help = Some(candidate.anchor_points()).filter(|points| *points < LINE);
    (candidate.text + help.unwrap_or_default().min(candidate.text)) * candidate.standing
}

fn with_anchor(by_text: Selection, candidate: &ScoredLesson) -> Selection {
    let points = candidate.anchor_points() * candidate.standing;
    let may_be_full = candidate.bearing.as_ref().is_some_and(|it| it.tier == Tier::Full);
    match by_text {
        _ if points >= FULL && may_be_full => Selection::Brief(Tier::Full),
        Selection::Miss(_) if points >= LINE => Selection::Brief(Tier::Line),
        Selection::Brief(_) | Selection::Miss(_) => by_text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runners_up_are_measured_against_the_best() {
        let thresholds = ScoreThresholds::new(3.0, true, false);
        let mut field = Competitors::default();
        assert_eq!(
            [4.0, 2.0, 1.8, 1.0].map(|score| field.enter(score, &thresholds)),
            [
                Selection::Brief(Tier::Full),
                Selection::Brief(Tier::Full),
                Selection::Brief(Tier::Line),
                Selection::Miss(MissReason::Outranked)
            ]
        );
    }
}
