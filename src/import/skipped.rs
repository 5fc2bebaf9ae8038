//! The lessons that were offered in this clone and turned down, kept as one hash a line.

use std::collections::HashSet;
use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use sha2::{Digest, Sha256};

use crate::error::{Code, Context, Result};
use crate::git::Repo;

pub struct Skipped {
    path: PathBuf,
    hashes: HashSet<String>,
}

impl Skipped {
    pub fn load(repo: &Repo) -> Result<Self> {
        let path = Self::disregarded(repo).path;
        let text = match fs::read_to_string(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => String::new(),
            read => read.context(Code::Io, format_args!("cannot read {}", path.display()))?,
        };
        Ok(Self { path, hashes: text.lines().map(String::from).collect() })
    }

    /// As if nothing had been skipped so far. What is skipped from now on is still kept.
    pub fn disregarded(repo: &Repo) -> Self {
        Self { path: repo.state_dir().join("import-skipped"), hashes: HashSet::new() }
    }

    pub(super) fn has(&self, identity: &str) -> bool {
        self.hashes.contains(&hash(identity))
    }

    pub(super) fn add(&self, identity: &str) -> Result<()> {
        let line = hash(identity) + "\n";
        fs::create_dir_all(self.path.parent().unwrap_or(&self.path))
            .and_then(|()| OpenOptions::new().create(true).append(true).open(&self.path))
            .and_then(|mut file| file.write_all(line.as_bytes()))
            .context(Code::Io, format_args!("cannot write {}", self.path.display()))
    }
}

fn hash(identity: &str) -> String {
    hex::encode(&Sha256::digest(identity)[..16])
}
