//! Secrets that a name gives away: a setting, a variable, a long flag, a header.

use std::ops::Range;

use super::placeholder::{is_among, words};
use super::value::{PlacedValue, Position, Purpose, QUOTING, after, offset};
use super::{CueReader, Giveaway, Secret};

/// The words that make a name a secret's. A sentence can give one away with these alone.
const PASSWORDS: &str = "password passwd passphrase secret";
const SHORT_FOR_PASSWORD: &str = "pass pwd pw psk";
const TOKENS: &str = "token credential credentials auth sonar.login";
const OTHERS: &str = "key sig signature";

/// A key is a secret after one of these.
const SECRET_KEYS: &str = "api secret access private signing encryption master license account app \
    auth client deploy admin subscription service";
/// A token is none after one of these.
const PUBLIC_TOKENS: &str = "csrf xsrf page next continuation cancel cancellation sync";
/// A name that goes on with one of these is of something else: `password_file`.
const ATTRIBUTES: &str = "file path dir name id ids url uri endpoint type len length size count \
    hash algorithm field header prefix stdin env ref arn version format regex pattern policy \
    error exception";

const LONGEST_NAME: usize = 64;

pub(super) fn cues() -> impl Iterator<Item = (&'static str, CueReader)> {
    let names = [PASSWORDS, SHORT_FOR_PASSWORD, TOKENS, OTHERS].into_iter();
    let others: [(&str, CueReader); 10] = [
        ("authorization", authorization),
        ("bearer ", bearer),
        ("cookie", cookies),
        ("identified ", in_sql),
        ("login(", last_argument),
        ("getconnection(", last_argument),
        ("auth(", last_argument),
        ("auth=(", last_argument),
        ("credential(", last_argument),
        ("credentials(", last_argument),
    ];
    names.flat_map(|list| list.split(' ')).map(|name| (name, named as CueReader)).chain(others)
}

/// Whether the name that goes on at `at` has `=` or `:` after it. `test passed` has not.
pub(super) fn is_assigned(text: &str, at: usize) -> bool {
    let mut rest = text.as_bytes()[at..].iter().take(LONGEST_NAME);
    let next = rest.find(|byte| !is_in_name(char::from(**byte)) && !b"\"'\\] \t".contains(byte));
    matches!(next, Some(b':' | b'='))
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '_'
}

/// A name around a cue: `DB_`, `PASSWORD`, `_PROD`.
struct Label<'a> {
    whole: &'a str,
    lead: &'a str,
    cue: &'a str,
    tail: &'a str,
}

impl<'a> Label<'a> {
    /// `None` if the cue is only the start of a word, as in `keyword` and `PASSED`.
    fn around(text: &'a str, at: Range<usize>) -> Option<Self> {
        let (bytes, cue) = (text.as_bytes(), &text[at.clone()]);
        let next = bytes.get(at.end).copied().unwrap_or(b' ');
        if next.is_ascii_lowercase() || (next.is_ascii_uppercase() && is_upper_case(cue)) {
            return None;
        }
        let belongs = |byte: &&u8| is_in_name(char::from(**byte));
        let lead = bytes[..at.start].iter().rev().take(LONGEST_NAME).take_while(belongs).count();
        let tail = bytes[at.end..].iter().take(LONGEST_NAME).take_while(belongs).count();
        Some(Self {
            whole: &text[at.start - lead..at.end + tail],
            lead: text[at.start - lead..at.start].trim_matches(['-', '_']),
            cue,
            tail: text[at.end..at.end + tail].trim_start_matches(|c: char| !c.is_alphabetic()),
        })
    }

    fn is_flag(&self) -> bool {
        self.whole.starts_with('-')
    }

    fn follows(&self, list: &str) -> bool {
        let ends_with = |word: &str| {
            let start = self.lead.len().checked_sub(word.len());
            start.is_some_and(|start| self.lead[start..].eq_ignore_ascii_case(word))
        };
        list.split(' ').any(ends_with)
    }

