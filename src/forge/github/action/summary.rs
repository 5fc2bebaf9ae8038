//! A verdict as Markdown, for the job summary and the comment.

use super::conclusion::{Conclusion, EventScope, EventVerdict, Governing};
use crate::finding::Finding;
use crate::forge::github::markdown::{BoundedPage, block, code, plain};
use crate::lesson::Check;
use crate::text::{count, some_of};
use crate::verdict::ledger_review::Remark;

const VALUES_NAMED: usize = 8;

/// What matters most comes first, as that is what is kept when the page passes `limit` bytes.
pub fn markdown(verdict: &EventVerdict, limit: usize) -> String {
    let (blocking, warnings): (Vec<&Finding>, Vec<&Finding>) =
        verdict.findings.iter().partition(|finding| finding.blocking);
    let mut page = BoundedPage::new(limit);
    page.paragraph(&format!("## Lessons: {}", verdict.headline()));
    if verdict.checks_broke {
        page.paragraph("A check could not be run to its end. The job's log says why.");
    }
    if blocking.iter().any(|finding| finding.check.is_some()) {
        page.paragraph("Mend what fails, run `git lessons reverify`, and push again.");
    }
    let review = &verdict.review;
    page.section("Weakens a guard", review.weakened.iter().map(remark));
    page.section("New commands", review.commands.iter().map(command));
    page.section("Blocking", blocking.into_iter().map(finding));
    page.section("Acknowledged", verdict.acknowledged.iter().map(finding));
    let governing = verdict.governing.iter().map(|lesson| governing(lesson, &verdict.findings));
    page.section("Lessons that govern this change", governing);
    page.section("All changes", review.others.iter().map(remark));
    page.section("Not blocking", warnings.into_iter().map(finding));
    page.finish()
}

impl EventVerdict {
    pub fn headline(&self) -> String {
        let blocking = self.findings.iter().filter(|finding| finding.blocking).count();
        let found = count(blocking, "blocking finding");
        match (self.result(), self.scope) {
            (Conclusion::Error, _) => "this could not be checked".into(),
            (_, EventScope::Nothing) => "this push changes no branch".into(),
            (Conclusion::Fail, EventScope::Code) => format!("this change has {found}"),
            (Conclusion::Fail, EventScope::Ledger) => format!("the lesson files have {found}"),
            (Conclusion::Fail, EventScope::WholeTree) => format!("the tree has {found}"),
            (Conclusion::Pass, EventScope::Code) => "nothing blocks this change".into(),
            (Conclusion::Pass, EventScope::WholeTree) => "nothing has drifted".into(),
            (Conclusion::Pass, EventScope::Ledger) => match self.review.weakened.len() {
                0 => "no new faults, and no guard is weakened".into(),
                n => format!("no new faults, but {} may weaken a guard", count(n, "change")),
            },
        }
    }
}

fn finding(finding: &Finding) -> String {
    let mut lines = vec![format!("**{}**", plain(&finding.kind.to_string()))];
    if let Some(lesson) = &finding.lesson {
        let title = plain(finding.title.as_deref().unwrap_or_default());
        lines[0] += &format!(" {} {title}", code(lesson.as_str()));
    }
    lines.push(format!("Why: {}", plain(&finding.message)));
    if !finding.changed.is_empty() {
        lines.push(format!("Changed: {}", codes(&finding.changed)));
    } else if let Some(path) = &finding.path {
        let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
        lines.push(format!("At: {}", code(&format!("{path}{line}"))));
    }
    lines.extend(finding.diff().iter().flat_map(|diff| diff.lines()).map(code));
    lines.extend(finding.check.iter().map(|check| format!("Check: {}", code(check))));
    lines.extend(finding.hint.iter().map(|hint| format!("Hint: {}", plain(hint))));
    lines.join("<br>")
}

fn governing(lesson: &Governing, findings: &[Finding]) -> String {
    let finding = findings.iter().find(|finding| finding.lesson.as_ref() == Some(&lesson.id));
    let state = finding.map_or_else(|| "proven".into(), |finding| plain(&finding.kind.to_string()));
    let fix = lesson.fix.as_ref().map(|fix| format!("<br>Fix: {}", plain(fix))).unwrap_or_default();
    format!("{} {} ({state}){fix}", code(lesson.id.as_str()), plain(&lesson.title))
}

fn remark(remark: &Remark) -> String {
    let title = remark.title.as_ref().map(|title| format!(" {}", plain(title))).unwrap_or_default();
    let line =
        format!("{}{title}: **{}** {}", code(&remark.subject), remark.what, codes(&remark.values));
    line.trim_end().to_owned()
}

fn command((lesson, check): &(String, Check)) -> String {
    let expects = check.expect.as_ref().map(|text| format!(", and expects {}", code(text)));
    format!("{} runs this{}:\n{}", code(lesson), expects.unwrap_or_default(), block(&check.run))
}

fn codes(values: &[String]) -> String {
    some_of(&values.iter().map(|value| code(value)).collect::<Vec<_>>(), VALUES_NAMED)
}
