//! Gemini CLI: one JSON document, or a log in which a message is written again as it grows.

use std::io;
use std::path::Path;

use serde_json::Value;

use super::json::{Loose, Unread};
use super::{
    CallEnd, Resume, ToolCall, Transcript, command_end, document, lines, read_items, stem,
};
use crate::journal::event::Tokens;

const UNREAD: Unread = &["resultDisplay", "description", "inlineData", "old_string", "new_string"];

pub fn read_document(path: &Path, cwd: Option<&str>, out: &mut Transcript) -> io::Result<()> {
    header(&document(path, &mut |_| {})?, path, cwd, out);
    read_items(path, UNREAD, out, &mut message)
}

pub fn read_lines(
    path: &Path,
    cwd: Option<&str>,
    resume: Option<&Resume>,
    out: &mut Transcript,
) -> io::Result<Option<Resume>> {
    lines::read_new(path, resume, UNREAD, out, &mut |record, out| {
        if record["sessionId"].is_string() {
            header(record, path, cwd, out);
        } else if record["id"].is_string() {
            message(record, out);
        } else if record["$set"].is_object() {
            record["$set"]["messages"].items().iter().for_each(|item| message(item, out));
        } else if record["$rewindTo"].is_null() {
            // A rewind is no loss: the work that it drops still happened.
            out.skip();
        }
    })
}

fn header(header: &Value, path: &Path, cwd: Option<&str>, out: &mut Transcript) {
    let parent =
        path.parent().map(stem).filter(|&folder| header["kind"] == "subagent" && folder != "chats");
    out.open(header["sessionId"].str(), parent);
    out.at(header["startTime"].time());
    out.cwd(cwd.unwrap_or_default());
}

fn message(message: &Value, out: &mut Transcript) {
    let (id, text) = (message["id"].str(), message["content"].text());
    out.at(message["timestamp"].time());
    match message["type"].str() {
        "user" if text.starts_with("<session_context>") => {
            out.cwd(workspace(&text).unwrap_or_default())
        }
        "user" if !text.starts_with("<hook_context>") => out.prompt(id, &text),
        "gemini" => {
            out.model(message["model"].str());
            out.reply(id, &text);
            message["toolCalls"].items().iter().for_each(|call| tool(call, out));
            let counts = &message["tokens"];
            let tokens = Tokens {
                input: counts["input"].count(),
                output: counts["output"].count().saturating_add(counts["thoughts"].count()),
                cache_read: counts["cached"].count(),
                cache_write: 0,
            };
            out.usage(id, tokens.without_cached_input());
        }
        "user" | "info" | "warning" | "error" => {}
        _ => out.skip(),
    }
}

fn workspace(context: &str) -> Option<&str> {
    let (_, list) = context.split_once("Workspace Directories:**")?;
    list.trim_start().lines().next()?.strip_prefix("- ")
}

fn tool(call: &Value, out: &mut Transcript) {
    let (id, args, ran) = (call["id"].str(), &call["args"], call["status"] == "success");
    let report = call["result"][0]["functionResponse"]["response"].first_of(&["output", "error"]);
    let done =
        if call["status"] == "error" { CallEnd::failed(report) } else { CallEnd::done(ran, "") };
    match call["name"].str() {
        "run_shell_command" => {
            let end = if ran && args["is_background"] != true {
                command_end::gemini(report)
            } else {
                CallEnd::exit(None, report)
            };
            out.tool(id, ToolCall::shell(args["command"].str()), end);
        }
        "write_file" | "replace" => out.tool(id, ToolCall::edit(args["file_path"].str()), done),
        name if name.starts_with("mcp_") => {
            let said = servers_error(report);
            out.tool(
                id,
                ToolCall::mcp(name, args),
                CallEnd { output: said.as_deref().unwrap_or(report), ..done },
            );
        }
        _ => {}
    }
}

/// An MCP server's own words, which Gemini CLI quotes after the whole call.
fn servers_error(report: &str) -> Option<String> {
    let (_, response) = report.split_once(" with response: ")?;
    let parts: Value = serde_json::Deserializer::from_str(response).into_iter().next()?.ok()?;
    Some(parts.pointer("/0/functionResponse/response/content")?.text())
}
