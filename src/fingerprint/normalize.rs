//! Takes out of an error message whatever changes from one run to the next.

use std::borrow::Cow;

/// Text as a terminal would leave it: no colour codes, no `\r`, no other control characters.
pub fn plain(text: &str) -> Cow<'_, str> {
    let is_control = |byte: u8| (byte < b' ' && byte != b'\n' && byte != b'\t') || byte == 0x7f;
    // No early exit, so that the loop is vectorized.
    if !text.bytes().fold(false, |found, byte| found | is_control(byte)) {
        return Cow::Borrowed(text);
    }
    let unstyled = anstream::adapter::strip_str(text).to_string();
    let lines = unstyled.split('\n').map(|line| line.trim_end_matches('\r').replace('\r', "\n"));
    let mut plain = lines.collect::<Vec<_>>().join("\n");
    plain.retain(|c| !u8::try_from(c).is_ok_and(is_control));
    Cow::Owned(plain)
}

/// A message with `#` for each number, address and id, and no folders in its paths.
///
/// Names stay, since a missing `requests` and a missing `yaml` are different errors.
pub fn without_variables(message: &str) -> String {
    let is_word = |c: char| c.is_alphanumeric() || "_-./\\~@".contains(c);
    let mut stable = String::with_capacity(message.len());
    let mut rest = message.trim();
    while let Some(first) = rest.chars().next() {
        let length = if is_word(first) {
            let word = rest.split(|c| !is_word(c)).next().unwrap_or(rest);
            let is_drive = word.len() == 1 && rest[1..].starts_with(":\\");
            if is_drive {
                2
            } else {
                push_word(&mut stable, word);
                word.len()
            }
        } else {
            match first {
                '‘' | '’' | '`' | '"' | '“' | '”' => stable.push('\''),
                _ if first.is_whitespace() && stable.ends_with(' ') => {}
                _ if first.is_whitespace() => stable.push(' '),
                _ => stable.push(first),
            }
            first.len_utf8()
        };
        rest = &rest[length..];
    }
    stable
}

fn push_word(stable: &mut String, word: &str) {
    let last = word.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or(word);
    // `@scope/name` and `net/http` are names, not paths.
    let is_path =
        word.starts_with(['/', '\\', '.', '~']) || last.trim_end_matches('.').contains('.');
    let word = if is_path && !last.is_empty() { last } else { word };
    for piece in word.split_inclusive(['-', '.', '/']) {
        let stem = piece.trim_end_matches(['-', '.', '/']);
        if !is_variable(stem) || is_status(stable, stem) {
            stable.push_str(piece);
            continue;
        }
        // `1.2.3`, a date and a UUID are each one value.
        let joined = stable.strip_suffix(['-', '.']).filter(|before| before.ends_with('#'));
        match joined.map(str::len) {
            Some(length) => stable.truncate(length),
            None => stable.push('#'),
        }
        stable.push_str(&piece[stem.len()..]);
    }
    if let Some(length) =
        stable.strip_suffix("-#").filter(|before| before.ends_with(' ')).map(str::len)
    {
        stable.replace_range(length.., "#");
    }
}

/// A 401 is another error than a 503.
fn is_status(before: &str, number: &str) -> bool {
    let label =
        before.trim_end_matches([' ', ':', '=']).rsplit(|c: char| !c.is_alphabetic()).next();
    let is_label = |name: &&str| label.is_some_and(|label| label.eq_ignore_ascii_case(name));
    number.len() <= 3 && ["status", "code", "errno", "http"].iter().any(is_label)
}

fn is_variable(word: &str) -> bool {
    let is_hex = word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let has_digit = word.bytes().any(|byte| byte.is_ascii_digit());
    // Four hex digits are a UUID's group; five may be a code such as E0425.
    let is_id =
        is_hex && (word.len() >= 7 || (word.len() == 4 && !word.starts_with(char::is_uppercase)));
    let is_temporary = word.starts_with("tmp") && word.len() >= 9;
    word.starts_with(|c: char| c.is_ascii_digit()) || (is_id && has_digit) || is_temporary
}

/// A class for a message that has no code: its first few words that are not names.
pub(super) fn opening_words(message: &str) -> String {
    // These say how bad it is, and these where it is; neither says what it is.
    const SEVERITIES: [&str; 4] = ["error", "fatal", "fatal error", "npm error"];
    const PLACES: [&str; 5] = ["before", "after", "here", "in", "at"];
    let unquoted = message.split('\'').step_by(2).collect::<String>().to_lowercase();
    let words_of = |clause: &str| {
        let words = clause.split_whitespace().filter(|word| word.chars().all(char::is_alphabetic));
        words.take_while(|word| !PLACES.contains(word)).take(4).collect::<Vec<_>>().join(" ")
    };
    let mut classes = unquoted.split([':', ';', '(']).map(words_of);
    let telling = classes.find(|class| !class.is_empty() && !SEVERITIES.contains(&class.as_str()));
    telling.unwrap_or_else(|| "error".to_owned())
}

/// The part of a path that is the same in every checkout.
pub(super) fn file_name(path: &str) -> &str {
    let mut starts = path.rmatch_indices(['/', '\\']).map(|(at, _)| at + 1);
    let name = &path[starts.next().unwrap_or(0)..];
    match name {
        "mod.rs" | "__init__.py" => &path[starts.next().unwrap_or(0)..],
        _ => name,
    }
}
