//! `verify`, `reverify`, `drift`, the stored proofs, and trust.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn run_count(repo: &Sandbox, id: &str) -> usize {
    repo.json(["show", id])["runs"].as_array().unwrap().len()
}

/// Whether the process whose id is in `file` ends soon.
fn ends(repo: &Sandbox, file: &str) -> bool {
    let deadline = Instant::now() + Duration::from_secs(20);
    let is_gone = || {
        matches!(
            repo.run("ps", ["-o", "stat=", "-p", repo.read(file).trim()])
                .stdout
                .trim()
                .chars()
                .next(),
            None | Some('Z')
        )
    };
    while !is_gone() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(20));
    }
    is_gone()
}

#[test]
fn plain_git_reads_the_snapshot_and_the_run() {
    let repo = Sandbox::with_ledger();
    repo.write("app/说 明.py", "b").write("app/a\"b.py", "c").write_script("app/Z.sh", "");
    repo.commit("app/[id].tsx", "a").govern("scope", "app");

    repo.lessons(["verify", "scope", "--run", "echo passed", "--expect", "passed"]).succeeds();

    let rows = repo.git([
        "-c",
        "core.quotePath=true",
        "ls-files",
        "--format=%(objectmode) %(objectname) %(path)",
        "app",
    ]);
    let link = "refs/notes/lessons:snapshots/scope";
    assert_eq!(repo.run("git", ["show", link]).stdout, format!("lessons-snapshot 1\n{rows}\n"));
    let snapshot = repo.git(["rev-parse", link]);
    let run: Value =
        serde_json::from_str(&repo.git(["notes", "--ref=lessons", "show", &snapshot])).unwrap();
    let keys: Vec<&String> = run.as_object().unwrap().keys().collect();
    assert_eq!(
        keys,
        ["lesson", "claim", "result", "seq", "time", "author", "ms", "version", "since"]
    );
    assert_eq!(
        [&run["lesson"], &run["result"], &run["author"]],
        ["scope", "pass", "dev@example.com"]
    );
    assert_eq!(run["time"].as_str().unwrap().len(), "2026-03-01T09:30:00Z".len());
    repo.git([
        "cat-file",
        "-e",
        &format!("refs/notes/lessons:{}/{}", &snapshot[..2], &snapshot[2..]),
    ]);
}

#[test]
fn lines_that_git_appended_are_kept_and_the_highest_seq_decides() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    let snapshot = repo.git(["rev-parse", "refs/notes/lessons:snapshots/scope"]);
    let note = || repo.git(["notes", "--ref=lessons", "show", &snapshot]);
    let tied_failure = note().replace("pass", "fail");
    repo.git([
        "notes",
        "--ref=lessons",
        "append",
        "-m",
        "from the future",
        "-m",
        &tied_failure,
        &snapshot,
    ]);
    assert_eq!(repo.state_of("scope"), "failing");

    repo.lessons(["verify", "scope"]).succeeds();

    assert_eq!(repo.state_of("scope"), "proven");
    assert_eq!(note().lines().count(), 4);
    assert!(note().contains("from the future") && note().contains("\"seq\":2"));
}

#[test]
fn a_lesson_goes_through_every_state() {
    let repo = Sandbox::with_ledger();
    repo.commit("a.py", "good");
    let after = |args: &[&str]| {
        let _ = repo.lessons(args);
        repo.state_of("x")
    };

    assert_eq!(after(&["record", "--type", "rule", "--title", "x"]), "advice");
    assert_eq!(after(&["update", "x", "--files", "a.py"]), "unverified");
    assert_eq!(after(&["verify", "x", "--run", "grep -q good a.py"]), "proven");
    assert_eq!(after(&["update", "x", "--fix", "prose keeps a proof"]), "proven");
    assert_eq!(after(&["update", "x", "--expect", "a new check does not"]), "unverified");
    assert_eq!(after(&["undo"]), "proven");
    repo.write("a.py", "bad");
    assert_eq!(repo.state_of("x"), "stale");
    assert_eq!(after(&["verify", "x"]), "failing");
    repo.git(["rm", "-qf", "a.py"]);
    assert_eq!(repo.state_of("x"), "orphaned");
    assert_eq!(after(&["retire", "x", "--obsolete"]), "retired");
    repo.lessons(["drift", "--gate"]).succeeds();
}