    fn purpose(&self, text: &str) -> Option<Purpose> {
        let is_variable = is_upper_case(self.whole);
        let own = if is_among(self.cue, PASSWORDS) {
            Purpose::Password
        } else if is_among(self.cue, SHORT_FOR_PASSWORD) {
            let is_clear =
                (is_variable && !self.lead.is_empty()) || self.follows("db store require");
            if is_clear && !self.follows("by") { Purpose::Password } else { Purpose::Token }
        } else if is_among(self.cue, TOKENS) {
            if self.follows(PUBLIC_TOKENS) { Purpose::Unclear } else { Purpose::Token }
        } else if self.cue.eq_ignore_ascii_case("key") {
            if self.follows(SECRET_KEYS) { Purpose::Token } else { Purpose::Unclear }
        } else {
            let is_in_query = text[..offset(text, self.whole)].ends_with(['?', '&']);
            is_in_query.then_some(Purpose::Token)?
        };
        if self.tail.is_empty() || is_among(self.tail, "string value") {
            Some(own)
        } else if words(self.tail).any(|word| is_among(word, ATTRIBUTES)) {
            None
        } else {
            Some(own.min(if is_variable { Purpose::Token } else { Purpose::Unclear }))
        }
    }
}

fn is_upper_case(name: &str) -> bool {
    !name.contains(|c: char| c.is_ascii_lowercase())
}

fn named(text: &str, cue: Range<usize>) -> Vec<Secret> {
    let secret = || {
        let label = Label::around(text, cue)?;
        let purpose = label.purpose(text)?;
        let rest = after(text, offset(text, label.whole) + label.whole.len());
        // A test runner prints `PASS: name`, and a program `key: name`.
        if (label.whole == "PASS" || label.whole.eq_ignore_ascii_case("key"))
            && !rest.starts_with('=')
        {
            return None;
        }
        let in_field = value_field(rest).and_then(|rest| given(text, &label, purpose, rest));
        in_field.or_else(|| given(text, &label, purpose, rest))
    };
    secret().into_iter().collect()
}

/// What follows the field `value`, where a name is itself data: `name: PASSWORD, value: …`.
fn value_field(rest: &str) -> Option<&str> {
    let field = rest.trim_start_matches(|c: char| c.is_whitespace() || "\"'\\,{-".contains(c));
    let after_field = field.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    is_among(&field[..field.len() - after_field.len()], "value ParameterValue default")
        .then_some(after_field)
}

/// The secret that `rest` gives to the label before it.
fn given(text: &str, label: &Label<'_>, purpose: Purpose, rest: &str) -> Option<Secret> {
    let unquoted = rest.trim_start_matches(QUOTING).trim_start_matches([']', '`', '*']);
    let next = unquoted.trim_start_matches([' ', '\t']);
    let value = |rest: &str| PlacedValue::starting(text, rest.trim_start_matches([' ', '\t']));
    let quoted = |rest: &str| Some(value(rest)).filter(PlacedValue::is_quoted);
    let behind = |signs: &[&str]| signs.iter().find_map(|sign| next.strip_prefix(sign));

    if behind(&["==", "::"]).is_some() {
        None
    } else if let Some(rest) = behind(&[":=", "=>", ":-"]) {
        value(rest).judge(purpose, Position::Code)
    } else if let Some(rest) = unquoted.strip_prefix('=').filter(|it| !it.starts_with(' ')) {
        let is_literal = is_upper_case(label.whole) || label.is_flag();
        let value = value(rest);
        let position =
            if is_literal || value.is_quoted() { Position::Literal } else { Position::Argument };
        value.judge(purpose, position)
    } else if let Some(rest) = behind(&["="]) {
        // With a space only after the sign, a shell sets the variable to nothing.
        (next.len() < unquoted.len()).then(|| value(rest).judge(purpose, Position::Code))?
    } else if let Some(rest) = behind(&[":"]) {
        after_colon(text, rest).judge(purpose, Position::Code)
    } else if let Some(content) = unquoted.strip_prefix('>') {
        let (content, _) = content.split_once('<').filter(|(_, tag)| tag.starts_with('/'))?;
        PlacedValue::exactly(text, content.trim()).judge(purpose, Position::Argument)
    } else if let Some(rest) = behind(&["||", "??", "or "]) {
        quoted(rest)?.judge(purpose, Position::Literal)
    } else if let Some(rest) = unquoted.strip_prefix('(') {
        let is_setter = label.lead.is_empty()
            || label.lead.starts_with("set")
            || label.lead.starts_with("with");
        quoted(rest).filter(|_| is_setter)?.judge(purpose, Position::Argument)
    } else if let Some(rest) = next.strip_prefix(',').filter(|_| rest.starts_with(QUOTING)) {
        // This may as well be a list of names.
        let purpose = if label.is_flag() { purpose } else { purpose.min(Purpose::Token) };
        quoted(rest)?.judge(purpose, Position::Argument)
    } else if next.len() == unquoted.len() {
        None
    } else if label.is_flag() {
        value(next).judge(purpose, Position::Argument)
    } else {
        let is_word = label.lead.is_empty() || purpose == Purpose::Unclear;
        let position = if is_word { Position::Prose } else { Position::Code };
        let value = value(behind(&["is ", "| "]).unwrap_or(next));
        let position = if value.is_quoted() && !is_word { Position::Argument } else { position };
        value.judge(purpose, position)
    }
}

