//! `verify --fails-at` and `record --from-commit`: from a fix to a check that is seen to catch its bug.

use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use crate::sandbox::{Run, Sandbox};

const TEST: &str = "sh tests/total.sh";

/// A bug, and then its fix with a test, recorded as the lesson `sum`.
fn fixed() -> Sandbox {
    let repo = Sandbox::with_ledger();
    let repo = repo.with_env("TMPDIR", repo.beside("tmp").path());
    std::fs::create_dir(repo.beside("tmp").dir).unwrap();
    repo.commit("app/total.txt", "wrong\n");
    repo.write("app/total.txt", "right\n").write("tests/total.sh", "grep -q right app/total.txt\n");
    repo.commit_all(
        "fix(cart): totals were wrong\n\nThe discount came after the tax.\n\nSigned-off-by: Dev",
    );
    repo.lessons(["record", "--from-commit", "HEAD", "--id", "sum"]).succeeds();
    repo
}

fn verify(repo: &Sandbox, check: &str, flags: &[&str]) -> Run {
    repo.lessons([&["verify", "sum", "--fails-at", "HEAD~", "--run", check], flags].concat())
}

#[track_caller]
fn assert_nothing_left(repo: &Sandbox) {
    assert_eq!(repo.git(["status", "--porcelain"]), "");
    assert_eq!(repo.git(["worktree", "list"]).lines().count(), 1);
    assert_eq!(std::fs::read_dir(repo.beside("tmp").dir).unwrap().count(), 0);
}

#[test]
fn a_defect_is_drafted_from_its_fix_and_flags_override_the_draft() {
    let repo = fixed();
    let lesson = &repo.json(["show", "sum"])["lesson"];
    assert_eq!(
        (&lesson["type"], &lesson["title"]),
        (&json!("defect"), &json!("Totals were wrong"))
    );
    assert_eq!(lesson["body"].as_str().unwrap().trim(), "The discount came after the tax.");
    assert_eq!(lesson["files"], json!(["app/total.txt", "tests/total.sh"]));

    repo.git(["rm", "-q", "tests/total.sh"]);
    repo.lessons(["record", "--from-commit", "HEAD", "--title", "Tax comes last"]).succeeds();
    assert_eq!(repo.json(["show", "tax-comes-last"])["lesson"]["files"], json!(["app/total.txt"]));
}

#[test]
fn a_check_that_catches_the_bug_is_proven_and_said_to() {
    let repo = fixed();
    let bug = repo.git(["rev-parse", "HEAD~"]);

    let shown = verify(&repo, TEST, &["--json"]).succeeds().json();

    assert_eq!(
        (&shown["put_back"], &shown["kept"]),
        (&json!(["app/total.txt"]), &json!(["tests/total.sh"]))
    );
    assert_eq!(repo.state_of("sum"), "proven");
    assert_eq!(repo.json(["show", "sum"])["runs"][0]["fails_at"], bug);
    let seen = format!("seen to fail at {}", &bug[..12]);
    repo.lessons(["show", "sum"]).says(&seen);
    repo.lessons(["brief", "--path", "app/total.txt"]).says(&seen);
    assert_nothing_left(&repo);
}

#[test]
fn a_check_that_always_passes_or_always_fails_gives_no_proof() {
    let repo = fixed();

    verify(&repo, "true", &[]).exits(1).says("does not catch the bug");
    verify(&repo, "false", &[]).exits(1).says("fails even with the fix");
    verify(&repo, "test ! -e ran && touch ran", &[]).exits(1).says("does not catch the bug");
    repo.lessons(["verify", "sum", "--fails-at", "HEAD", "--run", TEST])
        .exits(1)
        .says("nothing to put back");

    assert_eq!(repo.json(["show", "sum"])["runs"], json!([]));
    assert_nothing_left(&repo);
}

#[test]
fn a_check_that_reaches_no_verdict_or_rewrites_the_code_gives_no_proof() {
    let repo = fixed();

    verify(&repo, &format!("{TEST} || no-such-command"), &[]).exits(2).says("exit 127");
    verify(&repo, &format!("echo >> app/total.txt; {TEST}"), &[])
        .exits(2)
        .says("changed while the check ran");

    assert_eq!(repo.json(["show", "sum"])["runs"], json!([]));
}

#[test]
fn keep_overrides_the_guess() {
    let repo = fixed();

    verify(&repo, "test -e tests/total.sh", &[]).exits(1);
    verify(&repo, "test -e tests/total.sh", &["--keep", "app"]).succeeds();
}

#[test]
fn the_copy_has_uncommitted_work_ignored_files_and_a_git_of_its_own() {
    let repo = fixed();
    repo.write(".git/info/exclude", ".env\nnode_modules\ntarget\n").write("new.txt", "");
    repo.write(".env", "").write("node_modules/a/index.js", "").write("target/CACHEDIR.TAG", "");
    let needs =
        "ls new.txt .env node_modules/a/index.js && test ! -e target && git tag made-by-check";

    verify(&repo, &format!("{needs} && git grep -q right app"), &[]).succeeds();

    assert_eq!(repo.git(["tag"]), "");
    assert_eq!(repo.read("node_modules/a/index.js"), "");
}

#[test]
fn an_interrupted_run_leaves_nothing_behind() {
    let repo = fixed();
    let started = repo.beside("started");
    let check = format!("{TEST} || {{ touch '{}'; sleep 60; }}", started.path());
    let mut command = repo.command("git-lessons");
    command.args(["verify", "sum", "--fails-at", "HEAD~", "--run", &check]).stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    while !started.dir.exists() {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(10));
    }

    repo.run("sh", ["-c", &format!("kill -TERM {}", child.id())]).succeeds();

    assert_eq!(child.wait().unwrap().code(), Some(2));
    assert_eq!(repo.json(["show", "sum"])["runs"], json!([]));
    assert_nothing_left(&repo);
}
