//! Whether two comments make the same point.

use std::collections::BTreeSet;

use crate::lesson::BugHunk;
use crate::search::words::{Commonness, terms};

/// The share of their words that two comments have in common, from which they say the same.
const ALIKE_WORDS: f64 = 0.6;
/// Fewer words are shared by chance.
const FEWEST_WORDS: usize = 2;

type Words = BTreeSet<String>;

/// What is compared of a comment.
pub struct Gist {
    words: Words,
    /// For each hunk, the names that its change brought in or, if none, those that it took out.
    changes: Vec<(bool, Words)>,
}

impl Gist {
    pub fn of(text: &str, hunks: &[BugHunk]) -> Self {
        // Any two links into one project share most of their words.
        let said = text.split_whitespace().filter(|word| !word.contains("://"));
        let mut words = Words::from_iter(said.flat_map(terms));
        words.retain(|word| Commonness::of(word) != Commonness::Talk);
        Self { words, changes: hunks.iter().filter_map(change_in).collect() }
    }

    /// They are in much the same words; or they led to the same change, which both speak of.
    pub fn is_like(&self, other: &Self) -> bool {
        let shared = Vec::from_iter(self.words.intersection(&other.words));
        let share = (2 * shared.len()) as f64 / (self.words.len() + other.words.len()) as f64;
        let is_spoken_of = |name: &String| terms(name).iter().any(|term| shared.contains(&term));
        (shared.len() >= FEWEST_WORDS && share >= ALIKE_WORDS)
            || self.changes_shared_with(other).any(|names| names.iter().any(is_spoken_of))
    }

    pub fn has_a_change_of(&self, other: &Self) -> bool {
        self.changes_shared_with(other).next().is_some()
    }

    fn changes_shared_with(&self, other: &Self) -> impl Iterator<Item = &Words> {
        self.changes.iter().filter(|change| other.changes.contains(change)).map(|(_, names)| names)
    }
}

fn change_in(hunk: &BugHunk) -> Option<(bool, Words)> {
    let [was, now] = [&hunk.was, &hunk.now].map(|code| {
        let names = code.split(|c: char| !c.is_alphanumeric() && c != '_');
        Words::from_iter(
            names.filter(|it| it.starts_with(|c: char| !c.is_numeric())).map(Into::into),
        )
    });
    let changes = [(true, &now - &was), (false, &was - &now)];
    changes.into_iter().find(|(_, names)| !names.is_empty())
}
