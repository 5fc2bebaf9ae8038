//! Remotes and clones that are not the usual kind: empty, mirrored, forked, bare, or with refspecs
//! of their own.

use crate::sandbox::Sandbox;
use crate::team::Team;

fn with_empty_remote() -> (Sandbox, Sandbox) {
    let repo = Sandbox::with_lesson("scope", "app.py");
    let remote = repo.beside("remote.git");
    repo.git(["init", "-q", "--bare", remote.path()]);
    repo.git(["remote", "add", "origin", &remote.url()]);
    (repo, remote)
}

/// A team whose lesson `scope` is proven and published, and came after `fork.git` was made.
fn forked() -> (Team, Sandbox) {
    let team = Team::new();
    let fork = team.remote.clone_as("fork.git", &["--bare"]);
    team.ann.govern("scope", "README.md").lessons(["verify", "scope"]).succeeds();
    team.ann.sync();
    let clone = fork.clone_as("contributor", &[]);
    clone.git(["remote", "add", "upstream", &team.remote.url()]);
    (team, clone)
}

#[test]
fn the_hook_publishes_no_ledger_ahead_of_a_remotes_first_branch() {
    let (repo, remote) = with_empty_remote();

    repo.run("git", ["push", "-u", "origin", "main"]).succeeds().says("not published yet");
    assert_eq!(remote.git(["for-each-ref", "--format=%(refname)"]), "refs/heads/main");

    repo.run("git", ["push"]).succeeds().says("published to origin");
    assert!(remote.knows("scope"));
}

#[test]
fn a_ledger_that_became_the_default_branch_is_found_and_never_taken_for_the_code() {
    let (repo, remote) = with_empty_remote();
    repo.sync().says("first branch on origin");
    remote.git(["symbolic-ref", "HEAD", "refs/heads/lessons"]);

    repo.sync().omits("first branch");

    repo.run("git", ["symbolic-ref", "refs/remotes/origin/HEAD"]).exits(128);
    repo.lessons(["doctor"]).says("the ledger is the default branch of origin");
}

#[test]
fn init_and_sync_learn_a_default_branch_of_any_name() {
    let repo = Sandbox::with_ledger();
    let remote = repo.add_remote();
    repo.switch("stable/next").git(["push", "-q", "origin", "HEAD"]);
    remote.git(["symbolic-ref", "HEAD", "refs/heads/stable/next"]);

    for command in [&["init", "--no-agents"][..], &["sync"]] {
        repo.lessons(command).succeeds();
        let head = repo.git(["symbolic-ref", "--short", "refs/remotes/origin/HEAD"]);
        assert_eq!(head, "origin/stable/next");
        repo.git(["remote", "set-head", "origin", "--delete"]);
    }
}

#[test]
fn a_mirror_remote_is_sent_the_two_refs_and_doctor_names_the_risk() {
    let Team { ann, bob, remote } = Team::new();
    ann.git(["config", "remote.origin.mirror", "true"]);
    ann.git(["branch", "private"]);

    ann.advise("hers", "x").sync();

    assert!(remote.knows("hers"));
    assert_eq!(remote.git(["branch", "--list", "private"]), "");
    ann.lessons(["doctor"]).says("lets `git push` overwrite the team's lessons");
    bob.lessons(["doctor"]).omits("refspec");
}

#[test]
fn a_mirror_clone_shares_lessons_and_doctor_says_what_a_fetch_would_lose() {
    let Team { remote, .. } = Team::new();
    let mirror = remote.clone_as("mirror.git", &["--mirror"]);

    mirror.init().advise("from-afar", "x").sync();

    assert!(remote.knows("from-afar"));
    mirror.lessons(["doctor"]).says("lets `git fetch` overwrite lessons");
}

#[test]
fn a_fetch_that_forces_all_notes_loses_no_proof() {
    let Team { ann, bob, .. } = Team::new();
    ann.git(["config", "--add", "remote.origin.fetch", "+refs/notes/*:refs/notes/*"]);
    bob.govern("his", "README.md").lessons(["verify", "his"]).succeeds();
    bob.sync();

    for id in ["first", "second"] {
        ann.govern(id, "README.md").lessons(["verify", id]).succeeds();
        ann.git(["fetch", "-q", "--prune"]);
    }

    assert_eq!(["first", "second", "his"].map(|id| ann.state_of(id)), ["proven"; 3]);
    ann.lessons(["doctor"]).says("proofs that origin lacks");
    ann.sync();
    bob.sync();
    assert_eq!(["first", "second"].map(|id| bob.state_of(id)), ["proven"; 2]);
}

#[test]
fn doctor_finds_a_push_refspec_that_sends_all_notes() {
    let Team { ann, .. } = Team::new();
    let push = |refspec| ann.git(["config", "remote.origin.push", refspec]);

    push("+refs/notes/*:refs/notes/*");
    ann.lessons(["doctor"]).says("+refs/notes/*:refs/notes/* lets `git push` overwrite");
    push("refs/notes/*:refs/notes/*");
    ann.lessons(["doctor"]).says("can break `git fetch`");
    ann.git(["config", "--add", "remote.origin.push", "^refs/notes/remotes/*"]);
    ann.lessons(["doctor"]).omits("refspec");
}

#[test]
fn the_clone_of_a_fork_follows_the_teams_ledger() {
    let (_team, clone) = forked();
    clone.lessons(["doctor"]).says("upstream has a ledger too");

    clone.lessons(["init", "--no-agents"]).succeeds().says("share the lessons through upstream");

    clone.lessons(["doctor"]).omits("has a ledger too");
    clone.git(["fetch", "-q", "upstream"]);
    clone.commit("README.md", "broken\n");
    clone.run("git", ["push", "upstream", "HEAD:main"]).exits(1).says("scope");
}

#[test]
fn a_fork_with_lessons_of_its_own_is_asked_to_choose() {
    let (_team, clone) = forked();
    clone.advise("ours-alone", "x");

    clone.lessons(["init", "--no-agents"]).succeeds().says("upstream has a ledger too");
    assert!(!clone.knows("scope"));

    clone.git(["config", "lessons.remote", "origin"]);
    clone.lessons(["init", "--no-agents"]).succeeds().omits("upstream");
}

#[test]
fn a_work_tree_of_a_bare_clone_is_set_up_and_still_pulls() {
    let Team { ann, remote, .. } = Team::new();
    ann.govern("scope", "README.md").lessons(["verify", "scope"]).succeeds();
    ann.sync();
    let (bare, work) = (remote.clone_as("bare.git", &["--bare"]), remote.beside("work"));
    bare.git(["worktree", "add", "-q", work.path(), "main"]);
    let config = bare.read("config");

    assert_eq!(work.init().state_of("scope"), "proven");
    work.lessons(["doctor"]).succeeds().says("refused a trial push");

    ann.commit("news.txt", "x").advise("later", "x").git(["push", "-q"]);
    work.git(["pull", "-q"]);
    assert!(work.dir.join("news.txt").exists() && work.knows("later"));
    work.commit("README.md", "broken\n")
        .run("git", ["push", "origin", "main"])
        .exits(1)
        .says("scope");

    work.lessons(["init", "--uninstall"]).succeeds();
    assert_eq!(bare.read("config"), config);
}
