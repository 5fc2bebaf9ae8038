//! `init --ci`: the workflows that gate the code and review the ledger.

mod action_repo;
mod gitlab;
mod template;

use std::fs;

pub use action_repo::ActionRepo;
use action_repo::PLACEHOLDER;
use template::{GITHUB, GITHUB_LEDGER, GITLAB, GITLAB_LEDGER, WorkflowEdit, WorkflowTemplate};

use super::Steps;
use crate::disk::write_file;
use crate::error::{Code, Context, Result};
use crate::git::Repo;
use crate::ledger::{Ledger, LedgerEdit, LedgerNames};
use crate::warning::Warning;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Forge {
    Github,
    Gitlab,
}

pub fn install(
    repo: &Repo,
    forge: Option<Forge>,
    home: Option<&ActionRepo>,
    steps: &mut Steps,
) -> Result<()> {
    let forge = forge.unwrap_or_else(|| Forge::of(repo));
    let (template, for_ledger) = match forge {
        Forge::Github => (&GITHUB, &GITHUB_LEDGER),
        Forge::Gitlab => (&GITLAB, &GITLAB_LEDGER),
    };
    let path = repo.root()?.join(template.path);
    let existing = path.exists().then(|| fs::read(&path)).transpose();
    let existing = existing.context(Code::Io, format_args!("cannot read {}", path.display()))?;
    let used = match template.plan(repo, existing.as_deref(), home)? {
        WorkflowEdit::Current(home) => Some(home),
        WorkflowEdit::Write(home, text) => {
            steps.take("write the CI workflow", Some(&path), || write_file(&path, &text))?;
            Some(home)
        }
        WorkflowEdit::Edited => {
            steps.warnings.push(Warning::HasEdits(template.path.into()));
            None
        }
    };
    let used = install_on_ledger(repo, for_ledger, home.or(used.as_ref()), steps)?.or(used);
    if forge == Forge::Gitlab {
        remind_to_include(repo, steps)?;
    }
    if used.is_some_and(|home| home.repository == PLACEHOLDER) {
        steps.warnings.push(Warning::ActionUnknown(PLACEHOLDER));
    }
    Ok(())
}

/// Removes the workflows that nobody has edited. The ledger's goes only if `from_ledger`, as
/// that change reaches the whole team with the next push.
pub fn uninstall(repo: &Repo, from_ledger: bool, steps: &mut Steps) -> Result<()> {
    for template in [&GITHUB, &GITLAB] {
        let Ok(path) = repo.root().map(|root| root.join(template.path)) else { break };
        if fs::read(&path).is_ok_and(|text| template.home_in(&text).is_some()) {
            steps.take("remove the CI workflow", Some(&path), || {
                fs::remove_file(&path)
                    .context(Code::Io, format_args!("cannot remove {}", path.display()))
            })?;
        }
    }
    for template in [&GITHUB_LEDGER, &GITLAB_LEDGER].into_iter().filter(|_| from_ledger) {
        if on_ledger(repo, template.path)?.is_some_and(|text| template.home_in(&text).is_some()) {
            steps.take(format!("remove {} from the ledger", template.path), None, || {
                let mut edit = LedgerEdit::begin(repo)?;
                edit.remove(template.path);
                edit.commit("Remove the workflow that reviews lessons").map(drop)
            })?;
        }
    }
    Ok(())
}

fn install_on_ledger(
    repo: &Repo,
    template: &WorkflowTemplate,
    home: Option<&ActionRepo>,
    steps: &mut Steps,
) -> Result<Option<ActionRepo>> {
    let path = template.path;
    match template.plan(repo, on_ledger(repo, path)?.as_deref(), home)? {
        WorkflowEdit::Current(home) => Ok(Some(home)),
        WorkflowEdit::Write(home, text) => {
            steps.take(format!("commit {path} to the ledger"), None, || {
                let mut edit = LedgerEdit::begin(repo)?;
                edit.put(path, text);
                edit.commit("Review pull requests against the ledger").map(drop)
            })?;
            Ok(Some(home))
        }
        WorkflowEdit::Edited => {
            steps.warnings.push(Warning::HasEdits(format!("{path} on the ledger")));
            Ok(None)
        }
    }
}

fn on_ledger(repo: &Repo, path: &str) -> Result<Option<Vec<u8>>> {
    match Ledger::open(repo) {
        // A dry run has not started it.
        Err(error) if error.code == Code::NoLedger => Ok(None),
        ledger => ledger?.file(path),
    }
}

fn remind_to_include(repo: &Repo, steps: &mut Steps) -> Result<()> {
    let pipeline = fs::read_to_string(repo.root()?.join(gitlab::PIPELINE)).unwrap_or_default();
    if !pipeline.contains(GITLAB.path) {
        steps.warnings.push(Warning::NotIncluded(GITLAB.path));
    }
    Ok(())
}

impl Forge {
    fn of(repo: &Repo) -> Self {
        let url = repo.remote_url(&LedgerNames::of(repo).remote).unwrap_or_default();
        let has_pipeline = repo.root().is_ok_and(|root| root.join(gitlab::PIPELINE).exists());
        if !url.contains("github") && (url.contains("gitlab") || has_pipeline) {
            Self::Gitlab
        } else {
            Self::Github
        }
    }
}
