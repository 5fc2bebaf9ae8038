//! A repository in a temporary folder, with its own HOME and git config and no other environment.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;

pub use crate::needs::needs;

const GIT_CONFIG: &str = "\
[user]\nname = Dev\nemail = dev@example.com\n\
[init]\ndefaultBranch = main\n\
[protocol \"file\"]\nallow = always\n\
[lessons]\nrunOnPush = false\n\
[gc]\nauto = 0\n\
[maintenance]\nauto = false\n";

/// A folder to run commands in. Clones and work trees made from it share its HOME.
#[derive(Clone)]
pub struct Sandbox {
    top: Arc<TempDir>,
    pub dir: PathBuf,
    env: Vec<(String, String)>,
}

/// A command that has ended.
#[derive(Debug)]
#[must_use]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// A repository with no commits, made by `git init` with these options.
    pub fn unborn(options: &[&str]) -> Self {
        let top = Arc::new(TempDir::new().unwrap());
        let sandbox = Self { dir: top.path().join("repo"), top, env: Vec::new() };
        fs::create_dir(&sandbox.dir).unwrap();
        sandbox.write(sandbox.home().join(".gitconfig"), GIT_CONFIG);
        sandbox.git([&["init", "-q"], options].concat());
        sandbox
    }

    /// A repository with one commit, and no ledger.
    pub fn new() -> Self {
        let repo = Self::unborn(&[]);
        repo.commit("README.md", "# Shop\n");
        repo
    }

    /// A repository with one commit, an empty ledger and the pre-push hook.
    pub fn with_ledger() -> Self {
        let repo = Self::new();
        repo.init();
        repo
    }

    /// As [`Self::with_ledger`], with `path` committed and governed by a proven lesson.
    pub fn with_lesson(id: &str, path: &str) -> Self {
        let repo = Self::with_ledger();
        repo.commit(path, "good\n").govern(id, path);
        repo.lessons(["verify", id]).succeeds();
        repo
    }

    /// Sets the clone up with nothing but the ledger and the hook.
    pub fn init(&self) -> &Self {
        self.lessons(["init", "--no-seed", "--no-agents"]).succeeds();
        self
    }

    /// Records a lesson on `path` whose check fails when that has the word "broken" in it.
    pub fn govern(&self, id: &str, path: &str) -> &Self {
        let (title, check) = (format!("Keep {id} whole"), format!("! grep -rqs broken '{path}'"));
        self.lessons([
            "record", "--type", "rule", "--id", id, "--title", &title, "--files", path, "--run",
            &check,
        ])
        .succeeds();
        self
    }

    /// Commits a file to the ledger's branch with plain git, as an edit on the web would.
    pub fn commit_to_ledger(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let checkout = self.beside("ledger-checkout");
        self.git(["worktree", "add", "-q", checkout.path(), "lessons"]);
        checkout.commit(path, content);
        self.git(["worktree", "remove", checkout.path()]);
        self
    }

    /// Adds a bare repository as `origin`, pushes `main` to it, and returns it.
    pub fn add_remote(&self) -> Self {
        let remote = self.beside("remote.git");
        let format = format!("--object-format={}", self.git(["rev-parse", "--show-object-format"]));
        self.git(["init", "-q", "--bare", &format, remote.path()]);
        self.git(["remote", "add", "origin", &remote.url()]);
        self.git(["push", "-q", "-u", "origin", "main"]);
        if self.dir.join(".git/lessons").exists() {
            // The hook publishes nothing ahead of a remote's first branch.
            self.git(["push", "-q", "origin", "main"]);
        }
        remote
    }

    /// Clones this repository, with these options, into a folder beside it.
    pub fn clone_as(&self, name: &str, options: &[&str]) -> Self {
        let clone = self.beside(name);
        self.git([&["clone", "-q"], options, &[&self.url(), clone.path()]].concat());
        clone
    }

    /// The same sandbox, in a folder next to the repository. The folder is not made.
    pub fn beside(&self, name: &str) -> Self {
        Self { dir: self.top.path().join(name), ..self.clone() }
    }

    /// The same sandbox, in a subfolder.
    pub fn inside(&self, folder: &str) -> Self {
        Self { dir: self.dir.join(folder), ..self.clone() }
    }

    /// The same sandbox, with one more variable.
    pub fn with_env(&self, name: &str, value: &str) -> Self {
        let mut sandbox = self.clone();
        sandbox.env.push((name.into(), value.into()));
        sandbox
    }

    pub fn home(&self) -> PathBuf {
        self.top.path().join("home")
    }

    pub fn path(&self) -> &str {
        self.dir.to_str().unwrap()
    }

    pub fn url(&self) -> String {
        format!("file://{}", self.path())
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn write_script(&self, path: impl AsRef<Path>, script: &str) -> &Self {
        self.write(&path, format!("#!/bin/sh\n{script}\n"));
        self.run("chmod", [OsStr::new("+x"), path.as_ref().as_os_str()]).succeeds();
        self
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.dir.join(path)).unwrap()
    }

    /// Writes a file, and commits everything.
    pub fn commit(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        self.write(path, content).commit_all(&format!("Change {path}"))
    }

    pub fn commit_all(&self, message: &str) -> &Self {
        self.git(["add", "-A"]);
        self.git(["commit", "-q", "--allow-empty", "-m", message]);
        self
    }

    /// Switches to a branch, making it if need be.
    pub fn switch(&self, branch: &str) -> &Self {
        if self.run("git", ["switch", "-q", branch]).code != Some(0) {
            self.git(["switch", "-q", "-c", branch]);
        }
        self
    }

    /// Runs git, which must succeed, and returns what it printed.
    pub fn git<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> String {
        self.run("git", args).succeeds().stdout.trim_end().to_owned()
    }

    pub fn lessons<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Run {
        self.run("git-lessons", args)
    }

    pub fn lessons_with_input<S: AsRef<OsStr>>(
        &self,
        args: impl IntoIterator<Item = S>,
        input: impl AsRef<[u8]>,
    ) -> Run {
        Run::of(self.command("git-lessons").args(args), input.as_ref())
    }

    /// What a command prints with `--json`, whatever its exit status.
    pub fn json<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Value {
        Run::of(self.command("git-lessons").args(args).arg("--json"), b"").json()
    }

    /// Every lesson's keys and body, by id.
    pub fn exported(&self) -> Value {
        let lessons = self.json(["export"])["lessons"].as_array().unwrap().clone();
        Value::from_iter(
            lessons.into_iter().map(|lesson| (lesson["id"].as_str().unwrap().to_owned(), lesson)),
        )
    }

    pub fn state_of(&self, id: &str) -> String {
        let shown = self.json(["show", id]);
        shown["lesson"]["state"].as_str().unwrap_or_else(|| panic!("{shown}")).to_owned()
    }

    pub fn run<S: AsRef<OsStr>>(&self, program: &str, args: impl IntoIterator<Item = S>) -> Run {
        Run::of(self.command(program).args(args), b"")
    }

    /// A command in this folder, with the binary under test first on its PATH.
    pub fn command(&self, program: &str) -> Command {
        let binary = Path::new(env!("CARGO_BIN_EXE_git-lessons"));
        let path =
            format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut command = Command::new(program);
        command
            .current_dir(&self.dir)
            .env_clear()
            .env("PATH", path)
            .env("HOME", self.home())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CEILING_DIRECTORIES", self.top.path().parent().unwrap())
            .envs(self.env.iter().cloned());
        command
    }
}

