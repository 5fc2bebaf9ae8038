//! Everyday workflows through a real `git push` and its hook, and `gate`.

use crate::sandbox::Sandbox;

const FILE: &str = "app/orders.py";

/// A pushed repository in which the proven lesson `scope` governs [`FILE`].
fn shared() -> Sandbox {
    let repo = Sandbox::with_lesson("scope", FILE);
    repo.add_remote();
    repo
}

/// Commits a change and proves it.
fn prove(repo: &Sandbox, path: &str, content: &str) {
    repo.commit(path, content).lessons(["reverify"]).succeeds();
}

#[test]
fn a_push_is_refused_until_its_code_is_proven() {
    let repo = shared();
    repo.commit(FILE, "broken");

    let expected = "\
git-lessons: this push changes code that 1 lesson governs.

  stale  scope  Keep scope whole
         changed: app/orders.py
         check:   ! grep -rqs broken 'app/orders.py'

hint: run `git lessons reverify`, then push again.
";
    repo.push("main").exits(1).says(expected);
    repo.lessons(["reverify"]).exits(1);
    repo.push("main").exits(1).says("failing");
    prove(&repo, FILE, "mended");
    repo.push("main").succeeds();
}

#[test]
fn a_push_that_touches_no_lesson_says_nothing() {
    let repo = shared();
    repo.commit("other.txt", "x");

    assert_eq!(repo.push("main").succeeds().output(), "");
}

#[test]
fn an_amend_keeps_the_proof_unless_it_changes_the_code() {
    let repo = shared();
    prove(repo.switch("feature"), FILE, "v2");
    repo.git(["commit", "-q", "--amend", "-m", "Better words"]);
    repo.push("feature").succeeds();

    repo.write(FILE, "v3").git(["commit", "-qa", "--amend", "--no-edit"]);
    repo.push("--force feature").exits(1).says("stale");
}

#[test]
fn a_proof_survives_a_rebase_and_a_cherry_pick() {
    let repo = shared();
    prove(repo.switch("feature"), FILE, "v2");
    repo.switch("main").commit("other.txt", "x").push("main").succeeds();

    repo.git(["rebase", "-q", "main", "feature"]);
    repo.push("feature").succeeds();
    repo.switch("main").commit("more.txt", "x").git(["cherry-pick", "feature"]);
    repo.push("main").succeeds();
}

#[test]
fn a_proof_survives_a_squash_merge_and_gc() {
    let repo = shared();
    prove(repo.switch("feature").commit(FILE, "draft"), FILE, "v2");
    repo.switch("main").git(["merge", "-q", "--squash", "feature"]);
    repo.commit_all("Squashed").git(["branch", "-qD", "feature"]);
    repo.git(["reflog", "expire", "--expire=now", "--all"]);
    repo.git(["gc", "-q", "--prune=now"]);

    repo.push("main").succeeds();
    repo.write(FILE, "v3").lessons(["drift"]).says("changed: app/orders.py");
}

#[test]
fn a_revert_returns_to_the_earlier_proof() {
    let repo = shared();
    prove(&repo, FILE, "v2");
    repo.push("main").succeeds();

    repo.git(["revert", "--no-edit", "HEAD"]);

    repo.push("main").succeeds();
}

#[test]
fn two_proven_branches_both_pass_but_their_merge_was_never_tested() {
    let repo = shared();
    repo.lessons(["update", "scope", "--files", "app"]).succeeds();
    prove(repo.switch("one"), "app/one.py", "1");
    prove(repo.switch("main").switch("two"), "app/two.py", "2");
    repo.push("one two").succeeds();

    repo.git(["merge", "-q", "--no-edit", "one"]);

    repo.push("two").exits(1).says("stale");
    repo.push("two:main").exits(1).says("stale");
    repo.lessons(["gate", "--base", "main", "--run"]).succeeds().says("proven  scope");
    repo.push("two:main").succeeds();
}

#[test]
fn a_proof_may_come_before_the_commit() {
    let repo = shared();
    repo.write(FILE, "v2")
        .lessons(["verify", "scope"])
        .succeeds()
        .says("uncommitted changes to app/orders.py");

    repo.commit_all("Now commit it").push("main").succeeds();
}

