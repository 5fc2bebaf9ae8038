//! Reasons not to publish a text: secrets, and characters that a reviewer cannot see.

use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{Giveaway, find};
use crate::error::Result;

/// Written on a line, this says that what looks like a secret there is not one.
pub const NOT_A_SECRET: &str = "not-a-secret";

static UNSEEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[\p{Default_Ignorable_Code_Point}\p{Cc}--[\t\r\n]]+").expect("a valid pattern")
});

/// A reason not to publish a text. It displays without the secret.
#[derive(Clone, PartialEq, Eq)]
pub struct Hazard {
    pub line: usize,
    pub kind: HazardKind,
    pub found: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HazardKind {
    Secret(String, Giveaway),
    Invisible(char),
}

/// The hazards in a text as it is written, by line.
pub fn as_written(text: &str) -> Result<Vec<Hazard>> {
    let text = &text[crate::text::bom_length(text)..];
    let breaks: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let excused: Vec<bool> = text.split('\n').map(|line| line.contains(NOT_A_SECRET)).collect();
    let hazard = |range: Range<usize>, kind| Hazard {
        line: 1 + breaks.partition_point(|at| *at < range.start),
        kind,
        found: text[range].to_owned(),
    };
    let secrets = find(text)?
        .into_iter()
        .map(|secret| hazard(secret.range, HazardKind::Secret(secret.kind, secret.giveaway)))
        .filter(|hazard| !excused[hazard.line - 1]);
    // Most texts are plain ASCII, and need not wait for the pattern to compile.
    let is_plain = text.bytes().all(|byte| byte.is_ascii_graphic() || b" \t\r\n".contains(&byte));
    let unseen = (!is_plain).then(|| UNSEEN.find_iter(text)).into_iter().flatten();
    let unseen = unseen.filter(|run| !is_spelling(text, run.range())).filter_map(|run| {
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

impl Hazard {
    pub fn is_secret(&self) -> bool {
        matches!(self.kind, HazardKind::Secret(..))
    }

    /// Whether only its place gives it away. Version 0.1 published those.
    pub fn is_by_place(&self) -> bool {
        matches!(self.kind, HazardKind::Secret(_, Giveaway::Place))
    }

    /// Whether the two are the same characters, wherever they stand.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.found == other.found
    }
}

/// As it displays: a derived one would print the secret.
impl fmt::Debug for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            HazardKind::Secret(kind, _) => {
                write!(f, "what looks like a secret ({})", kind.replace('_', " "))
            }
            HazardKind::Invisible(c) => {
                write!(f, "an invisible or direction-changing character (U+{:04X})", u32::from(*c))
            }
        }
    }
}
