//! The literal text without which a guard cannot match, so that most files are never parsed.

use std::cmp::Reverse;

use regex_syntax::hir::{Class, Hir, HirKind};
use serde::{Deserialize, Serialize};

use super::sieve::{self, SieveKey};

/// More of them would seldom turn another file away.
const MAX_CHOICES: usize = 5;
/// Nearly every file has any shorter text.
const MIN_TEXT_BYTES: usize = 3;

/// Text to look for, in any letter case.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Needle {
    /// It stands as a whole word.
    Word(String),
    /// It may stand anywhere.
    Text(String),
}

/// A file must have a needle from each of these choices. With none, any file may match.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Needs(Vec<Vec<Needle>>);

impl Needs {
    /// The words of `tokens`, which were cut from `source`. A word that runs on past its token
    /// there, as the `n` of `\nfoo` does, may do so in a file too, and is left out.
    pub fn of_tokens<'t>(tokens: impl IntoIterator<Item = &'t str>, source: &str) -> Self {
        let whole: Vec<&str> = words_of(source).collect();
        let words = tokens.into_iter().flat_map(words_of).filter(|word| whole.contains(word));
        Self::all(words.map(|word| Self(vec![vec![Needle::Word(word.to_ascii_lowercase())]])))
    }

    /// What every match of a regular expression has in it.
    pub fn of_regex(regex: &str) -> Self {
        let parsed = regex_syntax::ParserBuilder::new().utf8(false).build().parse(regex);
        parsed.map(|hir| Self::of_hir(&hir)).unwrap_or_default()
    }

    fn of_hir(hir: &Hir) -> Self {
        match hir.kind() {
            HirKind::Literal(_) => Self::of_run(std::slice::from_ref(hir)),
            HirKind::Concat(parts) => {
                let is_plain = |part: &Hir| plain_text(part).is_some();
                let runs = parts.chunk_by(|a, b| is_plain(a) && is_plain(b));
                Self::all(runs.map(|run| match run {
                    [part] => Self::of_hir(part),
                    _ => Self::of_run(run),
                }))
            }
            HirKind::Alternation(branches) => Self::any(branches.iter().map(Self::of_hir)),
            HirKind::Capture(group) => Self::of_hir(&group.sub),
            HirKind::Repetition(repeated) if repeated.min > 0 => Self::of_hir(&repeated.sub),
            HirKind::Repetition(_) | HirKind::Class(_) | HirKind::Look(_) | HirKind::Empty => {
                Self::default()
            }
        }
    }

    fn of_run(parts: &[Hir]) -> Self {
        let text: String = parts.iter().filter_map(plain_text).collect();
        let is_telling = text.len() >= MIN_TEXT_BYTES;
        Self(Vec::from_iter(is_telling.then(|| vec![Needle::Text(text.to_ascii_lowercase())])))
    }

    /// For a guard that matches where all of `parts` do. The most telling choices come first.
    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut choices: Vec<_> = parts.into_iter().flat_map(|part| part.0).collect();
        choices.sort_unstable();
        choices.dedup();
        choices.sort_by_key(|choice| Reverse(choice.iter().map(Needle::len).min()));
        choices.truncate(MAX_CHOICES);
        Self(choices)
    }

    /// For a guard that matches where any of `branches` does.
    pub fn any(branches: impl IntoIterator<Item = Self>) -> Self {
        let best = branches.into_iter().map(|branch| branch.0.into_iter().next());
        Self(Vec::from_iter(best.collect::<Option<Vec<_>>>().map(|choices| choices.concat())))
    }

    pub fn are_met(&self, has: impl Fn(&Needle) -> bool) -> bool {
        self.0.iter().all(|choice| choice.iter().any(&has))
    }

    /// The most telling word that there is no alternative to.
    pub fn best_word(&self) -> Option<&str> {
        self.0.iter().find_map(|choice| match &choice[..] {
            [Needle::Word(word)] => Some(word.as_str()),
            _ => None,
        })
    }

    pub fn into_choices(self) -> Vec<Vec<Needle>> {
        self.0
    }
}

impl Needle {
    fn len(&self) -> usize {
        let (Self::Word(text) | Self::Text(text)) = self;
        text.len()
    }

    pub fn key(&self) -> SieveKey {
        match self {
            Self::Word(word) => match sieve::words(word)[..] {
                [word] => SieveKey::Word(word),
                _ => SieveKey::Literal(word.clone()),
            },
            Self::Text(text) => SieveKey::Literal(text.clone()),
        }
    }
}

/// As much of each word as the sieve compares.
pub fn words_of(text: &str) -> impl Iterator<Item = &str> {
    let words = sieve::words(text).into_iter();
    words.map(|word| &text[word.start..word.start + word.len])
}

/// The text of a literal, or the letter of a class such as `[Kk]`. That `(?i)` also takes the
/// Kelvin sign for a `k`, and a long `ſ` for an `s`, is overlooked.
fn plain_text(hir: &Hir) -> Option<String> {
    match hir.kind() {
        HirKind::Literal(bytes) => String::from_utf8(bytes.0.to_vec()).ok(),
        HirKind::Class(Class::Unicode(class)) => {
            let letter = class.ranges().first()?.start();
            let mut members = class.iter().flat_map(|range| range.start()..=range.end());
            let is_case = |c: char| match c {
                '\u{212a}' => letter == 'K',
                'ſ' => letter == 'S',
                _ => c.eq_ignore_ascii_case(&letter),
            };
            members.all(is_case).then(|| letter.to_string())
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn texts(regex: &str) -> Vec<Vec<String>> {
        let text = |needle| match needle {
            Needle::Text(text) | Needle::Word(text) => text,
        };
        Needs::of_regex(regex).0.into_iter().map(|it| it.into_iter().map(text).collect()).collect()
    }

    #[test]
    fn a_regex_needs_the_text_that_it_cannot_do_without() {
        assert_eq!(texts(r"(?i)drop\s+table(space)?"), [["table"], ["drop"]]);
        assert_eq!(texts(r"\b(eval|system)\("), [["eval", "system"]]);
        assert!(texts(r"eval|\d+").is_empty());
    }

    proptest! {
        #![proptest_config(crate::fuzz::config())]

        #[test]
        fn a_text_that_matches_has_what_the_regex_needs(
            regex in r"(\(\?i\))?((aab|Bab|\(aba\|bbb\)|\(abb\)|\[ab\]|\.)[?*+|]?){1,4}",
            text in "(aab|Bab|aba|bbb|abb|[abAB]){0,8}",
        ) {
            if regex::Regex::new(&regex).unwrap().is_match(&text) {
                let has = |needle: &String| text.to_lowercase().contains(needle);
                prop_assert!(texts(&regex).iter().all(|choice| choice.iter().any(has)));
            }
        }
    }
}
