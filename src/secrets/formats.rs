//! Secrets that their own shape gives away, such as a provider's token or a private key.

use std::ops::Range;
use std::sync::LazyLock;

use redact_secret::{BuiltInRegistry, DefaultPolicy, SecretScanError};

use super::placeholder::{is_blanked, is_placeholder, speaks_of_secrets};
use super::value::is_code;
use super::{Giveaway, Secret};
use crate::error::{Code, Context, Result};

static DETECTORS: LazyLock<Result<BuiltInRegistry, SecretScanError>> =
    LazyLock::new(BuiltInRegistry::with_built_in);

/// The library's kind for whatever is assigned to a name such as `password`.
const ASSIGNED: &str = "contextual_secret";
/// Its other kinds that go by the words before a value.
const OF_ANY_SHAPE: [&str; 3] =
    ["authorization_credential", "bearer_token", "connection_string_password"];

/// What the library of known formats finds in a `part` of `text`.
pub(super) fn known(text: &str, part: Range<usize>) -> Result<Vec<Secret>> {
    let failed = "cannot look for secrets";
    let detectors = DETECTORS.as_ref().context(Code::Unsupported, failed)?;
    let findings =
        detectors.scan(&text[part.clone()], &DefaultPolicy).context(Code::TooLarge, failed)?;
    let secret = |finding: &redact_secret::Finding| {
        let range = part.start + finding.range().start()..part.start + finding.range().end();
        let (kind, value) = (finding.type_name(), &text[range.clone()]);
        let has_any_shape = kind == ASSIGNED || OF_ANY_SHAPE.contains(&kind);
        let is_harmless = if has_any_shape { is_placeholder(value) } else { is_blanked(value) };
        if is_harmless || (kind == ASSIGNED && is_code(text, range.clone())) {
            return None;
        }
        let is_doubtful = has_any_shape && (value.len() < 3 || speaks_of_secrets(value));
        let giveaway = if is_doubtful { Giveaway::Doubtful } else { Giveaway::Format };
        Some(Secret { range, kind: kind.to_owned(), giveaway })
    };
    Ok(findings.iter().filter_map(secret).collect())
}

/// The runs of whole lines around `marks`.
pub(super) fn lines_at(text: &str, mut marks: Vec<usize>) -> Vec<Range<usize>> {
    marks.sort_unstable();
    let line_end =
        |from: usize| text[from..].find('\n').map_or(text.len(), |length| from + length + 1);
    let mut runs: Vec<Range<usize>> = Vec::new();
    for mark in marks {
        if runs.last().is_some_and(|run| run.contains(&mark)) {
            continue;
        }
        let start = text[..mark].rfind('\n').map_or(0, |at| at + 1);
        let mut end = line_end(mark);
        // The value may be on the next line.
        let mut line = &text[start..end];
        while end < text.len() && line.trim_end().ends_with([':', '=', '\\', '|', '>']) {
            let next = text.len() - text[end..].trim_start().len();
            end = line_end(next);
            line = &text[next..end];
        }
        match runs.last_mut() {
            Some(run) if run.end == start => run.end = end,
            Some(_) | None => runs.push(start..end),
        }
    }
    runs
}

/// A key's whole block, even if one of its ends was cut off.
pub(super) fn private_keys(text: &str) -> Vec<Secret> {
    let mut blocks = Vec::new();
    let (label, mut begun) = ("PRIVATE KEY", None);
    for at in memchr::memmem::find_iter(text.as_bytes(), label) {
        let is_armour =
            [" BLOCK-", "-"].iter().any(|next| text[at + label.len()..].starts_with(next));
        if !is_armour {
            continue;
        }
        let end = text.len()
            - text[at + label.len()..].trim_start_matches(" BLOCK").trim_start_matches('-').len();
        let armour = text[..at].trim_end_matches(|c: char| c.is_ascii_uppercase() || c == ' ');
        if !armour.ends_with("-----") {
            continue;
        }
        if text[armour.len()..].starts_with("BEGIN") {
            begun = begun.or(Some(armour.len() - 5));
        } else {
            let body = || {
                text[..armour.len() - 5]
                    .trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "+/=\n".contains(c))
                    .len()
            };
            blocks.push(begun.take().unwrap_or_else(body)..end);
        }
    }
    blocks.extend(begun.map(|start| start..text.len()));
    let secret = |range: Range<usize>| {
        // With no line of base64 near its start, the text only speaks of a key.
        let opening = &text.as_bytes()[range.start..range.end.min(range.start + 256)];
        let mut words =
            opening.split(|byte| !byte.is_ascii_alphanumeric() && !b"+/".contains(byte));
        let has_body = words.any(|word| word.len() >= 60);
        let giveaway = if has_body { Giveaway::Place } else { Giveaway::Doubtful };
        Secret { range, kind: "private_key".to_owned(), giveaway }
    };
    blocks.into_iter().map(secret).collect()
}
