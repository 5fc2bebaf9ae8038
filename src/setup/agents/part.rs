//! One thing that `init` puts into an agent's file, and how it comes out again.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item};

use crate::error::{Code, Context, Error, Result};
use crate::setup::json::newline_of;
use crate::setup::json::{Json, split};
use crate::setup::program::Invocation;

const SERVER: &str = "lessons";
const POINTER: &str = "Before a task, run `git lessons brief --task \"<what you will do>\"`, or \
                       call the `brief` tool of the `lessons` MCP server: it shows what this team \
                       has already learned the hard way.";

/// What every command of ours in an agent's settings has in it, with a hyphen or a space.
const HOOK_COMMAND: &str = "git-lessons hook";

pub enum WiringPart {
    Hooks {
        hooks: Vec<Hook>,
        versioned: bool,
    },
    /// The MCP server, in a JSON file's `table` of them.
    Server {
        table: &'static str,
        entry: Value,
        /// The entry for a program on PATH. A server that still has this gets `entry`.
        direct_entry: Value,
        /// What the agent would write into the file as `$schema`, if it were missing.
        schema: Option<&'static str>,
    },
    /// The MCP server, in Codex's TOML.
    TomlServer(Invocation),
    /// A line of instructions, for an agent that has no hooks.
    Pointer,
}

pub struct Hook {
    pub event: &'static str,
    pub entry: Value,
    pub command: String,
    /// The line for a program on PATH. A hook that still has this gets `command`.
    pub direct_command: String,
    pub timeout: HookTimeout,
    /// What the first release wrote. A hook that still has this gets the present one.
    pub first_timeout: HookTimeout,
}

/// Its key in a hook's settings, and its value in the agent's unit.
pub type HookTimeout = (&'static str, u32);

/// Pointers to what a JSON file held, empty, before `init` filled it. `uninstall` leaves those.
pub type Kept = BTreeSet<String>;

impl WiringPart {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Hooks { .. } => "hooks",
            Self::Server { .. } | Self::TomlServer(_) => "MCP server",
            Self::Pointer => "instructions",
        }
    }

    /// `text` with this part in it. What is there already stays as its owner has it.
    pub fn added_to(&self, text: &str, kept: &mut Kept) -> Result<String> {
        match self {
            Self::Hooks { hooks, versioned } => add_hooks(text, hooks, *versioned, kept),
            Self::Server { table, entry, direct_entry, schema } => {
                let (mut json, pointer) = (open(text, kept)?, format!("/{table}/{SERVER}"));
                if let Some(schema) = schema.filter(|_| text.trim().is_empty()) {
                    json.add("/$schema", schema.into())?;
                }
                match json.get(&pointer) {
                    Some(server) if server == direct_entry && server != entry => {
                        for (key, value) in entry.as_object().into_iter().flatten() {
                            json.replace(&format!("{pointer}/{key}"), value)?;
                        }
                    }
                    Some(server) if runs_us(&server.to_string()) => {}
                    Some(_) => return Err(name_taken()),
                    None => {
                        keep_empty(&json, split(&pointer).0, kept);
                        json.add(&pointer, entry.clone())?;
                    }
                }
                Ok(json.into_text())
            }
            Self::TomlServer(invocation) => add_toml_server(text, *invocation),
            Self::Pointer if text.contains("git lessons brief") => Ok(text.to_owned()),
            Self::Pointer => Ok(with_paragraph(text, POINTER)),
        }
    }

    /// `text` without this part; empty if nothing else was in it.
    pub fn removed_from(&self, text: &str, kept: &Kept) -> Result<String> {
        if !text.contains("lessons") {
            return Ok(text.to_owned());
        }
        match self {
            Self::Hooks { versioned, .. } => {
                let json = Json::parse(text.to_owned())?;
                let ours = our_hooks(&json);
                remove_all(json, &ours, *versioned, kept)
            }
            Self::Server { table, schema, .. } => {
                let (json, pointer) = (Json::parse(text.to_owned())?, format!("/{table}/{SERVER}"));
                let is_ours = json.get(&pointer).is_some_and(|it| runs_us(&it.to_string()));
                remove_all(json, is_ours.then_some(pointer).as_slice(), schema.is_some(), kept)
            }
            Self::TomlServer(_) => remove_toml_server(text),
            Self::Pointer => Ok(without_paragraph(text, POINTER)),
        }
    }
}

