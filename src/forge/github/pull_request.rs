//! Opening a pull request, or updating the one that is open.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::api::Api;
use super::failure::{ApiFailure, persist};
use super::host::{ApiAccess, RepoAddress};
use crate::error::Result;

pub struct PullRequest<'a> {
    /// The branch with the change, in the same repository.
    pub head: &'a str,
    pub base: &'a str,
    pub title: &'a str,
    pub body: &'a str,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct OpenedPullRequest {
    #[serde(rename(deserialize = "html_url"))]
    pub url: String,
    pub number: u64,
    /// False if it was open already, and has been updated.
    #[serde(skip_deserializing)]
    pub created: bool,
}

/// Whether a request is open, and how it ended.
#[derive(Deserialize)]
pub struct PullRequestState {
    #[serde(default)]
    state: String,
    merged_at: Option<String>,
}

impl PullRequestState {
    pub fn was_merged(&self) -> bool {
        self.merged_at.is_some()
    }
}

/// `None` if the remote is not on a GitHub, or there is no token for it.
pub fn open_pull_request(
    remote_url: &str,
    request: &PullRequest<'_>,
) -> Result<Option<OpenedPullRequest>> {
    let Some((api, address)) = connect(remote_url)? else {
        return Ok(None);
    };
    Ok(Some(persist(|| open_or_update(&api, &address, request))?))
}

/// The newest request from `head` into `base`, if it is known to have been closed.
pub fn closed_pull_request(
    remote_url: &str,
    head: &str,
    base: &str,
) -> Result<Option<PullRequestState>> {
    let Some((api, address)) = connect(remote_url)? else {
        return Ok(None);
    };
    let newest_first =
        persist(|| api.list::<PullRequestState>(&search(&address, "all", head, base)))?;
    Ok(newest_first.into_iter().next().filter(|request| request.state == "closed"))
}

/// The page on which a person can open the request, if the remote is on github.com.
pub fn page_to_open(remote_url: &str, request: &PullRequest<'_>) -> Option<String> {
    let address = RepoAddress::parse(remote_url).filter(|address| address.host == "github.com")?;
    let PullRequest { head, base, .. } = request;
    Some(format!("https://github.com/{}/compare/{base}...{head}?expand=1", address.full_name()))
}

fn connect(remote_url: &str) -> Result<Option<(Api, RepoAddress)>> {
    let Some(address) = RepoAddress::parse(remote_url) else {
        return Ok(None);
    };
    ApiAccess::to(&address.host).map(|access| Ok((Api::connect(&access)?, address))).transpose()
}

fn search(address: &RepoAddress, state: &str, head: &str, base: &str) -> String {
    let [head, base] = [&format!("{}:{head}", address.owner), base]
        .map(|text| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string());
    format!("/repos/{}/pulls?state={state}&head={head}&base={base}", address.full_name())
}

fn open_or_update(
    api: &Api,
    address: &RepoAddress,
    request: &PullRequest<'_>,
) -> Result<OpenedPullRequest, ApiFailure> {
    let PullRequest { head, base, title, body } = request;
    let pulls = format!("/repos/{}/pulls", address.full_name());
    if let Some(open) = api.list::<OpenedPullRequest>(&search(address, "open", head, base))?.first()
    {
        let changes = json!({ "title": title, "body": body });
        return api.patch(&format!("{pulls}/{}", open.number), &changes);
    }
    match api.post(&pulls, &json!({ "head": head, "base": base, "title": title, "body": body })) {
        Ok(opened) => Ok(OpenedPullRequest { created: true, ..opened }),
        // It was opened since we looked, and the next look finds it.
        Err(ApiFailure::Refused(said)) if said.contains("already exists") => {
            Err(ApiFailure::Passing(said))
        }
        Err(failure) => Err(failure),
    }
}
