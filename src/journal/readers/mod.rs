//! One small reader for each agent's transcripts, and the choice between them.

mod claude;
mod codex;
pub mod command_end;
mod copilot;
mod cursor;
pub mod database;
mod gemini;
mod grok;
pub mod json;
mod lines;
mod opencode;
mod otlp;
mod pi;
mod transcript;
mod vscode;

use std::io::{self, BufRead};
use std::path::Path;

use serde_json::Value;

pub use cursor::command_id as cursor_command_id;
pub use lines::{Resume, first_time};
use transcript::ToolCall;
pub use transcript::{CallEnd, Transcript};

use super::event::Agent;
use crate::text::decode_stream;

/// Lines looked at to tell the format: Claude Code may open with many of bookkeeping.
const LINES_TO_RECOGNIZE: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TranscriptFormat {
    Claude,
    Codex,
    Copilot,
    CursorDatabase,
    CursorLines,
    GeminiDocument,
    GeminiLines,
    Grok,
    OpencodeDatabase,
    OpencodeExport,
    OpencodeStorage,
    OtlpDocument,
    OtlpLines,
    Pi,
    VscodeDocument,
    VscodeLines,
}

/// What a file turned out to be.
pub enum Recognized {
    Transcript(TranscriptFormat),
    /// It has no whole record yet.
    Unfinished,
    /// Why it is not one.
    Other(String),
}

