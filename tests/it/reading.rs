//! `show`, `list`, `log` and `lint`, the index behind them, and the shape of `--json`.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn listed(repo: &Sandbox, filters: &[&str]) -> Vec<String> {
    let listing = repo.json([&["list"], filters].concat());
    let lessons = listing["lessons"].as_array().unwrap_or_else(|| panic!("{listing}"));
    lessons.iter().map(|lesson| lesson["id"].as_str().unwrap().to_owned()).collect()
}

fn kinds(report: &Value) -> Vec<&str> {
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|found| found["kind"].as_str().unwrap())
        .collect()
}

#[test]
fn show_has_the_keys_the_state_and_the_runs() {
    let repo = Sandbox::with_lesson("scope", "app/a.py");
    repo.write("app/a.py", "changed");

    let shown = repo.json(["show", "scope"]);
    assert_eq!(shown["lesson"]["files"], json!(["app/a.py"]));
    assert_eq!([&shown["lesson"]["id"], &shown["lesson"]["state"]], ["scope", "stale"]);
    assert_eq!(shown["runs"][0]["result"], "pass");
    repo.lessons(["show", "scope"]).succeeds().says("changed: app/a.py").says("dev@example.com");
    repo.lessons(["show", "scpoe"]).exits(2).says("did you mean scope?");
}

#[test]
fn list_filters_by_type_tag_state_and_path() {
    let repo = Sandbox::with_lesson("proven", "app/a.py");
    repo.lessons([
        "record", "--type", "defect", "--title", "Tagged", "--tags", "SQL", "--paths", "*.sql",
    ])
    .succeeds();

    assert_eq!(listed(&repo, &[]), ["proven", "tagged"]);
    assert_eq!(listed(&repo, &["--type", "defect"]), ["tagged"]);
    assert_eq!(listed(&repo, &["--tag", "sql"]), ["tagged"]);
    assert_eq!(listed(&repo, &["--state", "proven"]), ["proven"]);
    assert_eq!(listed(&repo, &["--path", "db/new.sql"]), ["tagged"]);
    assert_eq!(listed(&repo.inside("app"), &["--path", "."]), ["proven"]);
    assert!(listed(&repo, &["--type", "defect", "--state", "proven"]).is_empty());
}

#[test]
fn log_shows_one_lessons_diffs_and_ledger_shows_the_past() {
    let repo = Sandbox::with_ledger();
    repo.lessons(["record", "--type", "rule", "--title", "One", "--fix", "before"]).succeeds();
    repo.lessons(["record", "--type", "rule", "--title", "Other"]).succeeds();
    repo.lessons(["update", "one", "--fix", "after"]).succeeds();

    repo.lessons(["log", "one"]).succeeds().says("-fix: before\n+fix: after").omits("Other");
    assert_eq!(repo.json(["log", "one"])["commits"].as_array().unwrap().len(), 2);
    assert_eq!(repo.json(["show", "one", "--ledger", "lessons~1"])["lesson"]["fix"], "before");
    assert_eq!(listed(&repo, &["--ledger", "lessons~2"]), ["one"]);
    assert_eq!(listed(&repo, &[]), ["one", "other"]);
    repo.lessons(["list", "--ledger", "main"]).exits(2).says("no ledger.toml");
}

#[test]
fn a_typo_fails_lint_while_the_last_good_version_keeps_guarding() {
    let repo = Sandbox::with_lesson("scope", "app/a.py");
    repo.commit_to_ledger("lessons/scope.md", "---\ntype: rule\ntitle: Fix: this\n---\n");
    repo.write("app/a.py", "changed");

    repo.lessons(["lint"]).exits(1).says("lessons/scope.md:3: error");
    repo.lessons(["drift", "--gate"]).exits(1).says("stale").says("stands in");
    repo.lessons(["update", "scope", "--fix", "f"]).exits(2).says("git lessons edit scope");
}

#[test]
fn a_typo_in_the_settings_is_treated_likewise() {
    let repo = Sandbox::with_ledger();
    repo.commit_to_ledger("ledger.toml", "format = 1\ntags = [oops\n");

    repo.lessons(["lint"]).exits(1).says("ledger.toml:2");
    repo.lessons(["list"]).succeeds().says("stands in");
}

#[test]
fn lint_names_each_kind_of_fault() {
    let repo = Sandbox::with_ledger();
    repo.commit_to_ledger("ledger.toml", "\u{feff}format = 1\r\ntags = [\"security\"]\r\n");
    repo.commit_to_ledger(
        "lessons/a.md",
        "---\ntype: tombstone\ntitle: A\nrelated: gone\ntags: securty\nfile: x\n---\n",
    );
    repo.commit_to_ledger("lessons/more/A.md", "---\ntype: rule\ntitle: B\ntags: Security\n---\n");
    repo.commit_to_ledger("lessons/no spaces.md", "---\ntype: rule\ntitle: C\n---\n");

    let report = repo.lessons(["lint", "--json"]).exits(1).json();

    let expected =
        ["unknown_link", "unknown_tag", "unknown_key", "incomplete", "duplicate_id", "invalid"];
    assert_eq!(kinds(&report), expected);
    assert_eq!(report["findings"][1]["line"], 5);
}

