//! `review = true`: drafts, and `propose`.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::team::{Team, token};

fn reviewing() -> Team {
    let team = Team::new();
    team.ann.commit_to_ledger("ledger.toml", "format = 1\nreview = true\n").sync();
    team.bob.sync();
    team.remote.protect_ledger();
    team
}

/// Proposes, and returns the branch.
fn propose(clone: &Sandbox) -> String {
    let proposed = clone.json(["propose"]);
    proposed["branch"].as_str().unwrap_or_else(|| panic!("{proposed}")).to_owned()
}

fn squash_merge(remote: &Sandbox, branch: &str) {
    remote.on_ledger(|files| {
        files.git(["merge", "-q", "--squash", branch]);
        files.commit_all("Squashed");
    });
}

fn changed_by(remote: &Sandbox, branch: &str) -> String {
    remote.git(["diff", "--name-only", &format!("lessons...{branch}")])
}

/// The one commit that is kept for having been dropped, and the lesson `id` as it has it.
fn dropped(clone: &Sandbox, id: &str) -> (String, Value) {
    let commit = clone.git(["for-each-ref", "--format=%(objectname)", "refs/lessons/dropped"]);
    let lesson = clone.json(["show", id, "--ledger", &commit])["lesson"].clone();
    (commit[..12].to_owned(), lesson)
}

#[test]
fn a_change_is_a_draft_that_is_briefed_as_one_and_is_not_published() {
    let Team { bob, remote, .. } = reviewing();

    bob.advise("idempotent-webhooks", "deduplicate webhooks by event id");
    bob.commit("app.py", "x").git(["push", "-q"]);
    bob.sync().says("1 draft not yet proposed: idempotent-webhooks");

    assert!(bob.has_ref("refs/lessons/drafts") && !remote.knows("idempotent-webhooks"));
    assert_eq!(bob.tip("lessons"), remote.tip("lessons"));
    let brief = ["brief", "--task", "deduplicate webhooks"];
    bob.lessons(brief).says("idempotent-webhooks").says("draft");
    assert_eq!(bob.json(brief)["lessons"][0]["draft"], true);
}

#[test]
fn gates_read_only_what_was_reviewed() {
    let Team { bob, remote, .. } = reviewing();
    bob.govern("guard", "README.md").commit("README.md", "changed\n");
    let gates: [&[&str]; 2] = [&["gate", "--base", "origin/main"], &["drift", "--gate"]];
    for gate in gates {
        bob.lessons(gate).succeeds();
    }
    squash_merge(&remote, &propose(&bob));
    bob.sync();

    bob.lessons(["retire", "guard", "--obsolete"]).succeeds();
    bob.commit_to_ledger("ledger.toml", "format = 1\nreview = false\n");

    for gate in gates {
        bob.lessons(gate).exits(1).says("guard");
    }
    bob.run("git", ["push"]).exits(1);
}

#[test]
fn reverify_proves_the_reviewed_check_that_a_draft_would_replace() {
    let Team { bob, remote, .. } = reviewing();
    squash_merge(&remote, &propose(bob.govern("guard", "README.md")));
    bob.sync();
    bob.lessons(["update", "guard", "--run", "true"]).succeeds().says("this is a draft");
    bob.commit("README.md", "changed\n");

    bob.run("git", ["push"]).exits(1).says("git lessons reverify");
    bob.lessons(["reverify"]).succeeds();

    bob.run("git", ["push"]).succeeds();
    let lesson = bob.lesson("guard");
    assert_eq!((&lesson["state"], &lesson["draft"]), (&json!("proven"), &json!(true)));
}

#[test]
fn without_a_forge_it_pushes_a_branch_on_the_remotes_tip_and_says_what_to_do() {
    let Team { bob, remote, .. } = reviewing();
    bob.govern("guard", "README.md").lessons(["verify", "guard"]).succeeds();
    remote.commit_to_ledger("CODEOWNERS", "* @team\n");

    bob.lessons(["propose", "--name", "mine"])
        .succeeds()
        .says("from lessons-review/mine into lessons");

    assert_eq!(remote.tip("lessons-review/mine^"), remote.tip("lessons"));
    assert_eq!(changed_by(&remote, "lessons-review/mine"), "lessons/guard.md");
    assert!(!remote.git(["log", "-1", "lessons-review/mine"]).contains("skip ci"));
    assert!(remote.has_ref("refs/notes/lessons") && !bob.has_ref("refs/lessons/drafts"));
}

