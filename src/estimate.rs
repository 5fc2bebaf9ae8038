//! A share that was seen in a sample, with its 95% interval.

use serde::Serialize;

/// With fewer in either of two groups, their difference would only invite a guess.
pub const FEWEST_TO_COMPARE: u32 = 10;
/// The normal distribution's 97.5th percentile.
const Z: f64 = 1.959_963_984_540_054;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    /// `some` out of `all`, with Wilson's score interval. `None` if there are none at all.
    pub fn of_share(some: u32, all: u32) -> Option<Self> {
        let (some, all) = (f64::from(some), f64::from(all));
        let middle = (some + Z * Z / 2.0) / (all + Z * Z);
        let reach = Z * (some * (all - some) / all + Z * Z / 4.0).sqrt() / (all + Z * Z);
        let estimate = some / all;
        (all > 0.0).then(|| Self {
            estimate,
            low: (middle - reach).clamp(0.0, estimate),
            high: (middle + reach).clamp(estimate, 1.0),
        })
    }

    /// The difference from an independent estimate, with Newcombe's square-and-add interval.
    pub fn minus(self, other: Self) -> Self {
        let estimate = self.estimate - other.estimate;
        Self {
            estimate,
            low: estimate - (self.estimate - self.low).hypot(other.high - other.estimate),
            high: estimate + (self.high - self.estimate).hypot(other.estimate - other.low),
        }
    }

    pub fn may_be_zero(self) -> bool {
        self.low <= 0.0 && 0.0 <= self.high
    }

    /// `35% (95% interval 18% to 57%)`
    pub fn in_percent(self) -> String {
        let [estimate, low, high] = self.hundredths();
        format!("{estimate:.0}% (95% interval {low:.0}% to {high:.0}%)")
    }

    /// `-20 points (95% interval -33 to -5)`
    pub fn in_points(self) -> String {
        let [estimate, low, high] = self.hundredths();
        format!("{estimate:+.0} points (95% interval {low:+.0} to {high:+.0})")
    }

    fn hundredths(self) -> [f64; 3] {
        [self.estimate, self.low, self.high].map(|share| 100.0 * share)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn share(some: u32, all: u32) -> Estimate {
        Estimate::of_share(some, all).unwrap()
    }

    fn ends(found: Estimate) -> String {
        format!("{:.4} {:.4}", found.low, found.high)
    }

    /// The worked examples of Newcombe's two papers in Statistics in Medicine 17 (1998).
    #[test]
    fn the_intervals_are_the_published_ones() {
        assert_eq!(ends(share(81, 263)), "0.2553 0.3662");
        assert_eq!(ends(share(0, 20)), "0.0000 0.1611");
        assert_eq!(ends(share(56, 70).minus(share(48, 80))), "0.0524 0.3339");
        assert_eq!(ends(share(10, 10).minus(share(0, 20))), "0.6791 1.0000");
        assert_eq!(Estimate::of_share(0, 0), None);
    }

    proptest! {
        #![proptest_config(crate::fuzz::config())]

        #[test]
        fn swapping_the_groups_mirrors_the_interval(counts in [0..50u32, 1..50, 0..50, 1..50]) {
            let [one, other] = [0, 2].map(|at| share(counts[at], counts[at] + counts[at + 1]));
            let (forth, back) = (one.minus(other), other.minus(one));
            prop_assert!((forth.low + back.high).abs() < 1e-12);
            prop_assert!(-1.0 <= forth.low && forth.low < forth.estimate && forth.high <= 1.0);
        }
    }
}
