//! Do hints help? A share of sessions gets none, and the two groups are compared.

use std::collections::HashSet;

use serde::Serialize;

use super::confidence::{Counts, interval};
use super::note::HoldoutGroup;
use super::session::HintTrial;
use super::store;
use crate::error::{Code, Error, Result};
use crate::estimate::{Estimate, FEWEST_TO_COMPARE};
use crate::fingerprint::digest;
use crate::git::Repo;
use crate::journal::{Journal, Session};

const SETTING: &str = "lessons.holdout";

/// How reruns went with hints and without.
#[derive(Debug, Serialize)]
pub struct Comparison {
    /// The share of sessions from which hints are now withheld.
    pub share: f64,
    pub shown: Counts,
    pub withheld: Counts,
    /// The pass rate with hints less that without; `None` while there are too few.
    pub difference: Option<Estimate>,
}

/// Reads `0.2` or `20%`.
pub fn parse_share(text: &str) -> Result<f64> {
    let text = text.trim();
    let (number, whole) = text.strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    let share = number.trim().parse::<f64>().map(|number| number / whole);
    share.ok().filter(|share| (0.0..=1.0).contains(share)).ok_or_else(|| {
        Error::new(Code::Usage, format!("`{text}` is not a share such as 0.2 or 20%"))
    })
}

pub fn set_share(repo: &Repo, share: f64) -> Result<()> {
    repo.set_config(SETTING, &share.to_string())
}

fn share(repo: &Repo) -> Result<f64> {
    repo.config(SETTING).map_or(Ok(0.0), |text| parse_share(&text)).map_err(|error| {
        error.about(SETTING).hint("set it with `git lessons learn --holdout SHARE`.")
    })
}

/// A whole session is in one group, or a hint that was withheld would be shown at its next failure.
pub(super) fn group_of(repo: &Repo, session: &Session) -> Result<HoldoutGroup> {
    Ok(draw(&session.id, share(repo)?))
}

fn draw(session: &str, share: f64) -> HoldoutGroup {
    let lot = f64::from(digest(&["holdout", session]) as u32) / 2f64.powi(32);
    if share == 0.0 {
        HoldoutGroup::Outside
    } else if lot < share {
        HoldoutGroup::Withheld
    } else {
        HoldoutGroup::Shown
    }
}

/// `None` if there has never been a holdout.
pub fn compare(repo: &Repo) -> Result<Option<Comparison>> {
    let facts = Journal::open(repo)?.map(|journal| store::around(repo, &journal, &[], None));
    let comparison = Comparison::of(share(repo)?, &facts.transpose()?.unwrap_or_default().trials);
    let has_any = comparison.shown.total() > 0 || comparison.withheld.total() > 0;
    Ok((comparison.share > 0.0 || has_any).then_some(comparison))
}

impl Comparison {
    fn of(share: f64, trials: &[HintTrial]) -> Self {
        // Sessions were drawn, not hints, so each counts once: by its first hint with an outcome.
        let mut seen = HashSet::new();
        let drawn =
            trials.iter().filter(|it| it.group != HoldoutGroup::Outside && it.counts.total() > 0);
        let firsts: Vec<&HintTrial> = drawn.filter(|trial| seen.insert(trial.session)).collect();
        let [shown, withheld]: [Counts; 2] = [HoldoutGroup::Shown, HoldoutGroup::Withheld]
            .map(|group| firsts.iter().filter(|it| it.group == group).map(|it| it.counts).sum());
        let is_enough = shown.total().min(withheld.total()) >= FEWEST_TO_COMPARE;
        Self { share, shown, withheld, difference: is_enough.then(|| difference(shown, withheld)) }
    }

    pub fn sentence(&self) -> String {
        let Self { shown, withheld, .. } = self;
        let groups = format!(
            "Holdout of {:.0}%: the rerun passed in {} of {} sessions with hints, and in {} of {} \
             without.",
            100.0 * self.share,
            shown.passed,
            shown.total(),
            withheld.passed,
            withheld.total()
        );
        let Some(difference) = self.difference else {
            return format!(
                "{groups} That is too few to compare: each group needs {FEWEST_TO_COMPARE}."
            );
        };
        let reading = if difference.may_be_zero() { ", which may be chance" } else { "" };
        format!("{groups} The difference is {}{reading}.", difference.in_points())
    }
}

/// From each group's Jeffreys interval.
fn difference(one: Counts, other: Counts) -> Estimate {
    let [one, other] = [one, other].map(|counts| {
        let (passed, failed) = (f64::from(counts.passed), f64::from(counts.failed));
        let (estimate, (low, high)) =
            (passed / (passed + failed), interval(passed + 0.5, failed + 0.5));
        Estimate { estimate, low: low.min(estimate), high: high.max(estimate) }
    });
    one.minus(other)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trials(group: HoldoutGroup, sessions: std::ops::Range<i64>, passed: bool) -> Vec<HintTrial> {
        let counts = Counts { passed: passed.into(), failed: (!passed).into() };
        let (id, time) = (crate::lesson::LessonId::default(), jiff::Timestamp::UNIX_EPOCH);
        sessions.map(|session| HintTrial { id: id.clone(), session, time, group, counts }).collect()
    }

    #[test]
    fn about_the_stated_share_of_sessions_is_withheld() {
        let withheld =
            (0..2000).filter(|n| draw(&format!("s{n}"), 0.2) == HoldoutGroup::Withheld).count();
        assert!((340..460).contains(&withheld), "{withheld}");
        assert_eq!(
            (draw("s", 0.0), draw("s", 1.0)),
            (HoldoutGroup::Outside, HoldoutGroup::Withheld)
        );
    }

    #[test]
    fn a_session_counts_once_and_only_if_it_was_drawn() {
        let all = [
            trials(HoldoutGroup::Shown, 0..9, true),
            trials(HoldoutGroup::Shown, 0..9, false),
            trials(HoldoutGroup::Outside, 10..50, true),
            trials(HoldoutGroup::Withheld, 50..70, false),
        ];
        let comparison = Comparison::of(0.5, &all.concat());
        assert_eq!(comparison.shown, Counts { passed: 9, failed: 0 });
        assert!(comparison.sentence().contains("too few"));
    }

    #[test]
    fn with_large_groups_the_interval_is_near_the_normal_approximation() {
        let found =
            difference(Counts { passed: 700, failed: 300 }, Counts { passed: 500, failed: 500 });
        let reach = 1.96 * (0.7 * 0.3 / 1000.0 + 0.25 / 1000.0_f64).sqrt();
        assert!((found.low - (0.2 - reach)).abs() < 1e-3, "{found:?}");
        assert!((found.high - (0.2 + reach)).abs() < 1e-3, "{found:?}");
    }

    #[test]
    fn equal_groups_may_be_chance() {
        let all = [
            trials(HoldoutGroup::Shown, 0..10, true),
            trials(HoldoutGroup::Withheld, 10..20, true),
        ];
        assert!(Comparison::of(0.5, &all.concat()).sentence().ends_with("which may be chance."));
    }
}
