//! Finding a withdrawn sentence, however it has been wrapped, cased or marked up.

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;

use bstr::{ByteSlice, decode_last_utf8, decode_utf8};
use unicode_normalization::char::decompose_compatible;

use super::name::is_in_word;
use super::sieve::{self, SieveKey};

/// A quote is filed under this many words, since markup can split any one of them.
const KEYS: usize = 2;
/// A clue of this length seldom fits by chance.
const TELLING_CHARS: usize = 12;
const LONGEST_URL: usize = 2048;
const INLINE_TAGS: [&str; 9] = ["b", "i", "u", "em", "strong", "code", "mark", "c", "tt"];

pub struct Quote {
    written: String,
    folded: String,
}

/// How a quote goes on from one of its keys. Where a text goes on like that, it is worth folding.
pub struct Clue {
    /// How much of the key the sieve has already compared.
    skip: usize,
    rest: Vec<char>,
}

impl Quote {
    /// `None` if there is nothing to look for.
    pub fn new(written: &str) -> Option<Self> {
        // A sentence may come back as a clause, or a heading, without its full stop.
        let written = written.trim_end_matches(|c: char| {
            ".!?;:,。！？；：，…".contains(c) || matches!(role(c), CharRole::Gap | CharRole::Markup)
        });
        let folded = fold(written.as_bytes());
        folded.contains(char::is_alphanumeric).then(|| Self { written: written.into(), folded })
    }

    pub fn keys(&self) -> Vec<(SieveKey, Clue)> {
        let words = sieve::words(&self.written).into_iter();
        let mut choices: Vec<_> = words.map(|word| (word.start + word.len, Some(word))).collect();
        // Chinese can be wrapped between any two characters, so there a key is one character.
        let letter = self.written.find(|c: char| !c.is_ascii() && c.is_alphabetic());
        choices.extend(letter.map(|start| (start, None)));

        // The longer the clue, the fewer texts are folded; the longer the word, the rarer it is.
        let rest = |from: usize| Folded::new(&self.written.as_bytes()[from..]).map(|(c, _)| c);
        let strength = |from: usize| rest(from).take(TELLING_CHARS).count();
        let strongest = choices.iter().map(|(from, _)| strength(*from)).max();
        choices.retain(|(from, _)| Some(strength(*from)) == strongest);
        choices.sort_by_key(|(_, word)| Reverse(word.map(|word| word.len)));

        let mut keys = Vec::new();
        for (from, word) in choices.into_iter().take(KEYS) {
            let clue = |skip| Clue { skip, rest: rest(from).collect() };
            match word {
                Some(word) => keys.push((SieveKey::Word(word), clue(word.len))),
                None => {
                    let letter: String = self.written[from..].chars().take(1).collect();
                    let cases = BTreeSet::from([letter.to_lowercase(), letter.to_uppercase()]);
                    keys.extend(cases.into_iter().map(|case| (SieveKey::Literal(case), clue(0))));
                }
            }
        }
        keys
    }

    /// Where the quote stands in `text`, of which `folded` is the [`fold`].
    pub fn places(&self, text: &[u8], folded: &str) -> Vec<Range<usize>> {
        let mut source = Folded::new(text);
        let mut passed = 0;
        let mut places = Vec::new();
        for start in folded.as_bytes().find_iter(&self.folded) {
            let end = start + self.folded.len();
            if splits_word(folded, start) || splits_word(folded, end) {
                continue;
            }
            let mut place = 0..0;
            while passed < end
                && let Some((c, origin)) = source.next()
            {
                place = if passed == start { origin } else { place.start..origin.end };
                passed += c.len_utf8();
            }
            places.push(place);
        }
        places
    }
}

impl Clue {
    /// Whether `text`, which starts with the key, goes on as the quote does.
    pub fn fits(&self, text: &[u8]) -> bool {
        let mut folded = Folded::new(&text[self.skip..]).map(|(c, _)| c);
        self.rest.iter().all(|c| folded.next() == Some(*c))
    }
}

/// The text without what does not change its meaning: case, markup, wrapping and comment leaders.
pub fn fold(text: &[u8]) -> String {
    Folded::new(text).map(|(c, _)| c).collect()
}

