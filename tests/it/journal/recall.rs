//! Asking the journal: recall and stats.

use serde_json::{Value, json};

use super::{Claude, TYPO, import, journal_dir};
use crate::sandbox::Sandbox;

/// Three sessions meet one error and the first two fix it; a fourth lacks a package.
fn history() -> Sandbox {
    let repo = Sandbox::new();
    Claude::fixing_a_typo("one", repo.path()).save(&repo);
    Claude::new("two", repo.path()).on_day(2).fixes_a_typo().save(&repo);
    Claude::new("three", repo.path()).on_day(3).run("cargo build", 101, TYPO).save(&repo);
    let missing = "ModuleNotFoundError: No module named 'yaml'";
    let session =
        Claude::new("four", repo.path()).on_day(4).run("pytest", 1, missing).run("ls", 0, "");
    session.run("pip install pyyaml", 0, "").run("pytest", 0, "").edit("docs/a.md").save(&repo);
    import(&repo, &[]);
    repo
}

#[track_caller]
fn found(repo: &Sandbox, args: &[&str]) -> Vec<Value> {
    let recalled = repo.lessons([&["recall", "--json"], args].concat()).succeeds().json();
    recalled["matches"].as_array().unwrap().iter().map(|found| found["session"].clone()).collect()
}

#[test]
fn an_error_is_recalled_whatever_its_path_line_and_colour() {
    let repo = history();
    let error = "\x1b[31merror[E0425]\x1b[0m: cannot find value `totl` in this scope\n --> /other/src/cart.rs:99:1";
    insta::assert_snapshot!(repo.lessons(["recall", "--error", error, "--limit", "2"]).succeeds().stdout, @r"
    Seen 3 times in 3 sessions, from 2026-03-01 to 2026-03-03.

    2026-03-03  claude-code on main
      $ cargo build
      error[E0425]: cannot find value `totl` in this scope
      failed, and did not pass later in that session
      git lessons sessions show three --event 16

    2026-03-02  claude-code on main
      $ cargo test
      error[E0425]: cannot find value `totl` in this scope
      passed after editing src/lib.rs
      git lessons sessions show two --event 10

    hint: --limit 3 shows them all.
    ");
    repo.lessons(["sessions", "show", "two", "--event", "10"])
        .succeeds()
        .says("--> src/lib.rs:3:5")
        .says("passed");
    assert_eq!(found(&repo, &["--error", "find value `totl`"]).len(), 3);
    assert!(
        found(&repo, &["--error", "error[E0425]: cannot find value `sum` in this scope"])
            .is_empty()
    );
}

#[test]
fn a_fix_can_be_a_command() {
    let piped = history().lessons_with_input(
        ["recall", "--error", "-", "--json"],
        "ModuleNotFoundError: No module named 'yaml'",
    );
    assert_eq!(piped.json()["matches"][0]["fix"]["ran"], json!(["pip install pyyaml"]));
}

#[test]
fn path_text_command_and_since_find_and_narrow() {
    let repo = history();
    assert_eq!(found(&repo, &["--path", "src"]), ["three", "two", "one"]);
    assert_eq!(found(&repo, &["--path", "a.md"]), ["four"]);
    assert_eq!(found(&repo, &["--text", "CHECKOUT \"tests"]), ["two", "one"]);
    assert_eq!(found(&repo, &["--command", "cargo build"]), ["three"]);
    assert_eq!(
        found(&repo, &["--error", TYPO, "--command", "test", "--since", "2026-03-02"]),
        ["two"]
    );
    assert_eq!(found(&repo, &["--path", "docs", "--command", "cargo"]), [""; 0]);
    assert_eq!(found(&repo, &[]), ["four", "three", "two", "one"]);
    repo.lessons(["recall", "--since", "soon"]).exits(2).says("30d");
}

#[test]
fn context_lists_only_errors_that_came_back() {
    let matches = &history().json(["recall", "--context"])["matches"];
    assert_eq!(
        (&matches[0]["sessions"], &matches[0]["fix"]["edited"], &matches[1]),
        (&json!(3), &json!(["src/lib.rs"]), &Value::Null)
    );
}

#[test]
fn a_receipt_has_no_prompt_or_home_folder_and_output_cannot_leave_its_fence() {
    let repo = Sandbox::new();
    Claude::new("s", repo.path())
        .prompt("boom in private")
        .run("make", 2, "error: boom in /home/ann/a.c\n```\n# Title")
        .save(&repo);
    import(&repo, &[]);
    let receipt = repo.lessons(["recall", "--text", "boom", "--receipt"]);
    receipt
        .succeeds()
        .says("````text\n$ make\nerror: boom in ~/a.c\n```\n# Title\n````")
        .omits("private");
    let as_json = repo.lessons(["recall", "--text", "boom", "--receipt", "--json"]);
    as_json.succeeds().says("prompt").omits("private");
}

#[test]
fn rebuilding_restores_lost_indexes() {
    let repo = history();
    let answers = || {
        [
            repo.json(["recall", "--error", TYPO]),
            repo.json(["recall", "--text", "checkout"]),
            repo.json(["sessions", "list"]),
        ]
    };
    let before = answers();
    let db = rusqlite::Connection::open(journal_dir(&repo).join("journal.db")).unwrap();
    db.execute_batch("DROP TABLE errors; DROP TABLE words; DELETE FROM paths; DELETE FROM passes")
        .unwrap();
    db.close().unwrap();

    repo.lessons(["sessions", "rebuild"]).succeeds();

    assert_eq!(answers(), before);
}

#[test]
fn without_a_journal_nothing_is_read_or_made() {
    let repo = Sandbox::new();
    Claude::fixing_a_typo("s", repo.path()).save(&repo);
    repo.lessons(["recall", "--error", TYPO])
        .succeeds()
        .says("sessions import")
        .omits("src/lib.rs");
    assert!(!journal_dir(&repo).exists());
}

#[test]
fn stats_give_rates_only_with_enough_to_tell() {
    let repo = history();
    repo.lessons(["sessions", "stats"])
        .succeeds()
        .says("Too few to tell")
        .says("installed: pip pyyaml");
    for number in 0..7 {
        Claude::fixing_a_typo(&format!("more{number}"), repo.path()).save(&repo);
    }
    import(&repo, &[]);

    let group = &repo.json(["sessions", "stats", "--by", "model"])["groups"][0];
    assert_eq!(
        (&group["name"], &group["sessions"], &group["failed_commands"]),
        (&json!("model-a"), &json!(11), &json!(11))
    );
    assert_eq!(
        (&group["recurring_errors"], &group["checked_share"], &group["tokens"]["input"]),
        (&json!(9), &json!(0.9), &json!(3300))
    );
    assert_eq!(repo.json(["sessions", "stats", "--by", "week"])["groups"][1]["name"], "2026-W10");
}

#[test]
fn a_card_has_counts_but_no_path_or_prompt() {
    let repo = history();
    repo.lessons(["sessions", "stats", "--card", "card.svg", "--period", "week"]).succeeds();
    let card = repo.read("card.svg");
    assert!(card.contains("2026-02-26 to 2026-03-04") && card.contains(">9</text>"), "{card}");
    assert!(["checkout", "lib.rs", repo.path()].iter().all(|private| !card.contains(private)));
}

#[test]
fn a_file_is_found_where_an_error_names_it_by_its_whole_path() {
    let repo = Sandbox::new();
    let frame = format!("File \"{}/app/orders.py\", line 3\nKeyError: 'id'", repo.path());
    Claude::new("failed", repo.path()).run("pytest", 1, &frame).save(&repo);
    Claude::new("edited", repo.path()).on_day(2).edit("app/orders.py").save(&repo);
    import(&repo, &[]);

    for path in ["app", "app/orders.py"] {
        assert_eq!(found(&repo, &["--path", path]), ["edited", "failed"]);
    }
}

#[test]
fn since_counts_only_the_later_part_of_a_session() {
    let repo = Sandbox::new();
    let early = Claude::new("long", repo.path()).fixes_a_typo();
    early.on_day(5).run("cargo test", 101, TYPO).save(&repo);
    import(&repo, &[]);

    for (flag, value) in [("--error", TYPO), ("--path", "src")] {
        repo.lessons(["recall", flag, value, "--since", "2026-03-02"])
            .says("Seen 1 time in 1 session, on 2026-03-05.")
            .omits("2026-03-01");
    }
}
