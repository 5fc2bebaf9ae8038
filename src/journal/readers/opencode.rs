//! OpenCode: the same messages and parts in a tree of files, an export, or two generations of
//! database.

use std::io;
use std::path::Path;

use rusqlite::Connection;
use serde_json::Value;

use super::database::{self, has_table, json_column};
use super::json::{Loose, Unread};
use super::{CallEnd, ToolCall, Transcript, document, read_items, side_file};
use crate::disk::children;
use crate::journal::event::Tokens;

const UNREAD: Unread = &[
    "summary",
    "diff",
    "filediff",
    "diagnostics",
    "before",
    "after",
    "url",
    "oldString",
    "newString",
];

pub fn read_export(path: &Path, out: &mut Transcript) -> io::Result<()> {
    session(&document(path, &mut |_| {})?["info"], out);
    read_items(path, UNREAD, out, &mut |item, out| {
        message(item["info"]["id"].str(), &item["info"], item["parts"].items(), out)
    })
}

/// `path` is `storage/session/<project>/<session>.json`.
pub fn read_storage(path: &Path, out: &mut Transcript) -> io::Result<()> {
    let info = side_file(path);
    session(&info, out);
    let storage = path
        .ancestors()
        .nth(3)
        .ok_or_else(|| io::Error::other("it is outside OpenCode's storage folder"))?;
    if !out.is_wanted() {
        return Ok(());
    }
    let files = |kind: &str, owner: &Value| -> Vec<Value> {
        let folder = Path::new(owner["id"].str()).file_name().map(|id| storage.join(kind).join(id));
        folder.iter().flat_map(|folder| children(folder)).map(|file| side_file(&file)).collect()
    };
    let mut messages = files("message", &info);
    messages.sort_by_key(|info| info["time"]["created"].count());
    for info in &messages {
        message(info["id"].str(), info, &files("part", info), out);
    }
    Ok(())
}

fn session(info: &Value, out: &mut Transcript) {
    out.open(info["id"].str(), info["parentID"].as_str());
    out.cwd(info["directory"].str());
}

pub fn read_database(path: &Path, out: &mut Transcript) -> rusqlite::Result<()> {
    let db = database::open(path)?;
    for table in ["session_v2", "session"] {
        if !has_table(&db, table)? {
            continue;
        }
        let mut sessions = db.prepare(&format!(
            "SELECT id, parent_id, directory FROM {table} ORDER BY time_created"
        ))?;
        let mut rows = sessions.query([])?;
        while let Some(row) = rows.next()? {
            let id: String = row.get(0)?;
            out.open(&id, row.get::<_, Option<String>>(1)?.as_deref());
            out.cwd(&row.get::<_, Option<String>>(2)?.unwrap_or_default());
            // A migrated session is in both generations, and only the newer one goes on.
            if out.is_wanted() && !read_v2(&db, &id, out)? {
                read_v1(&db, &id, out)?;
            }
        }
    }
    Ok(())
}

fn read_v1(db: &Connection, session: &str, out: &mut Transcript) -> rusqlite::Result<()> {
    if !has_table(db, "part")? {
        return Ok(());
    }
    let mut messages = db.prepare_cached(
        "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id",
    )?;
    let mut parts = db.prepare_cached("SELECT data FROM part WHERE message_id = ? ORDER BY id")?;
    let mut rows = messages.query([session])?;
    while let Some(row) = rows.next()? {
        let id: String = row.get(0)?;
        let parts: Vec<Value> = parts
            .query_map([&id], |part| json_column(part, 0, UNREAD))?
            .collect::<Result<_, _>>()?;
        message(&id, &json_column(row, 1, UNREAD)?, &parts, out);
    }
    Ok(())
}

/// Returns whether the session has any rows of this generation.
fn read_v2(db: &Connection, session: &str, out: &mut Transcript) -> rusqlite::Result<bool> {
    if !has_table(db, "session_message")?
        || !db.column_exists(None::<&str>, "session_message", "seq")?
    {
        return Ok(false);
    }
    let mut messages = db.prepare_cached(
        "SELECT id, type, data FROM session_message WHERE session_id = ? ORDER BY seq",
    )?;
    let mut rows = messages.query([session])?;
    let mut found = false;
    while let Some(row) = rows.next()? {
        let (id, kind, data): (String, String, Value) =
            (row.get(0)?, row.get(1)?, json_column(row, 2, UNREAD)?);
        out.at(data["time"]["created"].time());
        match kind.as_str() {
            "user" => out.prompt(&id, data["text"].str()),
            "assistant" => assistant(&id, &data, data["content"].items(), out),
            "shell" => out.typed(
                &id,
                data["command"].str(),
                CallEnd::exit(data["exit"].as_i64(), data["output"].str()),
            ),
            _ => continue,
        }
        found = true;
    }
    Ok(found)
}

fn message(id: &str, info: &Value, parts: &[Value], out: &mut Transcript) {
    out.at(info["time"]["created"].time());
    match info["role"].str() {
        "user" => out.prompt(id, &written(parts)),
        "assistant" => assistant(id, info, parts, out),
        _ => out.skip(),
    }
}

fn written(parts: &[Value]) -> String {
    let texts = parts.iter().filter(|part| part["type"] == "text" && part["synthetic"] != true);
    texts.map(|part| part["text"].str()).collect::<Vec<_>>().join("\n")
}

fn assistant(id: &str, info: &Value, parts: &[Value], out: &mut Transcript) {
    out.model(info["modelID"].as_str().unwrap_or(info["model"]["id"].str()));
    out.reply(id, &written(parts));
    parts.iter().filter(|part| part["type"] == "tool").for_each(|part| tool(id, part, out));
    let counts = &info["tokens"];
    let tokens = Tokens {
        input: counts["input"].count(),
        output: counts["output"].count().saturating_add(counts["reasoning"].count()),
        cache_read: counts["cache"]["read"].count(),
        cache_write: counts["cache"]["write"].count(),
    };
    out.usage(id, tokens);
}

fn tool(message: &str, part: &Value, out: &mut Transcript) {
    // Some providers number their calls afresh in each message.
    let id = format!("{message} {}", part.first_of(&["callID", "id"]));
    let (state, input) = (&part["state"], &part["state"]["input"]);
    let was_tried = |error: &&str| {
        !["The user ", "Tool execution aborted"].iter().any(|it| error.starts_with(it))
    };
    let failure = state["error"].as_str().filter(was_tried).map(CallEnd::failed);
    let done = failure.unwrap_or(CallEnd::done(state["status"] == "completed", ""));
    match part.first_of(&["tool", "name"]) {
        "bash" | "shell" => {
            let output = state.get("output").unwrap_or(&state["content"]).text();
            out.tool(
                &id,
                ToolCall::shell(input["command"].str()),
                CallEnd::exit(state["metadata"]["exit"].as_i64(), &output),
            );
        }
        "edit" | "write" | "multiedit" => {
            out.tool(&id, ToolCall::edit(input.first_of(&["filePath", "path"])), done)
        }
        "apply_patch" | "patch" => out.tool(&id, ToolCall::patch(input["patchText"].str()), done),
        // An MCP tool is named after its server, as `server_tool`.
        name if name.contains('_') => out.tool(&id, ToolCall::mcp(name, input), done),
        _ => {}
    }
}
