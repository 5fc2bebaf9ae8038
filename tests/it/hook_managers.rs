//! The gate under each real hook manager, on the pushes that each would skip.

use crate::sandbox::{Run, Sandbox, tool};

const ORDERS: &str = "app/orders.py";
const REFUSED: &str = "changes code that 1 lesson governs";

/// A clone with a proven lesson, a remote and no hook; `None` if `manager` is not installed.
fn clone_for(manager: &str) -> Option<Sandbox> {
    tool(manager)?;
    let repo = Sandbox::with_lesson("owner-scope", ORDERS);
    repo.add_remote();
    repo.lessons(["init", "--uninstall"]).succeeds();
    Some(repo)
}

fn push(repo: &Sandbox, refspecs: &[&str]) -> Run {
    repo.run("git", [&["push", "origin"], refspecs].concat())
}

/// Commits the set-up, then tries the pushes that a naive set-up lets through.
fn assert_gated(repo: &Sandbox) {
    repo.commit_all("Set up hooks").git(["push", "-q", "-u", "origin", "main"]);
    repo.switch("harmless").commit("notes.txt", "x");
    repo.switch("main").switch("stale").commit(ORDERS, "changed\n");
    repo.switch("main");
    push(repo, &["harmless", "stale"]).exits(1).says("stale  owner-scope");

    repo.git(["rm", "-q", ORDERS]);
    push(repo.commit_all("Only delete"), &["main"]).exits(1).says(REFUSED);
    repo.git(["reset", "-q", "--hard", "HEAD^"]);
    push(repo, &["harmless"]).succeeds();
    repo.lessons(["init"]).succeeds().says("Already set up");
    repo.lessons(["doctor", "--run-hook"]).says("reached the gate");
}

fn assert_uninstalls(repo: &Sandbox) {
    let uninstalled = repo.lessons(["init", "--uninstall"]);
    // The only warnings are that the files which it changes are the team's.
    let mut warnings = uninstalled.succeeds().stderr.lines();
    assert!(warnings.all(|line| line.contains("is tracked by git")), "{uninstalled:?}");
    push(repo.commit_all("Remove the gate"), &["stale"]).succeeds();
}

#[test]
fn under_husky_the_gate_outlives_an_install_and_shares_its_input() {
    let Some(repo) = clone_for("husky") else { return };
    let theirs = "cat >>.git/pushed\n";
    repo.run("husky", [""; 0]).succeeds();
    repo.write(".husky/pre-push", theirs).init();

    repo.run("husky", [""; 0]).succeeds();

    assert_gated(&repo);
    assert!(repo.read(".git/pushed").contains("refs/heads/harmless"));
    assert_uninstalls(&repo);
    assert_eq!(repo.read(".husky/pre-push"), theirs);
}

#[test]
fn a_clone_is_gated_both_before_and_after_husky_is_installed() {
    let Some(repo) = clone_for("husky") else { return };
    repo.write(".husky/pre-commit", "true\n").init();
    assert_gated(&repo);

    repo.run("husky", [""; 0]).succeeds();

    push(&repo, &["stale"]).exits(1).says(REFUSED);
}

#[test]
fn under_lefthook_the_gate_runs_when_its_commands_are_skipped() {
    let Some(repo) = clone_for("lefthook") else { return };
    let theirs = "pre-push:\n  commands:\n    test:\n      run: 'true'\n";
    repo.write("lefthook.yml", theirs).run("lefthook", ["install"]).succeeds();
    let hook = repo.read(".git/hooks/pre-push");
    assert_eq!(repo.init().read(".git/hooks/pre-push"), hook);

    repo.run("lefthook", ["install", "--force"]).succeeds();

    assert_gated(&repo);
    assert_uninstalls(&repo);
    assert_eq!(repo.read("lefthook.yml"), theirs);
}

#[test]
fn the_gate_survives_lefthook_taking_the_hook_over_later() {
    let Some(repo) = clone_for("lefthook") else { return };
    repo.write("lefthook.toml", "source_dir = \"hooks\"\n").init();

    repo.run("lefthook", ["install"]).succeeds();

    assert_gated(&repo);
    assert_uninstalls(&repo);
}