#[test]
fn a_proof_expires() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    repo.lessons(["update", "scope", "--ttl-days", "30"]).succeeds();
    assert_eq!(repo.state_of("scope"), "proven");

    let mut run = repo.json(["show", "scope"])["runs"][0].take();
    run["time"] = "2020-01-01T00:00:00Z".into();
    repo.git([
        "notes",
        "--ref=lessons",
        "add",
        "-f",
        "-m",
        &run.to_string(),
        run["snapshot"].as_str().unwrap(),
    ]);

    repo.lessons(["drift", "--gate"]).exits(1).says("expired").says("2020-01-01");
    repo.lessons(["reverify"]).succeeds();
    assert_eq!(repo.state_of("scope"), "proven");
}

#[test]
fn a_pass_from_before_it_had_files_does_not_prove_an_orphan() {
    let repo = Sandbox::with_ledger();
    repo.commit("a.py", "")
        .lessons(["record", "--type", "rule", "--title", "x", "--run", "true"])
        .succeeds();
    repo.lessons(["verify", "x"]).succeeds();
    repo.lessons(["update", "x", "--files", "a.py"]).succeeds();

    repo.git(["rm", "-q", "a.py"]);

    assert_eq!(repo.state_of("x"), "orphaned");
    repo.lessons(["verify", "x"]).exits(2).says("nothing matches");
}

#[test]
fn a_failure_shows_the_output_and_stores_none_of_it() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    repo.write("said", "private words");

    repo.lessons(["verify", "scope", "--run", "cat said >&2; exit 3"])
        .exits(1)
        .says("exit 3")
        .says("| private words");
    repo.lessons(["verify", "scope", "--run", "echo 0 tests", "--expect", "passed"])
        .exits(1)
        .says("did not print");

    assert!(!repo.git(["log", "-p", "refs/notes/lessons"]).contains("private words"));
}

#[test]
fn a_check_without_a_verdict_records_nothing_and_replaces_nothing() {
    let repo = Sandbox::with_lesson("scope", "a.py");

    for (check, why) in [
        ("no-such-command", "127"),
        ("./a.py", "126"),
        ("kill -9 $$", "signal"),
        ("sh -c 'kill -9 $$' && true", "signal 9"),
        ("echo more >> a.py", "changed while"),
    ] {
        repo.lessons(["verify", "scope", "--run", check]).exits(2).says(why);
    }

    assert_eq!(run_count(&repo, "scope"), 1);
    repo.lessons(["show", "scope"]).says("grep");
}

#[test]
fn a_timeout_ends_the_whole_process_group() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    let check = "(trap '' TERM; sleep 300) & echo $! > pid; wait";

    repo.lessons(["verify", "scope", "--run", check, "--timeout", "1"])
        .exits(2)
        .says("stopped after 1 s");

    assert!(ends(&repo, "pid"));
    assert_eq!(run_count(&repo, "scope"), 1);
}

#[test]
fn an_interrupt_ends_the_check_too() {
    let repo = Sandbox::with_lesson("scope", "a.py");

    repo.lessons(["verify", "scope", "--run", "sleep 300 & echo $! > pid; kill -INT $PPID; wait"])
        .exits(2)
        .says("interrupted");

    assert!(ends(&repo, "pid"));
}

#[test]
fn a_check_runs_at_the_root_without_gits_variables() {
    let repo = Sandbox::with_lesson("scope", "app/a.py");
    let in_a_hook = repo
        .inside("app")
        .with_env("GIT_DIR", &format!("{}/.git", repo.path()))
        .with_env("GIT_WORK_TREE", repo.path());

    in_a_hook
        .lessons(["verify", "scope", "--run", "test -d app && test -z \"$GIT_DIR$GIT_WORK_TREE\""])
        .succeeds();
}

