//! The keys that say how to know a mistake in new code.
//!
//! They came after the first release, so a lesson may use one of them for something else, as in
//! `bug: JIRA-12`. Such a value is kept and does nothing.

use std::borrow::Cow;
use std::ops::Deref;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

use super::{Pattern, Patterns, lenient};

/// One place that a fix changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BugHunk {
    pub path: String,
    pub was: String,
    pub now: String,
}

/// Code that must not be added: an ast-grep `pattern` or `rule`, or a `regex` on any text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Forbid {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pattern: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub constraints: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub utils: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub regex: Option<String>,
    /// The files to look in; all, if none are given.
    #[serde(rename = "in", skip_serializing_if = "Patterns::is_empty")]
    pub within: Patterns,
    /// Examples that must match.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "lenient::sentences")]
    pub bad: Vec<String>,
    /// Examples that must not.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "lenient::sentences")]
    pub good: Vec<String>,
    /// Keys that we do not know, kept as they are.
    #[serde(flatten)]
    pub others: Map<String, Value>,
}

impl Forbid {
    pub const KEYS: [&str; 9] =
        ["language", "pattern", "rule", "constraints", "utils", "regex", "in", "bad", "good"];

    /// Whether the two match the same code, wherever they look.
    pub fn matches_as(&self, other: &Self) -> bool {
        (&self.language, &self.regex, &self.pattern)
            == (&other.language, &other.regex, &other.pattern)
            && (&self.rule, &self.constraints, &self.utils)
                == (&other.rule, &other.constraints, &other.utils)
    }

    /// The files to look in. With only exclusions, or nothing, `in` takes in every other file.
    pub fn reach(&self) -> Cow<'_, Patterns> {
        match self.within.includes().next() {
            Some(_) => Cow::Borrowed(&self.within),
            None => Cow::Owned(
                [Pattern::everything()].into_iter().chain(self.within.iter().cloned()).collect(),
            ),
        }
    }
}

/// A change to any of `when` must change each of `then` too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Together {
    pub when: Patterns,
    pub then: Patterns,
}

/// What a finding of a lesson's guards does to a change.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Severity {
    #[default]
    Block,
    Warn,
}

/// The value of a guard's key. It dereferences to what the key means, which is nothing if the
/// value could not be read. Set one with `value.into()`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GuardKey<T> {
    meaning: T,
    unread: Option<Box<(Value, UnreadGuard)>>,
}

/// Why a guard's key guards nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UnreadGuard {
    /// It holds something else, where a guard would be of this form.
    Foreign { expected: &'static str },
    /// It is plainly meant as a guard, and has this fault.
    Broken(String),
}

/// What a guard's key can mean.
pub trait Meaning: Default + PartialEq + Serialize {
    fn read(written: &Value) -> Result<Self, UnreadGuard>;
}

impl<T: Meaning> GuardKey<T> {
    pub fn unread(&self) -> Option<&UnreadGuard> {
        self.unread.as_ref().map(|unread| &unread.1)
    }

    pub(super) fn is_unset(&self) -> bool {
        *self == Self::default()
    }
}

impl<T> From<T> for GuardKey<T> {
    fn from(meaning: T) -> Self {
        Self { meaning, unread: None }
    }
}

impl<T> Deref for GuardKey<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.meaning
    }
}

impl<T: Meaning> Serialize for GuardKey<T> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        match &self.unread {
            Some(unread) => unread.0.serialize(output),
            None => self.meaning.serialize(output),
        }
    }
}

impl<'de, T: Meaning> Deserialize<'de> for GuardKey<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let written = Value::deserialize(input)?;
        if written.is_null() || written.as_array().is_some_and(Vec::is_empty) {
            return Ok(Self::default());
        }
        Ok(match T::read(&written) {
            Ok(meaning) => meaning.into(),
            Err(why) => Self { meaning: T::default(), unread: Some(Box::new((written, why))) },
        })
    }
}

