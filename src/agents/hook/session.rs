//! What the hooks of one agent's session remember between them. It is disposable: losing it costs
//! a repeated lesson.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::disk::changed_at;
use crate::fingerprint::digest;
use crate::git::Repo;
use crate::lesson::LessonId;
use crate::verdict::WorkStart;

/// Without an id, an event that is the same as one this recent is taken for its second delivery.
const REDELIVERY: SignedDuration = SignedDuration::from_secs(3);
const EVENTS_REMEMBERED: usize = 32;
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

/// Holds its file's lock, so hooks that run at once take turns.
pub struct HookSession {
    file: Option<File>,
    pub memory: SessionMemory,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionMemory {
    /// When its first hook ran, and its latest, by [`HookSession::now`].
    pub started: Option<Timestamp>,
    pub last_event: Option<Timestamp>,
    /// What each context holds now. The main one has the empty name.
    pub in_context: BTreeMap<String, Vec<LessonId>>,
    /// The lessons of which each context holds only a line.
    pub only_named: BTreeMap<String, Vec<LessonId>>,
    /// Everything that was ever briefed.
    pub briefed: Vec<LessonId>,
    pub edited: BTreeSet<String>,
    /// The last few that were read or changed, the latest first.
    pub recent_files: Vec<String>,
    /// The hits that each file had when it was last compared with HEAD.
    pub told: BTreeMap<String, Vec<u64>>,
    /// The lessons whose obligations the agent has been told of.
    pub reminded: Vec<LessonId>,
    /// The latest commands that failed, redacted.
    pub failed: Vec<String>,
    /// The line that runs in each shell that the agent has left running.
    pub running: BTreeMap<String, String>,
    pub background: bool,
    pub asked: bool,
    pub finish: FinishMemory,
    pub transcript_read: u64,
    events: Vec<(i64, Timestamp)>,
    said: BTreeSet<i64>,
}

/// For `lessons.finishProven`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct FinishMemory {
    /// By the root of each work tree that the session works in.
    pub starts: BTreeMap<String, WorkStart>,
    /// How often the agent was sent back since the last prompt.
    pub rounds: u32,
    /// The trees with which it stopped when its rounds were used up.
    pub given_up_on: Vec<String>,
    pub is_judging: bool,
    /// Whether the last stop found nothing broken.
    #[serde(default)]
    pub is_settled: bool,
}

impl HookSession {
    /// With no id, or nowhere to write, the session remembers nothing.
    pub fn open(repo: Option<&Repo>, id: Option<&str>) -> Self {
        let opened = id.and_then(|id| {
            let name = file_name(id);
            let in_repo = repo.and_then(|repo| lock(&folder(repo), &name).ok());
            // An agent's sandbox may make `.git` read-only.
            in_repo.or_else(|| lock(&private_folder()?, &name).ok())
        });
        let (file, bytes) = opened.unzip();
        let memory = bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Self { file, memory: memory.unwrap_or_default() }
    }

    /// The time by the clock that stamps files. That one lags the system's, so a file that is
    /// written after `Timestamp::now()` can be dated before it.
    pub fn now(&mut self) -> Timestamp {
        let file = self.save().then_some(self.file.as_ref()).flatten();
        file.and_then(|file| changed_at(&file.metadata().ok()?)).unwrap_or_else(Timestamp::now)
    }

    /// Whether the memory was written, and so will be there for the next hook.
    pub fn save(&mut self) -> bool {
        let (Some(file), Ok(bytes)) = (&mut self.file, serde_json::to_vec(&self.memory)) else {
            return false;
        };
        let written = file.rewind().and_then(|()| file.write_all(&bytes));
        written.and_then(|()| file.set_len(bytes.len() as u64)).is_ok()
    }
}

impl SessionMemory {
    pub fn has_seen(&self, event: i64, has_id: bool, now: Timestamp) -> bool {
        self.events.iter().any(|(other, time)| {
            *other == event && (has_id || now.duration_since(*time) < REDELIVERY)
        })
    }

    pub fn note_event(&mut self, event: i64, now: Timestamp) {
        self.started.get_or_insert(now);
        self.last_event = Some(now);
        self.events.insert(0, (event, now));
        self.events.truncate(EVENTS_REMEMBERED);
    }

    /// True once a session for each thing that there is to say.
    pub fn is_news(&mut self, what: &[&str]) -> bool {
        self.said.insert(digest(what))
    }

    /// The context was compacted: its lessons may be briefed again, even for the same prompt.
    pub fn forget(&mut self, subagent: Option<&str>, but_for_event: i64) {
        for contexts in [&mut self.in_context, &mut self.only_named] {
            match subagent {
                Some(subagent) => drop(contexts.remove(subagent)),
                None => contexts.clear(),
            }
        }
        self.events.retain(|(event, _)| *event == but_for_event);
    }
}

/// Deletes what hooks remember of a session, if anything.
pub fn forget_session(repo: &Repo, id: &str) {
    let _ = fs::remove_file(folder(repo).join(file_name(id)));
}

fn folder(repo: &Repo) -> PathBuf {
    repo.state_dir().join("agents")
}

fn file_name(id: &str) -> String {
    format!("{:016x}.json", digest(&[id]))
}

fn lock(folder: &Path, name: &str) -> io::Result<(File, Vec<u8>)> {
    let path = folder.join(name);
    if !path.exists() {
        fs::create_dir_all(folder)?;
        remove_old(folder);
    }
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.read(true).write(true).create(true).truncate(false).open(path)?;
    file.lock()?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok((file, bytes))
}

fn remove_old(folder: &Path) {
    for file in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age =
            file.metadata().and_then(|file| file.modified()).ok().and_then(|at| at.elapsed().ok());
        if age.is_some_and(|age| age > KEPT_FOR) {
            // Another hook may have been first.
            let _ = fs::remove_file(file.path());
        }
    }
}

/// A temporary folder that no other user can have prepared.
#[cfg(unix)]
fn private_folder() -> Option<PathBuf> {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};

    let user = rustix::process::geteuid().as_raw();
    let folder = std::env::temp_dir().join(format!("git-lessons-{user}"));
    fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
    let found = folder.symlink_metadata().ok()?;
    (found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0).then_some(folder)
}

/// On Windows, each user has a temporary folder of their own.
#[cfg(not(unix))]
fn private_folder() -> Option<PathBuf> {
    let folder = std::env::temp_dir().join("git-lessons");
    fs::create_dir_all(&folder).ok().map(|()| folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_written_later_is_never_dated_earlier() {
        let mut session =
            HookSession { file: tempfile::tempfile().ok(), memory: SessionMemory::default() };
        for _ in 0..100 {
            let (now, later) = (session.now(), tempfile::tempfile().unwrap());
            assert!(changed_at(&later.metadata().unwrap()) >= Some(now));
        }
    }
}
