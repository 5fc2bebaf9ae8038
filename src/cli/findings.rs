//! How findings look in a terminal.

use super::ui::{BAD, BOLD, DIM, GOOD, PLAIN, Text, WARN};
use crate::finding::{Finding, FindingKind};
use crate::text::{count, one_line, some_of};
use crate::verdict::Verdict;

const FILES_NAMED: usize = 8;
const WARNINGS_SHOWN: usize = 10;

/// `path:line: error: message`, as compilers write it and editors read it.
pub fn located(out: &mut Text, finding: &Finding) {
    out.put(BOLD, format_args!("{}:", finding.place()));
    let (style, level) = if finding.blocking { (BAD, " error: ") } else { (WARN, " warning: ") };
    out.put(style, level).put(PLAIN, &finding.message);
    if let Some(lesson) = finding.lesson.as_ref().filter(|_| finding.is_of_guard()) {
        out.put(DIM, format_args!(" [{lesson}]"));
    }
    out.line("");
    diff(out, finding, 2);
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
    if finding.line.is_some() || finding.is_hit() {
        out.field(indent, "at", finding.place());
    }
    // For a stale lesson, the changed files say it all.
    if finding.kind != FindingKind::Stale {
        out.field(indent, "why", &finding.message);
    }
    diff(out, finding, indent);
    if !finding.changed.is_empty() {
        out.field(indent, "changed", some_of(&finding.changed, FILES_NAMED));
    }
    finding.check.iter().for_each(|check| out.field(indent, "check", check));
    finding.hint.iter().for_each(|hint| out.field(indent, "hint", hint));
}

/// The offending lines, and what the fix made of such lines.
fn diff(out: &mut Text, finding: &Finding, indent: usize) {
    for line in finding.diff().iter().flat_map(|diff| diff.lines()) {
        diff_line(out, line, indent);
    }
}

/// A line that starts with `-` or `+`.
pub fn diff_line(out: &mut Text, line: &str, indent: usize) {
    let style = if line.starts_with('-') { BAD } else { GOOD };
    out.put(style, format_args!("{:indent$}{line}", "")).line("");
}

/// Why `what` ("this push") is refused.
pub fn refusal(out: &mut Text, what: &str, verdict: &Verdict) {
    let blocking: Vec<&Finding> =
        verdict.findings.iter().filter(|finding| finding.blocking).collect();
    let mut lessons: Vec<_> = blocking.iter().map(|finding| &finding.lesson).collect();
    lessons.sort();
    lessons.dedup();
    let governs = if lessons.len() == 1 { "governs" } else { "govern" };
    let lessons = count(lessons.len(), "lesson");
    if blocking.iter().all(|finding| finding.is_hit()) {
        out.line(format_args!("{what} brings back what {lessons} ruled out.\n"));
    } else {
        out.line(format_args!("{what} changes code that {lessons} {governs}.\n"));
    }
    for finding in blocking {
        block(out, finding);
        out.line("");
    }
    how_to_allow(out, &verdict.findings);
}

/// The way out, if a guard has found something that may have to stay.
pub fn how_to_allow(out: &mut Text, findings: &[Finding]) {
    if let Some(id) =
        findings.iter().find(|finding| finding.is_hit()).and_then(|hit| hit.lesson.as_ref())
    {
        let comment = format!("add the comment `lessons:allow {id}`");
        out.hint(format_args!("where it must stay, {comment}, or put the file in `allow`."));
    }
}

/// What the guards have to say that does not block, and the reasons that answered any.
pub fn guards_remarks(out: &mut Text, verdict: &Verdict) {
    let warnings: Vec<_> =
        verdict.findings.iter().filter(|it| !it.blocking && it.is_of_guard()).collect();
    warnings.iter().take(WARNINGS_SHOWN).for_each(|finding| located(out, finding));
    if warnings.len() > WARNINGS_SHOWN {
        out.line(format_args!(
            "and {} more; `git lessons scan` lists them",
            warnings.len() - WARNINGS_SHOWN
        ));
    }
    verdict.acknowledged.iter().for_each(|finding| block(out, finding));
}

/// Everything else that does not block, kept to a line.
pub fn warning_line(verdict: &Verdict) -> Option<String> {
    let warnings = || {
        verdict.findings.iter().filter(|finding| {
            !finding.blocking && !finding.is_weakening() && !finding.is_of_guard()
        })
    };
    let named: Vec<String> = warnings()
        .filter_map(|finding| Some(format!("{} ({})", finding.lesson.as_ref()?, finding.kind)))
        .collect();
    let docs: Vec<String> = warnings()
        .filter(|finding| finding.lesson.is_none())
        .map(|finding| format!("{} ({})", finding.place(), finding.kind))
        .collect();
    let parts = [("not proven", named, "drift"), ("amiss in the docs", docs, "scan")];
    let weakened = verdict.findings.iter().filter(|finding| finding.is_weakening());
    let weakened =
        weakened.filter_map(|it| Some(format!("{} ({})", it.lesson.as_ref()?, it.message)));
    let weakened: Vec<String> = weakened.collect();
    let weakened = (!weakened.is_empty()).then(|| {
        format!("this comes with a change that may weaken a lesson: {}", some_of(&weakened, 5))
    });
    let parts: Vec<String> = parts
        .iter()
        .filter(|(_, items, _)| !items.is_empty())
        .map(|(what, items, command)| {
            format!("{what}, but not blocking: {}; see `git lessons {command}`", some_of(items, 3))
        })
        .chain(weakened)
        .collect();
    (!parts.is_empty()).then(|| parts.join("; "))
}
