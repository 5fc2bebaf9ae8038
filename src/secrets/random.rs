//! Finds secrets of no known shape, by how random they look.
//!
//! Shannon entropy alone cannot tell a short token from a long identifier, as both use many
//! different characters. So a string is random only if, besides, little of it can be pronounced.

use std::ops::Range;

const SHORTEST: usize = 20;
const LEAST_BITS_PER_CHARACTER: f64 = 3.3;

/// The stretches of base64 and base64url characters that are long enough to be a token.
fn runs(text: &str) -> impl Iterator<Item = Range<usize>> {
    let belongs =
        |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'_' | b'-');
    let bytes = text.as_bytes();
    let mut start = 0;
    std::iter::from_fn(move || {
        loop {
            // Looking back from the end of a window skips most of ordinary text.
            match bytes.get(start..start + SHORTEST)?.iter().rposition(|byte| !belongs(byte)) {
                Some(gap) => start += gap + 1,
                None => {
                    let run = start
                        ..start + bytes[start..].iter().take_while(|byte| belongs(byte)).count();
                    start = run.end;
                    return Some(run);
                }
            }
        }
    })
}

/// Where a token with a known prefix could be, however little it varies after the prefix.
pub(super) fn possible_tokens(text: &str) -> impl Iterator<Item = usize> {
    let could_be_token = |word: &str| {
        let has_long_part = word.split(['-', '_']).any(|part| part.len() >= 16);
        let is_mixed = word.contains(|c: char| c.is_ascii_digit()) || changes_of_case(word) >= 6;
        word.len() >= SHORTEST && (has_long_part || is_mixed)
    };
    runs(text)
        .filter(move |run| text[run.clone()].split('/').any(could_be_token))
        .map(|run| run.start)
}

/// The strings that look random, with or without a label.
pub fn random_strings(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for run in runs(text) {
        let word = &text[run.clone()];
        // Lock files name their hashes: npm's `sha512-…`, Go's `h1:…`, OpenSSH's `SHA256:…`.
        let is_named_hash = ["sha1-", "sha256-", "sha384-", "sha512-"]
            .iter()
            .any(|name| word.starts_with(name))
            || ["h1:", "SHA256:", "sha256="].iter().any(|name| text[..run.start].ends_with(name));
        if is_named_hash {
            continue;
        }
        // Base64 has slashes too, but not whole words between them.
        let folders = word
            .split('/')
            .filter(|name| name.len() >= 4 && name.bytes().all(|byte| byte.is_ascii_lowercase()));
        if folders.count() < 2 && is_random(word) {
            found.push(run);
            continue;
        }
        // A token inside a path or a longer name.
        let mut start = run.start;
        for name in word.split('/') {
            let is_secret = name.len() >= SHORTEST
                && (is_random(name) || name.split(['-', '_']).any(is_random));
            if is_secret {
                found.push(start..start + name.len());
            }
            start += name.len() + 1;
        }
    }
    found
}

pub(super) fn is_random(word: &str) -> bool {
    if word.len() < SHORTEST {
        return false;
    }
    let (mut parts, mut characters, mut spoken) = (0, 0, 0);
    for part in word.split(['+', '/', '_', '-']).filter(|part| !is_hash(part)) {
        parts += 1;
        characters += part.len();
        spoken += pronounceable(part);
    }
    // Paths and snake_case names break far more often than base64 does.
    let is_unbroken = characters >= parts * 8
        || (characters >= parts * 5 && changes_of_case(word) * 4 >= characters);
    // Names seldom have digits scattered all through them.
    let numbers =
        word.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty()).count();
    let most_spoken = if numbers >= 3 + parts { 85 } else { 55 };
    characters >= SHORTEST - 2
        && is_unbroken
        && spoken * 100 < characters * most_spoken
        && bits_per_character(word) >= LEAST_BITS_PER_CHARACTER
}

/// Commit ids, digests, the groups of a UUID, and numbers.
fn is_hash(part: &str) -> bool {
    let digits = part.trim_start_matches("0x").trim_start_matches('g');
    digits.bytes().all(|byte| byte.is_ascii_hexdigit()) && changes_of_case(digits) == 0
}

fn changes_of_case(word: &str) -> usize {
    let cases =
        word.bytes().filter(u8::is_ascii_alphabetic).map(|letter| letter.is_ascii_uppercase());
    cases.clone().zip(cases.skip(1)).filter(|(one, next)| one != next).count()
}

/// How many characters of `part` are in something like a word: `word`, `Word` or `WORD`.
fn pronounceable(part: &str) -> usize {
    let mut rest = part.as_bytes();
    let mut spoken = 0;
    while let Some((first, after)) = rest.split_first() {
        let span = |test: fn(&u8) -> bool| after.iter().take_while(|byte| test(byte)).count();
        let (lower, upper) = (span(u8::is_ascii_lowercase), span(u8::is_ascii_uppercase));
        let length = match first {
            b'A'..=b'Z' if upper > 0 => {
                1 + upper - usize::from(after.get(upper).is_some_and(u8::is_ascii_lowercase))
            }
            b'A'..=b'Z' | b'a'..=b'z' => 1 + lower,
            _ => 1 + span(u8::is_ascii_digit),
        };
        let (word, later) = rest.split_at(length);
        spoken += if is_word(word) { length } else { 0 };
        rest = later;
    }
    spoken
}

fn is_word(letters: &[u8]) -> bool {
    let is_vowel = |letter: &u8| b"aeiouyAEIOUY".contains(letter);
    let count = |test: &dyn Fn(&u8) -> bool| letters.iter().filter(|letter| test(letter)).count();
    match letters {
        [] | [_] => false,
        // A date or a time.
        [b'0'..=b'9', ..] => letters.len() >= 6,
        [_, _] => [
            b"To", b"Is", b"Of", b"In", b"On", b"By", b"Id", b"As", b"At", b"If", b"Or", b"Up",
            b"No",
        ]
        .iter()
        .any(|word| word == &letters),
        _ => {
            let rare = count(&|letter| b"jqxzJQXZ".contains(letter));
            count(&is_vowel) * 6 >= letters.len()
                && rare * 8 <= letters.len() + 4
                && letters.split(is_vowel).all(|consonants| consonants.len() <= 4)
        }
    }
}

fn bits_per_character(word: &str) -> f64 {
    let mut counts = [0_u32; 256];
    word.bytes().for_each(|byte| counts[usize::from(byte)] += 1);
    let shares = counts
        .iter()
        .filter(|&&count| count > 0)
        .map(|&count| f64::from(count) / word.len() as f64);
    shares.map(|share| -share * share.log2()).sum()
}
