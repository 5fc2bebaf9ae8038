//! What a large team's commands cost: 5,000 lessons, 200,000 runs and 300,000 files.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::common::{self, Cost, Report, Scratch, Target, output, side_by_side};
use crate::hooks::hook;
use crate::world::{NOTES, TRACKING_NOTES, World};

const ROUNDS: usize = 5;
const REVERIFIED: usize = 50;

struct Team {
    world: World,
    dev: Scratch,
    report: Report,
}

/// `arguments` are the world's size in per cent, if it is not 100, and the parts to run.
pub fn run(arguments: &[String]) {
    let percent = arguments.first().and_then(|size| size.parse().ok());
    let parts = common::chosen_by::<fn(&Team)>(
        &arguments[usize::from(percent.is_some())..],
        &[
            ("index", Team::index),
            ("verify", Team::verify),
            ("log", Team::log),
            ("stop", Team::stop),
            ("glob", Team::glob),
            ("compact", Team::compact),
            ("uncompacted", Team::uncompacted),
        ],
    );
    let world = World::of_size(percent.unwrap_or(100));
    println!("{} lessons, {} runs, {} files\n", world.lessons, world.runs(), world.files);
    let team = Team { dev: world.dev(), world, report: Report::start() };
    for run in parts {
        team.reset();
        run(&team);
    }
}

impl Team {
    /// Takes back whatever an earlier part did to the clone.
    fn reset(&self) {
        let (dev, remote) = (&self.dev, self.world.path("remote.git"));
        dev.git(&["remote", "set-url", "origin", &remote]);
        dev.git(&["checkout", "--quiet", "--force", "-B", "main", "origin/main"]);
        dev.git(&["update-ref", "refs/heads/lessons", "origin/lessons"]);
        let tip = dev.git(&["-C", &remote, "rev-parse", NOTES]);
        for name in [NOTES, TRACKING_NOTES] {
            dev.git(&["update-ref", name, &tip]);
        }
        assert_eq!(self.state_of(&World::id(1)), "proven", "the runs are as the product's");
    }

    fn state_of(&self, id: &str) -> Value {
        let shown = output(&mut self.dev.lessons(&["show", id, "--json"]));
        serde_json::from_str::<Value>(&shown).expect("JSON")["lesson"]["state"].take()
    }

    fn brief(&self) -> Command {
        self.dev.lessons(&["brief", "--path", &self.world.file_of(1)])
    }

    fn index(&self) {
        fs::remove_dir_all(self.dev.root().join(".git/lessons/index")).expect("there was one");
        self.report.row("the first index", Cost::of(&mut self.brief()), Target::UnderMs(5e3));
        let [brief, drift] =
            side_by_side(ROUNDS, [&|_| self.brief(), &|_| self.dev.lessons(&["drift", "--gate"])]);
        self.report.row("`brief --path`", brief, Target::None);
        self.report.row("`drift`", drift, Target::None);
    }

    /// Each check is `test -f`, and its shell counts too.
    fn verify(&self) {
        let edit = |lesson, round| self.dev.write(&self.world.file_of(lesson), format!("{round}"));
        let [verify] = side_by_side(
            ROUNDS,
            [&|round| {
                edit(0, round);
                self.dev.lessons(&["verify", &World::id(0), "--yes"])
            }],
        );
        self.report.row("`verify`", verify, Target::UnderMs(100.0));
        let [reverify] = side_by_side(
            3,
            [&|round| {
                (0..REVERIFIED).for_each(|lesson| edit(lesson, ROUNDS + 1 + round));
                self.dev.lessons(&["reverify", "--yes"])
            }],
        );
        let made = self.dev.git(&["rev-list", "--count", NOTES, "--not", TRACKING_NOTES]);
        assert_eq!(made, (ROUNDS + 1 + 4 * REVERIFIED).to_string(), "each check has run");
        self.report.row("`reverify` of 50 lessons", reverify, Target::UnderMs(2e3));

        let new = self.dev.git(&[
            "rev-list",
            "--objects",
            "--no-object-names",
            "-1",
            NOTES,
            "--not",
            &format!("{NOTES}~"),
        ]);
        let size = |id| self.dev.git(&["cat-file", "-s", id]).parse::<f64>().expect("a size");
        let kilobytes = format!("{:.0} kB", new.lines().map(size).sum::<f64>() / 1e3);
        self.report.figure("objects of one run, before packing", "", &kilobytes);
    }

    fn log(&self) {
        let log = |lesson| self.dev.lessons(&["log", &World::id(lesson)]);
        for file in fs::read_dir(self.dev.root().join(".git/lessons/index")).expect("an index") {
            let file = file.expect("a part of the index");
            if file.file_name().to_string_lossy().starts_with("revisions") {
                fs::remove_file(file.path()).expect("it is removed");
            }
        }
        self.report.row("the first `log ID`", Cost::of(&mut log(0)), Target::UnderMs(200.0));
        assert!(output(&mut log(1)).contains("Update"), "it finds the lesson's changes");
        let [later] = side_by_side(ROUNDS, [&log]);
        self.report.row("`log ID`", later, Target::UnderMs(200.0));
    }

