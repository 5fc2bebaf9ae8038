//! Opening a pull request, or updating the one that is open.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::api::Api;
use super::failure::{Failure, persist};
use super::host::{Access, Address};
use crate::error::Result;

pub struct PullRequest<'a> {
    /// The branch with the change, in the same repository.
    pub head: &'a str,
    pub base: &'a str,
    pub title: &'a str,
    pub body: &'a str,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Opened {
    #[serde(rename(deserialize = "html_url"))]
    pub url: String,
    pub number: u64,
    /// False if it was open already, and has been updated.
    #[serde(skip_deserializing)]
    pub created: bool,
}

/// `None` if the remote is not on a GitHub, or there is no token for it.
pub fn open_pull_request(remote_url: &str, request: &PullRequest<'_>) -> Result<Option<Opened>> {
    let Some(address) = Address::parse(remote_url) else {
        return Ok(None);
    };
    let Some(access) = Access::to(&address.host) else {
        return Ok(None);
    };
    let api = Api::connect(&access)?;
    Ok(Some(persist(|| open_or_update(&api, &address, request))?))
}

fn open_or_update(
    api: &Api,
    address: &Address,
    request: &PullRequest<'_>,
) -> Result<Opened, Failure> {
    let PullRequest { head, base, title, body } = request;
    let pulls = format!("/repos/{}/pulls", address.full_name());
    let encoded = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
    let owned_head = format!("{}:{head}", address.owner);
    let search = format!("{pulls}?state=open&head={}&base={}", encoded(&owned_head), encoded(base));
    if let Some(open) = api.list::<Opened>(&search)?.first() {
        let changes = json!({ "title": title, "body": body });
        return api.patch(&format!("{pulls}/{}", open.number), &changes);
    }
    match api.post(&pulls, &json!({ "head": head, "base": base, "title": title, "body": body })) {
        Ok(opened) => Ok(Opened { created: true, ..opened }),
        // It was opened since we looked, and the next look finds it.
        Err(Failure::Refused(said)) if said.contains("already exists") => {
            Err(Failure::Passing(said))
        }
        Err(failure) => Err(failure),
    }
}
