//! The guards `together` and `acknowledge`, and the trailer that answers them.

use serde_json::{Value, json};

use crate::forbid::record;
use crate::sandbox::Sandbox;

const OPTIONS: &str = "class Options:\n    a = 1\n\ndef helper():\n    pass\n";

fn options() -> Sandbox {
    let repo = Sandbox::with_ledger();
    repo.write("docs/options.md", "a\n").write("CHANGES.md", "").commit("app/options.py", OPTIONS);
    let flags = ["--when", "app/options.py#Options", "--then", "docs/options.md,CHANGES.md"];
    record(&repo, "").lessons([&["update", "rule"], &flags[..]].concat()).succeeds();
    repo
}

fn gate(repo: &Sandbox) -> Value {
    repo.json(["gate", "--base", "main"])
}

fn say(repo: &Sandbox, message: &str) {
    repo.git(["commit", "-q", "--allow-empty", "-m", message]);
}

#[test]
fn a_change_to_when_needs_a_change_to_each_of_then() {
    let repo = options();
    repo.switch("feature").commit("app/options.py", OPTIONS.replace("pass", "return"));
    assert_eq!(gate(&repo)["findings"], json!([]));

    repo.commit("app/options.py", OPTIONS.replace('1', "2")).commit("docs/options.md", "b\n");
    let finding = &gate(&repo)["findings"][0];
    assert_eq!([&finding["kind"], &finding["message"]], ["together", "CHANGES.md must change too"]);
    assert_eq!(finding["changed"], json!(["app/options.py#Options"]));
    repo.lessons(["gate", "--base", "main"]).exits(1).says("`Lessons-Ack: rule REASON`");
    repo.lessons(["gate", "--base", "main", "--format", "github"])
        .says("file=app/options.py,line=2");

    repo.commit("CHANGES.md", "a is 2\n").lessons(["gate", "--base", "main"]).succeeds();
}

#[test]
fn only_a_trailer_of_this_change_with_the_lesson_and_a_reason_answers_it() {
    let repo = Sandbox::with_ledger();
    repo.write("api/notes.md", "").commit("api/v1.json", "1");
    record(&repo, "files: [api]\nacknowledge: true\nallow: ['*.md']");
    say(&repo, "Earlier\n\nLessons-Ack: rule an earlier change");
    repo.switch("feature").commit("api/notes.md", "exempt");
    assert_eq!(gate(&repo)["findings"], json!([]));

    repo.commit("api/v1.json", "2");
    say(&repo, "Other\n\nLessons-Ack: other a reason\nLessons-Ack: rule");
    repo.lessons(["gate", "--base", "main"])
        .exits(1)
        .says("unacknowledged")
        .says("gives no reason");

    say(&repo, "Say why\n\nlessons-ack: Rule: no client reads\n  that field\nSigned-off-by: Dev");
    let verdict = gate(&repo);
    assert_eq!(verdict["findings"], json!([]));
    assert_eq!(verdict["acknowledged"][0]["message"], "no client reads that field");
    repo.lessons(["gate", "--base", "main"]).succeeds().says("no client reads that field");
}

#[test]
fn a_trailer_outlasts_a_squash() {
    let repo = options();
    repo.switch("feature").commit("app/options.py", OPTIONS.replace('1', "2"));
    say(&repo, "Say why\n\nLessons-Ack: rule it is internal");
    repo.commit("other.py", "").switch("main").git(["merge", "-q", "--squash", "feature"]);
    repo.git(["commit", "-q", "--no-edit"]);

    repo.lessons(["gate", "--base", "main~"]).succeeds().says("it is internal");
}

#[test]
fn a_push_is_refused_until_it_says_why_and_a_merge_need_not_say_it_again() {
    let repo = Sandbox::new();
    repo.add_remote();
    repo.init().commit("api.txt", "1\n2\n3\n4\n5\n").git(["push", "-q", "origin", "main"]);
    record(&repo, "files: [api.txt]\nacknowledge: true");
    for (branch, text) in [("feature", "one\n2\n3\n4\n5\n"), ("main", "1\n2\n3\n4\nfive\n")] {
        repo.switch(branch).commit("api.txt", text);
        repo.run("git", ["push", "origin", branch]).exits(1).says("must say that it is meant");
        say(&repo, "Say why\n\nLessons-Ack: rule in words");
        repo.git(["push", "-q", "origin", branch]);
    }

    repo.switch("feature").git(["merge", "-q", "--no-edit", "main"]);
    repo.git(["push", "-q", "origin", "feature"]);
}

#[test]
fn an_obligation_can_only_warn_and_a_pattern_that_watches_nothing_is_named() {
    let repo = options();
    repo.lessons(["update", "rule", "--severity", "warn"]).succeeds();
    repo.switch("feature").commit("app/options.py", "");
    repo.lessons(["gate", "--base", "main"])
        .succeeds()
        .says("warning: docs/options.md, CHANGES.md must");

    let typo = repo.lessons(["update", "rule", "--when", "app/optoins.py", "--then", "CHANGES.md"]);
    typo.succeeds().says("`app/optoins.py` matches no file");
}
