//! Lines and columns, and the `lessons:allow` comments that exempt a line.

use std::ops::Range;

use bstr::ByteSlice;

use crate::lesson::LessonId;

pub const ALLOW: &str = "lessons:allow";
const AST_GREP_IGNORE: &str = "ast-grep-ignore";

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
    let comments = text[lines.clone()].lines().chain(alone_above(text, lines.start, ALLOW));
    comments
        .filter_map(|line| line.split_once_str(ALLOW))
        .flat_map(|(_, ids)| ids_in(ids))
        .collect()
}

/// Whether ast-grep's own comment, on the line at `start` or alone above it, names `lesson` or no
/// rule at all. A project that imports its rules keeps its exemptions.
pub fn is_ignored_by_ast_grep(text: &[u8], start: usize, lesson: &LessonId) -> bool {
    let comments = text[start..].lines().take(1).chain(alone_above(text, start, AST_GREP_IGNORE));
    comments.filter_map(|line| line.split_once_str(AST_GREP_IGNORE)).any(|(_, rest)| {
        rest.trim_start().strip_prefix(b":").is_none_or(|ids| ids_in(ids).contains(lesson))
    })
}

/// The line before `start`, if it is nothing but a comment that opens with `marker`.
fn alone_above<'t>(text: &'t [u8], start: usize, marker: &str) -> Option<&'t [u8]> {
    text[..start].lines().next_back().filter(|line| {
        line.split_once_str(marker)
            .is_some_and(|(lead, _)| !lead.chars().any(char::is_alphanumeric))
    })
}

fn ids_in(comment: &[u8]) -> Vec<LessonId> {
    let comment = comment.to_str_lossy();
    let words = comment.split(|c: char| !c.is_alphanumeric() && !"._-/".contains(c));
    words.filter_map(|word| word.trim_end_matches(['.', '-']).parse().ok()).collect()
}
