//! Taking typed values out of a node, so that what is left of it can be kept as it is.

use serde_json::Value;

use super::Node;
use crate::error::{Code, Error, Result};
use crate::lesson::Check;

/// Fields that a node gains from the store's other tables.
pub const CHECK: &str = "check";
pub const RETIRED_BECAUSE: &str = "retired_because";
pub const RETIRED_BY: &str = "retired_by";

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
    let Some(check) = node.shift_remove(CHECK) else {
        return Ok(scalar(node, "verified_by").and_then(|evidence| check_in_evidence(&evidence)));
    };
    serde_json::from_value(check).map_err(|_| wrong_type(CHECK, "`run` and `expect`"))
}

fn wrong_type(key: &str, expected: &str) -> Error {
    Error::new(Code::InvalidInput, format!("`{key}` must be {expected}"))
        .hint("mend the file; nothing was imported.")
}

/// Reads `` `<command>` exit 0[, matched <Python string>] … ``. The command is not escaped.
fn check_in_evidence(evidence: &str) -> Option<Check> {
    let (run, rest) = evidence.strip_prefix('`')?.rsplit_once("` exit 0")?;
    let expect = match rest.strip_prefix(", matched ") {
        Some(literal) => Some(python_string(literal)?),
        None => None,
    };
    Some(Check { run: run.to_owned(), expect })
}

/// The string whose `repr` starts `text`.
fn python_string(text: &str) -> Option<String> {
    let mut chars = text.chars();
    let quote = chars.next().filter(|quote| matches!(quote, '\'' | '"'))?;
    let mut string = String::new();
    loop {
        string.push(match chars.next()? {
            c if c == quote => return Some(string),
            '\\' => match chars.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'x' => code_point(&mut chars, 2)?,
                'u' => code_point(&mut chars, 4)?,
                'U' => code_point(&mut chars, 8)?,
                other => other,
            },
            c => c,
        });
    }
}

fn code_point(chars: &mut std::str::Chars<'_>, digits: usize) -> Option<char> {
    char::from_u32(u32::from_str_radix(&chars.take(digits).collect::<String>(), 16).ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evidence_gives_the_command_with_its_backticks_and_the_expected_text_unescaped() {
        let check = check_in_evidence(r#"`echo `date` exit 0` exit 0, matched 'a\'b"\n\x1b' on commit abc @ 2026-01-01T00:00Z"#).unwrap();
        assert_eq!(
            (check.run.as_str(), check.expect.as_deref()),
            ("echo `date` exit 0", Some("a'b\"\n\x1b"))
        );
        assert_eq!(check_in_evidence("`true` exit 0 @ 2026-01-01T00:00Z").unwrap().expect, None);
        assert_eq!(check_in_evidence("seen by the team"), None);
    }
}
