//! Decides, from the evidence, which lessons are briefed in full, which as a line, and which not.

use super::anchor::Anchor;
use super::evidence::ScoredLesson;
use super::thresholds::{FULL, LINE, ScoreThresholds, Selection, Tier};

/// Each candidate with its selection, in the order in which they are offered places.
///
/// The team's lessons are measured against each other alone and are offered places first, so
/// starter lessons never cost them a place.
pub fn select(
    mut candidates: Vec<ScoredLesson>,
    thresholds: &ScoreThresholds,
) -> Vec<(ScoredLesson, Selection)> {
    candidates.sort_by(|a, b| {
        text_score(b).total_cmp(&text_score(a)).then_with(|| a.lesson.id.cmp(&b.lesson.id))
    });
    let (mut everyone, mut team) = (Competitors::default(), Competitors::default());
    let mut selected = Vec::new();
    for candidate in candidates {
        let selection = candidate.barred.map_or_else(
            || {
                let score = text_score(&candidate);
                let among_all = everyone.enter(score, thresholds);
                let by_text = if candidate.lesson.is_seed() {
                    among_all
                } else {
                    team.enter(score, thresholds)
                };
                with_anchor(by_text, &candidate)
            },
            Selection::Miss,
        );
        selected.push((candidate, selection));
    }
    let group = |(candidate, selection): &(ScoredLesson, Selection)| match selection {
        Selection::Brief(tier) => (false, candidate.lesson.is_seed(), *tier),
        Selection::Miss(_) => (true, false, Tier::Line),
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
    let help = candidate.anchor.as_ref().map(Anchor::points).filter(|points| *points < LINE);
    (candidate.text + help.unwrap_or_default().min(candidate.text)) * candidate.standing
}

fn with_anchor(by_text: Selection, candidate: &ScoredLesson) -> Selection {
    let points = candidate.anchor.as_ref().map_or(0.0, Anchor::points) * candidate.standing;
    match by_text {
        _ if points >= FULL => Selection::Brief(Tier::Full),
        Selection::Miss(_) if points >= LINE => Selection::Brief(Tier::Line),
        Selection::Brief(_) | Selection::Miss(_) => by_text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::brief::thresholds::MissReason;

    #[test]
    fn runners_up_are_measured_against_the_best() {
        let thresholds = ScoreThresholds::new(3.0, true, false);
        let mut field = Competitors::default();
        assert_eq!(
            [4.0, 2.0, 1.5, 1.0].map(|score| field.enter(score, &thresholds)),
            [
                Selection::Brief(Tier::Full),
                Selection::Brief(Tier::Full),
                Selection::Brief(Tier::Line),
                Selection::Miss(MissReason::Outranked)
            ]
        );
    }
}