    fn stop(&self) {
        self.dev.git(&["config", "lessons.askAtStop", "true"]);
        let session = |kind: &str, round: usize| format!("{kind}-{round}-{}", std::process::id());
        let idle = |round| {
            let session = session("idle", round);
            output(&mut hook(&self.dev, "session-start", &session, json!({})));
            hook(&self.dev, "stop", &session, json!({}))
        };
        let edited = |round: usize| {
            let (session, path) = (session("edit", round), self.world.file_of(0));
            self.dev.write(&path, format!("{round}"));
            let edit = json!({"tool_name": "Write", "tool_input": {"file_path": path}});
            output(&mut hook(&self.dev, "post-tool", &session, edit));
            hook(&self.dev, "stop", &session, json!({}))
        };
        // A hook exits 0 whatever happens, so a failure could pass for speed.
        assert!(output(&mut edited(ROUNDS + 1)).contains("needs reverify"), "it sees the edit");
        let [edited] = side_by_side(ROUNDS, [&edited]);
        self.reset();
        let [idle] = side_by_side(ROUNDS, [&idle]);
        self.report.row("hook: stop, no change", idle, Target::UnderMs(100.0));
        self.report.row("hook: stop, after an edit", edited, Target::UnderMs(100.0));
    }

    /// Two lessons on `*.sql`, of which one has passed only on a branch that changed such a file.
    fn glob(&self) {
        let dev = &self.dev;
        let prove = |id| {
            let record = ["record", "--type", "rule", "--id", id, "--title", id];
            output(dev.lessons(&record).args(["--files", "*.sql", "--run", "true"]));
            output(&mut dev.lessons(&["verify", id]));
        };
        prove("proven");
        dev.git(&["switch", "--quiet", "--force-create", "side"]);
        let changed = dev.git(&["ls-files", "src/area-001/*.sql"]);
        dev.write(&changed, "SELECT 'a line that only this branch has';\n");
        dev.git(&["commit", "--quiet", "--message", "Change a query", &changed]);
        prove("pending");
        dev.git(&["switch", "--quiet", "main"]);
        for state in ["proven", "pending"] {
            assert_eq!(self.state_of(state), state);
        }
        let [proven, pending] = side_by_side(
            ROUNDS,
            [&|_| dev.lessons(&["show", "proven"]), &|_| dev.lessons(&["show", "pending"])],
        );
        self.report.row("`show`, a proven lesson on `*.sql`", proven, Target::None);
        // Two commands that do the same work differ by as much.
        let target = Target::AtMostTimes(1.1, "proven", proven);
        self.report.row("`show`, a pending one", pending, target);
    }

    /// The remote that is compacted is a copy.
    fn compact(&self) {
        let (scratch, remote) = (Scratch::init(), self.world.path("remote.git"));
        let copy = scratch.home().join("copy.git").to_string_lossy().into_owned();
        scratch.git(&["clone", "--quiet", "--shared", "--mirror", &remote, &copy]);
        self.dev.git(&["remote", "set-url", "origin", &copy]);
        let compacting = Cost::of(&mut self.dev.lessons(&["sync", "--compact"]));
        self.report.row("`sync --compact`", compacting, Target::None);
        self.init("`init` in a new clone, once compacted", &copy);
    }

    fn uncompacted(&self) {
        self.init("`init` in a new clone, never compacted", &self.world.path("remote.git"));
    }

    /// The clone borrows the code and the ledger, which `git clone` brings, and fetches the proofs.
    /// The remote's work of sending them counts too.
    fn init(&self, name: &str, remote: &str) {
        let (clone, code) = (Scratch::empty(), self.world.path("code.git"));
        clone.git(&["clone", "--quiet", "--shared", "--no-checkout", &code, "."]);
        clone.git(&["remote", "set-url", "origin", remote]);
        let cost = Cost::of(&mut clone.lessons(&["init", "--no-agents"]));
        let drift = output(&mut clone.lessons(&["drift", "--gate", "--rev", "HEAD", "--json"]));
        assert_eq!(drift.matches("\"proven\"").count(), self.world.lessons, "all are proven");
        self.report.row(name, cost, Target::UnderMs(20e3));
        let packs = fs::read_dir(clone.root().join(".git/objects/pack")).expect("packs").flatten();
        let packs = packs.filter(|file| file.path().extension().is_some_and(|it| it == "pack"));
        let bytes: u64 = packs.map(|pack| pack.metadata().expect("a file").len()).sum();
        self.report.figure("what it fetches", "", &format!("{:.0} MB", bytes as f64 / 1e6));
    }
}
