//! Reads the value that stands where a secret goes, and judges whether it is one.

use std::ops::Range;

use super::placeholder::{is_example, is_placeholder};
use super::random::is_random;
use super::{Giveaway, Secret};

/// Looking no further than this from a cue keeps the time linear in the text.
const REACH: usize = 1024;

/// Each time that a text is quoted again, its quotes become longer runs of these: `\"`, `'\''`.
pub(super) const QUOTING: [char; 3] = ['"', '\'', '\\'];

/// What a place is for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purpose {
    /// Perhaps a secret, and as often not: `key=`.
    Unclear,
    /// A secret that a machine chose, which is never a plain word.
    Token,
    /// A secret that a person chose, which may be anything.
    Password,
}

/// What else could stand in a place.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Position {
    /// Nothing: it is in quotes, in an address, or joined to its flag.
    Literal,
    /// The next word of a sentence about the flag or the setting.
    Argument,
    /// A type or an expression, after `password:` or `password =`.
    Code,
    /// Any word.
    Prose,
}

pub(super) struct PlacedValue<'a> {
    word: &'a str,
    start: usize,
    quote: Option<char>,
    /// Whether a comma, a semicolon or a bracket came right after it.
    is_in_list: bool,
}

/// What follows `start`, as far as a cue reaches.
pub(super) fn after(text: &str, start: usize) -> &str {
    &text[start..text.floor_char_boundary(start + REACH)]
}

/// What comes before `end` on its line, as far as a cue reaches.
pub(super) fn before(text: &str, end: usize) -> &str {
    let near = &text[text.ceil_char_boundary(end.saturating_sub(REACH))..end];
    near.rsplit('\n').next().unwrap_or(near)
}

