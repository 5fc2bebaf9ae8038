//! Pi: a header, then a tree of messages, read in file order.

use serde_json::Value;

use super::json::{Loose, Unread};
use super::{CallEnd, ToolCall, Transcript, leading_number};
use crate::journal::event::Tokens;

pub const UNREAD: Unread =
    &["thinking", "thinkingSignature", "details", "data", "cost", "oldText", "newText"];

const BOOKKEEPING: [&str; 8] = [
    "model_change",
    "thinking_level_change",
    "compaction",
    "branch_summary",
    "custom",
    "custom_message",
    "label",
    "session_info",
];

pub fn record(record: &Value, out: &mut Transcript) {
    out.at(record["timestamp"].time());
    match record["type"].str() {
        "session" => {
            out.open(record["id"].str(), None);
            out.cwd(record["cwd"].str());
        }
        "message" => message(record["timestamp"].str(), &record["message"], out),
        kind if BOOKKEEPING.contains(&kind) => {}
        _ => out.skip(),
    }
}

fn message(time: &str, message: &Value, out: &mut Transcript) {
    let text = message["content"].text();
    // Entries get their ids only when an old file is migrated; the time survives that, and a fork.
    let id = format!("{time} {}", text.len());
    match message["role"].str() {
        "user" => out.prompt(&id, &text),
        "assistant" => {
            out.model(message["model"].str());
            out.reply(&id, &text);
            message["content"].items().iter().for_each(|block| call(block, out));
            let usage = &message["usage"];
            let tokens = Tokens {
                input: usage["input"].count(),
                output: usage["output"].count(),
                cache_read: usage["cacheRead"].count(),
                cache_write: usage["cacheWrite"].count(),
            };
            out.usage(&id, tokens);
        }
        "toolResult" => {
            out.result(message["toolCallId"].str(), end(message["isError"] == true, &text))
        }
        "bashExecution" => {
            let exit = message["exitCode"].as_i64().filter(|_| message["cancelled"] != true);
            out.typed(&id, message["command"].str(), CallEnd::exit(exit, message["output"].str()));
        }
        "custom" | "hookMessage" | "branchSummary" | "compactionSummary" => {}
        _ => out.skip(),
    }
}

fn call(block: &Value, out: &mut Transcript) {
    match block["name"].str() {
        "bash" => out.call(block["id"].str(), ToolCall::shell(block["arguments"]["command"].str())),
        "edit" | "write" => {
            out.call(block["id"].str(), ToolCall::edit(block["arguments"]["path"].str()))
        }
        _ => {}
    }
}

fn end(is_error: bool, text: &str) -> CallEnd<'_> {
    match text.rsplit_once("Command exited with code ") {
        Some((output, code)) if is_error && !code.trim_end().contains('\n') => {
            CallEnd::exit(leading_number(code), output)
        }
        Some(_) | None => CallEnd::done(!is_error, text),
    }
}
