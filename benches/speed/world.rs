//! Two years of a large team, generated with `git fast-import` and kept between runs of the bench.
//!
//! `code.git` has the code and the ledger. `remote.git` borrows those, and adds the proofs: one commit
//! for each run, shaped as `verify` writes it. `dev` is a clone with all the files checked out.

use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, Stdio};

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::common::{Scratch, output};

pub const NOTES: &str = "refs/notes/lessons";
pub const TRACKING_NOTES: &str = "refs/notes/remotes/origin/lessons";

const FILES_IN_A_FOLDER: usize = 20;
const RUNS_OF_A_LESSON: usize = 40;
/// As many as the product keeps under `snapshots/`.
const MOST_LINKS: usize = 100;
/// 1 January 2024.
const START: usize = 1_704_067_200;
const TWO_YEARS: usize = 2 * 365 * 24 * 3600;

pub struct World {
    pub folder: PathBuf,
    pub lessons: usize,
    pub files: usize,
}

/// A running `git fast-import`.
struct Import(BufWriter<ChildStdin>);

impl World {
    /// The world at `percent` of its full size, which is generated unless it is there already.
    pub fn of_size(percent: usize) -> Self {
        let home = std::env::var_os("BENCH_WORLDS").unwrap_or(env!("CARGO_TARGET_TMPDIR").into());
        let folder = Path::new(&home).join(format!("team-{percent}"));
        let world = Self { folder, lessons: 50 * percent, files: 3_000 * percent };
        let finished = world.folder.join("finished");
        if !finished.exists() {
            eprintln!("generating {}", world.folder.display());
            world.generate();
            fs::write(finished, "").expect("the world is marked");
        }
        world
    }

    pub fn runs(&self) -> usize {
        self.lessons * RUNS_OF_A_LESSON
    }

    pub fn dev(&self) -> Scratch {
        Scratch::kept_in(&self.folder.join("dev"))
    }

    pub fn path(&self, name: &str) -> String {
        self.folder.join(name).to_string_lossy().into_owned()
    }

    pub fn id(lesson: usize) -> String {
        format!("lesson-about-thing-{lesson}")
    }

    /// The first of the files that a lesson governs.
    pub fn file_of(&self, lesson: usize) -> String {
        file(self.governed(lesson).start)
    }

    /// One lesson in ten governs a folder, and the others two files.
    fn governed(&self, lesson: usize) -> std::ops::Range<usize> {
        let first = lesson * self.files / self.lessons;
        first..first + if lesson % 10 == 9 { FILES_IN_A_FOLDER } else { 2 }
    }

    fn patterns(&self, lesson: usize) -> String {
        match self.governed(lesson) {
            files if files.len() == FILES_IN_A_FOLDER => folder(files.start),
            files => files.map(file).collect::<Vec<_>>().join(", "),
        }
    }

    fn check(&self, lesson: usize) -> String {
        format!("test -f {}", self.file_of(lesson))
    }

    fn generate(&self) {
        if self.folder.exists() {
            fs::remove_dir_all(&self.folder).expect("an unfinished world is removed");
        }
        let (dev, code, remote) = (self.dev(), self.path("code.git"), self.path("remote.git"));
        dev.git(&["init", "--quiet", "--bare", &code]);
        Import::run(&dev, &code, |import| {
            self.write_code(import);
            self.write_ledger(import);
        });
        dev.git(&["clone", "--quiet", "--shared", "--bare", &code, &remote]);
        let root = dev.git(&["-C", &code, "rev-parse", "main"]);
        Import::run(&dev, &remote, |import| self.write_runs(import, &root));
        dev.git(&["clone", "--quiet", "--shared", &remote, "."]);
        // It borrows the remote's objects, so nothing has to be fetched.
        let tip = dev.git(&["-C", &remote, "rev-parse", NOTES]);
        dev.git(&["update-ref", TRACKING_NOTES, &tip]);
        output(&mut dev.lessons(&["init", "--no-seed", "--no-hook", "--no-agents"]));
    }

    fn write_code(&self, import: &mut Import) {
        import.commit("refs/heads/main", START, "Add the code");
        (0..self.files).for_each(|n| import.file(&file(n), &content(n, 0)));
    }

    /// Each lesson is recorded by a commit of its own, and every other one is reworded later.
    fn write_ledger(&self, import: &mut Import) {
        let mut random = fastrand::Rng::with_seed(1);
        import.commit("refs/heads/lessons", START, "Start the lessons ledger");
        import.file("ledger.toml", "format = 1\n");
        for lesson in 0..self.lessons {
            let reworded = (lesson % 2 == 1).then_some(("Update", lesson / 2));
            for (verb, of) in [("Record", lesson)].into_iter().chain(reworded) {
                let [title, symptom, fix, body] = [10, 15, 20, 35].map(|n| words(&mut random, n));
                let (id, files, check) = (Self::id(of), self.patterns(of), self.check(of));
                let time = START + lesson * TWO_YEARS / self.lessons;
                import.commit("refs/heads/lessons", time, &format!("{verb} {id}"));
                let text = format!(
                    "---\ntype: rule\ntitle: {title}\nsymptom: {symptom}\nfix: {fix}\n\
                     files: [{files}]\ncheck:\n  run: {check}\n---\n{body}\n"
                );
                import.file(&format!("lessons/{id}.md"), &text);
            }
        }
    }

