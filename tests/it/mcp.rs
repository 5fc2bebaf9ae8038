//! The MCP server, and a person's answer to what an agent asked of it.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::hooks::{TASK, assert_has, shop};
use crate::sandbox::{Sandbox, node_package};

/// Starts a server, makes one request, and returns its result.
pub fn request(repo: &Sandbox, method: &str, params: Value) -> Value {
    let mut command = repo.command("git-lessons");
    let mut server =
        command.arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    let client = json!({"name": "test-agent\n", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    for message in [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": method, "params": params}),
    ] {
        writeln!(input, "{message}").unwrap();
    }
    let line = BufReader::new(server.stdout.take().unwrap()).lines().nth(1).unwrap().unwrap();
    drop(input);
    assert!(server.wait().unwrap().success());
    serde_json::from_str::<Value>(&line).unwrap()["result"].take()
}

/// Calls one tool. Returns its result, or the text of its error.
pub fn call(repo: &Sandbox, tool: &str, arguments: Value) -> Value {
    let result = request(repo, "tools/call", json!({"name": tool, "arguments": arguments}));
    let is_error = result["isError"] == true;
    (if is_error { &result["content"][0]["text"] } else { &result["structuredContent"] }).clone()
}

fn governed() -> Sandbox {
    Sandbox::with_lesson("scope", "app/orders.py")
}

#[test]
fn the_official_client_can_call_every_tool() {
    let Some(modules) = node_package("@modelcontextprotocol/sdk") else { return };
    let repo = shop().with_env("NODE_PATH", modules.to_str().unwrap());
    let calls = json!([
        ["brief", {"task": TASK, "paths": ["billing/new.py"]}],
        ["search", {"query": "money"}],
        ["record", {"type": "rule", "id": "new", "title": "Keep x", "files": ["app.py"], "check": {"run": "true"}}],
        ["update", {"id": "new", "fix": "leave it"}],
        ["get", {"id": "new"}],
        ["drift", {}],
        ["retire", {"id": "new", "obsolete": true}],
        ["get", {"id": "jiter"}],
        ["recall", {"text": "retries"}],
    ]);
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mcp/client.mjs");

    let seen = repo.run("node", [script, &calls.to_string()]).succeeds().json();

    for tool in seen["tools"].as_array().unwrap() {
        let writes = ["record", "update", "retire", "word_candidate"]
            .contains(&tool["name"].as_str().unwrap());
        assert_eq!(tool["annotations"]["readOnlyHint"], !writes, "{tool}");
        assert_eq!([&tool["inputSchema"]["type"], &tool["outputSchema"]["type"]], ["object"; 2]);
    }
    let result = |at: usize| &seen["results"][at]["structuredContent"];
    assert_has(&result(0)["briefing"], "wait a random time");
    assert_has(&result(0)["briefing"], "use integers");
    assert_eq!(result(1)["lessons"][0]["id"], "cents");
    assert_eq!(result(4)["lesson"]["fix"], "leave it");
    assert_eq!(result(5)["lessons"][0]["state"], "unverified");
    assert_has(&result(6)["next"], "git lessons confirm");
    assert_eq!(result(8)["matches"], json!([]));
    assert_has(&seen["results"][7]["content"][0]["text"], "did you mean jitter?");
}

#[test]
fn what_an_agent_records_is_marked_and_its_check_is_neither_run_nor_trusted() {
    let repo = governed();
    let files = [repo.dir.join("app/orders.py")];
    let lesson =
        json!({"type": "defect", "title": "New", "files": files, "check": {"run": "touch ran"}});

    assert_eq!(call(&repo.inside("app"), "record", lesson)["id"], "new");

    assert_eq!(repo.exported()["new"]["files"], json!(["app/orders.py"]));
    assert_eq!(
        repo.git(["log", "-1", "--format=%(trailers:key=Agent,valueonly)", "lessons"]),
        "test-agent"
    );
    repo.lessons(["log"]).says("(agent test-agent)  Record new");
    repo.lessons(["verify", "new"]).exits(2);
    assert!(!repo.dir.join("ran").exists());
}

#[test]
fn no_change_that_a_gate_reads_is_made_without_a_person() {
    let repo = governed();
    let before = repo.git(["rev-parse", "lessons"]);
    let changes = json!({
        "files": [], "check": {"run": "true"}, "ttl_days": 9, "names": ["x_y"], "quotes": ["a b c"],
        "allow": ["**"], "type": "decision",
    });
    for (key, value) in changes.as_object().unwrap() {
        let saved = call(&repo, "update", json!({"id": "scope", key: value}));
        assert_has(&saved["next"], "waits for a person");
    }
    for key in ["retired", "skip_branches"] {
        assert_has(
            &call(&repo, "update", json!({"id": "scope", key: "**"})),
            "there is no argument",
        );
    }
    call(&repo, "retire", json!({"id": "scope", "reason": "in my way"}));

    assert_eq!(repo.git(["rev-parse", "lessons"]), before);
    assert_eq!(repo.json(["recap"])["waiting"], 8);
}

#[test]
fn a_guard_is_tightened_at_once_and_loosened_only_by_a_person() {
    let repo = governed();
    let eval = json!({"language": "python", "pattern": "eval($A)"});
    let guards =
        json!({"id": "scope", "forbid": [eval], "commands": ["npm install"], "acknowledge": true});
    assert_eq!(call(&repo, "update", guards)["changed"], true);
    let before = repo.git(["rev-parse", "lessons"]);

    let changes = json!({
        "forbid": [{"language": "python", "pattern": "eval($A)", "in": ["app"]}],
        "commands": [], "acknowledge": false, "severity": "warn",
    });
    for (key, value) in changes.as_object().unwrap() {
        assert_has(
            &call(&repo, "update", json!({"id": "scope", key: value}))["next"],
            "waits for a person",
        );
    }
    let broken = json!({"id": "scope", "forbid": [{"regex": "("}]});
    assert_has(&call(&repo, "update", broken), "unclosed group");
    assert_eq!(repo.git(["rev-parse", "lessons"]), before);
}

#[test]
fn prose_changes_at_once_and_the_rest_when_a_person_confirms() {
    let repo = governed();
    let change = json!({"id": "scope", "fix": "mind it", "files": ["app/orders.py"], "check": {"run": "true"}});
    let saved = call(&repo, "update", change.clone());
    let request = saved["request"].as_str().unwrap();
    assert_eq!(call(&repo, "update", change)["request"], request);
    assert_eq!(repo.exported()["scope"]["fix"], "mind it");
    repo.lessons(["confirm"]).succeeds().says("test-agent asks to change scope").says("true");
    repo.lessons(["confirm", request]).exits(2).says("--yes");
    assert_eq!(repo.state_of("scope"), "proven");

    repo.lessons(["confirm", request, "--yes"]).succeeds();

    assert_eq!(repo.exported()["scope"]["check"]["run"], "true");
    assert_eq!(repo.json(["log"])["commits"][0]["agent"], "test-agent");
    repo.lessons(["confirm"]).says("No request is waiting.");
}

#[test]
fn a_retirement_can_be_dropped_or_confirmed() {
    let repo = governed();
    for (answer, state) in [("--drop", "proven"), ("--yes", "retired")] {
        call(&repo, "retire", json!({"id": "scope", "obsolete": true}));
        repo.lessons_with_input(["hook", "session-start"], "{}").says("git lessons confirm");
        repo.lessons(["confirm", "scope", answer]).succeeds();
        assert_eq!(repo.state_of("scope"), state);
    }
    repo.lessons(["confirm", "scope", "--yes"]).exits(2).says("no request");
}

#[test]
fn each_error_tells_a_model_what_to_do_and_changes_nothing() {
    let repo = governed();
    let before = repo.git(["rev-parse", "lessons"]);
    for (tool, arguments, advice) in [
        ("brief", json!({}), "give `task`"),
        ("brief", json!({"prompt": "x"}), "expected one of `task`"),
        ("get", json!({"id": "zzzzzz"}), "`search`"),
        ("record", json!({"title": "T"}), "needs `type`"),
        ("record", json!({"type": "bug", "title": "T"}), "defect, rule"),
        ("record", json!({"type": "rule", "title": "Scope"}), "`update`"),
        ("update", json!({"id": "scope", "fix": "x", "files": ["typo.py"]}), "matches no file"),
        ("retire", json!({"id": "scope"}), "exactly one"),
        ("retire", json!({"id": "scope", "by": "scope"}), "another lesson"),
    ] {
        assert_has(&call(&repo, tool, arguments), advice);
    }
    assert_eq!(repo.git(["rev-parse", "lessons"]), before);
    assert_has(&call(&Sandbox::new(), "drift", json!({})), "git lessons init");
}

#[test]
fn no_schema_has_a_format_that_json_schema_lacks() {
    let tools = request(&shop(), "tools/list", json!({})).to_string();
    assert!(tools.contains("limit") && !tools.contains("\"format\""), "{tools}");
}
