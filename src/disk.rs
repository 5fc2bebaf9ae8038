//! Files on disk, our own and the user's: writing and listing them, and telling when they changed.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::error::{Code, Context, Result};

/// Writes a file in one step, so that nobody sees half of it. Its folder is made if need be.
/// With no `permissions`, only its owner can read it.
pub fn replace(path: &Path, content: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(content)?;
    permissions.map(|permissions| file.as_file().set_permissions(permissions)).transpose()?;
    file.persist(path)?;
    Ok(())
}

/// Writes a file, and the folders above it.
pub fn write_file(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    folder
        .and_then(|()| fs::write(path, text))
        .context(Code::Io, format_args!("cannot write {}", path.display()))
}

/// Whether writing `name` would follow a link, which a stranger may have committed, elsewhere.
pub fn leads_outside(root: &Path, name: &str) -> bool {
    let path = root.join(name);
    let nearest = path.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(root);
    match (fs::canonicalize(nearest), fs::canonicalize(root)) {
        (Ok(real), Ok(root)) => !real.starts_with(&root) || real.starts_with(root.join(".git")),
        _ => true,
    }
}

/// When a file last changed. Unlike its modification time, `mv` and `cp -p` do not preserve this.
pub fn changed_at(file: &fs::Metadata) -> Option<Timestamp> {
    #[cfg(unix)]
    use std::os::unix::fs::MetadataExt;
    #[cfg(unix)]
    return Timestamp::new(file.ctime(), file.ctime_nsec().try_into().ok()?).ok();
    #[cfg(not(unix))]
    return file.modified().ok()?.try_into().ok();
}

/// What is in a folder, by name. Nothing if it cannot be read.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
