//! `init`, and the hook that it installs.

use crate::sandbox::{Run, Sandbox, tool};

const HOOK: &str = ".git/hooks/pre-push";

/// Records its arguments and its input, as a stand-in for Git LFS's hook.
const SPY: &str = "echo \"$1\" > \"$HOME/spied\"; cat >> \"$HOME/spied\"";

fn push(repo: &Sandbox) -> Run {
    repo.run("git", ["push", "-q", "origin", "HEAD"])
}

/// Commits a governed change that has no proof.
fn drift(repo: &Sandbox) -> &Sandbox {
    repo.govern("scope", "README.md").commit("README.md", "unproven")
}

fn with_remote() -> Sandbox {
    let repo = Sandbox::new();
    repo.add_remote();
    repo
}

fn assert_spied_on_a_push(repo: &Sandbox) {
    let old = repo.git(["rev-parse", "origin/main"]);
    push(repo.commit("other.txt", &old)).succeeds();
    let expected =
        format!("origin\nHEAD {} refs/heads/main {old}\n", repo.git(["rev-parse", "HEAD"]));
    assert_eq!(repo.read(repo.home().join("spied")), expected);
}

#[test]
fn init_is_safe_to_repeat_and_uninstall_leaves_only_the_lessons() {
    let repo = with_remote();
    let config = repo.read(".git/config");

    repo.lessons(["init", "--dry-run"]).succeeds().says("would start the ledger").says(HOOK);
    assert_eq!(repo.git(["branch", "--list", "lessons"]), "");
    assert!(!repo.dir.join(HOOK).exists() && !repo.dir.join(".git/lessons").exists());

    let state =
        |repo: &Sandbox| (repo.read(".git/config"), repo.read(HOOK), repo.git(["for-each-ref"]));
    assert_eq!(state(repo.init()), state(repo.init()));
    assert!(
        repo.read(".git/config")
            .contains("+refs/notes/lessons*:refs/notes/remotes/origin/lessons*")
    );
    repo.git(["fetch", "--prune"]);

    repo.lessons(["init", "--uninstall"]).succeeds();
    repo.lessons(["init", "--uninstall"]).succeeds().says("Nothing is installed");
    assert_eq!(repo.read(".git/config"), config);
    assert!(!repo.dir.join(HOOK).exists());
    repo.lessons(["list"]).succeeds();
}

#[test]
fn an_existing_shell_hook_gets_the_same_input_and_is_given_back_whole() {
    let repo = with_remote();
    let before = repo.write_script(HOOK, SPY).read(HOOK);

    assert_spied_on_a_push(repo.init().init());
    push(drift(&repo)).exits(1).says("unverified");

    repo.lessons(["init", "--uninstall"]).succeeds();
    assert_eq!(repo.read(HOOK), before);
}

#[test]
fn any_other_hook_is_called_after_ours_and_can_still_refuse() {
    let repo = with_remote();
    let theirs = repo.home().join("their-hook");
    repo.write_script(&theirs, SPY).run("ln", ["-s", theirs.to_str().unwrap(), HOOK]).succeeds();

    assert_spied_on_a_push(repo.init().init());
    push(repo.write_script(&theirs, "echo not today; exit 1").commit("more.txt", ""))
        .exits(1)
        .says("not today");

    repo.lessons(["init", "--uninstall"]).succeeds();
    assert_eq!(std::fs::read_link(repo.dir.join(HOOK)).unwrap(), theirs);
}

#[test]
fn a_hook_that_was_switched_off_stays_off() {
    let repo = with_remote();
    repo.write(HOOK, "#!/bin/sh\nexit 1\n").init();

    push(repo.commit("other.txt", "")).succeeds();
}

#[test]
fn core_hooks_path_is_honoured() {
    let repo = with_remote();
    repo.git(["config", "core.hooksPath", "tools/hooks"]);
    repo.write("app/x", "").inside("app").init();

    assert!(repo.dir.join("tools/hooks/pre-push").exists());
    push(drift(&repo)).exits(1).says("unverified");
}

#[test]
fn a_hooks_folder_for_all_repositories_leaves_those_without_lessons_alone() {
    let repo = with_remote();
    repo.git(["config", "--global", "core.hooksPath", "~/hooks"]);
    let other = repo.beside("remote.git").clone_as("other", &[]);
    repo.init();

    push(other.switch("side").commit("other.txt", "")).succeeds();
    push(drift(&repo)).exits(1).says("unverified");
}

#[test]
fn init_and_the_hook_work_from_a_linked_work_tree() {
    let repo = with_remote();
    let linked = repo.beside("linked");
    repo.git(["worktree", "add", "-q", "-b", "side", linked.path()]);

    push(drift(linked.init())).exits(1).says("unverified");
    linked.lessons(["reverify"]).succeeds();
    push(&linked).succeeds();
    assert!(repo.dir.join(HOOK).exists());
}

#[test]
fn when_it_cannot_check_the_hook_refuses_and_says_why() {
    let repo = with_remote();
    repo.init().git(["branch", "-qD", "lessons"]);

    push(repo.commit("other.txt", ""))
        .exits(1)
        .says("cannot check this push")
        .says("no lessons ledger");
}

