//! GitHub: pull requests, comments and the Action.

pub mod action;
#[cfg_attr(not(feature = "github"), path = "no_api.rs")]
mod api;
mod comment;
mod failure;
mod host;
mod markdown;
mod page;
mod pull_request;
mod reviews;

pub use page::ReviewPage;
pub use pull_request::{
    OpenedPullRequest, PullRequest, closed_pull_request, open_pull_request, page_to_open,
};
pub use reviews::import_reviews;
