//! What a request asks about: its weighted terms, and the paths and errors that it names.

use std::borrow::Cow;
use std::collections::HashSet;

use crate::fingerprint::plain;
use crate::search::words::{self, Commonness};

/// Of a longer text, such as a pasted log, this much is read at each end.
const MOST_BYTES_AT_AN_END: usize = 32 * 1024;
/// And this many are taken from each end, since the question comes before the log or after it.
const MOST_TERMS_AT_AN_END: usize = 256;
const MOST_NUMBERS_AT_AN_END: usize = 8;
const MOST_PATHS_AT_AN_END: usize = 16;

pub struct TextQuery {
    pub text: String,
    pub terms: Vec<QueryTerm>,
}

pub struct QueryTerm {
    /// As it was typed.
    pub word: String,
    pub stem: String,
    pub commonness: Commonness,
}

impl TextQuery {
    pub fn new<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let text = texts.into_iter().map(both_ends).collect::<Vec<_>>().join("\n");
        let text = plain(&both_ends(text.trim())).into_owned();
        let (mut numbers, mut others) = (Vec::new(), Vec::new());
        words::each_word(&text, |word| {
            let is_number = word.bytes().all(|byte| byte.is_ascii_digit());
            if is_number { &mut numbers } else { &mut others }.push(word.to_owned());
        });
        let stemmed = [(others, MOST_TERMS_AT_AN_END), (numbers, MOST_NUMBERS_AT_AN_END)]
            .into_iter()
            .flat_map(|(words, most)| from_both_ends(words, most, words::term));
        let term = |(word, stem): (String, String)| QueryTerm {
            word,
            commonness: Commonness::of(&stem),
            stem,
        };
        Self { terms: stemmed.map(term).collect(), text }
    }

    /// Whatever looks like a path, with `/` between its parts and no line number.
    pub fn named_paths(&self) -> Vec<String> {
        let words = self.text.split_whitespace().flat_map(paths_in).collect();
        let paths = from_both_ends(words, MOST_PATHS_AT_AN_END, |path| Some(path.to_owned()));
        paths.into_iter().map(|(path, _)| path).collect()
    }
}

/// The ways to read a word as a path.
fn paths_in(word: &str) -> Vec<String> {
    // Paths in Chinese are rarer than Chinese right next to a path.
    let ends_path = |c: char| !c.is_ascii() || "\"'`()<>,;:#=!?*".contains(c);
    let mut pieces: Vec<&str> = word.split(ends_path).collect();
    if !word.is_ascii() || word.contains("/(") {
        pieces.push(word.trim_matches(|c: char| c.is_ascii() && (ends_path(c) || c == '.')));
    }
    // A diff names a file as `a/path` and `b/path`.
    let in_diff = pieces.iter().filter_map(|it| it.strip_prefix("a/").or(it.strip_prefix("b/")));
    let is_path = |path: &String| {
        let is_like_makefile = path.starts_with(char::is_uppercase) && path.ends_with("file");
        (path.contains(['/', '.']) || is_like_makefile) && !path.starts_with("//")
    };
    (pieces.iter().copied().chain(in_diff))
        .map(|piece| piece.trim_start_matches('@').trim_end_matches('.').replace('\\', "/"))
        .filter(is_path)
        .map(|path| path.trim_start_matches("./").trim_end_matches('/').to_owned())
        .filter(|path| !path.is_empty())
        .collect()
}

/// The first `most` words that have a key and the last `most`, each key once, in their order.
fn from_both_ends(
    words: Vec<String>,
    most: usize,
    key: impl Fn(&str) -> Option<String>,
) -> Vec<(String, String)> {
    let mut seen = HashSet::new();
    let mut keyed = words.into_iter().filter_map(|word| {
        let key = key(&word).filter(|key| seen.insert(key.clone()))?;
        Some((word, key))
    });
    let first: Vec<_> = keyed.by_ref().take(most).collect();
    let last: Vec<_> = keyed.rev().take(most).collect();
    first.into_iter().chain(last.into_iter().rev()).collect()
}

impl QueryTerm {
    /// Whether it is a word of a language that we have no lists for, and no fragment or particle:
    /// two Han characters, or a long word. It is specific if an author picks it to name a lesson.
    pub fn is_foreign_word(&self) -> bool {
        let is_han = |c: char| matches!(c, '\u{3400}'..='\u{9fff}');
        self.commonness == Commonness::Unknown
            && (self.stem.chars().all(is_han) || self.stem.chars().count() >= 6)
    }

    /// How much a match on this term says, from 0 to 1.
    pub fn weight(&self) -> f32 {
        match self.commonness {
            Commonness::Talk => 0.15,
            Commonness::Everyday => 0.5,
            Commonness::Unknown => 0.6,
            Commonness::Specific => 1.0,
        }
    }
}

fn both_ends(text: &str) -> Cow<'_, str> {
    if text.len() <= 2 * MOST_BYTES_AT_AN_END {
        return text.into();
    }
    let head = &text[..text.floor_char_boundary(MOST_BYTES_AT_AN_END)];
    let tail = &text[text.ceil_char_boundary(text.len() - MOST_BYTES_AT_AN_END)..];
    format!("{head}\n{tail}").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_found_in_prose_and_in_traces() {
        let text = "see @src/a.rs:12:3, `./b.py` and File \"app\\c.py\". \
            修改app/[id].tsx吧 at https://example.com/x.";
        let found = TextQuery::new([text]).named_paths();
        assert_eq!(found[..4], ["src/a.rs", "b.py", "app/c.py", "app/[id].tsx"]);
        assert!(!found.iter().any(|path| path.contains("example")));
    }

    #[test]
    fn paths_are_found_in_diffs_and_emphasis_with_parentheses_and_with_no_dot() {
        for (text, path) in [
            ("diff --git a/app/hooks.py b/app/hooks.py", "app/hooks.py"),
            ("see **app/hooks.py**", "app/hooks.py"),
            ("fix `app/(auth)/page.tsx`.", "app/(auth)/page.tsx"),
            ("update the Dockerfile", "Dockerfile"),
        ] {
            assert!(TextQuery::new([text]).named_paths().contains(&path.to_owned()), "{text}");
        }
    }

    #[test]
    fn a_question_after_a_long_log_is_read() {
        let log: String = (1000..2000).map(|n| format!("at a.Frame{n}(F{n}.java) {n}\n")).collect();
        let query = TextQuery::new([format!("{log}add a webhook to app/hooks.py").as_str()]);
        assert!(query.terms.iter().any(|term| term.stem == "webhook"));
        assert_eq!(query.named_paths().last().unwrap(), "app/hooks.py");
    }

    #[test]
    fn a_huge_text_is_read_at_both_ends() {
        let query = TextQuery::new([format!("webhook {} deadlock", "é ".repeat(1 << 20)).as_str()]);
        assert!(query.text.len() < 70_000);
        assert!(query.text.starts_with("webhook") && query.text.ends_with("deadlock"));
    }
}
