//! An example of each kind of history that is easy to misjudge.

use crate::sandbox::Sandbox;
use crate::shop::{APP, CHECK};

#[test]
fn rewriting_a_line_that_a_fixs_branch_changed_in_passing_does_not_bring_its_lesson() {
    let (repo, _) = Sandbox::shop("top");
    repo.switch("fix").swap("top", "top\nsafe").swap("five", "5").learn_safe();

    repo.switch("main").swap("five", "V").push("main").succeeds().says("safe (pending)");
}

#[test]
fn the_lines_of_a_fix_in_another_place_do_not_bring_its_lesson() {
    let (repo, _) = Sandbox::shop("top");
    repo.switch("fix").swap("top", "top\nsafe").learn_safe_by("head -2 app.txt | grep -qx safe");

    repo.switch("main").swap("five", "five\nsafe").lessons(["reverify"]).succeeds().says("pending");
    repo.push("main").succeeds();
    repo.lessons(["drift", "--gate"]).succeeds();
}

#[test]
fn a_fix_that_only_adds_is_in_force_after_it_is_squashed_and_reworded() {
    let (repo, _) = Sandbox::shop("top");
    repo.switch("fix").swap("top", "top\nsafe").learn_safe_by("grep -q ^safe app.txt");
    repo.switch("main").swap("top", "top\nsafe, reworded").push("--no-verify main").succeeds();

    repo.swap("safe, reworded", "").push("main").exits(1).says("stale");
}

#[test]
fn a_laxer_check_does_not_arrive_with_another_change_to_the_same_line() {
    for theirs in ["5", ""] {
        let (repo, _) = Sandbox::shop("unsafe");
        repo.switch("fix").swap("unsafe", "safe").learn_safe_by("grep -q ^safe app.txt");
        repo.switch("main").swap("unsafe", "safe, reworded").push("--no-verify main").succeeds();
        repo.switch("lax").swap("five", theirs);
        repo.lessons(["verify", "safe", "--run", "true"]).succeeds();

        repo.switch("main").swap("five", "V").swap("safe, reworded", "unsafe");

        repo.running_on_push().push("main").exits(1).says("grep -q ^safe");
    }
}

#[test]
fn reverify_tries_each_base_that_the_push_will_have() {
    for way in ["merge", "rebase"] {
        let (repo, _) = Sandbox::proven_shop();
        repo.swap("safe", "unsafe").switch("side").commit("notes.txt", "x");
        repo.switch("main").swap("two", "2").push("--no-verify main side").succeeds();
        repo.switch("side").git([way, "-q", "main"]);

        repo.swap("five", "5").lessons(["reverify"]).exits(1);

        repo.push("--force side").succeeds().says("safe (failing)");
    }
}

#[test]
fn a_side_branch_is_not_taken_for_a_default_branch_with_an_unusual_name() {
    let remote = Sandbox::unborn(&["-b", "mainline"]);
    let repo = remote.commit(APP, "safe\nlast\n").clone_as("ann", &[]);
    repo.git(["remote", "set-head", "origin", "--delete"]);
    repo.init().learn_safe().sync();
    assert_eq!(
        repo.git(["symbolic-ref", "--short", "refs/remotes/origin/HEAD"]),
        "origin/mainline"
    );

    repo.git(["remote", "set-head", "origin", "--delete"]);
    repo.switch("lax").swap("last", "end").lessons(["verify", "safe", "--run", "true"]).succeeds();

    repo.switch("mainline").switch("side").swap("safe", "unsafe");
    repo.running_on_push().push("side").exits(1).says(CHECK);
}
