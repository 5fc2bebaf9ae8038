//! `report`: its figures, its badge, and its page in a real browser.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, needs};

const CI: &str = "41898282+github-actions[bot]@users.noreply.github.com";

/// `scope` passed, failed and passed, and is now stale; `billing/` changes with no lesson.
fn with_a_past() -> Sandbox {
    let repo = Sandbox::with_lesson("scope", "app/orders.py");
    for (content, exit) in [("broken", 1), ("mended", 0)] {
        // `broken_again` goes by the clock, and runs are timed to the second.
        std::thread::sleep(std::time::Duration::from_secs(1));
        repo.commit("app/orders.py", content);
        repo.with_env("GIT_AUTHOR_EMAIL", CI).lessons(["verify", "scope"]).exits(exit);
    }
    repo.commit("billing/tax/vat.py", "1").commit("billing/tax/vat.py", "2");
    repo.write("app/other.py", "").commit("app/orders.py", "changed");
    repo
}

#[test]
fn the_figures_count_states_catches_and_folders() {
    let figures = with_a_past().json(["report"]);

    assert_eq!(figures["states"], json!({"stale": 1}));
    assert_eq!(figures["lessons"][0]["run_count"], 3);
    assert_eq!(figures["caught"].as_array().unwrap().len(), 1);
    assert!(figures["caught"][0]["mended"].is_string());
    let folders = json!([
        {"path": "", "files": 4, "governed": 1, "lessons": 1, "changes": 6},
        {"path": "app", "files": 2, "governed": 1, "lessons": 1, "changes": 4},
        {"path": "billing", "files": 1, "governed": 0, "lessons": 0, "changes": 2},
        {"path": "billing/tax", "files": 1, "governed": 0, "lessons": 0, "changes": 2},
    ]);
    assert_eq!(figures["map"]["folders"], folders);
    let readme =
        json!({"path": "README.md", "files": 1, "governed": 0, "lessons": 0, "changes": 0});
    assert_eq!(figures["map"]["root_files"], json!([readme]));
}

#[test]
fn the_figures_name_the_code_that_they_are_about() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    let earlier = repo.git(["rev-parse", "HEAD"]);
    repo.commit("a.py", "changed").write("a.py", "changed again");

    let (now, then) = (repo.json(["report"]), repo.json(["report", "--rev", &earlier]));

    assert_eq!(now["code"]["head"]["commit"], repo.git(["rev-parse", "HEAD"]));
    assert_eq!(now["code"]["branch"], "main");
    assert_eq!(now["code"]["has_uncommitted_changes"], true);
    assert_eq!(then["code"]["head"]["commit"], earlier);
    assert_eq!(then["code"]["has_uncommitted_changes"], false);
    assert_eq!((&now["map"]["commits"], &then["map"]["commits"]), (&json!(2), &json!(1)));
}

#[test]
fn the_command_in_a_hint_settles_its_lesson() {
    let repo = Sandbox::with_lesson("stale", "a.py");
    repo.commit("b.py", "good").govern("unverified", "b.py");
    repo.commit("c.py", "good").govern("orphaned", "c.py");
    repo.lessons(["verify", "orphaned"]).succeeds();
    repo.git(["rm", "-q", "c.py"]);
    repo.commit("a.py", "changed");

    for lesson in repo.json(["report"])["lessons"].as_array().unwrap() {
        assert_eq!(lesson["state"], lesson["id"]);
        let command = lesson["hint"].as_str().unwrap().split('`').nth(1).unwrap();
        repo.run("sh", ["-c", command]).succeeds();
    }

    let figures = repo.json(["report"]);
    assert_eq!(figures["states"], json!({"proven": 2, "retired": 1}));
    assert!(figures["lessons"].as_array().unwrap().iter().all(|it| it["hint"].is_null()));
}

/// Commits `content` as `a.py`, and runs the check of `scope` on it.
fn try_out(repo: &Sandbox, content: &str) {
    repo.write("a.py", content).commit_all(content);
    repo.lessons(["verify", "scope"]).exits(i32::from(content.contains("broken")));
}

/// Each catch's outcome, its failures, and the subject of the commit that mended it.
fn outcomes(repo: &Sandbox) -> Vec<String> {
    let row = |it: &Value| {
        let mend = it["mended_in"]["subject"].as_str().map(|subject| format!(" by {subject}"));
        let outcome = it["outcome"].as_str().unwrap();
        format!("{outcome} {}{}", it["failures"], mend.unwrap_or_default())
    };
    repo.json(["report"])["caught"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn a_revert_mends_a_failure_with_no_further_run() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    try_out(&repo, "broken");
    assert_eq!(outcomes(&repo), ["failing 1"]);

    repo.git(["revert", "--no-edit", "HEAD"]);

    assert_eq!(outcomes(&repo), ["mended 1 by Revert \"broken\""]);
    assert!(repo.json(["report"])["caught"][0]["mended"].is_string());
}

#[test]
fn a_pass_on_another_branch_mends_nothing_until_it_is_merged() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    try_out(&repo, "broken");
    try_out(repo.switch("side"), "fine");

    assert_eq!(outcomes(repo.switch("main")), ["failing 1"]);
    assert!(repo.json(["report"])["caught"][0]["mended"].is_null());

    repo.git(["merge", "-q", "--no-ff", "-m", "the merge", "side"]);
    assert_eq!(outcomes(&repo), ["mended 1 by the merge"]);
}

