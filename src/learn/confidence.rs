//! How likely a command is to pass once a lesson has been shown: a Beta(2,2) posterior.

use std::iter::Sum;

use serde::{Deserialize, Serialize};
use special::Beta;

const PRIOR: u32 = 2;
/// The share of the posterior on each side of its 95% interval.
const TAIL: f64 = 0.025;

const TRUSTED_FROM_MEAN: f64 = 0.55;
const TRUSTED_ABOVE_LOW: f64 = 0.3;
const REFUTED_BELOW_HIGH: f64 = 0.45;

/// What happened when a command was run again after a hint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub passed: u32,
    pub failed: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Confidence {
    pub alpha: u32,
    pub beta: u32,
    pub mean: f64,
    pub low: f64,
    pub high: f64,
}

impl Counts {
    pub fn total(self) -> u32 {
        self.passed.saturating_add(self.failed)
    }
}

impl Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, more| Self {
            passed: sum.passed.saturating_add(more.passed),
            failed: sum.failed.saturating_add(more.failed),
        })
    }
}

impl Confidence {
    pub fn of(counts: Counts) -> Self {
        let [alpha, beta] = [counts.passed, counts.failed].map(|count| count.saturating_add(PRIOR));
        let (a, b) = (f64::from(alpha), f64::from(beta));
        let (low, high) = interval(a, b);
        Self { alpha, beta, mean: a / (a + b), low, high }
    }

    pub fn counts(self) -> Counts {
        Counts { passed: self.alpha - PRIOR, failed: self.beta - PRIOR }
    }

    pub fn is_trusted(self) -> bool {
        self.mean >= TRUSTED_FROM_MEAN && self.low > TRUSTED_ABOVE_LOW
    }

    pub fn is_refuted(self) -> bool {
        self.high < REFUTED_BELOW_HIGH
    }

    /// `3 of 4 reruns passed`, once there has been one.
    pub fn record(self) -> Option<String> {
        let counts = self.counts();
        let reruns = crate::text::count(counts.total() as usize, "rerun");
        (counts.total() > 0).then(|| format!("{} of {reruns} passed", counts.passed))
    }
}

/// The central 95% of Beta(a, b).
pub(super) fn interval(a: f64, b: f64) -> (f64, f64) {
    let quantile = |share: f64| share.inv_inc_beta(a, b, a.ln_beta(b));
    (quantile(TAIL), quantile(1.0 - TAIL))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn after(passed: u32, failed: u32) -> Confidence {
        Confidence::of(Counts { passed, failed })
    }

    /// For whole parameters, the Beta distribution function is the tail of a binomial.
    fn share_below(x: f64, alpha: u32, beta: u32) -> f64 {
        let n = alpha + beta - 1;
        let choose = |k| (0..k).map(|i| f64::from(n - i) / f64::from(i + 1)).product::<f64>();
        (alpha..=n).map(|k| choose(k) * x.powi(k as i32) * (1.0 - x).powi((n - k) as i32)).sum()
    }

    #[test]
    fn three_passes_earn_trust_and_seven_failures_refute() {
        assert!(!after(2, 0).is_trusted() && after(3, 0).is_trusted());
        assert!(!after(0, 6).is_refuted() && after(0, 7).is_refuted());
    }

    #[test]
    fn a_narrow_interval_around_a_coin_toss_is_neither() {
        assert!(!after(50, 50).is_trusted() && !after(50, 50).is_refuted());
    }

    proptest! {
        #![proptest_config(crate::fuzz::config())]

        #[test]
        fn the_interval_leaves_out_a_fortieth_on_each_side(passed in 0..80u32, failed in 0..80u32) {
            let Confidence { alpha, beta, low, high, .. } = after(passed, failed);
            prop_assert!((share_below(low, alpha, beta) - 0.025).abs() < 1e-6);
            prop_assert!((share_below(high, alpha, beta) - 0.975).abs() < 1e-6);
        }
    }
}
