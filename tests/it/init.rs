//! `init`, and the hook that it installs.

use crate::sandbox::{Run, Sandbox};

const HOOK: &str = ".git/hooks/pre-push";

/// Records its arguments and its input, as a stand-in for Git LFS's hook.
const SPY: &str = "echo \"$1\" > \"$HOME/spied\"; cat >> \"$HOME/spied\"";

fn push(repo: &Sandbox) -> Run {
    repo.run("git", ["push", "-q", "origin", "HEAD"])
}

/// Commits a governed change that has no proof.
fn drift(repo: &Sandbox) -> &Sandbox {
    repo.govern("scope", "README.md").commit("README.md", "unproven")
}

fn with_remote() -> Sandbox {
    let repo = Sandbox::new();
    repo.add_remote();
    repo
}

fn assert_spied_on_a_push(repo: &Sandbox) {
    let old = repo.git(["rev-parse", "origin/main"]);
    push(repo.commit("other.txt", &old)).succeeds();
    let expected =
        format!("origin\nHEAD {} refs/heads/main {old}\n", repo.git(["rev-parse", "HEAD"]));
    assert_eq!(repo.read(repo.home().join("spied")), expected);
}

#[test]
fn init_is_safe_to_repeat_and_uninstall_leaves_only_the_lessons() {
    let repo = with_remote();
    let config = repo.read(".git/config");

    repo.lessons(["init", "--dry-run"]).succeeds().says("would start the ledger").says(HOOK);
    assert_eq!(repo.git(["branch", "--list", "lessons"]), "");
    assert!(!repo.dir.join(HOOK).exists() && !repo.dir.join(".git/lessons").exists());

    let state =
        |repo: &Sandbox| (repo.read(".git/config"), repo.read(HOOK), repo.git(["for-each-ref"]));
    assert_eq!(state(repo.init()), state(repo.init()));
    assert!(
        repo.read(".git/config")
            .contains("+refs/notes/lessons*:refs/notes/remotes/origin/lessons*")
    );
    repo.git(["fetch", "--prune"]);

    repo.lessons(["init", "--uninstall"]).succeeds();
    repo.lessons(["init", "--uninstall"]).succeeds().says("Nothing is installed");
    assert_eq!(repo.read(".git/config"), config);
    assert!(!repo.dir.join(HOOK).exists());
    repo.lessons(["list"]).succeeds();
}

#[test]
fn an_existing_shell_hook_gets_the_same_input_and_is_given_back_whole() {
    let repo = with_remote();
    let before = repo.write_script(HOOK, SPY).read(HOOK);

    assert_spied_on_a_push(repo.init().init());
    push(drift(&repo)).exits(1).says("unverified");

    repo.lessons(["init", "--uninstall"]).succeeds();
    assert_eq!(repo.read(HOOK), before);
}

#[test]
fn any_other_hook_is_called_after_ours_and_can_still_refuse() {
    let repo = with_remote();
    let theirs = repo.home().join("their-hook");
    repo.write_script(&theirs, SPY).run("ln", ["-s", theirs.to_str().unwrap(), HOOK]).succeeds();

    assert_spied_on_a_push(repo.init().init());
    push(repo.write_script(&theirs, "echo not today; exit 1").commit("more.txt", ""))
        .exits(1)
        .says("not today");

    repo.lessons(["init", "--uninstall"]).succeeds();
    assert_eq!(std::fs::read_link(repo.dir.join(HOOK)).unwrap(), theirs);
}

#[test]
fn a_hook_that_was_switched_off_stays_off() {
    let repo = with_remote();
    repo.write(HOOK, "#!/bin/sh\nexit 1\n").init();

    push(repo.commit("other.txt", "")).succeeds();
}

#[test]
fn core_hooks_path_is_honoured() {
    let repo = with_remote();
    repo.git(["config", "core.hooksPath", "tools/hooks"]);
    repo.write("app/x", "").inside("app").init();

    assert!(repo.dir.join("tools/hooks/pre-push").exists());
    push(drift(&repo)).exits(1).says("unverified");
}

#[test]
fn a_hooks_folder_for_all_repositories_leaves_those_without_lessons_alone() {
    let repo = with_remote();
    repo.git(["config", "--global", "core.hooksPath", "~/hooks"]);
    let other = repo.beside("remote.git").clone_as("other", &[]);
    repo.init();

    push(other.switch("side").commit("other.txt", "")).succeeds();
    push(drift(&repo)).exits(1).says("unverified");
}

#[test]
fn init_and_the_hook_work_from_a_linked_work_tree() {
    let repo = with_remote();
    let linked = repo.beside("linked");
    repo.git(["worktree", "add", "-q", "-b", "side", linked.path()]);

    push(drift(linked.init())).exits(1).says("unverified");
    linked.lessons(["reverify"]).succeeds();
    push(&linked).succeeds();
    assert!(repo.dir.join(HOOK).exists());
}

#[test]
fn without_the_binary_the_hook_warns_and_lets_the_push_through() {
    let repo = with_remote();
    drift(repo.init());

    let has_no_binary = |folder: &std::path::PathBuf| !folder.join("git-lessons").exists();
    let path = std::env::join_paths(
        std::env::split_paths(&std::env::var("PATH").unwrap()).filter(has_no_binary),
    )
    .unwrap();
    push(&repo.with_env("PATH", path.to_str().unwrap()))
        .succeeds()
        .says("git-lessons is not on PATH");
}

#[test]
fn when_it_cannot_check_the_hook_refuses_and_says_why() {
    let repo = with_remote();
    repo.init().git(["branch", "-qD", "lessons"]);

    push(repo.commit("other.txt", ""))
        .exits(1)
        .says("cannot check this push")
        .says("no lessons ledger");
}
