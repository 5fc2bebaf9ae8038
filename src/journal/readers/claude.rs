//! Claude Code: a line for each content block, with subagents in files of their own.

use serde_json::Value;

use super::json::{Loose, Unread};
use super::{CallEnd, ToolCall, Transcript, inside};
use crate::journal::event::{CommandOutcome, Tokens};

pub const UNREAD: Unread = &[
    "parentUuid",
    "userType",
    "slug",
    "role",
    "stop_reason",
    "stop_sequence",
    "cache_creation",
    "service_tier",
    "thinking",
    "signature",
    "source",
    "data",
    "snapshot",
    "file",
    "originalFile",
    "structuredPatch",
    "stdout",
    "stderr",
    "old_string",
    "new_string",
    "oldString",
    "newString",
    "edits",
    "todos",
    "oldTodos",
    "newTodos",
];

const BOOKKEEPING: &[&str] = &[
    "progress",
    "summary",
    "system",
    "file-history-snapshot",
    "queue-operation",
    "last-prompt",
    "ai-title",
    "custom-title",
    "agent-name",
    "permission-mode",
    "pr-link",
    "tag",
    "mode",
    "api-request",
    "api-request-blob",
    "api-request-route",
    "api-request-shape",
    "tools-used",
    "atis-latch",
    "call-started",
    "cost-state",
];

/// Text that stands in the user's place but that no person wrote as a prompt.
const NOTICES: [&str; 8] = [
    "<command-name>",
    "<command-message>",
    "<local-command-",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    "[Request interrupted by user",
    "Operation stopped by hook",
];

const REFUSALS: [&str; 8] = [
    "The user doesn't want to",
    "<tool_use_error>",
    "This command requires approval",
    "This Bash command contains multiple",
    "Permission to use ",
    "Claude requested permissions",
    "[Request interrupted",
    "Command timed out",
];

/// The first release seen to start every failure with `Exit code N`.
const STATES_EXIT_CODES: [u32; 3] = [2, 0, 37];

pub fn record(record: &Value, out: &mut Transcript) {
    let kind = record["type"].str();
    if !matches!(kind, "user" | "assistant" | "attachment") {
        if !BOOKKEEPING.contains(&kind) {
            out.skip();
        }
        return;
    }
    out.open(record["sessionId"].str(), None);
    out.subagent(
        (record["isSidechain"] == true).then(|| record["agentId"].as_str().unwrap_or("sidechain")),
    );
    out.cwd(record["cwd"].str());
    out.branch(record["gitBranch"].str());
    out.at(record["timestamp"].time());
    match kind {
        "assistant" => assistant(record, out),
        "user" => user(record, out),
        _ if record["attachment"]["type"] == "queued_command" => {
            prompt(record, &record["attachment"]["prompt"].text(), out)
        }
        _ => {}
    }
}

fn assistant(record: &Value, out: &mut Transcript) {
    let message = &record["message"];
    out.model(message["model"].str());
    out.reply(record["uuid"].str(), &message["content"].text());
    for block in message["content"].items() {
        let input = &block["input"];
        let call = match block["name"].str() {
            "Bash" | "PowerShell" => ToolCall::shell(input["command"].str()),
            "Edit" | "MultiEdit" | "Write" | "NotebookEdit" => {
                ToolCall::edit(input.first_of(&["file_path", "notebook_path"]))
            }
            name if name.starts_with("mcp__") => ToolCall::mcp(name, input),
            _ => continue,
        };
        out.call(block["id"].str(), call);
        if input["run_in_background"] == true {
            out.result(block["id"].str(), CallEnd::exit(None, ""));
        }
    }
    let usage = &message["usage"];
    let tokens = Tokens {
        input: usage["input_tokens"].count(),
        output: usage["output_tokens"].count(),
        cache_read: usage["cache_read_input_tokens"].count(),
        cache_write: usage["cache_creation_input_tokens"].count(),
    };
    out.usage(message["id"].str(), tokens);
}

fn user(record: &Value, out: &mut Transcript) {
    let content = &record["message"]["content"];
    let mut results =
        content.items().iter().filter(|block| block["type"] == "tool_result").peekable();
    if results.peek().is_none() {
        return prompt(record, &content.text(), out);
    }
    for block in results {
        let id = block["tool_use_id"].str();
        if out.is_running(id) {
            out.result(id, command_end(record, block, &block["content"].text()));
        } else if block["is_error"] == true {
            out.result(id, tool_failure(&block["content"].text()));
        } else {
            out.result(id, CallEnd::done(true, ""));
        }
    }
}

/// An edit or an MCP tool that did not work, unless it was never tried.
fn tool_failure(report: &str) -> CallEnd<'_> {
    let error = inside(report, "tool_use_error").unwrap_or(report);
    let was_refused = REFUSALS.iter().any(|start| error.starts_with(start));
    if was_refused { CallEnd::done(false, "") } else { CallEnd::failed(error) }
}

fn command_end<'a>(record: &Value, block: &Value, output: &'a str) -> CallEnd<'a> {
    let details = &record["toolUseResult"];
    if details["interrupted"] == true || details["backgroundTaskId"].is_string() {
        return CallEnd::exit(None, output);
    }
    if block["is_error"] != true {
        return CallEnd::done(true, output);
    }
    if let Some(end) = super::command_end::claude(output) {
        return end;
    }
    let version: Vec<u32> =
        record["version"].str().split('.').map_while(|part| part.parse().ok()).collect();
    let refused = version.as_slice() >= STATES_EXIT_CODES.as_slice()
        || REFUSALS.iter().any(|start| output.starts_with(start));
    CallEnd {
        outcome: if refused { CommandOutcome::Unknown } else { CommandOutcome::Failed },
        exit: None,
        output,
    }
}

fn prompt(record: &Value, text: &str, out: &mut Transcript) {
    if record["isMeta"] == true
        || record["isCompactSummary"] == true
        || record["promptSource"] == "system"
    {
        return;
    }
    let text = ["ide_opened_file", "ide_selection", "system-reminder"]
        .into_iter()
        .fold(text.to_owned(), without);
    let text = text.trim_start();
    if text.starts_with("<bash-input>") {
        out.typed(
            record["uuid"].str(),
            inside(text, "bash-input").unwrap_or_default(),
            CallEnd::exit(None, ""),
        );
    } else if !NOTICES.iter().any(|notice| text.starts_with(notice)) {
        out.prompt(record["uuid"].str(), text);
    }
}

/// `text` without its `<tag>…</tag>` blocks.
fn without(text: String, tag: &str) -> String {
    let (open, close) = (format!("<{tag}>"), format!("</{tag}>"));
    let mut pieces = text.split(&open);
    let first = pieces.next().unwrap_or_default();
    let rest = pieces.map(|piece| piece.split_once(&close).map_or(piece, |(_, after)| after));
    std::iter::once(first).chain(rest).collect()
}
