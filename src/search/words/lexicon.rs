//! What is known of words before any lesson is read: how common they are, and their relatives.
//!
//! A ledger is too small to show that "thanks" is a weak clue and "webhook" a strong one. The
//! lists beside this file were written for this project, about the language of coding prompts.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::stem;

/// Grammar, which is not indexed.
static STOP: LazyLock<HashSet<&str>> = LazyLock::new(|| words(include_str!("stop.txt")).collect());
static TALK: LazyLock<Vec<&str>> = LazyLock::new(|| words(include_str!("talk.txt")).collect());
static EVERYDAY: LazyLock<Vec<&str>> =
    LazyLock::new(|| words(include_str!("everyday.txt")).collect());
/// A line for each group of words that programmers use for one thing.
static RELATED: LazyLock<Vec<Vec<&str>>> = LazyLock::new(|| {
    let groups = include_str!("related.txt").lines();
    groups.map(|group| words(group).collect()).collect()
});

/// How likely a term is to turn up in a prompt, whatever the prompt is about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Commonness {
    /// Steers the conversation or the work, and names no subject: "thanks", "fix", "again".
    Talk,
    /// Names a subject, but only in company: "user", "page", "table".
    Everyday,
    /// Not English, so nothing is known of it; often a fragment of a word.
    Unknown,
    Specific,
}

impl Commonness {
    pub fn of(term: &str) -> Self {
        if has(&TALK, term) {
            Self::Talk
        } else if has(&EVERYDAY, term) || term.bytes().all(|b| b.is_ascii_digit()) {
            Self::Everyday
        } else if !term.is_ascii() {
            Self::Unknown
        } else {
            Self::Specific
        }
    }
}

/// Other terms for the same thing as `term`, such as `k8s` for `kubernet`.
pub fn related(term: &str) -> Vec<String> {
    let groups = RELATED.iter().filter(|group| has(group, term));
    let stems = groups.flatten().map(|word| stem(word).into_owned());
    stems.filter(|other| other != term).collect()
}

pub(super) fn is_stop_word(word: &str) -> bool {
    STOP.contains(word)
}

fn words(list: &'static str) -> impl Iterator<Item = &'static str> {
    list.split_ascii_whitespace()
}

/// But for its last two letters a stem is the start of its word, so few of the list need stemming.
fn has(list: &[&str], term: &str) -> bool {
    let start = &term.as_bytes()[..term.len().saturating_sub(2).max(2).min(term.len())];
    list.iter().any(|word| word.as_bytes().starts_with(start) && stem(word) == term)
}

#[cfg(test)]
mod tests {
    use super::super::terms;
    use super::*;

    #[test]
    fn any_form_of_a_listed_word_is_as_common_as_the_word() {
        let found: Vec<_> =
            terms("thanks tables webhook 缓存").iter().map(|t| Commonness::of(t)).collect();
        use Commonness::*;
        assert_eq!(found, [Talk, Everyday, Specific, Unknown]);
    }

    #[test]
    fn every_listed_word_can_be_found() {
        for list in [&*TALK, &*EVERYDAY].into_iter().chain(RELATED.iter()) {
            for word in list {
                let found = terms(word).pop().is_some_and(|term| has(list, &term));
                assert!(found, "{word} is never looked up");
            }
        }
    }

    #[test]
    fn relatives_are_found_from_either_side() {
        assert!(related("k8s").contains(&terms("Kubernetes")[0]));
        assert!(related(&terms("Kubernetes")[0]).contains(&"k8s".to_owned()));
        assert!(related("webhook").is_empty());
    }
}
