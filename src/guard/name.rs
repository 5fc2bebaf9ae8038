//! Where a retired name begins and ends.

use std::ops::Range;

use bstr::{decode_last_utf8, decode_utf8};

use super::sieve::{self, SieveKey};

pub struct Name {
    text: String,
    /// In a flag, a route or a kebab-case name, a hyphen joins words. Elsewhere it is a minus.
    hyphen_joins: bool,
}

impl Name {
    /// `None` if there is nothing to look for.
    pub fn new(written: &str) -> Option<Self> {
        let written = written.trim();
        let text = written.strip_prefix("./").unwrap_or(written);
        (!text.is_empty())
            .then(|| Self { text: text.to_owned(), hyphen_joins: text.contains(['-', '/']) })
    }

    /// What to file the name under, and how far into the name that is.
    pub fn key(&self) -> (SieveKey, usize) {
        match sieve::words(&self.text).into_iter().max_by_key(|word| word.len) {
            Some(word) => (SieveKey::Word(word), word.start),
            None => (SieveKey::Literal(self.text.clone()), 0),
        }
    }

    /// The name's place, if it starts at `start` and is not part of a longer name.
    pub fn whole_at(&self, text: &[u8], start: usize) -> Option<Range<usize>> {
        let after = text[start..].strip_prefix(self.text.as_bytes())?;
        let is_whole = !self.runs_back_into(&text[..start]) && !self.runs_on_into(after);
        is_whole.then(|| start..start + self.text.len())
    }

    /// Whether the name, found at `place` in `path`, is whole folders or a whole file name.
    pub fn fills_parts_of(path: &[u8], place: &Range<usize>) -> bool {
        let is_edge = |at: usize| at == path.len() || path[at] == b'/' || path[at - 1] == b'/';
        (place.start == 0 || is_edge(place.start)) && is_edge(place.end)
    }

    fn runs_back_into(&self, before: &[u8]) -> bool {
        let ends_in_word = |text: &[u8]| decode_last_utf8(text).0.is_some_and(is_in_name);
        let is_joined = self.hyphen_joins && before.strip_suffix(b"-").is_some_and(ends_in_word);
        self.text.starts_with(|c| is_in_name(c) || c == '-') && (ends_in_word(before) || is_joined)
    }

    fn runs_on_into(&self, after: &[u8]) -> bool {
        let starts_word = |text: &[u8]| decode_utf8(text).0.is_some_and(is_in_name);
        let is_joined = self.hyphen_joins && after.strip_prefix(b"-").is_some_and(starts_word);
        self.text.ends_with(is_in_name) && (starts_word(after) || is_joined)
    }
}

fn is_in_name(c: char) -> bool {
    c == '_' || is_in_word(c)
}

/// Whether `c` joins its neighbours into one word. Chinese, Japanese, Korean and the scripts of
/// South-East Asia do not: they run right up to a name, with no space.
pub fn is_in_word(c: char) -> bool {
    let is_unspaced = matches!(
        c,
        '\u{0e00}'..='\u{0eff}'
            | '\u{1000}'..='\u{109f}'
            | '\u{1100}'..='\u{11ff}'
            | '\u{1780}'..='\u{17ff}'
            | '\u{2e80}'..='\u{9fff}'
            | '\u{ac00}'..='\u{d7ff}'
            | '\u{f900}'..='\u{faff}'
            | '\u{ff66}'..='\u{ffdc}'
            | '\u{20000}'..='\u{3ffff}'
    );
    c.is_alphanumeric() && !is_unspaced
}