#[test]
fn proposing_again_adds_to_the_same_branch_and_keeps_a_reviewers_edit() {
    let Team { bob, remote, .. } = reviewing();
    let branch = propose(bob.advise("first", "x"));
    let reviewer = remote.clone_as("reviewer", &["--branch", &branch]);
    reviewer.commit("lessons/first.md", reviewer.read("lessons/first.md").replace("About", "On"));
    reviewer.git(["push", "-q"]);

    assert_eq!(propose(bob.update("first", "--fix", "better").advise("second", "x")), branch);

    assert_eq!(changed_by(&remote, &branch), "lessons/first.md\nlessons/second.md");
    let first = remote.git(["show", &format!("{branch}:lessons/first.md")]);
    assert!(first.contains("On first") && first.contains("better"), "{first}");
    assert_eq!(bob.json(["propose"])["pushed"], false);
}

#[test]
fn a_squash_merged_proposal_leaves_no_draft_even_if_the_lesson_has_changed_since() {
    let Team { bob, remote, .. } = reviewing();
    let branch = propose(bob.advise("new", "mine"));
    squash_merge(&remote, &branch);
    let edited = remote.git(["show", "lessons:lessons/new.md"]).replace("mine", "edited");
    remote.commit_to_ledger("lessons/new.md", edited);

    bob.git(["fetch", "-q"]);
    assert!(!bob.knows("new-2"));
    bob.sync().says("was merged").omits("draft");

    assert_eq!(bob.lesson("new")["fix"], "edited");
    bob.lessons(["propose"]).succeeds().says("Nothing to propose");
}

#[test]
fn a_draft_made_on_a_proposal_outlives_its_merge() {
    let Team { bob, remote, .. } = reviewing();
    let branch = propose(bob.advise("new", "first"));
    bob.update("new", "--fix", "second");
    squash_merge(&remote, &branch);

    let next = propose(&bob);

    assert_ne!(next, branch);
    assert_eq!(changed_by(&remote, &next), "lessons/new.md");
    assert_eq!(bob.lesson("new")["fix"], "second");
}

#[test]
fn a_rejected_proposal_does_not_come_back() {
    let Team { bob, remote, .. } = reviewing();
    let branch = propose(bob.advise("rejected", "x"));
    bob.advise("next", "x");
    remote.git(["branch", "-D", &branch]);

    let next = propose(&bob);

    assert_eq!(changed_by(&remote, &next), "lessons/next.md");
    assert!(!bob.knows("rejected"));
}

#[test]
#[cfg(feature = "github")]
fn a_request_that_github_closed_does_not_come_back_though_its_branch_stays() {
    use crate::hub::{Hub, PERSON};

    let Team { bob, remote, .. } = reviewing();
    let hub = Hub::start(&remote);
    let address = format!("{}/acme/shop", hub.url);
    bob.git(["remote", "set-url", "origin", &address]);
    bob.git(["config", &format!("url.{}.insteadOf", remote.url()), &address]);
    let bob = bob.with_env("GH_TOKEN", PERSON).with_env("GITHUB_API_URL", &hub.api_url());
    bob.advise("rejected", "x").lessons(["propose"]).succeeds().says("Opened").says("pull/1");
    bob.advise("also", "x").lessons(["propose"]).succeeds().says("Updated").says("pull/1");

    hub.state().pulls[0]["state"] = json!("closed");
    bob.advise("next", "x").sync().says("closed without being merged");

    assert_eq!(changed_by(&remote, &propose(&bob)), "lessons/next.md");
    assert_eq!(hub.state().pulls.len(), 2);
}

#[test]
fn new_leaves_the_open_proposal_alone() {
    let Team { bob, remote, .. } = reviewing();
    let first = propose(bob.advise("first", "x"));
    bob.advise("second", "x").lessons(["propose", "--name", "other"]).exits(2).says("--new");

    bob.lessons(["propose", "--name", "other", "--new"]).succeeds();

    assert_eq!(changed_by(&remote, &first), "lessons/first.md");
    assert_eq!(changed_by(&remote, "lessons-review/other"), "lessons/second.md");
}

