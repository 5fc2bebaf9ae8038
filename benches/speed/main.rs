//! Times whole cold processes on real code, beside okl and bare git, against the project's targets.
//!
//! `cargo bench --bench speed [-- PART...]` runs the named parts, or all of them: `everyday`,
//! `hooks`, `peer` (installs okl from PyPI), `scale`, `gate` and `semantic` (downloads the model).
//!
//! `cargo bench --bench speed -- team [PERCENT] [PART...]` measures a large team instead. Its world
//! is kept under `BENCH_WORLDS`, or else in cargo's target folder.

#[path = "../common/mod.rs"]
pub mod common;
mod corpus;
mod hooks;
mod peer;
mod team;
mod world;

use std::fs::{self, File};
use std::process::Command;

use common::{Report, Scratch, Target, output, side_by_side};
use corpus::Corpus;
use peer::Peer;

const LESSONS: usize = 1_000;
const ROUNDS: usize = 30;
/// For commands that take seconds, or a clone to set up.
const FEW_ROUNDS: usize = 5;

struct Bench {
    corpus: Corpus,
    /// The corpus with `LESSONS` proven lessons.
    repo: Scratch,
    report: Report,
}

fn main() {
    if let [first, rest @ ..] = &common::arguments()[..]
        && first == "team"
    {
        return team::run(rest);
    }
    let parts = common::chosen::<fn(&Bench)>(&[
        ("everyday", Bench::everyday),
        ("hooks", Bench::hooks),
        ("peer", Bench::peer),
        ("scale", Bench::scale),
        ("gate", Bench::gate),
        ("semantic", Bench::semantic),
    ]);
    let corpus = Corpus::find();
    let repo = proven(&corpus, LESSONS, 1);
    let bench = Bench { corpus, repo, report: Report::start() };
    for run in parts {
        run(&bench);
    }
}

/// A packed repository in which each lesson has passed `runs` times.
fn proven(corpus: &Corpus, lessons: usize, runs: usize) -> Scratch {
    let (repo, pack) = corpus.repository(lessons);
    repo.start_ledger(&pack);
    give_checks(&repo);
    for _ in 0..runs {
        output(&mut repo.lessons(&["reverify", "--all", "--yes"]));
    }
    repo.git(&["gc", "--quiet"]);
    repo
}

/// Adds a check to every lesson and a command to each tenth, in one commit, as a person could by
/// editing the branch.
fn give_checks(repo: &Scratch) {
    repo.git(&["worktree", "add", "--quiet", "../ledger", "lessons"]);
    let files = walkdir::WalkDir::new(repo.home().join("ledger/lessons")).into_iter().flatten();
    for file in files.filter(|entry| entry.file_type().is_file()) {
        let text = fs::read_to_string(file.path()).expect("a lesson");
        let name =
            file.path().file_stem().expect("a name").to_string_lossy().replace("lesson", "target");
        let commands =
            if name.ends_with('0') { format!("commands: [make {name}]\n") } else { String::new() };
        let text =
            text.replacen("\n---\n", &format!("\ncheck:\n  run: \"true\"\n{commands}---\n"), 1);
        fs::write(file.path(), text).expect("the lesson is written");
    }
    repo.git(&["-C", "../ledger", "commit", "--quiet", "--all", "--message", "Add checks"]);
    repo.git(&["worktree", "remove", "../ledger"]);
}

impl Bench {
    fn brief(&self, repo: &Scratch, round: usize) -> Command {
        repo.lessons(&["brief", "--task", &self.corpus.task(round * 31)])
    }

    fn everyday(&self) {
        let repo = &self.repo;
        assert!(
            output(&mut self.brief(repo, 1)).contains("lesson-31"),
            "the task finds its lesson"
        );
        let [git, task, path, drift] = side_by_side(
            ROUNDS,
            [
                &|_| repo.command("git", &["rev-parse", "HEAD"]),
                &|round| self.brief(repo, round),
                &|round| repo.lessons(&["brief", "--path", self.corpus.path(round * 31)]),
                &|_| repo.lessons(&["drift", "--gate"]),
            ],
        );
        self.report.row("`git rev-parse HEAD`", git, Target::None);
        self.report.row("`brief --task`", task, Target::AtMostTimes(5.0, "git", git));
        self.report.row("`brief --path`", path, Target::AtMostTimes(5.0, "git", git));
        self.report.row("`drift`", drift, Target::None);

        let clones: Vec<Scratch> =
            (0..=FEW_ROUNDS).map(|_| Scratch::clone_of(&repo.root())).collect();
        let [first] = side_by_side(FEW_ROUNDS, [&|round| self.brief(&clones[round], round)]);
        self.report.row("first `brief` in a new clone", first, Target::UnderMs(200.0));

        let clone = &clones[0];
        let [record, next] = side_by_side(
            ROUNDS,
            [&|round| self.record(clone, LESSONS + round), &|round| self.brief(clone, round)],
        );
        self.report.row("`record`", record, Target::UnderMs(30.0));
        self.report.row("first `brief` after it", next, Target::UnderMs(30.0));
    }

    fn record(&self, repo: &Scratch, index: usize) -> Command {
        let lesson = self.corpus.lesson(index);
        let mut record =
            repo.lessons(&["record", "--type", "rule", "--id", &format!("lesson-{index}")]);
        for key in ["title", "symptom", "fix", "body", "files"] {
            record.arg(format!("--{key}={}", lesson[key].as_str().expect("text")));
        }
        record
    }

