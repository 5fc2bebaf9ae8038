//! In a build without grammars, a rule on syntax cannot be checked, and says so.

use std::ops::Range;

use serde_json::{Map, Value, json};

use crate::error::{Code, Error, Result};
use crate::guard::needs::Needs;
use crate::syntax::Language;

pub use NoSyntaxRule as SyntaxRule;

pub enum NoSyntaxRule {}

impl NoSyntaxRule {
    pub fn compile(_: Language, _: Map<String, Value>) -> Result<Self> {
        Err(Error::new(Code::Unsupported, "this build cannot match patterns")
            .hint("install git-lessons with its `symbols` feature."))
    }

    pub fn matches_example(&self, _: &str) -> Result<bool> {
        match *self {}
    }

    pub fn require_parses(&self, _: &str) -> Result<()> {
        match *self {}
    }

    pub fn needs(&self) -> Needs {
        match *self {}
    }
}

pub fn find_all(_: &[&SyntaxRule], _: &[u8]) -> Result<Vec<(usize, Range<usize>)>> {
    Ok(Vec::new())
}

pub fn rule_for(_: Language, pattern: &Value) -> Value {
    json!({ "pattern": pattern })
}
