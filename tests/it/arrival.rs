//! When a lesson, or a new version of one, comes into force on other code.

use crate::sandbox::Sandbox;
use crate::shop::{APP, CHECK};

/// What the forge does to `branch` on its own, with no hook: a squash, then `edits` on main.
fn squash(remote: &Sandbox, branch: &str, edits: &[(&str, &str)]) {
    let forge = remote.clone_as("forge", &[]);
    forge.swap("last", "last, edited").git([
        "merge",
        "-q",
        "--squash",
        &format!("origin/{branch}"),
    ]);
    forge.commit_all("Squashed");
    edits.iter().for_each(|(old, new)| _ = forge.swap(old, new));
    forge.push(&format!("main :{branch}")).succeeds();
}

/// The lesson `safe`, which has passed only on the branch `fix`.
fn fixed_on_a_branch() -> (Sandbox, Sandbox) {
    let (repo, remote) = Sandbox::shop("unsafe");
    repo.switch("fix").swap("unsafe", "safe").learn_safe().push("fix").succeeds();
    (repo, remote)
}

#[test]
fn each_kind_of_fix_arrives_by_a_squash_and_later_edits() {
    for (first, fix, undo, check) in [
        ("unsafe", ("unsafe", "safe"), ("safe", "unsafe"), CHECK),
        ("top", ("top", "top\nsafe"), ("safe", ""), CHECK),
        ("top\nbug", ("bug", ""), ("top", "top\nbug"), "! grep -qx bug app.txt"),
        ("top", ("top", "top\nsix"), ("six", ""), "test $(grep -cx six app.txt) = 2"),
    ] {
        let (repo, remote) = Sandbox::shop(first);
        repo.switch("fix").swap(fix.0, fix.1).learn_safe_by(check).push("fix").succeeds();
        assert_eq!(repo.switch("main").state_of("safe"), "pending", "{fix:?}");
        squash(&remote, "fix", &[("three", "3"), ("four", "4")]);

        let other = remote.clone_as("other", &["--depth=1"]);
        assert_eq!(other.init().state_of("safe"), "stale", "{fix:?}");
        other.swap(undo.0, undo.1).push("main").exits(1).says("stale");
        other.lessons(["drift", "--gate"]).exits(1);
    }
}

#[test]
fn a_fix_that_was_reworded_after_its_squash_has_still_arrived() {
    let (_, remote) = fixed_on_a_branch();
    squash(&remote, "fix", &[("safe", "safe, reworded")]);

    assert_eq!(remote.teammate("other").state_of("safe"), "stale");
}

#[test]
fn a_branch_that_is_renamed_and_amended_keeps_its_lesson() {
    let (repo, _) = Sandbox::shop("top");
    repo.switch("fix").swap("top", "top\nsafe").learn_safe();
    repo.git(["branch", "-m", "better-name"]);
    repo.git(["reset", "-q", "--hard", "main"]);

    repo.swap("top", "top\nunsafe").push("better-name").exits(1).says("stale");
}

#[test]
fn another_branch_of_the_same_name_does_not_bring_the_lesson() {
    let (_, remote) = fixed_on_a_branch();
    let other = remote.teammate("other");
    other.git(["switch", "-q", "--no-track", "-c", "fix", "main"]);

    other.swap("six", "6").push("fix:mine").succeeds().says("safe (pending)");
}

#[test]
fn a_proof_on_a_detached_head_binds_no_other_detached_head() {
    let (repo, _) = Sandbox::shop("unsafe");
    repo.git(["switch", "-q", "--detach"]);
    repo.swap("unsafe", "safe").learn_safe().git(["switch", "-q", "--detach", "main"]);

    let gate = repo.swap("six", "6").lessons(["gate", "--base", "main", "--run"]);

    gate.succeeds().says("pending  safe");
}

#[test]
fn rewriting_the_lines_that_a_fix_replaced_brings_its_lesson() {
    let (repo, _) = fixed_on_a_branch();

    let pushed = repo.switch("main").running_on_push().swap("unsafe", "still unsafe").push("main");

    pushed.exits(1).says("failing");
}

#[test]
fn rewriting_a_line_that_was_changed_next_to_a_fix_does_not_bring_its_lesson() {
    let (repo, _) = Sandbox::shop("top");
    repo.switch("fix").swap("three", "3").swap("four", "four\nsafe").learn_safe();

    let pushed = repo.switch("main").running_on_push().swap("three", "third").push("main");

    pushed.succeeds().says("safe (pending)");
}

