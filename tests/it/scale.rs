//! What keeps a large team quick: the index, the links, and `sync --compact`, which changes no verdict.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox};
use crate::team::Team;

const NOTES: &str = "refs/notes/lessons";
const LESSONS: [&str; 3] = ["one", "two", "late"];

impl Sandbox {
    fn fast_import(&self, stream: &str) {
        let mut git = self.command("git");
        Run::of(git.args(["fast-import", "--quiet"]), stream.as_bytes()).succeeds();
    }

    /// Commits these `(path, text)` to the notes ref.
    fn add_to_notes(&self, files: impl Iterator<Item = (String, String)>) {
        let file = |(path, text)| format!("M 100644 inline {path}\ndata <<X\n{text}\nX\n");
        let files: String = files.map(file).collect();
        let by = "committer Dev <dev@example.com> 1 +0000";
        self.fast_import(&format!("commit {NOTES}\n{by}\ndata 0\nfrom {NOTES}^0\n{files}"));
    }

    fn commits_of_proofs(&self) -> usize {
        self.git(["rev-list", "--count", NOTES]).parse().unwrap()
    }

    /// Every line of the notes, with the snapshot that it is on, which the ref must reach.
    fn lines_of_proofs(&self) -> BTreeSet<(String, String)> {
        let reached = self.git(["rev-list", "--objects", NOTES]);
        let mut lines = BTreeSet::new();
        for row in self.git(["notes", "--ref=lessons", "list"]).lines() {
            let (note, snapshot) = row.split_once(' ').unwrap();
            assert!(reached.contains(snapshot), "nothing links {snapshot}");
            let note = self.git(["cat-file", "blob", note]);
            lines.extend(note.lines().map(|line| (snapshot.to_owned(), line.to_owned())));
        }
        lines
    }

    fn prove(&self, id: &str, path: &str, content: &str) -> &Self {
        self.write(path, content).lessons(["verify", id, "--yes"]).succeeds();
        self
    }
}

fn team_with_proofs() -> Team {
    let team = Team::around(Sandbox::with_lesson("guard", "app.py"));
    team.ann.prove("guard", "app.py", "second\n").prove("guard", "app.py", "third\n").sync();
    team
}

/// All that a new clone is told of each lesson on each branch.
fn verdicts(remote: &Sandbox, name: &str) -> Vec<Value> {
    let (clone, mut verdicts) = (remote.clone_as(name, &[]), Vec::new());
    clone.init();
    for branch in ["main", "side"] {
        clone.switch(branch);
        verdicts.extend(LESSONS.map(|id| clone.json(["show", id])));
        verdicts.push(clone.json(["drift"]));
        verdicts.push(clone.json(["gate", "--base", "HEAD~"]));
    }
    verdicts
}

