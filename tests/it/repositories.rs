//! Every kind of repository that git makes, and the places where gix alone would answer wrongly.

use crate::sandbox::{Sandbox, has_reftable, needs, tool};

const AWKWARD: &str = "app/[id] 订单.tsx";

/// Records, proves, breaks, is refused, mends and pushes.
fn do_the_main_job(repo: &Sandbox) {
    repo.init().write(AWKWARD, "good\n").govern("scope", AWKWARD);
    repo.lessons(["verify", "scope"]).succeeds();
    repo.commit_all("First").add_remote();
    assert_eq!(repo.git(["notes", "--ref=lessons", "list"]).lines().count(), 1);

    repo.commit(AWKWARD, "changed\n")
        .run("git", ["push"])
        .exits(1)
        .says(&format!("changed: {AWKWARD}"));
    repo.inside("app").lessons(["reverify"]).succeeds();
    repo.run("git", ["push"]).succeeds();
    repo.lessons(["retire", "scope", "--obsolete"]).succeeds();
    assert!(repo.git(["show", "lessons:lessons/scope.md"]).contains("obsolete"));
    repo.git(["fsck", "--strict"]);
}

/// Whether what `verify` snapshots in the work tree is what git then commits.
fn assert_hashed_as_git_does(repo: &Sandbox) {
    repo.lessons(["record", "--type", "rule", "--title", "all", "--files", ".", "--run", "true"])
        .succeeds();
    repo.lessons(["verify", "all"]).succeeds();
    repo.commit_all("Stage it").lessons(["drift", "--gate", "--rev", "HEAD"]).succeeds();
    repo.lessons(["drift", "--gate"]).succeeds();
}

#[test]
fn the_main_job_works_before_the_first_commit() {
    do_the_main_job(&Sandbox::unborn(&[]));
}

#[test]
fn the_main_job_works_with_sha256() {
    do_the_main_job(&Sandbox::unborn(&["--object-format=sha256"]));
}

#[test]
fn the_main_job_works_with_reftable() {
    if has_reftable() {
        do_the_main_job(&Sandbox::unborn(&["--ref-format=reftable"]));
    }
}

#[test]
fn the_main_job_works_with_a_split_index_and_no_configured_identity() {
    let repo = Sandbox::unborn(&[]);
    repo.git(["config", "core.splitIndex", "true"]);
    repo.git(["config", "--global", "--unset", "user.email"]);
    do_the_main_job(&repo.with_env("EMAIL", "env@example.com"));
}

#[test]
fn a_detached_head_is_a_side_branch_of_its_own() {
    let repo = Sandbox::with_ledger();
    repo.git(["switch", "-q", "--detach"]);
    repo.commit("a.py", "good").govern("scope", "a.py").lessons(["verify", "scope"]).succeeds();

    repo.commit("a.py", "changed").lessons(["gate", "--base", "main"]).exits(1).says("stale");
    assert_eq!(repo.switch("main").state_of("scope"), "pending");
}

#[test]
fn line_ends_encodings_filters_and_modes_hash_as_git_add_does() {
    let repo = Sandbox::with_ledger();
    repo.commit("was-crlf.txt", "committed\r\n");
    repo.git(["config", "core.autocrlf", "true"]);
    repo.git(["config", "filter.upper.clean", "tr a-z A-Z"]);
    repo.write(
        ".gitattributes",
        "*.up filter=upper\n*.id ident\n*.bin -text\n*.sjis working-tree-encoding=SHIFT-JIS\n",
    );
    repo.write("was-crlf.txt", "edited\r\n")
        .write("new.txt", "a\r\nb\r\n")
        .write("raw.bin", "a\r\n")
        .write("empty", "");
    repo.write("a.up", "lower\n")
        .write("a.id", "$Id: 12 $\n")
        .write("a.sjis", b"\x93\xfa\x96\x7b\n")
        .write_script("run.sh", "");
    repo.run("ln", ["-s", "nowhere", "link"]).succeeds();

    assert_hashed_as_git_does(&repo);
}

#[test]
fn a_file_in_git_lfs_hashes_as_its_pointer_and_both_hooks_run() {
    let Some(_) = tool("git-lfs") else { return };
    let repo = Sandbox::new();
    repo.git(["lfs", "install", "--local"]);
    let remote = repo.add_remote();
    repo.git(["lfs", "track", "*.psd"]);

    assert_hashed_as_git_does(repo.init().write("art.psd", "pixels"));

    repo.git(["push", "-q"]);
    assert!(remote.dir.join("lfs/objects").exists());
}

#[test]
fn a_required_filter_that_fails_is_an_error() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    repo.git(["config", "filter.bad.clean", "false"]);
    repo.git(["config", "filter.bad.required", "true"]);

    repo.write(".gitattributes", "*.py filter=bad")
        .write("a.py", "changed")
        .lessons(["drift"])
        .exits(2)
        .says("a.py");
}

#[test]
fn an_edit_of_the_same_size_in_the_same_second_is_seen() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    for (content, state) in [("evil\n", "stale"), ("good\n", "proven"), ("vile\n", "stale")] {
        repo.git(["add", "a.py"]);
        assert_eq!(repo.write("a.py", content).state_of("scope"), state);
    }
}