/// The pointer of each hook that runs this program, in order.
pub fn our_hooks(json: &Json) -> Vec<String> {
    let is_ours = |handler: &Value| {
        let command = handler["command"].as_str().or(handler["bash"].as_str()).unwrap_or_default();
        command.replace("git lessons", "git-lessons").contains(HOOK_COMMAND)
    };
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default().into_iter().enumerate();
    let mut found = Vec::new();
    for (event, entries) in json.get("/hooks").and_then(Value::as_object).into_iter().flatten() {
        for (at, entry) in items(entries) {
            found.extend(is_ours(&entry).then(|| format!("/hooks/{event}/{at}")));
            let nested = items(&entry["hooks"]).filter(|(_, handler)| is_ours(handler));
            found.extend(nested.map(|(inner, _)| format!("/hooks/{event}/{at}/hooks/{inner}")));
        }
    }
    found
}

/// The event of a pointer from [`our_hooks`].
pub fn event_of(pointer: &str) -> &str {
    pointer.split('/').nth(2).unwrap_or_default()
}

fn add_hooks(text: &str, hooks: &[Hook], versioned: bool, kept: &mut Kept) -> Result<String> {
    let mut json = open(text, kept)?;
    let ours = our_hooks(&json);
    if versioned && json.get("/version").is_none() {
        json.add("/version", 1.into())?;
    }
    keep_empty(&json, "/hooks", kept);
    for hook in hooks.iter().filter(|hook| !ours.iter().any(|our| event_of(our) == hook.event)) {
        let pointer = format!("/hooks/{}", hook.event);
        keep_empty(&json, &pointer, kept);
        json.push(&pointer, hook.entry.clone())?;
    }
    for hook in hooks {
        let updates = [
            (hook.timeout.0, json!(hook.first_timeout.1), json!(hook.timeout.1)),
            ("command", json!(hook.direct_command), json!(hook.command)),
            ("bash", json!(hook.direct_command), json!(hook.command)),
        ];
        for handler in ours.iter().filter(|our| event_of(our) == hook.event) {
            for (key, old, new) in updates.iter().filter(|(_, old, new)| old != new) {
                let pointer = format!("{handler}/{key}");
                if json.get(&pointer) == Some(old) {
                    json.replace(&pointer, new)?;
                }
            }
        }
    }
    Ok(json.into_text())
}

fn open(text: &str, kept: &mut Kept) -> Result<Json> {
    if text.trim().is_empty() {
        return Json::parse("{}\n".to_owned());
    }
    let json = Json::parse(text.to_owned())?;
    if has_only_header(&json) {
        kept.insert(String::new());
    }
    Ok(json)
}

fn keep_empty(json: &Json, pointer: &str, kept: &mut Kept) {
    if json.get(pointer).is_some_and(is_empty) {
        kept.insert(pointer.to_owned());
    }
}

/// Removes what `pointers` name, and whatever was there only to hold it.
fn remove_all(
    mut json: Json,
    pointers: &[String],
    has_header: bool,
    kept: &Kept,
) -> Result<String> {
    for mut pointer in pointers.iter().rev().map(String::as_str) {
        loop {
            json.remove(pointer)?;
            pointer = split(pointer).0;
            if pointer.is_empty()
                || kept.contains(pointer)
                || !json.get(pointer).is_some_and(is_empty)
            {
                break;
            }
            // A group whose own list of hooks is empty goes whole, matcher and all.
            if pointer.matches('/').count() == 4 {
                pointer = split(pointer).0;
            }
        }
    }
    let is_bare = json.get("").is_some_and(is_empty) || (has_header && has_only_header(&json));
    let in_values = json.get("").map_or(0, |all| all.to_string().matches('/').count());
    let text = json.into_text();
    let has_comment = text.matches('/').count() > in_values;
    let was_ours = !pointers.is_empty() && is_bare && !has_comment && !kept.contains("");
    Ok(if was_ours { String::new() } else { text })
}

