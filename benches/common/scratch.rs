//! A temporary git repository with its own HOME, untouched by the user's settings.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

const GIT_CONFIG: &str = "\
[user]\nname = Bench\nemail = bench@example.com\n\
[init]\ndefaultBranch = main\n\
[lessons]\nrunOnPush = false\n\
[gc]\nauto = 0\n\
[maintenance]\nauto = false\n";

pub struct Scratch {
    home: PathBuf,
    _temporary: Option<TempDir>,
}

impl Scratch {
    /// A repository with no commits.
    pub fn init() -> Self {
        let scratch = Self::empty();
        scratch.git(&["init", "--quiet"]);
        scratch
    }

    /// A clone, made through git's transport as one from a server is.
    pub fn clone_of(origin: &Path) -> Self {
        let scratch = Self::empty();
        scratch.git(&["clone", "--quiet", "--no-local", &origin.to_string_lossy(), "."]);
        scratch
    }

    /// A folder for a repository.
    pub fn empty() -> Self {
        let temporary = TempDir::new().expect("a temporary folder");
        let home = Self::kept_in(temporary.path()).home;
        Self { home, _temporary: Some(temporary) }
    }

    /// As [`Self::empty`], in a folder that stays, and may hold the repository already.
    pub fn kept_in(home: &Path) -> Self {
        let scratch = Self { home: home.to_owned(), _temporary: None };
        fs::create_dir_all(scratch.root()).expect("a folder for the repository");
        fs::write(scratch.home().join(".gitconfig"), GIT_CONFIG).expect("git's settings");
        scratch
    }

    /// The folder around the work tree, for files that do not belong in it.
    pub fn home(&self) -> &Path {
        &self.home
    }

    pub fn root(&self) -> PathBuf {
        self.home().join("repo")
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root().join(path);
        fs::create_dir_all(path.parent().expect("a file has a folder")).expect("its folder");
        fs::write(path, content).expect("the file is written");
    }

    pub fn commit_all(&self) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", "Change the code"]);
    }

    /// A command that will run in the work tree.
    pub fn command(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.root()).stdin(Stdio::null()).env_clear();
        command.env("PATH", env::var_os("PATH").unwrap_or_default());
        command.env("HOME", self.home()).env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    /// `git lessons`, as built for this bench, or the build that `BENCH_BINARY` names.
    pub fn lessons(&self, args: &[&str]) -> Command {
        let built = env!("CARGO_BIN_EXE_git-lessons");
        self.command(env::var_os("BENCH_BINARY").unwrap_or_else(|| built.into()), args)
    }

    /// Calls a hook as Claude Code does, and returns what the model is told.
    pub fn told_by_hook(&self, event: &str, session: &str, mut payload: Value) -> String {
        payload["session_id"] = session.into();
        payload["cwd"] = self.root().to_string_lossy().into();
        let input = self.home().join("payload");
        fs::write(&input, payload.to_string()).expect("the payload is written");
        let input = fs::File::open(input).expect("the payload is there");
        let reply = output(self.lessons(&["hook", event]).stdin(input));
        // A hook exits 0 whatever happens, so a failure could pass for silence.
        assert!(!reply.contains("could not be read"), "{reply}");
        let reply: Value = serde_json::from_str(&reply).unwrap_or_default();
        reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
    }

    pub fn git(&self, args: &[&str]) -> String {
        output(&mut self.command("git", args))
    }

    /// Starts a ledger that holds nothing but the lessons of an okl-shaped pack.
    pub fn start_ledger(&self, pack: &Path) {
        output(&mut self.lessons(&["init", "--no-seed", "--no-hook", "--no-agents"]));
        output(self.lessons(&["import"]).arg(pack));
    }

    /// Turns on semantic retrieval. Unlike other commands, this one sees the user's environment,
    /// for its proxy and certificates.
    pub fn use_model(&self, model: &str) {
        let mut init = self.lessons(&["init", "--no-seed", "--no-hook", "--no-agents"]);
        let kept = |name: &str| {
            name.starts_with("SSL_")
                || name.starts_with("HF_")
                || name.to_uppercase().ends_with("_PROXY")
        };
        output(
            init.args(["--semantic", "--model", model])
                .envs(env::vars().filter(|(name, _)| kept(name))),
        );
    }
}

/// Runs a command that must succeed, and returns what it printed.
pub fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
}