#[test]
fn a_fix_left_uncommitted_does_not_let_the_broken_commit_through() {
    let repo = shared();
    repo.commit(FILE, "broken").write(FILE, "mended").lessons(["reverify"]).succeeds();

    repo.push("main").exits(1).says("commit it");
    repo.lessons(["gate", "--base", "origin/main", "--run"]).exits(2).says("differs from the head");
}

#[test]
fn the_pushed_branch_is_judged_and_never_the_checkout() {
    let repo = shared();
    repo.switch("clean").commit("other.txt", "x");
    repo.switch("main").switch("dirty").commit(FILE, "broken");

    repo.push("clean").succeeds();
    repo.switch("main").push("dirty").exits(1).says("git switch dirty");
    repo.push("clean:copy dirty").exits(1);
    repo.lessons(["gate", "--base", "main", "--head", "dirty", "--run"])
        .exits(2)
        .says("not the head");
}

#[test]
fn deletions_tags_notes_and_the_ledger_are_not_judged() {
    let repo = shared();
    repo.push("main:old").succeeds();
    repo.commit(FILE, "broken").git(["tag", "v1"]);

    repo.push(":old v1 lessons refs/notes/lessons").succeeds();
}

#[test]
fn a_lesson_without_a_check_warns_of_a_change_but_blocks_losing_its_last_file() {
    let repo = shared();
    repo.lessons(["update", "scope", "--run", ""]).succeeds();
    repo.commit(FILE, "v2").push("main").succeeds().says("scope (unverified)");

    repo.git(["rm", "-q", FILE]);
    repo.commit_all("Remove it").push("main").exits(1).says("orphaned");
    repo.lessons(["retire", "scope", "--obsolete"]).succeeds();
    repo.push("main").succeeds();
}

#[test]
fn a_new_file_under_a_glob_reopens_the_lesson() {
    let repo = shared();
    repo.lessons(["update", "scope", "--files", "app/*.py"]).succeeds();

    repo.commit("app/notes.txt", "x").commit("app/deep/x.py", "x").push("main").succeeds();
    repo.commit("app/new.py", "x").push("main").exits(1).says("changed: app/new.py");
}

#[test]
fn a_lesson_recorded_on_a_side_branch_binds_others_only_once_it_is_merged() {
    let repo = Sandbox::with_ledger();
    repo.commit(FILE, "broken").add_remote();
    repo.switch("fix").commit(FILE, "mended").govern("scope", FILE);
    assert_eq!(repo.json(["verify", "scope"])["branch"], "fix");
    repo.commit(FILE, "mended more").push("fix:another-name").exits(1).says("stale");
    repo.git(["reset", "-q", "--hard", "HEAD~"]);

    repo.switch("main").switch("unrelated").commit(FILE, "broken\nand more");
    assert_eq!(repo.state_of("scope"), "pending");
    repo.lessons(["drift", "--gate"]).succeeds();
    repo.lessons(["reverify"]).succeeds().says("pending  scope");
    repo.push("unrelated").succeeds().says("scope (pending)");

    repo.switch("main").git(["merge", "-q", "fix"]);
    repo.push("main").succeeds();
    repo.commit(FILE, "edited").push("main").exits(1).says("stale");
    repo.lessons(["reverify"]).succeeds().says("proven");
    repo.push("main").succeeds();
    assert_eq!(repo.switch("unrelated").state_of("scope"), "pending");
}

#[test]
fn a_pass_on_code_that_the_default_branch_has_is_not_tied_to_its_branch() {
    let repo = Sandbox::with_ledger();
    repo.commit(FILE, "good").switch("feature").govern("scope", FILE);

    assert!(repo.json(["verify", "scope"]).get("branch").is_none());
}

#[test]
fn other_peoples_drift_is_one_line_of_warning_even_after_merging_it() {
    let repo = shared();
    repo.switch("feature").commit("mine.txt", "x").push("feature").succeeds();
    repo.switch("main").commit(FILE, "theirs").push("--no-verify main").succeeds();
    repo.switch("feature").lessons(["gate", "--base", "main"]).succeeds().omits("stale");

    repo.git(["merge", "-q", "--no-edit", "main"]);

    let pushed = repo.push("feature");
    assert_eq!(pushed.succeeds().says("scope (stale)").output().lines().count(), 1);
}