/// Where `part`, which is a slice of `text`, starts in it.
pub(super) fn offset(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

impl<'a> PlacedValue<'a> {
    /// All of `word`, which is a slice of `text`.
    pub fn exactly(text: &str, word: &'a str) -> Self {
        Self { word, start: offset(text, word), quote: None, is_in_list: false }
    }

    /// The quoted string or bare word with which `rest`, a slice of `text`, starts.
    pub fn starting(text: &'a str, rest: &str) -> Self {
        let rest = after(text, offset(text, rest));
        let unprefixed = rest.strip_prefix(['N', 'b', 'f', 'r', 'u', '@', '$']);
        let rest = unprefixed.filter(|rest| rest.starts_with(['"', '\''])).unwrap_or(rest);
        let inner = rest.trim_start_matches(QUOTING).trim_start_matches('`');
        let opening = &rest[..rest.len() - inner.len()];
        let Some(quote) = opening.chars().rfind(|c| *c != '\\') else {
            return Self::bare(text, inner);
        };
        // The string was empty, or this quote closed another.
        if inner.starts_with(|c: char| c.is_whitespace() || ",;)]}+".contains(c)) {
            return Self::exactly(text, &inner[..0]);
        }
        let is_escaped = |at: usize| opening.len() == 1 && inner[..at].ends_with('\\');
        let mut ends = inner.match_indices([quote, '\n']).map(|(at, _)| at);
        let end = ends.find(|at| !is_escaped(*at)).unwrap_or(inner.len());
        let word = inner[..end].trim_end_matches(QUOTING).trim_end();
        Self { quote: Some(quote), ..Self::exactly(text, word) }
    }

    fn bare(text: &str, rest: &'a str) -> Self {
        let starts_next_setting = |rest: &str| {
            let after_name = rest.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '_');
            after_name.len() < rest.len() && after_name.starts_with(['=', ':'])
        };
        let ends = |&(at, c): &(usize, char)| match c {
            '"' | '\'' | '`' => true,
            '\\' => rest[at + 1..].starts_with(['n', 'r', '"', '\'']),
            ',' | ';' | '&' => starts_next_setting(&rest[at + 1..]),
            _ => c.is_whitespace(),
        };
        let whole = &rest[..rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at)];
        let word = whole.trim_end_matches([',', ';', ')', ']', '}', '.', '\\']);
        // An ellipsis is part of what it shortens.
        let word = if whole.contains("...") { whole } else { word };
        Self { is_in_list: word.len() < whole.len(), ..Self::exactly(text, word) }
    }

    pub fn word(&self) -> &'a str {
        self.word
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.word.len()
    }

    pub fn is_quoted(&self) -> bool {
        self.quote.is_some()
    }

    /// The password in `user:password`, unless it only repeats the user's name.
    pub fn after_user(self, separator: char) -> Option<Self> {
        let (user, word) = self.word.split_once(separator)?;
        let start = self.start + user.len() + separator.len_utf8();
        (user != word && !user.contains("${")).then_some(Self { word, start, ..self })
    }

    /// The value as a secret, unless it cannot be one.
    pub fn judge(&self, purpose: Purpose, position: Position) -> Option<Secret> {
        let word = self.word;
        let has_digit = word.contains(|c: char| c.is_ascii_digit());
        let is_mixed = word.contains(char::is_alphabetic)
            && (has_digit || word.trim_matches(['!', '@', '#']).contains(['!', '@', '#', '^']))
            && !word.contains(' ');
        let position = match position {
            Position::Code if self.is_quoted() => Position::Literal,
            other => other,
        };
        let (is_possible, is_likely) = match (purpose, position) {
            (Purpose::Password, Position::Literal) => {
                (word.len() >= 3, word.len() >= if is_mixed { 6 } else { 8 } && word.is_ascii())
            }
            (Purpose::Password, Position::Argument) => {
                (word.len() >= 3, is_mixed && word.len() >= 6)
            }
            (Purpose::Password, Position::Code) => {
                (word.len() >= 6 && (has_digit || is_mixed), is_mixed)
            }
            (Purpose::Password, Position::Prose) => {
                (word.len() >= 6 && has_digit, is_mixed && word.len() >= 8)
            }
            (Purpose::Token, Position::Prose) => (word.len() >= 8 && is_mixed, false),
            (Purpose::Token, _) => (
                word.len() >= 8 && (has_digit || is_mixed) || is_random(word),
                is_mixed || is_random(word),
            ),
            (Purpose::Unclear, Position::Prose) => (false, false),
            (Purpose::Unclear, _) => (word.len() >= 8 && is_mixed, false),
        };
        let may_be_code = position != Position::Literal && !self.is_quoted();
        if !is_possible || self.stands_for_another() || (may_be_code && is_expression(word)) {
            return None;
        }
        let is_variable = may_be_code && self.is_in_list && is_identifier(word);
        let is_sure = is_likely && !word.contains(' ') && !is_example(word) && !is_variable;
        let kind = if purpose == Purpose::Password { "password" } else { "token" };
        let giveaway = if is_sure { Giveaway::Place } else { Giveaway::Doubtful };
        Some(Secret { range: self.range(), kind: kind.to_owned(), giveaway })
    }

    /// Whether it is a placeholder, a shell's variable, a file, an address, or the next flag.
    fn stands_for_another(&self) -> bool {
        let word = self.word;
        let is_variable = self.quote != Some('\'')
            && word.strip_prefix('$').is_some_and(|name| name.starts_with(char::is_alphabetic));
        let is_place = ["/", "./", "../", "~/"].iter().any(|start| word.starts_with(start));
        let is_flag = word.starts_with('-') && !self.is_quoted();
        is_variable
            || word.contains("://")
            || ((is_place || is_flag) && !is_random(word))
            || is_placeholder(word)
    }
}

/// Whether what stands at `range`, in no quotes, is a piece of a program.
pub(super) fn is_code(text: &str, range: Range<usize>) -> bool {
    let word = text[range.clone()].trim_start_matches('!');
    let has_parts = word.contains('_') || word.contains(|c: char| c.is_ascii_uppercase());
    let is_name = is_identifier(word)
        && has_parts
        && (!word.starts_with(char::is_uppercase) || is_example(word));
    !text[..range.start].ends_with(QUOTING)
        && (is_expression(word) || (is_name && !is_random(word)))
}

/// `load(…)`, `self.token2`, `Vec<u8>`, `&buffer`.
fn is_expression(word: &str) -> bool {
    let rest = word.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let head = &word[..word.len() - rest.len()];
    let is_wordlike = head.bytes().filter(u8::is_ascii_digit).count() <= 3 && !is_random(head);
    let is_member = rest.strip_prefix('.').is_some_and(|it| it.starts_with(char::is_alphabetic));
    let goes_on =
        ["(", "[", "<", "{", "::", "->", "!(", "![", "?."].iter().any(|it| rest.starts_with(it));
    word.starts_with(['&', '*', ':'])
        || word.starts_with("self.")
        || (is_wordlike && (is_member || goes_on))
}

/// `secret2`, `Aes256Key`: a name with one short number in it.
fn is_identifier(word: &str) -> bool {
    let mut numbers = word.split(|c: char| !c.is_ascii_digit()).filter(|it| !it.is_empty());
    word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && numbers.next().is_none_or(|number| number.len() <= 3)
        && numbers.next().is_none()
}
