//! The only code that uses gix or starts git.

mod apart;
mod checkouts;
mod command;
mod commit;
mod config;
mod differences;
mod files;
mod lines;
mod lock;
mod moving;
mod notes;
mod objects;
mod progress;
mod refs;
mod refspec;
mod scratch;
mod shallow;
mod tracker;
mod transport;
mod tree;
mod tree_diff;
mod worktree;

use std::path::{Component, Path, PathBuf};

pub use command::without_repository;
pub use commit::Commit;
pub use config::WithheldConfig;
pub use differences::Difference;
pub use files::{Files, Source};
pub use gix::ObjectId as Oid;
pub use lines::merge_lines;
pub use lock::WriteLock;
pub use notes::NoteShard;
pub use refspec::Refspec;
pub use tracker::Tracker;
pub use transport::{PushAnswer, host_and_path};
pub use tree::{Entry, ListedPath, Mode, PathChange};
pub use worktree::cannot_read;

use crate::error::{Code, Context, Error, Result};

/// An open repository.
#[derive(Clone)]
pub struct Repo {
    gix: gix::Repository,
    /// The folder that the user is in, where git is started too.
    cwd: PathBuf,
    root: Option<PathBuf>,
    common_dir: PathBuf,
    /// gix misreads these refs without an error, so they go through git.
    reftable: bool,
    /// Config that holds for this handle alone.
    settings: Vec<(String, String)>,
    /// The coding agent whose work the commits written through this handle are.
    agent: Option<String>,
    /// A throwaway repository, which git's variables in our own environment do not speak of.
    is_scratch: bool,
    watcher: Option<progress::Watcher>,
}

impl Repo {
    /// Opens the repository that git would use in `dir`.
    pub fn discover(dir: &Path) -> Result<Self> {
        let cwd = absolute(dir)?;
        // Left to itself, gix would open another user's repository with its filters and
        // identity dropped, and would not see `git -c key=value`.
        let overrides = std::env::var("GIT_CONFIG_PARAMETERS").unwrap_or_default();
        let gix = gix::open::Options::default()
            .bail_if_untrusted(true)
            // Git does not verify the index's checksum when it reads either, and we never write it.
            .config_overrides(["index.skipHash=true"])
            .cli_overrides(shell_words::split(&overrides).unwrap_or_default())
            .discover_with_environment_overrides(&cwd)
            .map_err(|cause| {
                let what = "cannot open a git repository here";
                Error::caused(Code::NotARepository, what, Error::from(cause))
                    .hint("run this inside a repository in which `git status` works.")
            })?;
        Self::opened(gix, cwd)
    }

    fn opened(gix: gix::Repository, cwd: PathBuf) -> Result<Self> {
        let storage = gix.config_snapshot().string("extensions.refStorage");
        Ok(Self {
            cwd,
            root: gix.workdir().map(absolute).transpose()?,
            common_dir: absolute(gix.common_dir())?,
            reftable: storage.is_some_and(|storage| storage != "files"),
            settings: Vec::new(),
            agent: None,
            is_scratch: false,
            watcher: None,
            gix,
        })
    }

    /// A handle whose new objects stay in memory, for reads that must not write.
    pub fn in_memory(&self) -> Self {
        Self { gix: self.gix.clone().with_object_memory(), ..self.clone() }
    }

    /// A handle whose commits say that `agent` wrote them.
    pub fn for_agent(&self, agent: &str) -> Self {
        Self { agent: Some(agent.to_owned()), ..self.clone() }
    }

    /// The top of the work tree.
    pub fn root(&self) -> Result<&Path> {
        self.root.as_deref().ok_or_else(|| {
            Error::new(Code::Unsupported, "this repository has no work tree")
                .hint("run this in a checkout, or name a commit with --rev.")
        })
    }

    pub fn has_work_tree(&self) -> bool {
        self.root.is_some()
    }

    /// Where this clone keeps what it never shares. Every work tree sees the same folder.
    pub fn state_dir(&self) -> PathBuf {
        self.common_dir.join("lessons")
    }

