//! Splits code into tokens, without its layout and comments, and guesses which are variables.
//!
//! A few lines cut from a file must give the tokens that they give in place. No parser can promise
//! that, so each line is read by itself: the inside of a string that spans lines counts as code.
//! Only comments reach from one line to the next.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::ops::Range;

use bstr::ByteSlice;

use super::dialect::{Dialect, Habit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A bracket, a quote or a separator.
    Punctuation,
    /// One character of an operator.
    Operator,
    Keyword,
    /// A number, or the text of a string.
    Literal,
    /// The name of a member, a type, a constant or an import: the same wherever it is used.
    Global,
    Variable,
    /// The `a` of `a.b`: a variable, or a module.
    Receiver,
    /// The `a` of `a()`, `f(a=1)` or `{a: 1}`: seldom a variable.
    Label,
    /// The name in a function's definition.
    Defined,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: TokenKind,
    /// Equal for tokens that say the same.
    pub hash: u64,
    /// In bytes.
    pub span: Range<usize>,
    /// From 0.
    pub line: u32,
    pub is_in_import: bool,
}

/// A text, and its tokens.
pub struct TokenStream<'t> {
    pub text: &'t [u8],
    pub list: Vec<Token>,
    variables: OnceCell<HashSet<u64>>,
}

impl<'t> TokenStream<'t> {
    pub fn new(dialect: &Dialect, text: &'t [u8]) -> Self {
        let mut lexer = Lexer {
            dialect,
            text,
            at: 0,
            line: 0,
            list: Vec::new(),
            triple: None,
            has_closer: true,
        };
        lexer.run();
        let mut tokens = Self { text, list: lexer.list, variables: OnceCell::new() };
        if dialect.has_variables() {
            tokens.tell_names_apart(dialect);
            tokens.mark_imports(dialect);
        }
        tokens
    }

    /// What the token at `index` says; nothing, past the end.
    pub fn spelling(&self, index: usize) -> &'t [u8] {
        self.list.get(index).map_or(&[], |token| &self.text[token.span.clone()])
    }

    /// Whether a name is anywhere used as only a variable can be.
    pub fn has_variable(&self, hash: u64) -> bool {
        let plain = self.list.iter().filter(|token| token.kind == TokenKind::Variable);
        self.variables.get_or_init(|| plain.map(|token| token.hash).collect()).contains(&hash)
    }

    pub fn starts_line(&self, index: usize) -> bool {
        index == 0 || self.list[index - 1].line != self.list[index].line
    }

    /// The tokens of each line that has any.
    pub fn lines(&self) -> Vec<Range<usize>> {
        let mut end = 0;
        let line = |tokens: &[Token]| {
            end += tokens.len();
            end - tokens.len()..end
        };
        self.list.chunk_by(|a, b| a.line == b.line).map(line).collect()
    }

    /// How far the line of the token at `index` is indented, in bytes.
    pub fn indent(&self, index: usize) -> usize {
        let before = &self.text[..self.list[index].span.start];
        let line = &before[before.rfind_byte(b'\n').map_or(0, |at| at + 1)..];
        line.len() - line.trim_ascii_start().len()
    }

    fn tell_names_apart(&mut self, dialect: &Dialect) {
        for index in 0..self.list.len() {
            if self.list[index].kind == TokenKind::Global {
                self.list[index].kind = self.kind_of_name(index, dialect);
            }
        }
    }

    fn kind_of_name(&self, index: usize, dialect: &Dialect) -> TokenKind {
        let span = &self.list[index].span;
        let previous = index.checked_sub(1).map_or(&[][..], |index| self.spelling(index));
        let before = index.checked_sub(1).map_or(0, |index| self.list[index].span.end);
        let after = self.list.get(index + 1).map_or(self.text.len(), |next| next.span.start);
        let is_followed_at_once = after == span.end;
        let (before, after) = (&self.text[..before], &self.text[after..]);
        let is_listed = matches!(previous, b"" | b"(" | b"{" | b",");
        match (before, after) {
            ([.., b'.', b'.'], _) => {}
            ([.., b'.' | b'@'] | [.., b':', b':'] | [.., b'-', b'>'], _) => {
                return TokenKind::Global;
            }
            _ => {}
        }
        if dialect.is_keyword(self.spelling(index)) {
            return TokenKind::Keyword;
        }
        match after {
            _ if matches!(previous, b"def" | b"fn" | b"func" | b"fun" | b"function") => {
                TokenKind::Defined
            }
            _ if self.text[span.start].is_ascii_uppercase() => TokenKind::Global,
            [b':', b':', ..] | [b'!', b'(' | b'[' | b'{', ..] => TokenKind::Global,
            // The `f` of `f"…"`.
            [b'"' | b'\'', ..] if is_followed_at_once => TokenKind::Keyword,
            [b'.', b'.', ..] | [b':' | b'=', b'=', ..] | [b'=', b'>', ..] => TokenKind::Variable,
            [b'.', ..] => TokenKind::Receiver,
            [b'(', ..] if self.list[index + 1].line == self.list[index].line => TokenKind::Label,
            [b':', ..] if is_listed => TokenKind::Label,
            [b'=', ..] if is_listed && (is_followed_at_once || previous == b"(") => {
                TokenKind::Label
            }
            _ => TokenKind::Variable,
        }
    }

    /// What a text imports is none of its variables.
    fn mark_imports(&mut self, dialect: &Dialect) {
        let mut imported = HashSet::new();
        let mut depth = 0_usize;
        for line in self.lines() {
            if depth == 0 && !self.opens_import(line.clone()) {
                continue;
            }
            for index in line {
                let spelling = self.spelling(index);
                let token = &mut self.list[index];
                token.is_in_import = true;
                match (token.kind, spelling) {
                    (_, b"(" | b"{") => depth += 1,
                    (_, b")" | b"}") => depth = depth.saturating_sub(1),
                    (TokenKind::Variable, _) => imported.extend([token.hash]),
                    (TokenKind::Literal, path) if dialect.has(Habit::QuotedImports) => {
                        imported.extend(path.rsplit_str("/").next().map(hash));
                    }
                    _ => {}
                }
            }
        }
        for token in &mut self.list {
            let is_name = matches!(token.kind, TokenKind::Variable | TokenKind::Receiver);
            if is_name && (token.is_in_import || imported.contains(&token.hash)) {
                token.kind = TokenKind::Global;
            }
        }
    }

    fn opens_import(&self, line: Range<usize>) -> bool {
        let has = |word: &[u8]| line.clone().any(|index| self.spelling(index) == word);
        let is_keyword = self.list[line.start].kind == TokenKind::Keyword;
        match (self.spelling(line.start), self.spelling(line.start + 1)) {
            (b"import" | b"use" | b"require", _) => is_keyword,
            (b"using", _) => is_keyword && !has(b"("),
            (b"pub", b"use") | (b"#", b"include") => true,
            (b"from", _) => has(b"import"),
            (b"const" | b"var" | b"let", _) => has(b"require"),
            _ => false,
        }
    }
}

