//! The workflows' texts: filling one in, and knowing one that nobody has edited since.

use regex::Regex;

use super::action_repo::{ActionRepo, PLACEHOLDER};
use super::gitlab::{self, GitlabPipeline};
use crate::error::Result;
use crate::git::Repo;
use crate::ledger::LedgerNames;

pub const GITHUB: WorkflowTemplate = WorkflowTemplate {
    path: ".github/workflows/lessons.yml",
    text: include_str!("../../../templates/ci/github.yml"),
    released: &[include_str!("../../../templates/ci/0.1/github.yml")],
};
pub const GITHUB_LEDGER: WorkflowTemplate = WorkflowTemplate {
    path: ".github/workflows/review-lessons.yml",
    text: include_str!("../../../templates/ci/github-ledger.yml"),
    released: &[include_str!("../../../templates/ci/0.1/github-ledger.yml")],
};
pub const GITLAB: WorkflowTemplate = WorkflowTemplate {
    path: gitlab::OUR_JOB,
    text: include_str!("../../../templates/ci/gitlab.yml"),
    released: &[include_str!("../../../templates/ci/0.1/gitlab.yml")],
};
pub const GITLAB_LEDGER: WorkflowTemplate = WorkflowTemplate {
    path: gitlab::PIPELINE,
    text: include_str!("../../../templates/ci/gitlab-ledger.yml"),
    released: &[],
};
/// The keys with which both GitLab jobs get git-lessons.
const GITLAB_INSTALL: &str = include_str!("../../../templates/ci/gitlab-install.yml");

pub struct WorkflowTemplate {
    pub path: &'static str,
    text: &'static str,
    /// What earlier versions wrote, which is ours to bring up to date.
    released: &'static [&'static str],
}

/// What a workflow's file is to become.
pub enum WorkflowEdit {
    Current(ActionRepo),
    Write(ActionRepo, String),
    /// The team has made it their own.
    Edited,
}

impl WorkflowTemplate {
    pub fn plan(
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
        let pipeline = GitlabPipeline::of(repo.root()?);
        Ok(whole(self.text)
            .replace("%PIPELINE%", pipeline.rule())
            .replace("%STAGE%", &quoted(pipeline.stage))
            .replace("%REPOSITORY%", &home.repository)
            .replace("%REF%", &home.reference)
            .replace("%DEFAULT_BRANCH%", &quoted(default_branch))
            .replace("%LEDGER_BRANCH%", &quoted(names.branch)))
    }

    /// The address that `text` was filled in with; `None` if anything but the blanks differs.
    pub fn home_in(&self, text: &[u8]) -> Option<ActionRepo> {
        let (text, rules) = (tidy(text), gitlab::RULES.map(regex::escape).join("|"));
        let (_, [repository, reference]) =
            [self.text].iter().chain(self.released).find_map(|template| {
                let pattern = regex::escape(&whole(template))
                    .replace("%REPOSITORY%", r"(\S+)")
                    .replace("%REF%", r"(\S+)")
                    .replace("%DEFAULT_BRANCH%", r#""\S+""#)
                    .replace("%LEDGER_BRANCH%", r#""\S+""#)
                    .replace("%STAGE%", r#""[^"]+""#)
                    .replace("%PIPELINE%", &format!("(?:{rules})"));
                Some(Regex::new(&format!("^{pattern}$")).ok()?.captures(&text)?.extract())
            })?;
        Some(ActionRepo { repository: repository.into(), reference: reference.into() })
    }
}

fn whole(template: &str) -> String {
    tidy(template.as_bytes()).replace("%INSTALL%\n", &tidy(GITLAB_INSTALL.as_bytes()))
}

/// The text without what an editor or a checkout may have done to it.
fn tidy(bytes: &[u8]) -> String {
    format!("{}\n", crate::text::decode(bytes).replace("\r\n", "\n").trim_end())
}
