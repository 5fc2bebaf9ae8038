//! The journal's speed and memory, as whole new processes: `cargo bench --bench journal`.

mod corpus;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use corpus::{Corpus, Shape};
use tempfile::TempDir;

const RUNS: usize = 21;

/// A repository whose HOME has Claude Code transcripts for it.
struct Project {
    top: TempDir,
    repo: PathBuf,
    megabytes: f64,
}

fn main() {
    println!("| What | Measured | Target |\n|---|---|---|");
    let many = Project::new(Shape::Typical, 1000, 8);
    many.time_import("1,000 transcripts", "100 MB/s, 200 MB");
    many.time("import, nothing new in 1,000 transcripts", &["sessions", "import"], "50 ms");
    drop(many);

    Project::new(Shape::Typical, 1, 12_000).time_import("one transcript", "100 MB/s, 200 MB");

    // A turn is nine events.
    let large = Project::new(Shape::Dense, 2000, 56);
    large.time_import("1,008,000 events and little else", "none");
    let recall = |what: &str, args: &[&str], target: &str| {
        large.time(&format!("recall {what}"), &[&["recall"], args].concat(), target)
    };
    recall(
        "the most common error",
        &["--error", "error[E0425]: cannot find value `name0` in this scope"],
        "20 ms",
    );
    recall(
        "an error never seen",
        &["--error", "error[E0425]: cannot find value `other` in this scope"],
        "20 ms",
    );
    recall("a file", &["--path", "src/part7/file7.rs"], "20 ms");
    recall("a folder of 50 files", &["--path", "src/part7"], "20 ms");
    recall("a common word", &["--text", "let"], "200 ms");
    recall("three words", &["--text", "journal session error"], "200 ms");
    recall("recurring errors", &["--context"], "none");
}

impl Project {
    fn new(shape: Shape, sessions: usize, turns: usize) -> Project {
        let top = TempDir::new().unwrap();
        let repo = top.path().canonicalize().unwrap().join("repo");
        assert!(Command::new("git").args(["init", "-q"]).arg(&repo).status().unwrap().success());
        let name = repo.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let folder = top.path().join(".claude/projects").join(name);
        fs::create_dir_all(&folder).unwrap();
        let mut corpus = Corpus::new(&repo, shape);
        let mut bytes = 0;
        for session in 0..sessions {
            let path = folder.join(format!("session-{session}.jsonl"));
            corpus.write(&path, turns);
            bytes += path.metadata().unwrap().len();
        }
        Project { top, repo, megabytes: bytes as f64 / 1e6 }
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_git-lessons"));
        command
            .env_clear()
            .env("HOME", self.top.path())
            .env("PATH", std::env::var_os("PATH").unwrap());
        command.current_dir(&self.repo).args(args).stdout(Stdio::null());
        command
    }

    fn time_import(&self, what: &str, target: &str) {
        let start = Instant::now();
        let mut import = self.command(&["sessions", "import"]).spawn().unwrap();
        let mut peak = None;
        while import.try_wait().unwrap().is_none() {
            peak = peak_megabytes(import.id()).or(peak);
            std::thread::sleep(Duration::from_millis(10));
        }
        assert!(import.wait().unwrap().success());
        let speed = self.megabytes / start.elapsed().as_secs_f64();
        let peak = peak.map_or("memory not measured".into(), |peak| format!("{peak} MB"));
        println!(
            "| import {what}, {:.0} MB | {speed:.0} MB/s, {peak} | {target} |",
            self.megabytes
        );
    }

    fn time(&self, what: &str, args: &[&str], target: &str) {
        let once = |_| {
            let start = Instant::now();
            assert!(self.command(args).status().unwrap().success());
            start.elapsed()
        };
        let mut times: Vec<Duration> = (0..RUNS).map(once).collect();
        times.sort();
        println!("| {what} | {:.1} ms | {target} |", times[RUNS / 2].as_secs_f64() * 1e3);
    }
}

/// The most memory that a running process has held. Only Linux tells.
fn peak_megabytes(process: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kilobytes: u64 = status.split("VmHWM:").nth(1)?.split_whitespace().next()?.parse().ok()?;
    Some(kilobytes * 1024 / 1_000_000)
}
