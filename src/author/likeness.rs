//! Whether two lessons say much the same, cheaply enough to ask it of every lesson.

use std::cmp::Ordering;
use std::sync::OnceLock;

use crate::lesson::Lesson;

/// The share of letter pairs in common above which two titles say much the same. Unrelated
/// English sentences share up to about half.
const ALIKE_TITLES: f64 = 0.7;
/// Longer texts share more by chance.
const ALIKE_ADVICE: f64 = 0.8;

/// What is compared of a lesson. Make it once, and compare it with many.
pub struct ComparedText {
    title: LetterPairs,
    advice: Option<LetterPairs>,
}

/// A text's neighbouring letters, without regard to case or spaces.
struct LetterPairs {
    pairs: Vec<u64>,
    /// A bit for each pair, by which most texts are told apart without sorting either.
    sieve: [u64; 64],
    sorted: OnceLock<Vec<u64>>,
}

impl ComparedText {
    pub fn of(lesson: &Lesson) -> Self {
        let advice = lesson.symptom.as_ref().zip(lesson.fix.as_ref());
        let advice = advice.map(|(symptom, fix)| LetterPairs::of(&format!("{symptom} {fix}")));
        Self { title: LetterPairs::of(&lesson.title), advice }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        let advice = self.advice.as_ref().zip(other.advice.as_ref());
        self.title.shares(&other.title, ALIKE_TITLES)
            || advice.is_some_and(|(one, other)| one.shares(other, ALIKE_ADVICE))
    }
}

impl LetterPairs {
    fn of(text: &str) -> Self {
        let text = text.to_lowercase();
        let mut letters = Vec::with_capacity(text.len());
        letters.extend(text.chars().filter(|c| !c.is_whitespace()).map(u64::from));
        let pairs: Vec<u64> = letters.windows(2).map(|pair| pair[0] << 32 | pair[1]).collect();
        let mut sieve = [0; 64];
        for (word, bit) in pairs.iter().copied().map(place_in_sieve) {
            sieve[word] |= bit;
        }
        Self { pairs, sieve, sorted: OnceLock::new() }
    }

    fn shares(&self, other: &Self, least: f64) -> bool {
        let places = other.pairs.iter().copied().map(place_in_sieve);
        let at_most = places.filter(|(word, bit)| self.sieve[*word] & bit != 0).count();
        self.coefficient(other, at_most) >= least && self.share(other) >= least
    }

    /// The Sørensen–Dice coefficient.
    fn share(&self, other: &Self) -> f64 {
        let (ours, theirs) = (self.sorted(), other.sorted());
        let (mut here, mut there, mut shared) = (0, 0, 0);
        while let (Some(a), Some(b)) = (ours.get(here), theirs.get(there)) {
            let order = a.cmp(b);
            here += usize::from(order != Ordering::Greater);
            there += usize::from(order != Ordering::Less);
            shared += usize::from(order == Ordering::Equal);
        }
        self.coefficient(other, shared)
    }

    fn coefficient(&self, other: &Self, shared: usize) -> f64 {
        (2 * shared) as f64 / (self.pairs.len() + other.pairs.len()).max(1) as f64
    }

    fn sorted(&self) -> &[u64] {
        self.sorted.get_or_init(|| {
            let mut sorted = self.pairs.clone();
            sorted.sort_unstable();
            sorted
        })
    }
}

/// The last six bits of one letter choose a word, and those of the other a bit of it.
fn place_in_sieve(pair: u64) -> (usize, u64) {
    ((pair >> 32) as usize % 64, 1 << (pair % 64))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::fuzz::config())]

        #[test]
        fn the_share_is_the_dice_coefficient(one in "[ab]{2}[abc ]{0,20}", other in "[ab]{2}[abc ]{0,20}") {
            let share = LetterPairs::of(&one).share(&LetterPairs::of(&other));
            prop_assert!((share - strsim::sorensen_dice(&one, &other)).abs() < 1e-9);
            prop_assert!(LetterPairs::of(&one).shares(&LetterPairs::of(&other), share));
        }
    }

    #[test]
    fn chinese_titles_can_be_alike_too() {
        assert!(
            LetterPairs::of("订单查询要限定客户").share(&LetterPairs::of("订单查询要限定客户范围"))
                > ALIKE_TITLES
        );
    }
}
