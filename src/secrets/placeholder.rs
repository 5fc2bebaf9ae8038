//! Tells what stands in for a secret from the secret itself.

/// One of these among a value's words asks the reader to put a secret there.
const REQUESTS: &str = "your here example placeholder changeme changeit replace replaceme redacted \
    dummy fake sample todo xxx yyy";

/// What examples, defaults and types are made of.
const STOCK_WORDS: &str = "password passwd passphrase pass pwd secret token key api access auth \
    credentials client private session bearer user username name my your the some a an new old \
    change me it this here value test testing foo bar baz abc def xyz admin root guest postgres \
    mysql redis db dev local default example sample dummy fake none null nil undefined true false \
    yes no not set empty required optional string str text bytes hidden masked redacted invalid \
    wrong bad valid correct";

/// A value that starts so says where the secret is kept.
const REFERENCES: [&str; 9] =
    ["env:", "file:", "fd:", "op://", "vault:", "arn:", "secrets.", "var.", "ENC["];

/// Whether `value` is a variable, a template's gap, a request to the reader, or a stock word.
pub(super) fn is_placeholder(value: &str) -> bool {
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let is_enclosed = [('<', '>'), ('[', ']'), ('{', '}'), ('(', ')'), ('%', '%')].iter().any(
        |&(open, close)| value.starts_with(open) && (!has_digit || value[1..].contains(close)),
    );
    let is_variable = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_uppercase())
            && name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
    };
    is_enclosed
        || is_blanked(value)
        || ["${", "$(", "{{", "#{", "{}", "%s", "...", "…", "***"]
            .iter()
            .any(|gap| value.contains(gap))
        || REFERENCES.iter().any(|start| value.starts_with(start))
        || value.strip_prefix('$').is_some_and(is_variable)
        || (is_variable(value) && value.contains('_') && is_name(value))
        || words(value).any(|word| is_among(word, REQUESTS))
        || (!has_digit && is_made_of_stock_words(value))
}

/// Whether a token's own characters were crossed out, or it is a provider's documented example.
pub(super) fn is_blanked(token: &str) -> bool {
    ["xxxxxx", "XXXXXX", "EXAMPLE"].iter().any(|blank| token.contains(blank))
}

/// Whether `value` reads as an example or a name, though someone could have it for a password:
/// `secret123`, `db-credentials`, `supersecret`.
pub(super) fn is_example(value: &str) -> bool {
    let mut numbers = value.split(|c: char| !c.is_ascii_digit());
    let only_counts = numbers.all(|number| number.len() < 2 || "01234567890".contains(number));
    let lower = value.to_ascii_lowercase();
    let is_algorithm =
        "sha md5 aes rsa utf base64 base32 argon2 pbkdf2 pkcs x509 ed25519 oauth rfc"
            .split(' ')
            .any(|name| lower.starts_with(name) && (lower.len() <= name.len() + 4));
    is_name(value)
        || speaks_of_secrets(value)
        || is_algorithm
        || (only_counts && is_made_of_stock_words(value))
}

/// Whether it is only words, and one of them says what it is: `expired-token`.
pub(super) fn speaks_of_secrets(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    !value.contains(|c: char| c.is_ascii_digit())
        && ["pass", "secret", "token", "key", "test"].iter().any(|word| lower.contains(word))
}

/// Several words in one letter case, each with at most a short number at its end.
fn is_name(value: &str) -> bool {
    let is_word = |word: &str| {
        let letters = word.trim_end_matches(|c: char| c.is_ascii_digit());
        word.len() - letters.len() <= 3
            && (letters.bytes().all(|byte| byte.is_ascii_lowercase())
                || letters.bytes().all(|byte| byte.is_ascii_uppercase()))
    };
    let separators = ['_', '-', '.', '/', ':'];
    value.contains(separators) && value.split(separators).all(is_word)
}

/// Whether its letters spell nothing but stock words, as those of `mypassword` do.
fn is_made_of_stock_words(value: &str) -> bool {
    let spells = |word: &str| {
        let mut is_reached = vec![false; word.len() + 1];
        is_reached[0] = true;
        for at in 0..word.len() {
            if is_reached[at] {
                let next = STOCK_WORDS.split(' ').filter(|stock| word[at..].starts_with(stock));
                next.for_each(|stock| is_reached[at + stock.len()] = true);
            }
        }
        is_reached[word.len()]
    };
    value.is_ascii() && value.to_ascii_lowercase().split(|c: char| !c.is_alphabetic()).all(spells)
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
}

/// Whether `word` is in a `list` of words with spaces between them, in any letter case.
pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}
