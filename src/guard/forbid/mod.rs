//! The `forbid` guard: a regular expression on any text, or an ast-grep rule on a syntax tree.

#[cfg_attr(not(feature = "symbols"), path = "no_syntax.rs")]
mod syntax;

use std::ops::Range;

use regex::bytes::{Regex, RegexBuilder};
use serde_json::{Map, Value, json};
use strum::IntoEnumIterator;

pub use syntax::{SyntaxRule, find_all};

use super::needs::Needs;
use crate::error::{Code, Error, Result};
use crate::lesson::Forbid;
use crate::syntax::Language;
use crate::text::{clip, some_of};

/// One item of `forbid`, compiled.
pub enum Ban {
    Regex(Regex),
    Syntax(Box<SyntaxRule>),
}

impl Ban {
    pub fn compile(forbid: &Forbid) -> Result<Self> {
        let is_by_syntax = forbid.pattern.is_some() || forbid.rule.is_some();
        match &forbid.regex {
            Some(_) if is_by_syntax => {
                Err(invalid("`regex` cannot stand beside `pattern` or `rule`")
                    .hint("make it an item of its own, or put it inside `rule`."))
            }
            Some(regex) => compile_regex(regex).map(Self::Regex),
            None if is_by_syntax => {
                let (language, keys) = ast_grep_keys(forbid)?;
                Ok(Self::Syntax(Box::new(SyntaxRule::compile(language, keys)?)))
            }
            None => Err(invalid("it needs a `pattern`, a `rule` or a `regex`")),
        }
    }

    /// Compiles it, and refuses it unless it matches its `bad` examples and not its `good` ones.
    pub fn proven(forbid: &Forbid) -> Result<Self> {
        let ban = Self::compile(forbid)?;
        let matches = |example: &str| match &ban {
            Self::Regex(regex) => Ok(regex.is_match(example.as_bytes())),
            Self::Syntax(rule) => rule.matches_example(example),
        };
        let sides = [
            (&forbid.bad, true, "does not match its `bad`"),
            (&forbid.good, false, "matches its `good`"),
        ];
        for (examples, must_match, fault) in sides {
            for example in examples {
                if matches(example)? != must_match {
                    return Err(invalid(format!("it {fault} example `{}`", clip(example, 120))));
                }
            }
        }
        // ast-grep tolerates such a pattern, which then nearly always matches nothing.
        if let (Self::Syntax(rule), Some(Value::String(pattern))) = (&ban, &forbid.pattern)
            && forbid.bad.is_empty()
        {
            rule.require_parses(pattern)?;
        }
        Ok(ban)
    }

    pub fn needs(&self) -> Needs {
        match self {
            Self::Regex(regex) => Needs::of_regex(regex.as_str()),
            Self::Syntax(rule) => rule.needs(),
        }
    }
}

/// Where a regex matches, without the white space that a match may begin or end with.
pub fn find_regex<'a>(regex: &'a Regex, text: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
    regex.find_iter(text).map(|found| match found.as_bytes().trim_ascii() {
        [] => found.range(),
        visible => {
            let start = found.end() - found.as_bytes().trim_ascii_start().len();
            start..start + visible.len()
        }
    })
}

/// An item's language, and its `rule`, `constraints` and `utils` as ast-grep takes them.
pub fn ast_grep_keys(forbid: &Forbid) -> Result<(Language, Map<String, Value>)> {
    let language = language_of(forbid)?.ok_or_else(|| {
        invalid("a pattern needs a `language`").hint(format!("use one of {}.", languages()))
    })?;
    let rule = match (&forbid.pattern, &forbid.rule) {
        (Some(pattern), Some(rule)) => {
            json!({ "all": [syntax::rule_for(language, pattern), rule] })
        }
        (Some(pattern), None) => syntax::rule_for(language, pattern),
        (None, rule) => json!(rule),
    };
    let extras = [("constraints", &forbid.constraints), ("utils", &forbid.utils)];
    let extras = extras.into_iter().filter_map(|(key, value)| Some((key, value.clone()?)));
    let keys = [("rule", rule)].into_iter().chain(extras);
    Ok((language, keys.map(|(key, value)| (key.to_owned(), value)).collect()))
}

pub fn language_of(forbid: &Forbid) -> Result<Option<Language>> {
    let parse = |name: &String| {
        name.trim().parse().map_err(|_| {
            invalid(format!("there is no grammar for `{name}`"))
                .hint(format!("use one of {}, or a `regex` without a language.", languages()))
        })
    };
    forbid.language.as_ref().map(parse).transpose()
}

fn languages() -> String {
    some_of(&Vec::from_iter(Language::iter()), usize::MAX)
}

fn compile_regex(text: &str) -> Result<Regex> {
    // A block scalar ends in a line break that nobody means.
    let text = text.trim_end_matches('\n');
    let regex = RegexBuilder::new(text).multi_line(true).crlf(true).build();
    let regex = regex.map_err(|cause| invalid(cause.to_string()))?;
    if regex.is_match(b"") {
        return Err(invalid(format!("the regex `{text}` matches even an empty file")));
    }
    Ok(regex)
}

fn invalid(cause: impl Into<String>) -> Error {
    Error::new(Code::InvalidLesson, cause)
}
