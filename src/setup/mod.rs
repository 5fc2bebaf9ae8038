//! Setting a repository up, filling its ledger, and checking that all of it works.

pub mod export;
pub mod import;
pub mod scaffold;
pub mod seed;

use std::fs;
use std::path::Path;

use crate::error::{Code, Context, Result};

/// Whether `path` is in a folder of other people's code, or of samples for tests.
fn is_vendored(path: &str) -> bool {
    const FOLDERS: [&str; 7] = [
        "node_modules",
        "vendor",
        "third_party",
        "third-party",
        "site-packages",
        "testdata",
        "fixtures",
    ];
    path.split('/').any(|folder| FOLDERS.contains(&folder))
}

/// Writes a file, and the folders above it.
fn write_file(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    folder
        .and_then(|()| fs::write(path, text))
        .context(Code::Io, format_args!("cannot write {}", path.display()))
}
