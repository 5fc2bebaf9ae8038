//! Running checks, publishing their runs, and what they may see and say.

use super::{ORDERS, Team};
use crate::hub::{READER, WRITER, basic};

#[test]
fn checks_run_only_when_asked_and_a_pull_request_publishes_nothing() {
    let team = Team::new();
    let proofs = team.change("2").proofs();
    team.pull_request("feature", "main").run().log.exits(1);

    team.pull_request("feature", "main").with("run", "true").run().log.succeeds();

    assert_eq!(team.proofs(), proofs);
}

#[test]
fn a_gutted_test_fails_in_a_checkout_without_history() {
    let team = Team::new();
    team.dev.commit("total.txt", "wrong\n").write("total.txt", "right\n");
    team.dev.commit("tests/total.sh", "grep -q right total.txt\n");
    team.dev
        .lessons(["record", "--from-commit", "HEAD", "--yes", "--run", "sh tests/total.sh"])
        .succeeds();
    team.upload("main");
    team.sync();
    team.dev.switch("feature").commit("tests/total.sh", "true\n");

    let job = team.pull_request("feature", "main").with("run", "true").run();

    job.log.exits(1).says("does not catch the bug");
}

#[test]
fn a_push_publishes_its_runs() {
    let team = Team::new();
    team.dev.commit(ORDERS, "changed\n");

    team.push("main").with("run", "True").run().log.succeeds().says("Published the runs");

    team.sync();
    assert_eq!(team.dev.state_of("owner-scope"), "proven");
}

#[test]
fn a_push_with_a_read_only_token_passes_and_says_what_it_could_not_do() {
    let team = Team { token: READER, ..Team::new() };
    team.dev.commit(ORDERS, "changed\n");

    let job = team.push("main").with("run", "true").run();

    job.log.succeeds().says("::warning title=git lessons::the runs were not published");
}

#[test]
fn a_new_lesson_that_passes_on_a_side_branch_binds_nobody_else() {
    let team = Team { default_branch: "develop", ..Team::new() };
    team.upload("main:develop");
    team.dev.switch("feature").commit("app/cart.py", "good\n").govern("cart", "app/cart.py");
    team.sync();

    team.push("feature").with("run", "true").run().log.succeeds();

    team.sync();
    assert_eq!(team.dev.switch("main").state_of("cart"), "pending");
}

#[test]
fn runs_that_an_earlier_job_left_in_the_workspace_neither_count_nor_spread() {
    let team = Team::new();
    let proofs = team.proofs();
    team.change("2").dev.lessons(["reverify"]).succeeds();
    let runner = team.push("feature");
    runner.workspace.git(["fetch", "-q", &team.dev.url(), "refs/notes/lessons:refs/notes/lessons"]);

    runner.run().log.exits(1);

    assert_eq!(team.proofs(), proofs);
}

#[test]
fn run_all_catches_a_proof_that_does_not_hold() {
    let team = Team::new();
    team.set_check("test -n \"$ON_MY_MACHINE\"");
    team.change("2").dev.with_env("ON_MY_MACHINE", "1").lessons(["reverify"]).succeeds();
    team.sync();

    team.pull_request("feature", "main").with("run", "true").run().log.succeeds();
    team.pull_request("feature", "main")
        .with("run-all", "true")
        .run()
        .log
        .exits(1)
        .says("(failing)");
}

#[test]
fn a_check_that_gives_no_result_is_an_error_in_the_comment_too() {
    let team = Team::new();
    team.set_check("no-such-test-runner");

    let job = team.change("2").pull_request("feature", "main").with("run", "true").run();

    job.log.exits(2).says("exit 127");
    assert_eq!(job.outputs["result"], "error");
    assert!(team.hub.comments()[0].contains("could not be checked"));
}

#[test]
fn a_check_finds_no_token_in_its_environment_or_in_gits_config() {
    let team = Team::new();
    let seen = team.dev.beside("seen");
    team.set_check(&format!(
        "{{ env; git config --list; cat \"$RUNNER_TEMP\"/*.config; }} >'{}'",
        seen.path()
    ));
    let runner = team.change("2").pull_request("feature", "main").env("GH_TOKEN", WRITER);
    // Before version 6, actions/checkout kept it in the repository's own config.
    let (workspace, key) =
        (runner.workspace.clone(), format!("http.{}/.extraheader", team.hub.url));
    workspace.git(["config", &key, &format!("AUTHORIZATION: {}", basic(WRITER))]);
    let config = workspace.git(["config", "--list"]);

    runner.with("run", "true").run().log.succeeds().omits(WRITER).omits(&basic(WRITER));

    let seen = team.dev.read(&seen.dir);
    assert!(seen.contains("remote.origin.url") && seen.contains("GITHUB_SHA="), "{seen}");
    for secret in [WRITER, &basic(WRITER), "GITHUB_OUTPUT", "GITHUB_PATH"] {
        assert!(!seen.contains(secret), "{secret} in:\n{seen}");
    }
    assert_eq!(workspace.git(["config", "--list"]), config);
}

#[test]
fn no_text_of_a_lesson_a_check_or_a_branch_becomes_a_command_or_markup() {
    let team = Team::new();
    let title = "<img src=x> @acme/all [go](https://a.example) ##[group]x";
    team.dev.lessons(["update", "owner-scope", "--title", title]).succeeds();
    let prints = "echo '::notice::printed'; echo 'a ##[group]b'";
    team.set_check(&format!("{prints}; ! grep -q changed {ORDERS}; exit\n::notice::in the check"));
    let branch = "$(touch${IFS}made)";
    team.dev.switch(branch).commit(ORDERS, "changed\n");
    let runner = team.pull_request(branch, "main").with("run", "true");
    let workspace = runner.workspace.clone();

    let job = runner.run();

    job.log.exits(1).says("printed");
    let [annotation] = job.commands()[..] else { panic!("{}", job.log.output()) };
    assert!(annotation.starts_with("::error file=app/orders.py,"));
    for live in [" <img", "@acme", "[go]", "https://"] {
        assert!(!job.summary.contains(live), "{}", job.summary);
    }
    assert_eq!(workspace.git(["status", "--porcelain"]), "");
}

#[test]
fn an_input_that_makes_no_sense_is_named_and_stays_text() {
    let team = Team::new();
    for input in ["run", "comment", "install"] {
        let job = team.push("main").with(input, "yes\n::notice::$(echo x)").run();
        job.log.exits(2).says(input);
        assert!(job.commands().iter().all(|line| line.starts_with("::error title=git lessons::")));
    }
}

#[test]
fn a_fix_that_came_by_a_squash_cannot_be_taken_out() {
    let team = Team::new();
    team.dev.commit("tax.py", "broken\n1\n2\n3\n4\n").switch("fix");
    team.dev.commit("tax.py", "mended\n1\n2\n3\n4\n").govern("tax", "tax.py");
    team.dev.lessons(["verify", "tax"]).succeeds();
    team.dev.switch("main").commit("tax.py", "broken\n1\n2\n3\nfour\n");
    team.dev.git(["merge", "-q", "--squash", "fix"]);
    team.dev.commit_all("Squashed").git(["branch", "-qD", "fix"]);
    team.upload("main");
    team.sync();
    team.dev.switch("undo").commit("tax.py", "broken\n1\n2\n3\nfour\n");

    team.pull_request("undo", "main").run().log.exits(1).says("stale");
    team.pull_request("undo", "main").with("run", "true").run().log.exits(1).says("failing");
}
