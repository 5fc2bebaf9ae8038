//! Files on disk, our own and the user's: writing and listing them, and telling when they changed.

use std::fs::{self, Metadata, Permissions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use tempfile::NamedTempFile;

use crate::error::{Code, Context, Error, Result};

/// Writes a file of our own in one step, for its owner's eyes only. Its folder is made if need be.
pub fn write_private(path: &Path, content: &[u8]) -> io::Result<()> {
    draft_of(path, content, 0o600)?.persist(path)?;
    Ok(())
}

/// Writes a file of the user's, and the folders above it.
///
/// Nobody ever sees half of it, and a failure leaves the old one. It keeps its permissions, and a
/// link stays a link. But a link that leads out of its repository, which a stranger may have
/// committed, is refused.
pub fn write_file(path: &Path, text: &str) -> Result<()> {
    write_bytes(path, text.as_bytes(), None)
}

/// As [`write_file`], for any content, and with other permissions if they are given.
pub fn write_bytes(path: &Path, content: &[u8], permissions: Option<Permissions>) -> Result<()> {
    let failed = format!("cannot write {}", path.display());
    let path = std::path::absolute(path).context(Code::Io, &failed)?;
    if let Some(link) = link_out_of_repository(&path) {
        let message = format!("{failed}: {} links out of the repository", link.display());
        return Err(Error::new(Code::Conflict, message).hint("remove the link, and try again."));
    }
    replace(&path, content, permissions).context(Code::Io, failed)
}

fn replace(path: &Path, content: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    // A pipe or `/dev/stdout` cannot be replaced, and holds nothing to lose.
    let is_stream = |old: &Metadata| !old.is_file() || is_descriptor(path);
    if old.as_ref().is_some_and(is_stream) {
        return fs::write(path, content);
    }
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let draft = draft_of(&target, content, if old.is_some() { 0o600 } else { 0o666 })?;
    if let Some(old) = &old {
        // Only root can, and only root would otherwise take the file from its owner.
        #[cfg(unix)]
        let _ = {
            use std::os::unix::fs::{MetadataExt, fchown};
            fchown(&draft, Some(old.uid()), Some(old.gid()))
        };
        // Some file systems only now say that they are full.
        draft.as_file().sync_all()?;
    }
    if let Some(permissions) = permissions.or(old.map(|old| old.permissions())) {
        draft.as_file().set_permissions(permissions)?;
    }
    draft.persist(target)?;
    Ok(())
}

fn is_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|it| path.starts_with(it))
}

/// A temporary file with `content`, beside `path`.
#[cfg_attr(not(unix), expect(unused_variables))]
fn draft_of(path: &Path, content: &[u8], mode: u32) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    let mut draft = builder.tempfile_in(folder)?;
    // Through the file itself, so that an error does not name the draft.
    draft.as_file_mut().write_all(content)?;
    Ok(draft)
}

/// The link on the way to `path` that stands in the work tree that we are in, and leads out of it.
/// Links in `.git` cannot be committed, so they are the user's own.
fn link_out_of_repository(path: &Path) -> Option<&Path> {
    let here = std::env::current_dir().ok()?;
    let root = here.ancestors().find(|folder| folder.join(".git").exists())?;
    let stands_in_root = |link: &Path| {
        !link.ends_with(".git") && link.parent().is_some_and(|folder| is_within(root, folder))
    };
    path.ancestors()
        .find(|step| step.is_symlink() && stands_in_root(step) && !is_within(root, step))
}

/// Whether `name` is, or would be, somewhere else than among the files of the work tree `root`.
pub fn leads_outside(root: &Path, name: &str) -> bool {
    let path = root.join(name);
    !is_within(root, path.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(root))
}

fn is_within(root: &Path, path: &Path) -> bool {
    match (fs::canonicalize(path), fs::canonicalize(root)) {
        (Ok(real), Ok(root)) => real.starts_with(&root) && !real.starts_with(root.join(".git")),
        _ => false,
    }
}

/// Names a full disk as the cause of `error`, if it is that.
///
/// Git and SQLite often do not say why a write failed, so a write is tried in `folder`.
pub fn blame_if_full(error: Error, folder: impl FnOnce() -> Option<PathBuf>) -> Error {
    let lacks_room = |cause: &io::Error| {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        matches!(cause.kind(), StorageFull | QuotaExceeded | FileTooLarge)
    };
    let is_full = |folder: PathBuf| {
        let tried = tempfile::tempfile_in(folder).and_then(|mut it| it.write_all(&[1; 64 << 10]));
        tried.is_err_and(|cause| lacks_room(&cause))
    };
    let could_be = matches!(error.code, Code::Io | Code::Git | Code::Damaged | Code::Remote);
    let is_to_blame =
        error.io_cause().is_some_and(lacks_room) || (could_be && folder().is_some_and(is_full));
    if !is_to_blame {
        return error;
    }
    let mut error = error.about("the disk is full");
    if error.code == Code::Damaged {
        error.code = Code::Io;
    }
    error.hint("make room on it, or raise your quota, and try again.")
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
