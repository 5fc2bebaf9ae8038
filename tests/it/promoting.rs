//! The key `proposed`, and `update --promote`.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const PROPOSED: &str = "proposed:\n  files: [cart.py]\n  check: {run: touch ran}";

fn with_imported(keys: &str) -> Sandbox {
    let repo = Sandbox::with_ledger();
    let guard = "forbid: [{regex: float}]\nseverity: warn";
    let lesson = format!("---\ntype: defect\ntitle: Round once\n{keys}\n{guard}\n---\n");
    repo.commit("cart.py", "total = 1\n").commit_to_ledger("lessons/imported/round.md", lesson);
    repo
}

fn shown(repo: &Sandbox) -> Value {
    repo.json(["show", "round"])["lesson"].take()
}

#[test]
fn what_is_proposed_binds_nobody_until_it_is_promoted() {
    let repo = with_imported(PROPOSED);
    repo.switch("work").commit("cart.py", "total = float(1)\n");
    repo.lessons(["gate", "--base", "main"]).succeeds();
    repo.lessons(["lint"]).succeeds().omits("proposed");
    insta::assert_snapshot!(repo.lessons(["show", "round"]).output());

    let promoted = repo.lessons(["update", "round", "--promote"]);

    promoted.succeeds().says("Promoted round").says("git lessons verify round");
    let lesson = shown(&repo);
    assert_eq!(lesson["path"], "lessons/round.md");
    assert_eq!(lesson["files"], json!(["cart.py"]));
    assert_eq!([&lesson["proposed"], &lesson["severity"]], [&Value::Null; 2]);
    repo.lessons(["gate", "--base", "main"]).exits(1).says("forbidden");
    repo.lessons(["verify", "round"]).exits(2).says("touch ran");
    assert!(!repo.dir.join("ran").exists());
    repo.lessons(["update", "round", "--promote"]).succeeds().says("Nothing changed");
    repo.lessons(["undo"]).succeeds();
    assert_eq!(shown(&repo)["path"], "lessons/imported/round.md");
}

#[test]
fn promoting_keeps_the_files_and_the_check_that_a_person_gave() {
    let repo = with_imported(&format!("files: [tax.py]\ncheck: make\n{PROPOSED}"));
    repo.lessons(["update", "round", "--promote"]).succeeds();
    let lesson = shown(&repo);
    assert_eq!(lesson["files"], json!(["cart.py", "tax.py"]));
    assert_eq!(lesson["check"]["run"], "make");
}

#[test]
fn proposed_files_that_are_gone_are_refused_and_can_be_replaced() {
    let repo = with_imported("proposed: {files: gone.py}");
    repo.lessons(["update", "round", "--promote"]).exits(2).says("--promote --files");
    assert_eq!(shown(&repo)["path"], "lessons/imported/round.md");

    repo.lessons(["update", "round", "--promote", "--files", "cart.py"]).succeeds().says("--run");
    assert_eq!(shown(&repo)["files"], json!(["cart.py"]));
}

#[test]
fn a_lesson_that_uses_the_key_for_something_else_keeps_it() {
    for value in [json!("2024-05-01"), json!(["ann", "bo"]), json!({"by": "ann", "files": 3})] {
        let repo = with_imported(&format!("proposed: {value}"));
        repo.lessons(["lint"]).succeeds().says("this `proposed` has no effect");
        repo.lessons(["update", "round", "--promote"]).succeeds();
        let lesson = shown(&repo);
        assert_eq!([&lesson["proposed"], &lesson["files"]], [&value, &Value::Null]);
    }
}

#[cfg(feature = "mcp")]
#[test]
fn an_agent_can_only_ask_for_a_promotion() {
    let repo = with_imported(PROPOSED);
    let reply = crate::mcp::call(&repo, "update", json!({"id": "round", "promote": true}));
    assert_eq!([&reply["changed"], &shown(&repo)["files"]], [&json!(false), &Value::Null]);
    repo.lessons(["confirm"]).says("asks to promote round").says("+files:");

    repo.lessons(["confirm", "round", "--yes"]).succeeds();

    let lesson = shown(&repo);
    assert_eq!(lesson["path"], "lessons/round.md");
    assert_eq!(lesson["check"]["run"], "touch ran");
}
