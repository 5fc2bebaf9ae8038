//! A clone that is wound back, learns its earlier fixes, and pushes its way forward again.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use crate::common::{Cost, History, Scratch, output};

const LESSONS: usize = 10;
const COMMITS_READ: usize = 1500;
/// How often a user follows the hints before turning to `--no-verify`.
const PATIENCE: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Checks {
    /// Commands that do nothing.
    Passing,
    /// Those that `record --from-commit` proposes, once seen to fail without their fixes.
    Real,
}

pub struct Replay {
    pub name: String,
    repo: Scratch,
    /// A PATH on which git and the hook find the binary that is measured.
    search_path: OsString,
    /// The first-parent commits to push, oldest first.
    commits: Vec<String>,
}

pub struct Push {
    pub was_refused: bool,
    pub ran_a_check: bool,
    /// What the first attempt cost, beyond the same push without the hook.
    pub added: Cost,
    /// All that was typed and printed, until the change was on the remote.
    pub transcript: String,
}

impl Replay {
    /// `range` are the options of `git rev-list` that choose the commits.
    pub fn open(path: &Path, range: &[String], setup: Option<&str>) -> Self {
        let path = path.canonicalize().expect("the repository is there");
        let repo = Scratch::clone_of(&path);
        let list = ["rev-list", "--first-parent", "--min-parents=1", "--reverse", "HEAD"];
        let commits = output(repo.command("git", &list).args(range));
        let commits: Vec<String> = commits.lines().map(String::from).collect();
        let first = commits.first().expect("there are commits to push");
        repo.git(&["reset", "--quiet", "--hard", &format!("{first}~")]);

        for remote in ["../remote.git", "../unhooked.git"] {
            repo.git(&["clone", "--quiet", "--bare", "--shared", ".", remote]);
        }
        repo.git(&["remote", "set-url", "origin", "../remote.git"]);
        repo.git(&["fetch", "--quiet", "--prune"]);
        if let Some(setup) = setup {
            output(Command::new("sh").args(["-c", setup]).current_dir(repo.root()));
        }
        // It is left to `init`, as in a user's clone.
        repo.git(&["config", "--global", "--unset", "lessons.runOnPush"]);
        output(&mut repo.lessons(&["init", "--no-seed", "--no-agents"]));
        let binary = Path::new(repo.lessons(&[]).get_program()).with_file_name("");
        let folders = env::var_os("PATH").unwrap_or_default();
        let folders = std::iter::once(binary).chain(env::split_paths(&folders));
        let search_path = env::join_paths(folders).expect("a PATH");
        let name = path.file_name().unwrap_or_default().display().to_string();
        Self { name, repo, search_path, commits }
    }

    /// Makes proven lessons of the latest fixes whose code is still there, and says how many.
    pub fn record_fixes(&self, checks: Checks) -> usize {
        let history = History::read(&self.repo, COMMITS_READ);
        let proven = history.fixes(0).filter(|fix| self.record(fix.short(), checks));
        let count = proven.take(LESSONS).count();
        assert!(count > 0, "no fix of {} could be proven; can its tests run here?", self.name);
        output(&mut self.repo.lessons(&["sync"]));
        count
    }

    fn record(&self, commit: &str, checks: Checks) -> bool {
        let (id, before) = (format!("fix-{commit}"), self.repo.git(&["rev-parse", "lessons"]));
        let record = ["record", "--from-commit", commit, "--id", &id];
        let attempt = |arguments: &[&str]| self.repo.lessons(arguments).output().expect("it runs");
        match checks {
            Checks::Real => attempt(&[&record[..], &["--yes"]].concat()),
            Checks::Passing => {
                attempt(&[&record[..], &["--run", &format!("true {id}")]].concat());
                attempt(&["verify", &id])
            }
        };
        let shown: serde_json::Value =
            serde_json::from_slice(&attempt(&["show", &id, "--json"]).stdout).expect("JSON");
        let lesson = &shown["lesson"];
        let is_proven = lesson["state"] == "proven" && lesson["files"][0].is_string();
        if !is_proven {
            self.repo.git(&["branch", "--force", "lessons", &before]);
        }
        is_proven
    }

    pub fn push_all(&self) -> Vec<Push> {
        self.commits.iter().map(|commit| self.push(commit)).collect()
    }

    fn push(&self, commit: &str) -> Push {
        self.repo.git(&["reset", "--quiet", "--hard", commit]);
        let heading = self.repo.git(&["log", "-1", "--format=%h %cs %s"]);
        let mut transcript = format!("# {} {heading}\n", self.name);
        let unhooked = ["push", "--no-verify", "../unhooked.git", "HEAD"];
        let plain = Cost::of(&mut self.repo.command("git", &unhooked));
        let (hooked, mut refusal) = self.type_in("git push", &mut transcript);
        let was_refused = refusal.is_some();
        let ran_a_check = transcript.contains("git-lessons: running");
        for _ in 0..PATIENCE {
            let Some(text) = &refusal else { break };
            for command in hinted_commands(text) {
                self.type_in(command, &mut transcript);
            }
            refusal = self.type_in("git push", &mut transcript).1;
        }
        if refusal.is_some() {
            let (_, failure) = self.type_in("git push --no-verify", &mut transcript);
            assert!(failure.is_none(), "it was not the hook that refused:\n{transcript}");
        }
        let (wall_ms, cpu_ms) = (hooked.wall_ms - plain.wall_ms, hooked.cpu_ms - plain.cpu_ms);
        Push { was_refused, ran_a_check, added: Cost { wall_ms, cpu_ms, ..hooked }, transcript }
    }

    /// Runs a line of plain words. Returns its cost and, if it failed, what it printed.
    fn type_in(&self, line: &str, transcript: &mut String) -> (Cost, Option<String>) {
        let words: Vec<&str> = line.split(' ').collect();
        let path = self.repo.home().join("printed");
        let file = File::create(&path).expect("a file for the output");
        let mut command = self.repo.command(words[0], &words[1..]);
        command.env("PATH", &self.search_path);
        command.stdout(file.try_clone().expect("a second handle")).stderr(file);
        let (cost, status) = Cost::with_status(&mut command);
        let printed = fs::read_to_string(path).expect("the output is text");
        transcript.push_str(&format!("$ {line}\n{printed}"));
        (cost, (!status.success()).then_some(printed))
    }
}

/// The first command that each hint of a refusal gives.
fn hinted_commands(refusal: &str) -> impl Iterator<Item = &str> {
    let hints = refusal.lines().filter(|line| line.trim_start().starts_with("hint:"));
    hints.filter_map(|hint| hint.split('`').find(|part| part.starts_with("git lessons ")))
}