/// The value after `name:`, past a type, or on the next line.
fn after_colon<'a>(text: &'a str, rest: &str) -> PlacedValue<'a> {
    let rest = rest.trim_start_matches("**").trim_start_matches([' ', '\t']);
    let untyped = rest.trim_start_matches(|c: char| is_in_name(c) || "&[]<>".contains(c));
    let typed = untyped.strip_prefix(" = ").map(|rest| PlacedValue::starting(text, rest));
    let below =
        rest.trim_start_matches(['|', '>', '-', '\r']).strip_prefix('\n').map(str::trim_start);
    // Anything more on that line makes it a key of its own, or a statement.
    let below = below
        .filter(|below| below.lines().next().is_some_and(|it| !it.trim_end().contains([' ', ':'])));
    typed
        .filter(PlacedValue::is_quoted)
        .unwrap_or_else(|| PlacedValue::starting(text, below.unwrap_or(rest)))
}

/// The value of the header that ends at `at`, as HTTP, JSON or code writes it.
fn header_value(text: &str, at: usize) -> Option<&str> {
    let rest = after(text, at).trim_start_matches(QUOTING).strip_prefix(':')?;
    rest.trim_start_matches(' ').trim_start_matches(QUOTING).lines().next()
}

fn authorization(text: &str, cue: Range<usize>) -> Vec<Secret> {
    let secret = header_value(text, cue.end).and_then(|value| {
        let after_scheme = value.trim_start_matches(char::is_alphabetic).strip_prefix(' ');
        PlacedValue::starting(text, after_scheme.unwrap_or(value))
            .judge(Purpose::Token, Position::Code)
    });
    secret.into_iter().collect()
}

fn bearer(text: &str, cue: Range<usize>) -> Vec<Secret> {
    let value = PlacedValue::starting(text, &text[cue.end..]);
    value.judge(Purpose::Token, Position::Code).into_iter().collect()
}

/// Any cookie could be a session's, but only one that looks like a token is taken for one.
fn cookies(text: &str, cue: Range<usize>) -> Vec<Secret> {
    let Some(all) = header_value(text, cue.end).filter(|it| it.contains('=')) else {
        return Vec::new();
    };
    let range = PlacedValue::exactly(text, all.trim_end()).range();
    let values = all.split(';').filter_map(|cookie| cookie.trim_start().split_once('='));
    let values =
        values.filter(|(name, _)| !name.contains(' ') && !is_among(name, "domain path expires"));
    let tokens = values.filter_map(|(_, value)| {
        PlacedValue::starting(text, value.trim_start_matches(' '))
            .judge(Purpose::Token, Position::Code)
    });
    tokens
        .chain([Secret { range, kind: "cookie".to_owned(), giveaway: Giveaway::Doubtful }])
        .collect()
}

/// `IDENTIFIED BY '…'`, perhaps with a plugin's name in between.
fn in_sql(text: &str, cue: Range<usize>) -> Vec<Secret> {
    let mut words = after(text, cue.end).split(' ').take(4);
    let value = words.find(|word| word.eq_ignore_ascii_case("by")).and_then(|_| words.next());
    let value =
        value.map(|value| PlacedValue::starting(text, value)).filter(PlacedValue::is_quoted);
    value.and_then(|value| value.judge(Purpose::Password, Position::Argument)).into_iter().collect()
}

/// The password of a call that takes it last, after a user's name: `login("me", "…")`.
fn last_argument(text: &str, cue: Range<usize>) -> Vec<Secret> {
    let secret = || {
        let (arguments, _) = after(text, cue.end).split_once(')')?;
        let value = PlacedValue::starting(text, arguments.rsplit_once(',')?.1.trim_start());
        value.is_quoted().then(|| value.judge(Purpose::Password, Position::Argument))?
    };
    secret().into_iter().collect()
}
