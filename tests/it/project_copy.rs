//! A binary that is installed only in the project. `.ci/try-packages` does this with real packages.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox, tool};

const BINARY: &str = env!("CARGO_BIN_EXE_git-lessons");
const IN_VENV: &str = ".venv/bin/git-lessons";
const HOOK: &str = ".git/hooks/pre-push";
const ALL_AGENTS: &str = "--agent=claude,codex,gemini,cursor,copilot,opencode";

impl Sandbox {
    /// The same sandbox, with no git-lessons on its PATH.
    fn without_binary(&self) -> Self {
        let has_none = |folder: &PathBuf| !folder.join("git-lessons").exists();
        let all = std::env::var("PATH").unwrap();
        let path = std::env::join_paths(std::env::split_paths(&all).filter(has_none)).unwrap();
        self.with_env("PATH", path.to_str().unwrap())
    }

    fn link_binary(&self, path: &str) -> &Self {
        self.write(path, "").run("ln", ["-sf", BINARY, path]).succeeds();
        self
    }
}

/// A clone with a remote, in which `legacy_fetch` is retired and nothing is on PATH.
fn project() -> Sandbox {
    let repo = Sandbox::with_ledger();
    let about = ["--type", "tombstone", "--id", "no-legacy", "--title", "Gone"];
    repo.lessons([&["record"][..], &about, &["--name", "legacy_fetch"]].concat()).succeeds();
    repo.commit(".gitignore", "node_modules\n.venv\n").add_remote();
    repo.without_binary()
}

fn init(repo: &Sandbox, args: &[&str]) -> Run {
    repo.run(BINARY, [&["init"], args].concat())
}

fn push_the_name(repo: &Sandbox) -> Run {
    repo.commit("new.py", "legacy_fetch()\n").run("git", ["push", "origin", "HEAD"])
}

fn linked(repo: &Sandbox) -> Sandbox {
    let linked = repo.beside("linked tree");
    repo.git(["worktree", "add", "-q", linked.path(), "-b", "linked"]);
    linked
}

#[test]
fn the_gate_finds_the_projects_copy_from_each_work_tree() {
    for place in [IN_VENV, "node_modules/.bin/git-lessons"] {
        let repo = project();
        let linked = linked(repo.link_binary(place));

        push_the_name(&repo).exits(1).says("no-legacy");
        push_the_name(&linked).exits(1).says("no-legacy");
        linked.run(BINARY, ["doctor"]).says("reached the gate");
    }
}

#[test]
fn the_gate_passes_npms_launcher_by_even_when_that_is_on_path() {
    let repo = project();
    let package = "node_modules/git-lessons/bin/git-lessons.sh";
    repo.link_binary("node_modules/@git-lessons/some-platform/bin/git-lessons")
        .write_script(package, include_str!("../../packaging/npm/git-lessons.sh"))
        .write_script("node_modules/.bin/git-lessons", "echo node was started");
    let as_husky_does = "PATH=node_modules/.bin:$PATH git push";

    repo.commit("new.py", "legacy_fetch()\n");

    repo.run("sh", ["-c", as_husky_does]).exits(1).says("no-legacy").omits("node was started");
}

#[test]
fn a_file_in_the_project_does_not_replace_an_installed_program() {
    let repo = project();
    repo.write_script(IN_VENV, "true").link_binary("../bin/git-lessons");
    repo.commit("new.py", "legacy_fetch()\n");

    repo.run("sh", ["-c", "PATH=$PWD/../bin:$PATH git push"]).exits(1).says("no-legacy");
}

#[test]
fn a_program_that_a_branch_brings_is_never_run() {
    let repo = project();
    repo.write_script(IN_VENV, "touch ../ran").git(["add", "--force", IN_VENV]);

    push_the_name(&repo).exits(1).says("cannot be checked");
    repo.run("test", ["-e", "../ran"]).exits(1);
}

#[test]
fn the_gate_finds_a_users_copy_that_path_lacks() {
    let repo = project();
    repo.link_binary("../home/.local/bin/git-lessons");

    push_the_name(&repo).exits(1).says("no-legacy");
}

#[test]
fn without_any_copy_a_clone_that_uses_lessons_refuses_and_another_warns() {
    let repo = project();
    repo.commit("notes.txt", "harmless");

    repo.run("git", ["push"]).exits(1).says("git-lessons is not on PATH, nor installed");
    repo.run(BINARY, ["doctor"]).says("hooks cannot find git-lessons");

    repo.run("rm", ["-r", ".git/lessons"]).succeeds();
    repo.run("git", ["push"]).succeeds().says("this push was not checked");
}

