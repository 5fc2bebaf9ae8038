//! `git lessons learn`: candidates, their life cycle, and their wording.

use serde_json::json;

use super::*;

#[test]
fn like_episodes_make_one_private_candidate() {
    let repo = shop();
    let refs = repo.git(["for-each-ref"]);
    teach(&repo, MISSING_X);
    teach(&repo, "/home/b/app/cart.ts(70,1): error TS2304: Cannot find name 'x'.");

    let [only] = &candidates(&repo)[..] else { panic!() };
    assert_eq!(only["episodes"], 2);
    assert_eq!(only["errors"], json!(["TS2304: Cannot find name 'x'"]));
    assert_eq!(only["paths"], json!(["app/cart.ts"]));
    assert_eq!(only["check"]["run"], "./check");
    assert_eq!(repo.git(["for-each-ref"]), refs);
    let evidence = &only["evidence"][0];
    let (session, event) =
        (evidence["session"].as_str().unwrap(), evidence["failed_event"].to_string());
    repo.lessons(["sessions", "show", session, "--event", &event]).says("TS2304");
}

#[test]
fn three_passes_after_a_hint_make_a_candidate_active() {
    let repo = shop();
    for expected in ["candidate 2 2", "candidate 3 2", "candidate 4 2", "active 5 2"] {
        teach(&repo, MISSING_X);
        assert_eq!(standing(&repo), expected);
    }
    fail(&repo, MISSING_X).says("active candidate; same error; 3 of 3 reruns passed");
    assert_eq!(standing(&repo), "active 5 2");
    repo.lessons(["learn", "--stats"]).says("0.71  0.36 to 0.96");
}

#[test]
fn a_candidate_that_keeps_disappointing_retires_unless_it_is_pinned() {
    let repo = shop();
    let id = teach(&repo, MISSING_X);
    (0..7).for_each(|_| disappoint(&repo, MISSING_X));
    assert_eq!(standing(&repo), "retired 2 9");
    fail(&repo, MISSING_X).omits("git-lessons");

    repo.lessons(["learn", "--pin", &id]).succeeds();
    fail(&repo, MISSING_X).says("pinned candidate");
    repo.lessons(["learn", "--unpin", &id]).succeeds().says("retired");
}

#[test]
fn evidence_never_retires_a_lesson_of_the_ledger() {
    let repo = shop();
    record_for_error(&repo, "imports", "Cannot find name");
    (0..7).for_each(|_| disappoint(&repo, MISSING_X));

    assert_eq!(repo.json(["learn", "--stats"])["lessons"][0]["refuted"], true);
    repo.lessons(["doctor"]).says("git lessons retire imports");
    fail(&repo, MISSING_X).says("imports: About imports (lesson; same error; 0 of 7");
}

#[test]
fn an_accepted_candidate_is_a_lesson_whose_check_still_needs_consent() {
    let repo = shop();
    let id = teach(&repo, MISSING_X);

    repo.lessons(["learn", "--accept", &id[..8]]).succeeds().says("Recorded");

    let lesson = &repo.json(["show", &id])["lesson"];
    assert_eq!(
        (&lesson["paths"], &lesson["check"]["run"]),
        (&json!(["app/cart.ts"]), &json!("./check"))
    );
    assert_eq!(standing(&repo), "accepted 2 2");
    assert_eq!(repo.json(["verify", &id])["error"]["code"], "untrusted");
    assert_eq!(repo.json(["brief", "--error", MISSING_X])["lessons"][0]["id"], id);
    repo.lessons(["learn", "--accept", &id]).exits(2).says("already in the ledger");
    assert_eq!(fail(&repo, MISSING_X).says("(lesson;").stderr.matches("\n- ").count(), 1);
    fail(&repo, "b.ts(1,1): error TS2304: Cannot find name 'y'.").says("(lesson; same kind");
}

#[test]
fn a_rejected_candidate_never_comes_back() {
    let repo = shop();
    let id = teach(&repo, MISSING_X);
    repo.lessons(["learn", "--reject", &id]).succeeds();

    fail(&repo, MISSING_X).omits("git-lessons");
    mend(&repo);
    repo.lessons(["learn", "--rebuild"]).succeeds().omits(&id);

    assert_eq!(standing(&repo), "rejected 2 2");
    for flag in ["--accept", "--pin"] {
        repo.lessons(["learn", flag, &id]).exits(2).says("rejected for good");
    }
    repo.lessons(["learn", "--reject", "nothing"]).exits(2).says("no candidate nothing");
}

