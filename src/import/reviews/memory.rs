//! What this clone has read of a repository's reviews: a file for each pull request, so that an
//! interruption loses at most one, and none is read twice.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use super::point::PullReview;
use crate::disk;
use crate::error::{Code, Context, Result};
use crate::fingerprint::digest;
use crate::git::Repo;

pub struct ReviewMemory {
    folder: PathBuf,
    /// By the number of the pull request.
    pub reviews: BTreeMap<u64, PullReview>,
}

impl ReviewMemory {
    /// A file that cannot be understood is as good as none: its pull request is read again.
    pub fn open(repo: &Repo, source: &str) -> Self {
        let folder = repo.state_dir().join(format!("reviews/{:016x}", digest(&[source])));
        let read = |path: PathBuf| {
            let number = path.file_stem()?.to_str()?.parse().ok()?;
            Some((number, serde_json::from_slice(&fs::read(&path).ok()?).ok()?))
        };
        Self { reviews: disk::children(&folder).into_iter().filter_map(read).collect(), folder }
    }

    pub fn keep(&mut self, number: u64, review: PullReview) -> Result<()> {
        let path = self.folder.join(format!("{number}.json"));
        serde_json::to_vec(&review)
            .map_err(Into::into)
            .and_then(|bytes| disk::write_private(&path, &bytes))
            .context(Code::Io, "cannot keep a pull request's reviews in .git")?;
        self.reviews.insert(number, review);
        Ok(())
    }
}
