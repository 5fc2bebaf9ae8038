//! `init --ci`: the workflows that gate the code and review the ledger.

use std::fs;
use std::str::FromStr;

use regex::Regex;

use super::Steps;
use crate::disk::write_file;
use crate::error::{Code, Context, Error, Result};
use crate::git::Repo;
use crate::ledger::{Ledger, LedgerEdit, LedgerNames};
use crate::warning::Warning;

/// What stands in a workflow while the address of git-lessons is not known.
const PLACEHOLDER: &str = "OWNER/REPO";
const OWN_TAG: &str = concat!("v", env!("CARGO_PKG_VERSION"));

const GITHUB: WorkflowTemplate = WorkflowTemplate {
    path: ".github/workflows/lessons.yml",
    text: include_str!("../../templates/ci/github.yml"),
};
const GITHUB_LEDGER: WorkflowTemplate = WorkflowTemplate {
    path: ".github/workflows/review-lessons.yml",
    text: include_str!("../../templates/ci/github-ledger.yml"),
};
const GITLAB: WorkflowTemplate = WorkflowTemplate {
    path: ".gitlab/lessons.yml",
    text: include_str!("../../templates/ci/gitlab.yml"),
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Forge {
    Github,
    Gitlab,
}

/// Where on GitHub git-lessons itself is: `OWNER/REPO[@REF]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ActionRepo {
    repository: String,
    reference: String,
}

struct WorkflowTemplate {
    path: &'static str,
    text: &'static str,
}

/// What a workflow's file is to become.
enum WorkflowEdit {
    Current(ActionRepo),
    Write(ActionRepo, String),
    /// The team has made it their own.
    Edited,
}

pub fn install(
    repo: &Repo,
    forge: Option<Forge>,
    home: Option<&ActionRepo>,
    steps: &mut Steps,
) -> Result<()> {
    let forge = forge.unwrap_or_else(|| Forge::of(repo));
    let template = match forge {
        Forge::Github => &GITHUB,
        Forge::Gitlab => &GITLAB,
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
    let used = match forge {
        Forge::Github => install_on_ledger(repo, home.or(used.as_ref()), steps)?.or(used),
        Forge::Gitlab => {
            remind_to_include(repo, steps)?;
            used
        }
    };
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
    if from_ledger && on_ledger(repo)?.is_some_and(|text| GITHUB_LEDGER.home_in(&text).is_some()) {
        steps.take(format!("remove {} from the ledger", GITHUB_LEDGER.path), None, || {
            let mut edit = LedgerEdit::begin(repo)?;
            edit.remove(GITHUB_LEDGER.path);
            edit.commit("Remove the workflow that reviews lessons").map(drop)
        })?;
    }
    Ok(())
}

fn install_on_ledger(
    repo: &Repo,
    home: Option<&ActionRepo>,
    steps: &mut Steps,
) -> Result<Option<ActionRepo>> {
    let path = GITHUB_LEDGER.path;
    match GITHUB_LEDGER.plan(repo, on_ledger(repo)?.as_deref(), home)? {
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

fn on_ledger(repo: &Repo) -> Result<Option<Vec<u8>>> {
    match Ledger::open(repo) {
        // A dry run has not started it.
        Err(error) if error.code == Code::NoLedger => Ok(None),
        ledger => ledger?.file(GITHUB_LEDGER.path),
    }
}

fn remind_to_include(repo: &Repo, steps: &mut Steps) -> Result<()> {
    let pipeline = fs::read_to_string(repo.root()?.join(".gitlab-ci.yml")).unwrap_or_default();
    if !pipeline.contains(GITLAB.path) {
        steps.warnings.push(Warning::NotIncluded(GITLAB.path));
    }
    Ok(())
}

impl Forge {
    fn of(repo: &Repo) -> Self {
        let url = repo.remote_url(&LedgerNames::of(repo).remote).unwrap_or_default();
        let has_pipeline = repo.root().is_ok_and(|root| root.join(".gitlab-ci.yml").exists());
        if !url.contains("github") && (url.contains("gitlab") || has_pipeline) {
            Self::Gitlab
        } else {
            Self::Github
        }
    }
}

impl WorkflowTemplate {
    fn plan(
        &self,
        repo: &Repo,
        existing: Option<&[u8]>,
        asked: Option<&ActionRepo>,
    ) -> Result<WorkflowEdit> {
        let earlier = existing.and_then(|text| self.home_in(text));
        if existing.is_some() && earlier.is_none() {
            return Ok(WorkflowEdit::Edited);
        }
        let earlier = earlier.filter(|home| home.repository != PLACEHOLDER);
        let home = asked.cloned().or(earlier).unwrap_or_else(ActionRepo::of_this_build);
        let text = self.filled(repo, &home)?;
        Ok(if existing.is_some_and(|existing| tidy(existing) == text) {
            WorkflowEdit::Current(home)
        } else {
            WorkflowEdit::Write(home, text)
        })
    }

    fn filled(&self, repo: &Repo, home: &ActionRepo) -> Result<String> {
        let names = LedgerNames::of(repo);
        let default_branch = match repo.default_branch(&names.remote)? {
            Some(branch) => branch,
            None => repo.head_name()?,
        };
        // A JSON string is a YAML one.
        let quoted = |name: String| serde_json::Value::String(name).to_string();
        Ok(tidy(self.text.as_bytes())
            .replace("%REPOSITORY%", &home.repository)
            .replace("%REF%", &home.reference)
            .replace("%DEFAULT_BRANCH%", &quoted(default_branch))
            .replace("%LEDGER_BRANCH%", &quoted(names.branch)))
    }

    /// The address that `text` was filled in with; `None` if anything but the blanks differs.
    fn home_in(&self, text: &[u8]) -> Option<ActionRepo> {
        let pattern = regex::escape(&tidy(self.text.as_bytes()))
            .replace("%REPOSITORY%", r"(\S+)")
            .replace("%REF%", r"(\S+)")
            .replace("%DEFAULT_BRANCH%", r#""\S+""#)
            .replace("%LEDGER_BRANCH%", r#""\S+""#);
        let text = tidy(text);
        let (_, [repository, reference]) =
            Regex::new(&format!("^{pattern}$")).ok()?.captures(&text)?.extract();
        Some(ActionRepo { repository: repository.into(), reference: reference.into() })
    }
}

/// The text without what an editor or a checkout may have done to it.
fn tidy(bytes: &[u8]) -> String {
    format!("{}\n", crate::text::decode(bytes).replace("\r\n", "\n").trim_end())
}

impl ActionRepo {
    /// Cargo's `repository`, at this version's tag.
    fn of_this_build() -> Self {
        env!("CARGO_PKG_REPOSITORY")
            .parse()
            .unwrap_or_else(|_| Self { repository: PLACEHOLDER.into(), reference: OWN_TAG.into() })
    }
}

impl FromStr for ActionRepo {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let address = text.trim().trim_start_matches("https://github.com/");
        let (repository, reference) = address.split_once('@').unwrap_or((address, OWN_TAG));
        let repository = repository.trim_end_matches('/').trim_end_matches(".git");
        let is_name = |part: &str| {
            !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        match repository.split('/').collect::<Vec<_>>()[..] {
            [owner, name] | [owner, name, "action"]
                if is_name(owner) && is_name(name) && reference.split('/').all(is_name) =>
            {
                Ok(Self { repository: format!("{owner}/{name}"), reference: reference.into() })
            }
            _ => Err(Error::new(Code::Usage, "expected OWNER/REPO or OWNER/REPO@REF")),
        }
    }
}
