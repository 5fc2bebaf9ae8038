//! Reading merged pull requests and their review threads.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::Value;

use super::api::Api;
use super::failure::{ApiFailure, persist};
use super::host::{ApiAccess, RepoAddress};
use crate::error::{Code, Context, Error, Result};
use crate::git::Repo;
use crate::import::{self, ImportBatch, MergedPull, ReviewLimits, ReviewSource, ReviewThread};
use crate::ledger::LedgerNames;

/// GitHub allows 100, but often times out on that many review comments.
const PAGE: usize = 50;
/// Pull requests that were closed and not merged fill pages too, but not for ever.
const MAX_PAGES: usize = 200;
/// Their pull requests have no code to review.
const UPDATERS: [&str; 2] = ["dependabot[bot]", "renovate[bot]"];
const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

struct GithubReviews {
    api: Api,
    address: RepoAddress,
}

#[derive(Deserialize)]
struct Account {
    login: String,
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Deserialize)]
struct ClosedPull {
    number: u64,
    user: Option<Account>,
    head: Tip,
    merged_at: Option<Timestamp>,
}

#[derive(Deserialize)]
struct Tip {
    sha: String,
}

/// `line` and `commit_id` move with each push, and `line` is null once a comment is outdated. The
/// `original_` ones always say what the reviewer saw.
#[derive(Deserialize)]
struct ReviewComment {
    html_url: String,
    user: Option<Account>,
    body: Option<String>,
    in_reply_to_id: Option<u64>,
    path: String,
    original_commit_id: String,
    original_line: Option<usize>,
    original_start_line: Option<usize>,
    side: Option<String>,
    start_side: Option<String>,
    subject_type: Option<String>,
}

/// The lessons in the reviews of the repository that the ledger's remote names. It fails with
/// [`Code::Unsupported`], before any request, if that is not known to be on a GitHub.
pub fn import_reviews(
    repo: &Repo,
    limits: ReviewLimits,
    progress: &dyn Fn(usize, usize),
) -> Result<ImportBatch> {
    let remote = LedgerNames::of(repo).remote;
    let address = repo.remote_url(&remote).and_then(|url| RepoAddress::parse(&url));
    let address = address.ok_or_else(|| {
        Error::new(Code::Unsupported, format!("the remote `{remote}` is no repository on GitHub"))
            .hint("reviews are read only from there; `import --from-history` works anywhere.")
    })?;
    let access = ApiAccess::to(&address.host).ok_or_else(|| {
        let code = if address.host == "github.com" { Code::Usage } else { Code::Unsupported };
        Error::new(code, format!("there is no GitHub token for {}", address.host))
            .hint("run `gh auth login`, or set GH_TOKEN (and GH_HOST, for an Enterprise Server).")
    })?;
    let reviews = GithubReviews { api: Api::connect(&access)?, address };
    import::from_reviews(repo, &reviews, limits, progress)
}

impl GithubReviews {
    fn route(&self, rest: &str) -> String {
        format!("/repos/{}/{rest}", self.address.full_name())
    }
}

impl ReviewSource for GithubReviews {
    fn name(&self) -> String {
        format!("{}/{}", self.address.host, self.address.full_name())
    }

    fn merged(&self, most: usize) -> Result<Vec<MergedPull>> {
        let query = format!("pulls?state=closed&sort=updated&direction=desc&per_page={PAGE}");
        let (mut merged, mut next) = (Vec::<MergedPull>::new(), Some(self.route(&query)));
        for _ in 0..MAX_PAGES {
            let Some(route) = next.take().filter(|_| merged.len() < most) else { break };
            let page;
            (page, next) = read(|| self.api.page::<ClosedPull>(&route))?;
            for ClosedPull { number, user, head, merged_at } in page {
                let author = user.map(|user| user.login);
                let is_update = author.as_deref().is_some_and(|it| UPDATERS.contains(&it));
                // One that is active meanwhile pushes another onto the next page too.
                let is_known = merged.iter().any(|pull| pull.number == number);
                if let Some(merged_at) = merged_at.filter(|_| !is_update && !is_known) {
                    merged.push(MergedPull { number, author, head: head.sha, merged_at });
                }
            }
        }
        merged.truncate(most);
        Ok(merged)
    }

    fn threads(&self, pull: &MergedPull) -> Result<Vec<ReviewThread>> {
        let route = self.route(&format!("pulls/{}/comments?per_page={PAGE}", pull.number));
        let comments = read(|| self.api.list::<ReviewComment>(&route))?;
        Ok(comments.into_iter().filter(|it| it.in_reply_to_id.is_none()).map(Into::into).collect())
    }

    /// The API has the commits that a forced push replaced, which no ref leads to.
    fn file(&self, commit: &str, path: &str) -> Result<Option<Vec<u8>>> {
        let [commit, path] = [commit, path].map(|text| utf8_percent_encode(text, IN_PATH));
        let route = self.route(&format!("contents/{path}?ref={commit}"));
        let found: Value = read(|| self.api.find(&route))?.unwrap_or_default();
        // A folder has no content, and a file over 1 MB has it in no encoding.
        let content = found["content"].as_str().filter(|_| found["encoding"] == "base64");
        let bytes = content.map(|content| BASE64_STANDARD.decode(content.replace('\n', "")));
        bytes.transpose().context(Code::Remote, format_args!("GitHub sent {path} garbled"))
    }
}

impl From<ReviewComment> for ReviewThread {
    fn from(comment: ReviewComment) -> Self {
        let is_deleted = |side: &Option<String>| side.as_deref() == Some("LEFT");
        let is_on_lines =
            comment.subject_type.as_deref() != Some("file") && !is_deleted(&comment.side);
        let first = comment.original_start_line.filter(|_| !is_deleted(&comment.start_side));
        let last = comment.original_line.filter(|_| is_on_lines);
        Self {
            url: comment.html_url,
            is_by_bot: comment.user.as_ref().is_some_and(Account::is_bot),
            reviewer: comment.user.map(|user| user.login),
            text: comment.body.unwrap_or_default(),
            commit: comment.original_commit_id,
            path: comment.path,
            lines: last.map(|last| first.unwrap_or(last)..=last),
        }
    }
}

impl Account {
    /// An app, or a program that has an account as a person would.
    fn is_bot(&self) -> bool {
        let login = self.login.to_lowercase();
        self.kind == "Bot" || ["[bot]", "-bot", "-robot"].iter().any(|end| login.ends_with(end))
    }
}

fn read<T>(call: impl Fn() -> Result<T, ApiFailure>) -> Result<T> {
    persist(call).map_err(|failure| match failure {
        ApiFailure::Forbidden(_) => Error::from(failure)
            .hint("use one that may read this repository's pull requests and contents."),
        _ => failure.into(),
    })
}
