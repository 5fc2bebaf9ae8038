//! What an outline is made of: definitions, and the lines that they stand on.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    /// As an anchor has it after the `#`.
    pub name: String,
    /// Its own name or title, after those of the definitions around it.
    pub parts: Vec<String>,
    pub kind: DefinitionKind,
    /// Counted from 0, with its decorators and attributes.
    pub lines: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "symbols"), expect(dead_code))]
pub enum DefinitionKind {
    Function,
    /// A class, a module or another type.
    Type,
    /// A constant, variable or field.
    Value,
    /// JavaScript's `it("…")`, or a Rust macro that makes a test. Other tests are functions.
    Test,
    /// JavaScript's `describe("…")`.
    Suite,
    /// A heading, and the text below it.
    Section,
}

/// From the least weighty to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LineKind {
    /// Blank, a comment or a docstring.
    Remark,
    /// An import, the head of a class or an `impl`, or only punctuation.
    Frame,
    Code,
}

/// Turns places in a text into line numbers.
pub(super) struct LineStarts<'t> {
    text: &'t [u8],
    breaks: Vec<usize>,
}

impl<'t> LineStarts<'t> {
    pub fn of(text: &'t [u8]) -> Self {
        Self { text, breaks: memchr::memchr_iter(b'\n', text).collect() }
    }

    /// The lines that `extent` touches, without blank ones at its end.
    pub fn around(&self, extent: &Range<usize>) -> Range<usize> {
        let line_of = |place: usize| self.breaks.partition_point(|at| *at < place);
        let end = extent.start + self.text[extent.clone()].trim_ascii_end().len();
        line_of(extent.start)..line_of(end) + 1
    }
}