#[test]
fn a_pending_lesson_that_held_before_a_change_blocks_it() {
    let (repo, _) = Sandbox::shop("safe");
    repo.switch("other-work").swap("six", "6").learn_safe();
    repo.switch("main").swap("safe", "unsafe");
    assert_eq!(repo.state_of("safe"), "pending");

    repo.lessons(["reverify"]).exits(1).says("failing");
    repo.push("main").exits(1);
}

#[test]
fn a_laxer_version_on_a_side_branch_lets_nobody_else_through() {
    for (edit, laxer) in [
        (Some((APP, "safe\nother work\n")), ["--run", "true"]),
        (Some(("notes.txt", "other work\n")), ["--run", "true"]),
        (None, ["--run", "true"]),
        (Some(("notes.txt", "other work\n")), ["--files", "README.md"]),
    ] {
        let (repo, remote) = Sandbox::proven_shop();
        repo.switch("lax");
        edit.iter().for_each(|(path, text)| _ = repo.commit(path, text));
        repo.lessons([&["update", "safe"][..], &laxer].concat()).succeeds();
        repo.lessons(["verify", "safe"]).succeeds();
        repo.push("lax").succeeds();

        let other = remote.teammate("other");
        other
            .swap("safe", "unsafe")
            .lessons(["verify", "safe", "-y"])
            .exits(1)
            .says("earlier ones");
        other.lessons(["gate", "--base", "origin/main", "--run-all"]).exits(1);
        other.push("main").exits(1).says(CHECK);
    }
}

#[test]
fn a_new_version_takes_over_when_its_work_arrives() {
    let (repo, remote) = Sandbox::proven_shop();
    let stricter = "grep -qx safe app.txt && grep -qx locked app.txt";
    repo.switch("lock").swap("two", "two\nlocked");
    repo.lessons(["verify", "safe", "--run", stricter]).succeeds();
    repo.push("lock").succeeds();
    let other = remote.teammate("other");
    other.switch("early").swap("five", "5").lessons(["reverify", "-y"]).succeeds().omits("locked");

    squash(&remote, "lock", &[]);
    other.switch("main").git(["pull", "-q"]);

    other.swap("locked", "").lessons(["reverify", "-y"]).exits(1).says(stricter);
}

#[test]
fn a_check_that_has_never_passed_does_not_displace_one_that_has() {
    let (repo, _) = Sandbox::proven_shop();
    repo.lessons(["update", "safe", "--run", "false"]).succeeds();

    repo.running_on_push().swap("safe", "unsafe").push("main").exits(1).says(CHECK);
}

#[test]
fn a_release_branch_is_bound_only_once_it_has_the_fix() {
    let (repo, _) = Sandbox::shop("unsafe");
    repo.git(["branch", "release"]);
    repo.swap("unsafe", "safe").learn_safe().push("main release").succeeds();

    repo.switch("release").swap("six", "6").lessons(["reverify"]).succeeds().says("pending");
    repo.push("release").succeeds();
    repo.git(["cherry-pick", "main"]);
    repo.running_on_push().push("release").succeeds();
    repo.swap("safe", "unsafe").push("release").exits(1);
}

#[test]
fn a_branch_answers_for_what_it_takes_from_another_remote_branch() {
    let (repo, _) = Sandbox::proven_shop();
    repo.push("main:release").succeeds();
    repo.switch("hotfix").swap("safe", "unsafe").push("--no-verify hotfix").succeeds();

    repo.push("hotfix:release").exits(1);
    repo.push("--no-verify hotfix:main").succeeds();
    repo.push("hotfix:release").exits(1);
}

#[test]
fn a_merge_that_drops_the_fix_is_refused() {
    for is_pushed_before in [false, true] {
        let (repo, _) = Sandbox::shop("unsafe");
        repo.switch("side").commit("notes.txt", "x");
        if is_pushed_before {
            repo.push("side").succeeds();
        }
        repo.switch("main").swap("unsafe", "safe").learn_safe().push("main").succeeds();

        repo.switch("side").git(["merge", "-q", "--no-edit", "-s", "ours", "main"]);

        repo.push("side").exits(1).says("stale");
    }
}

