//! `git lessons review`

use std::collections::HashSet;

use serde::Serialize;

use super::args::one_of;
use super::findings;
use super::reading::LedgerArg;
use super::ui::{BOLD, DIM, Outcome, PLAIN, Report, Text, Ui, WARN, state_style};
use crate::error::Result;
use crate::finding::Finding;
use crate::forge::github::ReviewPage;
use crate::git::Repo;
use crate::lesson::LessonId;
use crate::repair::Adviser;
use crate::review::{
    AdviceRemark, DiffLine, Governing, HunkGroup, HunkLesson, Review, ReviewRange,
};
use crate::setup::agents::WiredAgent;
use crate::text::{capitalized, count, one_line, some_of};
use crate::verdict::ledger_review::{NewCommand, Remark};
use crate::warning::Warning;

const HUNKS_NAMED: usize = 6;
const DIFF_LINES: usize = 8;

/// Show a change as its reviewer should see it
///
/// Lists the lessons that bear on each hunk, what guards found, what checks showed, and what was
/// acknowledged or weakened. It reads commits, never the work tree, and runs no check. As `gate`
/// does, it exits 1 if something blocks the change.
#[derive(clap::Args)]
pub struct Args {
    /// What the change is made against; its merge base with the head counts [default: the default
    /// branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The commit that the change leads to
    #[arg(long, value_name = "REV", default_value = "HEAD")]
    head: String,
    /// How to print it; `markdown` is what the Action posts on a pull request
    #[arg(long, default_value = "text", conflicts_with = "json")]
    format: ReviewFormat,
    /// Have a model advise on the lessons that no guard states: a command that reads a prompt on
    /// standard input and prints its answer
    #[arg(long, value_name = "CMD")]
    with: Option<String>,
    /// As --with, but ask this coding agent, with its tools off
    #[arg(long, value_name = "NAME", value_parser = one_of::<WiredAgent>())]
    #[arg(ignore_case = true, conflicts_with = "with")]
    agent: Option<WiredAgent>,
    #[command(flatten)]
    ledger: LedgerArg,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum ReviewFormat {
    Text,
    Markdown,
}

#[derive(Serialize)]
struct Reviewed {
    /// The merge base.
    base: Option<String>,
    head: String,
    blocks: bool,
    #[serde(flatten)]
    review: Review,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let wants_advice = args.with.is_some() || args.agent.is_some();
    let adviser = wants_advice.then(|| Adviser::choose(repo, args.agent, args.with)).transpose()?;
    let range = ReviewRange::new(repo, args.base, &args.head)?;
    if range.is_empty() {
        ui.warn(Warning::NothingToReview { head: args.head, base: range.base });
    }
    let (change, base) = (&range.change, range.change.bases.first().copied());
    let review = if range.is_of_ledger {
        Review::of_ledger(repo, base, change.head)?
    } else {
        let rules = args.ledger.in_force(repo, ui)?;
        let mut review = Review::of_code(&rules, change)?;
        review.read_hunks(repo, &rules.ledger, change)?;
        if let Some(adviser) = &adviser {
            review.ask(&rules.ledger, adviser, |number, total| {
                ui.aside(|out| {
                    out.put(DIM, format_args!("Asking {adviser} ({number}/{total})")).line("")
                });
            })?;
        }
        review
    };
    ui.warn_all(review.advice.iter().flat_map(|it| it.error.clone()).map(Warning::NoAdvice));