    /// A path as the user typed it, made relative to the root. It need not exist.
    pub fn path_from_root(&self, typed: &str) -> Result<String> {
        let base = self.root.as_deref().unwrap_or(&self.cwd);
        let mut full = PathBuf::new();
        for part in self.cwd.join(typed).components() {
            if part == Component::ParentDir {
                full.pop();
            } else {
                full.push(part);
            }
        }
        // An absolute path may reach the work tree through a symbolic link.
        let is_base =
            |folder: &&Path| *folder == base || absolute(folder).is_ok_and(|real| real == base);
        let inside = full
            .strip_prefix(base)
            .ok()
            .or_else(|| full.strip_prefix(full.ancestors().find(is_base)?).ok());
        let Some(inside) = inside else {
            return Err(Error::new(Code::Usage, format!("{typed} is outside the repository"))
                .hint(format!("give a path under {}.", base.display())));
        };
        let parts: Vec<_> = inside.iter().map(|part| part.to_string_lossy()).collect();
        Ok(parts.join("/"))
    }

    pub fn config(&self, key: &str) -> Option<String> {
        self.gix.config_snapshot().string(key).map(|value| value.to_string())
    }

    pub fn config_all(&self, key: &str) -> Vec<String> {
        let values = self.gix.config_snapshot().plumbing().strings(key).unwrap_or_default();
        values.iter().map(ToString::to_string).collect()
    }

    pub fn config_bool(&self, key: &str) -> Option<bool> {
        self.gix.config_snapshot().boolean(key)
    }

    pub fn has_remote(&self, name: &str) -> bool {
        self.config(&format!("remote.{name}.url")).is_some()
    }

    pub fn remotes(&self) -> Vec<String> {
        let names = self.gix.remote_names().into_iter().map(|name| name.to_string());
        names.filter(|name| self.has_remote(name)).collect()
    }

    pub fn is_shallow(&self) -> Result<bool> {
        Ok(self.gix.is_shallow()?)
    }

    /// A value that changes when a shallow clone is deepened or cut again.
    pub fn shallow_state(&self) -> String {
        let cut = std::fs::read(self.common_dir.join("shallow")).ok();
        cut.and_then(|cut| self.hash_blob(&cut).ok()).map(|id| id.to_string()).unwrap_or_default()
    }

    /// Whether Git LFS has been at work in this clone.
    pub fn uses_lfs(&self) -> bool {
        self.common_dir.join("lfs").is_dir() || self.config("lfs.storage").is_some()
    }

    /// The folder in which git looks for hooks, `core.hooksPath` included.
    pub fn hooks_dir(&self) -> Result<PathBuf> {
        self.git(["rev-parse", "--path-format=absolute", "--git-path", "hooks"])
            .text()
            .map(PathBuf::from)
    }

    /// Opens `file` in the editor that git would use, and waits for it to close.
    pub fn edit_file(&self, file: &Path) -> Result<()> {
        let editor = self
            .git(["var", "GIT_EDITOR"])
            .text()
            .map_err(|error| error.hint("set core.editor or EDITOR."))?;
        let status = shell(&format!("{editor} \"$@\""))
            .arg(&editor)
            .arg(file)
            .status()
            .context(Code::Io, format_args!("cannot start {editor}"))?;
        if !status.success() {
            return Err(Error::new(Code::Io, format!("the editor ({editor}) ended with {status}")));
        }
        Ok(())
    }
}

/// `script`, run by the shell that git itself uses.
pub fn shell(script: &str) -> std::process::Command {
    let mut command = std::process::Command::new(gix::path::env::shell());
    command.arg("-c").arg(script);
    command
}

/// A path as git prints it with `core.quotePath=true`.
pub fn quote_path(path: &[u8]) -> String {
    gix::quote::ansi_c::quote(path.into()).to_string()
}

/// The inverse of [`quote_path`].
pub fn unquote_path(quoted: &[u8]) -> Option<bstr::BString> {
    gix::quote::ansi_c::undo(quoted.into()).ok().map(|(path, _)| path.into_owned())
}

fn absolute(path: &Path) -> Result<PathBuf> {
    gix::path::realpath(path).context(Code::Io, format_args!("cannot resolve {}", path.display()))
}

impl From<gix::Error> for Error {
    fn from(error: gix::Error) -> Self {
        let mut causes: Vec<String> = error.iter_errors().map(ToString::to_string).collect();
        causes.dedup();
        let ours = Self::new(Code::Git, causes.join(": "));
        // Its causes are a tree, of which `source` shows one branch.
        let of_system =
            error.iter_errors().find_map(|it| it.downcast_ref().map(std::io::Error::kind));
        match of_system {
            Some(kind) => ours.with_source(std::io::Error::new(kind, error)),
            None => ours.with_source(error),
        }
    }
}
