//! Codex CLI, in its three generations: flat items, envelopes, and paginated envelopes.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use serde_json::Value;

use super::command_end::codex_header;
use super::json::{self, Loose, Unread};
use super::{CallEnd, Resume, ToolCall, Transcript, inside, lines};
use crate::fingerprint::digest;
use crate::journal::event::Tokens;

const UNREAD: Unread = &[
    "replacement_history",
    "encrypted_content",
    "base_instructions",
    "user_instructions",
    "developer_instructions",
    "summary",
    "rate_limits",
    "formatted_output",
    "stdout",
    "stderr",
    "parsed_cmd",
    "unified_diff",
    "image_url",
];

#[derive(Clone, Copy, Default, PartialEq)]
enum Generation {
    #[default]
    Flat,
    Envelope,
    /// Commands and edits come as finished items, and the calls only repeat them.
    Paginated,
}

#[derive(Default)]
struct Codex {
    generation: Generation,
    turn: String,
    /// The call that started each process that is still running.
    processes: HashMap<i64, String>,
    /// The call that each `write_stdin` continues.
    polls: HashMap<String, String>,
    total_tokens: u64,
}

pub fn read(
    path: &Path,
    resume: Option<&Resume>,
    out: &mut Transcript,
) -> io::Result<Option<Resume>> {
    let mut codex = Codex::default();
    lines::read_new(path, resume, UNREAD, out, &mut |record, out| codex.record(record, out))
}

impl Codex {
    fn record(&mut self, record: &Value, out: &mut Transcript) {
        let payload = &record["payload"];
        out.at(record["timestamp"].time());
        match record["type"].str() {
            // A fork repeats its parent's header after its own.
            "session_meta" if out.is_open() => {}
            "session_meta" => {
                let paginated = payload["history_mode"] == "paginated";
                self.generation =
                    if paginated { Generation::Paginated } else { Generation::Envelope };
                header(payload, out);
            }
            "" if !out.is_open() => header(record, out),
            "turn_context" => {
                self.start_turn(payload, out);
                out.cwd(payload["cwd"].str());
                out.model(payload["model"].str());
            }
            "event_msg" => self.event(payload, out),
            "response_item" => self.item(payload, out),
            "compacted" | "world_state" => {}
            "" if record["record_type"].is_string() => {}
            _ if self.generation == Generation::Flat => self.item(record, out),
            _ => out.skip(),
        }
    }

    fn start_turn(&mut self, payload: &Value, out: &mut Transcript) {
        if let Some(turn) = payload["turn_id"].as_str() {
            turn.clone_into(&mut self.turn);
            out.keep_line("turn");
        }
    }

    /// Messages have no id, but a fork's copy of one is in the same turn.
    fn message_id(&self, text: &str) -> String {
        if self.turn.is_empty() {
            String::new()
        } else {
            format!("{} {}", self.turn, digest(&[text]))
        }
    }

    fn event(&mut self, event: &Value, out: &mut Transcript) {
        let (call, message) = (event["call_id"].str(), event["message"].str());
        match event["type"].str() {
            "task_started" => self.start_turn(event, out),
            "user_message" => out.prompt(&self.message_id(message), message),
            "agent_message" => out.reply(&self.message_id(message), message),
            "exec_command_end" => out.result(call, command_end(event)),
            "patch_apply_end" => out.result(call, CallEnd::done(event["success"] == true, "")),
            "mcp_tool_call_end" => {
                let result = &event["result"];
                let error =
                    (result["Ok"]["isError"] == true).then(|| result["Ok"]["content"].text());
                mcp(call, &event["invocation"], error.as_deref().or(result["Err"].as_str()), out);
            }
            "item_completed" if self.generation == Generation::Paginated => {
                completed(&event["item"], out)
            }
            "token_count" => self.tokens(&event["info"], out),
            _ => {}
        }
    }

    fn tokens(&mut self, info: &Value, out: &mut Transcript) {
        let total = tokens(&info["total_token_usage"]).total();
        if total != 0 && total != self.total_tokens {
            self.total_tokens = total;
            // The turn is kept with the count, so that a replay gives the count the same id.
            out.keep_line_of("turn", "turn of tokens");
            out.keep_line("tokens");
            out.usage(&format!("{} {total}", self.turn), tokens(&info["last_token_usage"]));
        }
    }

    fn item(&mut self, item: &Value, out: &mut Transcript) {
        if self.generation == Generation::Paginated {
            return;
        }
        let id = item["call_id"].str();
        match item["type"].str() {
            "message" if self.generation == Generation::Flat => flat_message(item, out),
            "function_call" => {
                self.function_call(id, item["name"].str(), &item["arguments"].unquoted(), out)
            }
            "local_shell_call" => out.call(id, command(&item["action"]["command"])),
            "custom_tool_call" if item["name"] == "apply_patch" => {
                out.call(id, ToolCall::patch(item["input"].str()))
            }
            "function_call_output" | "custom_tool_call_output" => {
                self.output(id, &item["output"], out)
            }
            "message" | "reasoning" | "custom_tool_call" | "web_search_call" | "ghost_snapshot" => {
            }
            _ => out.skip(),
        }
    }

