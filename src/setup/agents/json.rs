//! Adding to and removing from a JSON file that people edit. Adding only inserts, in the file's
//! own style, and removing takes the same bytes out again. jsonc-parser's `cst` cannot do that: it
//! spreads a one-line object over several lines, and drops blank lines.

use std::ops::Range;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, ParseOptions, ParseResult, parse_to_ast};
use serde::Serialize;
use serde_json::ser::PrettyFormatter;
use serde_json::{Value, json};

use crate::error::{Code, Context, Error, Result};

/// An object, with comments and trailing commas allowed. Its places are named by JSON pointers.
pub struct Json {
    text: String,
    value: Value,
}

/// An object or an array, as ranges of the text.
struct Container {
    /// Between its brackets.
    inside: Range<usize>,
    items: Vec<Item>,
}

struct Item {
    /// Its key, or its index.
    name: String,
    range: Range<usize>,
    comma: Option<usize>,
}

impl Json {
    pub fn parse(text: String) -> Result<Self> {
        match syntax(&text)?.value.map(Value::from) {
            Some(value) if value.is_object() => Ok(Self { text, value }),
            _ => Err(Error::new(Code::InvalidInput, "it does not hold a JSON object")),
        }
    }

    pub fn into_text(self) -> String {
        self.text
    }

    pub fn get(&self, pointer: &str) -> Option<&Value> {
        self.value.pointer(pointer)
    }

    /// Adds a key that is not there, and the objects above it.
    pub fn add(&mut self, pointer: &str, value: Value) -> Result<()> {
        let (parent, key) = split(pointer);
        match self.get(parent) {
            None => self.add(parent, json!({ key: value })),
            Some(Value::Object(_)) => self.insert(parent, Some(key), &value),
            Some(_) => Err(is_not(parent, "an object")),
        }
    }

    /// Adds an element to an array, which need not be there.
    pub fn push(&mut self, pointer: &str, value: Value) -> Result<()> {
        match self.get(pointer) {
            None => self.add(pointer, json!([value])),
            Some(Value::Array(_)) => self.insert(pointer, None, &value),
            Some(_) => Err(is_not(pointer, "a list")),
        }
    }

    /// Removes a key or an element. Comments around it stay.
    pub fn remove(&mut self, pointer: &str) -> Result<()> {
        let (parent, name) = split(pointer);
        let Container { inside, items } = self.container(parent)?;
        let Some(at) = items.iter().rposition(|item| item.name == name) else {
            return Ok(());
        };
        let Item { range, comma, .. } = &items[at];
        let rest = &self.text[comma.map_or(range.end, |comma| comma + 1)..];
        // A line break that ends a comment must stay, unless another follows.
        let start = match self.text[..range.start].trim_end().len() {
            start if starts_a_line(rest) || !self.text[start..range.start].contains('\n') => start,
            _ => range.start,
        };
        let comma = comma.or_else(|| items[..at].last()?.comma);
        let mut cuts: Vec<_> = comma.map(|comma| comma..comma + 1).into_iter().collect();
        cuts.push(start..range.end);
        cuts.sort_by_key(|cut| cut.start);

        let mut left = self.text[inside.clone()].to_owned();
        for cut in cuts.into_iter().rev() {
            left.replace_range(cut.start - inside.start..cut.end - inside.start, "");
        }
        let mut text = self.text.clone();
        text.replace_range(inside, if left.trim().is_empty() { "" } else { &left });
        *self = Self::parse(text)?;
        Ok(())
    }

    fn insert(&mut self, pointer: &str, key: Option<&str>, value: &Value) -> Result<()> {
        let Container { inside, items } = self.container(pointer)?;
        let key = key.map(|key| format!("{}: ", Value::from(key))).unwrap_or_default();
        let between = &self.text[inside.clone()];
        let end = inside.start + between.trim_end().len();
        let last = items.last();
        let comma = if last.is_some_and(|last| last.comma.is_some()) { "," } else { "" };

        let new = if last.is_some() && !self.text[end..inside.end].contains('\n') {
            format!(" {key}{value}{comma}")
        } else {
            let (newline, step) = (super::newline_of(&self.text), self.indent_step());
            let outer = format!("{newline}{}", self.indent_at(inside.start));
            let inner = match last {
                Some(last) => format!("{newline}{}", self.indent_at(last.range.start)),
                None => format!("{outer}{step}"),
            };
            let value = pretty(value, step)?.replace('\n', &inner);
            let closing = if between.contains('\n') { "" } else { &outer };
            format!("{inner}{key}{value}{comma}{closing}")
        };
        let mut text = self.text.clone();
        text.insert_str(end, &new);
        if let Some(last) = last.filter(|last| last.comma.is_none()) {
            text.insert(last.range.end, ',');
        }
        *self = Self::parse(text)?;
        Ok(())
    }

