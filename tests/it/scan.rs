//! Tombstones and retractions, in `scan`, `gate` and the pre-push hook.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// Records the tombstone `old-api` for `get_user`, with any other flags.
fn retire<'a>(repo: &'a Sandbox, flags: &[&str]) -> &'a Sandbox {
    let record =
        ["record", "--type", "tombstone", "--id", "old-api", "--title", "The old API is gone"];
    repo.lessons(
        [&record, &["--name", "get_user", "--fix", "call fetch_user"][..], flags].concat(),
    )
    .succeeds();
    repo
}

fn retract(repo: &Sandbox) {
    let record = ["record", "--type", "retraction", "--id", "cache", "--title", "It needs a lock"];
    repo.lessons([&record[..], &["--quote", "The cache is thread-safe."]].concat()).succeeds();
}

/// Each finding as `path:line`, or as `path`.
pub fn places(report: &Value) -> Vec<String> {
    let place =
        |finding: &Value| match (finding["path"].as_str().unwrap(), finding["line"].as_u64()) {
            (path, Some(line)) => format!("{path}:{line}"),
            (path, None) => path.to_owned(),
        };
    report["findings"].as_array().unwrap_or_else(|| panic!("{report}")).iter().map(place).collect()
}

fn gate(repo: &Sandbox) -> Vec<String> {
    places(&repo.json(["gate", "--base", "main"]))
}

#[test]
fn a_hit_says_where_it_is_and_what_to_write_instead() {
    let repo = Sandbox::with_ledger();
    retire(&repo, &[]).lessons(["scan"]).succeeds().says("Nothing found");
    repo.write("app/文.py", "x = 1\n用 get_user(get_user_id)\n");

    repo.inside("app")
        .lessons(["scan"])
        .exits(1)
        .says("app/文.py:2:3: error: `get_user` is retired: call fetch_user [old-api]");
    let expected = json!([{
        "kind": "tombstone", "lesson": "old-api", "path": "app/文.py", "line": 2, "column": 3, "blocking": true,
        "message": "`get_user` is retired: call fetch_user", "title": "The old API is gone",
    }]);
    assert_eq!(repo.json(["scan"])["findings"], expected);
}

#[test]
fn every_text_file_that_git_tracks_or_would_add_is_scanned() {
    let repo = Sandbox::with_ledger();
    retire(&repo, &[]);
    for path in ["Makefile", ".github/ci.yml", "forced.log", "deleted.txt"] {
        repo.write(path, "get_user");
    }
    repo.commit_all("Add files").commit(".gitignore", "*.log\n");
    std::fs::remove_file(repo.dir.join("deleted.txt")).unwrap();
    repo.write("new.sql", "get_user")
        .write("ignored.log", "get_user")
        .write("image.png", "\0 get_user");
    repo.run("ln", ["-s", "ignored.log", "link"]).succeeds();

    assert_eq!(
        places(&repo.json(["scan"])),
        [".github/ci.yml:1", "Makefile:1", "forced.log:1", "new.sql:1"]
    );
    let committed = [".github/ci.yml:1", "Makefile:1", "deleted.txt:1", "forced.log:1"];
    assert_eq!(places(&repo.json(["scan", "--rev", "HEAD"])), committed);
}

#[test]
fn files_outside_a_sparse_checkout_are_scanned() {
    let repo = Sandbox::with_ledger();
    retire(&repo, &[]).commit("far/a.py", "get_user").git(["sparse-checkout", "set", "near"]);

    assert_eq!(places(&repo.json(["scan"])), ["far/a.py:1"]);
}

#[test]
fn allowed_files_allowed_lines_and_retired_lessons_are_not_hits() {
    let repo = Sandbox::with_ledger();
    retire(&repo, &["--allow", "CHANGELOG.md,migrations"]);
    repo.write("CHANGELOG.md", "get_user").write("migrations/1.py", "get_user");
    repo.write("a.py", "get_user  # lessons:allow old-api\nget_user\n");
    assert_eq!(places(&repo.json(["scan"])), ["a.py:2"]);

    repo.lessons(["retire", "old-api", "--obsolete"]).succeeds();
    repo.lessons(["scan"]).succeeds().says("Nothing to look for");
}

#[test]
fn a_retired_path_that_comes_back_is_found_and_blocks() {
    let repo = Sandbox::with_ledger();
    retire(&repo, &["--name", "scripts/deploy.sh"])
        .switch("feature")
        .commit("scripts/deploy.sh", "");

    assert_eq!(places(&repo.json(["scan"])), ["scripts/deploy.sh"]);
    repo.lessons(["gate", "--base", "main"])
        .exits(1)
        .says("the path `scripts/deploy.sh` is retired");
}

#[test]
fn the_gate_blocks_only_the_hits_that_a_change_adds() {
    let repo = Sandbox::with_ledger();
    repo.write("a.py", "get_user(1)\n# The cache is thread-safe.\n")
        .commit("b.py", "get_user(2)\n");
    retract(retire(&repo, &[]));

    repo.switch("feature").git(["mv", "b.py", "renamed.py"]);
    repo.write("a.py", "pass\n")
        .commit("c.py", "# The cache\n# is thread-safe.\nif a:\n  get_user(1)\n");
    repo.lessons(["gate", "--base", "main"]).succeeds();

    repo.write("a.py", "pass\nget_user(3)\n").commit("d.md", "The *cache* is\r\nthread-safe\r\n");
    assert_eq!(gate(&repo).len(), 2);
    repo.lessons(["gate", "--base", "main"]).exits(1).says("a.py:2:1").says("It needs a lock");
}

#[test]
fn the_gate_reads_no_file_that_the_change_left_alone() {
    let repo = Sandbox::with_ledger();
    retire(&repo, &[])
        .commit("old.py", "get_user(1)\n")
        .switch("feature")
        .commit("new.py", "get_user(2)\n");
    let blob = repo.git(["rev-parse", "HEAD:old.py"]);
    std::fs::remove_file(repo.dir.join(".git/objects").join(&blob[..2]).join(&blob[2..])).unwrap();

    assert_eq!(gate(&repo), ["new.py:1"]);
    repo.lessons(["scan", "--rev", "HEAD"]).exits(2).says("old.py");
}

#[test]
fn a_lesson_is_left_out_on_the_branches_that_it_skips() {
    let repo = Sandbox::with_ledger();
    retire(&repo, &["--skip-branches", "release/**"])
        .switch("release/1")
        .commit("a.py", "get_user");

    repo.lessons(["scan"]).succeeds();
    repo.lessons(["gate", "--base", "main", "--into", "release/1"]).succeeds();
    repo.lessons(["gate", "--base", "main"]).exits(1);
}

#[test]
fn a_push_is_refused_for_a_new_hit_but_not_for_merging_someone_elses() {
    let repo = Sandbox::new();
    repo.add_remote();
    repo.init()
        .switch("feature")
        .commit("mine.py", "pass\n")
        .git(["push", "-q", "origin", "feature"]);
    repo.switch("main").commit("theirs.py", "get_user(1)\n").git(["push", "-q", "origin", "main"]);
    retire(&repo, &[]).switch("feature").git(["merge", "-q", "--no-edit", "main"]);
    repo.git(["push", "-q", "origin", "feature"]);

    repo.commit("mine.py", "get_user(2)\n");
    repo.run("git", ["push", "origin", "feature"])
        .exits(1)
        .says("mine.py:1:1")
        .says("call fetch_user")
        .omits("reverify");
}
