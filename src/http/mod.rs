//! The one HTTP client: for GitHub's API, a model's download, and a registry's listing.

mod client;
mod connector;
mod download;

#[cfg(feature = "github")]
pub use client::HttpClient;
pub use download::Download;

pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Requests are made one at a time, by callers that wait for them.
pub fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

/// The first line of the innermost cause: the messages around it say little.
pub fn cause(error: &(dyn std::error::Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |it| it.source());
    let text = chain.last().map(ToString::to_string).unwrap_or_default();
    text.lines().next().unwrap_or_default().to_owned()
}
