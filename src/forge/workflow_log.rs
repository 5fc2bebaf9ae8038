//! A workflow's log, in which the runner takes some lines for commands.

use std::borrow::Cow;
use std::fmt::Write as _;

use crate::text::inert;

/// The runner cuts a message here.
const MAX_MESSAGE_CHARS: usize = 4096;

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum AnnotationLevel {
    Error,
    Warning,
}

/// Whether what we print is read by a GitHub runner.
pub fn is_watched() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// One annotation, as a line.
pub fn annotation(level: AnnotationLevel, properties: &[(&str, String)], message: &str) -> String {
    let mut line = format!("::{level}");
    for (index, (name, value)) in properties.iter().enumerate() {
        let value = escape(value).replace(':', "%3A").replace(',', "%2C");
        // Writing to a string cannot fail.
        let _ = write!(line, "{}{name}={value}", if index == 0 { ' ' } else { ',' });
    }
    let message: String = message.chars().take(MAX_MESSAGE_CHARS).collect();
    format!("{line}::{}\n", escape(&message))
}

/// The text with whatever the runner would obey spelled out as an escape: `::` after any
/// indent, and the older `##[` anywhere. JSON stays JSON, and means the same.
pub fn without_commands(text: &str) -> Cow<'_, str> {
    let opens_command = |line: &str| line.trim_start().starts_with("::");
    if !text.contains("##[") && !text.lines().any(opens_command) {
        return text.into();
    }
    let defuse = |line: &str| {
        let line = line.replace("##[", "#\\u0023[");
        if opens_command(&line) { line.replacen("::", ":\\u003a", 1) } else { line }
    };
    text.split_inclusive('\n').map(defuse).collect()
}

fn escape(text: &str) -> String {
    inert(text).replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_path_or_message_can_end_an_annotation_or_add_a_property() {
        let line = annotation(
            AnnotationLevel::Error,
            &[("file", "a,line=1::b".into())],
            "100%0A\n::notice::x",
        );
        assert_eq!(line, "::error file=a%2Cline=1%3A%3Ab::100%250A%0A::notice::x\n");
    }

    #[test]
    fn commands_are_defused_and_paths_in_code_are_left_alone() {
        let text = "std::fs\n \u{a0}::add-mask::x\na ###[error]b\n";
        let defused = "std::fs\n \u{a0}:\\u003aadd-mask::x\na ##\\u0023[error]b\n";
        assert_eq!(without_commands(text), defused);

        let json = without_commands(r###""##[group]""###);
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), "##[group]");
    }
}
