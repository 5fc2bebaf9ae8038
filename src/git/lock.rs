//! The one lock under which every ref of ours moves.
//!
//! Compare-and-swap alone loses commits when writers race `git pack-refs`. The lock is the
//! operating system's, so it dies with its process.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Repo;
use crate::error::{Code, Error, Result};

/// Held from reading a ref until it has moved. A process must not take it twice.
pub struct WriteLock {
    _file: File,
    /// Names the ref that is being moved, so that the next writer can tidy up after a kill.
    intent: PathBuf,
}

impl Repo {
    /// Waits for other writers in this clone.
    pub fn lock(&self) -> Result<WriteLock> {
        let dir = self.state_dir();
        let file = fs::create_dir_all(&dir)
            .and_then(|()| File::options().create(true).append(true).open(dir.join("lock")))
            .and_then(|file| file.lock().map(|()| file))
            .map_err(|cause| cannot_write(&dir, cause))?;
        let intent = dir.join("moving");
        if let Ok(name) = fs::read_to_string(&intent) {
            let left = if self.reftable { "reftable/tables.list" } else { &name };
            remove_if_abandoned(&self.common_dir.join(format!("{left}.lock")));
            fs::remove_file(&intent).map_err(|cause| cannot_write(&intent, cause))?;
        }
        Ok(WriteLock { _file: file, intent })
    }
}

impl WriteLock {
    pub(super) fn while_moving(&self, name: &str, swap: impl FnOnce() -> Result<()>) -> Result<()> {
        fs::write(&self.intent, name).map_err(|cause| cannot_write(&self.intent, cause))?;
        let moved = swap();
        // Left behind, it only makes the next writer look for a lock that is not there.
        let _ = fs::remove_file(&self.intent);
        moved
    }
}

/// Git holds a ref's lock for milliseconds. One that stays, just where a writer of ours died,
/// was that writer's.
fn remove_if_abandoned(ref_lock: &Path) {
    for _ in 0..20 {
        if !ref_lock.exists() {
            return;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    // If this fails, so does the update, with a hint that names the file.
    let _ = fs::remove_file(ref_lock);
}

fn cannot_write(path: &Path, cause: std::io::Error) -> Error {
    Error::caused(Code::Io, format_args!("cannot write {}", path.display()), cause).hint(
        "check that the .git folder is writable and that the disk has room; nothing was changed.",
    )
}
