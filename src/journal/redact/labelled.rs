//! Finds secrets that only their label gives away: `--password hunter2`, `mysql -phunter2`, a
//! cookie.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

/// How sure a label makes it that what follows is secret.
#[derive(Clone, Copy, PartialEq)]
enum Label {
    /// Any value is.
    Password,
    /// It also names things in code and in parsers' errors, so the value must have a digit.
    Token,
    /// It is also a common word, so the value must be assigned to it, and look like a token.
    Word,
}

/// These label a secret even in prose.
const PASSWORDS: [&str; 3] = ["password", "passwd", "passphrase"];
const IN_SQL: &str = "identified by ";
const IN_ADDRESS: &str = "://";

const LABELS: [(Label, &[&str]); 4] = [
    (Label::Password, &PASSWORDS),
    (Label::Password, &["_pass", "_pwd", "secret"]),
    (Label::Token, &["token", "apikey", "_key", "-key", "credentials", "auth"]),
    (Label::Word, &["key", "pass", "pwd"]),
];

/// Commands, and what stands before their password. To mysql, `-P` is a port.
const FLAGS: [(&str, &str); 5] = [
    ("mysql", " -p"),
    ("sshpass", " -p "),
    ("sshpass", " -p"),
    (" login ", " -p "),
    ("redis-cli", " -a "),
];

/// Looking no further than this from a label keeps the time linear in the text.
const LONGEST_VALUE: usize = 1024;

/// Whether a credential could follow a cue, given the text before it and after it.
type Leads = fn(&[u8], &[u8]) -> bool;

/// Where a credential that is neither long nor random could be. Only such lines go to the
/// detectors of known patterns, which are ten times slower than all the rest.
pub(super) fn cues(text: &str) -> impl Iterator<Item = usize> {
    static CUES: LazyLock<(AhoCorasick, Vec<Leads>)> = LazyLock::new(|| {
        let always = PASSWORDS.into_iter().chain(FLAGS.map(|(program, _)| program));
        let always = always.chain([IN_SQL, "bearer", "curl", "sig="]);
        let names = LABELS.into_iter().flat_map(|(_, labels)| labels.iter().copied());
        let (words, leads): (Vec<&str>, Vec<Leads>) = always
            .map(|word| (word, (|_, _| true) as Leads))
            .chain(names.chain(["credential", "cookie"]).map(|name| (name, is_given as Leads)))
            .chain([(IN_ADDRESS, has_user_or_query as Leads)])
            .unzip();
        let mut builder = AhoCorasick::builder();
        builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA));
        (builder.build(words).expect("a few short words"), leads)
    });
    let ((words, leads), text) = (&*CUES, text.as_bytes());
    let found = words.find_overlapping_iter(text);
    found
        .filter(|it| leads[it.pattern()](&text[..it.start()], &text[it.end()..]))
        .map(|it| it.start())
}

/// Whether a name is a flag, or is assigned to. `test passed` and `keyword` are neither.
fn is_given(before: &[u8], after: &[u8]) -> bool {
    let is_in_name = |byte: &&u8| is_in_name(char::from(**byte));
    let next = after.iter().take(128).find(|it| !is_in_name(it) && !b"\"'\\] \t".contains(it));
    before.iter().rev().take(64).take_while(is_in_name).last() == Some(&b'-')
        || matches!(next, Some(b':' | b'=' | b'>'))
}

fn has_user_or_query(_: &[u8], address: &[u8]) -> bool {
    let address = address.iter().take_while(|byte| !byte.is_ascii_whitespace());
    address.take(2048).any(|byte| matches!(byte, b'@' | b'?'))
}

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let lower = text.to_ascii_lowercase();
    let mut found = Vec::new();
    for (kind, labels) in LABELS {
        for (at, label) in labels.iter().flat_map(|label| lower.match_indices(label)) {
            found.extend(secret_after(&lower, at..at + label.len(), kind));
        }
    }
    let in_sql = lower.match_indices(IN_SQL).map(|(at, words)| at + words.len());
    let quoted = in_sql.filter(|&at| lower[at..].starts_with(['"', '\'']));
    found.extend(quoted.filter_map(|at| word_at(text, at)));
    found.extend(
        text.match_indices(IN_ADDRESS)
            .filter_map(|(at, it)| password_in_address(text, at + it.len())),
    );
    let mut start = 0;
    for line in lower.split_inclusive('\n') {
        for header in ["cookie: ", "cookie\": ", "cookie': "] {
            if let Some(at) = line.find(header).filter(|&at| line[at..].contains('=')) {
                found.push(start + at + header.len()..start + line.trim_end().len());
            }
        }
        for (program, flag) in FLAGS {
            let Some(from) = line.find(program).map(|at| start + at) else { continue };
            let flags = text[from..start + line.len()].match_indices(flag);
            found.extend(flags.filter_map(|(at, _)| word_at(text, from + at + flag.len())));
        }
        start += line.len();
    }
    found
}

