//! The few facts that an agent leaves out of its payloads, and writes only to files of its own.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use bstr::ByteSlice;

use super::event::HookEvent;
use crate::journal::json;

/// The most that one hook reads of a transcript.
const WINDOW: u64 = 1 << 20;
/// The reply that Gemini CLI itself writes after a summary, whose own words are the model's.
const GEMINI_AFTER_SUMMARY: &str = r#""Got it. Thanks for the additional context!""#;

/// How the command of this event ended. Codex gives a hook the output alone.
pub fn codex_exit_code(event: &HookEvent) -> Option<i64> {
    let id = event.id.as_ref()?;
    let (tail, _) = tail(event.transcript.as_ref()?, 0)?;
    let mut lines = tail.lines().rev().filter(|line| line.contains_str(id));
    lines.find_map(|line| {
        let record = json::parse(line, &["aggregated_output"])?;
        let item = &record["payload"]["item"];
        item["exit_code"].as_i64().filter(|_| item["id"] == **id && item["status"] != "declined")
    })
}

/// The end of an output that was too long for Copilot CLI to put into its report.
pub fn copilot_saved_output(report: &str) -> Option<String> {
    let notice = report.lines().next()?.strip_prefix("Output too large")?;
    let path = Path::new(notice.split_once("Saved to: ")?.1);
    // A command could print such a notice itself, about any file.
    let is_its_own = path.file_name()?.to_str()?.contains("copilot-tool-output");
    let (end, _) = is_its_own.then(|| tail(path, 0))??;
    Some(String::from_utf8_lossy(&end).into_owned())
}

/// Whether the session was started by `codex exec`, as Codex's SDK does too.
pub fn is_codex_exec(transcript: &Path) -> bool {
    let mut head = Vec::new();
    let read = File::open(transcript).and_then(|file| file.take(WINDOW).read_to_end(&mut head));
    let first = head.lines().next().and_then(|line| json::parse(line, &["base_instructions"]));
    read.is_ok() && first.is_some_and(|record| record["payload"]["source"] == "exec")
}

/// Whether Gemini CLI has put a summary in place of the conversation since byte `read`, which is
/// moved to the end. No event tells that it has.
pub fn gemini_compacted(transcript: &Path, read: &mut u64) -> bool {
    let Some((new, end)) = tail(transcript, *read) else {
        return false;
    };
    *read = end;
    new.contains_str(GEMINI_AFTER_SUMMARY)
}

/// What follows byte `from`, or the last of it, and the file's length.
fn tail(path: &Path, from: u64) -> Option<(Vec<u8>, u64)> {
    let mut file = path.is_file().then(|| File::open(path))?.ok()?;
    let length = file.metadata().ok()?.len();
    let start = from.max(length.saturating_sub(WINDOW)).min(length);
    file.seek(SeekFrom::Start(start)).ok()?;
    let mut bytes = Vec::new();
    file.take(length - start).read_to_end(&mut bytes).ok()?;
    Some((bytes, length))
}