#[test]
fn a_failure_that_never_reached_this_branch_is_told_apart() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    try_out(repo.switch("side"), "broken");
    try_out(&repo, "fine");
    repo.switch("main").git(["merge", "-q", "--no-ff", "-m", "the merge", "side"]);

    assert_eq!(outcomes(&repo), ["not_landed 1"]);
}

#[test]
fn runs_that_follow_each_other_at_once_keep_the_order_of_their_code() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    for content in ["broken", "still broken", "fine", "broken again", "finer"] {
        try_out(&repo, content);
    }

    assert_eq!(outcomes(&repo), ["mended 1 by finer", "mended 2 by fine"]);
    let runs = repo.json(["report"])["lessons"][0]["runs"].clone();
    let results = Vec::from_iter(runs.as_array().unwrap().iter().map(|run| &run["result"]));
    assert_eq!(results, ["pass", "fail", "fail", "pass", "fail", "pass"]);
}

#[test]
fn changed_code_is_not_mended_until_it_passes() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    try_out(&repo, "broken");
    repo.commit("a.py", "untried");

    assert_eq!(outcomes(&repo), ["unproven 1"]);
}

#[test]
fn a_pass_on_the_code_that_failed_is_a_retry() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    let verify = || repo.lessons(["verify", "scope"]);
    repo.lessons(["update", "scope", "--run", "test ! -e ../outage"]).succeeds();
    verify().succeeds();
    repo.write("../outage", "");
    verify().exits(1);
    repo.run("rm", ["../outage"]).succeeds();
    verify().succeeds();

    assert_eq!(outcomes(&repo), ["passed_on_retry 1"]);
}

/// Records that `legacy_fetch` is retired, after one commit has added two calls of it.
fn retire_a_name(repo: &Sandbox) {
    repo.write("old.py", "legacy_fetch()\nlegacy_fetch(1)\n").commit_all("Fetch the old way");
    let about = ["--type", "tombstone", "--id", "no-legacy", "--title", "Gone"];
    repo.lessons([&["record"][..], &about, &["--name", "legacy_fetch"]].concat()).succeeds();
}

#[test]
fn guards_are_tried_on_the_code_and_on_past_commits_within_a_budget() {
    let repo = Sandbox::with_ledger();
    retire_a_name(&repo);
    let broken = "---\ntype: rule\ntitle: Broken\nforbid:\n  - regex: '('\n---\n";
    repo.commit_to_ledger("lessons/broken.md", broken);

    let guards = repo.json(["report"])["guards"].clone();

    let [broken, sound] = [0, 1].map(|number| &guards["lessons"][number]);
    assert!(broken["fault"].is_string() && broken["matches"].is_null(), "{guards}");
    assert_eq!(sound["matches"]["count"], 2);
    assert_eq!(sound["would_have_stopped"]["count"], 1);
    assert_eq!(sound["would_have_stopped"]["first"][0]["subject"], "Fetch the old way");
    assert_eq!((&guards["commits"], &guards["is_out_of_time"]), (&json!(2), &json!(false)));

    let hurried = &repo.json(["report", "--budget", "0"])["guards"];
    assert_eq!((&hurried["commits"], &hurried["is_out_of_time"]), (&json!(0), &json!(true)));
}

#[test]
fn the_badge_says_how_much_is_proven() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    repo.lessons(["report", "--badge"]).succeeds().says("<svg").says(">1 proven<");

    repo.write("a.py", "changed").lessons(["report", "--badge", "out/badge.svg"]).succeeds();

    assert!(repo.read("out/badge.svg").contains(">0 of 1 proven<"));
}

#[test]
fn the_page_works_offline_by_keyboard_and_keeps_text_as_text() {
    let repo = with_a_past();
    let browser = repo.with_env("NODE_PATH", &std::env::var("NODE_PATH").unwrap_or_default());
    let found =
        browser.run("sh", ["-c", "node -e 'require(\"playwright-core\")' && command -v chromium"]);
    if !needs("chromium and playwright-core", found.code == Some(0)) {
        return;
    }
    repo.lessons(["run", "true"]).succeeds();
    let many = || (0..45).map(|n| format!("many/{n}.txt"));
    many().for_each(|path| _ = repo.write(path, "old"));
    repo.commit_all("Add many").govern("wide", "many");
    repo.lessons(["update", "wide", "--run", "echo all is $((1))", "--expect", "all is 1"])
        .succeeds();
    repo.lessons(["verify", "wide"]).succeeds();
    many().for_each(|path| _ = repo.write(path, "new"));
    retire_a_name(&repo);
    let nodes: Vec<_> = (0..120).map(|n| json!({"key": format!("n{n}"), "type": "Rule", "scope": "repo", "title": format!("Number {n}")})).collect();
    repo.write("../pack.json", json!({ "nodes": nodes }).to_string())
        .lessons(["import", "../pack.json"])
        .succeeds();
    repo.commit_to_ledger("lessons/hostile.md", include_str!("../browser/hostile.md"));

    repo.lessons(["report"]).succeeds().says(".git/lessons/report.html");

    assert_eq!(repo.git(["status", "--porcelain"]), "");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/browser/report.mjs");
    browser.run("node", [script, found.stdout.trim(), ".git/lessons/report.html"]).succeeds();
}