    /// Each run is on new content, and one in twenty fails. A lesson's last run passes on the code
    /// as it is.
    fn write_runs(&self, import: &mut Import, root: &str) {
        let mut random = fastrand::Rng::with_seed(2);
        let unchanged_rows = |lesson| self.governed(lesson).skip(1).map(|n| row(n, 0)).collect();
        let unchanged_rows: Vec<String> = (0..self.lessons).map(unchanged_rows).collect();
        for run in 0..self.runs() {
            let (lesson, round) = (run % self.lessons, run / self.lessons);
            let (id, edits_ago) = (Self::id(lesson), RUNS_OF_A_LESSON - 1 - round);
            let changed_row = row(self.governed(lesson).start, edits_ago);
            let snapshot = format!("lessons-snapshot 1\n{changed_row}{}", unchanged_rows[lesson]);
            let has_failed = round > 0 && edits_ago > 0 && random.u8(..20) == 0;
            let result = if has_failed { "fail" } else { "pass" };
            let time = START + run * TWO_YEARS / self.runs();
            let claim = short_hash(&format!("{}\0", self.check(lesson)));
            let mut line = json!({
                "lesson": id, "claim": claim, "result": result, "seq": 1,
                "time": jiff::Timestamp::from_second(time as i64).expect("a time"),
                "author": format!("dev{}@example.com", random.u8(..100)), "ms": random.u16(50..),
                "version": short_hash(&format!("{claim}\0{}\0", self.patterns(lesson))),
            });
            if round == 0 {
                line["since"] = root.into();
            }
            import.commit(NOTES, time, &format!("Record {result} {id}"));
            if run % MOST_LINKS == 0 {
                writeln!(import.0, "D snapshots").expect("git reads");
            }
            let on = blob_id(&snapshot);
            import.file(&format!("{}/{}", &on[..2], &on[2..]), &format!("{line}\n"));
            import.file(&format!("snapshots/{id}"), &snapshot);
        }
    }
}

impl Import {
    fn run(scratch: &Scratch, repository: &str, write: impl FnOnce(&mut Self)) {
        let mut git = scratch.command("git", &["-C", repository, "fast-import", "--quiet"]);
        let mut git = git.stdin(Stdio::piped()).spawn().expect("git starts");
        let mut import = Self(BufWriter::new(git.stdin.take().expect("a pipe")));
        write(&mut import);
        drop(import.0.into_inner().expect("git reads"));
        assert!(git.wait().expect("git ends").success(), "git imports the world");
    }

    fn commit(&mut self, name: &str, time: usize, message: &str) {
        let by = format!("committer Bench <bench@example.com> {time} +0000");
        writeln!(self.0, "commit {name}\n{by}\ndata {}\n{message}", message.len())
            .expect("git reads");
    }

    fn file(&mut self, path: &str, text: &str) {
        writeln!(self.0, "M 100644 inline {path}\ndata {}\n{text}", text.len()).expect("git reads");
    }
}

fn folder(file: usize) -> String {
    format!("src/area-{:03}/part-{:05}", file / 2_000, file / FILES_IN_A_FOLDER)
}

/// One file in 3,000 is of another kind, for a glob to find.
fn file(n: usize) -> String {
    format!("{}/file-{n:06}.{}", folder(n), if n % 3_000 == 2_999 { "sql" } else { "txt" })
}

fn content(file: usize, edits_ago: usize) -> String {
    format!("File {file}, as it was {edits_ago} edits ago.\n")
}

fn row(n: usize, edits_ago: usize) -> String {
    format!("100644 {} {}\n", blob_id(&content(n, edits_ago)), file(n))
}

fn blob_id(text: &str) -> String {
    let id = gix::objs::compute_hash(gix::hash::Kind::Sha1, gix::objs::Kind::Blob, text.as_bytes());
    id.expect("a hash").to_string()
}

fn short_hash(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..8])
}

/// Made-up words, of which a few are common and most are rare.
fn words(random: &mut fastrand::Rng, count: usize) -> String {
    let mut word = || {
        let mut letters = fastrand::Rng::with_seed(20_000_f64.powf(random.f64()) as u64);
        (0..6).map(|_| letters.lowercase()).collect::<String>()
    };
    (0..count).map(|_| word()).collect::<Vec<_>>().join(" ")
}
