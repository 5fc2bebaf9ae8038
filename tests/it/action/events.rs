//! Which change each event stands for.

use serde_json::json;

use super::{NO_COMMIT, ORDERS, Team};
use crate::sandbox::needs;

#[test]
fn a_pull_request_that_changes_governed_code_is_stopped_on_the_line() {
    let team = Team::new();
    let job = team.change("2").pull_request("feature", "main").run();

    job.log.exits(1);
    let [annotation] = job.commands()[..] else { panic!("{}", job.log.output()) };
    assert!(
        annotation.starts_with("::error file=app/orders.py,line=2,title=owner-scope (stale)::")
    );
    job.sums_up("this change has 1 blocking finding").sums_up("Keep owner-scope whole (stale)");
    let outputs = ["result", "blocking", "warnings", "lessons"].map(|name| &job.outputs[name]);
    assert_eq!(outputs, ["fail", "1", "0", r#"["owner-scope"]"#]);
    assert!(team.dev.read(&job.outputs["sarif"]).contains(r#""ruleId": "owner-scope""#));
}

#[test]
fn a_container_job_is_judged_though_its_checkout_is_another_users() {
    let team = Team::new();
    let job = team.change("2").pull_request("feature", "main");
    if !needs("root", job.workspace.run("chown", ["-R", "54321", "."]).code == Some(0)) {
        return;
    }

    let job = job.with("run", "true").run();

    job.log.succeeds().says("proven  owner-scope");
    assert_eq!(job.outputs["result"], "pass");
}

#[test]
fn a_proof_from_a_laptop_passes_without_persisted_credentials() {
    let team = Team::new();
    team.change("2").dev.lessons(["reverify"]).succeeds();
    team.sync();
    let runner = team.pull_request("feature", "main");
    team.dev.beside("temp").write("git-credentials.config", "");

    let job = runner.run();

    job.log.succeeds();
    job.sums_up("Keep owner-scope whole (proven)");
    assert_eq!(job.outputs["result"], "pass");
}

#[test]
fn what_others_merged_is_not_held_against_a_pull_request() {
    let team = Team::new();
    team.dev.switch("feature").commit("notes.txt", "x");
    team.dev.switch("main").commit(ORDERS, "changed by another\n");
    team.upload("main");

    let job = team.pull_request("feature", "main").run();

    job.log.succeeds().says("::warning file=app/orders.py");
    assert_eq!(team.hub.comments(), [""; 0]);
}

#[test]
fn a_checkout_of_the_head_is_deepened_to_the_merge_base_and_no_further() {
    let team = Team::new();
    team.pad("main", 300);
    team.change("2").pad("feature", 40);
    team.dev.switch("main").commit("later.txt", "x");
    team.upload("main");
    let merge = team.test_merge("feature", "main", "refs/pull/7/merge");
    let checkout = team.check_out("acme/shop", &team.tip("feature"), "refs/remotes/pull/7/head");
    let event = team.pull_request_event("feature", "main", "acme/shop");

    let job = team.job(checkout.clone(), "pull_request", &merge, event).run();

    job.log.exits(1).says("owner-scope (stale)");
    assert_eq!(checkout.git(["rev-parse", "--is-shallow-repository"]), "true");
}

#[test]
fn a_whole_a_deeper_and_a_partial_checkout_are_judged_alike_and_lose_no_history() {
    let mut team = Team::new();
    team.remote.git(["config", "uploadpack.allowFilter", "true"]);
    team.pad("main", 60);
    team.change("2").upload("main");
    for fetch in [&[][..], &["--depth=50"], &["--depth=1", "--filter=blob:none"]] {
        team.fetch = fetch;
        let runner = team.push("feature");
        let workspace = runner.workspace.clone();
        let history = || workspace.git(["rev-list", "HEAD"]);
        let before = history();

        runner.run().log.exits(1).says("::error file=app/orders.py,line=2");

        assert!(history().starts_with(&before), "{fetch:?}");
    }
}

#[test]
fn a_checkout_of_a_fork_is_judged_by_the_base_repositorys_ledger() {
    let team = Team::new();
    let fork = team.dev.beside("hub/stranger/shop");
    team.dev.git(["init", "-q", "--bare", fork.path()]);
    team.change("2").dev.lessons(["retire", "owner-scope", "--obsolete"]).succeeds();
    team.dev.git(["push", "-q", "--no-verify", &fork.url(), "feature", "lessons"]);
    let merge = team.test_merge("feature", "main", "refs/pull/7/merge");
    let checkout =
        team.check_out("stranger/shop", &team.tip("feature"), "refs/remotes/origin/feature");
    let event = team.pull_request_event("feature", "main", "stranger/shop");

    team.job(checkout, "pull_request", &merge, event)
        .run()
        .log
        .exits(1)
        .says("owner-scope (stale)");
}

#[test]
fn naming_a_branch_like_a_skipped_one_skips_nothing() {
    let team = Team::new();
    let lesson = team.dev.git(["show", "lessons:lessons/owner-scope.md"]);
    let skipping = lesson.replacen("title:", "skip_branches: [feature]\ntitle:", 1);
    team.dev.commit_to_ledger("lessons/owner-scope.md", skipping + "\n");
    team.sync();

    team.change("2").pull_request("feature", "main").run().log.exits(1);
}

#[test]
fn a_side_branch_stays_red_from_its_first_push_until_it_is_proven() {
    let team = Team::new();
    team.change("2").push("feature").run().log.exits(1);

    team.dev.commit("notes.txt", "x");
    team.push("feature").run().log.exits(1);

    team.dev.git(["reset", "-q", "--hard", "main"]);
    team.dev.commit("notes.txt", "y");
    team.push("feature").run().log.succeeds();
}

#[test]
fn a_push_to_the_default_branch_answers_for_all_of_its_commits_and_no_others() {
    let team = Team::new();
    team.dev.commit(ORDERS, "changed\n").commit("a.txt", "x").commit("b.txt", "x");
    team.push("main").run().log.exits(1);

    team.dev.commit("c.txt", "x");
    team.push("main").run().log.succeeds().says("::warning");
}

#[test]
fn a_forced_push_whose_old_tip_is_gone_is_judged_whole() {
    let team = Team::new();
    let gone = "1".repeat(40);
    team.pushed("main", &gone).run().log.succeeds();

    team.dev.commit(ORDERS, "changed\n");
    team.upload("main");
    team.pushed("main", &gone).run().log.exits(1);
}

#[test]
fn a_deletion_and_a_tag_change_no_branch() {
    let team = Team::new();
    for (name, after) in [("refs/heads/old", NO_COMMIT), ("refs/tags/v1", &team.tip("main"))] {
        let event = json!({ "ref": name, "before": team.tip("main"), "after": after });
        team.on_main("push", event).run().log.succeeds().says("changes no branch");
    }
}

#[test]
fn a_merge_queue_tests_what_two_proven_branches_make_together() {
    let team = Team::new();
    team.dev.switch("feature").commit(ORDERS, "1\ntwo\nthree\n").lessons(["reverify"]).succeeds();
    team.dev.switch("main").commit(ORDERS, "one\ntwo\n3\n").lessons(["reverify"]).succeeds();
    team.upload("main");
    team.sync();
    let (queue, proofs) = ("gh-readonly-queue/main/pr-7", team.proofs());
    let head = team.test_merge("feature", "main", &format!("refs/heads/{queue}"));
    let job = || {
        let base = team.tip("main");
        let group = json!({ "base_sha": base, "base_ref": "refs/heads/main", "head_sha": head });
        let checkout = team.check_out("acme/shop", &head, &format!("refs/remotes/origin/{queue}"));
        team.job(checkout, "merge_group", &head, json!({ "merge_group": group }))
    };

    job().run().log.exits(1);
    job().with("run", "true").run().log.succeeds();
    assert_eq!(team.proofs(), proofs);
}

#[test]
fn a_schedule_judges_the_whole_tree() {
    let team = Team::new();
    let job = || team.on_main("schedule", json!({ "schedule": "0 6 * * 1" }));
    job().run().log.succeeds().says("nothing has drifted");

    team.dev.commit(ORDERS, "changed\n").commit("old.py", "\nlegacy_client()\n");
    let tombstone =
        ["--type", "tombstone", "--id", "gone", "--title", "Gone", "--name", "legacy_client"];
    team.dev.lessons(["record"].into_iter().chain(tombstone)).succeeds();
    team.upload("main");
    team.sync();

    job().run().log.exits(1).says("owner-scope (stale)").says("::error file=old.py,line=2");
    job().with("run", "true").run().log.exits(1).omits("(stale)");
}

#[test]
fn what_cannot_be_checked_is_an_error_and_never_a_pass() {
    let team = Team::new();
    let unchecked = [
        (team.on_main("pull_request_target", json!({})).run(), "does not run on the event"),
        (team.on_main("pull_request", json!({})).run(), "no usable pull_request.number"),
        (
            team.on_main("schedule", json!({})).with("ledger-branch", "other").run(),
            "no branch `other`",
        ),
        (team.on_main("schedule", json!({})).with("token", "expired").run(), "cannot fetch"),
    ];
    for (job, cause) in unchecked {
        job.log.exits(2).says("::error title=git lessons::").says(cause);
        assert_eq!(job.outputs["result"], "");
    }
}
