//! A check that was seen to fail on its bug goes on doing so, whatever becomes of its tests.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const CHECK: &str = "sh tests/total.sh";
const TEST: &str = "grep -q right total.txt\n";
const SEEN: &str = "seen to fail at";

fn code(total: &str) -> String {
    format!("a\nb\nc\nd\n{total}\ne\nf\ng\nh\n")
}

/// A bug and its fix, recorded as the lesson `sum` with this check.
fn fixed(check: &str) -> Sandbox {
    let repo = Sandbox::with_ledger();
    repo.commit("total.txt", code("wrong"));
    repo.write("total.txt", code("right"))
        .write("tests/total.sh", TEST)
        .commit_all("Fix the total");
    repo.lessons(["record", "--from-commit", "HEAD", "--id", "sum", "--run", check]).succeeds();
    repo
}

fn seen_to_fail() -> Sandbox {
    let repo = fixed(CHECK);
    repo.lessons(["verify", "sum", "--fails-at", "HEAD~"]).succeeds();
    repo
}

fn why_on_record(repo: &Sandbox) -> Vec<Value> {
    let runs = repo.json(["show", "sum"])["runs"].as_array().unwrap().clone();
    runs.iter().filter_map(|run| Some(json!([run["result"], run.get("why")?]))).collect()
}

#[test]
fn a_gutted_test_fails_by_every_route() {
    let routes: [&[&str]; 3] =
        [&["verify", "sum"], &["reverify"], &["gate", "--base", "main", "--run"]];
    for route in routes {
        let repo = seen_to_fail();
        repo.switch("feature").commit("tests/total.sh", "true\n");

        repo.lessons(route).exits(1).says("does not catch the bug");

        assert_eq!(repo.state_of("sum"), "failing");
        assert_eq!(why_on_record(&repo), [json!(["fail", "passes_with_bug"])]);
        repo.lessons(["show", "sum"]).omits(SEEN);
    }
}

#[test]
fn the_hook_refuses_a_gutted_test_on_a_branch_that_is_not_checked_out() {
    let repo = seen_to_fail();
    repo.add_remote();
    repo.git(["config", "lessons.runOnPush", "true"]);
    repo.switch("feature").commit("tests/total.sh", "true\n").switch("main");

    repo.run("git", ["push", "origin", "feature"]).exits(1).says("even with the bug put back");
}

#[test]
fn a_changed_test_earns_the_mark_again_with_only_the_fix_taken_back() {
    let repo = seen_to_fail();
    repo.write("total.txt", code("right") + "later\n");
    repo.write("tests/total.sh", format!("grep -q later total.txt || exit 127\n{TEST}"));
    repo.lessons(["show", "sum"]).omits(SEEN);

    repo.lessons(["verify", "sum"]).succeeds().omits("warning");

    repo.lessons(["show", "sum"]).says(SEEN);
}

#[test]
fn a_change_to_the_code_alone_keeps_the_mark_and_runs_the_check_once() {
    let repo = fixed(&format!("echo >> ~/runs; {CHECK}"));
    repo.lessons(["verify", "sum", "--fails-at", "HEAD~"]).succeeds();

    repo.write("total.txt", "all right\n").lessons(["verify", "sum"]).succeeds();

    assert_eq!(repo.read(repo.home().join("runs")).len(), 2 + 1);
    repo.lessons(["show", "sum"]).says(SEEN);
}

#[test]
fn the_bug_in_other_words_does_not_save_a_gutted_test() {
    let repo = seen_to_fail();
    repo.write("total.txt", code("not correct")).write("tests/total.sh", "true\n");
    repo.lessons(["verify", "sum"]).exits(1);

    repo.write("total.txt", "all new\n").lessons(["verify", "sum"]).exits(1);
}

#[test]
fn where_the_bug_cannot_be_put_back_the_mark_is_dropped_and_the_reviewer_is_told() {
    let unbuilt = "grep -q right total.txt || { echo 'SyntaxError: no'; exit 1; }\n";
    for (total, why) in [("all right\n".into(), "fix_changed"), (code("right"), "does_not_build")] {
        let repo = seen_to_fail();
        repo.switch("feature").write("total.txt", total).commit("tests/total.sh", unbuilt);

        repo.lessons(["reverify"]).succeeds().says("warning: ").says("not seen to fail");

        assert_eq!(why_on_record(&repo), [json!(["pass", why])]);
        let finding =
            &repo.lessons(["gate", "--base", "main", "--json"]).succeeds().json()["findings"][0];
        assert_eq!(
            (&finding["kind"], &finding["blocking"]),
            (&json!("not_seen_to_fail"), &json!(false))
        );
        repo.lessons(["show", "sum"]).omits(SEEN);
    }
}

