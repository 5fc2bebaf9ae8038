//! The looser ways in which people write a key's value.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

use super::{Check, LessonId, Retired, split_list};

/// A name from a fixed set, in any letter case.
pub fn parsed<'de, D: Deserializer<'de>, T: FromStr + strum::VariantNames>(
    input: D,
) -> Result<T, D::Error> {
    let name = String::deserialize(input)?;
    name.trim().parse().map_err(|_| {
        de::Error::custom(format!("{name:?} is not one of {}", T::VARIANTS.join(", ")))
    })
}

/// A whole number of days, in quotes or not.
pub fn days<'de, D: Deserializer<'de>>(input: D) -> Result<Option<u32>, D::Error> {
    let text = match serde_json::Value::deserialize(input)? {
        serde_json::Value::Null => return Ok(None),
        serde_json::Value::String(text) => text,
        other => other.to_string(),
    };
    let not_days =
        |_| de::Error::custom(format!("`ttl_days` must be a whole number of days, not {text}"));
    text.trim().trim_end_matches(".0").parse().map(Some).map_err(not_days)
}

/// A list, or one string with commas between its items.
pub fn words<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    input: D,
) -> Result<Vec<T>, D::Error> {
    let items = input.deserialize_any(List { split: true })?;
    items.iter().map(|item| item.parse().map_err(de::Error::custom)).collect()
}

/// A list, or one string that is its only item, commas and all.
pub fn sentences<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    input.deserialize_any(List { split: false })
}

struct List {
    split: bool,
}

impl<'de> Visitor<'de> for List {
    type Value = Vec<String>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list, or text in quotes")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut list = Vec::new();
        while let Some(item) = items.next_element::<Option<String>>()? {
            list.extend(item.filter(|item| !item.trim().is_empty()));
        }
        Ok(list)
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        let items = if self.split { split_list(text) } else { vec![text.trim()] };
        Ok(items.into_iter().filter(|item| !item.is_empty()).map(String::from).collect())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
        Ok(vec![number.to_string()])
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
        Ok(vec![number.to_string()])
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Vec::new())
    }
}

/// `run` and `expect`, or just the command.
pub fn check<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Check>, D::Error> {
    let Some(mut check) = input.deserialize_any(CheckForms)? else {
        return Ok(None);
    };
    if check.run.trim().is_empty() {
        return Err(de::Error::custom("the check's `run` is empty"));
    }
    check.expect = check.expect.filter(|text| !text.is_empty());
    Ok(Some(check))
}

struct CheckForms;

impl<'de> Visitor<'de> for CheckForms {
    type Value = Option<Check>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a command, or `run` and `expect`")
    }

    fn visit_map<A: MapAccess<'de>>(self, keys: A) -> Result<Self::Value, A::Error> {
        Check::deserialize(de::value::MapAccessDeserializer::new(keys)).map(Some)
    }

    fn visit_str<E>(self, run: &str) -> Result<Self::Value, E> {
        Ok(Some(Check { run: run.to_owned(), expect: None }))
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }
}

/// [`Retired`] as the file spells it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, expecting = "one of `reason`, `by` or `obsolete: true`")]
pub struct RetiredKeys {
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    by: Option<LessonId>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    obsolete: bool,
}

impl TryFrom<RetiredKeys> for Retired {
    type Error = &'static str;

    fn try_from(keys: RetiredKeys) -> Result<Self, Self::Error> {
        match (keys.reason, keys.by, keys.obsolete) {
            (Some(reason), None, false) => Ok(Self::Wrong { reason }),
            (None, Some(by), false) => Ok(Self::Replaced { by }),
            (None, None, true) => Ok(Self::Obsolete),
            _ => Err("`retired` takes exactly one of `reason`, `by` or `obsolete: true`"),
        }
    }
}

impl From<Retired> for RetiredKeys {
    fn from(retired: Retired) -> Self {
        match retired {
            Retired::Wrong { reason } => Self { reason: Some(reason), ..Self::default() },
            Retired::Replaced { by } => Self { by: Some(by), ..Self::default() },
            Retired::Obsolete => Self { obsolete: true, ..Self::default() },
        }
    }
}
