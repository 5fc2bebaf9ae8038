//! `lessons.finishProven`: an agent cannot stop while its change breaks a lesson.

use serde_json::{Value, json};

use super::{Session, assert_has, context, keys};
use crate::sandbox::Sandbox;

/// A proven lesson on `app.py`, whose check prints where the word "broken" is, and a tombstone.
pub fn finishing_proven() -> Sandbox {
    let repo = Sandbox::with_ledger();
    repo.commit("app.py", "good\n");
    let rule =
        ["--type=rule", "--id=whole", "--title=Keep it whole", "--fix=glue it", "--files=app.py"];
    repo.lessons([&["record"], &rule[..], &["--run=! grep -Hn broken app.py"]].concat()).succeeds();
    repo.lessons(["verify", "whole"]).succeeds();
    repo.lessons([
        "record",
        "--type=tombstone",
        "--id=gone",
        "--title=Gone",
        "--name=legacy_fetch",
    ])
    .succeeds();
    repo.git(["config", "lessons.finishProven", "true"]);
    repo
}

fn started(repo: &Sandbox) -> Session {
    repo.git(["config", "lessons.askAtStop", "false"]);
    let session = Session::claude(repo);
    session.send("session-start", json!({"source": "startup"}));
    session
}

#[test]
fn an_agent_is_sent_back_until_the_check_passes_and_that_pass_is_a_proof() {
    let repo = finishing_proven();
    let session = started(&repo);
    assert_eq!(session.stop(), Value::Null);
    repo.write("app.py", "broken\n").write("new.py", "legacy_fetch()\n");
    let status = repo.git(["status", "--porcelain"]);

    let refused = session.stop();

    assert_eq!(keys(&refused), ["hookSpecificOutput", "systemMessage"]);
    for part in ["round 1 of 3", "Keep it whole: glue it", "| app.py:1:broken", "new.py:1 [gone]"] {
        assert!(context(&refused).contains(part), "no {part:?} in {refused}");
    }
    assert_eq!(repo.git(["status", "--porcelain"]), status);

    repo.write("app.py", "mended\n").write("new.py", "fetch()\n");
    assert_eq!(session.send("stop", json!({"stop_hook_active": true})), Value::Null);
    assert_eq!(repo.state_of("whole"), "proven");
}

#[test]
fn after_three_rounds_it_stops_and_the_person_is_told() {
    let repo = finishing_proven();
    started(&repo);
    let codex = Session::of(&repo, json!({"session_id": "s", "turn_id": "t"}));
    repo.commit("app.py", "broken\n");
    for round in 1..=3 {
        let reason = &codex.stop()["reason"];
        assert_has(reason, &format!("round {round} of 3"));
        assert_eq!(codex.prompt(reason.as_str().unwrap()), Value::Null);
    }

    let last = codex.stop();

    assert_eq!(keys(&last), ["systemMessage"]);
    assert_has(&last["systemMessage"], "still breaks whole");
    codex.prompt("why did that fail?");
    assert_eq!(codex.stop(), Value::Null);
    repo.write("app.py", "broken again\n");
    assert_has(&codex.stop()["reason"], "round 1 of 3");
}

#[test]
fn what_was_there_before_or_was_done_by_others_is_not_held_against_it() {
    let repo = finishing_proven();
    let teammate = repo.add_remote().clone_as("teammate", &[]);
    repo.switch("theirs").commit("old.py", "legacy_fetch()\n").switch("main");
    repo.write("draft.py", "legacy_fetch()\n");
    let session = started(&repo);
    repo.write("mine.py", "x = 1\n");
    assert_eq!(session.stop(), Value::Null);

    teammate.commit("app.py", "broken\n").git(["push", "-q"]);
    repo.git(["pull", "-q", "--ff-only"]);
    assert_eq!(session.stop(), Value::Null);

    repo.switch("theirs");
    assert_eq!(session.stop(), Value::Null);
    repo.write("mine.py", "legacy_fetch()\n");
    assert!(context(&session.stop()).contains("mine.py:1 [gone]"));
}

#[test]
fn a_check_runs_in_the_work_tree_that_the_agent_changed() {
    let repo = finishing_proven();
    let beside = repo.beside("beside");
    repo.git(["worktree", "add", "-q", "-b", "beside", beside.path()]);
    repo.lessons(["update", "whole", "--run=pwd; ! grep -q broken app.py"]).succeeds();
    repo.lessons(["verify", "whole"]).succeeds();
    let session = started(&repo);
    beside.write("untracked.txt", "");

    session.edit(beside.dir.join("app.py").to_str().unwrap(), "good", "broken");

    let refused = session.stop();
    assert!(context(&refused).contains(&format!("| {}", beside.path())), "{refused}");
}

#[test]
fn a_check_that_is_not_trusted_or_does_not_fit_is_reported_as_not_run() {
    let repo = finishing_proven();
    let session = started(&repo);
    repo.write("app.py", "broken\n");
    repo.git(["config", "lessons.pushBudget", "0"]);
    let late = session.stop();
    assert_eq!(keys(&late), ["systemMessage"]);
    assert_has(&late["systemMessage"], "whole is not proven: it was not run: it takes");

    repo.git(["config", "--unset", "lessons.pushBudget"]);
    let lesson =
        repo.git(["show", "lessons:lessons/whole.md"]).replace("! grep", "touch ran; ! grep");
    repo.commit_to_ledger("lessons/whole.md", lesson);
    let untrusted = session.stop();
    assert_eq!(keys(&untrusted), ["systemMessage"]);
    assert_has(&untrusted["systemMessage"], "nobody has confirmed that command");
    assert!(!repo.dir.join("ran").exists());
}

#[test]
fn nothing_is_refused_without_the_setting_or_for_a_fault_of_the_hooks_own() {
    let repo = finishing_proven();
    let session = started(&repo);
    repo.write("app.py", "broken\n");
    assert_eq!(keys(&Session::of(&repo, json!({})).stop()), ["systemMessage"]);

    repo.git(["config", "lessons.pushBudget", "soon"]);
    assert_eq!(keys(&session.stop()), ["systemMessage"]);
    assert_eq!(session.stop(), Value::Null);

    repo.git(["config", "--unset", "lessons.pushBudget"]);
    repo.git(["config", "--unset", "lessons.finishProven"]);
    assert_eq!(session.stop(), Value::Null);
}