#[test]
fn could_not_check_is_an_error_object_and_never_an_empty_answer() {
    let repo = Sandbox::new();
    let code = |place: &Sandbox, args: &[&str]| {
        let answer = place.lessons([args, &["--json"]].concat()).exits(2).json();
        assert_eq!(answer["ok"], false);
        assert!(answer["error"]["hint"].is_string(), "{answer}");
        answer["error"]["code"].clone()
    };

    for command in [&["list"][..], &["drift"], &["lint"], &["gate", "--base", "HEAD"]] {
        assert_eq!(code(&repo, command), "no_ledger");
    }
    assert_eq!(code(&repo.beside("home"), &["list"]), "not_a_repository");
    assert_eq!(code(&repo, &["list", "--nonsense"]), "usage");
}

#[test]
fn a_damaged_index_is_rebuilt() {
    let repo = Sandbox::with_lesson("scope", "app/a.py");
    let before = repo.json(["list"]);

    for file in std::fs::read_dir(repo.dir.join(".git/lessons/index")).unwrap() {
        std::fs::write(
            file.unwrap().path(),
            "not a database, but long enough to be read as one".repeat(99),
        )
        .unwrap();
    }

    assert_eq!(repo.json(["list"]), before);
}

#[test]
fn reading_needs_nowhere_to_write() {
    let repo = Sandbox::with_lesson("scope", "app/a.py");
    std::fs::remove_dir_all(repo.dir.join(".git/lessons")).unwrap();
    // Permissions do not stop root, but a file in the folder's place stops everyone.
    repo.write(".git/lessons", "");

    assert_eq!(listed(&repo, &["--state", "proven"]), ["scope"]);
    repo.lessons(["update", "scope", "--fix", "f"]).exits(2).says("writable");
}

#[test]
fn a_lessons_text_cannot_steer_the_terminal() {
    let repo = Sandbox::with_ledger();
    repo.commit_to_ledger(
        "lessons/x.md",
        "---\ntype: rule\ntitle: \"\\e]0;owned\\a\"\n---\n\x1b[2J\r",
    );

    for command in [&["show", "x"][..], &["list"], &["log", "x"]] {
        repo.with_env("CLICOLOR_FORCE", "1")
            .lessons(command)
            .succeeds()
            .omits("\x1b]")
            .omits("\x1b[2J");
    }
}

#[test]
fn a_lesson_that_is_moved_and_broken_at_once_keeps_guarding() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    let checkout = repo.beside("ledger");
    repo.git(["worktree", "add", "-q", checkout.path(), "lessons"]);
    checkout.git(["rm", "-q", "lessons/scope.md"]);
    checkout.commit("lessons/api/scope.md", "---\ntitle: a: b\n---\n");

    repo.write("a.py", "changed").lessons(["drift", "--gate"]).exits(1).says("stands in");
}

#[test]
fn a_shallow_clone_cannot_scan_past_a_lesson_that_does_not_parse() {
    let repo = Sandbox::with_ledger();
    repo.lessons(["record", "--type", "tombstone", "--title", "x", "--name", "Shop"]).succeeds();
    repo.commit_to_ledger("lessons/x.md", "---\ntitle: a: b\n---\n").lessons(["scan"]).exits(1);

    let clone = repo.clone_as("clone", &["--depth=1", "--no-single-branch"]);
    clone.lessons(["scan"]).exits(2).says("no earlier version");
}

#[test]
fn a_misspelt_guard_fails_lint() {
    let repo = Sandbox::with_ledger();
    let text = "---\ntype: rule\ntitle: T\nfile: a.py\ncheck: make\n---\n";

    let linted = repo.commit_to_ledger("lessons/x.md", text).lessons(["lint"]);
    linted.exits(1).says("did you mean `files`?").says("never goes stale");
}

#[test]
fn brief_takes_paths_as_record_does() {
    let repo = Sandbox::with_lesson("scope", "app/a.py");

    for paths in ["README.md,app/a.py", "app/a.py#total"] {
        repo.lessons(["brief", "--path", paths]).succeeds().says("scope");
    }
}

#[test]
fn a_misspelt_key_fails_lint_and_the_last_good_version_stands_in() {
    let repo = Sandbox::with_lesson("scope", "app.py");
    let text = repo.git(["show", "lessons:lessons/scope.md"]).replace("files:", "file:");
    repo.commit_to_ledger("lessons/scope.md", text + "\n").commit("app.py", "broken\n");

    repo.lessons(["lint"]).exits(1).says("did you mean `files`?");
    repo.lessons(["gate", "--base", "HEAD^"]).exits(1).says("last good version stands in");
}

#[test]
fn a_lesson_that_was_always_misspelt_opens_and_stops_gates_only_if_it_guards_less() {
    for (key, gate) in [("tag", 0), ("file", 2)] {
        let repo = Sandbox::with_ledger();
        let text = format!("---\ntype: rule\ntitle: Old\n{key}: app\n---\n");
        repo.commit_to_ledger("lessons/old.md", &text).commit("app", "x");

        repo.lessons(["show", "old"]).succeeds().says("Old");
        repo.lessons(["list"]).succeeds().says("Old").omits("left out");
        assert_eq!(repo.exported()["old"][key], "app");
        repo.lessons(["lint"]).exits(1).says("has no effect");
        repo.lessons(["gate", "--base", "HEAD^"]).exits(gate);
        repo.lessons_with_input(["record", "--stdin", "--id", "new"], &text).exits(gate);
    }
}