fn is_empty(value: &Value) -> bool {
    value.as_object().is_some_and(|keys| keys.is_empty())
        || value.as_array().is_some_and(Vec::is_empty)
}

/// Whether nothing is there but what says which format the file has.
fn has_only_header(json: &Json) -> bool {
    json.get("")
        .and_then(Value::as_object)
        .is_some_and(|keys| keys.keys().all(|it| it == "version" || it == "$schema"))
}

/// Whether a server's settings, in any syntax, start this program.
fn runs_us(settings: &str) -> bool {
    settings.contains("git-lessons") || settings.contains("\"lessons\",")
}

fn name_taken() -> Error {
    Error::new(Code::Conflict, format!("another MCP server is already named `{SERVER}`"))
}

fn parse_toml(text: &str) -> Result<DocumentMut> {
    text.parse().context(Code::InvalidInput, "it is not valid TOML")
}

fn toml_server(settings: &DocumentMut) -> Option<&Item> {
    settings.get("mcp_servers")?.get(SERVER)
}

fn toml_table(invocation: Invocation) -> &'static str {
    match invocation {
        Invocation::Direct => "[mcp_servers.lessons]\ncommand = \"git-lessons\"\nargs = [\"mcp\"]",
        Invocation::ThroughGit => {
            "[mcp_servers.lessons]\ncommand = \"git\"\nargs = [\"lessons\", \"mcp\"]"
        }
    }
}

fn add_toml_server(text: &str, invocation: Invocation) -> Result<String> {
    let (mut settings, table) = (parse_toml(text)?, toml_table(invocation));
    match toml_server(&settings) {
        Some(server) if runs_us(&server.to_string()) => {
            let in_file = |table: &str| table.replace('\n', newline_of(text));
            return Ok(text.replace(&in_file(toml_table(Invocation::Direct)), &in_file(table)));
        }
        Some(_) => return Err(name_taken()),
        None => {}
    }
    // toml_edit changes line endings, so it writes only where a table cannot be appended.
    let appended = with_paragraph(text, table);
    if parse_toml(&appended).is_ok() {
        return Ok(appended);
    }
    let servers = settings.get_mut("mcp_servers").and_then(Item::as_table_like_mut);
    let servers =
        servers.ok_or_else(|| Error::new(Code::InvalidInput, "`mcp_servers` is not a table"))?;
    let server = toml_server(&parse_toml(table)?).cloned().unwrap_or_default();
    servers.insert(SERVER, server.into_value().map(Item::Value).unwrap_or_default());
    Ok(settings.to_string())
}

fn remove_toml_server(text: &str) -> Result<String> {
    let mut settings = parse_toml(text)?;
    let Some(server) = toml_server(&settings).filter(|it| runs_us(&it.to_string())) else {
        return Ok(text.to_owned());
    };
    // Keys that someone added to our table would otherwise fall to the table above it.
    let is_as_written = server.as_table().is_some_and(|keys| keys.len() == 2);
    let tables = [Invocation::Direct, Invocation::ThroughGit].map(toml_table);
    let cut = tables.iter().fold(text.to_owned(), |text, table| without_paragraph(&text, table));
    if is_as_written && cut != text {
        return Ok(cut);
    }
    if let Some(servers) = settings.get_mut("mcp_servers").and_then(Item::as_table_like_mut) {
        servers.remove(SERVER);
    }
    Ok(settings.to_string())
}

/// Appends a paragraph. The text ends with a line break afterwards only if it did before.
fn with_paragraph(text: &str, paragraph: &str) -> String {
    let newline = newline_of(text);
    let paragraph = paragraph.replace('\n', newline);
    match text {
        "" => format!("{paragraph}{newline}"),
        _ if text.ends_with('\n') => format!("{text}{newline}{paragraph}{newline}"),
        _ => format!("{text}{newline}{newline}{paragraph}"),
    }
}

fn without_paragraph(text: &str, paragraph: &str) -> String {
    let newline = newline_of(text);
    let paragraph = paragraph.replace('\n', newline);
    let forms = [format!("{newline}{newline}{paragraph}"), format!("{paragraph}{newline}")];
    match forms.iter().find(|form| text.contains(*form)) {
        Some(form) => text.replacen(form, "", 1),
        None => text.to_owned(),
    }
}
