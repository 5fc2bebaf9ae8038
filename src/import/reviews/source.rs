//! What a forge tells of its reviews, as plain values.

use std::ops::RangeInclusive;

use jiff::Timestamp;

use crate::error::Result;

pub trait ReviewSource {
    /// `host/owner/name`
    fn name(&self) -> String;

    /// The `most` merged pull requests that were active last.
    fn merged(&self, most: usize) -> Result<Vec<MergedPull>>;

    fn threads(&self, pull: &MergedPull) -> Result<Vec<ReviewThread>>;

    /// `None` if the commit has no such file, or the forge no longer has it.
    fn file(&self, commit: &str, path: &str) -> Result<Option<Vec<u8>>>;
}

pub struct MergedPull {
    pub number: u64,
    /// `None` for an account that has been deleted.
    pub author: Option<String>,
    /// Its last commit.
    pub head: String,
    pub merged_at: Timestamp,
}

/// The comment that starts a thread.
pub struct ReviewThread {
    pub url: String,
    /// `None` for an account that has been deleted.
    pub reviewer: Option<String>,
    pub is_by_bot: bool,
    /// Markdown.
    pub text: String,
    /// The commit that the reviewer was reading.
    pub commit: String,
    pub path: String,
    /// From 1, in that commit. `None` for a comment on a whole file, or on deleted lines.
    pub lines: Option<RangeInclusive<usize>>,
}