    fn function_call(&mut self, id: &str, name: &str, arguments: &Value, out: &mut Transcript) {
        match name {
            "shell" | "shell_command" | "container.exec" => {
                out.call(id, command(&arguments["command"]))
            }
            "exec_command" => out.call(id, command(&arguments["cmd"])),
            "apply_patch" => out.call(id, ToolCall::patch(arguments["input"].str())),
            "write_stdin" => {
                if let Some(call) = arguments["session_id"]
                    .as_i64()
                    .and_then(|process| self.processes.get(&process))
                {
                    out.progress(call, "");
                    self.polls.insert(id.to_owned(), call.clone());
                }
            }
            _ => {}
        }
    }

    fn output(&mut self, id: &str, output: &Value, out: &mut Transcript) {
        let id = self.polls.remove(id).unwrap_or_else(|| id.to_owned());
        if !out.is_waiting(&id) {
            return;
        }
        let text = output.text();
        if let Some(wrapped) = json::parse(text.as_bytes(), &[]).filter(Value::is_object) {
            return out.result(
                &id,
                CallEnd::exit(wrapped["metadata"]["exit_code"].as_i64(), wrapped["output"].str()),
            );
        }
        let end = super::command_end::codex(&text);
        if let Some(process) = codex_header(&text, "Process running with session ID ") {
            out.progress(&id, end.output);
            self.processes.insert(process, id);
        } else if !out.is_running(&id) && text.starts_with("Success.") {
            out.result(&id, CallEnd::done(true, ""));
        } else if !out.is_running(&id) && text.starts_with("apply_patch verification failed") {
            out.result(&id, CallEnd::failed(&text));
        } else {
            out.result(&id, end);
        }
    }
}

fn header(meta: &Value, out: &mut Transcript) {
    out.open(
        meta["id"].str(),
        meta["source"]["subagent"]["thread_spawn"]["parent_thread_id"].as_str(),
    );
    out.cwd(meta["cwd"].str());
    out.branch(meta["git"]["branch"].str());
}

fn flat_message(item: &Value, out: &mut Transcript) {
    let text = item["content"].text();
    match item["role"].str() {
        "user" if text.starts_with("<environment_context>") => {
            out.cwd(inside(&text, "cwd").unwrap_or_default())
        }
        "user" if !text.starts_with("<user_instructions>") => out.prompt("", &text),
        "assistant" => out.reply("", &text),
        _ => {}
    }
}

fn completed(item: &Value, out: &mut Transcript) {
    let id = item["id"].str();
    match item["type"].str() {
        "UserMessage" => out.prompt(id, &item["content"].text()),
        "AgentMessage" => out.reply(id, &item["content"].text()),
        "CommandExecution" => out.tool(id, command(&item["command"]), command_end(item)),
        "McpToolCall" if item["status"] == "completed" => mcp(id, item, None, out),
        "McpToolCall" if item["status"] == "failed" => {
            let said = item["result"]["content"].text();
            mcp(id, item, Some(item["error"]["message"].as_str().unwrap_or(&said)), out);
        }
        "FileChange" => {
            let paths =
                item["changes"].as_object().into_iter().flat_map(|changes| changes.keys().cloned());
            out.tool(
                id,
                ToolCall::Edit(paths.collect()),
                CallEnd::done(item["status"] == "completed", ""),
            );
        }
        _ => {}
    }
}

fn mcp(id: &str, call: &Value, error: Option<&str>, out: &mut Transcript) {
    let name = format!("mcp__{}__{}", call["server"].str(), call["tool"].str());
    let end = error.map_or(CallEnd::done(true, ""), CallEnd::failed);
    out.tool(id, ToolCall::mcp(&name, &call["arguments"]), end);
}

fn command_end(end: &Value) -> CallEnd<'_> {
    CallEnd::exit(
        end["exit_code"].as_i64().filter(|_| end["status"] != "declined"),
        end["aggregated_output"].str(),
    )
}

/// A command line, or an argv without its `sh -c` wrapper.
fn command(command: &Value) -> ToolCall {
    let argv: Vec<&str> = command.items().iter().map(Loose::str).collect();
    let line = match argv.as_slice() {
        [] => command.str().to_owned(),
        ["apply_patch", patch] => return ToolCall::patch(patch),
        [_, "-lc" | "-c" | "-Command", script]
            if argv[0].trim_end_matches(".exe").ends_with("sh") =>
        {
            (*script).to_owned()
        }
        _ => shell_words::join(&argv),
    };
    if line.starts_with("apply_patch <<") { ToolCall::patch(&line) } else { ToolCall::Shell(line) }
}

fn tokens(usage: &Value) -> Tokens {
    let tokens = Tokens {
        input: usage["input_tokens"].count(),
        output: usage["output_tokens"].count(),
        cache_read: usage["cached_input_tokens"].count(),
        cache_write: 0,
    };
    tokens.without_cached_input()
}
