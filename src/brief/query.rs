//! What a request asks about: its weighted terms, and the paths and errors that it names.

use std::borrow::Cow;
use std::collections::HashSet;

use crate::index::fingerprint::plain;
use crate::index::words::{self, Commonness};

/// Of a longer text, such as a pasted log, this much is read at each end.
const MOST_BYTES_AT_AN_END: usize = 32 * 1024;
const MOST_TERMS: usize = 512;
const MOST_NAMED_PATHS: usize = 32;

pub struct Query {
    pub text: String,
    pub terms: Vec<Term>,
}

pub struct Term {
    /// As it was typed.
    pub word: String,
    pub stem: String,
    pub commonness: Commonness,
}

impl Query {
    pub fn new<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let text = texts.into_iter().map(both_ends).collect::<Vec<_>>().join("\n");
        let text = plain(&both_ends(text.trim())).into_owned();
        let mut seen = HashSet::new();
        let mut terms = Vec::new();
        words::each_word(&text, |word| {
            let stem = (terms.len() < MOST_TERMS).then(|| words::term(word)).flatten();
            if let Some(stem) = stem.filter(|stem| seen.insert(stem.clone())) {
                terms.push(Term { word: word.to_owned(), commonness: Commonness::of(&stem), stem });
            }
        });
        Self { text, terms }
    }

    /// Whatever looks like a path, with `/` between its parts and no line number.
    pub fn named_paths(&self) -> Vec<String> {
        // Paths in Chinese are rarer than Chinese right next to a path.
        let ends_path =
            |c: char| !c.is_ascii() || c.is_whitespace() || "\"'`()<>,;:#=!?".contains(c);
        let mut seen = HashSet::new();
        (self
            .text
            .split(ends_path)
            .chain(self.text.split_whitespace().filter(|word| !word.is_ascii())))
        .map(|word| word.trim_start_matches('@').trim_end_matches('.').replace('\\', "/"))
        .filter(|word| word.contains(['/', '.']) && !word.starts_with("//"))
        .map(|path| path.trim_start_matches("./").trim_end_matches('/').to_owned())
        .filter(|path| !path.is_empty() && seen.insert(path.clone()))
        .take(MOST_NAMED_PATHS)
        .collect()
    }
}

impl Term {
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
        let found = Query::new([text]).named_paths();
        assert_eq!(found[..4], ["src/a.rs", "b.py", "app/c.py", "app/[id].tsx"]);
        assert!(!found.iter().any(|path| path.contains("example")));
    }

    #[test]
    fn a_huge_text_is_read_at_both_ends() {
        let query = Query::new([format!("webhook {} deadlock", "é ".repeat(1 << 20)).as_str()]);
        assert!(query.text.len() < 70_000);
        assert!(query.text.starts_with("webhook") && query.text.ends_with("deadlock"));
    }
}