#[test]
fn code_that_slipped_onto_a_side_branch_is_still_judged_for_the_default_one() {
    let repo = shared();
    repo.switch("feature").commit(FILE, "broken").push("--no-verify feature").succeeds();

    repo.push("feature:main").exits(1).says("stale");
}

#[test]
fn skipped_branches_are_left_out_by_where_the_code_goes() {
    let repo = shared();
    repo.lessons(["update", "scope", "--skip-branches", "release/**"]).succeeds();
    repo.switch("release/1.x").commit(FILE, "old style");

    repo.lessons(["drift", "--gate"]).succeeds();
    repo.lessons(["gate", "--base", "main"]).exits(1);
    repo.lessons(["gate", "--base", "main", "--branch", "release/2.x"]).exits(1);
    repo.lessons(["gate", "--base", "main", "--into", "release/1.x"]).succeeds();
    repo.push("release/1.x").succeeds();
    repo.push("release/1.x:main").exits(1);
}

#[test]
fn a_first_push_is_judged_against_nothing() {
    let repo = Sandbox::with_lesson("scope", FILE);
    let remote = repo.beside("empty.git");
    repo.git(["init", "-q", "--bare", remote.path()]);
    repo.commit(FILE, "v2");

    repo.run("git", ["push", remote.path(), "main"]).exits(1).says("stale");
}

#[test]
fn gate_reports_findings_and_can_rerun_a_proof_that_it_doubts() {
    let repo = shared();
    repo.lessons(["update", "scope", "--run", "test ! -e tripwire"]).succeeds();
    repo.commit(FILE, "v2");
    let gate = |flag| repo.lessons(["gate", "--base", "origin/main", flag]);

    let report = gate("--json").exits(1).json();
    let finding = &report["findings"][0];
    assert_eq!([&report["ok"], &finding["blocking"]], [true, true]);
    assert_eq!(
        [&finding["kind"], &finding["lesson"], &finding["path"]],
        ["unverified", "scope", FILE]
    );

    gate("--run").succeeds();
    repo.write("tripwire", "");
    gate("--run").succeeds();
    gate("--run-all").exits(1).says("failing");
}

/// A lesson that has passed only on `fix`, which is checked out and pushed.
fn proven_on_a_side_branch() -> Sandbox {
    let repo = Sandbox::with_ledger();
    repo.commit(FILE, "broken").add_remote();
    repo.switch("fix").commit(FILE, "mended").govern("scope", FILE);
    repo.lessons(["verify", "scope"]).succeeds();
    repo.push("fix").succeeds();
    repo
}

#[test]
fn a_lesson_is_not_pending_where_its_code_has_arrived_and_then_changed() {
    let repo = proven_on_a_side_branch();
    repo.switch("main").git(["merge", "-q", "--squash", "fix"]);
    repo.commit_all("Squashed").commit(FILE, "broken again");

    repo.push("main").exits(1).says("stale");
    repo.lessons(["reverify"]).exits(1);
    repo.lessons(["drift", "--gate"]).exits(1).says("failing");
}

#[test]
fn a_rerun_that_fails_blocks_though_the_proof_came_from_a_side_branch() {
    let repo = proven_on_a_side_branch();
    repo.lessons(["verify", "scope", "--run", "test ! -e tripwire"]).succeeds();
    repo.switch("main").git(["merge", "-q", "fix"]);

    repo.write("tripwire", "").lessons(["gate", "--base", "origin/main", "--run-all"]).exits(1);
}

#[test]
fn a_forced_push_over_unknown_commits_is_still_judged_for_the_default_branch() {
    let repo = shared();
    repo.switch("side").commit(FILE, "broken").push("--no-verify side").succeeds();
    repo.beside("remote.git")
        .clone_as("other", &[])
        .commit("theirs.txt", "")
        .push("main")
        .succeeds();

    repo.push("--force side:main").exits(1).says("stale");
}

#[test]
fn a_push_to_a_url_is_judged_like_any_other() {
    let repo = shared();
    let by_url = || repo.run("git", ["push", "-q", repo.beside("remote.git").path(), "main"]);

    repo.commit("other.txt", "");
    by_url().succeeds();
    repo.commit(FILE, "v2");
    by_url().exits(1).says("stale");
}
