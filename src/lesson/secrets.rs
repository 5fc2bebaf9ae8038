//! What must not be shared: secrets, and characters that a reviewer cannot see.

use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use redact_secret::{BuiltInRegistry, DefaultPolicy, SecretScanError};
use regex::Regex;
use serde_json::Value;

use super::{Document, LessonId};
use crate::error::{Code, Context, Result};

/// Written on a line, this says that what looks like a secret there is not one.
pub const NOT_A_SECRET: &str = "not-a-secret";

static DETECTORS: LazyLock<Result<BuiltInRegistry, SecretScanError>> =
    LazyLock::new(BuiltInRegistry::with_built_in);

static UNSEEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[\p{Default_Ignorable_Code_Point}\p{Cc}--[\t\r\n]]+").expect("a valid pattern")
});

/// Something that looks like a credential.
pub struct Secret {
    /// In bytes.
    pub range: Range<usize>,
    /// Such as `github_token`.
    pub kind: String,
}

/// A reason not to publish a text. It displays without the secret.
#[derive(Clone, PartialEq, Eq)]
pub struct Hazard {
    pub line: usize,
    pub kind: HazardKind,
    found: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HazardKind {
    Secret(String),
    Invisible(char),
}

/// Every secret in `text`, weak matches too, in order and without overlaps.
pub fn find(text: &str) -> Result<Vec<Secret>> {
    let failed = "cannot look for secrets";
    let detectors = DETECTORS.as_ref().context(Code::Unsupported, failed)?;
    let findings = detectors.scan(text, &DefaultPolicy).context(Code::TooLarge, failed)?;
    let secret = |finding: &redact_secret::Finding| Secret {
        range: finding.range().start()..finding.range().end(),
        kind: finding.type_name().to_owned(),
    };
    Ok(findings.iter().map(secret).collect())
}

/// The hazards in a file, by line. In a lesson, those that YAML's escapes hide are found too.
pub fn hazards(text: &str) -> Result<Vec<Hazard>> {
    let mut found = as_written(text)?;
    if let Ok(document) = Document::parse(LessonId::default(), text.as_bytes()) {
        for (key, value) in document.keys() {
            let line = document.line_of(&key).unwrap_or(1);
            for string in strings_in(&value).into_iter().filter(|string| !text.contains(string)) {
                let hidden = as_written(string)?.into_iter().filter(|it| !text.contains(&it.found));
                found.extend(hidden.map(|hazard| Hazard { line, ..hazard }));
            }
        }
    }
    found.sort_by_key(|hazard| hazard.line);
    found.dedup_by(|a, b| a.line == b.line && a.kind == b.kind && !a.is_secret());
    Ok(found)
}

fn as_written(text: &str) -> Result<Vec<Hazard>> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let breaks: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let excused: Vec<bool> = text.split('\n').map(|line| line.contains(NOT_A_SECRET)).collect();
    let hazard = |range: Range<usize>, kind| Hazard {
        line: 1 + breaks.partition_point(|at| *at < range.start),
        kind,
        found: text[range].to_owned(),
    };
    let secrets = find(text)?
        .into_iter()
        .map(|secret| hazard(secret.range, HazardKind::Secret(secret.kind)))
        .filter(|hazard| !excused[hazard.line - 1]);
    let unseen =
        UNSEEN.find_iter(text).filter(|run| !is_spelling(text, run.range())).filter_map(|run| {
            Some(hazard(run.range(), HazardKind::Invisible(run.as_str().chars().next()?)))
        });
    Ok(secrets.chain(unseen).collect())
}

/// Emoji, and scripts such as Persian and Hindi, are spelled with joiners and selectors.
fn is_spelling(text: &str, run: Range<usize>) -> bool {
    let is_foreign = |c: Option<char>| c.is_some_and(|c| !c.is_ascii());
    let (before, after) = (text[..run.start].chars().next_back(), text[run.end..].chars().next());
    let is_keycap = after == Some('\u{20e3}');
    match &text[run] {
        "\u{fe0e}" | "\u{fe0f}" => is_foreign(before) || is_keycap,
        "\u{200c}" | "\u{200d}" | "\u{fe0f}\u{200d}" => is_foreign(before) && is_foreign(after),
        _ => false,
    }
}

fn strings_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(string) => vec![string],
        Value::Array(items) => items.iter().flat_map(strings_in).collect(),
        Value::Object(keys) => keys.values().flat_map(strings_in).collect(),
        Value::Null | Value::Bool(_) | Value::Number(_) => Vec::new(),
    }
}

impl Hazard {
    pub fn is_secret(&self) -> bool {
        matches!(self.kind, HazardKind::Secret(_))
    }

    /// Whether the two are the same characters, wherever they stand.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.found == other.found
    }
}

impl fmt::Display for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            HazardKind::Secret(kind) => {
                write!(f, "what looks like a secret ({})", kind.replace('_', " "))
            }
            HazardKind::Invisible(c) => {
                write!(f, "an invisible or direction-changing character (U+{:04X})", u32::from(*c))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(text: &str) -> Vec<String> {
        hazards(text).unwrap().iter().map(|hazard| format!("{}: {hazard}", hazard.line)).collect()
    }

    fn token() -> String {
        ["ghp", "_", &"a1B2c3D4e5F6".repeat(3)].concat()
    }

    #[test]
    fn a_secret_is_named_by_line_and_kind_but_not_repeated() {
        let found = named(&format!("first\r\nuse {} here\r\n", token()));
        assert_eq!(found, ["2: what looks like a secret (github token)"]);
    }

    #[test]
    fn the_marker_excuses_a_secret_on_its_own_line_and_nothing_else() {
        let token = token();
        let found = named(&format!("{token} {NOT_A_SECRET}\n{token}\n\u{200b} {NOT_A_SECRET}"));
        assert_eq!(found.iter().map(|line| &line[..1]).collect::<Vec<_>>(), ["2", "3"]);
    }

    #[test]
    fn characters_that_hide_or_reorder_text_are_found() {
        for c in ['\u{202e}', '\u{2066}', '\u{200b}', '\u{200d}', '\u{feff}', '\u{e0041}', '\x1b'] {
            assert_eq!(named(&format!("a{c}b")).len(), 1, "{c:?}");
        }
        assert_eq!(named("❤\u{fe0f}\u{fe01}\u{fe02}").len(), 1);
    }

    #[test]
    fn emoji_other_scripts_and_a_leading_byte_order_mark_pass() {
        let text = "\u{feff}⚠\u{fe0f} 👩\u{200d}💻 ❤\u{fe0f}\u{200d}🔥 \
                    1\u{fe0f}\u{20e3} می\u{200c}شود\t\r\n";
        assert_eq!(named(text), [""; 0]);
    }

    #[test]
    fn yaml_escapes_hide_nothing() {
        let escaped = token().replacen('_', "\\x5f", 1);
        let found =
            named(&format!("---\ntype: rule\ntitle: \"a\\u202eb\"\nfix: \"{escaped}\"\n---\n"));
        assert_eq!(found.len(), 2, "{found:?}");
        assert!(found[0].starts_with("3: an invisible") && found[1].starts_with("4: what looks"));
    }
}