#[test]
fn a_linked_hook_keeps_its_name_its_target_and_its_neighbours() {
    let repo = with_remote();
    let dispatch = r#"cat "$(dirname "$(readlink -f "$0")")/greeting" "$(dirname "$0")/../../README.md"
        for step in "$0".d/*; do "$step" || exit; done"#;
    repo.write_script("ci/dispatch", dispatch).write("ci/greeting", "from the team\n");
    repo.run("ln", ["-s", "../../ci/dispatch", HOOK]).succeeds();
    repo.init().write_script(".git/hooks/pre-push.d/lint", "echo lint says no; exit 1");
    repo.lessons(["doctor"]).says("init would update the pre-push hook");

    push(repo.init().commit_all("More"))
        .exits(1)
        .says("from the team\n# Shop")
        .says("lint says no");

    repo.lessons(["init", "--uninstall"]).succeeds();
    push(&repo).exits(1).says("lint says no");
    assert!(!repo.dir.join(".git/hooks.before-lessons").exists());
}

#[test]
fn a_hook_that_the_first_release_renamed_gets_its_name_back() {
    let repo = with_remote();
    let call = r#"[ ! -x "$0.before-lessons" ] || exec "$0.before-lessons" "$@""#;
    repo.write_script(HOOK, &format!("# >>> git lessons >>>\n# <<< git lessons <<<\n{call}"));
    repo.write_script(".git/hooks/pre-push.before-lessons", "echo \"I am ${0##*/}.\"");

    push(repo.init().commit_all("More")).succeeds().says("I am pre-push.");
}

#[test]
fn uninstalling_from_a_shared_hook_leaves_the_other_repositories_gated() {
    for share in
        ["git config --global core.hooksPath ~/hooks", "rm -r .git/hooks; ln -s ~/hooks .git/hooks"]
    {
        let repo = with_remote();
        let other = repo.beside("remote.git").clone_as("other", &[]);
        for clone in [&repo, &other] {
            clone.run("sh", ["-c", &format!("mkdir -p ~/hooks; {share}")]).succeeds();
            drift(clone.init().switch("side"));
        }

        repo.lessons(["init", "--uninstall"]).succeeds().says("other repositories may use");
        repo.lessons(["init", "--uninstall"]).succeeds().says("Nothing is installed");

        push(&other).exits(1).says("unverified");
        push(&repo).succeeds();
        push(repo.init().commit("README.md", "again")).exits(1).says("unverified");
    }
}

#[test]
fn a_link_to_a_gated_hook_stays_a_link() {
    let repo = with_remote();
    let theirs = repo.home().join("their-hook");
    repo.write_script(&theirs, "# >>> git lessons >>>\n# <<< git lessons <<<\ntrue");
    repo.run("ln", ["-s", theirs.to_str().unwrap(), HOOK]).succeeds();

    push(drift(repo.init())).exits(1).says("unverified");
    repo.lessons(["init", "--uninstall"]).succeeds();

    assert!(repo.dir.join(HOOK).is_symlink() && repo.read(&theirs).contains("hook pre-push"));
}

#[test]
fn files_of_git_lfs_are_uploaded_when_it_comes_after_init_and_after_uninstall() {
    let Some(_) = tool("git-lfs") else { return };
    let repo = with_remote();
    repo.git(["lfs", "install", "--skip-repo"]);
    repo.init().git(["lfs", "track", "*.psd"]);
    let uploaded = || {
        let objects = walkdir::WalkDir::new(repo.beside("remote.git").dir.join("lfs/objects"));
        objects.into_iter().flatten().filter(|entry| entry.file_type().is_file()).count()
    };

    push(repo.commit("one.psd", "pixels")).succeeds();
    assert_eq!(uploaded(), 1);
    repo.lessons(["doctor"]).omits("LFS");

    repo.commit("two.psd", "more pixels").lessons(["init", "--uninstall"]).succeeds();
    push(&repo).succeeds();
    assert_eq!(uploaded(), 2);
    repo.git(["lfs", "install"]);

    repo.write_script(HOOK, "true").init().lessons(["doctor"]).says("does not call Git LFS");
}

#[test]
fn init_and_doctor_say_that_jujutsu_runs_no_hook() {
    let repo = with_remote();
    repo.write(".jj/.gitignore", "/*\n");

    repo.lessons(["init"]).succeeds().says("`jj git push` runs no git hook");
    repo.lessons(["doctor"]).succeeds().says("`jj git push` runs no git hook");
}

#[test]
fn init_has_pushes_run_checks_unless_someone_has_chosen() {
    let repo = with_remote();
    let local = || repo.run("git", ["config", "--local", "lessons.runOnPush"]).stdout;
    repo.init();
    assert_eq!(local(), "", "the global config says false");

    repo.git(["config", "--global", "--unset", "lessons.runOnPush"]);
    repo.lessons(["init"]).succeeds().says("by setting lessons.runOnPush");
    assert_eq!(local(), "true\n");
    repo.lessons(["init", "--uninstall"]).succeeds();
    assert_eq!(local(), "");

    repo.git(["config", "lessons.runOnPush", "false"]);
    repo.init().lessons(["init", "--uninstall"]).succeeds();
    assert_eq!(local(), "false\n");
}
