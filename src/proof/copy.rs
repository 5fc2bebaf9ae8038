//! A temporary copy of the work tree or of a commit, in which a check can run. Dropping it removes it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tempfile::TempDir;
use walkdir::{DirEntry, WalkDir};

use super::confinement::Confinement;
use super::execute::Interrupts;
use crate::error::{Code, Context, Result};
use crate::git::{Oid, Repo, Source};

pub struct WorkCopy {
    /// Named as the work tree is, because some tools take a project's name from its folder.
    dir: PathBuf,
    temporary: TempDir,
    /// `None` if there is no work tree to stray into.
    confinement: Option<Confinement>,
}

/// What becomes of a file or folder.
#[derive(PartialEq, Eq)]
enum Fate {
    Copy,
    /// Installed dependencies are large, and the same with the bug as without.
    Link,
    /// Caches may hold a build of the fixed code; other repositories are no part of this one.
    LeaveOut,
}

impl WorkCopy {
    /// Ignored files come too, since checks need their `.env` and their generated code.
    pub fn of(repo: &Repo, interrupts: &Interrupts) -> Result<Self> {
        let copy = Self::empty(repo)?;
        copy.fill(repo, true, interrupts)?;
        repo.init_scratch(&copy.dir)?;
        copy.finished()
    }

    /// The files of `commit`, with the work tree's ignored files and submodules.
    pub fn of_commit(repo: &Repo, commit: Oid, interrupts: &Interrupts) -> Result<Self> {
        let copy = Self::empty(repo)?;
        if repo.has_work_tree() {
            copy.fill(repo, false, interrupts)?;
        }
        repo.check_out_scratch(&copy.dir, commit)?;
        copy.finished()
    }

    /// A folder with nothing in it, not even a repository.
    pub fn empty(repo: &Repo) -> Result<Self> {
        let failed = "cannot make a temporary folder";
        let temporary = TempDir::with_prefix("git-lessons-").context(Code::Io, failed)?;
        let name = repo.root().ok().and_then(Path::file_name).unwrap_or("work".as_ref());
        let dir = temporary.path().join(name);
        fs::create_dir(&dir).context(Code::Io, failed)?;
        let aside = temporary.path().join(".git-lessons");
        let confinement = repo.root().ok().map(|root| Confinement::new(root, &dir, aside));
        Ok(Self { confinement: confinement.transpose().context(Code::Io, failed)?, dir, temporary })
    }

    fn finished(self) -> Result<Self> {
        let target = self.dir.join("target");
        if let Some(builds) = self.confinement().and_then(Confinement::builds)
            && !target.exists()
        {
            link(builds, &target).context(Code::Io, target.display())?;
            // A pattern such as `target/` does not match a link.
            Repo::ignore_in_scratch(&self.dir, "/target")?;
        }
        Ok(self)
    }

    fn fill(&self, repo: &Repo, own_files_too: bool, interrupts: &Interrupts) -> Result<()> {
        let (root, files) = (repo.root()?, repo.files(Source::WorkTree, &[""])?);
        let mut walk = WalkDir::new(root).min_depth(1).into_iter();
        while let Some(entry) = walk.next() {
            interrupts.check()?;
            let path = match &entry {
                Ok(entry) => entry.path(),
                Err(cause) => cause.path().unwrap_or(root),
            };
            let path = path.strip_prefix(root).unwrap_or(path).to_owned();
            let name = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            let is_ignored = files.under(&name).next().is_none();
            if !own_files_too && files.at(name.as_str().into()).is_some_and(|it| !it.is_submodule) {
                continue;
            }
            let copied = entry.map_err(io::Error::from).and_then(|entry| {
                let fate = self.fate_of(&entry, &name, is_ignored);
                if fate != Fate::Copy && entry.file_type().is_dir() {
                    walk.skip_current_dir();
                }
                self.carry_out(fate, &entry, &self.dir.join(&path))
            });
            match copied {
                // Such as the data folder of a database that runs as another user.
                Err(cause) if is_ignored && cause.kind() == io::ErrorKind::PermissionDenied => {}
                other => other.context(
                    Code::Io,
                    format_args!("cannot copy {name} to {}", self.dir.display()),
                )?,
            }
        }
        Ok(())
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn confinement(&self) -> Option<&Confinement> {
        self.confinement.as_ref()
    }

    fn fate_of(&self, entry: &DirEntry, path: &str, is_ignored: bool) -> Fate {
        let name = entry.file_name();
        let holds = |file: &str| entry.file_type().is_dir() && entry.path().join(file).exists();
        if name == ".git" || Some(name) == self.temporary.path().file_name() {
            Fate::LeaveOut
        } else if !is_ignored {
            Fate::Copy
        } else if (is_package(path) && !entry.path_is_symlink()) || holds("pyvenv.cfg") {
            Fate::Link
        } else if name == "__pycache__" || holds("CACHEDIR.TAG") || holds(".git") {
            Fate::LeaveOut
        } else {
            Fate::Copy
        }
    }

    fn carry_out(&self, fate: Fate, entry: &DirEntry, to: &Path) -> io::Result<()> {
        let (from, kind) = (entry.path(), entry.file_type());
        match fate {
            Fate::Link => link(from, to),
            Fate::Copy if kind.is_dir() => fs::create_dir(to),
            Fate::Copy if kind.is_symlink() => {
                let target = fs::read_link(from)?;
                let redirected =
                    target.to_str().zip(self.confinement()).map(|(text, it)| it.redirected(text));
                link(&redirected.map_or(target, PathBuf::from), to)
            }
            Fate::Copy if kind.is_file() => {
                fs::copy(from, to)?;
                // Build tools go by these times, and must see what is put back as the newest.
                let file = File::options().write(true).open(to).or_else(|_| File::open(to))?;
                let is_new = Confinement::must_look_new(from);
                file.set_modified(if is_new {
                    SystemTime::now()
                } else {
                    entry.metadata()?.modified()?
                })
            }
            Fate::Copy | Fate::LeaveOut => Ok(()),
        }
    }
}

/// Whether `path` is an installed npm package. The links among those are copied, so that one to a
/// package of the workspace leads into the copy.
fn is_package(path: &str) -> bool {
    let parts: Vec<&str> = path.rsplit('/').take(3).collect();
    match parts[..] {
        [name, "node_modules", ..] => name != ".bin" && !name.starts_with('@'),
        [_, scope, "node_modules"] => scope.starts_with('@'),
        _ => false,
    }
}

#[cfg(unix)]
fn link(target: &Path, at: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, at)
}

#[cfg(windows)]
fn link(target: &Path, at: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    let is_dir = at.with_file_name(target).is_dir();
    if is_dir { symlink_dir(target, at) } else { symlink_file(target, at) }
}

#[cfg(unix)]
impl Drop for WorkCopy {
    /// A check may leave read-only folders, which could not be emptied.
    fn drop(&mut self) {
        use std::os::unix::fs::PermissionsExt;
        let entries = WalkDir::new(&self.dir).follow_root_links(false).into_iter().flatten();
        for folder in entries.filter(|entry| entry.file_type().is_dir()) {
            let _ = fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o700));
        }
    }
}
