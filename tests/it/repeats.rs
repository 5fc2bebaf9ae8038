//! What `recap` and `report` say of lessons that were broken again, and of the journal's rates.

use serde_json::{Value, json};

use crate::hooks::shop;
use crate::journal::Claude;
use crate::sandbox::Sandbox;

/// `id edit push ci` of each lesson, on which both commands must agree.
#[track_caller]
fn broken_again(repo: &Sandbox) -> Vec<String> {
    let repeats = repo.json(["recap"])["broken_again"].clone();
    assert_eq!(repo.json(["report"])["broken_again"], repeats);
    let row = |it: &Value| {
        format!("{} {} {} {}", it["id"].as_str().unwrap(), it["edit"], it["push"], it["ci"])
    };
    repeats.as_array().unwrap().iter().map(row).collect()
}

#[test]
fn a_guard_counts_at_an_edit_and_once_at_a_push_that_is_tried_twice() {
    let repo = shop();
    repo.add_remote();
    repo.write("new.py", "legacy_fetch()\n");
    let edit =
        json!({"cwd": repo.path(), "tool_name": "Write", "tool_input": {"file_path": "new.py"}});
    repo.lessons_with_input(["hook", "post-tool"], edit.to_string()).says("no-legacy");
    for _ in 0..2 {
        repo.commit_all("Fetch").run("git", ["push"]).exits(1);
    }

    assert_eq!(broken_again(&repo), ["no-legacy 1 1 0"]);
    repo.lessons(["recap"]).says("2x  no-legacy  Gone  (1 at an edit, 1 at a push)");
    assert_eq!(repo.json(["recap", "--since", "2999-01-01"])["broken_again"], json!([]));
}

#[test]
fn a_push_that_was_refused_for_a_stale_proof_counts_only_if_the_check_then_fails() {
    for (content, expected) in [("better", &[][..]), ("broken", &["scope 0 1 0"])] {
        let repo = Sandbox::with_lesson("scope", "a.py");
        repo.git(["config", "lessons.runOnPush", "false"]);
        repo.add_remote();
        // Runs are timed to the second.
        std::thread::sleep(std::time::Duration::from_secs(1));
        repo.commit("a.py", content).run("git", ["push"]).exits(1);
        let _ = repo.lessons(["reverify"]);

        assert_eq!(broken_again(&repo), expected);
    }
}

#[test]
fn failures_in_ci_count_once_until_a_pass_and_only_after_a_pass() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    repo.commit("b.py", "broken").govern("never-passed", "b.py");
    let ci = repo.with_env("GIT_AUTHOR_EMAIL", "1+github-actions[bot]@users.noreply.github.com");
    std::thread::sleep(std::time::Duration::from_secs(1));
    for content in ["broken", "still broken"] {
        ci.commit("a.py", content).lessons(["verify", "scope"]).exits(1);
        ci.lessons(["verify", "never-passed"]).exits(1);
    }

    assert_eq!(broken_again(&repo), ["scope 0 0 1"]);
}

#[test]
fn the_journals_rates_are_split_at_a_date() {
    let repo = Sandbox::with_ledger();
    for number in 0..10 {
        Claude::fixing_a_typo(&format!("old{number}"), repo.path()).save(&repo);
    }
    Claude::new("new", repo.path()).on_day(9).run("make", 0, "").save(&repo);
    repo.lessons(["sessions", "import"]).succeeds();

    let recap = repo.lessons(["recap", "--since", "2026-03-05"]).stdout;

    insta::assert_snapshot!(&recap[recap.find("Journal").unwrap()..], @r"
    Journal:                              before    since
      sessions                                10        1
      commands that failed                   50%  too few
      recurring errors per 100 sessions       90  too few
      edits that were checked               100%  too few
    ");
    let rates = &repo.json(["report", "--split", "2026-03-05"])["rates"];
    assert_eq!(
        (&rates["before"]["failed_share"], &rates["after"]["sessions"]),
        (&json!(0.5), &json!(1))
    );
}
