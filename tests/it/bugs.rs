//! A recorded fix becomes a guard: the same bug is known in any file.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const BUGGY: &str = "\
def show_order(session, user, order_id):
    order = session.get(Order, order_id)
    return render(order)
";
const FIXED: &str = "\
def show_order(session, user, order_id):
    order = owned_by(user).get(order_id)
    return render(order)
";
const AGAIN: &str = "\
def invoice(db, user, key):
    # Looks it up.
    bill = db.get(
        Order,
        key,
    )
    return bill.total
";

fn with_fix(path: &str, before: &str, after: &str) -> Sandbox {
    let repo = Sandbox::with_ledger();
    repo.write(path, before).commit_all("Show orders");
    repo.write(path, after).commit_all("Fix reading another customer's order");
    repo
}

fn record(repo: &Sandbox) -> Value {
    repo.json(["record", "--from-commit", "HEAD", "--id", "owner-scope"])
}

fn guarded() -> Sandbox {
    let repo = with_fix("app/orders.py", BUGGY, FIXED);
    record(&repo);
    repo
}

/// Where the gate finds the bug in the last commit.
fn recurrences(repo: &Sandbox) -> Vec<String> {
    let gated = repo.json(["gate", "--base", "HEAD~"]);
    let findings = gated["findings"].as_array().unwrap_or_else(|| panic!("{gated}")).iter();
    let place = |it: &Value| format!("{}:{}", it["path"].as_str().unwrap(), it["line"]);
    findings.filter(|it| it["kind"] == "recurrence").map(place).collect()
}

#[test]
fn a_fix_is_recorded_as_the_lines_that_it_changed() {
    let hunk = json!({
        "path": "app/orders.py",
        "was": "order = session.get(Order, order_id)\n",
        "now": "order = owned_by(user).get(order_id)\n",
    });

    assert_eq!(guarded().exported()["owner-scope"]["bug"], json!([hunk]));
}

#[test]
fn a_push_that_repeats_the_bug_in_a_new_file_is_refused_and_shown_the_fix() {
    let repo = guarded();
    repo.add_remote();
    repo.commit("billing/invoices.py", AGAIN);

    repo.run("git", ["push"])
        .exits(1)
        .says("billing/invoices.py:3")
        .says("Fix reading another customer's order")
        .says("- bill = db.get(")
        .says("+ bill = owned_by(user).get(key)");
}

#[test]
fn taking_the_fix_back_is_known_after_the_code_around_it_has_changed() {
    let repo = guarded();
    let grown = |code: &str| {
        code.replace("show_order", "view").replace("    return", "    audit(order)\n    return")
    };
    assert_eq!(recurrences(repo.commit("app/orders.py", grown(FIXED))), [""; 0]);

    assert_eq!(recurrences(repo.commit("app/orders.py", grown(BUGGY))), ["app/orders.py:2"]);
}

#[test]
fn moving_an_old_offence_or_renaming_its_variables_adds_nothing_but_a_copy_does() {
    let repo = guarded();
    repo.commit("a.py", AGAIN).git(["mv", "a.py", "b.py"]);
    assert_eq!(recurrences(repo.commit("b.py", AGAIN.replace("key", "number"))), [""; 0]);

    assert_eq!(recurrences(repo.commit("c.py", AGAIN)), ["c.py:3"]);
}

#[test]
fn the_bug_is_not_looked_for_in_other_languages_or_where_it_is_allowed() {
    let repo = guarded();
    repo.write("notes.md", AGAIN).write("a.rb", AGAIN);
    repo.commit("admin.py", "order = session.get(Order, key)  # lessons:allow owner-scope\n");

    assert_eq!(recurrences(&repo), [""; 0]);
}

#[test]
fn recording_says_where_the_same_bug_still_stands_and_what_it_left_out() {
    let repo = Sandbox::with_ledger();
    repo.write("app/invoices.py", AGAIN)
        .write("app/util.py", "x=[1,2]\n")
        .commit("app/orders.py", BUGGY);
    repo.write("app/util.py", "x = [1, 2]\n").commit("app/orders.py", FIXED);

    repo.lessons(["record", "--from-commit", "HEAD"])
        .succeeds()
        .says("still stands in 1 place")
        .says("app/invoices.py:3")
        .says("left out app/util.py: only layout");
}

