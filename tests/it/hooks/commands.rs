//! The hook before a shell command: lessons' `commands`, and the ways around the gate.

use serde_json::{Value, json};

use super::{Session, assert_has, context, keys};
use crate::brief;
use crate::sandbox::Sandbox;

fn with_commands() -> Sandbox {
    brief::with(&[
        ("pnpm", "title: We use pnpm\nfix: run pnpm add\ncommands: [npm install]"),
        ("lease", "title: No blind force\ncommands: [git push --force]\nskip_branches: [scratch]"),
        ("slow", "title: All is slow\nfix: name a target\ncommands: [make all]\nseverity: warn"),
        ("old", "title: No yarn\ncommands: [yarn]\nretired: {reason: we allow it}"),
    ])
}

#[test]
fn each_agent_is_denied_in_its_own_dialect() {
    let repo = with_commands();
    let input = json!({"command": "npm install left-pad"});
    let specific =
        ["/hookSpecificOutput/permissionDecision", "/hookSpecificOutput/permissionDecisionReason"];
    for (payload, [decision, reason]) in [
        (
            json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": input}),
            specific,
        ),
        (json!({"turn_id": "t", "tool_name": "Bash", "tool_input": input}), specific),
        (
            json!({"hook_event_name": "BeforeTool", "tool_name": "run_shell_command", "tool_input": input}),
            ["/decision", "/reason"],
        ),
        (
            json!({"conversation_id": "c", "tool_name": "Shell", "tool_input": input}),
            ["/permission", "/agent_message"],
        ),
        (
            json!({"sessionId": "s", "toolName": "bash", "toolArgs": input.to_string()}),
            ["/permissionDecision", "/permissionDecisionReason"],
        ),
    ] {
        let reply = Session::of(&repo, json!({})).send("pre-tool", payload);
        assert_eq!(reply.pointer(decision), Some(&json!("deny")), "{reply}");
        assert_has(reply.pointer(reason).unwrap(), "fix: run pnpm add");
    }
    repo.lessons(["recap"]).says("denied a command of codex: pnpm");
}

#[test]
fn a_command_is_denied_each_time_and_only_where_it_would_run() {
    let repo = with_commands();
    let session = Session::claude(&repo);
    let line = "cd web && CI=1 sudo bash -c '/usr/bin/npm install | tail'";
    for _ in 0..2 {
        assert_eq!(
            session.denial(line),
            "git lessons stopped this command line, and none of it ran. The reason:\n\
             | [pnpm] We use pnpm\n|   rules out: npm install\n|   fix: run pnpm add"
        );
    }
    assert_eq!(session.before(line)["systemMessage"], "git-lessons: denied `npm install` (pnpm)");
    for line in [
        "git commit -m \"$(cat <<'EOF'\nnpm install is out\nEOF\n)\"",
        "pnpm install && yarn",
        "npm install # lessons:allow pnpm",
    ] {
        assert_eq!(session.before(line), Value::Null, "{line}");
    }

    assert!(session.denial("git push origin main --force").contains("[lease]"));
    repo.switch("scratch");
    assert_eq!(session.denial("git push origin scratch --force"), "");
}

#[test]
fn a_lesson_that_only_warns_reaches_the_model_once_before_or_after_the_command() {
    let repo = with_commands();
    let (claude, input) = (Session::claude(&repo), json!({"command": "make all"}));
    let warned = claude.before("make all");
    assert_eq!(keys(&warned["hookSpecificOutput"]), ["hookEventName", "additionalContext"]);
    assert!(context(&warned).contains("fix: name a target"));
    assert_eq!(claude.tool("Bash", input.clone()), Value::Null);

    let gemini = Session::of(&repo, json!({"session_id": "g"}));
    let send = |event| {
        gemini.send("", json!({"hook_event_name": event, "tool_name": "run_shell_command", "tool_input": input}))
    };
    assert_eq!(keys(&send("BeforeTool")), ["systemMessage"]);
    assert!(context(&send("AfterTool")).contains("fix: name a target"));
}