#[test]
fn a_review_pushed_to_gerrit_is_judged_for_its_branch() {
    let (repo, _) = Sandbox::proven_shop();
    repo.commit("notes.txt", "x").push("HEAD:refs/for/main").succeeds();
    repo.swap("safe", "unsafe");

    for name in ["main", "main%wip", "refs/heads/main"] {
        repo.push(&format!("HEAD:refs/for/{name}")).exits(1).says("stale");
    }
    repo.lessons(["update", "safe", "--skip-branches", "main"]).succeeds();
    repo.push("HEAD:refs/for/main%topic=x").succeeds();
}

#[test]
fn a_default_branch_of_any_name_answers_for_all_that_it_gains() {
    let (repo, _) = Sandbox::proven_shop();
    repo.git(["branch", "-m", "mainline"]);
    repo.push("mainline").succeeds();
    repo.git(["remote", "set-head", "origin", "-d"]);
    repo.git(["update-ref", "-d", "refs/remotes/origin/main"]);
    repo.switch("side").swap("safe", "unsafe").push("--no-verify side").succeeds();

    repo.push("side:mainline").exits(1);
}

#[test]
fn a_fork_may_take_what_the_team_has_and_no_more() {
    let (repo, remote) = Sandbox::proven_shop();
    let fork = remote.clone_as("fork.git", &["--bare"]);
    repo.git(["remote", "add", "fork", &fork.url()]);
    repo.git(["fetch", "-q", "fork"]);
    repo.swap("six", "6").push("--no-verify main").succeeds();

    repo.run("git", ["push", "fork", "main"]).succeeds();
    repo.swap("five", "5").run("git", ["push", "fork", "main"]).exits(1);
}

#[test]
fn a_work_tree_of_a_bare_clone_answers_only_for_its_own_commits() {
    let (repo, remote) = Sandbox::proven_shop();
    repo.swap("six", "6").push("--no-verify main").succeeds();
    let (bare, tree) = (remote.clone_as("bare.git", &["--bare"]), remote.beside("tree"));
    bare.git(["worktree", "add", "-q", "-b", "work", tree.path()]);

    tree.init().commit("notes.txt", "x").push("work").succeeds();
    tree.swap("safe", "unsafe").push("work").exits(1);
}

#[test]
fn a_failure_beats_passes_that_did_not_know_of_it() {
    let (repo, remote) = Sandbox::proven_shop();
    repo.lessons(["verify", "safe", "--run", "test -z \"$FLAKE\""]).succeeds();
    repo.sync();
    let other = remote.teammate("other");
    for _ in 0..2 {
        repo.lessons(["verify", "safe"]).succeeds();
    }
    other.with_env("FLAKE", "1").lessons(["verify", "safe", "-y"]).exits(1);
    [&repo, &other, &repo].iter().for_each(|clone| _ = clone.sync());
    assert_eq!(repo.state_of("safe"), "failing");

    repo.lessons(["reverify"]).succeeds();
    assert_eq!(repo.state_of("safe"), "proven");
}

/// Rewrites every run of the lesson `safe` on its last snapshot.
fn rewrite_runs(repo: &Sandbox, change: impl Fn(&mut serde_json::Map<String, serde_json::Value>)) {
    let snapshot = repo.git(["rev-parse", "refs/notes/lessons:snapshots/safe"]);
    let mut note = String::new();
    for line in repo.git(["notes", "--ref=lessons", "show", &snapshot]).lines() {
        let mut run = serde_json::from_str(line).unwrap();
        change(&mut run);
        note += &format!("{}\n", serde_json::Value::Object(run));
    }
    repo.git(["notes", "--ref=lessons", "add", "-f", "-m", &note, &snapshot]);
}

#[test]
fn a_proof_from_a_clock_that_is_wrong_does_not_outlast_its_days() {
    for time in ["2001-01-01T00:00:00Z", "2999-01-01T00:00:00Z"] {
        let (repo, _) = Sandbox::shop("safe");
        repo.learn_safe().lessons(["update", "safe", "--ttl-days", "7"]).succeeds();
        rewrite_runs(&repo, |run| run["time"] = time.into());
        assert_eq!(repo.state_of("safe"), "expired");

        repo.lessons(["reverify"]).succeeds();
        assert_eq!(repo.state_of("safe"), "proven");
    }
}

