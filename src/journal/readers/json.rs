//! JSON as agents write it: huge fields that are not needed, cut emoji, and types that vary by
//! version.

use std::cell::Cell;
use std::fmt;
use std::io::{self, Read};
use std::sync::LazyLock;

use jiff::Timestamp;
use regex::{Captures, Regex};
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::text::decode;

/// Keys whose values are passed over, at any depth, without being built.
pub type Unread = &'static [&'static str];

/// A value takes up to 400 bytes of memory, from as few as two of text.
const MOST_VALUES: usize = 300_000;
/// When those are used up, each of the first fields at the top still gets this many.
const SPARE_VALUES: usize = 500;

/// Parses one record. `None` if it is not JSON, or has too many values to hold.
pub fn parse(bytes: &[u8], unread: Unread) -> Option<Value> {
    parse_as(bytes, unread, true).filter(|built| built.is_whole).map(|built| built.value)
}

/// As [`parse`], but where there are too many values, the ends of long lists are left out.
pub fn abridged(bytes: &[u8]) -> Option<Value> {
    parse_as(bytes, &[], true).map(|built| built.value)
}

/// As [`abridged`], with every array empty: enough to tell what a record is, whatever its size.
pub fn outline(bytes: &[u8]) -> Option<Value> {
    parse_as(bytes, &[], false).map(|built| built.value)
}

/// Parses a document that must be sound. `None` if it has more than `most` values.
pub fn parse_within(text: &str, most: usize) -> serde_json::Result<Option<Value>> {
    build(text, most, &[], true).map(|built| built.is_whole.then_some(built.value))
}

/// About how many bytes of memory a value takes.
pub fn weight(value: &Value) -> usize {
    200 + match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(fields) => fields.iter().map(|(key, it)| key.len() + weight(it)).sum(),
        Value::Null | Value::Bool(_) | Value::Number(_) => 0,
    }
}

struct Built {
    value: Value,
    is_whole: bool,
}

fn parse_as(bytes: &[u8], unread: Unread, has_items: bool) -> Option<Built> {
    let attempt = |text: &str| build(text, MOST_VALUES, unread, has_items).ok();
    let text = decode(bytes);
    attempt(&text).or_else(|| attempt(&without_lone_surrogates(&text)))
}

fn build(text: &str, most: usize, unread: Unread, has_items: bool) -> serde_json::Result<Built> {
    let room = Room { left: Cell::new(most), ran_out: Cell::new(false) };
    let mut parser = serde_json::Deserializer::from_str(text);
    let value = Pruned { unread, has_items, is_top: true, room: &room }.deserialize(&mut parser)?;
    parser.end().map(|()| Built { value, is_whole: !room.ran_out.get() })
}

/// JavaScript cuts strings inside an emoji and writes the half that is left, which is not Unicode.
fn without_lone_surrogates(text: &str) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\\\").expect("a valid pattern")
    });
    let whole = |escape: &Captures| escape.get(1).map_or(&escape[0], |_| "\u{fffd}").to_owned();
    ESCAPE.replace_all(text, whole).into_owned()
}

/// How many more values may be built.
struct Room {
    left: Cell<usize>,
    ran_out: Cell<bool>,
}

impl Room {
    fn is_used_up(&self) -> bool {
        let is_used_up = self.left.get() == 0;
        self.ran_out.set(self.ran_out.get() || is_used_up);
        is_used_up
    }
}

#[derive(Clone, Copy)]
struct Pruned<'a> {
    unread: Unread,
    has_items: bool,
    is_top: bool,
    room: &'a Room,
}

impl<'de> DeserializeSeed<'de> for Pruned<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Value, D::Error> {
        self.room.left.update(|left| left.saturating_sub(1));
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Pruned<'_> {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut array = Vec::new();
        while self.has_items && !self.room.is_used_up() {
            match items.next_element_seed(Self { is_top: false, ..self })? {
                Some(item) => array.push(item),
                None => return Ok(array.into()),
            }
        }
        IgnoredAny.visit_seq(items).map(|_| array.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Value, A::Error> {
        let mut object = Map::new();
        while let Some(key) = fields.next_key::<String>()? {
            if self.is_top && object.len() < 100 && self.room.is_used_up() {
                self.room.left.set(SPARE_VALUES);
            }
            if self.unread.contains(&key.as_str()) || self.room.is_used_up() {
                fields.next_value::<IgnoredAny>()?;
            } else {
                object.insert(key, fields.next_value_seed(Self { is_top: false, ..self })?);
            }
        }
        Ok(object.into())
    }
}

/// The arrays that hold the bulk of a transcript that is one JSON document, or of a part of one.
const BULK: [&str; 5] = ["messages", "requests", "resourceSpans", "scopeSpans", "spans"];
/// The other keys that tell a document's format, or that its reader needs.
const HEADER: [&str; 9] = [
    "sessionId",
    "kind",
    "startTime",
    "version",
    "creationDate",
    "info",
    "id",
    "projectID",
    "directory",
];

/// Reads a JSON document, handing each item of its long array to `each` instead of keeping it.
/// Returns the document's header, with that array empty.
pub fn stream(document: impl Read, each: &mut dyn FnMut(&[u8])) -> io::Result<Value> {
    Ok(serde_json::Deserializer::from_reader(document).deserialize_map(DocumentVisitor(each))?)
}

struct DocumentVisitor<'a>(&'a mut dyn FnMut(&[u8]));
struct Items<'a>(&'a mut dyn FnMut(&[u8]));

