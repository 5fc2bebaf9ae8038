//! `report`: its figures, its badge, and its page in a real browser.

use serde_json::json;

use crate::sandbox::{Sandbox, needs};

const CI: &str = "41898282+github-actions[bot]@users.noreply.github.com";

/// `scope` passed, failed and passed, and is now stale; `billing/` changes with no lesson.
fn with_a_past() -> Sandbox {
    let repo = Sandbox::with_lesson("scope", "app/orders.py");
    for (content, exit) in [("broken", 1), ("mended", 0)] {
        // Runs are timed to the second.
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
    let nodes: Vec<_> = (0..120).map(|n| json!({"key": format!("n{n}"), "type": "Rule", "scope": "repo", "title": format!("Number {n}")})).collect();
    repo.write("../pack.json", json!({ "nodes": nodes }).to_string())
        .lessons(["import", "../pack.json"])
        .succeeds();
    let markup = "</script><img src=x onerror=alert(1)><!-- \"FIGURES\"";
    repo.lessons([
        "record", "--type", "gate", "--id", "hostile", "--title", markup, "--body", markup,
    ])
    .succeeds();
    repo.lessons(["link", "hostile", "catches", "scope"]).succeeds();

    repo.lessons(["report"]).succeeds().says(".git/lessons/report.html");

    assert_eq!(repo.git(["status", "--porcelain"]), "");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/browser/report.mjs");
    browser.run("node", [script, found.stdout.trim(), ".git/lessons/report.html"]).succeeds();
}
