//! `init` and the settings of coding agents.

use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox};

const ALL: &str = "--agent=claude,codex,gemini,cursor,copilot,opencode,other";

fn init(repo: &Sandbox, args: &[&str]) -> Run {
    repo.lessons([&["init", "--no-seed", "--no-hook"], args].concat())
}

fn changed(repo: &Sandbox) -> Vec<String> {
    let status = repo.git(["status", "--porcelain", "--untracked-files=all"]);
    status.lines().map(|line| line[3..].to_owned()).collect()
}

fn settings(repo: &Sandbox, path: &str) -> Value {
    serde_json::from_str(&repo.read(path)).unwrap()
}

#[test]
fn every_file_written_is_listed_and_uninstall_leaves_no_trace() {
    let repo = Sandbox::new();
    let planned = init(&repo, &[ALL, "--dry-run"]);
    assert_eq!(changed(&repo), [""; 0]);

    let done = init(&repo, &[ALL]);

    assert_eq!(changed(&repo).len(), 11);
    for path in changed(&repo) {
        planned.says(&path);
        done.says(&path);
    }
    init(&repo, &[ALL]).says("Already set up.");
    init(&repo, &["--uninstall"]).succeeds();
    assert_eq!(repo.run("ls", ["-A"]).stdout, ".git\nREADME.md\n");
}

#[test]
fn settings_keep_every_byte_through_init_and_uninstall() {
    let files = [
        (
            ".claude/settings.json",
            "\u{feff}{\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [{\"hooks\": [{\"command\": \"make\"}]}],\r\n\t\t\"SessionStart\": []\r\n\t}\r\n}",
        ),
        (".mcp.json", "{\"mcpServers\":{}}"),
        (".gemini/settings.json", "// ours\n{\n    \"n\": 1.50, // \\u00e9\n}\n"),
        (".cursor/hooks.json", "{ \"version\": 1 }\n"),
        (".cursor/mcp.json", "{}\n"),
        (".codex/config.toml", "model = 'x' # why\r\n[mcp_servers.db]\r\ncommand = 'db'"),
        ("opencode.jsonc", "{\n  // nothing yet\n}\n"),
        ("AGENTS.md", "# Rules\n"),
    ];
    let repo = Sandbox::new();
    for (path, text) in files {
        repo.write(path, text);
    }

    init(&repo, &[ALL]).succeeds();

    for (path, before) in files {
        let after = repo.read(path);
        let mut rest = after.chars();
        assert!(before.chars().all(|kept| rest.any(|c| c == kept)), "{path}: {after}");
        assert!(after.contains("lessons"), "{path}");
        assert_eq!(after.replace("\r\n", "").contains('\n'), !before.contains('\r'), "{path}");
    }
    init(&repo, &["--uninstall"]).succeeds();
    for (path, before) in files {
        assert_eq!(repo.read(path), before);
    }
    repo.run("git", ["config", "lessons.keepEmpty"]).exits(1);
}