#[test]
fn a_rebuild_or_a_damaged_cache_gives_the_same_state() {
    let repo = shop();
    let id = teach(&repo, MISSING_X);
    disappoint(&repo, MISSING_X);
    teach(&repo, "KeyError: 'id'");
    repo.lessons(["learn", "--word", &id, "--title", "Import x", "--fix", "import it"]).succeeds();
    repo.lessons(["learn", "--pin", &id]).succeeds();
    let before = repo.json(["learn"]);

    assert_eq!(repo.json(["learn", "--rebuild"]), before);
    let cache = repo.run("find", [".git/lessons/index", "-name", "learned-*.db"]).stdout;
    assert_eq!(cache.lines().count(), 1);
    repo.write(cache.trim(), "not a database, nor anything like one");
    assert_eq!(repo.json(["learn"]), before);
}

#[test]
fn forgetting_a_session_takes_its_episode_out_of_every_file() {
    let repo = shop();
    teach(&repo, "KeyError: 'zanzibar'");
    let session = candidates(&repo)[0]["evidence"][0]["session"].as_str().unwrap().to_owned();

    repo.lessons(["sessions", "forget", &session]).succeeds();

    repo.run("grep", ["-r", "zanzibar", ".git/lessons"]).exits(1);
    assert!(candidates(&repo).is_empty());
}

#[test]
fn a_model_sees_a_redacted_episode_and_can_change_only_the_words() {
    let repo = shop();
    let token = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    teach(&repo, &format!("using {token}\n{MISSING_X}"));
    let answer = json!({ "title": "Import x\nfirst", "fix": "add {the} import", "check": "rm x", "alpha": 9 });
    repo.write("../answer", format!("Here it is:\n```json\n{answer}\n```\n"));

    repo.lessons(["learn", "--with", "cat >../prompt; echo thinking >&2; cat ../answer"])
        .succeeds();

    let prompt = repo.read("../prompt");
    assert!(
        prompt.contains("TS2304") && prompt.contains("app/cart.ts") && !prompt.contains(&token)
    );
    assert_eq!(standing(&repo), "candidate 2 2");
    assert_eq!(candidates(&repo)[0]["check"]["run"], "./check");
    fail(&repo, MISSING_X).says("Import x first").says("fix: add {the} import");
    // It is not asked twice.
    repo.lessons(["learn", "--with", "false"]).succeeds();
}

#[test]
fn an_answer_that_will_not_do_leaves_the_plain_wording() {
    let repo = shop();
    teach(&repo, MISSING_X);
    let before = candidates(&repo);
    let token = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    for (answer, why) in [
        (json!("I cannot say"), "no JSON object"),
        (json!({ "title": 3, "fix": "a" }), "no JSON object"),
        (json!({ "title": " ", "fix": "a" }), "the title is empty"),
        (json!({ "title": "a".repeat(121), "fix": "a" }), "longer than 120"),
        (json!({ "title": "a", "fix": "\u{1b}[2J" }), "control characters"),
        (json!({ "title": "a", "fix": format!("use {token}") }), "looks like a secret"),
    ] {
        repo.write("../answer", answer.to_string());
        repo.lessons(["learn", "--with", "cat ../answer"]).says(why).omits(&token);
    }
    repo.lessons(["learn", "--with", "echo no credit >&2; exit 4"]).exits(2).says("4: no credit");
    assert_eq!(candidates(&repo), before);
}

#[test]
fn a_command_with_a_secret_is_not_suggested_as_a_check() {
    let repo = shop();
    let token = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    repo.write("app/cart.ts", MISSING_X).lessons(["run", "./check", &token]).exits(1);
    repo.write("app/cart.ts", "").lessons(["run", "./check", &token]).succeeds();

    assert_eq!(candidates(&repo)[0]["check"], Value::Null);
    repo.run("grep", ["-r", &token, ".git/lessons"]).exits(1);
}

#[test]
fn a_domain_that_was_chosen_later_does_not_reach_the_ledger() {
    let repo = shop();
    let id = teach(&repo, "OSError: the server cannot reach db.hushcorp.test now");
    repo.git(["config", "lessons.redactDomain", "hushcorp.test"]);

    repo.lessons(["learn", "--accept", &id]).succeeds();

    repo.run("git", ["log", "-p", "lessons"]).says("[domain]").omits("hushcorp");
}

#[test]
fn decisions_can_be_made_again_after_they_were_forgotten() {
    let repo = shop();
    let id = teach(&repo, MISSING_X);
    repo.lessons(["learn", "--pin", &id]).succeeds();
    repo.lessons(["sessions", "forget", "learn"]).succeeds();

    repo.lessons(["learn", "--reject", &id]).succeeds();

    assert_eq!(standing(&repo), "rejected 2 2");
}

#[test]
fn another_message_of_the_same_exception_draws_no_hint_and_counts_for_nothing() {
    let repo = shop();
    let id = teach(&repo, "TypeError: Object of type date is not JSON serializable");

    fail(&repo, "TypeError: len() takes exactly one argument (2 given)").omits("git-lessons");
    mend(&repo);

    assert!(candidates(&repo).iter().all(|it| it["alpha"] == 2), "{:?}", candidates(&repo));
    fail(&repo, "TypeError: Object of type set is not JSON serializable").says(&id);
}
