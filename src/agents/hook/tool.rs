//! What a tool call did: which files it read or changed, or how its command ended.

use std::path::Path;

use serde_json::Value;

use super::event::{Edit, Event, Phase, Tool};
use super::transcript;
use crate::journal::json::Loose;
use crate::journal::{Command, End, Outcome, command_end};
use crate::setup::agents::Agent;

/// `None` for a tool that touches no file and runs no command.
pub fn read(payload: &Value, phase: Phase, event: &Event) -> Option<Tool> {
    let raw = payload.get("tool_input").unwrap_or(&payload["toolArgs"]);
    let input = raw.unquoted();
    let named = input.first_of(&["file_path", "path", "absolute_path", "notebook_path"]);
    let path = (!named.is_empty()).then(|| event.cwd.join(named));
    let text = input.first_of(&["command", "patch", "input"]);

    match payload.first_of(&["tool_name", "toolName"]).to_lowercase().as_str() {
        "bash" | "powershell" | "shell" | "run_shell_command" => {
            // Codex takes a patch through its shell too.
            let is_patch = text.trim_start().starts_with("apply_patch");
            Some(match is_patch {
                true => Tool::Edit(patch(text, &event.cwd)),
                false => Tool::Shell(command(text, payload, phase, event)),
            })
        }
        "read" | "read_file" | "view" => path.map(Tool::Read),
        // A failed edit changed nothing, but it shows what the agent is working on.
        _ if phase == Phase::Failed || !payload["tool_response"]["error"].is_null() => {
            path.map(Tool::Read)
        }
        "apply_patch" => {
            let text = if input.is_object() { text } else { raw.str() };
            Some(Tool::Edit(patch(text, &event.cwd)))
        }
        "edit" | "multiedit" | "notebookedit" | "write" | "write_file" | "replace" | "create"
        | "strreplace" => Some(Tool::Edit(edits(&path?, &input, &payload["tool_response"]))),
        _ => None,
    }
}

fn edits(path: &Path, input: &Value, response: &Value) -> Vec<Edit> {
    let original =
        response["originalFile"].as_str().or(response["returnDisplay"]["originalContent"].as_str());
    let edit = |piece: &Value| {
        let text =
            |keys: &[&str]| keys.iter().find_map(|key| piece[key].as_str()).map(String::from);
        Edit {
            path: path.to_owned(),
            removed: text(&["old_string", "old_str"]).or(original.map(String::from)),
            added: text(&[
                "new_string",
                "new_str",
                "content",
                "contents",
                "file_text",
                "new_source",
            ]),
        }
    };
    match input["edits"].items() {
        [] => vec![edit(input)],
        pieces => pieces.iter().map(edit).collect(),
    }
}

/// The files of an `apply_patch`, each with the lines that it removes and adds.
fn patch(patch: &str, cwd: &Path) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    for line in patch.lines() {
        let header = line.strip_prefix("*** ").and_then(|header| header.split_once(": "));
        match (header, edits.last_mut()) {
            (Some(("Add File" | "Update File" | "Delete File", path)), _) => edits.push(Edit {
                path: cwd.join(path.trim()),
                removed: Some(String::new()),
                added: Some(String::new()),
            }),
            (Some(("Move to", path)), Some(edit)) => edit.path = cwd.join(path.trim()),
            (None, Some(edit)) => {
                for (sign, side) in [('-', &mut edit.removed), ('+', &mut edit.added)] {
                    if let Some(text) = line.strip_prefix(sign) {
                        side.get_or_insert_default().extend([text, "\n"]);
                    }
                }
            }
            _ => {}
        }
    }
    edits
}

fn command(line: &str, payload: &Value, phase: Phase, event: &Event) -> Command {
    let ended = |End { outcome, exit, output }: End<'_>| Command {
        command: line.to_owned(),
        outcome,
        exit,
        output: output.to_owned(),
        typed: false,
    };
    let response = &payload["tool_response"];
    match (phase, event.agent) {
        (Phase::Before, _) => ended(End::exit(None, "")),
        (Phase::Failed, _) => ended(failure(payload)),
        (Phase::After, Agent::Codex) => {
            let report = response.text();
            let stated = report.contains("\nOutput:").then(|| command_end::codex(&report));
            ended(
                stated
                    .filter(|end| end.exit.is_some())
                    .unwrap_or_else(|| End::exit(transcript::codex_exit_code(event), &report)),
            )
        }
        (Phase::After, Agent::Gemini) => {
            let report = response["llmContent"].text();
            let is_running = payload["tool_input"]["is_background"] == true;
            ended(if is_running { End::exit(None, &report) } else { command_end::gemini(&report) })
        }
        (Phase::After, Agent::Cursor) => {
            let result = payload["tool_output"].unquoted();
            ended(End::exit(result["exitCode"].as_i64(), &streams(&result)))
        }
        (Phase::After, Agent::Copilot) => {
            let result = payload.get("toolResult").unwrap_or(&payload["tool_result"]);
            ended(command_end::copilot(
                result.first_of(&["textResultForLlm", "text_result_for_llm"]),
            ))
        }
        // Claude Code sends this event for successes only, and counts grep's exit 1 among them.
        (Phase::After, Agent::Claude | Agent::Opencode | Agent::Other) => {
            let is_over = response["interrupted"] != true && response["backgroundTaskId"].is_null();
            ended(End::done(is_over && response.is_object(), &streams(response)))
        }
    }
}

fn failure(payload: &Value) -> End<'_> {
    let error = payload.first_of(&["error", "error_message"]);
    if payload["is_interrupt"] == true {
        return End::exit(None, error);
    }
    if payload["failure_type"] == "error" {
        return End { outcome: Outcome::Failed, exit: None, output: error };
    }
    command_end::claude(error).unwrap_or_else(|| command_end::copilot(error))
}

fn streams(result: &Value) -> String {
    let texts = ["stdout", "stderr", "output"].map(|stream| result[stream].str());
    texts.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
}