impl Meaning for Vec<BugHunk> {
    fn read(written: &Value) -> Result<Self, UnreadGuard> {
        items(written, &["was", "now"], "a list of `path`, `was` and `now`")
    }
}

impl Meaning for Vec<Forbid> {
    fn read(written: &Value) -> Result<Self, UnreadGuard> {
        items(written, &Forbid::KEYS, "a list of `language` and `pattern`, or of `regex`")
    }
}

impl Meaning for Vec<Together> {
    fn read(written: &Value) -> Result<Self, UnreadGuard> {
        let pairs: Self = items(written, &["when", "then"], "a list of `when` and `then`")?;
        let is_idle =
            |pair: &Together| [&pair.when, &pair.then].iter().any(|it| it.includes().count() == 0);
        match pairs.iter().position(is_idle) {
            Some(index) => Err(UnreadGuard::Broken(format!(
                "item {}: `when` and `then` must each name files",
                index + 1
            ))),
            None => Ok(pairs),
        }
    }
}

impl Meaning for Vec<String> {
    fn read(written: &Value) -> Result<Self, UnreadGuard> {
        let (texts, others): (Vec<_>, Vec<_>) =
            as_list(written).iter().filter(|item| !item.is_null()).partition(|it| it.is_string());
        match (texts.is_empty(), others.first()) {
            (true, _) => Err(UnreadGuard::Foreign { expected: "a list of commands" }),
            (false, Some(other)) => {
                Err(UnreadGuard::Broken(format!("{other} must be put in quotes")))
            }
            (false, None) => {
                lenient::sentences(written).map_err(|fault| UnreadGuard::Broken(fault.to_string()))
            }
        }
    }
}

impl Meaning for bool {
    fn read(written: &Value) -> Result<Self, UnreadGuard> {
        let word = written.as_str().map_or_else(|| written.to_string(), str::to_lowercase);
        match word.trim() {
            "true" | "yes" => Ok(true),
            "false" | "no" => Ok(false),
            _ => Err(UnreadGuard::Foreign { expected: "`true` or `false`" }),
        }
    }
}

impl Meaning for Severity {
    fn read(written: &Value) -> Result<Self, UnreadGuard> {
        lenient::parsed(written).map_err(|_| UnreadGuard::Foreign { expected: "`block` or `warn`" })
    }
}

/// A list of mappings, or one. They are ours if any has one of the `telling` keys.
fn items<T: DeserializeOwned>(
    written: &Value,
    telling: &[&str],
    expected: &'static str,
) -> Result<Vec<T>, UnreadGuard> {
    let items = as_list(written);
    let mut keys = items.iter().filter_map(Value::as_object).flat_map(Map::keys);
    // A slip in a long key must break the guard, and not make it someone else's value.
    let resembles = |key: &str, ours: &str| {
        let slips = strsim::damerau_levenshtein(&key.to_ascii_lowercase(), ours);
        slips <= usize::from(ours.len() > 4)
    };
    if !keys.any(|key| telling.iter().any(|ours| resembles(key, ours))) {
        return Err(UnreadGuard::Foreign { expected });
    }
    let read = |(index, item): (usize, &Value)| {
        let broken = |fault: String| UnreadGuard::Broken(format!("item {}: {fault}", index + 1));
        let keys = item.as_object().ok_or_else(|| broken(format!("expected {expected}")))?;
        let read = if keys.keys().any(|key| key.contains(char::is_uppercase)) {
            let keys = keys.iter().map(|(key, value)| (key.to_ascii_lowercase(), value.clone()));
            T::deserialize(keys.collect::<Value>())
        } else {
            T::deserialize(item)
        };
        read.map_err(|fault| broken(fault.to_string()))
    };
    items.iter().enumerate().filter(|(_, item)| !item.is_null()).map(read).collect()
}

fn as_list(written: &Value) -> &[Value] {
    written.as_array().map_or(std::slice::from_ref(written), Vec::as_slice)
}
