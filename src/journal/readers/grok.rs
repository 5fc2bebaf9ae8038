//! Grok Build: a stream of protocol updates, with the session's facts in a file beside it.

use std::io;
use std::path::Path;

use serde_json::Value;

use super::json::{Loose, Unread};
use super::{CallEnd, ToolCall, Transcript, lines, side_file};
use crate::journal::event::Tokens;

/// `output` is the text again, as an array of bytes.
const UNREAD: Unread = &["output", "output_for_prompt", "oldText", "newText"];

/// A prompt or reply that is still arriving in chunks.
#[derive(Default)]
struct ChunkedMessage {
    kind: String,
    prompt_index: Option<u64>,
    id: String,
    text: String,
}

impl ChunkedMessage {
    fn flush(&mut self, out: &mut Transcript) {
        let message = std::mem::take(self);
        match message.kind.as_str() {
            "user_message_chunk" => out.prompt(&message.id, &message.text),
            _ => out.reply(&message.id, &message.text),
        }
    }
}

pub fn read(path: &Path, out: &mut Transcript) -> io::Result<()> {
    let summary = side_file(&path.with_file_name("summary.json"));
    let mut message = ChunkedMessage::default();
    lines::read_all(path, UNREAD, out, &mut |record, out| {
        let (params, update) = (&record["params"], &record["params"]["update"]);
        let (kind, prompt_index) =
            (update["sessionUpdate"].str(), update["_meta"]["promptIndex"].as_u64());
        if kind != message.kind || prompt_index != message.prompt_index {
            message.flush(out);
        }
        out.open(params["sessionId"].str(), None);
        out.cwd(summary["info"]["cwd"].str());
        out.branch(summary["head_branch"].str());
        out.model(summary["current_model_id"].str());
        out.at(params["_meta"]["agentTimestampMs"].time());
        match kind {
            "user_message_chunk" | "agent_message_chunk" => {
                if message.kind.is_empty() {
                    let id = format!("{} {}", record["timestamp"], out.line);
                    message = ChunkedMessage {
                        kind: kind.to_owned(),
                        prompt_index,
                        id,
                        text: String::new(),
                    };
                }
                message.text.push_str(update["content"]["text"].str());
            }
            "tool_call" | "tool_call_update" => tool(update, out),
            "turn_completed" => out.usage(update["prompt_id"].str(), tokens(&update["usage"])),
            "" => out.skip(),
            _ => {}
        }
    })?;
    message.flush(out);
    Ok(())
}

fn tool(update: &Value, out: &mut Transcript) {
    let (id, content) = (update["toolCallId"].str(), update["content"].items());
    if update["title"].str().starts_with("run_terminal_c") {
        out.call(id, ToolCall::shell(update["rawInput"]["command"].str()));
    }
    // Updates in progress carry an exit code of 0, and `failed` means a timeout or a signal.
    let completed = match update["status"].str() {
        "completed" => true,
        "failed" => false,
        _ => return,
    };
    if out.is_running(id) {
        let raw = &update["rawOutput"];
        let exited = completed && raw["timed_out"] != true && raw["signal"].is_null();
        let output: String = content.iter().map(|block| block["content"]["text"].str()).collect();
        out.result(id, CallEnd::exit(raw["exit_code"].as_i64().filter(|_| exited), &output));
    } else {
        let diffs = content.iter().filter(|block| block["type"] == "diff");
        out.tool(
            id,
            ToolCall::Edit(diffs.map(|diff| diff["path"].str().to_owned()).collect()),
            CallEnd::done(completed, ""),
        );
    }
}

fn tokens(usage: &Value) -> Tokens {
    let tokens = Tokens {
        input: usage["inputTokens"].count(),
        output: usage["outputTokens"].count(),
        cache_read: usage["cachedReadTokens"].count(),
        cache_write: 0,
    };
    tokens.without_cached_input()
}
