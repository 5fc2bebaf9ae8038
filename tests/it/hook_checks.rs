//! The pre-push hook runs the checks that a push needs.

use crate::sandbox::{Run, Sandbox, tool};
use crate::shop::{APP, CHECK};

fn shop() -> Sandbox {
    Sandbox::proven_shop().0.running_on_push().clone()
}

/// A shop whose proven check also does `more`, with `$LOG` a file outside the repository.
fn shop_that(more: &str) -> Sandbox {
    let (repo, _) = Sandbox::shop("safe");
    let repo = repo.with_env("LOG", repo.beside("log").path());
    repo.running_on_push().learn_safe_by(&format!("{more}; {CHECK}")).sync();
    repo.write("../log", "").clone()
}

/// What a push printed, without what differs from run to run.
fn steady(pushed: &Run) -> String {
    let varying = regex::Regex::new(r"\d+\.\d s|\d{4}-\d\d-\d\d|file://.*").unwrap();
    varying.replace_all(&pushed.output(), "…").into_owned()
}

#[test]
fn a_push_whose_check_passes_goes_through_and_one_whose_check_fails_does_not() {
    let repo = shop_that("echo 'expected: safe'");

    insta::assert_snapshot!("passing", steady(repo.swap("six", "6").push("main").succeeds()));
    insta::assert_snapshot!("failing", steady(repo.swap("safe", "unsafe").push("main").exits(1)));
}

#[test]
fn a_clone_that_has_not_set_the_key_runs_no_check() {
    let repo = shop_that("echo ran >>$LOG");
    repo.git(["config", "--unset", "lessons.runOnPush"]);
    repo.git(["config", "--global", "--unset", "lessons.runOnPush"]);

    insta::assert_snapshot!(steady(repo.swap("six", "6").push("main").exits(1)));
    assert_eq!(repo.read("../log"), "");
}

#[test]
fn what_is_pushed_is_judged_and_the_work_tree_is_left_alone() {
    let repo = shop();
    repo.switch("good").swap("six", "6").switch("bad").swap("safe", "unsafe");
    repo.write(APP, "safe\n").write("new.txt", "x");
    let status = repo.git(["status", "--porcelain"]);

    repo.push("bad").exits(1).says("on a copy of the commit").says("failing");
    repo.write(APP, "unsafe\n").push("good").succeeds().says("on a copy of the commit");

    assert_eq!((repo.git(["status", "--porcelain"]), repo.read(APP)), (status, "unsafe\n".into()));
}

#[test]
fn a_failure_that_the_base_has_too_only_warns() {
    let repo = shop();
    repo.swap("safe", "unsafe").push("--no-verify main").succeeds();

    repo.swap("six", "6").push("main").succeeds().says("copy of the base").says("safe (failing)");
}

#[test]
fn a_check_that_fails_everywhere_excuses_nothing() {
    let repo = shop_that("test -z \"$NO_DATABASE\" || exit 1");
    repo.swap("five", "5").push("--no-verify main").succeeds();

    let pushed = repo.swap("safe", "unsafe").with_env("NO_DATABASE", "1").push("main");

    pushed.exits(1).says("fails even on a copy of code that it has passed on");
    repo.push("main").exits(1).says("failing");
}

#[test]
fn a_check_that_is_over_the_budget_is_left_to_reverify() {
    let repo = shop_that("echo ran >>$LOG; sleep 1");
    repo.git(["config", "lessons.pushBudget", "1"]);

    repo.swap("six", "6").push("main").exits(1).says("lessons.pushBudget").says("reverify");
    assert_eq!(repo.read("../log"), "");
    repo.git(["config", "lessons.pushBudget", "soon"]);
    repo.push("main").exits(1).says("whole number of seconds");
}

#[test]
fn an_untrusted_check_runs_only_once_it_is_confirmed_on_a_terminal() {
    let other = Sandbox::proven_shop().1.teammate("other");
    other.running_on_push().swap("six", "6");
    other.push("main").exits(1).says("nobody has confirmed").omits("running");

    let Some(_) = tool("script") else { return };
    let on_terminal = |answer: &str| {
        Run::of(other.command("script").args(["-qec", "git push", "/dev/null"]), answer.as_bytes())
    };
    on_terminal("n\n").exits(1).says(CHECK).omits("running");
    on_terminal("y\n").succeeds().says("running");
}

#[test]
fn an_interrupt_stops_the_check_and_the_push_and_leaves_no_copy() {
    let repo = shop_that("test -z \"$STOP\" || { pwd >$LOG; kill -INT $PPID; sleep 300; }");
    repo.swap("six", "6").write("README.md", "dirty");

    repo.with_env("STOP", "1").push("main").exits(1).says("interrupted");

    assert!(!std::path::Path::new(repo.read("../log").trim()).exists());
    assert_eq!(repo.state_of("safe"), "stale");
}

#[test]
fn a_check_is_told_what_differs_from_a_commit_that_is_proven() {
    let repo = shop_that("echo \"from $GIT_LESSONS_BASE\" | cat - $GIT_LESSONS_CHANGED >$LOG");
    let base = repo.tip("main");
    repo.swap("six", "6").commit("new file.txt", "x").push("main").succeeds();
    assert_eq!(repo.read("../log"), format!("from {base}\napp.txt\nnew file.txt\n"));

    repo.swap("five", "5").push("--no-verify main").succeeds();
    repo.swap("four", "4").with_env("GIT_LESSONS_BASE", &base).push("main").succeeds();
    assert_eq!(repo.read("../log"), "from \nREADME.md\napp.txt\nnew file.txt\n");
}

#[test]
fn a_source_file_that_was_never_added_cannot_make_a_check_pass() {
    let repo = shop_that("! grep -q helper app.txt || test -e helper.sh || exit 1");
    repo.swap("six", "6").write("notes.txt", "x").push("main").succeeds().omits("on a copy");

    repo.swap("five", "helper").write("helper.sh", "").push("main").exits(1).says("failing");
}

#[test]
fn a_passing_fault_on_the_base_excuses_no_later_change() {
    let repo = shop_that("test -z \"$FLAKE\" || exit 1");
    repo.with_env("FLAKE", "1").lessons(["verify", "safe"]).exits(1);

    repo.swap("safe", "unsafe").push("main").exits(1).says("failing");
}
