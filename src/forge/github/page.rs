//! A review as Markdown, for a pull request's comment and a job's summary.

use std::collections::HashSet;

use super::comment;
use super::markdown::{BoundedPage, Surplus, block, code, plain};
use crate::finding::Finding;
use crate::lesson::LessonId;
use crate::review::{AdviceRemark, Governing, HunkGroup, HunkLesson, Review};
use crate::text::{capitalized, count, some_of};
use crate::verdict::ledger_review::{NewCommand, Remark};

/// GitHub refuses a step's summary above 1 MiB.
const MAX_SUMMARY_BYTES: usize = 1_000_000;
const VALUES_NAMED: usize = 8;
const HUNKS_NAMED: usize = 4;

pub struct ReviewPage<'r> {
    pub review: &'r Review,
    /// Whether checks were to run and some gave no result, so that no proof can be relied on.
    pub checks_broke: bool,
}

impl ReviewPage<'_> {
    pub fn headline(&self) -> String {
        if self.checks_broke { "this could not be checked".into() } else { self.review.headline() }
    }

    pub fn as_comment(&self) -> String {
        let surplus = Surplus::Counted { see: "`git lessons review` lists them" };
        self.write(BoundedPage::new(comment::MAX_BYTES, surplus))
    }

    pub fn as_summary(&self) -> String {
        self.write(BoundedPage::new(MAX_SUMMARY_BYTES, Surplus::Folded))
    }

    /// What matters most comes first, as that is what is kept when the page is full.
    fn write(&self, mut page: BoundedPage) -> String {
        let review = self.review;
        page.paragraph(&format!("## Lessons: {}", self.headline()));
        review.coverage().iter().for_each(|coverage| page.paragraph(coverage));
        if self.checks_broke {
            page.paragraph("A check could not be run to its end. The job's log says why.");
        }
        if review.blocking().any(|finding| finding.check.is_some()) {
            page.paragraph("Mend what fails, run `git lessons reverify`, and push again.");
        }
        // Whoever approves these must have seen every one.
        page.section("Weakens a guard", review.edits.weakened.iter().map(remark));
        page.section("New commands", review.edits.commands.iter().map(command));

        page.short_section("Blocking", review.blocking().map(finding));
        page.section("Weakened with this change", review.weakened().map(finding));
        page.section("Acknowledged", review.acknowledged.iter().map(finding));
        let (groups, mut told) = (review.hunk_groups(), HashSet::new());
        let hunks = groups.iter().map(|group| hunk_group(group, &mut told));
        page.short_section("Hunks to look at", hunks);
        let (checked, unchecked) = review.checks();
        let unchecked = unchecked.first().map(|_| format!("No check: {}", codes(&unchecked)));
        page.short_section("Checks", checked.into_iter().map(governing).chain(unchecked));
        if let Some(advice) = &review.advice {
            page.paragraph("### Advice");
            page.paragraph(&advice.account());
            page.short_list(advice.remarks.iter().map(advised));
        }
        page.short_section("All changes", review.edits.others.iter().map(remark));
        page.short_section("Not blocking", review.warnings().map(finding));
        page.finish()
    }
}

fn finding(finding: &Finding) -> String {
    let mut lines = vec![format!("**{}**", plain(&finding.kind.to_string()))];
    if let Some(lesson) = &finding.lesson {
        lines[0] += &format!(" {}", named(lesson, finding.title.as_deref().unwrap_or_default()));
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

/// A lesson's fix is told only the first time.
fn hunk_group<'r>(group: &HunkGroup<'r>, told: &mut HashSet<&'r LessonId>) -> String {
    let places: Vec<String> = group.hunks.iter().map(|hunk| code(&hunk.to_string())).collect();
    let mut item = some_of(&places, HUNKS_NAMED);
    for HunkLesson { id, title, fix, why, accepted, .. } in group.lessons {
        let doubt = if *accepted { "" } else { " (not yet accepted)" };
        item += &format!("\n- {}{doubt}<br>Why: {}", named(id, title), plain(why));
        if let Some(fix) = fix.as_ref().filter(|_| told.insert(id)) {
            item += &format!("<br>Fix: {}", plain(fix));
        }
    }
    if group.more_lessons > 0 {
        item += &format!("\n- and {}", count(group.more_lessons, "more lesson"));
    }
    item
}

fn governing(lesson: &Governing) -> String {
    let check = lesson.check.as_ref().map(|check| format!(": {}", code(check)));
    let outcome = plain(&capitalized(&lesson.outcome()));
    let (name, state) = (named(&lesson.id, &lesson.title), lesson.state);
    format!("{name} ({state})<br>{outcome}{}", check.unwrap_or_default())
}

fn advised(remark: &AdviceRemark) -> String {
    let (place, name) = (code(&remark.place()), named(&remark.lesson, &remark.title));
    format!("**advice** {place} {name}<br>{}<br>{}", code(&remark.diff()), plain(&remark.remark))
}

fn remark(remark: &Remark) -> String {
    let title = remark.title.as_ref().map(|title| format!(" {}", plain(title))).unwrap_or_default();
    let line =
        format!("{}{title}: **{}** {}", code(&remark.subject), remark.what, codes(&remark.values));
    line.trim_end().to_owned()
}

fn command(NewCommand { lesson, check }: &NewCommand) -> String {
    let expects = check.expect.as_ref().map(|text| format!(", and expects {}", code(text)));
    format!(
        "{} runs this{}:\n{}",
        code(lesson.as_str()),
        expects.unwrap_or_default(),
        block(&check.run)
    )
}

fn named(id: &LessonId, title: &str) -> String {
    format!("{} {}", code(id.as_str()), plain(title))
}

fn codes(values: &[impl ToString]) -> String {
    some_of(&values.iter().map(|value| code(&value.to_string())).collect::<Vec<_>>(), VALUES_NAMED)
}