    fn peer(&self) {
        let peer = Peer::set_up(&self.corpus, LESSONS);
        let [theirs, ours] = side_by_side(
            ROUNDS,
            [&|round| peer.okl(&["check", "--task", &self.corpus.task(round * 31)]), &|round| {
                self.brief(&self.repo, round)
            }],
        );
        self.report.row("`okl check`", theirs, Target::None);
        self.report.row("`brief --task`, beside it", ours, Target::TimesFaster(20.0, theirs));

        let [theirs, ours] = side_by_side(
            FEW_ROUNDS,
            [&|_| peer.okl(&["drift", "--gate"]), &|_| self.repo.lessons(&["drift", "--gate"])],
        );
        self.report.row("`okl drift`", theirs, Target::None);
        self.report.row("`drift`, beside it", ours, Target::TimesFaster(100.0, theirs));
    }

    fn scale(&self) {
        let large = proven(&self.corpus, 10 * LESSONS, 5);
        let [brief, large_brief, drift, large_drift] = side_by_side(
            ROUNDS / 2,
            [
                &|round| self.brief(&self.repo, round),
                &|round| self.brief(&large, round),
                &|_| self.repo.lessons(&["drift", "--gate"]),
                &|_| large.lessons(&["drift", "--gate"]),
            ],
        );
        let size = "10,000 lessons and 50,000 runs";
        self.report.row(
            &format!("`brief`, {size}"),
            large_brief,
            Target::AtMostTimes(3.0, "1,000", brief),
        );
        self.report.row(
            &format!("`drift`, {size}"),
            large_drift,
            Target::AtMostTimes(10.0, "1,000", drift),
        );
    }

    /// A push that changes 10 of 100,000 files, then a proof of a lesson that governs 10,000.
    fn gate(&self) {
        let repo = Scratch::clone_of(&self.repo.root());
        for n in 0..100_000 {
            let path = format!("bulk/{}/{}/{n}.txt", n / 10_000, n / 100);
            repo.write(&path, &path);
        }
        repo.commit_all();
        let origin = self.repo.root();
        repo.git(&["clone", "--quiet", "--mirror", &origin.to_string_lossy(), "../remote.git"]);
        repo.git(&["remote", "set-url", "origin", "../remote.git"]);
        output(&mut repo.lessons(&["init", "--no-seed", "--no-hook", "--no-agents"]));
        repo.git(&["push", "--quiet", "origin", "main"]);
        let base = repo.git(&["rev-parse", "HEAD"]);

        for n in 0..10 {
            repo.write(self.corpus.path(n * 97), "// changed\n");
        }
        repo.commit_all();
        output(&mut repo.lessons(&["reverify", "--yes"]));
        output(&mut repo.lessons(&["sync"]));
        let head = repo.git(&["rev-parse", "HEAD"]);
        let updates = repo.home().join("updates");
        fs::write(&updates, format!("refs/heads/main {head} refs/heads/main {base}\n"))
            .expect("written");
        let [gate] = side_by_side(
            ROUNDS,
            [&|_| {
                let mut hook = repo.lessons(&["hook", "pre-push", "origin", "../remote.git"]);
                hook.stdin(File::open(&updates).expect("git's input to the hook"));
                hook
            }],
        );
        self.report.row("pre-push gate, 10 of 100,000 files", gate, Target::UnderMs(50.0));

        let pushed = format!("{:.1} kB", bytes_pushed_to_prove_again(&repo) as f64 / 1e3);
        self.report.figure("push of a second proof of 10,000 files", "a few kB", &pushed);
    }

    fn semantic(&self) {
        let repo = Scratch::clone_of(&self.repo.root());
        repo.use_model("sentence-transformers/all-MiniLM-L6-v2");
        let long_task =
            |round: usize| (0..10).map(|n| self.corpus.task(round + n) + " ").collect::<String>();
        let [short, long] = side_by_side(
            ROUNDS,
            [&|round| self.brief(&repo, round), &|round| {
                repo.lessons(&["brief", "--task", &long_task(round)])
            }],
        );
        self.report.row("semantic `brief`, 15 words", short, Target::UnderMs(60.0));
        self.report.row("semantic `brief`, 150 words", long, Target::UnderMs(60.0));
    }
}

/// The size of the thin pack that `git push` would send.
fn bytes_pushed_to_prove_again(repo: &Scratch) -> usize {
    output(
        repo.lessons(&[
            "record",
            "--type",
            "rule",
            "--id",
            "wide",
            "--title",
            "Governs a large folder",
        ])
        .args(["--files", "bulk/0", "--run", "true"]),
    );
    let prove = || {
        output(&mut repo.lessons(&["verify", "wide"]));
        repo.git(&["rev-parse", "refs/notes/lessons"])
    };
    let first = prove();
    repo.write("bulk/0/0/0.txt", "changed");
    let range = repo.home().join("range");
    fs::write(&range, format!("{}\n^{first}\n", prove())).expect("written");
    let mut pack = repo.command("git", &["pack-objects", "--revs", "--thin", "--stdout"]);
    let packed = pack.stdin(File::open(range).expect("the range")).output().expect("git runs");
    assert!(packed.status.success(), "git packs the proof");
    packed.stdout.len()
}
