//! `doctor`: each finding appears when it should, and its fix clears it.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const HOOK: &str = ".git/hooks/pre-push";

fn findings(repo: &Sandbox, check: &str) -> Vec<Value> {
    let all = repo.json(["doctor"])["findings"].as_array().unwrap().clone();
    assert!(all.iter().all(|finding| finding["fix"].is_string()));
    all.into_iter().filter(|finding| finding["check"] == check).collect()
}

fn record(repo: &Sandbox, id: &str, title: &str) {
    repo.lessons(["record", "--type", "rule", "--id", id, "--title", title]).succeeds();
}

#[test]
fn a_fresh_set_up_is_healthy_once_it_is_published() {
    let repo = Sandbox::new();
    repo.add_remote();
    repo.lessons(["doctor"]).exits(1).says("git lessons init");
    repo.lessons(["init"]).succeeds();
    repo.lessons(["doctor"])
        .succeeds()
        .says("refused a trial push")
        .says("lessons that origin lacks");

    repo.lessons(["sync"]).succeeds();

    let refs = repo.git(["for-each-ref"]);
    assert_eq!(repo.json(["doctor"])["findings"], json!([]));
    assert_eq!(repo.git(["for-each-ref"]), refs);
}

#[test]
fn a_hook_that_git_will_not_run_is_a_problem_that_init_mends() {
    let repo = Sandbox::with_ledger();
    repo.run("chmod", ["-x", HOOK]).succeeds();
    repo.lessons(["doctor"]).exits(1).says("no push is checked");
    repo.init().lessons(["doctor"]).succeeds();

    repo.git(["config", "core.hooksPath", "elsewhere"]);
    repo.lessons(["doctor"]).exits(1).says("no push is checked");
    repo.init().lessons(["doctor"]).succeeds();
}

#[test]
fn the_rest_of_a_teams_hook_runs_only_when_asked() {
    let repo = Sandbox::new();
    repo.write_script(HOOK, "touch ran")
        .init()
        .lessons(["doctor"])
        .succeeds()
        .says("refused a trial push");
    repo.write(HOOK, repo.read(HOOK).replacen('\n', "\ntouch ran\n", 1))
        .lessons(["doctor"])
        .succeeds()
        .says("was not tried");
    assert!(!repo.dir.join("ran").exists());

    repo.lessons(["doctor", "--run-hook"]).succeeds().says("refused a trial push");
    assert!(repo.dir.join("ran").exists());
}

#[test]
fn each_way_in_which_a_hook_loses_the_gate_is_told_apart() {
    let repo = Sandbox::with_ledger();
    let gate = "git-lessons hook pre-push \"$@\"";
    for (script, cause) in [
        (format!("exit 0\n{gate}"), "without an answer from the gate"),
        (format!("cat >/dev/null\n{gate}"), "without git's list of refs"),
        (format!("{gate}\ntrue"), "ignores the gate's refusal"),
    ] {
        repo.write_script(HOOK, &script).lessons(["doctor", "--run-hook"]).exits(1).says(cause);
    }
}

#[test]
fn proofs_that_are_not_published_or_not_fetched_are_found() {
    let repo = Sandbox::new();
    let remote = repo.add_remote();
    repo.init().commit("a.py", "good").govern("a", "a.py").lessons(["sync"]).succeeds();
    let clone = remote.clone_as("clone", &[]);
    clone.lessons(["doctor"]).exits(1).says("does not bring proofs");
    clone.init().lessons(["sync"]).succeeds();

    repo.lessons(["verify", "a"]).succeeds();
    repo.lessons(["doctor"]).says("this clone has proofs that origin lacks");
    repo.lessons(["sync"]).succeeds();

    clone.lessons(["doctor"]).says("origin has proofs that this clone has not fetched");
    clone.lessons(["doctor", "--offline"]).says("as of the last fetch");
    clone.git(["fetch", "-q"]);
    assert!(findings(&clone, "sharing").is_empty());

    std::fs::remove_dir_all(&remote.dir).unwrap();
    clone.lessons(["doctor"]).says("--offline").omits("are the same");
}

#[test]
fn stale_duplicated_and_untriggered_lessons_are_named() {
    let repo = Sandbox::with_lesson("owner", "a.py");
    repo.commit("a.py", "changed");
    record(&repo, "one", "Retries back off with jitter");
    record(&repo, "two", "Retries must back off with jitter");
    repo.lessons(["update", "one", "--trigger", "add a retry"]).succeeds();

    assert_eq!(findings(&repo, "drift")[0]["lessons"], json!(["owner"]));
    assert_eq!(findings(&repo, "duplicates")[0]["lessons"], json!(["one", "two"]));
    assert_eq!(findings(&repo, "triggers")[0]["lessons"], json!(["owner", "two"]));

    repo.lessons(["retire", "two", "--by", "one"]).succeeds();
    assert!(findings(&repo, "duplicates").is_empty());
}

#[test]
fn a_pending_lesson_is_named_only_once_its_proof_is_old() {
    let repo = Sandbox::with_ledger();
    repo.switch("fix")
        .commit("a.py", "good")
        .govern("a", "a.py")
        .lessons(["verify", "a"])
        .succeeds();
    assert!(findings(repo.switch("main"), "pending").is_empty());

    let notes = repo.git(["notes", "--ref=lessons", "list"]);
    let snapshot = notes.split_whitespace().nth(1).unwrap();
    let mut run: Value =
        serde_json::from_str(&repo.git(["notes", "--ref=lessons", "show", snapshot])).unwrap();
    run["time"] = "2020-01-01T00:00:00Z".into();
    repo.git(["notes", "--ref=lessons", "add", "-f", "-m", &run.to_string(), snapshot]);

    assert_eq!(findings(&repo, "pending")[0]["lessons"], json!(["a"]));
}

#[test]
fn an_agent_that_is_wired_in_the_repository_and_at_home_is_a_problem() {
    let repo = Sandbox::with_ledger();
    repo.write("CLAUDE.md", "")
        .lessons(["doctor"])
        .succeeds()
        .says("git lessons init --agent claude");
    repo.lessons(["init", "--agent", "claude"]).succeeds();
    assert!(findings(&repo, "agents").is_empty());

    repo.write(repo.home().join(".claude/settings.json"), repo.read(".claude/settings.json"));
    repo.lessons(["doctor"]).exits(1).says("Claude Code is wired more than once");

    repo.lessons(["init", "--uninstall", "--agent", "claude"]).succeeds();
    repo.lessons(["doctor"]).succeeds();
}