/// Tells a file's format by its content.
pub fn recognize(path: &Path) -> io::Result<Recognized> {
    let mut text = lines::open(path)?;
    if text.fill_buf()?.starts_with(database::MAGIC) {
        let other = || Recognized::Other("it is not a database of OpenCode or Cursor".to_owned());
        return Ok(database::format(path)?.map_or_else(other, Recognized::Transcript));
    }
    let is_document =
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    if is_document
        && let Some(format) = document(path, &mut |_| {}).ok().as_ref().and_then(format_of_document)
    {
        // The OpenTelemetry collector writes a document on each line, whatever the file's name.
        if format != TranscriptFormat::OtlpDocument {
            return Ok(Recognized::Transcript(format));
        }
    }
    let mut line = Vec::new();
    for _ in 0..LINES_TO_RECOGNIZE {
        if lines::next_line(&mut text, &mut line)?.is_none() {
            break;
        }
        if let Some(format) = json::outline(&line).as_ref().and_then(format_of_line) {
            return Ok(Recognized::Transcript(format));
        }
    }
    let unknown = "it is not a transcript of any agent that this version knows";
    Ok(match document(path, &mut |_| {}).map(|header| format_of_document(&header)) {
        Ok(Some(format)) => Recognized::Transcript(format),
        Err(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => Recognized::Unfinished,
        Err(cause) if is_document => Recognized::Other(format!("it is not valid JSON: {cause}")),
        Ok(None) | Err(_) => Recognized::Other(unknown.to_owned()),
    })
}

fn has(record: &Value, keys: &[&str]) -> bool {
    keys.iter().all(|key| record.get(key).is_some())
}

fn format_of_line(record: &Value) -> Option<TranscriptFormat> {
    let kind = record["type"].as_str();
    let format = match kind {
        Some("session_meta") => TranscriptFormat::Codex,
        Some("session") if has(record, &["id"]) => TranscriptFormat::Pi,
        Some("session.start") => TranscriptFormat::Copilot,
        Some(_) if has(record, &["sessionId"]) => TranscriptFormat::Claude,
        None if has(record, &["id", "timestamp", "instructions"]) => TranscriptFormat::Codex,
        None if has(record, &["sessionId", "projectHash"]) => TranscriptFormat::GeminiLines,
        None if has(record, &["role", "message"]) => TranscriptFormat::CursorLines,
        None if has(record, &["resourceSpans"]) => TranscriptFormat::OtlpLines,
        None if record["kind"] == 0 && has(&record["v"], &["requests"]) => {
            TranscriptFormat::VscodeLines
        }
        None if has(&record["params"], &["sessionId", "update"]) => TranscriptFormat::Grok,
        Some(_) | None => return None,
    };
    Some(format)
}

fn format_of_document(header: &Value) -> Option<TranscriptFormat> {
    let formats: [(&[&str], TranscriptFormat); 5] = [
        (&["sessionId", "messages"], TranscriptFormat::GeminiDocument),
        (&["version", "requests"], TranscriptFormat::VscodeDocument),
        (&["info", "messages"], TranscriptFormat::OpencodeExport),
        (&["id", "projectID", "directory"], TranscriptFormat::OpencodeStorage),
        (&["resourceSpans"], TranscriptFormat::OtlpDocument),
    ];
    formats.into_iter().find(|(keys, _)| has(header, keys)).map(|(_, format)| format)
}

impl TranscriptFormat {
    pub fn agent(self) -> Agent {
        match self {
            TranscriptFormat::Claude => Agent::ClaudeCode,
            TranscriptFormat::Codex => Agent::Codex,
            TranscriptFormat::Copilot => Agent::CopilotCli,
            TranscriptFormat::CursorDatabase | TranscriptFormat::CursorLines => Agent::Cursor,
            TranscriptFormat::GeminiDocument | TranscriptFormat::GeminiLines => Agent::Gemini,
            TranscriptFormat::Grok => Agent::Grok,
            TranscriptFormat::OpencodeDatabase
            | TranscriptFormat::OpencodeExport
            | TranscriptFormat::OpencodeStorage => Agent::Opencode,
            TranscriptFormat::OtlpDocument | TranscriptFormat::OtlpLines => Agent::Otlp,
            TranscriptFormat::Pi => Agent::Pi,
            TranscriptFormat::VscodeDocument | TranscriptFormat::VscodeLines => {
                Agent::VscodeCopilot
            }
        }
    }

    /// A database also holds credentials and other projects, and is never copied.
    pub fn can_be_archived(self) -> bool {
        !matches!(
            self,
            TranscriptFormat::CursorDatabase
                | TranscriptFormat::OpencodeDatabase
                | TranscriptFormat::OpencodeStorage
        )
    }

    /// Reads the file. Formats that only ever grow start at `resume` and return the next one;
    /// the others are read whole, and the journal drops the events that it already has.
    ///
    /// `cwd` is the folder that the file's location implies, for formats that record none.
    pub fn read(
        self,
        path: &Path,
        cwd: Option<&str>,
        resume: Option<&Resume>,
        out: &mut Transcript,
    ) -> io::Result<Option<Resume>> {
        match self {
            TranscriptFormat::Claude => {
                return lines::read_new(path, resume, claude::UNREAD, out, &mut claude::record);
            }
            TranscriptFormat::Codex => return codex::read(path, resume, out),
            TranscriptFormat::Copilot => return copilot::read(path, resume, out),
            TranscriptFormat::GeminiLines => return gemini::read_lines(path, cwd, resume, out),
            TranscriptFormat::Pi => {
                return lines::read_new(path, resume, pi::UNREAD, out, &mut pi::record);
            }
            TranscriptFormat::CursorDatabase => {
                cursor::read_database(path, out).map_err(io::Error::other)?
            }
            TranscriptFormat::CursorLines => cursor::read_lines(path, cwd, out)?,
            TranscriptFormat::GeminiDocument => gemini::read_document(path, cwd, out)?,
            TranscriptFormat::Grok => grok::read(path, out)?,
            TranscriptFormat::OpencodeDatabase => {
                opencode::read_database(path, out).map_err(io::Error::other)?
            }
            TranscriptFormat::OpencodeExport => opencode::read_export(path, out)?,
            TranscriptFormat::OpencodeStorage => opencode::read_storage(path, out)?,
            TranscriptFormat::OtlpDocument | TranscriptFormat::OtlpLines => {
                otlp::read(path, self == TranscriptFormat::OtlpLines, out)?
            }
            TranscriptFormat::VscodeDocument => vscode::read_document(path, cwd, out)?,
            TranscriptFormat::VscodeLines => vscode::read_log(path, cwd, out)?,
        }
        Ok(None)
    }
}

/// Streams a JSON document's long array to `each` and returns the rest of it.
fn document(path: &Path, each: &mut dyn FnMut(&[u8])) -> io::Result<Value> {
    json::stream(io::BufReader::new(decode_stream(lines::open(path)?)), each)
}

/// Hands each item of a document's long array to `each`.
fn read_items(
    path: &Path,
    unread: json::Unread,
    out: &mut Transcript,
    each: &mut dyn FnMut(&Value, &mut Transcript),
) -> io::Result<()> {
    let mut hand_over = |item: &[u8]| {
        out.line += 1;
        lines::hand_over(item, unread, out, each);
    };
    document(path, &mut hand_over).map(drop)
}

/// A small JSON file, or null if there is none.
pub fn side_file(path: &Path) -> Value {
    std::fs::read(path).ok().and_then(|bytes| json::parse(&bytes, &[])).unwrap_or_default()
}

fn stem(path: &Path) -> &str {
    path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}

/// The text between `<tag>` and `</tag>`.
fn inside<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    rest.split(&format!("</{tag}>")).next()
}

/// The number that `text` starts with.
fn leading_number(text: &str) -> Option<i64> {
    text.split(|c: char| !c.is_ascii_digit() && c != '-').next()?.parse().ok()
}
