//! Finds secrets that only their label gives away: `--password hunter2`, `mysql -phunter2`, a
//! cookie.

use std::ops::Range;

/// After one of these, any value is secret.
const PASSWORDS: [&str; 6] = ["password", "passwd", "passphrase", "_pass", "_pwd", "secret"];
/// These also name things in code and in parsers' errors, so the value must have a digit.
const TOKENS: [&str; 6] = ["token", "apikey", "_key", "-key", "credentials", "auth"];

/// Looking no further than this from a label keeps the time linear in the text.
const LONGEST_VALUE: usize = 1024;

/// Whether the cue at `cue` could be followed by a credential. `test passed` and `keyword` cannot.
pub(super) fn may_lead_to_value(text: &str, cue: Range<usize>) -> bool {
    let name = text[cue.clone()].to_ascii_lowercase();
    let mut rest = text.as_bytes()[cue.end..].iter().copied();
    match name.as_str() {
        "://" => rest
            .take_while(|byte| !byte.is_ascii_whitespace())
            .take(2048)
            .any(|byte| matches!(byte, b'@' | b'?')),
        "bearer" | "curl" | "mysql" | "sig=" => true,
        _ => {
            let is_in_name =
                |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
            let before = text.as_bytes()[..cue.start]
                .iter()
                .rev()
                .take(64)
                .take_while(|byte| is_in_name(byte))
                .last();
            let names_password = ["word", "wd", "phrase"].iter().any(|ending| {
                text[cue.end..]
                    .get(..ending.len())
                    .is_some_and(|next| next.eq_ignore_ascii_case(ending))
            });
            let next = rest
                .by_ref()
                .take(128)
                .find(|byte| !is_in_name(byte) && !b"\"'\\] \t".contains(byte));
            let is_sshpass = text[..cue.start].ends_with("ssh");
            before == Some(&b'-')
                || names_password
                || is_sshpass
                || matches!(next, Some(b':' | b'=' | b'>'))
        }
    }
}

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let lower = text.to_ascii_lowercase();
    let mut found = Vec::new();
    for label in PASSWORDS.into_iter().chain(TOKENS) {
        let values =
            lower.match_indices(label).filter_map(|(at, _)| value_of(&lower, at..at + label.len()));
        let has_digit =
            |value: &Range<usize>| lower[value.clone()].contains(|c: char| c.is_ascii_digit());
        found.extend(
            values.filter(|value| {
                PASSWORDS.contains(&label) || (value.len() >= 8 && has_digit(value))
            }),
        );
    }
    found.extend(
        text.match_indices("://").filter_map(|(at, _)| password_in_address(text, at + "://".len())),
    );
    let mut start = 0;
    for line in lower.split_inclusive('\n') {
        if let Some(at) = line.find("cookie: ").filter(|&at| line[at..].contains('=')) {
            found.push(start + at + "cookie: ".len()..start + line.trim_end().len());
        }
        // These take the password after `-p`; `-P` is a port.
        for (program, flag) in [("mysql", " -p"), ("sshpass", " -p "), ("sshpass", " -p")] {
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
    let authority = text[start..].split(|c: char| c == '/' || c.is_whitespace()).next()?;
    let (colon, at) = (authority.find(':')?, authority.rfind('@')?);
    (colon < at).then_some(start + colon + 1..start + at)
}

/// The value after `label=`, `"label": `, `--label ` or `label is `.
fn value_of(text: &str, label: Range<usize>) -> Option<Range<usize>> {
    let rest = text[label.end..].trim_start_matches(['"', '\'', '\\']);
    let name = text[text.floor_char_boundary(label.start.saturating_sub(64))..label.end]
        .rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_')
        .next()?;
    let (value, is_certain) = match rest.trim_start_matches(' ').strip_prefix([':', '=']) {
        Some(value) if value.starts_with([':', '=']) => return None,
        Some(value) => (
            value.trim_start(),
            rest.starts_with('=') || value.trim_start().starts_with(['"', '\'']),
        ),
        None if name.starts_with("--") => (rest.strip_prefix(' ')?, true),
        None => (rest.strip_prefix(" is ").or_else(|| rest.strip_prefix(' '))?, false),
    };
    let range = word_at(text, text.len() - value.len())?;
    let word = &text[range.clone()];
    // `password: str` is code, and `the password is wrong` is prose.
    let is_plausible =
        is_certain || (word.len() >= 6 && word.contains(|c: char| c.is_ascii_digit()));
    (is_plausible && !word.starts_with(['$', '<', '[', '{', '%', '-'])).then_some(range)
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