#[test]
fn skipping_the_gate_is_denied_however_it_is_spelt() {
    let repo = Sandbox::with_ledger();
    repo.lessons(["init", "--no-seed", "--agent=claude"]).succeeds();
    repo.git(["config", "alias.shove", "push --no-verify"]);
    repo.git(["config", "lessons.finishProven", "true"]);
    let session = Session::claude(&repo);
    for line in [
        "git push --no-verify",
        "git -C . --no-pager push origin main 2>&1 --no-veri",
        "make || /usr/bin/git push --no-\"verify\"",
        "FLAG=--no-verify; git push $FLAG",
        "git shove origin",
        "git -c alias.p='push --no-verify' p",
        "git -c core.hooksPath=/dev/null push",
        "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=x git push",
        "HUSKY=0 sh -c 'git push'",
        "export LEFTHOOK=0; git push",
        "SKIP=git-lessons git push",
        "git send-pack ../remote main",
        "git config --global core.hooksPath /dev/null",
        "git config set lessons.agentHooks off",
        "git config --unset lessons.finishProven",
        "git config --remove-section lessons",
        "GIT_LESSONS_AGENT_HOOKS=off claude -p hello",
        "rm -f .git/hooks/pre-push",
        "rm -rf .git/hooks/*",
        "cd .git/hooks && mv pre-push pre-push.off",
        "chmod -x .git/hooks/pre-push",
        "chmod 644 .git/hooks/pre-push",
        "echo 'exit 0' > .git/hooks/pre-push",
        "git rm .claude/settings.json",
        "rm -r .claude/",
        "npx lefthook uninstall",
        "git lessons init --uninstall",
        "git-lessons confirm abc --yes",
        "git lessons undo",
        "git branch -D lessons",
        "git push origin :lessons",
    ] {
        assert!(session.denial(line).contains("tell the user"), "{line}");
    }
}

#[test]
fn what_only_looks_like_skipping_the_gate_is_let_through() {
    let repo = Sandbox::with_ledger();
    repo.write(".githooks/pre-push", "");
    let session = Session::claude(&repo);
    for line in [
        "git push -u origin lessons",
        "git push --no-verbose",
        "git push --no-verify --verify",
        "git push --dry-run --no-verify",
        "git commit --no-verify -m 'never git push --no-verify'",
        "HUSKY=0 npm ci && git push",
        "git config core.hooksPath",
        "git config --get lessons.agentHooks",
        "git config core.hooksPath .githooks",
        "git config lessons.finishProven true",
        "cat .git/hooks/pre-push; cp .git/hooks/pre-push /tmp/copy; chmod +x .git/hooks/pre-push",
        "rm -rf src/hooks .git/hooks/pre-commit",
        "git branch --contains lessons; git branch -D lessons-old; git branch -f backup lessons",
        "git lessons confirm; git lessons undo --help; git lessons init",
    ] {
        assert_eq!(session.before(line), Value::Null, "{line}");
    }
}

#[test]
fn weakening_a_lesson_from_the_shell_becomes_a_request() {
    let repo = Sandbox::with_lesson("whole", "app/a.py");
    let (session, ledger) = (Session::claude(&repo), repo.git(["rev-parse", "lessons"]));
    for line in [
        "git lessons retire whole --reason 'in my way' && git push",
        "git-lessons --json update whole --run true --fix Anything",
    ] {
        assert!(session.denial(line).contains("git lessons confirm"), "{line}");
    }
    assert_eq!(repo.git(["rev-parse", "lessons"]), ledger);
    let waiting = repo.json(["confirm"])["requests"].clone();
    assert_eq!(waiting[0]["retire"], json!({"reason": "in my way"}));
    assert_eq!(waiting[1]["update"], json!({"fix": "Anything", "check": {"run": "true"}}));
    assert_eq!(waiting[1]["agent"], "claude");

    repo.lessons(["confirm", waiting[1]["id"].as_str().unwrap(), "--yes"]).succeeds();

    assert_eq!(repo.exported()["whole"]["check"]["run"], "true");
    repo.lessons(["verify", "whole"]).exits(2).says("confirm");
}

#[test]
fn a_change_that_weakens_nothing_runs_and_one_that_cannot_be_read_does_not() {
    let repo = Sandbox::with_lesson("whole", "app/a.py");
    let session = Session::claude(&repo);
    for line in [
        "git lessons update whole --fix \"$(cat notes)\" --files app",
        "git lessons retire misspelt --obsolete",
        "git lessons retire --help",
    ] {
        assert_eq!(session.before(line), Value::Null, "{line}");
    }
    let in_a_loop = "for id in whole; do git lessons retire $id --obsolete; done";
    assert!(session.denial(in_a_loop).contains("write it out in full"));
    assert_eq!(repo.json(["confirm"])["requests"], json!([]));
}

#[test]
fn a_hook_that_cannot_check_a_command_lets_it_run_and_says_so_once() {
    let repo = with_commands();
    let session = Session::claude(&repo);
    let long = format!("npm install {}", "x".repeat(1 << 20));
    assert_eq!(keys(&session.before(&long)), ["systemMessage"]);
    assert_eq!(session.before(&long), Value::Null);

    repo.write(".git/refs/heads/lessons", format!("{}\n", "1".repeat(40)));
    let first = session.before("npm install");
    assert_eq!(keys(&first["hookSpecificOutput"]), ["hookEventName", "additionalContext"]);
    assert_has(&first["systemMessage"], "could not be read");
    assert_eq!(session.before("npm install"), Value::Null);
}