struct Lexer<'a> {
    dialect: &'a Dialect,
    text: &'a [u8],
    at: usize,
    line: u32,
    list: Vec<Token>,
    /// The triple quotes that are open.
    triple: Option<&'a [u8]>,
    /// False once a comment's end was looked for in vain, so that it is not looked for again.
    has_closer: bool,
}

impl Lexer<'_> {
    fn run(&mut self) {
        self.at = if self.text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        let mut line_end = 0;
        while let Some(&byte) = self.text.get(self.at) {
            if line_end <= self.at {
                let rest = &self.text[self.at..];
                line_end = self.at + rest.find_byte(b'\n').unwrap_or(rest.len());
            }
            if byte.is_ascii_whitespace() {
                self.line += u32::from(byte == b'\n');
                self.at += 1;
            } else if is_in_word(byte) {
                self.word(line_end);
            } else if let Some(end) = self.comment_end(line_end) {
                self.line += self.text[self.at..end].find_iter("\n").count() as u32;
                self.at = end;
            } else if matches!(byte, b'"' | b'\'' | b'`') {
                self.quoted(line_end);
            } else {
                self.sign(line_end);
            }
        }
    }

    fn comment_end(&mut self, line_end: usize) -> Option<usize> {
        let rest = &self.text[self.at..];
        let previous = self.at.checked_sub(1).map_or(b'\n', |at| self.text[at]);
        let opens = |opener: &str| rest.starts_with(opener.as_bytes());
        // As in `https://host` and `${#list}`.
        let is_glued = if opens("#") { b"${".contains(&previous) } else { previous == b':' };
        if !is_glued && self.dialect.line_comments.iter().any(|opener| opens(opener)) {
            return Some(line_end);
        }
        let (opener, closer) = match self.dialect.block_comment {
            // Not the `/*` of `src/*.js`.
            Some((opener, closer))
                if opens(opener) && !is_in_word(previous) && previous != b'*' =>
            {
                (opener.as_bytes(), closer.as_bytes())
            }
            _ if self.is_docstring() => (&rest[..3], &rest[..3]),
            _ => return None,
        };
        let len = self.has_closer.then(|| rest[opener.len()..].find(closer)).flatten();
        self.has_closer = len.is_some();
        Some(self.at + opener.len() + len? + closer.len())
    }

    fn is_docstring(&self) -> bool {
        let stands_alone = |last: &Token| {
            last.line != self.line && !b"([{,=+%".contains(&self.text[last.span.start])
        };
        self.dialect.has(Habit::Docstrings)
            && self.triple.is_none()
            && is_triple(&self.text[self.at..])
            && self.list.last().is_none_or(stands_alone)
    }

    fn word(&mut self, limit: usize) {
        let rest = &self.text[self.at..limit];
        let len = rest.iter().position(|byte| !is_in_word(*byte)).unwrap_or(rest.len());
        let kind = if rest[0].is_ascii_digit() { TokenKind::Literal } else { TokenKind::Global };
        self.take(kind, len);
    }

    fn sign(&mut self, limit: usize) {
        match &self.text[self.at..limit] {
            [b';', ..] if self.dialect.has(Habit::OptionalSemicolons) => self.at += 1,
            [b'\\'] | [b'\\', b'\r'] => self.at += 1,
            [b'\\', escaped, ..] if escaped.is_ascii_graphic() => self.take(TokenKind::Operator, 2),
            [closer @ (b')' | b']' | b'}'), ..] => {
                // A formatter adds and removes these commas, but never that of `(a,)`.
                let is_tuple = *closer == b')' && self.text[..self.at].ends_with(b",");
                self.list.pop_if(|last| &self.text[last.span.clone()] == b"," && !is_tuple);
                self.take(TokenKind::Punctuation, 1);
            }
            [b'(' | b'[' | b'{' | b',' | b';' | b':' | b'.' | b'$', ..] => {
                self.take(TokenKind::Punctuation, 1);
            }
            _ => self.take(TokenKind::Operator, 1),
        }
    }

    fn quoted(&mut self, line_end: usize) {
        let rest = &self.text[self.at..line_end];
        if self.dialect.has(Habit::Docstrings) && is_triple(rest) {
            self.triple = match self.triple {
                Some(open) => Some(open).filter(|open| !rest.starts_with(open)),
                None => Some(&rest[..3]),
            };
            return self.quote(3);
        }
        let is_lifetime = self.dialect.has(Habit::Lifetimes)
            && matches!(rest, [b'\'', first, second, ..] if first.is_ascii_alphabetic() && *second != b'\'');
        let end = closing_quote(rest).filter(|_| !is_lifetime).map(|len| self.at + len);
        self.quote(1);
        if let Some(end) = end {
            while self.at < end {
                self.inside_string(end);
            }
            self.quote(1);
        }
    }

    /// Takes a string's text up to the next `{name…}`, and then that, as code.
    fn inside_string(&mut self, end: usize) {
        let rest = &self.text[self.at..end];
        let opens = |pair: &[u8]| pair[0] == b'{' && is_in_word(pair[1]);
        let start = rest.windows(2).position(opens).unwrap_or(rest.len());
        let Some(len) = rest[start..].find_byte(b'}') else { return self.literal(rest.len()) };
        let code_end = self.at + start + len + 1;
        if start > 0 {
            self.literal(start);
        }
        while self.at < code_end {
            match self.text[self.at] {
                b' ' => self.at += 1,
                b'"' | b'\'' => self.quote(1),
                byte if is_in_word(byte) => self.word(code_end),
                _ => self.sign(code_end),
            }
        }
    }

    fn literal(&mut self, len: usize) {
        let text = &self.text[self.at..self.at + len];
        // Which quotes need a backslash depends on those around the string.
        let needless = |at: usize| matches!(text[at..], [b'\\', b'"' | b'\'', ..]);
        let hash = hash((0..len).filter(|at| !needless(*at)).map(|at| &text[at]));
        self.push(TokenKind::Literal, len, hash);
    }

    fn quote(&mut self, len: usize) {
        let is_either = self.dialect.has(Habit::EitherQuote) && self.text[self.at] == b'\'';
        let quote = if is_either { b'"' } else { self.text[self.at] };
        self.push(TokenKind::Punctuation, len, hash(&[quote]));
    }

    fn take(&mut self, kind: TokenKind, len: usize) {
        self.push(kind, len, hash(&self.text[self.at..self.at + len]));
    }

    fn push(&mut self, kind: TokenKind, len: usize, hash: u64) {
        let span = self.at..self.at + len;
        self.at += len;
        self.list.push(Token { kind, hash, span, line: self.line, is_in_import: false });
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn is_triple(text: &[u8]) -> bool {
    text.starts_with(b"\"\"\"") || text.starts_with(b"'''")
}

/// Where in `line` the quote that it starts with is closed.
fn closing_quote(line: &[u8]) -> Option<usize> {
    let mut at = 1;
    while *line.get(at)? != line[0] {
        at += if line[at] == b'\\' { 2 } else { 1 };
    }
    Some(at)
}

/// FNV-1a, which is the quickest on words this short.
fn hash<'a>(bytes: impl IntoIterator<Item = &'a u8>) -> u64 {
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, step)
}
