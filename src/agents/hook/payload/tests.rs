use serde_json::json;

use super::super::event::{FileEdit, ShellCall, ToolUse};
use super::*;
use crate::journal::CommandOutcome::{self, Failed, Passed, Unknown};

fn event(named: &str, payload: Value) -> HookEvent {
    parse(named, payload.to_string().as_bytes()).unwrap()
}

#[track_caller]
fn assert_ends(named: &str, mut payload: Value, expected: (CommandOutcome, Option<i64>, &str)) {
    if payload.get("toolName").is_none() {
        payload["tool_name"] = "Bash".into();
        payload["tool_input"] = json!({"command": "make"});
    }
    let HookMoment::Tool(_, ToolUse::Shell(ShellCall { command, .. })) =
        event(named, payload).moment
    else {
        panic!()
    };
    assert_eq!(command.command, "make");
    assert_eq!((command.outcome, command.exit, command.output.trim()), expected);
}

#[test]
fn claude_code_states_failures_and_leaves_unfinished_commands_unknown() {
    let after = |response| json!({"tool_response": response});
    assert_ends("post-tool", after(json!({"stdout": "a", "stderr": "b"})), (Passed, None, "a\nb"));
    assert_ends("post-tool", after(json!({"backgroundTaskId": "1"})), (Unknown, None, ""));
    assert_ends("post-tool", after(json!({"interrupted": true})), (Unknown, None, ""));
    assert_ends("tool-failure", json!({"error": "Exit code 2\nboom"}), (Failed, Some(2), "boom"));
    assert_ends("tool-failure", json!({"error": "no shell"}), (Unknown, None, "no shell"));
}

#[test]
fn codex_has_an_exit_code_only_in_a_header_or_its_transcript() {
    let transcript = tempfile::NamedTempFile::new().unwrap();
    let item = json!({"payload": {"item": {"id": "c1", "status": "failed", "exit_code": 3}}});
    std::fs::write(&transcript, format!("{item}\n")).unwrap();
    let after = |id, response| json!({"turn_id": "t", "tool_use_id": id, "transcript_path": transcript.path(), "tool_response": response});
    assert_ends("post-tool", after("c1", "boom"), (Failed, Some(3), "boom"));
    assert_ends("post-tool", after("c", "Exit code: 1"), (Unknown, None, "Exit code: 1"));
    let with_header = "Process exited with code 0\nOutput:\nfine";
    assert_ends("post-tool", after("c2", with_header), (Passed, Some(0), "fine"));
}

#[test]
fn gemini_cursor_and_copilot_each_have_their_own_report() {
    let report = "<untrusted_context>\nOutput: boom\nExit Code: 3\nProcess Group PGID: 9\n</untrusted_context>";
    let gemini = json!({"hook_event_name": "AfterTool", "tool_response": {"llmContent": report}});
    assert_ends("", gemini, (Failed, Some(3), "boom"));

    let cursor = json!({"conversation_id": "c", "tool_output": r#"{"exitCode":0,"stdout":"ok"}"#});
    assert_ends("post-tool", cursor, (Passed, Some(0), "ok"));
    let cursor =
        json!({"conversation_id": "c", "error_message": "slow", "failure_type": "timeout"});
    assert_ends("tool-failure", cursor, (Unknown, None, "slow"));

    let copilot = |text| json!({"sessionId": "s", "toolName": "bash", "toolArgs": r#"{"command":"make"}"#, "toolResult": {"textResultForLlm": text}});
    assert_ends("post-tool", copilot("boom\n<exited with exit code 2>"), (Failed, Some(2), "boom"));
    assert_ends("post-tool", copilot("started"), (Unknown, None, "started"));
}

#[test]
fn a_patch_is_read_as_an_edit_of_each_file() {
    let patch = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@\n same\n-old\n+new: 1\n\
                 *** Delete File: c.py\n*** End Patch";
    let payload =
        json!({"cwd": "/r", "tool_name": "apply_patch", "tool_input": {"command": patch}});
    let edit = |path: &str, removed: &str, added: &str| FileEdit {
        path: path.into(),
        removed: Some(removed.into()),
        added: Some(added.into()),
    };
    let edits = vec![edit("/r/b.py", "old\n", "new: 1\n"), edit("/r/c.py", "", "")];
    assert_eq!(
        event("post-tool", payload).moment,
        HookMoment::Tool(ToolPhase::After, ToolUse::Edit(edits))
    );
}

#[test]
fn fields_of_the_wrong_type_are_absent() {
    let payload = json!({"session_id": 7, "cwd": [], "prompt": {"a": 1}, "attachments": "x"});
    let event = event("prompt", payload);
    assert_eq!(event.session, None);
    assert_eq!(event.moment, HookMoment::Prompt { text: String::new(), paths: Vec::new() });
}

#[test]
fn the_last_line_of_an_output_that_lost_its_end_is_not_taken_for_the_error() {
    let cut = |start| format!("{start}\n... [20012 characters truncated] ...\nok 62");
    let failure = |start| json!({"error": format!("Exit code 2\n{}", cut(start))});
    assert_ends("tool-failure", failure("ok 1"), (Failed, Some(2), ""));
    assert_ends("tool-failure", failure("KeyError: 'a'"), (Failed, Some(2), &cut("KeyError: 'a'")));
}
