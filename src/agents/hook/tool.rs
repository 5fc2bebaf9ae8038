//! What a tool call did: which files it read or changed, or how its command ended.

use std::ops::RangeInclusive;
use std::path::Path;

use serde_json::Value;

use super::event::{FileEdit, HookEvent, ShellCall, ToolPhase, ToolUse};
use super::transcript;
use crate::journal::json::Loose;
use crate::journal::{CallEnd, CommandOutcome, ShellCommand, command_end, searchable};
use crate::setup::agents::WiredAgent;

/// The rest of a larger patch is noticed at stop.
const MOST_PATCHED_FILES: usize = 10_000;

/// `None` for a tool that touches no file and runs no command.
pub fn read(payload: &Value, phase: ToolPhase, event: &HookEvent) -> Option<ToolUse> {
    let raw = payload.get("tool_input").unwrap_or(&payload["toolArgs"]);
    let input = raw.unquoted();
    let named = input.first_of(&["file_path", "path", "absolute_path", "notebook_path"]);
    let path = (!named.is_empty()).then(|| event.cwd.join(named));
    let text = input.first_of(&["command", "patch", "input"]);

    match payload.first_of(&["tool_name", "toolName"]).to_lowercase().as_str() {
        "bash" | "powershell" | "shell" | "run_shell_command" | "read_bash" | "read_powershell" => {
            // Codex takes a patch through its shell too.
            let is_patch = text.trim_start().starts_with("apply_patch");
            Some(match is_patch {
                true => ToolUse::Edit(patch(text, &event.cwd)),
                false => ToolUse::Shell(shell_call(text, payload, phase, event)),
            })
        }
        "read" | "read_file" | "view" => Some(ToolUse::Read(path?, lines_read(&input))),
        // A failed edit changed nothing, but it shows what the agent is working on.
        _ if phase == ToolPhase::Failed || !payload["tool_response"]["error"].is_null() => {
            Some(ToolUse::Read(path?, None))
        }
        "apply_patch" if input.is_object() => Some(ToolUse::Edit(patch(text, &event.cwd))),
        // Copilot CLI gives a patch Claude Code's name for an edit, when it runs that one's hooks.
        "apply_patch" | "edit" if !input.is_object() => {
            Some(ToolUse::Edit(patch(raw.str(), &event.cwd)))
        }
        "edit" | "multiedit" | "notebookedit" | "write" | "write_file" | "replace" | "create"
        | "strreplace" => Some(ToolUse::Edit(edits(&path?, &input, &payload["tool_response"]))),
        _ => None,
    }
}

/// Claude Code gives `offset` and `limit`, Gemini CLI `start_line` and `end_line`, and Copilot CLI
/// a `view_range`, which ends in -1 for the rest of the file.
fn lines_read(input: &Value) -> Option<RangeInclusive<usize>> {
    let number = |value: &Value| usize::try_from(value.as_u64()?).ok();
    let range = &input["view_range"];
    let first = [&input["offset"], &input["start_line"], &range[0]].into_iter().find_map(number);
    let by_limit =
        number(&input["limit"]).map(|it| it.saturating_add(first.unwrap_or(1).max(1) - 1));
    let last = by_limit.or(number(&input["end_line"])).or(number(&range[1]));
    first.or(last).map(|_| first.unwrap_or(1)..=last.unwrap_or(usize::MAX))
}

fn edits(path: &Path, input: &Value, response: &Value) -> Vec<FileEdit> {
    let original =
        response["originalFile"].as_str().or(response["returnDisplay"]["originalContent"].as_str());
    let edit = |piece: &Value| {
        let text =
            |keys: &[&str]| keys.iter().find_map(|key| piece[key].as_str()).map(String::from);
        FileEdit {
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
fn patch(patch: &str, cwd: &Path) -> Vec<FileEdit> {
    let mut edits: Vec<FileEdit> = Vec::new();
    for line in patch.lines() {
        let header = line.strip_prefix("*** ").and_then(|header| header.split_once(": "));
        if edits.len() > MOST_PATCHED_FILES {
            break;
        }
        match (header, edits.last_mut()) {
            (Some(("Add File" | "Update File" | "Delete File", path)), _) => edits.push(FileEdit {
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

fn shell_call(line: &str, payload: &Value, phase: ToolPhase, event: &HookEvent) -> ShellCall {
    let last_line = copilot_report(payload).trim_end().lines().next_back().unwrap_or_default();
    let shell = last_line.split_once("shellId: ").and_then(|it| it.1.split([' ', '>']).next());
    ShellCall {
        command: command(line, payload, phase, event),
        shell: shell.map(String::from),
        has_lost_end: command_end::claude_lost_end(payload["error"].str()),
    }
}

fn copilot_report(payload: &Value) -> &str {
    let result = payload.get("toolResult").unwrap_or(&payload["tool_result"]);
    result.first_of(&["textResultForLlm", "text_result_for_llm"])
}

fn command(line: &str, payload: &Value, phase: ToolPhase, event: &HookEvent) -> ShellCommand {
    let ended = |CallEnd { outcome, exit, output }: CallEnd<'_>| ShellCommand {
        command: line.to_owned(),
        outcome,
        exit,
        output: searchable(output).into_owned(),
        typed: false,
    };
    let response = &payload["tool_response"];
    match (phase, event.agent) {
        (ToolPhase::Before, _) => ended(CallEnd::exit(None, "")),
        (ToolPhase::Failed, _) => ended(failure(payload)),
        (ToolPhase::After, WiredAgent::Codex) => {
            let report = response.text();
            let stated = report.contains("\nOutput:").then(|| command_end::codex(&report));
            ended(
                stated
                    .filter(|end| end.exit.is_some())
                    .unwrap_or_else(|| CallEnd::exit(transcript::codex_exit_code(event), &report)),
            )
        }
        (ToolPhase::After, WiredAgent::Gemini) => {
            let report = response["llmContent"].text();
            let is_running = payload["tool_input"]["is_background"] == true;
            ended(if is_running {
                CallEnd::exit(None, &report)
            } else {
                command_end::gemini(&report)
            })
        }
        (ToolPhase::After, WiredAgent::Cursor) => {
            let result = payload["tool_output"].unquoted();
            ended(CallEnd::exit(result["exitCode"].as_i64(), &streams(&result)))
        }
        (ToolPhase::After, WiredAgent::Copilot) => {
            let report = copilot_report(payload);
            let (end, saved) =
                (command_end::copilot(report), transcript::copilot_saved_output(report));
            ended(CallEnd { output: saved.as_deref().unwrap_or(end.output), ..end })
        }
        // Claude Code sends this event for successes only, and counts grep's exit 1 among them.
        (ToolPhase::After, WiredAgent::Claude | WiredAgent::Opencode | WiredAgent::Other) => {
            let is_over = response["interrupted"] != true && response["backgroundTaskId"].is_null();
            ended(CallEnd::done(is_over && response.is_object(), &streams(response)))
        }
    }
}

fn failure(payload: &Value) -> CallEnd<'_> {
    let error = payload.first_of(&["error", "error_message"]);
    if payload["is_interrupt"] == true {
        return CallEnd::exit(None, error);
    }
    if payload["failure_type"] == "error" {
        return CallEnd { outcome: CommandOutcome::Failed, exit: None, output: error };
    }
    command_end::claude(error).unwrap_or_else(|| command_end::copilot(error))
}

fn streams(result: &Value) -> String {
    let texts = ["stdout", "stderr", "output"].map(|stream| result[stream].str());
    texts.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
}
