//! Reads a file of JSON lines, from where the last import stopped if the file has only grown.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Transcript;
use super::json::{self, Loose, Unread};
use crate::fingerprint::digest;

/// A longer record is counted and skipped, which bounds the memory of an import.
pub const LONGEST_RECORD: u64 = 16 << 20;
/// How much of each end of the part already read is compared, to notice a rewrite.
const CHECKED: u64 = 4096;

/// Where to pick a file up again.
///
/// It holds no text, so there is nothing in it to redact: the reader gets its state back
/// by reading the few lines that state came from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Resume {
    offset: u64,
    check: i64,
    replay: Vec<u64>,
}

/// Opens a transcript, decompressing it if Codex has put it away.
pub fn open(path: &Path) -> io::Result<Box<dyn BufRead>> {
    let file = BufReader::with_capacity(64 << 10, File::open(path)?);
    Ok(if is_compressed(path) {
        Box::new(BufReader::new(
            ruzstd::decoding::StreamingDecoder::new(file).map_err(io::Error::other)?,
        ))
    } else {
        Box::new(file)
    })
}

/// The earliest time in a transcript's first records, if they have one.
pub fn first_time(path: &Path) -> Option<Timestamp> {
    let head = open(path).ok()?.take(64 << 10).split(b'\n').take(8);
    head.map_while(Result::ok).filter_map(|line| json::outline(&line)?["timestamp"].time()).min()
}

fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zst")
}

/// Reads a line into `line`, which is left empty if it is too long. Returns the line's length in
/// the file, or `None` at the end. A last line that is not yet whole JSON is left for next time.
pub fn next_line(text: &mut dyn BufRead, line: &mut Vec<u8>) -> io::Result<Option<u64>> {
    line.clear();
    let length = text.take(LONGEST_RECORD).read_until(b'\n', line)? as u64;
    if line.ends_with(b"\n") {
        return Ok(Some(length));
    }
    if length == LONGEST_RECORD {
        line.clear();
        return Ok(Some(length + text.skip_until(b'\n')? as u64));
    }
    let is_whole = line.trim_ascii_end().ends_with(b"}") && json::outline(line).is_some();
    Ok(is_whole.then_some(length))
}

type Each<'a> = &'a mut dyn FnMut(&Value, &mut Transcript);

/// Hands every record to `each`.
pub fn read_all(path: &Path, unread: Unread, out: &mut Transcript, each: Each) -> io::Result<()> {
    each_line(path, out, &mut |line, out| hand_over(line, unread, out, each))
}

type EachLine<'a> = &'a mut dyn FnMut(&[u8], &mut Transcript);

/// Hands every line that is not blank to `each`, unparsed.
pub fn each_line(path: &Path, out: &mut Transcript, each: EachLine) -> io::Result<()> {
    read_from(&mut open(path)?, 0, out, each).map(drop)
}

/// Hands `each` the records after `resume`, preceded by the earlier ones that it still needs.
pub fn read_new(
    path: &Path,
    resume: Option<&Resume>,
    unread: Unread,
    out: &mut Transcript,
    each: Each,
) -> io::Result<Option<Resume>> {
    if is_compressed(path) {
        return read_all(path, unread, out, each).map(|()| None);
    }
    let mut file = BufReader::with_capacity(64 << 10, File::open(path)?);
    let mut start = 0;
    if let Some(resume) = resume
        && check(file.get_mut(), resume.offset)? == resume.check
    {
        let mut line = Vec::new();
        for &offset in &resume.replay {
            file.seek(SeekFrom::Start(offset))?;
            next_line(&mut file, &mut line)?;
            out.line = offset;
            hand_over(&line, unread, out, each);
        }
        start = resume.offset;
    }
    file.seek(SeekFrom::Start(start))?;
    let offset =
        read_from(&mut file, start, out, &mut |line, out| hand_over(line, unread, out, each))?;
    Ok(Some(Resume {
        offset,
        check: check(file.get_mut(), offset)?,
        replay: out.lines_to_replay(),
    }))
}

fn read_from(
    text: &mut dyn BufRead,
    mut offset: u64,
    out: &mut Transcript,
    each: EachLine,
) -> io::Result<u64> {
    let mut line = Vec::new();
    while !out.is_abandoned()
        && let Some(length) = next_line(text, &mut line)?
    {
        out.line = offset;
        let is_blank = !line.is_empty() && line.trim_ascii().is_empty();
        if !is_blank {
            each(&line, out);
        }
        offset += length;
    }
    Ok(offset)
}

pub fn hand_over(record: &[u8], unread: Unread, out: &mut Transcript, each: Each) {
    match json::parse(record, unread) {
        Some(record) => each(&record, out),
        None => out.skip(),
    }
}

/// A hash of both ends of the file's first `length` bytes.
fn check(file: &mut File, length: u64) -> io::Result<i64> {
    let mut ends = Vec::new();
    for start in [0, length.saturating_sub(CHECKED)] {
        file.seek(SeekFrom::Start(start))?;
        file.take(length.min(CHECKED)).read_to_end(&mut ends)?;
    }
    Ok(digest(&[&String::from_utf8_lossy(&ends)]))
}
