//! Copilot CLI's records, in the shapes that version 1.0.102 writes.

use serde_json::{Value, json};

use super::{import, sessions};
use crate::sandbox::Sandbox;

fn call(id: &str, tool: &str, arguments: Value, mut end: Value) -> [Value; 2] {
    (end["toolCallId"], end["success"]) = (json!(id), json!(true));
    let start = json!({"toolCallId": id, "toolName": tool, "arguments": arguments});
    [
        json!({"type": "tool.execution_start", "data": start}),
        json!({"type": "tool.execution_complete", "data": end}),
    ]
}

/// Imports the records one by one, as hooks would, and returns each command's end.
fn commands(repo: &Sandbox, records: &[Value]) -> Vec<Value> {
    let mut log = format!("{}\n", json!({"type": "session.start", "data": {"sessionId": "s"}}));
    for record in records {
        log += &format!("{record}\n");
        import(repo.write("../events.jsonl", &log), &["../events.jsonl"]);
    }
    let events = repo.json(["sessions", "show", "s"])["events"].as_array().unwrap().clone();
    let commands = events.iter().filter(|it| it["kind"] == "command");
    commands.map(|it| json!([it["command"], it["exit"], it["output"]])).collect()
}

#[test]
fn a_hint_after_the_exit_code_is_not_part_of_the_result() {
    let report = "error: no\n<shellId: 0 completed with exit code 3>";
    let seen = format!("{report}\n\nAdditional guidance from postToolUse hooks:\n| - a: b");
    let end = json!({
        "shellExecution": {"exitCode": 3}, "result": {"content": seen, "detailedContent": report},
    });
    let records = call("a", "bash", json!({"command": "make"}), end);

    assert_eq!(commands(&Sandbox::new(), &records), [json!(["make", 3, "error: no\n"])]);
}

#[test]
fn a_long_command_ends_when_its_shell_is_read() {
    let running = "early\n<command with shellId: 1 is still running after 30 seconds.>";
    let running = json!({"result": {"content": running}});
    let ended = "early\nlate\n<shellId: 1 completed with exit code 2>";
    let ended = json!({"shellExecution": {"exitCode": 2}, "result": {"content": ended}});
    let shell = json!({"shellId": "1"});
    let records = [
        call("a", "bash", json!({"command": "make"}), running.clone()),
        call("b", "read_bash", shell.clone(), running),
        call("c", "read_bash", shell.clone(), ended.clone()),
        call("d", "read_bash", shell, ended),
    ];

    assert_eq!(commands(&Sandbox::new(), &records.concat()), [json!(["make", 2, "early\nlate\n"])]);
}

#[test]
fn neither_our_question_nor_a_subagents_task_is_a_prompt() {
    let repo = Sandbox::new();
    let said = |text: &str| json!({"type": "user.message", "data": {"content": text}});
    let mut task = said("look into it");
    task["agentId"] = json!("helper");
    let question = said("git lessons asks, once a session: what did this work teach? If…");

    commands(&repo, &[said("mend it"), task, question]);

    assert_eq!(sessions(&repo)[0]["user_prompts"], 1);
}
