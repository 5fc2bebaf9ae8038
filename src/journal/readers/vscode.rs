//! VS Code Copilot Chat: a snapshot of the chat, or a log of the changes that build one.

use std::io;
use std::path::Path;

use serde_json::Value;

use super::json::{Loose, Unread, weight};
use super::{CallEnd, ToolCall, Transcript, document, lines, read_items, stem};
use crate::journal::event::Tokens;

const UNREAD: Unread = &[
    "agent",
    "variableData",
    "contentReferences",
    "toolCallRounds",
    "toolCallResults",
    "renderedUserMessage",
    "renderedGlobalContext",
    "codeBlocks",
    "edits",
    "resultDetails",
    "parts",
    "inputState",
];

/// A log builds its chat in memory.
const HEAVIEST_CHAT: usize = 128 << 20;

pub fn read_document(path: &Path, cwd: Option<&str>, out: &mut Transcript) -> io::Result<()> {
    header(&document(path, &mut |_| {})?, path, cwd, out);
    read_items(path, UNREAD, out, &mut request)
}

pub fn read_log(path: &Path, cwd: Option<&str>, out: &mut Transcript) -> io::Result<()> {
    let (mut chat, mut added, mut is_full) = (Value::Null, 0, false);
    lines::read_all(path, UNREAD, out, &mut |change, out| {
        match change["kind"].as_u64().filter(|_| !is_full) {
            Some(0) => chat = change["v"].clone(),
            Some(kind @ 1..=3) => apply(kind, change, &mut chat),
            Some(_) | None => out.skip(),
        }
        // Most changes replace something, so only weighing the chat tells how it has grown.
        added += weight(change);
        if added > HEAVIEST_CHAT / 4 && !is_full {
            (added, is_full) = (0, weight(&chat) > HEAVIEST_CHAT);
        }
    })?;
    header(&chat, path, cwd, out);
    chat["requests"].items().iter().for_each(|item| request(item, out));
    Ok(())
}

/// Sets (1), truncates and extends (2) or deletes (3) the value at a path of keys.
fn apply(kind: u64, change: &Value, chat: &mut Value) {
    let Some(target) = change["k"].items().iter().try_fold(chat, child) else { return };
    match kind {
        1 => *target = change["v"].clone(),
        2 => {
            let mut items =
                if let Value::Array(items) = target.take() { items } else { Vec::new() };
            items.truncate(change["i"].as_u64().map_or(usize::MAX, |length| length as usize));
            items.extend_from_slice(change["v"].items());
            *target = items.into();
        }
        _ => *target = Value::Null,
    }
}

fn child<'a>(parent: &'a mut Value, key: &Value) -> Option<&'a mut Value> {
    match key.as_str() {
        Some(name) if UNREAD.contains(&name) => None,
        Some(name) => Some(parent.as_object_mut()?.entry(name).or_insert(Value::Null)),
        None => parent.get_mut(usize::try_from(key.as_u64()?).ok()?),
    }
}

fn header(chat: &Value, path: &Path, cwd: Option<&str>, out: &mut Transcript) {
    out.open(chat["sessionId"].as_str().unwrap_or(stem(path)), None);
    out.at(chat["creationDate"].time());
    out.cwd(cwd.unwrap_or_default());
}

fn request(request: &Value, out: &mut Transcript) {
    let (id, response) = (request["requestId"].str(), request["response"].items());
    out.at(request["timestamp"].time());
    out.model(request["modelId"].str());
    out.prompt(id, request["message"]["text"].str());
    for (index, item) in response.iter().enumerate() {
        if item["kind"] == "textEditGroup" {
            let path = item["uri"].first_of(&["fsPath", "path"]);
            out.tool(&format!("{id} edit {index}"), ToolCall::edit(path), CallEnd::done(true, ""));
        } else if item["toolId"] == "run_in_terminal" {
            let terminal = &item["toolSpecificData"];
            let command =
                terminal["commandLine"].first_of(&["userEdited", "toolEdited", "original"]);
            let end = CallEnd::exit(
                terminal["terminalCommandState"]["exitCode"].as_i64(),
                terminal["terminalCommandOutput"]["text"].str(),
            );
            out.tool(&format!("{id} {}", item["toolCallId"].str()), ToolCall::shell(command), end);
        }
    }
    let written: String = response
        .iter()
        .filter(|item| item["kind"].is_null())
        .map(|item| item["value"].str())
        .collect();
    out.reply(id, &written);
    let counts = request["result"].get("usage").unwrap_or(&request["result"]["metadata"]);
    let output = counts["completionTokens"].count().max(counts["outputTokens"].count());
    out.usage(id, Tokens { input: counts["promptTokens"].count(), output, ..Tokens::default() });
}
