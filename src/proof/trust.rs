//! Which checks may run in this clone. The ledger is data from other people, so a command runs
//! only once someone here has typed or confirmed it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use crate::error::{Code, Context, Error, Result};
use crate::git::Repo;
use crate::lesson::{Check, Lesson};
use crate::text::some_of;

/// The digests of the checks that are trusted here, and of the fixes that may be taken back for them.
pub struct Trusted(HashSet<String>);

impl Trusted {
    pub fn load(repo: &Repo) -> Result<Self> {
        let text = match fs::read(path(repo)) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.context(Code::Io, format_args!("cannot read {}", path(repo).display()))?,
        };
        Ok(Self(String::from_utf8_lossy(&text).lines().map(String::from).collect()))
    }

    pub fn has(&self, check: &Check) -> bool {
        self.has_digest(&check.digest())
    }

    pub(super) fn has_digest(&self, digest: &str) -> bool {
        self.0.contains(digest)
    }

    /// Those of `lessons` whose checks would have to be confirmed.
    pub fn lacking<'l>(&self, lessons: impl IntoIterator<Item = &'l Lesson>) -> Vec<&'l Lesson> {
        lessons
            .into_iter()
            .filter(|lesson| lesson.check.as_ref().is_some_and(|check| !self.has(check)))
            .collect()
    }

    /// Fails unless every check of `lessons` is trusted.
    pub fn require<'l>(&self, lessons: impl IntoIterator<Item = &'l Lesson>) -> Result<()> {
        let ids: Vec<_> = self.lacking(lessons).iter().map(|lesson| &lesson.id).collect();
        if ids.is_empty() {
            return Ok(());
        }
        Err(Error::new(
            Code::Untrusted,
            format!(
                "nobody has confirmed the check of {} in this clone, so nothing was run",
                some_of(&ids, 5)
            ),
        )
        .hint("read the command, then confirm it in a terminal or with --yes."))
    }
}

/// Trusts these checks from now on. Call it only for what the user typed or confirmed.
pub fn grant<'c>(repo: &Repo, checks: impl IntoIterator<Item = &'c Check>) -> Result<()> {
    grant_digests(repo, checks.into_iter().map(Check::digest))
}

pub(super) fn grant_digests(repo: &Repo, digests: impl IntoIterator<Item = String>) -> Result<()> {
    let trusted = Trusted::load(repo)?;
    // Each line starts with its break, so that one cut short by a crash spoils no other.
    let lines: String = digests
        .into_iter()
        .filter(|digest| !trusted.has_digest(digest))
        .map(|digest| format!("\n{digest}"))
        .collect();
    fs::create_dir_all(repo.state_dir())
        .and_then(|()| File::options().create(true).append(true).open(path(repo)))
        .and_then(|mut file| file.write_all(lines.as_bytes()))
        .context(Code::Io, format_args!("cannot write {}", path(repo).display()))
}

fn path(repo: &Repo) -> PathBuf {
    repo.state_dir().join("trusted")
}
