//! Cursor: its database, and its agent transcripts, which hold the same sessions without results.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use rusqlite::{Connection, OptionalExtension};
use serde_json::Value;

use super::json::{Loose, Unread};
use super::{CallEnd, ToolCall, Transcript, database, inside, lines, stem};
use crate::fingerprint::digest;
use crate::journal::event::Tokens;

const UNREAD: Unread =
    &["contents", "richText", "codeBlocks", "context", "thinking", "conversationState"];

/// Transcripts have no ids. Both readers number each kind of record instead, so a session that
/// is read from both is stored once, with the outcomes from the database.
#[derive(Default)]
struct Counters {
    prompts: u32,
    replies: u32,
    /// Calls are counted by what they name, so those made after a rewind are new.
    commands: HashMap<String, u32>,
    edits: HashMap<String, u32>,
}

/// The id of a command's first run in a session, its second, and so on.
pub fn command_id(command: &str, run: u32) -> String {
    format!("command {} {run}", digest(&[command.trim()]))
}

fn count(counts: &mut HashMap<String, u32>, name: &str) -> u32 {
    *counts.entry(name.trim().to_owned()).and_modify(|count| *count += 1).or_insert(1)
}

impl Counters {
    fn message(&mut self, from_user: bool, text: &str, out: &mut Transcript) {
        if text.trim().is_empty() {
            return;
        }
        if from_user {
            self.prompts += 1;
            out.prompt(&self.prompts.to_string(), inside(text, "user_query").unwrap_or(text));
        } else {
            self.replies += 1;
            out.reply(&self.replies.to_string(), text);
        }
    }

    fn command(&mut self, command: &str, end: CallEnd, out: &mut Transcript) {
        out.tool(
            &command_id(command, count(&mut self.commands, command)),
            ToolCall::shell(command),
            end,
        );
    }

    fn edit(&mut self, path: &str, done: bool, out: &mut Transcript) {
        // One reader has whole paths, and the other may not.
        let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
        out.tool(
            &format!("edit {name} {}", count(&mut self.edits, name)),
            ToolCall::edit(path),
            CallEnd::done(done, ""),
        );
    }
}

pub fn read_lines(path: &Path, cwd: Option<&str>, out: &mut Transcript) -> io::Result<()> {
    let subagents = path.parent().filter(|folder| folder.ends_with("subagents"));
    out.open(stem(path), subagents.and_then(Path::parent).map(stem));
    out.cwd(cwd.unwrap_or_default());
    let mut counters = Counters::default();
    lines::read_all(path, UNREAD, out, &mut |record, out| {
        let Some(role) = record["role"].as_str() else { return out.skip() };
        let content = &record["message"]["content"];
        counters.message(role == "user", &content.text(), out);
        for block in content.items() {
            match block["name"].str() {
                "Shell" => {
                    counters.command(block["input"]["command"].str(), CallEnd::exit(None, ""), out)
                }
                "Write" | "StrReplace" => counters.edit(block["input"]["path"].str(), true, out),
                _ => {}
            }
        }
    })
}

pub fn read_database(path: &Path, out: &mut Transcript) -> rusqlite::Result<()> {
    let db = database::open(path)?;
    let headers = value(&db, "ItemTable", "composer.composerHeaders")?;
    // `;` follows `:`, so this range is a prefix search that uses the index.
    let mut keys = db.prepare(
        "SELECT key FROM cursorDiskKV WHERE key > 'composerData:' AND key < 'composerData;'",
    )?;
    for key in keys.query_map([], |row| row.get::<_, String>(0))? {
        let key = key?;
        let id = key.trim_start_matches("composerData:");
        let header =
            headers["allComposers"].items().iter().find(|header| header["composerId"] == id);
        out.open(id, None);
        out.cwd(header.map_or("", |header| header["workspaceIdentifier"]["uri"]["fsPath"].str()));
        if !out.is_wanted() {
            continue;
        }
        let composer = value(&db, "cursorDiskKV", &key)?;
        out.at(composer["createdAt"].time());
        out.model(composer["modelConfig"]["modelName"].str());
        let mut counters = Counters::default();
        for header in composer["fullConversationHeadersOnly"].items() {
            let key = format!("bubbleId:{id}:{}", header["bubbleId"].str());
            bubble(&value(&db, "cursorDiskKV", &key)?, &mut counters, out);
        }
    }
    Ok(())
}

fn value(db: &Connection, table: &str, key: &str) -> rusqlite::Result<Value> {
    let mut query = db.prepare_cached(&format!("SELECT value FROM {table} WHERE key = ?"))?;
    Ok(query
        .query_row([key], |row| database::json_column(row, 0, UNREAD))
        .optional()?
        .unwrap_or_default())
}

fn bubble(bubble: &Value, counters: &mut Counters, out: &mut Transcript) {
    out.at(bubble["createdAt"].time());
    counters.message(bubble["type"] == 1, bubble["text"].str(), out);
    let counts = &bubble["tokenCount"];
    let tokens = Tokens {
        input: counts["inputTokens"].count(),
        output: counts["outputTokens"].count(),
        ..Tokens::default()
    };
    out.usage(bubble["bubbleId"].str(), tokens);

    let tool = &bubble["toolFormerData"];
    match tool["name"].str() {
        "run_terminal_command_v2" | "run_terminal_cmd" => {
            let result = tool["result"].unquoted();
            let ended = tool["status"] == "completed"
                && result.is_object()
                && result["notInterrupted"] != false;
            // A command that passed has no `exitCode`.
            let exit = result["exitCode"]
                .as_i64()
                .or(ended.then_some(0))
                .filter(|_| result["rejected"] != true);
            counters.command(
                tool["params"].unquoted()["command"].str(),
                CallEnd::exit(exit, result["output"].str()),
                out,
            );
        }
        "edit_file_v2" | "edit_file" | "search_replace" | "write" => {
            counters.edit(
                tool["params"].unquoted()["relativeWorkspacePath"].str(),
                tool["status"] == "completed",
                out,
            );
        }
        _ => {}
    }
}
