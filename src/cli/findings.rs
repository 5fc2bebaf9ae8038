//! How findings look in a terminal.

use super::ui::{BAD, BOLD, PLAIN, Text, WARN};
use crate::finding::Finding;
use crate::gate::Judgement;
use crate::text::{count, one_line, some_of};

const FILES_NAMED: usize = 8;

/// `path:line: error: message`, as compilers write it and editors read it.
pub fn located(out: &mut Text, finding: &Finding) {
    let place = finding.path.iter().cloned().chain(finding.line.map(|line| line.to_string()));
    out.put(BOLD, place.map(|part| part + ":").collect::<String>());
    let (style, level) = if finding.blocking { (BAD, " error: ") } else { (WARN, " warning: ") };
    out.put(style, level).line(&finding.message);
    if let Some(hint) = &finding.hint {
        out.put(PLAIN, "  ").hint(hint);
    }
}

/// A finding as an indented block, headed by its lesson.
pub fn block(out: &mut Text, finding: &Finding) {
    let kind = format!("  {}  ", finding.kind);
    out.put(if finding.blocking { BAD } else { WARN }, &kind);
    if let Some(lesson) = &finding.lesson {
        out.put(BOLD, lesson).put(PLAIN, "  ");
    }
    out.line(one_line(finding.title.as_deref().unwrap_or_default()));
    let indent = kind.len();
    if let (Some(path), Some(line)) = (&finding.path, finding.line) {
        out.field(indent, "at", format_args!("{path}:{line}"));
    }
    // For a stale lesson, the changed files say it all.
    if finding.kind != crate::finding::FindingKind::Stale {
        out.field(indent, "why", &finding.message);
    }
    if !finding.changed.is_empty() {
        out.field(indent, "changed", some_of(&finding.changed, FILES_NAMED));
    }
    finding.check.iter().for_each(|check| out.field(indent, "check", check));
    finding.hint.iter().for_each(|hint| out.field(indent, "hint", hint));
}

/// Why `what` ("this push") is refused.
pub fn refusal(out: &mut Text, what: &str, judgement: &Judgement) {
    let blocking: Vec<&Finding> =
        judgement.findings.iter().filter(|finding| finding.blocking).collect();
    let mut lessons: Vec<_> = blocking.iter().map(|finding| &finding.lesson).collect();
    lessons.sort();
    lessons.dedup();
    let governs = if lessons.len() == 1 { "governs" } else { "govern" };
    out.line(format_args!(
        "{what} changes code that {} {governs}.\n",
        count(lessons.len(), "lesson")
    ));
    for finding in blocking {
        block(out, finding);
        out.line("");
    }
}

/// Everything that does not block, kept to a line.
pub fn warning_line(judgement: &Judgement) -> Option<String> {
    let warnings = judgement.findings.iter().filter(|finding| !finding.blocking);
    let named: Vec<String> = warnings
        .filter_map(|finding| Some(format!("{} ({})", finding.lesson.as_ref()?, finding.kind)))
        .collect();
    (!named.is_empty()).then(|| {
        format!("not proven, but not blocking: {}; see `git lessons drift`", some_of(&named, 3))
    })
}
