//! Adding to and removing from a JSON file that people edit. Adding only inserts, in the file's
//! own style, and removing takes the same bytes out again. The syntax tree's own `append` and
//! `remove` cannot do that: they spread a one-line object over several, and drop blank lines.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstNode, CstRootNode};
use serde::Serialize;
use serde_json::ser::PrettyFormatter;
use serde_json::{Value, json};

use crate::error::{Code, Context, Error, Result};

/// An object, with comments and trailing commas allowed. Its places are named by JSON pointers.
pub struct Json {
    root: CstRootNode,
    value: Value,
}

impl Json {
    pub fn parse(text: String) -> Result<Self> {
        // No agent reads these, so a file that needs them is broken, and its owner should hear so.
        let options = ParseOptions {
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            ..ParseOptions::default()
        };
        let root = CstRootNode::parse(&text, &options)
            .context(Code::InvalidInput, "it is not valid JSON")?;
        match root.to_serde_value() {
            Some(value) if value.is_object() => Ok(Self { root, value }),
            _ => Err(Error::new(Code::InvalidInput, "it does not hold a JSON object")),
        }
    }

    pub fn into_text(self) -> String {
        self.root.to_string()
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
        let list = self.node(parent)?;
        let Some(item) = item_in(&list, name) else { return Ok(()) };
        let comma = item.trailing_comma().map(CstNode::from);
        let next = comma.as_ref().unwrap_or(&item).next_siblings().find(|it| !it.is_whitespace());
        let mut gone: Vec<_> = item.previous_siblings().take_while(is_blank).collect();
        // A line break that ends a comment must stay, unless another follows.
        if gone.iter().any(CstNode::is_newline) && !next.is_some_and(|it| it.is_newline()) {
            gone.clear();
        }
        gone.extend(comma.or_else(|| item.previous_siblings().find(CstNode::is_comma)));
        self.rewrite(&list, |parts| {
            gone.iter().chain([&item]).for_each(|node| parts[node.child_index()].clear());
            if parts.iter().filter(|part| !part.trim().is_empty()).count() == 2 {
                parts.retain(|bracket| !bracket.trim().is_empty());
            }
        })
    }

    /// Changes a value that is there.
    pub fn replace(&mut self, pointer: &str, value: &Value) -> Result<()> {
        self.rewrite(&self.node(pointer)?, |parts| *parts = vec![value.to_string()])
    }

    fn insert(&mut self, pointer: &str, key: Option<&str>, value: &Value) -> Result<()> {
        let list = self.node(pointer)?;
        let (children, last) = (list.children(), list.children_exclude_trivia_and_tokens().pop());
        let end = children[..children.len() - 1].iter().rposition(|it| !is_blank(it)).unwrap_or(0);
        let ends_a_line = children[end..].iter().any(CstNode::is_newline);
        let key = key.map(|key| format!("{}: ", Value::from(key))).unwrap_or_default();
        let comma =
            if last.as_ref().and_then(CstNode::trailing_comma).is_some() { "," } else { "" };

        let new = if last.is_some() && !ends_a_line {
            format!(" {key}{value}{comma}")
        } else {
            let newline = newline_of(&self.root.to_string());
            let step = self.root.single_indent_text().unwrap_or_else(|| "  ".into());
            let line_of = |node| {
                let indent = with_ancestors(node).find_map(|it| it.indent_text());
                format!("{newline}{}", indent.unwrap_or_default())
            };
            let inner = last.as_ref().map_or_else(|| line_of(&list) + &step, line_of);
            let value = pretty(value, &step)?.replace('\n', &inner);
            let closing = if ends_a_line { String::new() } else { line_of(&list) };
            format!("{inner}{key}{value}{comma}{closing}")
        };
        self.rewrite(&list, |parts| {
            if let Some(last) = last.filter(|_| comma.is_empty()) {
                parts[last.child_index()].push(',');
            }
            parts[end].push_str(&new);
        })
    }

    fn node(&self, pointer: &str) -> Result<CstNode> {
        let found = pointer.split('/').skip(1).fold(self.root.value(), |list, name| {
            let item = item_in(&list?, name)?;
            item.as_object_prop().map_or(Some(item), |key| key.value())
        });
        found.ok_or_else(|| is_not(pointer, "there"))
    }

    /// Changes the text of each child of an object or array, from its one bracket to the other.
    fn rewrite(&mut self, list: &CstNode, change: impl FnOnce(&mut Vec<String>)) -> Result<()> {
        let mut parts = list.children().iter().map(CstNode::to_string).collect();
        change(&mut parts);
        let before = with_ancestors(list).flat_map(|it| it.previous_siblings().collect::<Vec<_>>());
        let start: usize = before.map(|node| node.to_string().len()).sum();
        let mut text = self.root.to_string();
        text.replace_range(start..start + list.to_string().len(), &parts.concat());
        *self = Self::parse(text)?;
        Ok(())
    }
}

pub fn newline_of(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// A pointer's parent, and its last name.
pub fn split(pointer: &str) -> (&str, &str) {
    pointer.rsplit_once('/').unwrap_or_default()
}

/// A key with its value, or an element. Of two keys with one name, the last counts.
fn item_in(list: &CstNode, name: &str) -> Option<CstNode> {
    let Some(object) = list.as_object() else {
        return list.as_array()?.elements().into_iter().nth(name.parse().ok()?);
    };
    let mut keys = object.properties().into_iter();
    keys.rfind(|key| key.decoded_name().as_deref() == Some(name)).map(CstNode::from)
}

fn with_ancestors(node: &CstNode) -> impl Iterator<Item = CstNode> {
    std::iter::successors(Some(node.clone()), |node| node.parent().map(CstNode::from))
}

fn is_blank(node: &CstNode) -> bool {
    node.is_whitespace() || node.is_newline()
}

fn pretty(value: &Value, step: &str) -> Result<String> {
    let formatter = PrettyFormatter::with_indent(step.as_bytes());
    let mut writer = serde_json::Serializer::with_formatter(Vec::new(), formatter);
    value.serialize(&mut writer).context(Code::Io, "cannot write JSON")?;
    String::from_utf8(writer.into_inner()).context(Code::Io, "cannot write JSON")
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