#[test]
fn a_released_run_that_names_only_its_branch_is_tried_and_then_binds() {
    let (repo, remote) = Sandbox::shop("unsafe");
    repo.switch("fix").swap("unsafe", "safe").learn_safe();
    let released = ["lesson", "claim", "result", "seq", "time", "author", "ms", "branch"];
    rewrite_runs(&repo, |run| run.retain(|key, _| released.contains(&key.as_str())));
    repo.push("fix").succeeds();
    squash(&remote, "fix", &[]);
    repo.switch("main").git(["pull", "-q"]);
    assert_eq!(repo.state_of("safe"), "pending");

    repo.lessons(["reverify"]).succeeds().says("proven");
    repo.swap("safe", "unsafe").push("main").exits(1);
}

#[test]
fn a_governed_link_governs_what_it_leads_to() {
    let (repo, _) = Sandbox::proven_shop();
    repo.write("links/keep", "").run("ln", ["-s", "../app.txt", "links/current"]).succeeds();
    repo.commit_all("Link").lessons(["update", "safe", "--files", "links"]).succeeds();
    repo.lessons(["verify", "safe"]).succeeds();
    repo.push("main").succeeds();

    repo.swap("safe", "unsafe").push("main").exits(1).says("changed: app.txt");
}

#[test]
fn a_check_on_lfs_pointers_proves_nothing_and_a_copy_has_the_content() {
    let Some(_) = crate::sandbox::tool("git-lfs") else { return };
    let repo = Sandbox::new();
    repo.git(["lfs", "install"]);
    repo.git(["lfs", "track", APP]);
    let remote = repo.commit(APP, "safe\n").init().add_remote();
    repo.learn_safe().running_on_push().commit(APP, "safe\nmore\n").write("README.md", "dirty");
    repo.push("main").succeeds().says("on a copy");

    let pointers = remote.with_env("GIT_LFS_SKIP_SMUDGE", "1").teammate("pointers");

    pointers.lessons(["verify", "safe", "-y"]).exits(2).says("Git LFS pointer");
    assert_eq!(pointers.state_of("safe"), "proven");
}

#[test]
fn a_lesson_that_has_never_parsed_stops_every_gate() {
    let (repo, _) = Sandbox::proven_shop();
    repo.commit_to_ledger("lessons/new.md", "---\ntitle: a: b\n---\n").commit("notes.txt", "x");

    repo.push("main").exits(1).says("lessons/new.md").says("never parsed");
    for gate in [&["gate", "--base", "origin/main"][..], &["drift", "--gate"], &["scan"]] {
        repo.lessons(gate).exits(2).says("never parsed");
    }
    repo.lessons(["drift"]).succeeds();
}

#[test]
fn a_change_that_comes_with_a_weakening_says_so() {
    for (weaken, said) in [
        (&["retire", "safe", "--obsolete"][..], "safe (retired as obsolete)"),
        (&["update", "safe", "--files", "README.md"], "safe (files narrowed by app.txt)"),
        (&["update", "safe", "--run", ""], "safe (check removed: grep"),
    ] {
        let (repo, _) = Sandbox::proven_shop();
        repo.lessons(weaken).succeeds();
        repo.commit("notes.txt", "x").push("main").succeeds().omits("weaken");

        repo.swap("safe", "unsafe")
            .lessons(["gate", "--base", "origin/main"])
            .succeeds()
            .says(said);
        repo.push("main").succeeds().says(said);
    }
}

#[test]
fn a_fix_that_was_proven_on_main_and_committed_elsewhere_is_pending_on_main() {
    let (repo, _) = Sandbox::shop("unsafe");
    repo.write(APP, repo.read(APP).replace("unsafe", "safe")).write("test.txt", "the new test");
    repo.govern("safe", "app.txt,test.txt").lessons(["verify", "safe", "--run", CHECK]).succeeds();
    repo.switch("fix").commit_all("Fix").switch("main");

    repo.swap("six", "6").push("main").succeeds().says("safe (pending)");
}

#[test]
fn a_laxer_version_that_is_only_tried_does_not_travel_with_that_branch() {
    let (repo, remote) = fixed_on_a_branch();
    repo.git(["branch", "old", "main"]);
    squash(&remote, "fix", &[]);
    repo.switch("main").git(["pull", "-q"]);
    repo.switch("lax")
        .commit("notes.txt", "x")
        .lessons(["verify", "safe", "--run", "true"])
        .succeeds();
    repo.running_on_push().switch("old").swap("four", "4").push("old").succeeds();
    repo.switch("main").git(["merge", "-q", "--no-edit", "old"]);
    repo.push("--no-verify main").succeeds();

    repo.swap("safe", "unsafe").push("main").exits(1).says(CHECK);
}
