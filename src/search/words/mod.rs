//! Turns text into the terms that lessons are indexed and searched by.

mod lexicon;

use std::borrow::Cow;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;

pub use lexicon::{Commonness, related};

/// Longer runs are hashes and encoded data, which nobody searches for.
const LONGEST_WORD: usize = 48;

/// Shorter numbers are counts; longer ones are status codes and ports.
const SHORTEST_NUMBER: usize = 3;

/// The terms of `text`, in order, repeats included.
///
/// Identifiers give their parts and their joined form, English words their stems, and Chinese,
/// Japanese and Korean their overlapping pairs of characters. Function words give nothing.
pub fn terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    each_word(text, |word| terms.extend(term(word)));
    terms
}

/// The term that stands for one word of [`each_word`], unless the word carries no meaning.
pub fn term(word: &str) -> Option<String> {
    let word = word.to_lowercase();
    let is_count = word.len() < SHORTEST_NUMBER && word.bytes().all(|b| b.is_ascii_digit());
    if word.len() < 2 || word.len() > LONGEST_WORD || is_count || lexicon::is_stop_word(&word) {
        return None;
    }
    Some(stem(&word).into_owned())
}

fn stem(word: &str) -> Cow<'_, str> {
    Stemmer::create(Algorithm::English).stem(word)
}

/// Visits the words of `text` as written, so that an indexer can stem each distinct one once.
pub fn each_word(text: &str, mut visit: impl FnMut(&str)) {
    let text = if text.is_ascii() { Cow::Borrowed(text) } else { text.nfkc().collect() };
    let mut rest = text.as_ref();
    while let Some(first) = rest.chars().next() {
        let script = Script::of(first);
        let end = rest.find(|c| Script::of(c) != script).unwrap_or(rest.len());
        let (run, after) = rest.split_at(end);
        match script {
            Script::Spaced => split_identifier(run, &mut visit),
            Script::Unspaced => split_pairs(run, &mut visit),
            Script::Separator => {}
        }
        rest = after;
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Script {
    /// Letters, digits and underscores of scripts that mark where a word ends.
    Spaced,
    /// Han, katakana and Hangul, whose words run together or carry their particles.
    Unspaced,
    Separator,
}

impl Script {
    fn of(c: char) -> Self {
        match c {
            'a'..='z' | 'A'..='Z' | '0'..='9' | '_' => Self::Spaced,
            // Hiragana and these Chinese particles are grammar, so they end a word.
            '\0'..='\u{7f}' | '\u{3040}'..='\u{309f}' | '・' => Self::Separator,
            '的' | '吧' | '吗' | '呢' | '啊' => Self::Separator,
            '\u{30a1}'..='\u{30ff}'
            | '\u{3400}'..='\u{9fff}'
            | '\u{ac00}'..='\u{d7af}'
            | '\u{20000}'..='\u{323af}' => Self::Unspaced,
            _ if c.is_alphanumeric() => Self::Spaced,
            _ => Self::Separator,
        }
    }
}

fn split_pairs(run: &str, visit: &mut impl FnMut(&str)) {
    let starts = run.char_indices().map(|(at, _)| at);
    let ends = starts.clone().chain([run.len()]).skip(2);
    for (start, end) in starts.zip(ends) {
        visit(&run[start..end]);
    }
}

/// Visits `parseHTTPHeader_v2` as `parse`, `HTTP`, `Header`, `v`, `2` and `parseHTTPHeaderv2`.
fn split_identifier(run: &str, visit: &mut impl FnMut(&str)) {
    let mut parts = 0;
    for mut rest in run.split('_') {
        while !rest.is_empty() {
            let (part, after) = rest.split_at(first_part_len(rest));
            visit(part);
            parts += 1;
            rest = after;
        }
    }
    if parts > 1 {
        visit(&run.replace('_', ""));
    }
}

fn first_part_len(identifier: &str) -> usize {
    let following = identifier.char_indices().skip(1);
    for (previous, (at, current)) in identifier.chars().zip(following) {
        let after = &identifier[at + current.len_utf8()..];
        // A lone `s` makes an acronym plural, as in `URLs`; it does not start a word.
        let starts_word = after != "s" && after.starts_with(char::is_lowercase);
        let at_hump = current.is_uppercase() && (previous.is_lowercase() || starts_word);
        if at_hump || previous.is_numeric() != current.is_numeric() {
            return at;
        }
    }
    identifier.len()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn words_are_stemmed_and_function_words_dropped() {
        assert_eq!(terms("The Retries are failing, 3 of 404"), ["retri", "fail", "404"]);
    }

    #[test]
    fn identifiers_give_their_parts_and_their_joined_form() {
        assert_eq!(terms("parseHTTPBody"), ["pars", "http", "bodi", "parsehttpbodi"]);
        assert_eq!(terms("user_id"), terms("userId"));
        assert_eq!(terms("sha256"), ["sha", "256", "sha256"]);
        assert_eq!(terms("URLs"), terms("url"));
    }

    #[test]
    fn unspaced_scripts_give_overlapping_pairs() {
        assert_eq!(terms("缓存穿透"), ["缓存", "存穿", "穿透"]);
        assert_eq!(terms("CSVの文字コード"), ["csv", "文字", "字コ", "コー", "ード"]);
        assert_eq!(terms("캐시를"), ["캐시", "시를"]);
    }

    #[test]
    fn width_and_composition_do_not_matter() {
        assert_eq!(terms("ＣＳＶ ｷｬｯｼｭ cafe\u{301}"), terms("csv キャッシュ café"));
    }

    proptest! {
        #![proptest_config(crate::fuzz::config())]

        #[test]
        fn terms_of_any_text_hold_no_separator(text in "\\PC{0,60}") {
            for term in terms(&text) {
                prop_assert!(!term.is_empty());
                prop_assert!(!term.contains([' ', ':', '/', '\n']), "{term:?}");
            }
        }
    }
}
