//! Copilot CLI: a log of events, with subagents interleaved.

use serde_json::Value;

use super::json::{Loose, Unread};
use super::{CallEnd, ToolCall, Transcript, command_end};
use crate::journal::event::Tokens;

pub const UNREAD: Unread = &[
    "transformedContent",
    "detailedContent",
    "toolRequests",
    "reasoningOpaque",
    "encryptedContent",
    "file_text",
];

/// Families of events, of which only a few members matter.
const FAMILIES: [&str; 10] = [
    "session",
    "assistant",
    "user",
    "tool",
    "system",
    "subagent",
    "hook",
    "skill",
    "permission",
    "abort",
];

pub fn record(record: &Value, out: &mut Transcript) {
    let (id, data) = (record["id"].str(), &record["data"]);
    out.at(record["timestamp"].time());
    out.subagent(record["agentId"].as_str());
    match record["type"].str() {
        "session.start" | "session.resume" => {
            out.open(data["sessionId"].str(), None);
            context(&data["context"], out);
        }
        "session.context_changed" => context(data, out),
        "user.message" => {
            let delegated = ["agent", "skill", "system"]
                .iter()
                .any(|source| data["source"].str().starts_with(source));
            if !delegated && data["isAutopilotContinuation"] != true {
                out.prompt(id, data["content"].str());
            }
        }
        "assistant.message" => {
            out.model(data["model"].str());
            out.reply(id, data["content"].str());
        }
        "tool.execution_start" => start(data, out),
        "tool.execution_complete" => complete(data, out),
        "session.shutdown" => usage(&data["modelMetrics"], out),
        kind if FAMILIES.contains(&kind.split('.').next().unwrap_or(kind)) => {}
        _ => out.skip(),
    }
}

fn context(context: &Value, out: &mut Transcript) {
    out.cwd(context["cwd"].str());
    out.branch(context["branch"].str());
}

fn start(data: &Value, out: &mut Transcript) {
    let arguments = &data["arguments"];
    let call = match data["toolName"].str() {
        "bash" | "powershell" => ToolCall::shell(arguments["command"].str()),
        "create" | "edit" => ToolCall::edit(arguments["path"].str()),
        "str_replace_editor" if arguments["command"] != "view" => {
            ToolCall::edit(arguments["path"].str())
        }
        "apply_patch" => {
            ToolCall::patch(arguments.as_str().unwrap_or(arguments.first_of(&["input", "patch"])))
        }
        _ => return,
    };
    out.call(data["toolCallId"].str(), call);
}

fn complete(data: &Value, out: &mut Transcript) {
    let id = data["toolCallId"].str();
    if !out.is_running(id) {
        return out.result(id, CallEnd::done(data["success"] == true, ""));
    }
    let content = data["result"]["content"].as_str().unwrap_or(data["error"]["message"].str());
    out.result(id, command_end::copilot(content));
}

/// The totals are the session's so far, so a later shutdown supersedes an earlier one.
fn usage(metrics: &Value, out: &mut Transcript) {
    for (model, metrics) in metrics.as_object().into_iter().flatten() {
        let usage = &metrics["usage"];
        let tokens = Tokens {
            input: usage["inputTokens"].count(),
            output: usage["outputTokens"].count(),
            cache_read: usage["cacheReadTokens"].count(),
            cache_write: usage["cacheWriteTokens"].count(),
        };
        out.model(model);
        out.usage(model, tokens.without_cached_input());
    }
}