#[test]
fn a_teammates_branch_is_never_taken_over() {
    let Team { ann, bob, remote } = reviewing();
    ann.advise("hers", "x").lessons(["propose", "--name", "fixes"]).succeeds();

    bob.advise("his", "x").lessons(["propose", "--name", "fixes"]).exits(2).says("--name");

    assert_eq!(changed_by(&remote, "lessons-review/fixes"), "lessons/hers.md");
    assert!(bob.knows("his"));
}

#[test]
fn unpublished_commits_become_drafts_when_review_starts_and_are_published_when_it_ends() {
    let Team { bob, remote, .. } = Team::new();
    bob.advise("early", "x");
    remote.commit_to_ledger("ledger.toml", "format = 1\nreview = true\n");

    assert_eq!(bob.json(["sync"])["drafts"], json!(["early"]));
    assert_eq!(bob.tip("lessons"), remote.tip("lessons"));

    remote.commit_to_ledger("ledger.toml", "format = 1\n");
    bob.sync().says("Published to origin: early");
}

#[test]
fn a_protected_ledger_takes_proposals_without_the_setting() {
    let Team { bob, remote, .. } = Team::new();
    remote.protect_ledger();

    let branch = propose(bob.advise("new", "x"));

    assert_eq!(changed_by(&remote, &branch), "lessons/new.md");
    bob.sync().says("waits for review");
}

#[test]
fn a_draft_can_be_undone() {
    let Team { bob, .. } = reviewing();
    bob.advise("kept", "x").advise("slip", "x").lessons(["undo"]).succeeds();

    assert_eq!(bob.json(["sync"])["drafts"], json!(["kept"]));
}

#[test]
fn a_secret_is_not_proposed_nor_is_the_draft_that_held_it() {
    let Team { bob, remote, .. } = reviewing();
    bob.advise("leak", &token()).lessons(["propose"]).exits(2).says("lessons/leak.md");

    propose(bob.update("leak", "--fix", "use the vault"));

    assert!(!remote.whole_history().contains(&token()));
}

#[test]
fn a_draft_that_loses_a_clash_is_kept_whichever_command_drops_it() {
    let record = ["record", "--type", "rule", "--title", "Another"];
    for command in [&["sync"][..], &["propose"], &record] {
        let Team { bob, remote, .. } = reviewing();
        bob.update("shared", "--fix", "mine");
        let theirs = remote.git(["show", "lessons:lessons/shared.md"]).replace("old", "theirs");
        remote.commit_to_ledger("lessons/shared.md", theirs);
        bob.git(["fetch", "-q"]);

        let run = bob.lessons(command);
        bob.sync();

        let (commit, lesson) = dropped(&bob, "shared");
        run.succeeds().says("your version of shared").says(&format!("--ledger {commit}"));
        assert_eq!(lesson["fix"], "mine");
        assert_eq!(bob.lesson("shared")["fix"], "theirs");
    }
}

#[test]
fn a_proposal_whose_branch_was_deleted_is_kept_even_after_a_prune() {
    for prune in ["--no-prune", "--prune"] {
        let Team { bob, remote, .. } = reviewing();
        remote.git(["branch", "-D", &propose(bob.advise("rejected", "mine"))]);
        bob.git(["fetch", "-q", prune]);

        let synced = bob.sync();

        let (commit, lesson) = dropped(&bob, "rejected");
        synced.says("your version of rejected").says(&format!("--ledger {commit}"));
        assert_eq!(lesson["fix"], "mine");
        assert!(!bob.knows("rejected"));
    }
}

#[test]
fn every_write_points_to_propose_and_list_marks_the_drafts() {
    let Team { bob, .. } = reviewing();
    for write in [
        &["record", "--type", "rule", "--id", "new", "--title", "New"][..],
        &["update", "new", "--fix", "x"],
    ] {
        bob.lessons(write).succeeds().says("git lessons propose");
    }

    bob.lessons(["list"]).succeeds().says("(draft) New").omits("(draft) About shared");
    let listed = bob.json(["list"]);
    for lesson in listed["lessons"].as_array().unwrap() {
        assert_eq!(lesson["draft"] == true, lesson["id"] == "new", "{listed}");
    }
    bob.lessons(["retire", "shared", "--obsolete"]).succeeds().says("git lessons propose");
}
