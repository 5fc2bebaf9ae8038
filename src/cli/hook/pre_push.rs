//! `git lessons hook pre-push`: judges each branch that git is about to push.

use std::path::Path;

use serde::Serialize;

use super::sharing;
use crate::agents::activity::{self, Activity};
use crate::cli::args::read_stdin;
use crate::cli::ui::{Outcome, PLAIN, Report, Text, Ui};
use crate::cli::{findings, reading};
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::ledger::{Ledger, LedgerNames};
use crate::sync;
use crate::text::shell_word;
use crate::verdict::push::{self, Push, Remedy};
use crate::verdict::{self, CodeChange, Judgement};

/// Room for a mirror push of 200,000 refs.
const MAX_INPUT_BYTES: usize = 64 << 20;

#[derive(Default, Serialize)]
struct Verdicts {
    branches: Vec<BranchVerdict>,
}

#[derive(Serialize)]
struct BranchVerdict {
    branch: String,
    #[serde(flatten)]
    judgement: Judgement,
    #[serde(skip)]
    remedy: Option<Remedy>,
}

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
    let verdicts = check(&repo, &push, ui).map_err(cannot_check)?;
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

/// Before it stops a push, it asks the remote: a teammate may have the proof.
fn check(repo: &Repo, push: &Push, ui: &mut Ui) -> Result<Verdicts> {
    let changes = push.changes(repo)?;
    let first = judge(repo, &changes, ui);
    let would_stop = match &first {
        Ok(verdicts) => verdicts.outcome() != Outcome::Done,
        Err(error) => matches!(
            error.code,
            Code::NotSynced | Code::NoLedger | Code::Incomplete | Code::Rewritten
        ),
    };
    let is_news = would_stop && sharing::fetch(repo, push, ui);
    let last = if is_news { judge(repo, &changes, ui) } else { first };
    last.inspect(|verdicts| note_refusals(repo, verdicts))
}

/// Keeps what was refused for `recap`.
fn note_refusals(repo: &Repo, verdicts: &Verdicts) {
    for verdict in verdicts.branches.iter().filter(|verdict| verdict.judgement.blocks()) {
        let blocking = verdict.judgement.findings.iter().filter(|finding| finding.blocking);
        let mut lessons: Vec<_> = blocking.filter_map(|finding| finding.lesson.clone()).collect();
        lessons.sort_by_key(|id| id.key());
        lessons.dedup();
        activity::note(repo, Activity::Push { branch: verdict.branch.clone(), lessons });
    }
}

fn judge(repo: &Repo, changes: &[CodeChange], ui: &mut Ui) -> Result<Verdicts> {
    let mut verdicts = Verdicts::default();
    if changes.is_empty() {
        return Ok(verdicts);
    }
    let ledger = Ledger::in_force(repo)?;
    ui.warn_all(ledger.warnings());
    let guards = verdict::guards(&ledger, &reading::catalog(&ledger, ui)?)?;
    for change in changes {
        let judge = || verdict::judge(repo, &guards, &ledger.settings().docs, change);
        let judgement = sync::with_content(repo, change, judge)?;
        let remedy = push::remedy(repo, &guards, change, &judgement)?;
        verdicts.branches.push(BranchVerdict {
            branch: change.targets.concat(),
            judgement,
            remedy,
        });
    }
    Ok(verdicts)
}

impl Report for Verdicts {
    fn render(&self, out: &mut Text) {
        for BranchVerdict { branch, judgement, remedy } in &self.branches {
            if !judgement.blocks() {
                findings::warning_line(judgement)
                    .iter()
                    .for_each(|warning| out.line(format_args!("git-lessons: {warning}")));
                continue;
            }
            let what = if self.branches.len() == 1 {
                "this push".into()
            } else {
                format!("the push of {branch}")
            };
            findings::refusal(out.put(PLAIN, "git-lessons: "), &what, judgement);
            match remedy {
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
        Outcome::finding_if(self.branches.iter().any(|verdict| verdict.judgement.blocks()))
    }
}
