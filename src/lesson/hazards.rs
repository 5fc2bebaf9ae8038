//! What a file of the ledger must not share, however its YAML spells it.

use serde_json::Value;

use super::{Document, LessonId};
use crate::error::Result;
use crate::secrets::{Hazard, NOT_A_SECRET, as_written};

/// The hazards in a file, by line. In a lesson, those that YAML's escapes hide are found too.
pub fn hazards(text: &str) -> Result<Vec<Hazard>> {
    let written = as_written(text)?;
    // The value may be in plain sight, and only its label be escaped or on another line.
    let is_dealt_with = |hazard: &Hazard| {
        let mut excused = text.lines().filter(|line| line.contains(NOT_A_SECRET));
        written.iter().any(|known| known.found.contains(&hazard.found))
            || excused.any(|line| line.contains(&hazard.found))
    };
    let mut found = written.clone();
    if let Ok(document) = Document::parse(LessonId::default(), text.as_bytes()) {
        for (key, value) in document.keys() {
            let line = document.line_of(&key).unwrap_or(1);
            for string in strings_in(&value).into_iter().filter(|string| !text.contains(string)) {
                let hidden = as_written(string)?.into_iter().filter(|it| !is_dealt_with(it));
                found.extend(hidden.map(|hazard| Hazard { line, ..hazard }));
            }
        }
    }
    found.sort_by_key(|hazard| hazard.line);
    found.dedup_by(|a, b| a.line == b.line && a.kind == b.kind && !a.is_secret());
    Ok(found)
}

fn strings_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(string) => vec![string],
        Value::Array(items) => items.iter().flat_map(strings_in).collect(),
        Value::Object(keys) => keys.values().flat_map(strings_in).collect(),
        Value::Null | Value::Bool(_) | Value::Number(_) => Vec::new(),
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
