//! The scores at which a lesson is briefed in full, as a line, or not at all.

use serde::Serialize;

/// The score that makes the best match worth briefing in full.
pub const FULL: f32 = 1.0;
/// A query with several subjects matches one of them by chance more often.
const FULL_AMONG_MANY: f32 = 1.1;
/// The score that makes it worth a line.
pub const LINE: f32 = 0.6;
/// Others are briefed in full if they have this share of the best score.
const FULL_SHARE: f32 = 0.5;
/// The most lessons that their text alone brings in full, and in all.
const MOST_IN_FULL: usize = 3;
const MOST_IN_ALL: usize = 8;
/// A query with less of a subject is short, in specific words. Most conversation is.
const SHORT: f32 = 2.5;

/// What a lesson's text has to reach, for one query.
pub struct ScoreThresholds {
    /// The score that the best match needs for anything to be said; `None` for mere conversation.
    pub speak: Option<f32>,
    /// The score that it needs for anything to be said in full.
    full: f32,
    /// The share of the best score that others need for a line.
    line_share: f32,
    /// Whether the query has a subject, but so little that one stray word could be all of it.
    pub is_short: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Selection {
    Brief(Tier),
    Miss(MissReason),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum MissReason {
    #[strum(to_string = "the task names no subject")]
    NoTopic,
    #[strum(to_string = "too weak a match")]
    TooWeak,
    #[strum(to_string = "a short task, and one word in passing")]
    MayBeChance,
    #[strum(to_string = "far behind the best match")]
    Outranked,
    #[strum(to_string = "for a stack that this repository does not use")]
    OtherStack,
    #[strum(to_string = "retired as obsolete")]
    Obsolete,
    #[strum(to_string = "already briefed")]
    AlreadySeen,
    #[strum(to_string = "no room")]
    NoRoom,
}

impl ScoreThresholds {
    /// The less of a subject a query has, the better its best match must be.
    pub fn new(topic: f32, has_specific_word: bool, by_meaning: bool) -> Self {
        let (speak, full) = match topic {
            ..1.0 => (None, FULL),
            ..2.0 if has_specific_word => (Some(LINE.midpoint(FULL)), FULL),
            ..2.0 => (Some(FULL), FULL),
            _ => (Some(LINE), FULL_AMONG_MANY),
        };
        // Runners-up in meaning are right more often than runners-up in words.
        let line_share = if by_meaning { 0.25 } else { 0.4 };
        Self { speak, full, line_share, is_short: speak.is_some() && topic < SHORT }
    }

    /// What becomes of a score that is `rank` places behind the `best`.
    pub fn on_text(&self, score: f32, best: f32, rank: usize) -> Selection {
        match self.speak {
            None => Selection::Miss(MissReason::NoTopic),
            Some(speak) if best < speak => Selection::Miss(MissReason::TooWeak),
            Some(_) if score < best * self.line_share || rank >= MOST_IN_ALL => {
                Selection::Miss(MissReason::Outranked)
            }
            Some(_) if best >= self.full && score >= best * FULL_SHARE && rank < MOST_IN_FULL => {
                Selection::Brief(Tier::Full)
            }
            Some(_) => Selection::Brief(Tier::Line),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Full,
    Line,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thin_prompt_needs_a_better_match_than_a_rich_one() {
        let selection = |topic, specific, score| {
            ScoreThresholds::new(topic, specific, false).on_text(score, score, 0)
        };
        assert_eq!(selection(0.5, false, 9.0), Selection::Miss(MissReason::NoTopic));
        assert_eq!(selection(1.0, false, 0.9), Selection::Miss(MissReason::TooWeak));
        assert_eq!(selection(1.0, true, 0.9), Selection::Brief(Tier::Line));
        assert_eq!(selection(1.0, true, 0.7), Selection::Miss(MissReason::TooWeak));
        assert_eq!(selection(3.0, true, 0.7), Selection::Brief(Tier::Line));
    }
}