#[test]
fn a_check_that_was_shown_to_be_useless_is_not_proven_until_its_test_is_mended() {
    let repo = fixed(CHECK);
    repo.write("tests/total.sh", "true\n");
    repo.lessons(["verify", "sum", "--fails-at", "HEAD~"]).exits(1);

    repo.lessons(["reverify"]).exits(1);
    repo.lessons(["verify", "sum"]).exits(1);

    repo.write("tests/total.sh", TEST).lessons(["verify", "sum"]).succeeds();
    repo.lessons(["show", "sum"]).says(SEEN);
}

#[test]
fn another_check_is_tried_on_the_old_bug_but_not_held_to_it() {
    let repo = seen_to_fail();

    repo.lessons(["verify", "sum", "--run", "sh ./tests/total.sh"]).succeeds();
    repo.lessons(["show", "sum"]).says(SEEN);

    repo.lessons(["verify", "sum", "--run", "true"]).succeeds().says("not seen to fail");
    repo.lessons(["show", "sum"]).omits(SEEN);
}

/// Leaves the latest run only the keys that version 0.1 writes, and `more`.
fn make_released(repo: &Sandbox, more: &str) {
    let snapshot = repo.git(["rev-parse", "refs/notes/lessons:snapshots/sum"]);
    let mut run: Value =
        serde_json::from_str(&repo.git(["notes", "--ref=lessons", "show", &snapshot])).unwrap();
    let released = ["lesson", "claim", "result", "seq", "time", "author", "ms", more];
    run.as_object_mut().unwrap().retain(|key, _| released.contains(&key.as_str()));
    repo.git(["notes", "--ref=lessons", "add", "-f", "-m", &run.to_string(), &snapshot]);
}

#[test]
fn the_reviewer_is_told_of_a_changed_test_that_the_first_release_proved() {
    let repo = seen_to_fail();
    repo.switch("feature").commit("tests/total.sh", format!("{TEST}\n"));
    repo.lessons(["reverify"]).succeeds();
    repo.lessons(["gate", "--base", "main"]).succeeds().omits("not seen to fail");

    make_released(&repo, "branch");

    repo.lessons(["gate", "--base", "main"]).succeeds().says("not seen to fail");
}

#[test]
fn a_run_of_the_first_release_counts_and_binds() {
    let repo = seen_to_fail();
    make_released(&repo, "fails_at");

    repo.write("total.txt", code("right") + "later\n").lessons(["show", "sum"]).says(SEEN);
    repo.write("tests/total.sh", "true\n").lessons(["verify", "sum"]).exits(1);
    repo.write("tests/total.sh", format!("{TEST}\n")).lessons(["verify", "sum"]).succeeds();
    repo.lessons(["show", "sum"]).says(SEEN);
}

#[test]
fn code_from_a_run_is_put_back_only_if_it_is_from_the_history_or_with_consent() {
    let repo = seen_to_fail();
    let remote = repo.add_remote();
    repo.lessons(["sync"]).succeeds();
    let clones = [("full", &[][..], 1), ("shallow", &["--depth", "1"], 0)];
    for (name, options, exit) in clones {
        let clone = remote.clone_as(name, options);
        clone.init().write("tests/total.sh", "true\n");

        clone.lessons(["verify", "sum", "--run", CHECK]).exits(exit);

        clone.lessons(["verify", "sum", "--yes"]).exits(1).says("does not catch the bug");
    }
}

#[test]
fn a_run_holds_no_uncommitted_code_and_no_secret() {
    let repo = fixed("grep -q right total.txt");
    let token = format!("ghp_{}", "Zx9Qm4Lk7Tb2Vn8Rc5Wd1Yh6Fj3Gs0PaUeIo");
    repo.commit("total.txt", code(&format!("token = {token}"))).write("total.txt", code("right"));

    repo.lessons(["verify", "sum", "--fails-at", "HEAD"]).succeeds();

    repo.run("git", ["log", "-p", "refs/notes/lessons"]).omits(&token).omits("right");
}

#[test]
fn a_bug_that_hangs_counts_as_caught() {
    let repo = fixed(&format!("{CHECK} || sleep 600"));

    repo.lessons(["verify", "sum", "--fails-at", "HEAD~"]).succeeds().says("It hangs");

    repo.lessons(["show", "sum"]).says(SEEN);
}

#[test]
fn paths_and_links_that_lead_to_the_work_tree_lead_to_the_copy() {
    let repo = fixed(CHECK);
    repo.write(".git/info/exclude", "node_modules\n").write("node_modules/@shop/other/a", "");
    repo.run("ln", ["-s", "../..", "node_modules/@shop/cart"]).succeeds();
    let repo = repo.with_env("SHOP", repo.path());

    for folder in [repo.path(), "$SHOP", "node_modules/@shop/cart"] {
        let check = format!("grep -q right {folder}/total.txt");
        repo.lessons(["verify", "sum", "--fails-at", "HEAD~", "--run", &check]).succeeds();
    }
}