fn splits_word(text: &str, at: usize) -> bool {
    text[..at].ends_with(is_in_word) && text[at..].starts_with(is_in_word)
}

enum CharRole {
    /// Separates words.
    Gap,
    /// Decorates them.
    Markup,
    Text,
}

fn role(c: char) -> CharRole {
    match c {
        '-' | '/' | '\u{2010}'..='\u{2015}' => CharRole::Gap,
        '*' | '_' | '`' | '~' | '\\' | '[' | ']' => CharRole::Markup,
        '"' | '\'' | '\u{2018}'..='\u{201f}' | '«' | '»' | 'ʼ' | '「'..='』' => {
            CharRole::Markup
        }
        '\u{ad}' | '\u{200b}' | '\u{feff}' => CharRole::Markup,
        _ if c.is_whitespace() => CharRole::Gap,
        _ => CharRole::Text,
    }
}

/// The characters of [`fold`], each with the bytes that it came from.
struct Folded<'t> {
    text: &'t [u8],
    at: usize,
    ready: VecDeque<(char, Range<usize>)>,
    /// Nothing but gaps and markup has been seen on this line.
    in_margin: bool,
    after_word: bool,
    after_gap: bool,
}

impl<'t> Folded<'t> {
    fn new(text: &'t [u8]) -> Self {
        let ready = VecDeque::new();
        Self { text, at: 0, ready, in_margin: false, after_word: false, after_gap: false }
    }

    fn read_char(&mut self) {
        let (before, rest) = self.text.split_at(self.at);
        if let Some(len) = long_markup(rest) {
            self.at += len;
            return;
        }
        let (c, len) = decode_utf8(rest);
        let (c, origin) = (c.unwrap_or(char::REPLACEMENT_CHARACTER), self.at..self.at + len);
        self.at += len;

        // `#1`, `>=` and `-1` are text, wherever a line happens to break.
        let is_sign = matches!(rest.get(len), Some(b'0'..=b'9' | b'='));
        let is_minus = || !decode_last_utf8(before).0.is_some_and(char::is_alphanumeric);
        match c {
            '\n' | '\r' => (self.in_margin, self.after_gap) = (true, true),
            '#' | ';' | '>' | '%' | '!' | '|' if self.in_margin && !is_sign => {}
            '-' if is_sign && is_minus() => self.keep(c, origin),
            _ if c.is_ascii_alphanumeric() => self.keep(c.to_ascii_lowercase(), origin),
            _ => decompose_compatible(c, |part| match role(part) {
                CharRole::Gap => self.after_gap = true,
                CharRole::Markup => {}
                CharRole::Text => part.to_lowercase().for_each(|c| self.keep(c, origin.clone())),
            }),
        }
    }

    /// A gap counts only between two words: Chinese has none, and punctuation needs none.
    fn keep(&mut self, c: char, origin: Range<usize>) {
        let c = match c {
            '。' => '.',
            '、' => ',',
            'ς' => 'σ',
            other => other,
        };
        if self.after_word && self.after_gap && is_in_word(c) {
            self.ready.push_back((' ', origin.clone()));
        }
        self.ready.push_back((c, origin));
        (self.after_word, self.after_gap, self.in_margin) = (is_in_word(c), false, false);
    }
}

impl Iterator for Folded<'_> {
    type Item = (char, Range<usize>);

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() && self.at < self.text.len() {
            self.read_char();
        }
        self.ready.pop_front()
    }
}

/// The length of the link target, inline tag or HTML comment mark that `text` starts with.
fn long_markup(text: &[u8]) -> Option<usize> {
    match text {
        [b']', b'(', target @ ..] => {
            let target = &target[..target.len().min(LONGEST_URL)];
            let end = memchr::memchr2(b')', b'\n', target)?;
            (target[end] == b')').then_some("]()".len() + end)
        }
        [b'<', b'!', b'-', b'-', ..] => Some("<!--".len()),
        [b'-', b'-', b'>', ..] => Some("-->".len()),
        [b'<', b'/', tag @ ..] | [b'<', tag @ ..] => {
            let mut after = INLINE_TAGS.iter().filter_map(|name| tag.strip_prefix(name.as_bytes()));
            let after = after.find_map(|after| after.strip_prefix(b">"))?;
            Some(text.len() - after.len())
        }
        _ => None,
    }
}
