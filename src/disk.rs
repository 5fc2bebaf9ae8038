//! Writing files that another process may be reading.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::path::Path;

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
