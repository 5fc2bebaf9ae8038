//! Findings in the forms that forges show beside the code.

use super::wording::{description, rule};
use super::workflow_log::{self, AnnotationLevel};
use super::{gitlab, sarif};
use crate::finding::Finding;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum ForgeFormat {
    /// Annotations for a GitHub Actions log
    Github,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// A GitLab Code Quality report
    Gitlab,
}

impl ForgeFormat {
    pub fn render(self, findings: &[Finding]) -> String {
        let json = match self {
            Self::Github => return annotations(findings),
            Self::Sarif => sarif::log(findings),
            Self::Gitlab => gitlab::report(findings),
        };
        workflow_log::without_commands(&format!("{json:#}\n")).into_owned()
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
        let level =
            if finding.blocking { AnnotationLevel::Error } else { AnnotationLevel::Warning };
        workflow_log::annotation(level, &properties, &description(finding))
    };
    findings.iter().map(annotate).collect()
}