/// The password in `user:password@host`, which starts at `start`, whatever the scheme.
fn password_in_address(text: &str, start: usize) -> Option<Range<usize>> {
    let address = nearby(text, start).split(char::is_whitespace).next()?;
    let (user, rest) = address.split_once(':').filter(|(user, _)| !user.contains('/'))?;
    let (before_path, _) = rest.split_once('/').unwrap_or((rest, ""));
    // A password may have a slash in it, but digits before a slash are a port.
    let is_port = before_path.bytes().all(|byte| byte.is_ascii_digit());
    let length = before_path.rfind('@').or_else(|| rest.find('@').filter(|_| !is_port))?;
    let start = start + user.len() + 1;
    Some(start..start + length)
}

/// The secret that a name with `label` in it leads to. More may follow in the name, as in
/// `PASSWORD2` and `API_KEY_PROD`; but then it may as well be `password_file` or `token_count`.
fn secret_after(text: &str, label: Range<usize>, kind: Label) -> Option<Range<usize>> {
    let mut rest = nearby(text, label.end).trim_start_matches(|c: char| c.is_ascii_digit());
    let goes_on = rest.starts_with(['_', '-']);
    if goes_on {
        rest = rest.trim_start_matches(is_in_name);
    }
    let end = label.end + nearby(text, label.end).len() - rest.len();
    if kind == Label::Word && !rest.starts_with('=') {
        return None;
    }
    let range = value_of(text, label.start..end)?;
    let value = &text[range.clone()];
    let has_digit = value.len() >= 8 && value.contains(|c: char| c.is_ascii_digit());
    let is_secret = match kind {
        Label::Password if !goes_on => true,
        Label::Token if !goes_on => has_digit,
        Label::Password | Label::Token | Label::Word => {
            let is_place = value.starts_with(['/', '.', '~']) || value.contains("://");
            let is_assigned = !rest.starts_with(' ') || rest.trim_start().starts_with('=');
            has_digit && value.contains(char::is_alphabetic) && is_assigned && !is_place
        }
    };
    is_secret.then_some(range)
}

/// The value after `name=`, `"name": `, `'name' => `, `name: Type = `, `<name>`, `--name ` or
/// `name is `.
fn value_of(text: &str, label: Range<usize>) -> Option<Range<usize>> {
    let rest = text[label.end..].trim_start_matches(['"', '\'', '\\']);
    let before = &text[text.floor_char_boundary(label.start.saturating_sub(64))..label.start];
    let name = &text[label.start - before.len() + before.trim_end_matches(is_in_name).len()..];
    let is_quoted = |value: &str| value.starts_with(['"', '\'']);
    let (value, is_certain) = match rest.trim_start_matches(' ').strip_prefix([':', '=']) {
        Some(value) if value.starts_with([':', '=']) => return None,
        Some(value) => {
            let value = value.trim_start_matches('>').trim_start();
            let typed = value.trim_start_matches(is_in_name).strip_prefix(" = ");
            let value = typed.filter(|value| is_quoted(value)).unwrap_or(value);
            (value, rest.starts_with('=') || is_quoted(value))
        }
        None if text[label.end..].starts_with('>') => {
            let content = nearby(text, label.end + 1).split_once("</")?.0;
            let is_element = content.len() >= 3 && !content.contains(['<', '$', '\n']);
            return is_element.then(|| label.end + 1..label.end + 1 + content.len());
        }
        None if name.starts_with("--") => (rest.strip_prefix(' ')?, true),
        None => (rest.strip_prefix(" is ").or_else(|| rest.strip_prefix(' '))?, false),
    };
    let range = word_at(text, text.len() - value.len())?;
    let word = &text[range.clone()];
    // `password: str` is code, and `the password is wrong` is prose.
    let is_plausible =
        is_certain || (word.len() >= 6 && word.contains(|c: char| c.is_ascii_digit()));
    let is_variable = word.starts_with("${") || (word.starts_with('$') && !value.starts_with('\''));
    (is_plausible && !is_variable && !word.starts_with(['<', '[', '{', '%', '-'])).then_some(range)
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-' || c == '_'
}

fn nearby(text: &str, start: usize) -> &str {
    &text[start..text.floor_char_boundary(start + LONGEST_VALUE)]
}

/// The quoted string or bare word that starts at `start`.
fn word_at(text: &str, start: usize) -> Option<Range<usize>> {
    let text = &text[..text.floor_char_boundary(start + LONGEST_VALUE)];
    let rest = text[start..].trim_start_matches('\\');
    let (word, length) = match rest.chars().next()? {
        quote @ ('"' | '\'') => (&rest[1..], rest[1..].find([quote, '\n'])),
        _ => (rest, rest.find(|c: char| c.is_whitespace() || "\"'`".contains(c))),
    };
    let start = text.len() - word.len();
    let length = length.unwrap_or(word.len());
    (length >= 3).then_some(start..start + length)
}