    let (base, head) = (base.map(|base| base.to_string()), change.head.to_string());
    let reviewed = Reviewed { base, head, blocks: review.blocks(), review };
    if args.format == ReviewFormat::Markdown && !ui.is_json() {
        let page = ReviewPage { review: &reviewed.review, checks_broke: false };
        return ui.show_document(&page.as_comment()).map(|_| reviewed.outcome());
    }
    ui.show(&reviewed)
}

impl Report for Reviewed {
    fn render(&self, out: &mut Text) {
        let review = &self.review;
        out.put(BOLD, format_args!("{}.", capitalized(&review.headline())));
        out.line(review.coverage().map(|coverage| format!(" {coverage}")).unwrap_or_default());
        section(out, "Weakens a guard", &review.edits.weakened, remark);
        section(out, "New commands", &review.edits.commands, command);
        section(out, "Blocking", review.blocking(), findings::block);
        section(out, "Weakened with this change", review.weakened(), findings::block);
        section(out, "Acknowledged", &review.acknowledged, findings::block);
        let mut told = HashSet::new();
        section(out, "Hunks to look at", review.hunk_groups(), |out, group| {
            hunk_group(out, &group, &mut told);
        });
        section(out, "Checks", review.governing.first(), |out, _| {
            let (checked, unchecked) = review.checks();
            checked.into_iter().for_each(|lesson| governing(out, lesson));
            if !unchecked.is_empty() {
                out.field(2, "no check", some_of(&unchecked, usize::MAX));
            }
        });
        section(out, "Advice", &review.advice, |out, advice| {
            out.line(format_args!("  {}", advice.account()));
            advice.remarks.iter().for_each(|remark| advised(out, remark));
        });
        section(out, "All changes", &review.edits.others, remark);
        section(out, "Not blocking", review.warnings(), findings::block);
        let awaits_run = |finding: &Finding| finding.check.is_some() && finding.hint.is_none();
        if review.blocking().any(awaits_run) {
            out.line("");
            out.hint("with the change checked out, `git lessons reverify` runs its checks.");
        }
    }

    fn outcome(&self) -> Outcome {
        Outcome::finding_if(self.blocks)
    }
}

/// A heading over its items; nothing if there are none.
fn section<T>(
    out: &mut Text,
    heading: &str,
    items: impl IntoIterator<Item = T>,
    mut show: impl FnMut(&mut Text, T),
) {
    for (index, item) in items.into_iter().enumerate() {
        if index == 0 {
            out.put(BOLD, format_args!("\n{heading}")).line("");
        }
        show(out, item);
    }
}

/// A lesson's fix is told only the first time.
fn hunk_group<'r>(out: &mut Text, group: &HunkGroup<'r>, told: &mut HashSet<&'r LessonId>) {
    if !told.is_empty() {
        out.line("");
    }
    out.put(BOLD, format_args!("  {}", some_of(&group.hunks, HUNKS_NAMED))).line("");
    let shown = group.hunks.iter().filter(|_| group.is_pinpointed());
    let mut lines = shown.flat_map(|hunk| hunk.changed_lines());
    for DiffLine { sign, text, .. } in lines.by_ref().take(DIFF_LINES) {
        findings::diff_line(out, format!("{sign} {text}").trim_end(), 4);
    }
    let left_out = lines.count();
    if left_out > 0 {
        out.put(DIM, format_args!("    and {}", count(left_out, "more line"))).line("");
    }
    for HunkLesson { id, title, fix, why, accepted, .. } in group.lessons {
        let is_first = told.insert(id);
        out.put(PLAIN, "    ").put(BOLD, id).put(PLAIN, format_args!("  {}", one_line(title)));
        out.put(DIM, if *accepted { "" } else { " (not yet accepted)" }).line("");
        out.field(6, "why", why);
        fix.iter().filter(|_| is_first).for_each(|fix| out.field(6, "fix", fix));
    }
    if group.more_lessons > 0 {
        out.put(DIM, format_args!("    and {}", count(group.more_lessons, "more lesson"))).line("");
    }
}

fn governing(out: &mut Text, lesson: &Governing) {
    out.put(state_style(lesson.state), format_args!("  {}  ", lesson.state))
        .put(BOLD, &lesson.id)
        .line(format_args!("  {}", lesson.outcome()));
    lesson.check.iter().for_each(|check| out.field(4, "check", check));
}

fn advised(out: &mut Text, remark: &AdviceRemark) {
    out.put(WARN, "  advice  ")
        .put(BOLD, &remark.lesson)
        .line(format_args!("  {}", one_line(&remark.title)));
    out.field(10, "at", remark.place());
    out.field(10, "why", &remark.remark);
    findings::diff_line(out, &remark.diff(), 10);
}

fn remark(out: &mut Text, Remark { subject, what, values, .. }: &Remark) {
    let done = format!("  {what} {}", values.join(", "));
    out.put(PLAIN, "  ").put(BOLD, subject).line(done.trim_end());
}

fn command(out: &mut Text, NewCommand { lesson, check }: &NewCommand) {
    out.put(PLAIN, "  ").put(BOLD, lesson).line("");
    out.field(4, "check", &check.run);
    check.expect.iter().for_each(|text| out.field(4, "expect", text));
}