#[test]
fn uninstall_keeps_what_was_added_since_and_the_agents_not_named() {
    let repo = Sandbox::new();
    init(&repo, &["--agent=claude,gemini"]).succeeds();
    let mut edited = settings(&repo, ".claude/settings.json");
    edited["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(json!({"command": "make"}));
    repo.write(".claude/settings.json", edited.to_string());

    init(&repo, &["--uninstall", "--agent=claude"]).succeeds();

    let left = json!({"hooks": {"Stop": [{"hooks": [{"command": "make"}]}]}});
    assert_eq!(settings(&repo, ".claude/settings.json"), left);
    assert_eq!(changed(&repo), [".claude/settings.json", ".gemini/settings.json"]);
}

#[test]
fn agents_are_found_in_the_repository_or_else_at_home() {
    let wired = |files: &[&str], args: &[&str]| {
        let repo = Sandbox::new();
        files.iter().fold(&repo, |repo, file| repo.write(file, "")).commit_all("Add");
        init(&repo, args).succeeds();
        changed(&repo).join(" ")
    };
    assert_eq!(wired(&[], &[]), "");
    assert_eq!(wired(&["GEMINI.md"], &["--no-agents"]), "");
    assert_eq!(wired(&["GEMINI.md", "../home/.claude/x"], &[]), ".gemini/settings.json");
    assert_eq!(wired(&["../home/.claude/x"], &[]), ".claude/settings.json .mcp.json");
    assert_eq!(wired(&["AGENTS.md"], &[]), "AGENTS.md .mcp.json");
}

#[test]
fn a_broken_file_is_named_and_no_agent_is_wired() {
    for (text, cause) in
        [("{\n\"a\": 1\n\"b\"", "line"), ("[]", "object"), ("{\"hooks\": 1}", "`hooks`")]
    {
        let repo = Sandbox::new();
        repo.commit(".gemini/settings.json", text);
        init(&repo, &[ALL]).exits(2).says(".gemini/settings.json").says(cause);
        assert_eq!(changed(&repo), [""; 0]);
    }
}

#[test]
fn a_link_is_written_through_only_inside_the_repository() {
    let repo = Sandbox::new();
    repo.write("../elsewhere.json", "{}").write("CLAUDE.md", "# Rules\n");
    repo.run("ln", ["-s", "../elsewhere.json", ".mcp.json"]).succeeds();
    repo.run("ln", ["-s", "CLAUDE.md", "AGENTS.md"]).succeeds();

    init(&repo, &["--agent=other"]).succeeds().says(".mcp.json links out");

    assert_eq!(repo.read("../elsewhere.json"), "{}");
    assert!(repo.read("CLAUDE.md").contains("git lessons brief"));
}

#[test]
fn a_server_of_the_same_name_is_left_alone() {
    let repo = Sandbox::new();
    let theirs = r#"{"mcpServers": {"lessons": {"command": "school"}}}"#;
    repo.write(".mcp.json", theirs);
    init(&repo, &["--agent=claude"]).succeeds().says("already named");
    init(&repo, &["--uninstall"]).succeeds();
    assert_eq!(repo.read(".mcp.json"), theirs);
}

#[test]
fn without_the_binary_each_hook_exits_0_and_only_the_first_says_so() {
    let repo = Sandbox::new();
    init(&repo, &["--agent=claude"]).succeeds();
    let bare = repo.with_env("PATH", "/nonexistent");
    for (event, groups) in settings(&repo, ".claude/settings.json")["hooks"].as_object().unwrap() {
        let line = ["-c", groups[0]["hooks"][0]["command"].as_str().unwrap()];
        let run = bare.run("/bin/sh", line);
        if event == "SessionStart" {
            crate::hooks::assert_has(&run.succeeds().json()["systemMessage"], "not installed");
        } else {
            assert_eq!(run.succeeds().output(), "");
        }
        let off = bare.with_env("GIT_LESSONS_AGENT_HOOKS", "off").run("/bin/sh", line);
        assert_eq!(off.succeeds().output(), "");
    }
}

#[test]
fn uninstall_warns_of_settings_that_the_team_shares() {
    let repo = Sandbox::new();
    init(&repo, &["--agent=claude"]).succeeds();
    init(&repo, &["--uninstall", "--dry-run"]).succeeds().omits("tracked");
    repo.commit_all("Wire Claude Code");

    init(&repo, &["--uninstall"])
        .succeeds()
        .says(".claude/settings.json is tracked by git and shared")
        .says("git restore .mcp.json");
}

#[test]
fn doctor_notices_the_hooks_of_the_first_release_and_init_brings_them_up_to_date() {
    let repo = Sandbox::with_ledger();
    init(&repo, &["--agent=claude"]).succeeds();
    let present = settings(&repo, ".claude/settings.json");
    let mut older = present.clone();
    older["hooks"].as_object_mut().unwrap().remove("PreToolUse");
    older["hooks"]["Stop"][0]["hooks"][0]["timeout"] = 10.into();
    repo.write(".claude/settings.json", older.to_string());
    repo.lessons(["doctor"]).says("the hooks in .claude/settings.json are older");

    init(&repo, &["--agent=claude"]).succeeds();

    assert_eq!(settings(&repo, ".claude/settings.json"), present);
    repo.lessons(["doctor"]).says("wired once: Claude Code");

    repo.write(repo.home().join(".claude/settings.json"), older.to_string());
    init(&repo, &["--uninstall", "--agent=claude"]).succeeds();
    repo.lessons(["doctor"]).says("the hooks in ~/.claude/settings.json are older");
}

#[test]
fn doctor_says_that_claude_code_runs_no_hooks_in_a_subfolder() {
    let repo = Sandbox::with_ledger();
    init(repo.commit("app/a.py", ""), &["--agent=claude"]).succeeds();
    repo.lessons(["doctor"]).omits("runs no hooks");
    repo.inside("app").lessons(["doctor"]).says("runs no hooks when it is started in this folder");
}
