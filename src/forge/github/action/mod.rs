//! The Action. It works in three steps, so that the one that runs checks never holds the token.

mod conclusion;
mod event;
mod fetch;

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

pub use super::comment::CommentOutcome;
pub use conclusion::{Conclusion, EventVerdict};

use super::comment::Comment;
use super::host::{ApiAccess, RepoAddress, variable};
use crate::error::{Code, Context, Error, Result};
use crate::forge::ForgeFormat;
use crate::git::{Repo, WithheldConfig};
use crate::sync;
use event::{Trigger, WorkflowEvent};

/// The name under which the base repository is known when `origin` is a fork.
const BASE_REMOTE: &str = "lessons-base";
const BOT: [(&str, &str); 2] = [
    ("user.name", "github-actions[bot]"),
    ("user.email", "41898282+github-actions[bot]@users.noreply.github.com"),
];

/// One run of the Action, as its variables describe it.
pub struct Job {
    /// The checkout, with the settings of this run. None of them is written to its config.
    pub repo: Repo,
    event: WorkflowEvent,
    /// The remote that has the base repository's code.
    remote: String,
    /// `owner/name` of the base repository.
    repository: String,
    token: Option<String>,
}

impl Job {
    pub fn from_env(checkout: &Repo) -> Result<Self> {
        let event = WorkflowEvent::from_env()?;
        let server = required("GITHUB_SERVER_URL")?.trim_end_matches('/').to_owned();
        let repository = required("GITHUB_REPOSITORY")?;
        let token = variable("LESSONS_TOKEN");
        let mut settings: Vec<(String, String)> = Vec::new();
        let mut set = |key: &str, value: &str| settings.push((key.into(), value.into()));

        // A fork's own ledger could say anything.
        let origin = checkout.remote_url("origin").and_then(|url| RepoAddress::parse(&url));
        let is_fork = origin.zip(event.fork()).is_some_and(|(origin, fork)| {
            origin.full_name().eq_ignore_ascii_case(fork) && !fork.eq_ignore_ascii_case(&repository)
        });
        let remote = if is_fork { BASE_REMOTE } else { "origin" };
        if is_fork {
            set(&format!("remote.{remote}.url"), &format!("{server}/{repository}"));
            set("lessons.remote", remote);
        }
        if let Some(branch) = variable("LESSONS_BRANCH") {
            set("lessons.branch", &branch);
        }
        for (key, value) in BOT.into_iter().filter(|(key, _)| checkout.config(key).is_none()) {
            set(key, value);
        }
        if let Some(token) = &token {
            // The empty value drops the header that a checkout left; GitHub refuses two.
            let key = format!("http.{server}/.extraheader");
            let basic = BASE64_STANDARD.encode(format!("x-access-token:{token}"));
            set(&key, "");
            set(&key, &format!("Authorization: Basic {basic}"));
        }
        let repo = checkout.with_config(settings)?;
        Ok(Self { repo, event, remote: remote.to_owned(), repository, token })
    }

    /// Takes the token that `actions/checkout` left in git's config away, until this is dropped.
    pub fn withhold_credentials(&self) -> Result<WithheldConfig> {
        self.repo.withhold_config(r"^http\..*\.extraheader$", &scratch_dir()?)
    }

    /// Writes the job summary, the SARIF file and the step's outputs.
    pub fn write_results(&self, verdict: &EventVerdict) -> Result<()> {
        append("GITHUB_STEP_SUMMARY", &verdict.page().as_summary())?;
        let review = &verdict.review;
        let sarif = scratch_dir()?.join("git-lessons.sarif");
        fs::write(&sarif, ForgeFormat::Sarif.render(&review.findings))
            .context(Code::Io, format_args!("cannot write {}", sarif.display()))?;

        let blocking = review.blocking().count();
        let lessons: serde_json::Value = review.governing.iter().map(|it| it.id.as_str()).collect();
        let outputs = [
            ("result", verdict.result().to_string()),
            ("blocking", blocking.to_string()),
            ("warnings", (review.findings.len() - blocking).to_string()),
            ("lessons", lessons.to_string()),
            ("sarif", sarif.display().to_string()),
        ];
        append("GITHUB_OUTPUT", &outputs.map(|(name, value)| format!("{name}={value}\n")).concat())
    }

    /// `None` if this is no pull request, or there is no token.
    pub fn comment(&self, verdict: &EventVerdict) -> Result<Option<CommentOutcome>> {
        let (Trigger::PullRequest { number, .. }, Some(token)) = (&self.event.trigger, &self.token)
        else {
            return Ok(None);
        };
        let comment = Comment {
            repository: &self.repository,
            number: *number,
            markdown: &verdict.page().as_comment(),
            is_news: verdict.checks_broke || verdict.review.is_news(),
        };
        let access = ApiAccess { api_url: required("GITHUB_API_URL")?, token: token.clone() };
        comment.post(&access).map(Some)
    }

    /// Shares the runs of this job. Only a push does: other events test code that nobody with
    /// write access has vouched for, or that may never exist on a branch.
    pub fn publish_runs(&self) -> Result<bool> {
        let proofs = matches!(self.event.trigger, Trigger::Push { .. });
        let mut synced = sync::publish(&self.repo, sync::PublishedRefs { lessons: false, proofs })?;
        synced.failures.pop().map_or(Ok(synced.proofs_published), Err)
    }
}

/// An input of the Action that is true or false. One that is left empty is false.
pub fn switch(input: &str) -> Result<bool> {
    match input_named(input).map(|value| value.to_lowercase()).as_deref() {
        Some("true") => Ok(true),
        Some("false") | None => Ok(false),
        Some(other) => Err(bad_input(input, other, "true or false")),
    }
}

/// An input of the Action that is a number of seconds.
pub fn seconds(input: &str) -> Result<u64> {
    let value = input_named(input).unwrap_or_default();
    let seconds = value.parse().ok().filter(|seconds| *seconds > 0);
    seconds.ok_or_else(|| bad_input(input, &value, "a whole number of seconds"))
}

/// action.yml hands the input `run-all` over as `LESSONS_RUN_ALL`.
fn input_named(input: &str) -> Option<String> {
    variable(&format!("LESSONS_{}", input.to_uppercase().replace('-', "_")))
}

fn bad_input(input: &str, value: &str, wanted: &str) -> Error {
    Error::new(Code::Usage, format!("the input `{input}` is {value:?}"))
        .hint(format!("set it to {wanted}."))
}

fn required(name: &str) -> Result<String> {
    variable(name).ok_or_else(|| {
        Error::new(Code::Usage, format!("{name} is not set, so this is not a GitHub workflow"))
            .hint("anywhere else, run `git lessons gate`.")
    })
}

fn scratch_dir() -> Result<PathBuf> {
    required("RUNNER_TEMP").map(PathBuf::from)
}

/// Appends to the file that the variable `name` names.
fn append(name: &str, text: &str) -> Result<()> {
    let path = required(name)?;
    let file = fs::File::options().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .context(Code::Io, format_args!("cannot write {path}"))
}
