//! Pull requests against the ledger.

use super::Team;

const OWNER_SCOPE: &str = "lessons/owner-scope.md";

fn lesson(keys: &str) -> String {
    format!("---\ntype: rule\ntitle: A title\n{keys}\n---\n")
}

/// A team whose work tree is on a branch `proposal` off the ledger.
fn proposing() -> Team {
    let team = Team::new();
    team.dev.git(["switch", "-q", "-c", "proposal", "lessons"]);
    team
}

#[test]
fn reviewers_see_what_weakens_a_guard_then_each_new_command_and_none_is_run() {
    let team = proposing();
    let ran = team.dev.beside("ran");
    let check = format!("check: {{run: touch {}}}", ran.path());
    team.dev.write("lessons/another.md", lesson(&check)).write(".github/CODEOWNERS", "* @me\n");
    team.dev.write("ledger.toml", "format = 1\nreview = false\n");
    team.dev
        .commit(OWNER_SCOPE, lesson("files: [app/other.py]\nallow: [docs]\ncheck: {run: 'true'}"));

    let job = team.pull_request("proposal", "lessons").with("run-all", "true").run();

    job.log.succeeds();
    let in_order = [
        "5 changes may weaken a guard",
        "### Weakens a guard",
        "**check changed from** `! grep -rqs broken 'app/orders.py'`",
        "**files narrowed by** `app/orders.py`",
        "**allow list widened by** `docs`",
        "**sets** `review = false`",
        "`.github/CODEOWNERS`",
        "### New commands",
        &format!("```sh\n  touch {}", ran.path()),
        "```sh\n  true",
        "`another` A title: **added**",
    ];
    let comment = team.hub.comments().concat();
    let places =
        in_order.map(|text| comment.find(text).unwrap_or_else(|| panic!("{text} in {comment}")));
    assert!(places.is_sorted(), "{comment}");
    assert!(!ran.dir.exists());
}

#[test]
fn a_new_fault_blocks_on_its_line_and_an_old_one_does_not() {
    let team = Team::new();
    team.dev.commit_to_ledger("lessons/old.md", lesson("related: [nowhere]"));
    team.sync();
    team.dev.git(["switch", "-q", "-c", "proposal", "lessons"]);
    team.dev.commit("lessons/new.md", lesson("related: [missing]"));

    let job = team.pull_request("proposal", "lessons").run();

    job.log
        .exits(1)
        .says("::error file=lessons/new.md,line=4")
        .says("::warning file=lessons/old.md");
}

#[test]
fn deleting_a_lesson_is_a_weakening_and_deleting_the_settings_is_an_error() {
    let team = proposing();
    team.dev.git(["rm", "-q", OWNER_SCOPE]);
    team.dev.commit_all("Tidy");
    team.pull_request("proposal", "lessons").run().sums_up("Keep owner-scope whole: **deleted**");

    team.dev.git(["rm", "-q", "ledger.toml"]);
    team.dev.commit_all("Tidy more");
    team.pull_request("proposal", "lessons").run().log.exits(2).says("has no ledger.toml");
}

#[test]
fn a_proposal_too_long_for_a_comment_keeps_its_weakenings() {
    let team = proposing();
    for n in 0..200 {
        team.dev.write(
            format!("lessons/n{n}.md"),
            lesson(&format!("check: {{run: {}}}", "x".repeat(400))),
        );
    }
    team.dev.commit(OWNER_SCOPE, lesson("retired: {obsolete: true}"));

    team.pull_request("proposal", "lessons").run().log.succeeds();

    let comment = team.hub.comments().concat();
    assert!(comment.contains("**retired as obsolete**") && comment.contains("more did not fit"));
}