    fn container(&self, pointer: &str) -> Result<Container> {
        let ParseResult { value, tokens, .. } = syntax(&self.text)?;
        let tokens = tokens.unwrap_or_default();
        let found = pointer.split('/').skip(1).fold(value.as_ref(), |value, name| {
            let mut children = children(value?).into_iter();
            children.rfind(|(child, ..)| child == name).map(|(.., value)| value)
        });
        let found = found.ok_or_else(|| is_not(pointer, "there"))?;
        let item = |(name, range, _): (String, Range<usize>, _)| {
            let next = tokens.get(tokens.partition_point(|token| token.range.start < range.end));
            let comma = next.filter(|next| next.token == Token::Comma);
            Item { name, range, comma: comma.map(|comma| comma.range.start) }
        };
        Ok(Container {
            inside: found.start() + 1..found.end() - 1,
            items: children(found).into_iter().map(item).collect(),
        })
    }

    /// The white space that starts the line of `at`.
    fn indent_at(&self, at: usize) -> &str {
        indent_of(self.text[..at].rsplit('\n').next().unwrap_or_default())
    }

    fn indent_step(&self) -> &str {
        let keys = self.text.lines().filter(|line| line.trim_start().starts_with('"'));
        keys.map(indent_of).find(|indent| !indent.is_empty()).unwrap_or("  ")
    }
}

/// A pointer's parent, and its last name.
pub fn split(pointer: &str) -> (&str, &str) {
    pointer.rsplit_once('/').unwrap_or_default()
}

fn syntax(text: &str) -> Result<ParseResult<'_>> {
    // No agent reads these, so a file that needs them is broken, and its owner should hear so.
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    parse_to_ast(text, &CollectOptions { tokens: true, ..CollectOptions::default() }, &options)
        .context(Code::InvalidInput, "it is not valid JSON")
}

fn children<'v, 't>(value: &'v ast::Value<'t>) -> Vec<(String, Range<usize>, &'v ast::Value<'t>)> {
    let properties = value.as_object().into_iter().flat_map(|object| &object.properties);
    let elements = value.as_array().into_iter().flat_map(|array| array.elements.iter().enumerate());
    properties
        .map(|key| (key.name.as_str().to_owned(), key.start()..key.end(), &key.value))
        .chain(elements.map(|(index, item)| (index.to_string(), item.start()..item.end(), item)))
        .collect()
}

fn pretty(value: &Value, step: &str) -> Result<String> {
    let formatter = PrettyFormatter::with_indent(step.as_bytes());
    let mut writer = serde_json::Serializer::with_formatter(Vec::new(), formatter);
    value.serialize(&mut writer).context(Code::Io, "cannot write JSON")?;
    String::from_utf8(writer.into_inner()).context(Code::Io, "cannot write JSON")
}

fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn starts_a_line(text: &str) -> bool {
    text.trim_start_matches([' ', '\t', '\r']).starts_with('\n')
}

fn is_not(pointer: &str, what: &str) -> Error {
    let place = pointer.trim_start_matches('/').replace('/', ".");
    Error::new(Code::InvalidInput, format!("`{place}` is not {what}"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn with_stop_hook(text: &str) -> String {
        let mut json = Json::parse(text.into()).unwrap();
        json.push("/stop", json!({"a": 1})).unwrap();
        json.into_text()
    }

    #[test]
    fn what_is_added_follows_the_style_of_the_file() {
        assert_eq!(with_stop_hook(r#"{"stop":[0]}"#), r#"{"stop":[0, {"a":1}]}"#);
        assert_eq!(
            with_stop_hook("{\r\n\t\"x\": 1 // why\r\n}"),
            "{\r\n\t\"x\": 1, // why\r\n\t\"stop\": [\r\n\t\t{\r\n\t\t\t\"a\": 1\r\n\t\t}\r\n\t]\r\n}"
        );
    }

    #[test]
    fn removing_leaves_a_comment_its_line_break() {
        let mut json = Json::parse("{\"a\": [0, // why\n 1]}".into()).unwrap();
        json.remove("/a/1").unwrap();
        assert_eq!(json.get("/a"), Some(&json!([0])));
        assert!(json.into_text().contains("// why\n"));
    }

    proptest! {
        #![proptest_config(crate::fuzz::config())]

        #[test]
        fn removing_what_was_added_gives_back_every_byte(
            gaps in prop::array::uniform6(r"( |\t|\n|\r\n|/\* ,\] \*/|// é,\n){0,3}"),
            comma in ",?",
        ) {
            let [a, b, c, d, e, f] = gaps;
            let text = format!("{a}{{{b}\"l\":[{c}1{d}{comma}{e}]{comma}{f}}}");
            let mut json = Json::parse(text.clone()).unwrap();
            json.push("/l", json!({"k": [2]})).unwrap();
            json.add("/m/n", json!(3)).unwrap();
            prop_assert_eq!(json.get(""), Some(&json!({"l": [1, {"k": [2]}], "m": {"n": 3}})));
            json.remove("/l/1").unwrap();
            json.remove("/m").unwrap();
            prop_assert_eq!(json.into_text(), text);
        }
    }
}
