//! Copilot CLI: a log of events, with subagents interleaved.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use serde_json::Value;

use super::json::{Loose, Unread};
use super::{CallEnd, Resume, ToolCall, Transcript, command_end, lines};
use crate::journal::event::Tokens;

const UNREAD: Unread =
    &["transformedContent", "toolRequests", "reasoningOpaque", "encryptedContent", "file_text"];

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

/// A command that takes long goes on in its shell, and a later call reads how it ended.
#[derive(Default)]
struct Shells {
    /// By shell, the call that started what is running there.
    running: HashMap<String, String>,
    /// By each call that reads a shell, the call that it asks about.
    reads: HashMap<String, String>,
}

pub fn read(
    path: &Path,
    resume: Option<&Resume>,
    out: &mut Transcript,
) -> io::Result<Option<Resume>> {
    let mut shells = Shells::default();
    lines::read_new(path, resume, UNREAD, out, &mut |line, out| record(line, &mut shells, out))
}

fn record(record: &Value, shells: &mut Shells, out: &mut Transcript) {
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
        "tool.execution_start" => start(data, shells, out),
        "tool.execution_complete" => complete(data, shells, out),
        "session.shutdown" => usage(&data["modelMetrics"], out),
        kind if FAMILIES.contains(&kind.split('.').next().unwrap_or(kind)) => {}
        _ => out.skip(),
    }
}

fn context(context: &Value, out: &mut Transcript) {
    out.cwd(context["cwd"].str());
    out.branch(context["branch"].str());
}

fn start(data: &Value, shells: &mut Shells, out: &mut Transcript) {
    let (id, arguments) = (data["toolCallId"].str(), &data["arguments"]);
    let call = match data["toolName"].str() {
        "bash" | "powershell" => ToolCall::shell(arguments["command"].str()),
        "read_bash" | "read_powershell" | "write_bash" | "write_powershell" => {
            if let Some(call) = shells.running.get(arguments["shellId"].str()) {
                out.progress(call, "");
                shells.reads.insert(id.to_owned(), call.clone());
            }
            return;
        }
        "create" | "edit" => ToolCall::edit(arguments["path"].str()),
        "str_replace_editor" if arguments["command"] != "view" => {
            ToolCall::edit(arguments["path"].str())
        }
        "apply_patch" => {
            ToolCall::patch(arguments.as_str().unwrap_or(arguments.first_of(&["input", "patch"])))
        }
        name if data["mcpServerName"].is_string() => ToolCall::mcp(name, arguments),
        _ => return,
    };
    out.call(id, call);
}

fn complete(data: &Value, shells: &mut Shells, out: &mut Transcript) {
    let id = data["toolCallId"].str();
    let call = shells.reads.remove(id).unwrap_or_else(|| id.to_owned());
    if !out.is_running(&call) {
        let end = match data["error"]["code"].str() {
            "failure" => CallEnd::failed(data["error"]["message"].str()),
            _ => CallEnd::done(data["success"] == true, ""),
        };
        return out.result(id, end);
    }
    // `content` is what the model saw, with the words of hooks after it.
    let report = data["result"].first_of(&["detailedContent", "content"]);
    let stated = command_end::copilot(data["error"]["message"].as_str().unwrap_or(report));
    let exit = data["shellExecution"]["exitCode"].as_i64().or(stated.exit);
    match (exit, shell_in(report)) {
        (None, Some(shell)) => {
            // Each reading repeats the output so far.
            out.progress(&call, "");
            shells.running.insert(shell.to_owned(), call);
        }
        (_, shell) => {
            shells.running.remove(shell.unwrap_or_default());
            out.result(&call, CallEnd::exit(exit, stated.output));
        }
    }
}

/// The shell that a report's trailer names, as in `<command with shellId: 1 is still running…>`.
fn shell_in(report: &str) -> Option<&str> {
    let (_, trailer) = report.trim_end().strip_suffix('>')?.rsplit_once('<')?;
    trailer.split_once("shellId: ")?.1.split(' ').next()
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
