//! The one comment on a pull request.

use serde_json::json;

use super::Team;
use crate::hub::{Mishap, READER};

#[test]
fn one_comment_is_kept_up_to_date_on_whichever_page_it_is() {
    let team = Team::new();
    let imitation = json!("<!-- git-lessons -->\nmine");
    for _ in 0..3 {
        team.hub.state().add_comment("stranger", &imitation);
    }
    team.change("2").pull_request("feature", "main").run().log.exits(1);
    assert!(team.hub.comments()[3].contains("Keep owner-scope whole (stale)"));

    for _ in 0..2 {
        team.pull_request("feature", "main").with("run", "true").run().log.succeeds();
    }

    let comments = team.hub.comments();
    assert_eq!((comments.len(), &json!(comments[0])), (4, &imitation));
    assert!(comments[3].contains("Keep owner-scope whole (proven)"));
    assert_eq!(team.hub.state().calls.iter().filter(|call| call.starts_with("PATCH")).count(), 1);
}

#[test]
fn a_read_only_token_skips_the_comment_and_still_gates() {
    let team = Team { token: READER, ..Team::new() };

    let job = team.change("2").pull_request("feature", "main").run();

    job.log.exits(1).says("may not comment").omits("::warning");
    job.sums_up("owner-scope");
    assert!(team.hub.comments().is_empty());
}

#[test]
fn with_the_comment_off_the_api_is_not_called() {
    let team = Team::new();
    team.change("2").pull_request("feature", "main").with("comment", "false").run().log.exits(1);
    assert!(team.hub.state().calls.is_empty());
}

#[test]
fn neither_a_rate_limit_nor_a_lost_answer_posts_twice() {
    let team = Team::new();
    team.hub.state().mishaps.extend([Mishap::RateLimit { retry_after: 0 }, Mishap::LostAnswer]);

    team.change("2").pull_request("feature", "main").run().log.exits(1).omits("::warning");

    assert_eq!(team.hub.comments().len(), 1);
}

#[test]
fn a_long_rate_limit_costs_the_comment_and_not_the_job() {
    let team = Team::new();
    team.hub.state().mishaps.push_back(Mishap::RateLimit { retry_after: 3600 });

    let job = team.change("2").pull_request("feature", "main").with("run", "true").run();

    job.log.succeeds().says("no comment was posted").says("try again in 60 min");
}

#[test]
fn a_reason_deep_in_the_pull_request_is_found_and_shown_but_not_one_from_before_it() {
    let team = Team::new();
    team.dev.commit("api.json", "1");
    crate::forbid::record(&team.dev, "files: [api.json]\nacknowledge: true");
    let say = |message| team.dev.git(["commit", "-q", "--allow-empty", "-m", message]);
    say("Earlier\n\nLessons-Ack: rule for an earlier change");
    team.dev.switch("feature").commit("api.json", "2");
    team.pad("main", 50);
    team.upload("main");
    team.sync();
    team.pull_request("feature", "main").run().log.exits(1).says("title=rule (unacknowledged)");

    say("Say why\n\nLessons-Ack: rule no client reads it");
    team.pad("feature", 40);
    team.pull_request("feature", "main").run().log.succeeds();

    assert!(team.hub.comments()[0].contains("Why: no client reads it"));
}

#[test]
fn the_comment_is_the_review_and_the_summary_folds_what_that_leaves_out() {
    let team = Team::new();
    crate::forbid::record(&team.dev, "forbid: {regex: eval}");
    team.sync();
    team.dev.switch("feature").commit("app/new.py", "eval\n".repeat(30));

    let job = team.pull_request("feature", "main").run();

    job.log.exits(1);
    job.sums_up("<summary>22 more</summary>").sums_up("`app/new.py:30`");
    let review = team.dev.lessons(["review", "--base", "main", "--format", "markdown"]).stdout;
    assert_eq!(team.hub.comments(), [format!("<!-- git-lessons -->\n{}", review.trim_end())]);
    assert!(review.contains("And 22 more"), "{review}");
}

#[test]
fn the_comment_says_what_blocks_and_what_to_do() {
    let team = Team::new();

    team.change("2").pull_request("feature", "main").run().log.exits(1);

    insta::assert_snapshot!(team.hub.comments()[0]);
}