#[test]
fn verify_tests_what_git_add_would_stage_and_stores_no_code() {
    let repo = Sandbox::with_lesson("scope", "app/a.py");
    repo.lessons(["update", "scope", "--files", "app"]).succeeds();
    repo.git(["update-index", "--assume-unchanged", "app/a.py"]);
    repo.write(".gitignore", "*.log")
        .write("app/a.py", "edit\n")
        .write("app/new/b.py", "never committed")
        .write("app/x.log", "");
    let index = std::fs::read(repo.dir.join(".git/index")).unwrap();

    assert_eq!(repo.json(["verify", "scope"])["uncommitted"], json!(["app/a.py", "app/new/b.py"]));

    assert_eq!(std::fs::read(repo.dir.join(".git/index")).unwrap(), index);
    repo.run("git", ["cat-file", "-e", &repo.git(["hash-object", "app/new/b.py"])]).exits(1);
    repo.git(["update-index", "--no-assume-unchanged", "app/a.py"]);
    repo.commit_all("Commit what passed").lessons(["drift", "--gate", "--rev", "HEAD"]).succeeds();
}

#[test]
fn a_check_that_names_an_ungoverned_file_gets_a_suggestion() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    repo.commit("tests/a.sh", "");

    repo.lessons(["verify", "scope", "--run", "sh ./tests/a.sh"])
        .succeeds()
        .says("--files a.py,tests/a.sh");
}

#[test]
fn drift_names_the_changed_files_and_can_show_their_diffs() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    repo.write("a.py", "different\n");

    let report = repo.lessons(["drift", "--json"]).succeeds().json();
    assert_eq!(report["ledger"], repo.git(["rev-parse", "lessons"]));
    assert_eq!(
        report["lessons"],
        json!([{"id": "scope", "state": "stale", "changed": ["a.py"], "blocking": true}])
    );
    repo.lessons(["drift", "--gate", "--diff"]).exits(1).says("-good\n+different");
    repo.lessons(["drift", "--gate", "--rev", "HEAD"]).succeeds();
}

#[test]
fn reverify_runs_a_shared_command_once_and_only_what_is_needed() {
    let repo = Sandbox::with_ledger();
    repo.commit("a.py", "");
    for (id, expect) in [("one", "ran"), ("two", "ran"), ("three", "never")] {
        let flags = ["--files", "a.py", "--run", "echo ran | tee -a log", "--expect", expect];
        repo.lessons([&["record", "--type", "rule", "--title", id], &flags[..]].concat())
            .succeeds();
    }

    repo.lessons(["reverify", "--dry-run"]).succeeds().says("unverified  three");
    repo.lessons(["reverify"])
        .exits(1)
        .says("proven  one")
        .says("proven  two")
        .says("failing  three");
    assert_eq!(repo.read("log"), "ran\n");

    repo.lessons(["retire", "three", "--obsolete"]).succeeds();
    repo.lessons(["reverify"]).succeeds().says("No check needs to run");
    repo.lessons(["reverify", "--all"]).succeeds();
    assert_eq!(repo.read("log"), "ran\nran\n");
}

#[test]
fn a_check_from_someone_else_runs_only_with_consent() {
    let repo = Sandbox::with_ledger();
    let theirs = |run: &str| {
        format!("---\ntype: rule\ntitle: T\nfiles: README.md\ncheck:\n  run: {run}\n---\n")
    };
    repo.commit_to_ledger("lessons/x.md", theirs("touch ran"));
    repo.commit("README.md", "changed");

    for command in [
        &["verify", "x"][..],
        &["verify", "x", "--expect", "y"],
        &["reverify"],
        &["gate", "--base", "HEAD~", "--run"],
    ] {
        repo.lessons(command).exits(2).says("touch ran").says("--yes");
    }
    assert!(!repo.dir.join("ran").exists());

    repo.lessons(["verify", "x", "--yes"]).succeeds();
    repo.lessons(["verify", "x"]).succeeds();
    repo.commit_to_ledger("lessons/x.md", theirs("touch other"));
    assert_eq!(repo.json(["verify", "x"])["error"]["code"], "untrusted");
}

#[test]
fn a_check_that_came_on_stdin_is_not_trusted() {
    let repo = Sandbox::with_ledger();
    repo.lessons_with_input(
        ["record"],
        r#"{"type": "rule", "title": "x", "check": {"run": "true"}}"#,
    )
    .succeeds();

    repo.lessons(["verify", "x"]).exits(2).says("--yes");
}
