//! SARIF 2.1.0, with every field that GitHub's code scanning requires.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::wording::{description, in_files, rule};
use crate::finding::Finding;

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";
const NOT_IN_A_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
const MAX_DESCRIPTION_CHARS: usize = 1024;

pub(super) fn log(findings: &[Finding]) -> Value {
    let examples: BTreeMap<String, &Finding> =
        in_files(findings).map(|(finding, _)| (rule(finding), finding)).collect();
    let rules: Vec<Value> = examples.iter().map(|(id, example)| describe(id, example)).collect();
    let results: Vec<Value> = in_files(findings).map(|(it, path)| result(it, path)).collect();
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "git-lessons",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": rules,
            } },
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    })
}

fn describe(id: &str, example: &Finding) -> Value {
    let title: String =
        example.title.as_deref().unwrap_or(id).chars().take(MAX_DESCRIPTION_CHARS).collect();
    let help = match &example.lesson {
        Some(lesson) => format!("Read the lesson with: git lessons show {lesson}"),
        None => "List every such finding with: git lessons scan".to_owned(),
    };
    json!({
        "id": id,
        "shortDescription": { "text": title },
        "fullDescription": { "text": title },
        "help": { "text": help },
    })
}

fn result(finding: &Finding, path: &str) -> Value {
    let (line, column) = (finding.line.unwrap_or(1), finding.column.unwrap_or(1));
    // In a message, `[text](target)` is a link.
    let message = description(finding).replace("](", "\\](");
    let mut region = json!({ "startLine": line, "endLine": line, "startColumn": column });
    if let Some(first) = finding.excerpt.as_ref().and_then(|excerpt| excerpt.lines().next()) {
        region["snippet"] = json!({ "text": first });
    }
    json!({
        "ruleId": rule(finding),
        "level": if finding.blocking { "error" } else { "warning" },
        "message": { "text": message },
        "locations": [{ "physicalLocation": {
            "artifactLocation": { "uri": utf8_percent_encode(path, NOT_IN_A_PATH).to_string() },
            "region": region,
        } }],
        "properties": { "kind": finding.kind },
    })
}
