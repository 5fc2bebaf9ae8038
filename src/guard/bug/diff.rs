//! A file before and after a fix, and the places where the two differ.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use similar::{Algorithm, DiffOp, DiffTag};

use crate::syntax::{Dialect, Token, TokenKind, TokenStream};
use crate::text::{dedent, lines_around};

const DIFF_TIMEOUT: Duration = Duration::from_secs(2);

#[rustfmt::skip]
const DEFINING: [&[u8]; 8] =
    [b"class", b"enum", b"func", b"impl", b"interface", b"mod", b"struct", b"trait"];

pub struct FileDiff<'t> {
    pub path: &'t str,
    pub old: DiffSide<'t>,
    pub new: DiffSide<'t>,
    pub edits: Vec<LineEdit>,
}

/// One side of a diff. Its lines are those that have code, so no comment is a line.
pub struct DiffSide<'t> {
    pub tokens: TokenStream<'t>,
    lines: Vec<Range<usize>>,
}

/// Lines that were replaced by others. Either may be none.
#[derive(Clone)]
pub struct LineEdit {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

impl<'t> FileDiff<'t> {
    pub fn new(path: &'t str, before: &'t [u8], after: &'t [u8]) -> Self {
        let [old, new] = [before, after].map(|text| DiffSide::new(Dialect::of(path), text));
        let mut edits = diff(&old.keys(false), &new.keys(false));
        edits.retain(|edit| !old.hashes(&edit.old).eq(new.hashes(&edit.new)));
        if edits.is_empty() {
            edits = diff(&old.keys(true), &new.keys(true));
        }
        Self { path, old, new, edits }
    }

    /// The new lines that stand where the old `lines`, which are around `edit`, stood.
    pub fn counterpart(&self, edit: &LineEdit, lines: &Range<usize>) -> Range<usize> {
        let place = |line: usize| match self.edits.iter().rfind(|edit| edit.old.start <= line) {
            Some(edit) if line < edit.old.end => edit.new.clone(),
            Some(edit) => {
                edit.new.end + line - edit.old.end..edit.new.end + line - edit.old.end + 1
            }
            None => line..line + 1,
        };
        let start =
            if lines.start < edit.old.start { place(lines.start).start } else { edit.new.start };
        let end = if lines.end > edit.old.end { place(lines.end - 1).end } else { edit.new.end };
        start..end.clamp(start, self.new.len().max(start))
    }

    pub fn has_same_tokens(&self, edit: &LineEdit) -> bool {
        self.old.hashes(&edit.old).eq(self.new.hashes(&edit.new))
    }

    /// Whether the edit only gives variables names that the file did not have.
    pub fn is_renaming(&self, edit: &LineEdit) -> bool {
        let (old, new) = (self.old.tokens_of(&edit.old), self.new.tokens_of(&edit.new));
        let uses = |side: &DiffSide<'_>, name: &Token| {
            let is_use =
                |token: &&Token| token.hash == name.hash && token.kind != TokenKind::Global;
            side.tokens.list.iter().filter(is_use).count()
        };
        let is_renamed = |(old, new): (&Token, &Token)| {
            self.old.is_variable(old)
                && self.new.is_variable(new)
                && uses(&self.old, new) == 0
                && uses(&self.new, new) > 1
        };
        let mut differing =
            old.iter().zip(new).filter(|(old, new)| old.hash != new.hash).peekable();
        old.len() == new.len() && differing.peek().is_some() && differing.all(is_renamed)
    }

    pub fn is_about_imports(&self, edit: &LineEdit) -> bool {
        let (old, new) = (self.old.tokens_of(&edit.old), self.new.tokens_of(&edit.new));
        old.iter().chain(new).all(|token| token.is_in_import)
    }

    /// Whether the edit only adds or removes definitions, as a fix does for the sake of another edit.
    pub fn is_about_definitions(&self, edit: &LineEdit) -> bool {
        let (side, lines) = match (edit.old.is_empty(), edit.new.is_empty()) {
            (true, _) => (&self.new, &edit.new),
            (_, true) => (&self.old, &edit.old),
            _ => return false,
        };
        let is_definition = |line| side.defines(line) && !side.is_attribute(line);
        let is_top_level = side.indent(lines.start) == 0 && !side.is_attribute(lines.start);
        is_top_level || lines.clone().take(3).any(is_definition)
    }
}