/// Ann works on main and Bob on a side branch. Their checks fail at random, also on content that
/// has passed, and they sync and compact at random, each with runs that the other has not seen.
fn play(seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let ann = Sandbox::with_ledger();
    ann.commit("one.txt", "broken\n").commit("one.txt", "good\n").commit("two.txt", "good\n");
    let record = |repo: &Sandbox, id: &str| {
        let (path, rule) = (format!("{id}.txt"), ["record", "--type", "rule", "--title", id]);
        let check = format!("! grep -q broken {path} && test -z \"$FLAKE\"");
        repo.lessons([&rule[..], &["--id", id, "--files", &path, "--run", &check]].concat())
            .succeeds();
    };
    ["one", "two"].into_iter().for_each(|id| record(&ann, id));
    ann.lessons(["verify", "one", "--fails-at", "HEAD~2"]).succeeds();
    ann.lessons(["verify", "two"]).succeeds();
    let Team { ann, bob, remote } = Team::around(ann);
    record(bob.switch("side").commit("late.txt", "a line of the side branch\n"), "late");
    bob.lessons(["verify", "late"]).succeeds();

    let mut recorded = BTreeSet::new();
    for step in 0..24 {
        let (repo, id) = ([&ann, &bob][random.usize(..2)], LESSONS[random.usize(..2)]);
        match random.u8(..8) {
            0 => drop(repo.sync()),
            1 => _ = repo.git(["fetch", "--quiet"]),
            2 => _ = repo.lessons(["sync", "--compact"]).succeeds(),
            3 => _ = repo.commit(&format!("{id}.txt"), format!("good\n{}\n", step % 3)),
            4 => _ = repo.with_env("FLAKE", "1").lessons(["verify", id, "--yes"]).exits(1),
            _ => _ = repo.lessons(["verify", id, "--yes"]).succeeds(),
        }
        recorded.extend(repo.lines_of_proofs());
    }
    // A failure that the last pass did not know of.
    bob.write("two.txt", "same\n").with_env("FLAKE", "1").lessons(["verify", "two", "-y"]).exits(1);
    ann.commit("two.txt", "same\n").lessons(["verify", "two"]).succeeds();
    for (repo, branch) in [(&bob, "side"), (&ann, "main")] {
        recorded.extend(repo.lines_of_proofs());
        repo.git(["push", "--quiet", "--no-verify", "origin", branch]);
        repo.sync();
    }
    let before = verdicts(&remote, "before");

    ann.lessons(["sync", "--compact"]).succeeds();
    bob.sync();

    assert_eq!(remote.commits_of_proofs(), 2, "seed {seed}");
    assert_eq!(remote.lines_of_proofs(), recorded, "seed {seed}");
    assert_eq!(verdicts(&remote, "after"), before, "seed {seed}");
    let [one, two, late] = [0, 1, 2].map(|at| &before[at]);
    assert_eq!([&two["lesson"]["state"], &late["lesson"]["state"]], ["failing", "pending"]);
    assert!(one.to_string().contains("\"fails_at\"") && late.to_string().contains("\"adds\""));
    remote.git(["fsck", "--strict"]);
}

#[test]
fn compacting_at_any_moment_loses_no_run_and_changes_no_verdict() {
    std::thread::scope(|scope| (0..3).for_each(|seed| _ = scope.spawn(move || play(seed))));
}

#[test]
fn a_teammate_publishes_after_a_compaction_without_bringing_the_history_back() {
    let Team { ann, bob, remote } = team_with_proofs();
    bob.prove("guard", "app.py", "bob's first\n").prove("guard", "app.py", "bob's second\n");
    let old = remote.tip(NOTES);

    let said = ann.lessons(["sync", "--compact"]).succeeds().stdout.clone();
    assert!(said.ends_with("Compacted 3 commits of proofs on origin, and kept every run.\n"));
    assert_eq!(ann.json(["sync", "--compact"])["compacted"], json!(0));
    bob.commit_all("Change it").run("git", ["push"]).succeeds().says("published to origin: proofs");

    assert!(!remote.git(["rev-list", NOTES]).contains(&old));
    assert_eq!(remote.lines_of_proofs().len(), 5);
}

#[test]
fn a_proof_that_is_published_while_compacting_is_kept() {
    let Team { ann, bob, remote } = team_with_proofs();
    bob.prove("guard", "app.py", "bob's\n");
    // Bob gets there first, just as Ann connects to push.
    let (once, bob) = (ann.home().join("raced"), bob.path());
    let race = format!(
        "mkdir {} 2>/dev/null && (cd {bob} && env -u GIT_DIR git lessons sync >&2)\n\
         exec git receive-pack \"$@\"",
        once.display()
    );
    let script = ann.home().join("receive");
    ann.write_script(&script, &race);
    ann.git(["config", "remote.origin.receivepack", script.to_str().unwrap()]);

    ann.lessons(["sync", "--compact"]).succeeds();

    assert!(once.exists());
    assert_eq!((remote.commits_of_proofs(), remote.lines_of_proofs().len()), (2, 4));
}

#[test]
fn a_remote_that_refuses_to_compact_is_left_as_it_was() {
    let Team { ann, remote, .. } = team_with_proofs();
    remote.write_script("hooks/update", "git merge-base --is-ancestor $2 $3");
    let before = remote.tip(NOTES);

    ann.lessons(["sync", "--compact"]).exits(2).says("leave to force-push refs/notes/lessons");

    assert_eq!([remote.tip(NOTES), ann.tip(NOTES)], [before.clone(), before]);
}

