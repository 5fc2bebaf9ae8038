//! GitHub: pull requests, comments, and the Action.

#[cfg(feature = "github")]
mod api;
#[cfg(not(feature = "github"))]
#[path = "no_api.rs"]
mod api;
mod failure;
mod host;
mod pull_request;

pub use pull_request::{Opened, PullRequest, closed_pull_request, open_pull_request, page_to_open};