impl Run {
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        });
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn succeeds(&self) -> &Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "{}", self.output());
        self
    }

    /// Asserts that `text` is on stdout or stderr.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.output().contains(text), "no {text:?} in:\n{}", self.output());
        self
    }

    #[track_caller]
    pub fn omits(&self, text: &str) -> &Self {
        assert!(!self.output().contains(text), "{text:?} in:\n{}", self.output());
        self
    }

    pub fn output(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error} in:\n{}", self.output()))
    }
}

/// A path under the outside data beside the checkout. See [`needs`] for when that is absent.
pub fn shared(path: &str) -> Option<PathBuf> {
    let found = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared").join(path);
    needs("../shared", found.exists()).then_some(found)
}

/// A file on PATH, where `.ci/run` puts it. See [`needs`] for when it is absent.
pub fn tool(name: &str) -> Option<PathBuf> {
    Some(folder_with(name, "PATH")?.join(name))
}

/// The folder on `NODE_PATH` that holds an npm package. See [`needs`] for when none does.
#[cfg(feature = "mcp")]
pub fn node_package(name: &str) -> Option<PathBuf> {
    folder_with(name, "NODE_PATH")
}

fn folder_with(name: &str, variable: &str) -> Option<PathBuf> {
    let folders = std::env::var_os(variable).unwrap_or_default();
    let found = std::env::split_paths(&folders).find(|folder| folder.join(name).exists());
    needs(name, found.is_some()).then_some(found?)
}

/// Whether git can make a reftable repository. See [`needs`] for when it is too old.
pub fn has_reftable() -> bool {
    needs("reftable", Sandbox::new().run("git", ["init", "-h"]).output().contains("ref-format"))
}
