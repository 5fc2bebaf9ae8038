//! Lines and columns, and the `lessons:allow` comments that exempt a line.

use std::ops::Range;

use bstr::ByteSlice;

use crate::lesson::LessonId;

const ALLOW: &str = "lessons:allow";

/// A place in a text that only moves forward, so that many hits cost one pass.
#[derive(Clone, Copy)]
pub struct Cursor {
    pub offset: usize,
    pub line: usize,
    /// In characters.
    pub column: usize,
}

impl Cursor {
    pub const START: Self = Self { offset: 0, line: 1, column: 1 };

    pub fn advance(&mut self, text: &[u8], to: usize) {
        let mut passed = &text[self.offset..to];
        if let Some(last_break) = passed.rfind_byte(b'\n') {
            self.line += memchr::memchr_iter(b'\n', passed).count();
            self.column = 1;
            passed = &passed[last_break + 1..];
        }
        let starts_char = |byte: &&u8| !(0x80..0xc0).contains(*byte);
        self.column += passed.iter().filter(starts_char).count();
        self.offset = to;
    }
}

/// The lessons that `lines` are exempt from: by a comment on them, or alone on the line above.
pub fn allowed_on(text: &[u8], lines: &Range<usize>) -> Vec<LessonId> {
    let above = text[..lines.start].lines().next_back().filter(|line| {
        line.split_once_str(ALLOW).is_some_and(|(lead, _)| !lead.chars().any(char::is_alphanumeric))
    });
    let comments = text[lines.clone()].lines().chain(above);
    comments
        .filter_map(|line| line.split_once_str(ALLOW))
        .flat_map(|(_, ids)| ids_in(ids))
        .collect()
}

fn ids_in(comment: &[u8]) -> Vec<LessonId> {
    let comment = comment.to_str_lossy();
    let words = comment.split(|c: char| !c.is_alphanumeric() && !"._-/".contains(c));
    words.filter_map(|word| word.trim_end_matches(['.', '-']).parse().ok()).collect()
}
