//! One hunk of a `bug`, ready to be looked for.

use std::ops::Range;

use bstr::ByteSlice;

use super::shape::{Bindings, CodeShape, Freedom};
use crate::error::{Code, Error, Result};
use crate::lesson::BugHunk;
use crate::syntax::{Dialect, Habit, Token, TokenKind, TokenStream};
use crate::text::{dedent, lines_around};

const MAX_TOKENS: usize = 1000;

/// What may stand before an expression without changing what it does.
const DECLARING: [&[u8]; 7] = [b"let", b"mut", b"const", b"var", b"val", b"auto", b"final"];

pub struct BugSignature<'h> {
    was: TokenStream<'h>,
    now: TokenStream<'h>,
    /// The tokens of `was` that must be found, and their shape.
    essential: Range<usize>,
    shape: CodeShape,
    /// Where `now` has that shape too, as it does when the fix only added to one end.
    within_now: Vec<Range<usize>>,
    /// Whether nothing but indentation tells the two sides apart.
    is_about_indentation: bool,
}

/// A place where the bug stands.
pub struct Recurrence {
    /// The bytes that the fix would change, or those around what it would add.
    pub place: Range<usize>,
    /// The lines that the fix put there, with the variables named as they are here.
    pub replacement: String,
}

impl<'h> BugSignature<'h> {
    /// Refuses a hunk that would match nothing, or its own fix.
    pub fn new(hunk: &'h BugHunk) -> Result<Self> {
        let dialect = Dialect::of(&hunk.path);
        let [was, now] =
            [&hunk.was, &hunk.now].map(|text| TokenStream::new(dialect, text.as_bytes()));
        let [end, now_end] = [&was, &now].map(end_without_separator);
        if end == 0 {
            return Err(refusal("`was` has no code", "give it the lines that had the bug."));
        }
        if end.max(now_end) > MAX_TOKENS {
            let cause = format!("a side has more than {MAX_TOKENS} tokens");
            return Err(refusal(&cause, "keep only the few lines that the fix changed."));
        }
        let is_same_text = hashes(&was.list[..end]).eq(hashes(&now.list[..now_end]));
        let mut signature = Self {
            shape: CodeShape::new(&was.list[..end]),
            essential: 0..end,
            within_now: Vec::new(),
            is_about_indentation: is_same_text && dialect.has(Habit::Indentation),
            was,
            now,
        };
        if !is_same_text {
            signature.settle(now_end);
        } else if signature.is_indented_as_was(&signature.now, 0) {
            return Err(refusal(
                "`was` and `now` differ only in layout or comments",
                "give it the lines that the fix changed.",
            ));
        }
        if signature.matches(&signature.was).is_empty()
            || !signature.matches(&signature.now).is_empty()
        {
            return Err(refusal(
                "`was` cannot be told from `now`",
                "add a line of what stood around it to both.",
            ));
        }
        Ok(signature)
    }

    /// Decides how much of `was` counts, by what the fix did to it.
    fn settle(&mut self, now_end: usize) {
        let end = self.essential.end;
        let target = self.target_len();
        let expression = CodeShape::new(&self.was.list[target..end]);
        let is_target_kept =
            hashes(&self.was.list[..target]).eq(hashes(&self.now.list).take(target));
        // Then the bug is in the expression, whatever is done with its value.
        if is_target_kept && expression.fits_in(&self.now).next().is_none() {
            (self.essential, self.shape) = (target..end, expression);
        }
        // A call that the fix did away with is the bug itself, and no other will do.
        for slot in &mut self.shape.slots {
            if slot.freedom == Freedom::Label
                && !hashes(&self.now.list).any(|hash| hash == slot.hash)
            {
                slot.freedom = Freedom::Fixed;
            }
        }
        // If the fix only put one name for another, those names are all there is to go by.
        let start = self.essential.start;
        if end == now_end && self.shape.fit(&self.now, start).is_some() {
            for (slot, token) in self.shape.slots.iter_mut().zip(&self.now.list[start..]) {
                if slot.hash != token.hash {
                    slot.freedom = Freedom::Fixed;
                }
            }
        }
        self.within_now = self.shape.fits_in(&self.now).collect();
    }

