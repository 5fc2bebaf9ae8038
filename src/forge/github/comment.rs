//! The one comment on a pull request, updated in place.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::api::Api;
use super::failure::{ApiFailure, persist};
use super::host::ApiAccess;
use crate::error::Result;

/// How a later run, of any version, knows the comment.
const MARKER: &str = "<!-- git-lessons -->";
/// GitHub takes 65,536 characters.
pub const MAX_BYTES: usize = 65_000;

pub struct Comment<'a> {
    /// `owner/name`
    pub repository: &'a str,
    pub number: u64,
    pub markdown: &'a str,
    /// If false, an earlier comment is brought up to date, but none is started.
    pub is_news: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CommentOutcome {
    Created,
    Updated,
    Unchanged,
    NothingToSay,
    /// The token may only read, as on a pull request from a fork.
    Forbidden,
}

#[derive(Deserialize)]
struct PostedComment {
    id: u64,
    body: Option<String>,
    /// Absent for an account that has been deleted.
    user: Option<User>,
}

#[derive(Deserialize)]
struct User {
    login: String,
    #[serde(rename = "type")]
    kind: String,
}

impl Comment<'_> {
    pub fn post(&self, access: &ApiAccess) -> Result<CommentOutcome> {
        let api = Api::connect(access)?;
        match persist(|| self.create_or_update(&api)) {
            Err(ApiFailure::Forbidden(_)) => Ok(CommentOutcome::Forbidden),
            other => Ok(other?),
        }
    }

    fn create_or_update(&self, api: &Api) -> Result<CommentOutcome, ApiFailure> {
        let issues = format!("/repos/{}/issues", self.repository);
        let comments = format!("{issues}/{}/comments", self.number);
        let body = format!("{MARKER}\n{}", self.markdown.trim_end());
        let write = json!({ "body": body });
        match ours(api, api.list(&format!("{comments}?per_page=100"))?)? {
            Some(posted) if posted.body.as_ref() == Some(&body) => Ok(CommentOutcome::Unchanged),
            Some(PostedComment { id, .. }) => api
                .patch::<IgnoredAny>(&format!("{issues}/comments/{id}"), &write)
                .map(|_| CommentOutcome::Updated),
            None if self.is_news => {
                api.post::<IgnoredAny>(&comments, &write).map(|_| CommentOutcome::Created)
            }
            None => Ok(CommentOutcome::NothingToSay),
        }
    }
}

/// Anyone can copy the marker, so the author must match too.
fn ours(api: &Api, mut comments: Vec<PostedComment>) -> Result<Option<PostedComment>, ApiFailure> {
    comments.retain(|posted| posted.body.as_ref().is_some_and(|body| body.starts_with(MARKER)));
    if comments.is_empty() {
        return Ok(None);
    }
    // A workflow's token, or an app's, may not ask who it is. It writes as a bot.
    let me = match api.get::<User>("/user") {
        Ok(user) => Some(user.login),
        Err(ApiFailure::Forbidden(_)) => None,
        Err(failure) => return Err(failure),
    };
    let is_me = |user: &User| me.as_ref().map_or(user.kind == "Bot", |me| user.login == *me);
    Ok(comments.into_iter().find(|posted| posted.user.as_ref().is_some_and(is_me)))
}