impl<'t> DiffSide<'t> {
    fn new(dialect: &Dialect, text: &'t [u8]) -> Self {
        let tokens = TokenStream::new(dialect, text);
        Self { lines: tokens.lines(), tokens }
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// The indexes of the tokens on some lines.
    pub fn span_of(&self, lines: &Range<usize>) -> Range<usize> {
        match &self.lines[lines.clone()] {
            [] => 0..0,
            lines => lines[0].start..lines[lines.len() - 1].end,
        }
    }

    pub fn tokens_of(&self, lines: &Range<usize>) -> &[Token] {
        &self.tokens.list[self.span_of(lines)]
    }

    /// The number that an editor shows for a line, or for the last if it is past the end.
    pub fn number(&self, line: usize) -> usize {
        let tokens = self.lines.get(line).or(self.lines.last());
        tokens.map_or(1, |tokens| self.tokens.list[tokens.start].line as usize + 1)
    }

    /// The text of some lines, with an ellipsis where all but the `first` and `last` are left out.
    pub fn text(&self, lines: &Range<usize>, first: usize, last: usize) -> String {
        let line = |line: usize| {
            let place = &self.tokens.list[self.lines[line].start].span;
            self.tokens.text[lines_around(self.tokens.text, place)].trim_ascii_end().to_str_lossy()
        };
        let mut texts: Vec<_> = lines.clone().take(first).map(line).collect();
        if lines.len() > first + last && last > 0 {
            texts.push(format!("{}…", " ".repeat(self.indent(lines.start + first))).into());
        }
        texts
            .extend((lines.end.saturating_sub(last).max(lines.start + first)..lines.end).map(line));
        let text = dedent(texts.join("\n").trim_start_matches('\u{feff}'));
        if text.is_empty() { text } else { text + "\n" }
    }

    pub fn is_variable(&self, token: &Token) -> bool {
        match token.kind {
            TokenKind::Variable | TokenKind::Receiver => true,
            TokenKind::Label => self.tokens.has_variable(token.hash),
            _ => false,
        }
    }

    /// Whether the line has nothing to do with the one above it.
    pub fn starts_afresh(&self, line: usize) -> bool {
        let closes = matches!(
            self.tokens.spelling(self.lines[line].start),
            b"}" | b")" | b"]" | b"{" | b"end"
        );
        let is_top_level = self.indent(line) == 0 && !closes;
        (is_top_level || self.defines(line) || self.is_attribute(line))
            && !(line > 0 && self.is_attribute(line - 1))
    }

    fn defines(&self, line: usize) -> bool {
        let mut first_words =
            self.lines[line].clone().take(2).map(|index| self.tokens.spelling(index));
        first_words.any(|word| DEFINING.contains(&word))
            || self
                .tokens_of(&(line..line + 1))
                .iter()
                .any(|token| token.kind == TokenKind::Defined)
    }

    fn is_attribute(&self, line: usize) -> bool {
        matches!(self.tokens.spelling(self.lines[line].start), b"@" | b"#")
    }

    fn indent(&self, line: usize) -> usize {
        self.tokens.indent(self.lines[line].start)
    }

    fn hashes(&self, lines: &Range<usize>) -> impl Iterator<Item = u64> {
        self.tokens_of(lines).iter().map(|token| token.hash)
    }

    /// What each line is compared by. Indentation and a last comma mostly change only because of
    /// an edit nearby, so they count only if asked for.
    fn keys(&self, is_exact: bool) -> Vec<u64> {
        let key = |(line, tokens): (usize, &Range<usize>)| {
            let mut hasher = DefaultHasher::new();
            let is_comma = !is_exact && self.tokens.spelling(tokens.end - 1) == b",";
            let kept = tokens.len() - usize::from(is_comma);
            self.hashes(&(line..line + 1)).take(kept).for_each(|hash| hasher.write_u64(hash));
            is_exact.then(|| self.indent(line)).hash(&mut hasher);
            hasher.finish()
        };
        self.lines.iter().enumerate().map(key).collect()
    }
}

fn diff(old: &[u64], new: &[u64]) -> Vec<LineEdit> {
    let deadline = Some(Instant::now() + DIFF_TIMEOUT);
    let steps = similar::capture_diff_slices_deadline(Algorithm::Patience, old, new, deadline);
    let (mut edits, mut at) = (Vec::<LineEdit>::new(), (0, 0));
    for (tag, old, new) in steps.iter().map(DiffOp::as_tag_tuple) {
        let end = (at.0 + old.len(), at.1 + new.len());
        match edits.last_mut() {
            _ if tag == DiffTag::Equal => {}
            Some(last) if (last.old.end, last.new.end) == at => (last.old.end, last.new.end) = end,
            _ => edits.push(LineEdit { old: at.0..end.0, new: at.1..end.1 }),
        }
        at = end;
    }
    edits
}
