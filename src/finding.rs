//! One thing that `gate`, `scan` or `lint` has to say.

use serde::Serialize;

use crate::lesson::{Lesson, LessonId, Severity};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub lesson: Option<LessonId>,
    /// In the code; for `lint`, on the ledger's branch.
    pub path: Option<String>,
    pub line: Option<usize>,
    /// From 1, in characters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<usize>,
    pub message: String,
    pub blocking: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The lines that a guard found, as they stand in the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<String>,
    /// What the lesson's fix put in the place of such lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replacement: Option<String>,
    /// The governed files that changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<String>,
    /// The command that would prove the lesson.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

/// The `kind` of `--json`. Scripts match on these names, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FindingKind {
    // A lesson's state
    Expired,
    Pending,
    Failing,
    Orphaned,
    Stale,
    Unverified,
    /// A governed file moved to where the lesson does not reach.
    Renamed,
    /// The change comes with the retirement or weakening of a lesson that it touches.
    Weakened,
    /// The change alters the tests of a check, which could not be shown to catch its bug with them.
    NotSeenToFail,

    // What guards find
    Tombstone,
    Retraction,
    /// Code that a lesson's `bug` once was.
    Recurrence,
    Forbidden,
    /// One of the things that change `together` was left behind.
    Together,
    Unacknowledged,
    /// One of those two that a commit has answered. Its message is the reason given.
    Acknowledged,
    /// A file that guards could not look into.
    Unchecked,

    // Docs that have fallen behind
    BrokenLink,
    /// A page or image that the README does not lead to.
    Unlinked,
    /// A diagram's source, with no image.
    Unrendered,
    OverBudget,
    MissingPath,

    // The ledger itself
    Invalid,
    DuplicateId,
    UnknownKey,
    UnknownLink,
    UnknownTag,
    /// A lesson lacks a key without which it does nothing.
    Incomplete,
    /// Something that looks like a credential.
    Secret,
    /// A character that a reviewer cannot see.
    Invisible,
}

impl Finding {
    /// A finding that blocks.
    pub fn new(kind: FindingKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            lesson: None,
            path: None,
            line: None,
            column: None,
            message: message.into(),
            blocking: true,
            title: None,
            excerpt: None,
            replacement: None,
            changed: Vec::new(),
            check: None,
            hint: None,
        }
    }

    pub fn of(self, lesson: &Lesson) -> Self {
        Self { lesson: Some(lesson.id.clone()), title: Some(lesson.title.clone()), ..self }
    }

    /// As [`Self::of`], for what a guard found: it blocks unless the lesson's `severity` is `warn`.
    pub fn of_guard(self, lesson: &Lesson) -> Self {
        Self { blocking: *lesson.severity == Severity::Block, ..self.of(lesson) }
    }

    pub fn at(self, path: impl Into<String>, line: Option<usize>) -> Self {
        Self { path: Some(path.into()), line, ..self }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Whether it is a known mistake in a file's text, which `lessons:allow` can excuse.
    pub fn is_hit(&self) -> bool {
        use FindingKind::{Forbidden, Recurrence, Retraction, Tombstone};
        matches!(self.kind, Tombstone | Retraction | Recurrence | Forbidden)
    }

    /// Whether a guard has it to say, and not a proof or the docs.
    pub fn is_of_guard(&self) -> bool {
        use FindingKind::{Together, Unacknowledged, Unchecked};
        self.is_hit() || matches!(self.kind, Together | Unacknowledged | Unchecked)
    }

    /// Whether it says that a lesson may stop less than it did.
    pub fn is_weakening(&self) -> bool {
        matches!(self.kind, FindingKind::Weakened | FindingKind::NotSeenToFail)
    }

    /// The excerpt's lines after `-`, then the replacement's after `+`.
    pub fn diff(&self) -> Option<String> {
        let sides = [('-', &self.excerpt), ('+', &self.replacement)];
        let lines = sides.into_iter().flat_map(|(sign, text)| {
            text.iter().flat_map(|text| text.lines()).map(move |line| format!("{sign} {line}"))
        });
        Some(lines.collect::<Vec<_>>().join("\n")).filter(|diff| !diff.is_empty())
    }

    /// `path:line:column`, as far as they are known.
    pub fn place(&self) -> String {
        let numbers = self.line.iter().chain(&self.column).map(ToString::to_string);
        self.path.iter().cloned().chain(numbers).collect::<Vec<_>>().join(":")
    }

    pub fn warning(self) -> Self {
        Self { blocking: false, ..self }
    }
}

pub fn any_blocks(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| finding.blocking)
}
