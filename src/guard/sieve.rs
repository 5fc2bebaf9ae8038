//! One pass over a text that finds every place where any of many terms could be.
//!
//! A term is filed under one of its words. The pass splits the text into words and looks each one
//! up, so a thousand terms cost no more than ten, and there is no automaton to build first. Only
//! terms without a whole ASCII word, such as Chinese ones and pieces of regexes, go
//! to Aho-Corasick.

use std::collections::HashMap;

use aho_corasick::AhoCorasick;

use crate::error::{Code, Context, Result};

/// Words are told apart by this many bytes.
const KEY_BYTES: usize = 16;

/// The text is classified a block at a time, a bit for each byte. Blocks overlap, so that each word
/// that starts in a block's `STEP` has the bytes before it and its whole key in view.
const BLOCK: usize = 64;
const BEHIND: usize = 2;
const STEP: usize = BLOCK - BEHIND - KEY_BYTES;

/// The filter has 2^18 bits: it fits the processor's first cache.
const FILTER_BITS: u32 = 18;

/// A run of ASCII letters and digits, with single underscores between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AsciiWord {
    pub start: usize,
    /// At most [`KEY_BYTES`].
    pub len: usize,
    /// The first `len` bytes, without their case.
    key: u128,
}

/// What a term is filed under.
pub enum SieveKey {
    Word(AsciiWord),
    /// Text that need not be a whole word.
    Literal(String),
}

pub struct Sieve<T> {
    /// Turns away nearly every word before the map has to hash it.
    filter: Vec<u64>,
    by_word: HashMap<u128, Vec<T>>,
    literals: Option<AhoCorasick>,
    by_literal: Vec<T>,
    /// Whether ASCII text can hold a literal, as it can `<=>`.
    has_ascii_literal: bool,
}

impl<T> Sieve<T> {
    pub fn new(entries: Vec<(SieveKey, T)>) -> Result<Self> {
        let mut filter = vec![0; (1 << FILTER_BITS) / 64];
        let mut by_word: HashMap<u128, Vec<T>> = HashMap::new();
        let (mut literals, mut by_literal) = (Vec::new(), Vec::new());
        for (key, value) in entries {
            match key {
                SieveKey::Word(word) => {
                    let (slot, bit) = word.place_in_filter();
                    filter[slot] |= bit;
                    by_word.entry(word.key).or_default().push(value);
                }
                SieveKey::Literal(text) => {
                    literals.push(text);
                    by_literal.push(value);
                }
            }
        }
        let has_ascii_literal = literals.iter().any(|literal| literal.is_ascii());
        let literals = (!literals.is_empty())
            .then(|| AhoCorasick::builder().ascii_case_insensitive(true).build(&literals))
            .transpose()
            .context(Code::TooLarge, "cannot search for so many guards")?;
        Ok(Self { filter, by_word, literals, by_literal, has_ascii_literal })
    }

    /// Calls `visit` with the offset of each key in `text`, and with what is filed under it.
    pub fn sift(&self, text: &[u8], mut visit: impl FnMut(usize, &T)) {
        for_each_word(text, |word| {
            let (slot, bit) = word.place_in_filter();
            if self.filter[slot] & bit != 0 {
                for value in self.by_word.get(&word.key).into_iter().flatten() {
                    visit(word.start, value);
                }
            }
        });
        if let Some(literals) = &self.literals
            && (self.has_ascii_literal || !text.is_ascii())
        {
            for found in literals.find_overlapping_iter(text) {
                visit(found.start(), &self.by_literal[found.pattern()]);
            }
        }
    }
}

impl AsciiWord {
    fn place_in_filter(&self) -> (usize, u64) {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let halves = (self.key as u64) ^ ((self.key >> 64) as u64).rotate_left(29);
        let hash = halves.wrapping_mul(GOLDEN_RATIO) >> (64 - FILTER_BITS);
        ((hash / 64) as usize, 1 << (hash % 64))
    }
}

pub fn words(text: &str) -> Vec<AsciiWord> {
    let mut words = Vec::new();
    for_each_word(text.as_bytes(), |word| words.push(word));
    words
}

/// Works on bit masks, because a branch for each byte would be mispredicted at every word's end.
fn for_each_word(text: &[u8], mut visit: impl FnMut(AsciiWord)) {
    const LOWER_CASE: u128 = u128::from_le_bytes([0x20; KEY_BYTES]);
    const OWN_BITS: u64 = ((1 << STEP) - 1) << BEHIND;

    for at in (0..text.len()).step_by(STEP) {
        let block = block_at(text, at);
        let letters = mask(&block, |byte| byte.is_ascii_alphanumeric());
        let joiners = mask(&block, |byte| byte == b'_') & (letters << 1) & (letters >> 1);
        let in_word = letters | joiners;
        let mut starts = in_word & !(in_word << 1) & OWN_BITS;
        while starts != 0 {
            let offset = starts.trailing_zeros() as usize;
            starts &= starts - 1;
            let len = ((in_word >> offset).trailing_ones() as usize).min(KEY_BYTES);
            let bytes = block[offset..].first_chunk().copied().unwrap_or_default();
            let key = (u128::from_le_bytes(bytes) | LOWER_CASE) & KEY_MASKS[len];
            visit(AsciiWord { start: at + offset - BEHIND, len, key });
        }
    }
}

/// For each length, the mask that keeps so many bytes.
const KEY_MASKS: [u128; KEY_BYTES + 1] = {
    let mut masks = [0; KEY_BYTES + 1];
    let mut len = 1;
    while len <= KEY_BYTES {
        masks[len] = u128::MAX >> (8 * (KEY_BYTES - len));
        len += 1;
    }
    masks
};

/// The block that starts `BEHIND` bytes before `at`, with zeros beyond the text's ends.
#[inline]
fn block_at(text: &[u8], at: usize) -> [u8; BLOCK] {
    if let Some(whole) = at.checked_sub(BEHIND).and_then(|from| text[from..].first_chunk()) {
        return *whole;
    }
    let (padding, rest) = (BEHIND.saturating_sub(at), &text[at.saturating_sub(BEHIND)..]);
    let len = rest.len().min(BLOCK - padding);
    let mut block = [0; BLOCK];
    block[padding..padding + len].copy_from_slice(&rest[..len]);
    block
}

/// A bit for each byte that passes `test`, in a form that the compiler vectorises.
#[inline]
fn mask(block: &[u8; BLOCK], test: impl Fn(u8) -> bool) -> u64 {
    // Multiplying by this gathers the low bits of eight bytes in the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut flags = [0; BLOCK];
    for (flag, byte) in flags.iter_mut().zip(block) {
        *flag = u8::from(test(*byte));
    }
    let mut mask = 0;
    for (index, eight) in flags.as_chunks::<8>().0.iter().enumerate() {
        mask |= (u64::from_le_bytes(*eight).wrapping_mul(GATHER) >> 56) << (8 * index);
    }
    mask
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::fuzz::config())]

        #[test]
        fn words_are_those_that_a_regex_finds(text in "([a-cX-Z09]{1,20}|[_ .\n中]){0,60}") {
            static WORD: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
                regex::Regex::new("[a-zA-Z0-9]+(_[a-zA-Z0-9]+)*").unwrap()
            });
            let expected: Vec<AsciiWord> = WORD
                .find_iter(&text)
                .map(|found| AsciiWord {
                    start: found.start(),
                    len: found.len().min(KEY_BYTES),
                    key: words(&found.as_str().to_lowercase())[0].key,
                })
                .collect();
            prop_assert_eq!(words(&text), expected);
        }
    }
}
