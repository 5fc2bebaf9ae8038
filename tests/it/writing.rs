//! `record`, `update`, `edit`, `link`, `retire` and `undo`.

use serde_json::json;

use crate::sandbox::{Run, Sandbox};

fn record(repo: &Sandbox, id: &str, flags: &[&str]) -> Run {
    repo.lessons([&["record", "--type", "rule", "--id", id, "--title", id], flags].concat())
}

fn file(repo: &Sandbox, id: &str) -> String {
    repo.git(["show", &format!("lessons:lessons/{id}.md")])
}

#[test]
fn record_writes_the_documented_file_and_touches_nothing_else() {
    let repo = Sandbox::with_ledger();
    repo.write("tests/test_orders.py", "").commit("app/orders.py", "").write("draft.txt", "");
    let before = (repo.git(["rev-parse", "HEAD"]), repo.git(["status", "--porcelain"]));

    #[rustfmt::skip]
    repo.lessons([
        "record", "--type", "Rule", "--id", "order-owner-scope",
        "--title", "Order lookups are scoped to the signed-in customer",
        "--symptom", "an endpoint fetches an order by id with no owner filter",
        "--files", "app/orders.py,tests/test_orders.py",
        "--run", "pytest -q tests/test_orders.py", "--expect", "passed",
        "--tags", "security", "--body", "The cause.",
    ]).succeeds();

    let expected = "\
---
type: rule
title: Order lookups are scoped to the signed-in customer
symptom: an endpoint fetches an order by id with no owner filter
files: [app/orders.py, tests/test_orders.py]
check:
  run: pytest -q tests/test_orders.py
  expect: passed
tags: [security]
---
The cause.";
    assert_eq!(file(&repo, "order-owner-scope"), expected);
    assert!(repo.git(["show", "lessons:ledger.toml"]).starts_with("format = 1"));
    assert_eq!((repo.git(["rev-parse", "HEAD"]), repo.git(["status", "--porcelain"])), before);
}

#[test]
fn an_id_is_made_from_the_title_and_a_taken_one_is_refused_in_any_case_or_area() {
    let repo = Sandbox::with_ledger();
    let made = repo.json(["record", "--type", "rule", "--title", "Retry with jitter!"]);
    assert_eq!(made["id"], "retry-with-jitter");

    record(&repo, "Retry-With-Jitter", &["--area", "net"]).exits(2).says("already a lesson");
}

#[test]
fn a_pattern_that_matches_nothing_is_refused() {
    let repo = Sandbox::with_ledger();
    repo.write(".gitignore", "*.log\n").commit("app/a.py", "").write("run.log", "");

    for files in ["app/a.py,app/b.py", "App", "run.log", "app,!*.py"] {
        record(&repo, "x", &["--files", files]).exits(2).says("matches no file");
    }
    record(&repo, "x", &["--files", "../elsewhere"]).exits(2).says("outside the repository");
    record(&repo, "x", &["--paths", "app/not-yet.py"]).succeeds();
}

#[test]
fn patterns_on_the_command_line_start_from_the_current_folder() {
    let repo = Sandbox::with_ledger();
    repo.write("app/x/a.py", "").commit("app/b.js", "");

    record(&repo.inside("app"), "x", &["--files", "*.{py,js},../README.md,.,!x"]).succeeds();

    let files = json!(["app/**/*.{py,js}", "README.md", "app", "!app/x"]);
    assert_eq!(repo.json(["show", "x"])["lesson"]["files"], files);
}

#[test]
fn a_near_duplicate_is_recorded_with_a_warning() {
    let repo = Sandbox::with_ledger();
    let titled = |title| repo.lessons(["record", "--type", "rule", "--title", title]);
    titled("Order lookups are scoped to the signed-in customer").succeeds();

    titled("Retries need a jittered back-off").succeeds().omits("much like");
    titled("Scope order lookups to the signed-in customer")
        .succeeds()
        .says("much like order-lookups");
}

#[test]
fn a_lesson_may_come_on_stdin_as_markdown_or_json() {
    let repo = Sandbox::with_ledger();
    let markdown = "\u{feff}---\r\nid: from-md\r\ntype: Defect\r\n# note\r\ntitle: One\r\nowner: ann\r\n---\r\nBody\r\n";
    repo.lessons_with_input(["record", "--fix", "added"], markdown).succeeds();
    let input = json!({"type": "gate", "title": "Second one", "tags": "a, b", "body": "Why", "owner": "bo"});
    repo.lessons_with_input(["record", "-"], input.to_string()).succeeds();

    let first = &repo.json(["show", "from-md"])["lesson"];
    assert_eq!([&first["fix"], &first["owner"], &first["body"]], ["added", "ann", "Body"]);
    assert!(file(&repo, "from-md").contains("# note"));
    let expected = "---\ntype: gate\ntitle: Second one\ntags: [a, b]\nowner: bo\n---\nWhy";
    assert_eq!(file(&repo, "second-one"), expected);
    repo.lessons_with_input(["record"], "{\"type\": ").exits(2).says("not valid JSON");
    repo.lessons(["record"]).exits(2).says("--type and --title");
}

