//! Reading YAML within limits, and spelling values so that they read back the same.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// Longer lists are written one item to a line, which reviews and merges better.
const WIDTH: usize = 100;

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, serde_saphyr::Error> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! { max_nodes: 20_000, max_events: 60_000, max_depth: 32, max_aliases: 100 },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: 20_000 },
        strict_booleans: true,
        // Or an unquoted `!src/gen` would be a tag on nothing, and its exclusion lost.
        reject_unsupported_tags: true,
        leading_zero_numbers_as_strings: true,
        with_snippet: false,
    };
    serde_saphyr::from_str_with_options(text, options)
}

/// `key: value` as whole lines, the nested ones indented by two spaces.
pub fn entry(key: &str, value: &Value) -> String {
    let key = scalar(key, false);
    let one_line = format!("{key}: {}\n", inline(value, false));
    let needs_lines =
        |item: &Value| item.is_object() || item.as_str().is_some_and(|text| text.contains('\n'));
    let nested: String = match value {
        Value::Object(keys) if !keys.is_empty() => to_yaml(keys),
        Value::Array(items)
            if one_line.chars().count() > WIDTH || items.iter().any(needs_lines) =>
        {
            items.iter().map(item).collect()
        }
        _ => return literal_block(value).map_or(one_line, |block| format!("{key}: {block}")),
    };
    format!("{key}:\n{}", indented(&nested, "  "))
}

/// One item of a block list, as whole lines.
pub fn item(value: &Value) -> String {
    match value {
        Value::Object(keys) if !keys.is_empty() => {
            indented(&to_yaml(keys), "  ").replacen(' ', "-", 1)
        }
        _ => format!("- {}", literal_block(value).unwrap_or_else(|| inline(value, false) + "\n")),
    }
}

/// A mapping, as whole lines.
pub fn to_yaml(keys: &Map<String, Value>) -> String {
    keys.iter().map(|(key, value)| entry(key, value)).collect()
}

/// Text of several lines as `|` and those lines, if it reads back the same from that.
fn literal_block(value: &Value) -> Option<String> {
    let text = value.as_str().filter(|text| text.contains('\n'))?;
    let (lines, chomp) = text.strip_suffix('\n').map_or((text, "-"), |lines| (lines, ""));
    let indent = if text.starts_with(char::is_whitespace) { "2" } else { "" };
    let block = format!("|{indent}{chomp}\n{}\n", indented(lines, "  "));
    let is_plain = !text.contains(|c| needs_escape(c) && !matches!(c, '\n' | '\t'))
        && lines.split('\n').all(|line| line.is_empty() || !line.trim().is_empty());
    let reads_back = || parse::<[String; 1]>(&format!("- {block}")).is_ok_and(|[it]| it == text);
    (is_plain && !text.trim().is_empty() && reads_back()).then_some(block)
}

pub fn indented(text: &str, indent: &str) -> String {
    let indent_of = |line: &str| if line.trim().is_empty() { "" } else { indent };
    text.split_inclusive('\n').flat_map(|line| [indent_of(line), line]).collect()
}

fn inline(value: &Value, in_brackets: bool) -> String {
    match value {
        Value::String(text) => scalar(text, in_brackets),
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(|item| inline(item, true)).collect::<Vec<_>>().join(", ")
        ),
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::Object(_) => value.to_string(),
    }
}

/// `text` bare if even a parser that takes `no` for false reads it back unchanged, else quoted.
fn scalar(text: &str, in_brackets: bool) -> String {
    let list = if in_brackets { format!("[{text}]") } else { format!("- {text}") };
    let is_bare = text.starts_with(|c: char| !"&*!|>[{\"'".contains(c))
        && !text.contains(needs_escape)
        && serde_saphyr::from_str::<Vec<Value>>(&list).is_ok_and(|read| read == [text]);
    if is_bare {
        return text.to_owned();
    }
    // A JSON string is a YAML one, but for the characters that only YAML wants escaped.
    let mut quoted = String::new();
    for c in Value::from(text).to_string().chars() {
        if needs_escape(c) {
            quoted.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            quoted.push(c);
        }
    }
    quoted
}

fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}
