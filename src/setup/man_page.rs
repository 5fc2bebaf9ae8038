//! The man page without which `git lessons --help` fails: git answers that with `man git-lessons`.
//!
//! For each folder `PREFIX/bin` on PATH, man looks in `PREFIX/share/man`. Cargo, pip and npm put
//! nothing there. Outside the user's home, that is left to the system's packages.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use super::Steps;
use super::pre_push::remove_file;
use crate::disk::write_file;
use crate::error::Result;
use crate::git::Repo;
use crate::warning::Warning;

const PROGRAM: &str = "git-lessons";
/// From a prefix.
pub const MAN_FOLDER: &str = "share/man/man1";

/// Writes `page` if man has none, or brings the one in its place up to date.
pub fn install(repo: &Repo, page: impl FnOnce() -> String, steps: &mut Steps) {
    let Some(path) = place().filter(|path| !path.is_symlink()) else { return };
    let old = fs::read_to_string(&path).ok();
    if old.is_none() && man_finds_one() != Some(false) {
        return;
    }
    let page = page();
    let written = match old {
        Some(old) if old == page => return,
        Some(_) => steps.take("update the man page", Some(&path), || write_file(&path, &page)),
        None => steps.take("add the man page for `git lessons --help`", Some(&path), || {
            write_file(&path, &page)?;
            write_file(&receipt(repo), &path.to_string_lossy())
        }),
    };
    match written {
        Err(error) => steps.warnings.push(Warning::Skipped(error)),
        Ok(()) if !steps.dry_run && man_finds_one() == Some(false) => {
            steps.warnings.push(Warning::ManIgnores(path));
        }
        Ok(()) => {}
    }
}

/// Every clone shares the page, so only the one that added it takes it away.
pub(super) fn uninstall(repo: &Repo, steps: &mut Steps) -> Result<()> {
    let receipt = receipt(repo);
    let Some(path) = fs::read_to_string(&receipt).ok().map(PathBuf::from) else { return Ok(()) };
    if !(path.ends_with(page_under(PathBuf::new())) && path.exists()) {
        return Ok(());
    }
    steps.take("remove the man page", Some(&path), || {
        remove_file(&path).and_then(|()| remove_file(&receipt))
    })
}

/// Beside the program as PATH finds it, or else under `~/.local`.
fn place() -> Option<PathBuf> {
    let home = std::env::home_dir()?;
    let folders: Vec<PathBuf> = std::env::split_paths(&std::env::var_os("PATH")?).collect();
    let own = folders.iter().find(|folder| folder.join(PROGRAM).exists());
    let usual = folders.iter().find(|folder| **folder == home.join(".local/bin"));
    let bin = own.into_iter().chain(usual).find(|it| it.starts_with(&home) && it.ends_with("bin"));
    Some(page_under(bin?.parent()?.to_owned()))
}

fn page_under(prefix: PathBuf) -> PathBuf {
    prefix.join(MAN_FOLDER).join(format!("{PROGRAM}.1"))
}

/// `None` where there is no man.
fn man_finds_one() -> Option<bool> {
    Some(Command::new("man").args(["-w", PROGRAM]).output().ok()?.status.success())
}

fn receipt(repo: &Repo) -> PathBuf {
    repo.state_dir().join("man-page")
}
