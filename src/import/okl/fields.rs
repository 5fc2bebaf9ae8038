//! Taking typed values out of a node, so that what is left of it can be kept as it is.

use serde_json::Value;

use super::{Node, store};
use crate::error::{Code, Error, Result};
use crate::lesson::Check;

pub fn scalar(node: &Node, key: &str) -> Option<String> {
    match node.get(key)? {
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Value::Number(number) => Some(number.to_string()),
        Value::Null | Value::Bool(_) | Value::Array(_) | Value::Object(_) => None,
    }
}

pub fn take_text(node: &mut Node, key: &str) -> Result<Option<String>> {
    let text = scalar(node, key);
    match node.shift_remove(key) {
        None | Some(Value::Null | Value::String(_) | Value::Number(_)) => Ok(text),
        Some(Value::Bool(_) | Value::Array(_) | Value::Object(_)) => Err(wrong_type(key, "text")),
    }
}

/// A list of strings, or one string for `split` to divide.
pub fn take_list(
    node: &mut Node,
    key: &str,
    split: impl Fn(&str) -> Vec<&str>,
) -> Result<Vec<String>> {
    let value = node.shift_remove(key);
    let items = match &value {
        None => Some(Vec::new()),
        Some(Value::String(text)) => Some(split(text)),
        Some(other) => other.as_array().and_then(|items| items.iter().map(Value::as_str).collect()),
    };
    let items = items.ok_or_else(|| wrong_type(key, "text, or a list of texts"))?;
    Ok(items.into_iter().map(str::trim).filter(|item| !item.is_empty()).map(String::from).collect())
}

/// To okl, 0 days means no limit.
pub fn take_days(node: &mut Node) -> Result<Option<u32>> {
    let days = take_text(node, "ttl_days")?.map(|days| {
        days.trim_end_matches(".0").parse().map_err(|_| wrong_type("ttl_days", "a whole number"))
    });
    Ok(days.transpose()?.filter(|days| *days > 0))
}

/// The last run that passed or, in stores too old to list runs, the line of evidence.
pub fn take_check(node: &mut Node) -> Result<Option<Check>> {
    let Some(check) = node.shift_remove(store::CHECK) else {
        return Ok(
            scalar(node, "verified_by").and_then(|evidence| store::check_in_evidence(&evidence))
        );
    };
    serde_json::from_value(check).map_err(|_| wrong_type(store::CHECK, "`run` and `expect`"))
}

fn wrong_type(key: &str, expected: &str) -> Error {
    Error::new(Code::InvalidInput, format!("`{key}` must be {expected}"))
        .hint("mend the file; nothing was imported.")
}
