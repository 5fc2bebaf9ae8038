//! What every forge's format says of a finding.

use crate::finding::Finding;
use crate::text::some_of;

/// What the finding is an instance of: its lesson, or else its kind.
pub fn rule(finding: &Finding) -> String {
    finding.lesson.as_ref().map_or_else(|| finding.kind.to_string(), ToString::to_string)
}

/// All that a reader needs who sees this finding alone.
pub fn description(finding: &Finding) -> String {
    let lines = [
        Some(match &finding.title {
            Some(title) => format!("{title}: {}", finding.message),
            None => finding.message.clone(),
        }),
        finding.diff(),
        (!finding.changed.is_empty()).then(|| format!("changed: {}", some_of(&finding.changed, 8))),
        finding.check.as_ref().map(|check| format!("check: {check}")),
        finding.hint.as_ref().map(|hint| format!("hint: {hint}")),
    ];
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

/// The findings that have a file, with it. Both reports are refused whole for one that has none.
pub fn in_files(findings: &[Finding]) -> impl Iterator<Item = (&Finding, &str)> {
    findings.iter().filter_map(|finding| Some((finding, finding.path.as_deref()?)))
}