#[test]
fn git_lessons_runs_the_projects_copy_in_the_folder_where_it_is_typed() {
    let repo = project();
    init(repo.link_binary(IN_VENV), &[]).succeeds().says("alias.lessons");
    init(&repo, &[]).says("Already set up");
    let folder = linked(repo.commit("my app/a.py", "")).inside("my app");

    let about = ["--type", "rule", "--id", "near", "--title", "It's $near", "--files", "a.py"];
    folder.git([&["lessons", "record"][..], &about].concat());

    let shown = folder.run("git", ["lessons", "show", "near", "--json"]).json();
    assert_eq!(shown["lesson"]["files"], json!(["my app/a.py"]));
    assert_eq!(shown["lesson"]["title"], "It's $near");
    folder.run("git", ["lessons", "drift", "--gate"]).exits(1);

    repo.run("rm", [IN_VENV]).succeeds();
    repo.run("git", ["lessons", "list"]).exits(2).says("nor installed in this project");
    init(&repo, &["--uninstall"]).succeeds();
    repo.run("git", ["config", "alias.lessons"]).exits(1);
}

#[test]
fn agents_hooks_and_server_reach_the_projects_copy_from_a_linked_work_tree() {
    let repo = project();
    init(repo.link_binary(IN_VENV), &["--agent=claude"]).succeeds();
    let linked = linked(repo.commit("app/a.py", ""));
    let settings = |path| serde_json::from_str::<Value>(&linked.read(path)).unwrap();
    let hooks = settings(".claude/settings.json")["hooks"].clone();
    let line = |event: &str| hooks[event][0]["hooks"][0]["command"].as_str().unwrap().to_owned();
    let folder = linked.write("app/new.py", "legacy_fetch()\n").inside("app");

    let edit =
        json!({"cwd": folder.path(), "tool_name": "Write", "tool_input": {"file_path": "new.py"}});
    Run::of(folder.command("sh").args(["-c", &line("PostToolUse")]), edit.to_string().as_bytes())
        .says("no-legacy");

    let server = &settings(".mcp.json")["mcpServers"]["lessons"];
    assert_eq!(server, &json!({"command": "git", "args": ["lessons", "mcp"]}));
    if cfg!(feature = "mcp") {
        let client = json!({"name": "test", "version": "1"});
        let params =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        let hello = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params});
        Run::of(folder.command("git").args(["lessons", "mcp"]), format!("{hello}\n").as_bytes())
            .says("serverInfo");
    }

    repo.git(["config", "--unset", "alias.lessons"]);
    folder.run("sh", ["-c", &line("SessionStart")]).succeeds().says("npx git-lessons init");
    repo.run(BINARY, ["doctor"]).says("init would have `git lessons` find the project's copy");
}

#[test]
fn init_moves_agents_to_a_copy_that_the_project_gains_and_never_back() {
    let (earlier, fresh) = (project(), project());
    let wiring = |repo: &Sandbox| {
        repo.commit_all("Wire").git(["grep", "-h", ""]).replace(char::is_whitespace, "")
    };
    init(&earlier, &[ALL_AGENTS]).succeeds();
    earlier.link_binary(IN_VENV).run(BINARY, ["doctor"]).says("settings.json are older");

    init(&earlier, &[ALL_AGENTS]).succeeds();
    init(fresh.link_binary(IN_VENV), &[ALL_AGENTS]).succeeds();

    assert_eq!(wiring(&earlier), wiring(&fresh));
    earlier.run("git", ["grep", "-E", "git-lessons( hook|\", *\"(args|mcp))"]).exits(1);
    earlier.run("rm", [IN_VENV]).succeeds();
    init(&earlier, &[ALL_AGENTS]).says("Already set up");
    init(&earlier, &["--uninstall"]).succeeds();
    earlier.run("git", ["grep", "lessons"]).exits(1);
}

#[test]
fn the_hook_of_the_first_release_works_until_init_updates_it() {
    let repo = project();
    let present = repo.read(HOOK);
    repo.link_binary("../bin/git-lessons").write(HOOK, include_str!("../fixtures/0.1/pre-push"));
    repo.commit("new.py", "legacy_fetch()\n");
    repo.run("sh", ["-c", "PATH=$PWD/../bin:$PATH git push"]).exits(1).says("no-legacy");

    repo.link_binary(IN_VENV).run(BINARY, ["doctor"]).says("run `git lessons init`");
    init(&repo, &[]).says("update the pre-push hook");

    assert_eq!(repo.read(HOOK), present);
    if tool("shellcheck").is_some() {
        repo.run("shellcheck", [HOOK]).succeeds();
    }
}
