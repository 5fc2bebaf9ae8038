//! Which lessons were briefed in a repository, whether through a hook, MCP or the command line.
//! It is kept only where it was started, which is in the scratch copies of `eval`.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use super::Briefing;
use crate::disk::write_file;
use crate::error::Result;
use crate::git::Repo;

pub fn start(repo: &Repo) -> Result<()> {
    write_file(&path(repo), "")
}

/// The ids of the lessons briefed since the start.
pub fn briefed(repo: &Repo) -> BTreeSet<String> {
    fs::read_to_string(path(repo)).unwrap_or_default().lines().map(String::from).collect()
}

pub(super) fn note(repo: &Repo, briefing: &Briefing) {
    if let Ok(mut file) = File::options().append(true).open(path(repo)) {
        let ids: String = briefing.lessons.iter().map(|entry| format!("{}\n", entry.id)).collect();
        // The briefing matters more than the note of it.
        let _ = file.write_all(ids.as_bytes());
    }
}

fn path(repo: &Repo) -> PathBuf {
    repo.state_dir().join("briefed")
}