#[test]
fn update_changes_only_its_own_lines_and_an_empty_value_clears() {
    let repo = Sandbox::with_ledger();
    let by_hand = "---\ntype: Rule # kind\ntitle: T\nowner: 007\nfix: old\ntags:\n- a\n---\nBody";
    repo.commit_to_ledger("lessons/area/x.md", by_hand);

    repo.lessons(["update", "X", "--fix", "new", "--tags", ""]).succeeds();

    let expected = "---\ntype: Rule # kind\ntitle: T\nowner: 007\nfix: new\n---\nBody";
    assert_eq!(file(&repo, "area/x"), expected);
    repo.lessons(["update", "x", "--fix", "new"]).succeeds().says("Nothing changed");
}

#[test]
fn a_bad_edit_is_kept_and_opens_again() {
    let repo = Sandbox::with_ledger();
    record(&repo, "x", &["--fix", "old"]).succeeds();
    let edit = |script: &str| {
        repo.with_env("GIT_EDITOR", &format!("sed -i.bak '{script}'")).lessons(["edit", "x"])
    };

    edit("s/old/Use: care/")
        .exits(2)
        .says("lessons/x.md:4")
        .says(r#"fix: "Use: care""#)
        .says("is kept");
    assert!(file(&repo, "x").contains("fix: old"));

    edit("s/Use:/Use/").succeeds();
    assert!(file(&repo, "x").contains("fix: Use care"));
}

#[test]
fn links_and_retirements_are_keys_of_the_file() {
    let repo = Sandbox::with_ledger();
    for id in ["gate", "bug", "old", "myth"] {
        record(&repo, id, &[]).succeeds();
    }

    repo.lessons(["link", "gate", "CATCHES", "bug"]).succeeds();
    repo.lessons(["link", "gate", "catches", "bgu"]).exits(2).says("did you mean bug?");
    repo.lessons(["retire", "old", "--by", "gate"]).succeeds();
    repo.lessons(["retire", "myth", "--reason", "never true"]).succeeds();
    repo.lessons(["retire", "bug", "--by", "old"]).exits(2).says("itself retired");

    assert!(file(&repo, "gate").contains("catches: [bug]\nsupersedes: [old]\n"));
    assert!(file(&repo, "old").contains("retired:\n  by: gate\n"));
    assert!(file(&repo, "myth").contains("retired:\n  reason: never true\n"));
}

#[test]
fn undo_walks_back_through_your_own_changes_with_new_commits() {
    let repo = Sandbox::with_ledger();
    record(&repo, "x", &["--fix", "first"]).succeeds();
    repo.lessons(["update", "x", "--fix", "second"]).succeeds();
    record(&repo.with_env("GIT_AUTHOR_EMAIL", "other@example.com"), "theirs", &[]).succeeds();
    let before = repo.git(["rev-parse", "lessons"]);

    repo.lessons(["undo"]).succeeds().says("Update x: fix");
    assert!(file(&repo, "x").contains("fix: first"));
    repo.lessons(["undo"]).succeeds().says("Record x");
    repo.lessons(["undo"]).exits(2).says("no change left");

    assert_eq!(repo.git(["ls-tree", "--name-only", "lessons:lessons"]), "theirs.md");
    repo.git(["merge-base", "--is-ancestor", &before, "lessons"]);
}

#[test]
fn undo_never_discards_a_later_change() {
    let repo = Sandbox::with_ledger();
    record(&repo, "x", &[]).succeeds();
    repo.with_env("GIT_AUTHOR_EMAIL", "other@example.com")
        .lessons(["update", "x", "--fix", "theirs"])
        .succeeds();

    repo.lessons(["undo"]).exits(2).says("has changed since");
}

#[test]
fn a_checked_out_ledger_moves_with_its_work_tree() {
    let repo = Sandbox::with_ledger();
    let checkout = repo.beside("ledger");
    repo.git(["worktree", "add", "-q", checkout.path(), "lessons"]);

    record(&repo, "x", &[]).succeeds();
    assert!(checkout.read("lessons/x.md").contains("title: x"));
    assert_eq!(checkout.git(["status", "--porcelain"]), "");

    checkout.write("lessons/x.md", "half an edit");
    repo.lessons(["update", "x", "--fix", "f"]).exits(2).says("is checked out in");
    assert_eq!(checkout.read("lessons/x.md"), "half an edit");
}

#[test]
fn a_branch_that_is_no_ledger_or_a_newer_one_is_never_written() {
    let other = Sandbox::new();
    other.git(["branch", "lessons"]);
    other.lessons(["init"]).exits(2).says("not a ledger").says("lessons.branch");
    record(&other, "x", &[]).exits(2);
    assert_eq!(other.git(["rev-parse", "lessons"]), other.git(["rev-parse", "main"]));

    let newer = Sandbox::with_ledger();
    newer.commit_to_ledger("ledger.toml", "format = 2\ntags = 7\n");
    assert_eq!(record(&newer, "x", &["--json"]).exits(2).json()["error"]["code"], "newer_format");
}

#[test]
fn replacing_a_whole_list_says_what_it_dropped() {
    let repo = Sandbox::with_ledger();
    record(&repo, "x", &["--trigger", "one"]).succeeds();

    repo.lessons(["update", "x", "--trigger", "two"]).succeeds().says("no longer has \"one\"");
    repo.lessons(["update", "x", "--trigger", "two", "--trigger", "3"]).omits("no longer");
}
