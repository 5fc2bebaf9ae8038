//! GitLab's Code Quality report.

use std::collections::HashMap;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::wording::{description, in_files, rule};
use crate::finding::Finding;

pub(super) fn report(findings: &[Finding]) -> Value {
    // GitLab merges equal fingerprints and compares them between branches, so each must be
    // unique, and must outlast a move to another line.
    let mut seen: HashMap<String, usize> = HashMap::new();
    let issue = |(finding, path): (&Finding, &str)| {
        let identity = format!("{}\0{}\0{path}", rule(finding), finding.kind);
        let occurrence = seen.entry(identity.clone()).and_modify(|n| *n += 1).or_default();
        json!({
            "description": description(finding),
            "check_name": rule(finding),
            "fingerprint": hex::encode(Sha256::digest(format!("{identity}\0{occurrence}"))),
            "severity": if finding.blocking { "major" } else { "info" },
            "location": { "path": path, "lines": { "begin": finding.line.unwrap_or(1) } },
        })
    };
    in_files(findings).map(issue).collect()
}