#[test]
fn a_fix_that_gives_no_hunk_is_still_recorded() {
    let recorded = record(&with_fix("app/orders.py", BUGGY, &format!("# Orders\n{BUGGY}")));

    assert_eq!((&recorded["ok"], &recorded["bug"]), (&json!(true), &json!([])));
    assert_eq!(recorded["left_out"][0]["why"], "same_code");
}

#[test]
fn hunks_with_tabs_and_uneven_indentation_come_back_from_the_ledger_whole() {
    let before = "func read(r Reader) error {\r\n\tif r.Len() > 0 {\r\n\t\tr.Drain(Limit)\r\n\t}\r\n\treturn r.Close()\r\n}\r\n";
    let repo = with_fix("read.go", before, &before.replace("\treturn", "\tr.Unlock()\r\n\treturn"));
    let recorded = record(&repo);
    assert_eq!(repo.exported()["owner-scope"]["bug"], recorded["bug"]);

    assert_eq!(recurrences(repo.commit("other.go", before.replace('\r', ""))), ["other.go:4"]);
}

#[test]
fn a_hunk_whose_sides_are_alike_is_refused_when_written_and_an_error_when_it_arrives() {
    let lesson = "---\ntype: defect\ntitle: Alike\nbug:\n  - {path: a.py, was: 'f(a,b)', now: 'f(a, b)'}\n---\n";
    let repo = Sandbox::with_ledger();
    repo.lessons_with_input(["record", "--id", "alike"], lesson).exits(2).says("`bug`, item 1");

    repo.commit_to_ledger("lessons/alike.md", lesson).commit("a.py", "g()\n");
    repo.lessons(["gate", "--base", "HEAD~"]).exits(2).says("differ only in layout");
}

#[test]
fn a_backtest_names_the_commit_that_brought_the_bug_and_what_matches_now() {
    let repo = guarded();
    repo.write("a.py", AGAIN).commit_all("Add invoices").commit("b.py", "pass\n");

    let tested = repo.json(["backtest", "owner-scope"]);

    assert_eq!((&tested["tried"], &tested["findings"][0]["path"]), (&json!(5), &json!("a.py")));
    let subjects: Vec<_> =
        tested["stopped"].as_array().unwrap().iter().map(|it| &it["subject"]).collect();
    assert_eq!(subjects, ["Add invoices", "Show orders"]);
    repo.lessons(["backtest", "owner-scope", "--limit", "2"])
        .succeeds()
        .says("owner-scope matches 1 place now")
        .says("stopped 1 of the last 2 commits");
}

#[test]
fn a_backtest_tries_other_guards_too_and_refuses_a_lesson_that_has_none() {
    let repo = Sandbox::with_ledger();
    repo.commit("a.py", "old_name()\n").commit("a.py", "new_name()\n").govern("plain", "a.py");
    repo.lessons([
        "record",
        "--type",
        "tombstone",
        "--id",
        "old",
        "--title",
        "Old",
        "--name",
        "old_name",
    ])
    .succeeds();

    repo.lessons(["backtest", "old"])
        .succeeds()
        .says("0 places now")
        .says("stopped 1 of the last 3");
    repo.lessons(["backtest", "plain"]).exits(2).says("has no guard");
}

#[test]
fn a_backtest_in_a_shallow_clone_does_not_blame_its_oldest_commit() {
    let repo = guarded();
    repo.commit("a.py", AGAIN).commit("b.py", "pass\n");
    let clone = repo.clone_as("shallow", &["--depth", "2", "--no-single-branch"]);
    clone.init();

    clone
        .lessons(["backtest", "owner-scope"])
        .succeeds()
        .says("stopped 0 of the last 1 commit")
        .says("is shallow");
}

#[test]
fn a_backtest_counts_a_file_left_behind_unless_its_commit_said_why() {
    let repo = Sandbox::with_ledger();
    repo.write("docs.md", "1").commit("options.py", "1");
    repo.write("options.py", "2").commit_all("Forget the docs");
    repo.write("options.py", "3").commit_all("Tidy\n\nLessons-Ack: documented nothing new");
    let together = ["--when", "options.py", "--then", "docs.md"];
    repo.lessons([&["record", "--type", "rule", "--title", "Documented"][..], &together].concat())
        .succeeds();

    repo.lessons(["backtest", "documented"])
        .succeeds()
        .says("stopped 1 of")
        .says("Forget the docs");
}
