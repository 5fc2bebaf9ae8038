//! Small helpers for the text that every layer reads and writes.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::Read;
use std::ops::Range;

use bstr::ByteSlice;
use encoding_rs::{Encoding, UTF_8};

/// UTF-8, or what a byte order mark says, as text without the mark. Bad bytes become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// As [`decode`], but `None` for bad bytes.
pub fn decode_exactly(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (text, _, has_bad_bytes) = UTF_8.decode(bytes);
    (!has_bad_bytes).then_some(text)
}

/// As [`decode`], for what is too long to hold. Bad bytes pass through.
pub fn decode_stream(bytes: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// How many bytes a byte order mark takes, in a file whose bytes must stay as they are.
pub fn bom_length(bytes: impl AsRef<[u8]>) -> usize {
    Encoding::for_bom(bytes.as_ref()).map_or(0, |(_, length)| length)
}

/// `1 lesson`, `2 lessons`.
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// `a, b, c and 4 more`: the first `most` items, and how many were left out.
pub fn some_of<T: Display>(items: &[T], most: usize) -> String {
    let shown: Vec<String> = items.iter().take(most).map(T::to_string).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The text with its first letter in upper case.
pub fn capitalized(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().map(|first| first.to_uppercase().chain(letters).collect()).unwrap_or_default()
}

/// The text with every run of white space, line breaks included, made one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The lines of `text`, less the indentation that they share.
pub fn dedent(text: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_ascii_start().len();
    let shared = text.lines().filter(|line| indent(line) < line.len()).map(indent).min();
    let lines = text.lines().map(|line| line.get(shared.unwrap_or(0)..).unwrap_or_default());
    lines.collect::<Vec<_>>().join("\n")
}

/// `text` on one line of at most `most` characters.
pub fn clip(text: &str, most: usize) -> String {
    let line = one_line(text);
    match line.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// The text with whatever could steer a terminal or reorder a line spelled out as an escape.
pub fn inert(text: &str) -> Cow<'_, str> {
    let steers = |c: char| match c {
        '\n' | '\t' => false,
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => true,
        _ => c.is_control(),
    };
    if !text.contains(steers) {
        return text.into();
    }
    let mut out = String::new();
    for c in text.replace("\r\n", "\n").chars() {
        if steers(c) {
            out.extend(c.escape_unicode());
        } else {
            out.push(c);
        }
    }
    out.into()
}

/// The text as one word of a command for the user to copy.
pub fn shell_word(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "_-./,@+".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

/// The whole lines that `place` touches, without the last line break.
pub fn lines_around(text: &[u8], place: &Range<usize>) -> Range<usize> {
    let start = text[..place.start].rfind_byte(b'\n').map_or(0, |at| at + 1);
    let end = text[place.end..].find_byte(b'\n').map_or(text.len(), |at| place.end + at);
    start..end
}

/// What follows the last dot of a path's file name, in lower case.
pub fn extension(path: &str) -> String {
    let extension = std::path::Path::new(path).extension().unwrap_or_default();
    extension.to_string_lossy().to_lowercase()
}

/// The candidates that `typed` most likely meant, best first.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let typed = typed.to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let spelling = strsim::normalized_damerau_levenshtein(&typed, &candidate);
        let is_part = typed.len() >= 3 && candidate.contains(&typed);
        if is_part { spelling.max(0.7) } else { spelling }
    };
    let mut scored: Vec<_> = candidates
        .into_iter()
        .map(|candidate| (likeness(candidate), candidate))
        .filter(|(score, _)| *score >= 0.6)
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(3).map(|(_, name)| name).collect()
}

/// A unified diff of two versions of `path`; a version that is absent is `None`.
pub fn unified_diff(path: &str, old: Option<&[u8]>, new: Option<&[u8]>) -> String {
    if [old, new].into_iter().flatten().any(|bytes| bytes.contains(&0)) {
        return format!("Binary file {path} differs\n");
    }
    let name =
        |side, bytes: Option<_>| bytes.map_or("/dev/null".into(), |_| format!("{side}/{path}"));
    let [before, after] =
        [old, new].map(|bytes| String::from_utf8_lossy(bytes.unwrap_or_default()));
    similar::TextDiff::configure()
        .timeout(std::time::Duration::from_secs(2))
        .diff_lines(&*before, &*after)
        .unified_diff()
        .header(&name("a", old), &name("b", new))
        .to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_and_direction_overrides_are_spelled_out() {
        assert_eq!(inert("a\x1b[2J\rb\u{202e}\r\n\t中"), "a\\u{1b}[2J\\u{d}b\\u{202e}\n\t中");
    }

    #[test]
    fn a_typo_or_a_part_finds_the_name_and_a_stranger_finds_none() {
        let names = ["order-owner-scope", "retry-jitter"];
        assert_eq!(nearest("order-onwer-scope", names), ["order-owner-scope"]);
        assert_eq!(nearest("Jitter", names), ["retry-jitter"]);
        assert!(nearest("cache", names).is_empty());
    }
}
