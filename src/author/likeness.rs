//! Whether two lessons say much the same, cheaply enough to ask it of every lesson.

use std::cmp::Ordering;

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

/// A text's neighbouring letters, sorted, without regard to case or spaces.
struct LetterPairs(Vec<u64>);

impl ComparedText {
    pub fn of(lesson: &Lesson) -> Self {
        let advice = lesson.symptom.as_ref().zip(lesson.fix.as_ref());
        let advice = advice.map(|(symptom, fix)| LetterPairs::of(&format!("{symptom} {fix}")));
        Self { title: LetterPairs::of(&lesson.title), advice }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        let advice = self.advice.as_ref().zip(other.advice.as_ref());
        self.title.share(&other.title) >= ALIKE_TITLES
            || advice.is_some_and(|(one, other)| one.share(other) >= ALIKE_ADVICE)
    }
}

impl LetterPairs {
    fn of(text: &str) -> Self {
        let text = text.to_lowercase();
        let mut letters = Vec::with_capacity(text.len());
        letters.extend(text.chars().filter(|c| !c.is_whitespace()).map(u64::from));
        let mut pairs: Vec<_> = letters.windows(2).map(|pair| pair[0] << 32 | pair[1]).collect();
        pairs.sort_unstable();
        Self(pairs)
    }

    /// The Sørensen–Dice coefficient.
    fn share(&self, other: &Self) -> f64 {
        let (mut here, mut there, mut shared) = (0, 0, 0);
        while let (Some(a), Some(b)) = (self.0.get(here), other.0.get(there)) {
            let order = a.cmp(b);
            here += usize::from(order != Ordering::Greater);
            there += usize::from(order != Ordering::Less);
            shared += usize::from(order == Ordering::Equal);
        }
        (2 * shared) as f64 / (self.0.len() + other.0.len()).max(1) as f64
    }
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