#[test]
fn options_given_to_git_itself_are_obeyed() {
    let repo = Sandbox::new();
    let lessons = |args: &[&str]| {
        repo.git(
            [
                &[
                    "-c",
                    "lessons.branch=team/notes",
                    "-c",
                    "user.email=it's@example.com",
                    "lessons",
                ],
                args,
            ]
            .concat(),
        )
    };
    lessons(&["init"]);

    assert_eq!(repo.git(["log", "-1", "--format=%ae", "team/notes"]), "it's@example.com");
    assert_eq!(repo.git(["branch", "--list", "lessons"]), "");
}

#[test]
fn a_tag_named_like_the_ledger_is_not_mistaken_for_it() {
    let repo = Sandbox::new();
    repo.git(["tag", "lessons"]);
    repo.git(["update-ref", "refs/tags/refs/heads/lessons", "HEAD"]);

    repo.init().lessons(["record", "--type", "rule", "--title", "x"]).succeeds();
}

#[test]
fn another_users_repository_is_refused_as_git_refuses_it() {
    let repo = Sandbox::with_ledger();
    if !needs("root", repo.run("chown", ["-R", "54321", "."]).code == Some(0)) {
        return;
    }
    repo.lessons(["list"]).exits(2).says("cannot open");

    repo.git(["config", "--global", "safe.directory", repo.path()]);
    repo.lessons(["list"]).succeeds();
}

#[test]
fn a_plain_clone_reads_lessons_but_does_not_guess_at_proofs() {
    let clone = Sandbox::with_lesson("scope", "a.py").clone_as("clone", &[]);

    clone.lessons(["list"]).succeeds().says("scope");
    clone.lessons(["verify", "scope", "--yes"]).succeeds();
    for command in [&["drift"][..], &["gate", "--base", "HEAD~"]] {
        clone.lessons(command).exits(2).says("git lessons sync");
    }
    clone.init().git(["fetch", "-q"]);
    clone.lessons(["drift", "--gate"]).succeeds();
}

#[test]
fn a_shallow_clone_keeps_its_proofs_and_admits_to_a_missing_merge_base() {
    let origin = Sandbox::with_lesson("scope", "a.py");
    origin.switch("feature").commit("one.txt", "").switch("main").commit("two.txt", "");
    let clone = origin.clone_as("clone", &["--depth=1", "--no-single-branch"]);
    clone.init().git(["fetch", "-q"]);

    clone.lessons(["drift", "--gate"]).succeeds().says("1 proven");
    clone.lessons(["gate", "--base", "origin/feature"]).exits(2).says("--unshallow");
    clone.lessons(["update", "scope", "--fix", "f"]).succeeds();
    clone.lessons(["log", "scope"]).succeeds().says("+fix: f");
}

#[test]
fn a_partial_clone_never_takes_a_missing_blob_for_a_missing_lesson() {
    let origin = Sandbox::with_lesson("scope", "a.py");
    origin.git(["config", "uploadpack.allowFilter", "true"]);
    origin.git(["config", "uploadpack.allowAnySHA1InWant", "true"]);
    let clone = origin.clone_as("clone", &["--filter=blob:none"]);

    clone.lessons(["list"]).exits(2).says("git lessons sync");

    clone.init().lessons(["drift", "--gate"]).succeeds().says("1 proven");
}

#[test]
fn a_path_outside_a_sparse_checkout_is_not_deleted_and_cannot_be_proven() {
    for index in ["--sparse-index", "--no-sparse-index"] {
        let repo = Sandbox::with_lesson("scope", "far/away/a.py");
        repo.commit("near/b.py", "").git(["sparse-checkout", "set", index, "near"]);

        assert_eq!(repo.state_of("scope"), "proven");
        repo.lessons(["verify", "scope"]).exits(2).says("sparse");
    }
}

#[test]
fn a_pattern_inside_a_submodule_governs_its_gitlink() {
    let repo = Sandbox::with_ledger();
    let library = repo.clone_as("library", &[]);
    library.commit("src/lib.c", "good");
    repo.git(["submodule", "add", "-q", &library.url(), "vendor/lib"]);
    repo.commit_all("Add it")
        .govern("scope", "vendor/lib/src/lib.c")
        .lessons(["verify", "scope"])
        .succeeds();
    assert!(repo.git(["show", "refs/notes/lessons:snapshots/scope"]).contains("\n160000 "));

    let inside = repo.inside("vendor/lib");
    inside.write("src/lib.c", "edited");
    repo.lessons(["verify", "scope"]).exits(2).says("uncommitted changes");
    inside.commit_all("Edit it");
    assert_eq!(repo.state_of("scope"), "stale");
    repo.commit_all("Move it")
        .lessons(["gate", "--base", "HEAD~"])
        .exits(1)
        .says("changed: vendor/lib");
}

#[test]
fn a_bare_repository_can_gate_what_it_holds() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    let bare = repo.commit("a.py", "changed").clone_as("bare.git", &["--mirror"]);

    bare.lessons(["gate", "--base", "main~"]).exits(1).says("stale");
    bare.with_env("GIT_DIR", ".").lessons(["drift", "--gate"]).exits(1);
    bare.lessons(["verify", "scope", "--yes"]).exits(2).says("no work tree");
}