#[test]
fn a_lefthook_config_that_cannot_be_edited_gets_instructions_and_a_plain_hook() {
    let Some(repo) = clone_for("lefthook") else { return };
    repo.write("lefthook.json", "{}").lessons(["init"]).succeeds().says("\"use_stdin\":true");
    assert_eq!(repo.read("lefthook.json"), "{}");
    assert_gated(&repo);
}

#[test]
fn under_pre_commit_the_gate_sees_every_ref_whichever_was_installed_first() {
    for lessons_first in [true, false] {
        let Some(repo) = clone_for("pre-commit") else { return };
        let install = || repo.run("pre-commit", ["install", "-t", "pre-push"]).succeeds().code;
        repo.write(".pre-commit-config.yaml", "repos: []\n");
        if !lessons_first {
            install();
        }
        repo.init();

        install();

        assert_gated(&repo);
        assert_uninstalls(&repo);
    }
}

#[test]
fn the_shipped_pre_commit_hook_judges_the_push_that_it_is_told_of() {
    let Some(repo) = clone_for("pre-commit") else { return };
    let shipped = repo.beside("shipped");
    repo.git(["init", "-q", shipped.path()]);
    shipped.commit(".pre-commit-hooks.yaml", include_str!("../../.pre-commit-hooks.yaml"));
    let (url, rev) = (shipped.url(), shipped.git(["rev-parse", "HEAD"]));
    let config =
        format!("repos: [{{repo: '{url}', rev: '{rev}', hooks: [{{id: git-lessons-system}}]}}]\n");
    repo.commit(".pre-commit-config.yaml", config);
    repo.run("pre-commit", ["install", "-t", "pre-push"]).succeeds();
    push(&repo, &["main"]).succeeds().says("Passed");

    repo.switch("stale").commit(ORDERS, "changed\n").switch("main");
    push(&repo, &["stale"]).exits(1).says(REFUSED);

    // A push that includes the root commit comes with no range.
    let empty = repo.beside("empty.git");
    repo.git(["init", "-q", "--bare", empty.path()]);
    repo.run("git", ["push", &empty.url(), "stale"]).exits(1).says(REFUSED);

    repo.git(["rm", "-q", ORDERS]);
    push(repo.commit_all("Only delete"), &["main"]).exits(1).says(REFUSED);
}

#[test]
fn simple_git_hooks_is_told_to_leave_the_gate_alone() {
    let Some(repo) = clone_for("simple-git-hooks") else { return };
    repo.write("package.json", r#"{ "simple-git-hooks": { "pre-commit": "true" } }"#).init();

    repo.run("simple-git-hooks", [""; 0]).succeeds();

    assert_gated(&repo);
    assert_uninstalls(&repo);
}

#[test]
fn under_simple_git_hooks_the_gate_runs_before_its_command_and_shares_its_input() {
    let Some(repo) = clone_for("simple-git-hooks") else { return };
    let theirs = "{\r\n\t\"pre-push\": \"cat >>.git/pushed\"\r\n}\r\n";
    repo.write("package.json", "{}").write(".simple-git-hooks.json", theirs).init();

    repo.run("simple-git-hooks", [""; 0]).succeeds();

    assert_gated(&repo);
    assert!(repo.read(".git/pushed").contains("refs/heads/harmless"));
    assert_uninstalls(&repo);
    assert_eq!(repo.read(".simple-git-hooks.json"), theirs);
}

#[test]
fn a_simple_git_hooks_config_that_is_a_program_gets_instructions() {
    let repo = Sandbox::new();
    repo.write(".simple-git-hooks.cjs", "module.exports = { 'pre-commit': 'true' }\n");

    repo.lessons(["init"]).succeeds().says("preserveUnused: ['pre-push']");
    repo.lessons(["doctor"]).says("simple-git-hooks will drop the gate");
}