    /// How many tokens of `was` only say where a value goes: `return`, or `let name =`.
    fn target_len(&self) -> usize {
        let (was, end) = (&self.was, self.essential.end);
        let name = (0..end).take_while(|index| DECLARING.contains(&was.spelling(*index))).count();
        let is_used_once =
            || hashes(&was.list).filter(|hash| *hash == was.list[name].hash).count() == 1;
        let len = match [0, 1, 2].map(|ahead| was.spelling(name + ahead)) {
            [b"return", ..] => name + 1,
            [_, b"=", next] if next != b"=" && next != b">" && is_used_once() => name + 2,
            [_, b":", b"="] if is_used_once() => name + 3,
            _ => return 0,
        };
        let is_free = matches!(was.list[name].kind, TokenKind::Variable | TokenKind::Keyword);
        let is_one_line = was.list[0].line == was.list[end - 1].line;
        let is_telling = |token: &Token| matches!(token.kind, TokenKind::Global | TokenKind::Label);
        if is_free && is_one_line && was.list[len.min(end)..end].iter().any(is_telling) {
            len
        } else {
            0
        }
    }

    /// Pieces of text whose words are in every file that has the bug.
    pub fn literals(&self) -> impl Iterator<Item = &'h str> {
        let is_text = |index: &usize| {
            !matches!(self.was.list[*index].kind, TokenKind::Punctuation | TokenKind::Operator)
        };
        self.fixed_tokens().filter(is_text).flat_map(|index| self.was.spelling(index).to_str())
    }

    /// The indexes of the tokens of `was` that must be found as they are.
    pub(super) fn fixed_tokens(&self) -> impl Iterator<Item = usize> {
        let slots = self.essential.clone().zip(&self.shape.slots);
        slots.filter(|(_, slot)| slot.freedom == Freedom::Fixed).map(|(index, _)| index)
    }

    /// Whether the fixed code still has the old code in it.
    pub(super) fn is_within_now(&self) -> bool {
        !self.within_now.is_empty()
    }

    pub fn find(&self, code: &TokenStream<'_>) -> impl Iterator<Item = Recurrence> {
        self.matches(code).into_iter().map(|found| self.recurrence(code, found))
    }

    /// The runs of tokens that are `was` and not `now`. None overlaps another.
    pub(super) fn matches(&self, code: &TokenStream<'_>) -> Vec<Range<usize>> {
        let mut matches: Vec<Range<usize>> = Vec::new();
        for found in self.shape.fits_in(code) {
            if matches.last().is_none_or(|last| last.end <= found.start)
                && self.is_indented_as_was(code, found.start)
                && self.is_whole(code, &found)
                && !self.is_fixed(code, found.start)
            {
                matches.push(found);
            }
        }
        matches
    }

    fn is_indented_as_was(&self, code: &TokenStream<'_>, start: usize) -> bool {
        if !self.is_about_indentation {
            return true;
        }
        let firsts = self.was.lines().into_iter().map(|line| line.start);
        let firsts = firsts
            .filter(|index| self.essential.contains(index) && code.starts_line(start + index));
        let indents: Vec<_> =
            firsts.map(|index| (self.was.indent(index), code.indent(start + index))).collect();
        indents.iter().all(|a| indents.iter().all(|b| a.0.cmp(&b.0) == a.1.cmp(&b.1)))
    }

    /// Code that goes on where `was` ends may be another fix, if going on is what the fix did, or
    /// if the last variable is only the start of something else.
    fn is_whole(&self, code: &TokenStream<'_>, found: &Range<usize>) -> bool {
        let is_cut_short =
            self.shape.slots.last().is_some_and(|slot| slot.freedom == Freedom::Variable);
        let ends = match (code.spelling(found.end - 1), code.spelling(found.end)) {
            (b"{" | b":" | b"(", _) | (_, b"" | b";" | b"," | b")" | b"]" | b"}") => true,
            (_, next) => next != b"." && code.starts_line(found.end),
        };
        let starts = code.starts_line(found.start)
            || matches!(code.spelling(found.start - 1), b"{" | b";" | b":");
        if self.is_within_now() { starts && ends } else { ends || !is_cut_short }
    }

    fn is_fixed(&self, code: &TokenStream<'_>, start: usize) -> bool {
        self.within_now.iter().filter_map(|within| start.checked_sub(within.start)).any(|start| {
            let fixed = CodeShape::new(&self.now.list[..end_without_separator(&self.now)]);
            fixed.fit(code, start).is_some()
        })
    }

    fn recurrence(&self, code: &TokenStream<'_>, found: Range<usize>) -> Recurrence {
        let with_target = found.start.checked_sub(self.essential.start).and_then(|start| {
            CodeShape::new(&self.was.list[..self.essential.end]).fit(code, start)
        });
        let bindings =
            with_target.or_else(|| self.shape.fit(code, found.start)).unwrap_or_default();
        let (old, new) = self.changed_tokens();
        let in_code = |index: usize| {
            let index = index.clamp(self.essential.start, self.essential.end - 1);
            &code.list[found.start + index - self.essential.start].span
        };
        let place = in_code(old.start).start..in_code(old.end - 1).end;
        // Whatever the code does with the value here, it would do with the fixed one too.
        let keeps_target = new.start < self.essential.start && self.essential.start < new.end;
        let (lead, new) = if keeps_target {
            let line = lines_around(code.text, &place).start;
            (code.text[line..place.start].trim_ascii_start(), self.essential.start..new.end)
        } else {
            (&[][..], new)
        };
        let replacement = [lead, &self.renamed(new, code, &bindings)].concat();
        Recurrence { place, replacement: dedent(&replacement.to_str_lossy()) }
    }

    /// The whole lines of each side that differ. What was only added comes with its neighbours.
    fn changed_tokens(&self) -> (Range<usize>, Range<usize>) {
        let (old, new) = (self.was.lines(), self.now.lines());
        let is_same = |(a, b): &(&Range<usize>, &Range<usize>)| {
            hashes(&self.was.list[(*a).clone()]).eq(hashes(&self.now.list[(*b).clone()]))
        };
        let mut head = old.iter().zip(&new).take_while(is_same).count();
        let mut tail =
            old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(is_same).count();
        if self.is_about_indentation {
            (head, tail) = (0, 0);
        } else if head + tail == old.len() {
            (head, tail) = (head.saturating_sub(1), tail.saturating_sub(1));
        }
        let tokens = |lines: &[Range<usize>]| match &lines[head..lines.len() - tail] {
            [] => 0..0,
            kept => kept[0].start..kept[kept.len() - 1].end,
        };
        (tokens(&old), tokens(&new))
    }

    /// The lines of `now` that have these tokens, as they would be written in `code`.
    fn renamed(
        &self,
        tokens: Range<usize>,
        code: &TokenStream<'_>,
        bindings: &Bindings,
    ) -> Vec<u8> {
        let (text, start) = (self.now.text, tokens.start);
        let tokens = &self.now.list[tokens];
        let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else {
            return Vec::new();
        };
        let lines = lines_around(text, &(first.span.start..last.span.end));
        let mut copied = if self.now.starts_line(start) { lines.start } else { first.span.start };
        let mut renamed = Vec::new();
        let is_variable =
            |token: &&Token| matches!(token.kind, TokenKind::Variable | TokenKind::Receiver);
        for token in tokens.iter().filter(is_variable) {
            if let Some((_, here)) = bindings.iter().find(|(name, _)| *name == token.hash) {
                renamed.extend([&text[copied..token.span.start], code.spelling(*here)].concat());
                copied = token.span.end;
            }
        }
        renamed.extend(&text[copied..lines.end]);
        renamed
    }
}

/// Whether a last comma counts depends on what comes next.
fn end_without_separator(code: &TokenStream<'_>) -> usize {
    let len = code.list.len();
    len - usize::from(len > 0 && code.spelling(len - 1) == b",")
}

fn hashes(tokens: &[Token]) -> impl Iterator<Item = u64> {
    tokens.iter().map(|token| token.hash)
}

fn refusal(cause: &str, hint: &str) -> Error {
    Error::new(Code::InvalidLesson, cause).hint(hint)
}
