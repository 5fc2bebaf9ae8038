//! `git lessons hook pre-push`: judges each branch that git is about to push.

use std::path::Path;

use super::sharing;
use crate::cli::args::read_stdin;
use crate::cli::checks::{self, CheckWatcher};
use crate::cli::findings;
use crate::cli::ui::{Outcome, PLAIN, Report, Text, Ui};
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::ledger::LedgerNames;
use crate::report::activity::{self, Activity};
use crate::sync::{self, BranchVerdict, PushVerdict};
use crate::text::shell_word;
use crate::verdict::{Push, Remedy};

/// Room for a mirror push of 200,000 refs.
const MAX_INPUT_BYTES: usize = 64 << 20;

pub fn run(arguments: &[String], ui: &mut Ui) -> Result<Outcome> {
    let cannot_check = |error: Error| {
        let skip = "`git push --no-verify` pushes without the check.";
        error.about("git-lessons cannot check this push").also_hint(skip)
    };
    let (repo, push) = read(arguments).map_err(cannot_check)?;
    if let Some(refusal) = sharing::refusal(&repo, &push).map_err(cannot_check)? {
        sharing::tell(&refusal, ui);
        return Ok(Outcome::Finding);
    }
    let verdicts = sync::judge_push(&repo, &push, &mut CheckWatcher::of_hook(ui));
    let verdicts = verdicts.map_err(cannot_check)?;
    ui.warn_all(&verdicts.warnings);
    ui.warn_all(verdicts.branches.iter().flat_map(|branch| &branch.verdict.remarks));
    note_refusals(&repo, &verdicts);
    if verdicts.outcome() == Outcome::Done {
        sharing::publish(&repo, &push, ui);
    }
    if ui.is_json() {
        return ui.show(&verdicts);
    }
    // Git's own output goes to stderr, and `git push --porcelain` owns stdout.
    ui.aside(|out| verdicts.render(out));
    Ok(verdicts.outcome())
}

fn read(arguments: &[String]) -> Result<(Repo, Push)> {
    let repo = Repo::discover(Path::new("."))?;
    let remote = arguments.first().cloned().unwrap_or_else(|| LedgerNames::of(&repo).remote);
    let push = match arguments.is_empty().then(|| Push::from_pre_commit(&repo)).transpose()? {
        Some(Some(push)) => push,
        Some(None) | None => Push::parse(&remote, &read_stdin(MAX_INPUT_BYTES)?)?,
    };
    crate::doctor::answer_probe(&push)?;
    Ok((repo, push))
}

/// Keeps what was refused for `recap`.
fn note_refusals(repo: &Repo, verdicts: &PushVerdict) {
    for BranchVerdict { branch, verdict, .. } in
        verdicts.branches.iter().filter(|it| it.verdict.blocks())
    {
        let blocking = verdict.findings.iter().filter(|finding| finding.blocking);
        let mut lessons: Vec<_> = blocking.filter_map(|finding| finding.lesson.clone()).collect();
        lessons.sort_by_key(|id| id.key());
        lessons.dedup();
        activity::note(repo, Activity::Push { branch: branch.clone(), lessons });
    }
}

impl Report for PushVerdict {
    fn render(&self, out: &mut Text) {
        for BranchVerdict { branch, verdict, remedy } in &self.branches {
            if !verdict.blocks() {
                findings::guards_remarks(out, verdict);
                findings::warning_line(verdict)
                    .iter()
                    .for_each(|warning| out.line(format_args!("git-lessons: {warning}")));
                continue;
            }
            let mut unpassed = verdict.runs.clone();
            unpassed.retain(|run| !run.passed() && !run.pending);
            checks::render(out, &unpassed);
            let what = if self.branches.len() == 1 {
                "this push".into()
            } else {
                format!("the push of {branch}")
            };
            findings::refusal(out.put(PLAIN, "git-lessons: "), &what, verdict);
            match remedy {
                Some(Remedy::Mend) => out.hint("mend the code and commit, then push again."),
                Some(Remedy::Reverify) => out.hint("run `git lessons reverify`, then push again."),
                Some(Remedy::Commit) => out.hint(
                    "what passed is in your work tree, \
                     but not in this commit: commit it, then push again.",
                ),
                Some(Remedy::SwitchTo(branch)) => {
                    let place =
                        branch.as_deref().map_or_else(|| "--detach COMMIT".into(), shell_word);
                    out.hint(format_args!(
                        "run `git switch {place}` and \
                         `git lessons reverify`, then push again."
                    ));
                }
                None => {}
            }
        }
    }

    fn outcome(&self) -> Outcome {
        Outcome::finding_if(self.blocks())
    }
}
