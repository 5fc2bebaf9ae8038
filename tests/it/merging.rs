//! What two people's changes to the ledger come to.

use serde_json::json;

use crate::sandbox::Sandbox;
use crate::team::Team;

#[test]
fn changes_to_different_keys_of_one_lesson_both_stand() {
    let Team { ann, bob, .. } = Team::new();
    ann.update("shared", "--fix", "new").update("shared", "--tags", "a").sync();
    bob.update("shared", "--title", "Better").update("shared", "--tags", "b");

    bob.sync().omits("warning");
    ann.sync();

    let lesson = ann.lesson("shared");
    assert_eq!((&lesson["title"], &lesson["fix"]), (&json!("Better"), &json!("new")));
    assert_eq!(lesson["tags"], json!(["a", "b"]));
}

#[test]
fn of_two_changes_to_one_value_the_remotes_stands_and_the_other_stays_in_history() {
    let Team { ann, bob, remote } = Team::new();
    ann.update("shared", "--fix", "hers").sync();
    bob.update("shared", "--fix", "his");

    bob.sync().says("`fix`").says("theirs: \"hers\"").says("yours:  \"his\"");

    assert_eq!(bob.lesson("shared")["fix"], "hers");
    assert!(remote.whole_history().contains("+fix: his"));
}

#[test]
fn a_read_merges_in_memory_and_a_write_commits_that_merge_first() {
    let Team { ann, bob, .. } = Team::new();
    ann.advise("hers", "x").sync();
    bob.advise("his", "x").git(["fetch", "-q"]);
    let stored = || (bob.git(["for-each-ref"]), bob.git(["count-objects"]));
    let before = stored();

    assert!(bob.knows("hers") && bob.knows("his"));
    assert_eq!(stored(), before);

    bob.advise("later", "x");
    assert_eq!(bob.tip("lessons~1^2"), bob.tip("origin/lessons"));
    bob.lessons(["undo"]).succeeds();
    assert!(bob.knows("hers") && bob.knows("his") && !bob.knows("later"));
}

#[test]
fn a_write_that_settles_a_clash_says_so() {
    let Team { ann, bob, .. } = Team::new();
    ann.update("shared", "--fix", "hers").sync();
    bob.update("shared", "--fix", "his").git(["fetch", "-q"]);

    bob.lessons(["update", "shared", "--title", "New"]).succeeds().says("yours:  \"his\"");
}

#[test]
fn the_code_branchs_attributes_have_no_say() {
    for attribute in ["merge=union", "-merge"] {
        let Team { ann, bob, .. } = Team::new();
        let body = |first, last| format!("{first}\n\nsame\n\n{last}");
        ann.update("shared", "--body", &body("a", "z")).sync();
        bob.commit(".gitattributes", format!("*.md {attribute}\n")).sync();
        ann.update("shared", "--body", &body("a", "hers")).sync();

        bob.update("shared", "--body", &body("A", "his")).sync().says("yours:  his");

        assert_eq!(bob.lesson("shared")["body"], body("A", "hers"), "{attribute}");
    }
}

#[test]
fn two_new_lessons_with_one_id_both_survive_and_links_follow_the_renamed_one() {
    let Team { ann, bob, .. } = Team::new();
    ann.advise("retry", "hers").advise("retry-2", "taken").advise("same", "x").sync();
    bob.advise("Retry", "his").advise("same", "x");
    bob.lessons(["retire", "shared", "--by", "Retry"]).succeeds();

    bob.sync().says("yours is now Retry-3");

    assert_eq!(bob.lesson("retry")["fix"], "hers");
    assert_eq!(bob.lesson("retry-3")["fix"], "his");
    assert_eq!(bob.lesson("shared")["retired"]["by"], "Retry-3");
    assert!(!bob.knows("same-2"));
}

#[test]
fn an_edit_beats_a_deletion_on_either_side() {
    for deleter_is_first in [true, false] {
        let Team { ann, bob, .. } = Team::new();
        ann.on_ledger(|files| {
            files.git(["rm", "-q", "lessons/shared.md"]);
            files.commit_all("Delete it");
        });
        bob.update("shared", "--fix", "kept");
        let (first, second) = if deleter_is_first { (&ann, &bob) } else { (&bob, &ann) };

        first.sync();
        second.sync().says("so it stays");

        assert_eq!(second.lesson("shared")["fix"], "kept");
    }
}

#[test]
fn an_edit_follows_a_lesson_into_another_area() {
    let Team { ann, bob, .. } = Team::new();
    ann.on_ledger(|files| {
        files.write("lessons/web/shared.md", files.read("lessons/shared.md"));
        files.git(["rm", "-q", "lessons/shared.md"]);
        files.commit_all("Move it");
    });
    ann.sync();

    bob.update("shared", "--fix", "new").sync().omits("warning");

    assert_eq!(bob.git(["ls-tree", "-r", "--name-only", "lessons:lessons"]), "web/shared.md");
    assert_eq!(bob.lesson("shared")["fix"], "new");
}

#[test]
fn a_file_that_does_not_parse_stops_no_merge() {
    let Team { ann, bob, .. } = Team::new();
    ann.commit_to_ledger("lessons/shared.md", "---\ntitle: [\n").sync();

    bob.update("shared", "--fix", "his").advise("other", "x").sync().says("both sides changed it");

    ann.sync();
    assert!(ann.knows("other"));
}

#[test]
fn ledgers_that_were_started_apart_merge() {
    let ann = Sandbox::new();
    let bob = ann.add_remote().clone_as("bob", &[]);
    ann.init().advise("hers", "x");
    bob.with_env("GIT_AUTHOR_NAME", "Bob").init().advise("his", "x");

    ann.sync();
    bob.sync().omits("warning");
    ann.sync();

    assert!(ann.knows("his") && bob.knows("hers"));
    assert_eq!(ann.git(["rev-list", "--max-parents=0", "--count", "lessons"]), "2");
}

/// `undo` tells whose a change is by its author.
fn two_people() -> (Sandbox, Sandbox) {
    let Team { ann, bob, .. } = Team::new();
    (ann, bob.with_env("GIT_AUTHOR_EMAIL", "bob@example.com"))
}

#[test]
fn undo_after_a_merge_takes_back_our_change_and_keeps_theirs() {
    let (ann, bob) = two_people();
    ann.update("shared", "--symptom", "hers").sync();
    bob.update("shared", "--fix", "his").sync();

    bob.lessons(["undo"]).succeeds().says("Update shared: fix");

    let lesson = bob.lesson("shared");
    assert_eq!([&lesson["fix"], &lesson["symptom"]], ["old", "hers"]);
}

#[test]
fn undo_follows_a_lesson_that_a_merge_numbered_and_leaves_its_namesake() {
    let (ann, bob) = two_people();
    ann.advise("retry", "hers").sync();
    bob.advise("retry", "his").update("retry", "--tags", "net").sync();

    bob.lessons(["undo"]).succeeds();
    assert!(bob.lesson("retry-2")["tags"].is_null());
    bob.lessons(["undo"]).succeeds();

    assert!(!bob.knows("retry-2"));
    assert_eq!(bob.lesson("retry")["fix"], "hers");
}

#[test]
fn undo_refuses_where_a_merge_gave_the_value_to_someone_else() {
    let (ann, bob) = two_people();
    ann.update("shared", "--fix", "hers").sync();
    bob.update("shared", "--fix", "his").sync();

    bob.lessons(["undo"]).exits(2).says("has changed since");
    assert_eq!(bob.lesson("shared")["fix"], "hers");
}
