//! What the hooks did in this clone, kept for `recap` and `report`: a file for each month, a JSON line for each
//! activity. It holds ids and paths, never a prompt or code. Lines that make no sense are ignored.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::{Code, Context, Result};
use crate::git::Repo;
use crate::lesson::LessonId;

#[derive(Serialize, Deserialize)]
pub struct TimedActivity {
    pub time: Timestamp,
    #[serde(flatten)]
    pub activity: Activity,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "what", rename_all = "snake_case")]
pub enum Activity {
    Briefed {
        agent: String,
        lessons: Vec<LessonId>,
    },
    /// An agent's edit brought back a retired name or a retracted sentence.
    Edit {
        agent: String,
        path: String,
        lessons: Vec<LessonId>,
    },
    /// An agent was denied a shell command.
    Command {
        agent: String,
        lessons: Vec<LessonId>,
    },
    /// The gate refused a push.
    Push {
        branch: String,
        lessons: Vec<LessonId>,
    },
}

/// Notes an activity if it can. A read-only `.git` is no reason to fail a hook.
pub fn note(repo: &Repo, activity: Activity) {
    let time = Timestamp::now();
    let Ok(line) = serde_json::to_string(&TimedActivity { time, activity }) else { return };
    let path = folder(repo).join(file_name(time));
    // Each line starts with its break, so that one cut short by a crash spoils no other.
    let _ = fs::create_dir_all(folder(repo))
        .and_then(|()| File::options().create(true).append(true).open(path))
        .and_then(|mut file| file.write_all(format!("\n{line}").as_bytes()));
}

/// Oldest first.
pub fn since(repo: &Repo, start: Timestamp) -> Result<Vec<TimedActivity>> {
    let failed = format!("cannot read {}", folder(repo).display());
    let files = match fs::read_dir(folder(repo)) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        listed => listed.context(Code::Io, &failed)?,
    };
    let mut entries: Vec<TimedActivity> = Vec::new();
    for file in files.flatten().filter(|file| file.file_name() >= *file_name(start)) {
        let bytes = fs::read(file.path()).context(Code::Io, &failed)?;
        let lines = bytes.split(|byte| *byte == b'\n');
        entries.extend(lines.filter_map(|line| serde_json::from_slice(line).ok()));
    }
    entries.retain(|entry| entry.time >= start);
    entries.sort_by_key(|entry| entry.time);
    Ok(entries)
}

fn folder(repo: &Repo) -> PathBuf {
    repo.state_dir().join("activity")
}

fn file_name(time: Timestamp) -> String {
    time.strftime("%Y-%m.jsonl").to_string()
}
