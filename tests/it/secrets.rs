//! Secrets and invisible characters are named, and never published.

use serde_json::{Value, json};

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

/// The examples in a file of `tests/fixtures/secrets`.
fn examples(list: &str) -> Vec<String> {
    let lines = list.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| line.replace('⏎', "\n")).collect()
}

/// Each everyday form with a password of its own, and that password.
fn everyday_forms() -> Vec<(String, String)> {
    let forms = examples(include_str!("../fixtures/secrets/forms.txt")).into_iter();
    let filled = |(form, number): (String, u32)| {
        let password = format!("Maple{number}q");
        (form.replace("{}", &password), password)
    };
    forms.zip(7000..).map(filled).collect()
}

fn harmless_texts() -> Vec<String> {
    examples(include_str!("../fixtures/secrets/harmless.txt"))
}

/// The texts in which `lint` finds a secret, when each is the `fix` of a lesson.
fn refused(texts: &[String]) -> Vec<String> {
    let repo = Sandbox::with_ledger();
    repo.on_ledger(|files| {
        for (at, text) in texts.iter().enumerate() {
            let lesson = format!("---\ntype: rule\ntitle: t\nfix: {}\n---\n", json!(text));
            files.write(format!("lessons/n{at}.md"), lesson);
        }
        files.commit_all("Add lessons");
    });
    let report = repo.lessons(["lint", "--json"]).json();
    let secrets = report["findings"].as_array().unwrap().iter().filter(|it| it["kind"] == "secret");
    let ids: Vec<&Value> = secrets.map(|finding| &finding["lesson"]).collect();
    let texts = texts.iter().enumerate().filter(|(at, _)| ids.contains(&&json!(format!("n{at}"))));
    texts.map(|(_, text)| text.clone()).collect()
}

#[test]
fn a_lesson_with_a_password_in_any_everyday_form_is_refused() {
    let mut texts: Vec<String> = everyday_forms().into_iter().map(|(text, _)| text).collect();
    let refused = refused(&texts);
    texts.retain(|text| !refused.contains(text));
    assert_eq!(texts, [""; 0]);
}

#[test]
fn placeholders_references_and_code_are_no_secrets() {
    assert_eq!(refused(&harmless_texts()), [""; 0]);
}

#[test]
fn no_everyday_form_reaches_the_journal_from_the_arguments_of_a_command() {
    let repo = Sandbox::with_ledger();
    let forms = everyday_forms();
    // Few enough that no command line is cut short.
    for some in forms.chunks(20) {
        let lines = some.iter().map(|(text, _)| format!("{text}\n"));
        repo.lessons(["run", "--", "false", &lines.collect::<String>()]).exits(1);
    }

    let recalled = repo.lessons(["recall", "--json", "--limit", "99"]).says("mysqldump").output();
    let kept = forms.iter().filter(|(_, password)| recalled.contains(password));
    assert_eq!(kept.map(|(text, _)| text).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_ledger_that_was_published_with_a_weaker_filter_can_be_linted_rearranged_and_moved() {
    let Team { ann, .. } = Team::new();
    ann.advise("db", "run mysql -pMaple7000q").advise("gone", "run sshpass -p Maple7001q ssh");
    ann.update("gone", "--fix", "use a key").git([
        "push",
        "-q",
        "--no-verify",
        "origin",
        "lessons",
    ]);
    ann.sync();
    ann.lessons(["lint"]).succeeds().says("it is published");
    ann.on_ledger(|files| {
        files.write("lessons/data/db.md", files.read("lessons/db.md")).git([
            "rm",
            "-q",
            "lessons/db.md",
        ]);
        files.commit_all("Move a lesson");
    });
    ann.sync();
    let tip = ann.tip("lessons");

    ann.git(["push", "-q", "--no-verify", "origin", ":lessons"]);
    ann.lessons(["sync", "--restore"]).succeeds();

    assert_eq!(ann.tip("origin/lessons"), tip);
    ann.advise("new", "run mysql -pMaple7002q").lessons(["sync"]).exits(2).says("lessons/new.md");
}
