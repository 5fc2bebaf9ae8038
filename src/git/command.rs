//! Starting the user's own git.

use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::thread::ScopedJoinHandle;

use super::progress::{Watcher, without_meters};
use super::{Repo, WriteLock};
use crate::error::{Code, Context, Error, Result};

/// What `git rev-parse --local-env-vars` lists.
const REPOSITORY_VARIABLES: [&str; 16] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_CONFIG_COUNT",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

const NO_HOOKS: [&str; 2] = ["-c", "core.hooksPath=/dev/null"];

/// Unties `command` from this repository. Inside a hook, a child's own `git init` would
/// otherwise act on ours.
pub fn without_repository(command: &mut Command) -> &mut Command {
    REPOSITORY_VARIABLES.iter().fold(command, Command::env_remove)
}

/// One call of git, not yet started.
pub(super) struct Git {
    command: Command,
    input: Vec<u8>,
    watcher: Option<Watcher>,
}

impl Repo {
    pub(super) fn git<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Git {
        let mut command = Command::new("git");
        if self.is_scratch {
            without_repository(&mut command);
        }
        command.args(args).current_dir(&self.cwd).envs(self.config_variables());
        Git { command, input: Vec::new(), watcher: None }
    }

    /// For a command that moves a ref. It runs no hook: one that called us would wait for the
    /// lock for ever.
    pub(super) fn git_under<S: AsRef<OsStr>>(
        &self,
        _: &WriteLock,
        args: impl IntoIterator<Item = S>,
    ) -> Git {
        let mut git = self.git(NO_HOOKS);
        git.command.args(args);
        git
    }

    /// A key's value in this clone's own config.
    pub fn local_config(&self, key: &str) -> Result<Option<String>> {
        self.git(["config", "--local", "--get", key]).answer()
    }

    /// Sets a key of this clone's own config.
    pub fn set_config(&self, key: &str, value: &str) -> Result<()> {
        self.git(["config", "--local", key, value]).run().map(drop)
    }

    /// Adds a value to a key of this clone's own config.
    pub fn add_config(&self, key: &str, value: &str) -> Result<()> {
        self.git(["config", "--local", "--add", key, value]).run().map(drop)
    }

    /// Removes a key from this clone's own config, if it is there.
    pub fn unset_config(&self, key: &str) -> Result<()> {
        if self.local_config(key)?.is_some() {
            self.git(["config", "--local", "--unset-all", key]).run()?;
        }
        Ok(())
    }

    /// Removes one value from a key of this clone's own config.
    pub fn remove_config(&self, key: &str, value: &str) -> Result<()> {
        self.git(["config", "--local", "--fixed-value", "--unset-all", key, value]).run().map(drop)
    }
}

impl Git {
    /// Runs in another work tree or a submodule.
    pub fn in_other(mut self, dir: &Path) -> Self {
        without_repository(&mut self.command).current_dir(dir);
        self
    }

    pub fn with_index(mut self, index: &Path) -> Self {
        self.command.env("GIT_INDEX_FILE", index);
        self
    }

    /// For a message that we must recognise.
    pub fn in_english(mut self) -> Self {
        self.command.env("LC_ALL", "C");
        self
    }

    /// For a command that was given `--progress`.
    pub fn watched_by(mut self, watcher: Option<Watcher>) -> Self {
        self.watcher = watcher;
        self
    }

    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    /// Waits for git, whatever its exit status.
    pub fn output(&mut self) -> Result<Output> {
        let piped =
            self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().map_err(|cause| {
            Error::caused(Code::Git, "cannot start git", cause)
                .hint("install git, and put it on PATH.")
        })?;
        let (stdin, input) = (child.stdin.take(), &self.input);
        std::thread::scope(|scope| {
            if let Some(mut stdin) = stdin.filter(|_| !input.is_empty()) {
                // If git stops reading, its exit status says why.
                scope.spawn(move || stdin.write_all(input));
            }
            let watched = self.watcher.as_ref().and_then(|watcher| {
                let said = child.stderr.take()?;
                Some(scope.spawn(move || without_meters(said, watcher)))
            });
            let failed = "cannot read git's output";
            let mut output = child.wait_with_output().context(Code::Git, failed)?;
            if let Some(Ok(said)) = watched.map(ScopedJoinHandle::join) {
                output.stderr = said.context(Code::Git, failed)?;
            }
            Ok(output)
        })
    }

    /// Git's standard output; any exit status but 0 is an error in git's own words.
    pub fn run(mut self) -> Result<Vec<u8>> {
        let output = self.output()?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let is_verb = |arg: &&OsStr| !NO_HOOKS.iter().any(|option| arg == option);
        let verb = self.command.get_args().find(is_verb).unwrap_or_default().display();
        let said = String::from_utf8_lossy(&output.stderr);
        Err(Error::new(Code::Git, format!("git {verb} failed: {}", said.trim())))
    }

    pub fn text(self) -> Result<String> {
        self.run().map(|stdout| as_text(&stdout))
    }

    /// As [`Self::text`], for the commands that say "there is none" with a silent exit 1.
    pub fn answer(mut self) -> Result<Option<String>> {
        let output = self.output()?;
        match output.status.code() {
            Some(0) => Ok(Some(as_text(&output.stdout))),
            Some(1) => Ok(None),
            _ => Err(Error::new(Code::Git, as_text(&output.stderr))),
        }
    }
}

fn as_text(output: &[u8]) -> String {
    String::from_utf8_lossy(output).trim_end_matches(['\r', '\n']).to_owned()
}