#[test]
fn compacting_does_not_publish_a_file_that_someone_put_a_note_on() {
    let Team { ann, remote, .. } = team_with_proofs();
    let private = ann.write("private.txt", "words\n").git(["hash-object", "-w", "private.txt"]);
    ann.git(["notes", "--ref=lessons", "add", "-m", "a line", &private]);

    ann.lessons(["sync", "--compact"]).succeeds();

    remote.run("git", ["cat-file", "-e", &private]).exits(1);
}

#[test]
fn init_and_doctor_tell_of_a_long_history() {
    let Team { ann, remote, .. } = team_with_proofs();
    let commit = format!("commit {NOTES}\ncommitter Dev <dev@example.com> 1 +0000\ndata 0\n");
    remote.fast_import(&format!("{commit}from {NOTES}^0\n{}", commit.repeat(20_000)));
    ann.lessons(["doctor"]).omits("--compact");

    let new = remote.clone_as("new", &[]);

    new.lessons(["init", "--no-agents"]).succeeds().says("`git lessons sync --compact`");
    new.lessons(["doctor"]).says("`git lessons sync --compact`");
}

#[test]
fn the_links_start_afresh_when_they_are_many_and_a_large_snapshot_is_still_sent_as_a_change() {
    let repo = Sandbox::with_lesson("small", "a.py");
    (0..400).for_each(|n| _ = repo.write(format!("app/{n}.py"), n.to_string()));
    repo.govern("wide", "app").prove("wide", "app/0.py", "first\n");
    repo.add_to_notes((0..100).map(|n| (format!("snapshots/other-{n}"), n.to_string())));

    repo.prove("small", "a.py", "changed\n");
    assert_eq!(repo.git(["ls-tree", "--name-only", &format!("{NOTES}:snapshots")]), "small");
    repo.prove("wide", "app/0.py", "second\n");

    let range = format!("{NOTES}\n^{NOTES}~\n");
    let pack = ["pack-objects", "--revs", "--thin", "--stdout", "-q"];
    let sent = Run::of(repo.command("git").args(pack), range.as_bytes()).stdout.chars().count();
    assert!(sent < 2_000, "{sent} bytes");
}

#[test]
fn the_index_follows_notes_that_are_moved_changed_and_removed() {
    let repo = Sandbox::with_lesson("guard", "app.py");
    let (snapshot, proven) = (repo.tip(&format!("{NOTES}:snapshots/guard")), repo.tip(NOTES));
    let failure = repo.git(["notes", "--ref=lessons", "show", &snapshot]).replace("pass", "fail");
    let (first, rest) = snapshot.split_at(2);
    for path in [snapshot.clone(), format!("{first}/{}/{}", &rest[..2], &rest[2..])] {
        assert_eq!(repo.state_of("guard"), "proven");
        repo.add_to_notes([(path, failure.clone())].into_iter());
        assert_eq!(repo.state_of("guard"), "failing");
        repo.git(["update-ref", NOTES, &proven]);
    }
    repo.git(["notes", "--ref=lessons", "remove", &snapshot]);
    assert_eq!(repo.state_of("guard"), "unverified");
}

#[test]
fn an_index_that_was_left_unfinished_is_not_believed() {
    let repo = Sandbox::with_lesson("guard", "app.py");
    let (snapshot, proven) = (repo.tip(&format!("{NOTES}:snapshots/guard")), repo.tip(NOTES));
    assert_eq!(repo.state_of("guard"), "proven");
    let failure = repo.git(["notes", "--ref=lessons", "show", &snapshot]).replace("pass", "fail");
    let others = (0..10_000).map(|n| (format!("{:02x}/{n:038x}", n % 250), failure.clone()));
    repo.add_to_notes(others.chain([(snapshot, failure.clone())]));
    // The last shard cannot be read, so the index gets no further than the steps before it.
    let (by, lost) = ("committer Dev <dev@example.com> 1 +0000", "f".repeat(40));
    let entry = format!("M 160000 {lost} {lost}");
    repo.fast_import(&format!("commit {NOTES}\n{by}\ndata 0\nfrom {NOTES}^0\n{entry}\n"));
    repo.lessons(["drift"]).exits(2);

    repo.git(["update-ref", NOTES, &proven]);

    assert_eq!(repo.json(["show", "guard"])["runs"].as_array().unwrap().len(), 1);
}

