//! Secrets and invisible characters are named, and never published.

use crate::sandbox::Sandbox;
use crate::team::{Team, token};

#[test]
fn record_and_lint_name_a_secret_and_an_invisible_character_without_repeating_the_secret() {
    let repo = Sandbox::with_ledger();
    let record = |id, fix: &str| {
        repo.lessons(["record", "--type", "rule", "--id", id, "--title", id, "--fix", fix])
    };

    record("leak", &format!("use {}", token())).says("github token").omits(&token());
    record("hidden", "safe\u{202e}text").says("U+202E");

    repo.lessons(["lint"]).exits(1).says("lessons/leak.md:4").says("U+202E").omits(&token());
}

#[test]
fn a_secret_holds_the_lessons_back_and_once_removed_leaves_no_trace_on_the_remote() {
    let Team { ann, bob, remote } = Team::new();
    ann.advise("leak", &format!("use {}", token())).advise("fine", "x");
    ann.lessons(["sync"]).exits(2).says("lessons/leak.md:4").omits(&token());
    ann.commit("app.py", "x").run("git", ["push"]).succeeds().says("not published");
    bob.advise("his", "x").sync();

    ann.update("leak", "--fix", "use the vault").sync();

    assert!(!remote.whole_history().contains(&token()));
    assert!(["leak", "fine", "his"].iter().all(|id| remote.knows(id)));
}

#[test]
fn a_secret_in_a_commit_message_or_in_another_file_is_not_published() {
    let Team { ann, remote, .. } = Team::new();
    ann.on_ledger(|files| {
        files.write("CODEOWNERS", "* @team\n").commit_all(&format!("Pushed with {}", token()));
    });
    ann.sync();
    ann.commit_to_ledger("notes.txt", token()).lessons(["sync"]).exits(2).says("notes.txt:1");

    assert_eq!(remote.git(["show", "lessons:CODEOWNERS"]), "* @team");
    assert!(!remote.whole_history().contains(&token()));
}

#[test]
fn the_hook_stops_a_plain_push_of_the_ledger_that_would_publish_one() {
    let Team { ann, remote, .. } = Team::new();
    ann.advise("leak", &token()).update("leak", "--fix", "gone");

    ann.run("git", ["push", "--all"]).exits(1).says("git lessons sync");

    assert!(!remote.whole_history().contains(&token()));
}

#[test]
fn a_marked_line_or_one_that_the_remote_already_has_holds_nothing_back() {
    let Team { ann, bob, .. } = Team::new();
    ann.advise("example", &format!("such as {} (not-a-secret)", token())).sync();
    ann.advise("old-leak", &token()).git(["push", "-q", "--no-verify", "origin", "lessons"]);

    bob.advise("his", "x").sync().omits("warning");
    bob.update("old-leak", "--title", "Rotate it").sync().says("Published to origin: old-leak");
}