impl<'de> Visitor<'de> for DocumentVisitor<'_> {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Value, A::Error> {
        let mut header = Map::new();
        while let Some(key) = fields.next_key::<String>()? {
            let value = if BULK.contains(&key.as_str()) {
                fields.next_value_seed(Items(&mut *self.0))?;
                Value::Array(Vec::new())
            } else if HEADER.contains(&key.as_str()) {
                outline(fields.next_value::<Box<RawValue>>()?.get().as_bytes()).unwrap_or_default()
            } else {
                fields.next_value::<IgnoredAny>()?;
                continue;
            };
            header.insert(key, value);
        }
        Ok(header.into())
    }
}

impl<'de> DeserializeSeed<'de> for Items<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Items<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element::<Box<RawValue>>()? {
            (self.0)(item.get().as_bytes());
        }
        Ok(())
    }
}

/// Readings of a value that give an empty answer when it is absent or of another type.
pub trait Loose {
    fn str(&self) -> &str;
    fn items(&self) -> &[Value];
    /// A number, also when it is written as a string.
    fn count(&self) -> u64;
    /// A string, or the `text` of each block in an array.
    fn text(&self) -> String;
    /// RFC 3339, or milliseconds.
    fn time(&self) -> Option<Timestamp>;
    /// The value itself, or the JSON that it holds as a string.
    fn unquoted(&self) -> Value;
    /// The first of these fields that is a string.
    fn first_of(&self, keys: &[&str]) -> &str;
}

impl Loose for Value {
    fn str(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn count(&self) -> u64 {
        self.as_u64().or_else(|| self.str().parse().ok()).unwrap_or(0)
    }

    fn text(&self) -> String {
        let blocks = self.items().iter().filter_map(|block| block["text"].as_str());
        self.as_str().map_or_else(|| blocks.collect::<Vec<_>>().join("\n"), str::to_owned)
    }

    fn time(&self) -> Option<Timestamp> {
        match self.as_i64() {
            Some(milliseconds) => Timestamp::from_millisecond(milliseconds).ok(),
            None => self.as_str()?.parse().ok(),
        }
    }

    fn unquoted(&self) -> Value {
        self.as_str()
            .map_or_else(|| self.clone(), |json| parse(json.as_bytes(), &[]).unwrap_or_default())
    }

    fn first_of(&self, keys: &[&str]) -> &str {
        keys.iter().find_map(|key| self[key].as_str()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_an_emoji_is_replaced_and_a_whole_one_kept() {
        let record = parse(br#"{"a":"x\ud83d","b":"\ud83d\ude00 \\ud83d \udc00"}"#, &[]).unwrap();
        assert_eq!(record["a"], "x\u{fffd}");
        assert_eq!(record["b"], "\u{1f600} \\ud83d \u{fffd}");
    }

    #[test]
    fn data_that_is_no_transcript_is_not_built_to_find_that_out() {
        let data = br#"{"rows": [1, 2], "info": {"id": "a", "more": [[3]]}}"#;
        let info = serde_json::json!({"id": "a", "more": []});
        assert_eq!(outline(data).unwrap(), serde_json::json!({"rows": [], "info": info}));
        assert_eq!(stream(&data[..], &mut |_| {}).unwrap(), serde_json::json!({"info": info}));
    }

    #[test]
    fn too_many_values_are_refused_or_cut_and_the_fields_after_them_are_kept() {
        let text =
            format!(r#"{{"rows": [{}1], "input": {{"path": "a"}}}}"#, "1,".repeat(MOST_VALUES));
        assert_eq!(parse(text.as_bytes(), &[]), None);
        assert_eq!(parse(text.as_bytes(), &["rows"]).unwrap()["input"]["path"], "a");
        let cut = abridged(text.as_bytes()).unwrap();
        assert!(cut["rows"].items().len() < MOST_VALUES && cut["input"]["path"] == "a");
    }

    #[test]
    fn deep_nesting_is_refused_without_overflow() {
        assert_eq!(parse("[".repeat(100_000).as_bytes(), &[]), None);
    }
}