/// 20,001 files, all but one of which are left out of the checkout, so that none is written.
fn large_repository(check: &str) -> Sandbox {
    let repo = Sandbox::with_ledger();
    repo.commit("app/a.py", "good\n");
    let blob = repo.tip("HEAD:app/a.py");
    let paths: Vec<String> = (0..20_000).map(|n| format!("bulk/{n}\n")).collect();
    let rows: String = paths.iter().map(|path| format!("100644 {blob}\t{path}")).collect();
    for (options, input) in
        [(&["--index-info"][..], rows), (&["--skip-worktree", "--stdin"], paths.concat())]
    {
        Run::of(repo.command("git").arg("update-index").args(options), input.as_bytes()).succeeds();
    }
    repo.git(["commit", "--quiet", "--message", "Add much"]);
    let rule = ["record", "--type", "rule", "--id", "app", "--title", "App", "--files", "app"];
    repo.lessons([&rule[..], &["--run", check]].concat()).succeeds();
    repo
}

#[test]
fn in_a_large_repository_a_script_is_told_of_every_governed_file() {
    let repo = large_repository("sh ../list");
    repo.write("../list", "cp $GIT_LESSONS_CHANGED ../listed").write("other.txt", "new");

    repo.prove("app", "app/new.py", "new\n");

    assert_eq!(repo.read("../listed"), "app/a.py\napp/new.py\n");
}

#[test]
fn in_a_large_repository_a_script_that_is_not_told_what_changed_gets_no_base() {
    let repo = large_repository("sh ../list");
    repo.write("../list", "echo \"${GIT_LESSONS_BASE-none}\" >../base");
    repo.lessons(["verify", "app"]).succeeds();

    repo.prove("app", "app/new.py", "new\n");

    assert_eq!(repo.read("../base"), "none\n");
}

#[test]
fn in_a_large_repository_a_command_that_names_the_list_is_told_what_changed() {
    let repo = large_repository("cp $GIT_LESSONS_CHANGED ../listed");
    repo.lessons(["verify", "app"]).succeeds();

    repo.write("other.txt", "new").prove("app", "app/new.py", "new\n");

    assert_eq!(repo.read("../listed"), "app/new.py\nother.txt\n");
}

#[test]
fn in_a_large_repository_the_stop_hook_goes_by_the_files_that_the_session_named() {
    let repo = large_repository("true");
    repo.git(["config", "lessons.askAtStop", "true"]);
    let hook = |event: &str, mut payload: Value| {
        payload["session_id"] = "session".into();
        repo.lessons_with_input(["hook", event], payload.to_string())
    };
    hook("session-start", json!({})).succeeds();
    assert_eq!(hook("stop", json!({})).stdout, "");

    repo.write("app/a.py", "changed\n");
    let command = json!({"command": "sed -i s/good/changed/ app/a.py"});
    hook("post-tool", json!({"tool_name": "Bash", "tool_input": command})).succeeds();

    hook("stop", json!({})).says("needs reverify: app");
}

#[test]
fn log_finds_a_lesson_that_changed_since_its_history_was_indexed() {
    let repo = Sandbox::with_ledger();
    repo.advise("one", "first").advise("one-more", "first");
    let changes = |args: &[&str]| {
        repo.json([&["log", "ONE"], args].concat())["commits"].as_array().unwrap().len()
    };
    assert_eq!(changes(&[]), 1);

    repo.update("one", "--fix", "second").lessons(["undo"]).succeeds();

    assert_eq!([changes(&[]), changes(&[]), changes(&["--ledger", "lessons~"])], [3, 3, 2]);
}
