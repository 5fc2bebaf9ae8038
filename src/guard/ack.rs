//! The `Lessons-Ack: ID reason` trailer, which answers a lesson's obligations.

use crate::finding::{Finding, FindingKind};
use crate::git::Commit;
use crate::lesson::LessonId;
use crate::text::one_line;

pub const TRAILER: &str = "Lessons-Ack";

/// Splits obligations into those that stay open, and those that one of `commits` gives a reason for.
pub fn settle(obligations: Vec<Finding>, commits: &[Commit]) -> (Vec<Finding>, Vec<Finding>) {
    let acks: Vec<_> = commits.iter().flat_map(|commit| acks_in(&commit.message)).collect();
    let (mut open, mut acknowledged) = (Vec::new(), Vec::<Finding>::new());
    for finding in obligations {
        let mut reasons = Vec::new();
        for (id, reason) in &acks {
            if Some(id) == finding.lesson.as_ref() && !reasons.contains(&reason.as_str()) {
                reasons.push(reason.as_str());
            }
        }
        let is_named = !reasons.is_empty();
        reasons.retain(|reason| !reason.is_empty());
        if reasons.is_empty() && is_named {
            let message = format!("{}, and its `{TRAILER}` gives no reason", finding.message);
            open.push(Finding { message, ..finding });
        } else if reasons.is_empty() {
            open.push(finding);
        } else if acknowledged.last().is_none_or(|last| last.lesson != finding.lesson) {
            let (kind, message) = (FindingKind::Acknowledged, reasons.join("; "));
            acknowledged.push(Finding { kind, message, hint: None, ..finding.warning() });
        }
    }
    (open, acknowledged)
}

/// A squash leaves trailers in the middle of a message, indented or as list items, so any line
/// counts. As in git, lines that are indented further continue it.
fn acks_in(message: &str) -> Vec<(LessonId, String)> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let lines: Vec<&str> = message.lines().collect();
    let ack = |(number, line): (usize, &&str)| {
        let (key, value) = line.split_once(':')?;
        key.trim_start_matches([' ', '\t', '*', '-'])
            .trim_end()
            .eq_ignore_ascii_case(TRAILER)
            .then_some(())?;
        let folded = lines[number + 1..].iter().take_while(|next| indent(next) > indent(line));
        let value = one_line(&folded.fold(value.to_owned(), |value, next| value + next));
        let (id, reason) = value.split_once(' ').unwrap_or((&value, ""));
        let reason = reason.strip_prefix("- ").unwrap_or(reason);
        Some((id.trim_end_matches([':', ',']).parse().ok()?, reason.to_owned()))
    };
    lines.iter().enumerate().filter_map(ack).collect()
}
