//! Findings in the forms that forges show beside the code.

mod code_quality;
mod place;
mod sarif;

pub use place::placed;

use super::log::{self, Level};
use crate::finding::Finding;
use crate::text::some_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Annotations for a GitHub Actions log
    Github,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// A GitLab Code Quality report
    Gitlab,
}

impl Format {
    pub fn render(self, findings: &[Finding]) -> String {
        let json = match self {
            Self::Github => return annotations(findings),
            Self::Sarif => sarif::log(findings),
            Self::Gitlab => code_quality::report(findings),
        };
        log::without_commands(&format!("{json:#}\n")).into_owned()
    }
}

fn annotations(findings: &[Finding]) -> String {
    let annotate = |finding: &Finding| {
        let properties = [
            ("file", finding.path.clone()),
            ("line", finding.line.map(|line| line.to_string())),
            ("col", finding.column.map(|column| column.to_string())),
            ("title", Some(format!("{} ({})", rule(finding), finding.kind))),
        ];
        let properties: Vec<_> =
            properties.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
        let level = if finding.blocking { Level::Error } else { Level::Warning };
        log::annotation(level, &properties, &description(finding))
    };
    findings.iter().map(annotate).collect()
}

/// What the finding is an instance of: its lesson, or else its kind.
fn rule(finding: &Finding) -> String {
    finding.lesson.as_ref().map_or_else(|| finding.kind.to_string(), ToString::to_string)
}

/// All that a reader needs who sees this finding alone.
fn description(finding: &Finding) -> String {
    let lines = [
        Some(match &finding.title {
            Some(title) => format!("{title}: {}", finding.message),
            None => finding.message.clone(),
        }),
        (!finding.changed.is_empty()).then(|| format!("changed: {}", some_of(&finding.changed, 8))),
        finding.check.as_ref().map(|check| format!("check: {check}")),
        finding.hint.as_ref().map(|hint| format!("hint: {hint}")),
    ];
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

/// The findings that have a file, with it. Both reports are refused whole for one that has none.
fn in_files(findings: &[Finding]) -> impl Iterator<Item = (&Finding, &str)> {
    findings.iter().filter_map(|finding| Some((finding, finding.path.as_deref()?)))
}
