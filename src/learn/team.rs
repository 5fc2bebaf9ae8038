//! What a team shares of the loop: lines in one note of the notes ref, which merge by union.
//!
//! A line holds one clone's running totals, so the highest from each clone counts, and a line that
//! is published twice counts once.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::confidence::Counts;
use super::known_error::KnownError;
use super::note::unique;
use crate::error::{Code, Context, Result};
use crate::fingerprint::LevelHash;
use crate::git::Repo;
use crate::journal::recall::RecallQuery;
use crate::journal::{CommandOutcome, ShellCommand};
use crate::lesson::LessonId;
use crate::proof;
use crate::search::Signature;
use crate::text::{clip, count, some_of};

/// The blob that the note is on.
const SUBJECT: &[u8] = b"lessons-learned 1\n";
/// The name of the link that keeps that blob reachable. No lesson's id starts with a dot.
const LINK: &str = ".learned";
/// Larger counts are nobody's experience.
const MOST_RERUNS: u32 = 100_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum SharedLearning {
    /// How reruns went after a lesson of the ledger was shown.
    Counts {
        lesson: LessonId,
        #[serde(flatten)]
        counts: Counts,
    },
    Fix(SharedFix),
}

/// An error's signature, and the files that fixed it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SharedFix {
    pub print: LevelHash,
    pub error: String,
    pub paths: Vec<String>,
    pub times: usize,
}

#[derive(Serialize, Deserialize)]
struct SharedLine {
    #[serde(flatten)]
    shared: SharedLearning,
    /// Random, and tied to no person.
    clone: String,
}

/// What other clones have shared.
#[derive(Default)]
pub struct Team {
    counts: BTreeMap<LessonId, BTreeMap<String, Counts>>,
    fixes: BTreeMap<(LevelHash, String), SharedFix>,
    /// What this one has.
    pub(super) own: Vec<SharedLearning>,
}

impl Team {
    pub fn load(repo: &Repo) -> Result<Self> {
        let note = proof::note_on(repo, repo.hash_blob(SUBJECT)?)?;
        let own_name = clone_name(repo)?;
        let mut team = Self::default();
        for SharedLine { shared, clone } in note.lines().flat_map(serde_json::from_slice) {
            match shared {
                _ if own_name.as_ref() == Some(&clone) => team.own.push(shared),
                SharedLearning::Counts { counts, .. } if counts.total() > MOST_RERUNS => {}
                SharedLearning::Counts { lesson, counts } => {
                    let known = team.counts.entry(lesson).or_default().entry(clone).or_default();
                    known.passed = known.passed.max(counts.passed);
                    known.failed = known.failed.max(counts.failed);
                }
                SharedLearning::Fix(fix) => {
                    let key = (fix.print, clone);
                    if team.fixes.get(&key).is_none_or(|known| known.times <= fix.times) {
                        team.fixes.insert(key, fix);
                    }
                }
            }
        }
        Ok(team)
    }

    pub(super) fn counts(&self, id: &LessonId) -> Counts {
        self.counts.get(id).into_iter().flat_map(BTreeMap::values).copied().sum()
    }

    pub(super) fn lessons(&self) -> impl Iterator<Item = &LessonId> {
        self.counts.keys()
    }

    pub(super) fn fixes_of(&self, errors: &[KnownError]) -> impl Iterator<Item = &SharedFix> {
        self.fixes.values().filter(|fix| errors.iter().any(|error| error.anywhere == fix.print))
    }
}

/// The teammates' fixes that answer a question put to `recall`. They have no command and no date.
pub fn recall(repo: &Repo, query: &RecallQuery) -> Result<Vec<SharedFix>> {
    let is_asked = query.error.is_some() || query.path.is_some() || query.text.is_some();
    if !is_asked || query.command.is_some() || query.since.is_some() {
        return Ok(Vec::new());
    }
    let mut fixes: Vec<SharedFix> = Team::load(repo)?.fixes.into_values().collect();
    if let Some(output) = &query.error {
        let (command, output) = (String::new(), output.clone());
        let failure = ShellCommand {
            command,
            outcome: CommandOutcome::Failed,
            exit: None,
            output,
            typed: false,
        };
        let errors = KnownError::all_in(&failure.redacted(repo));
        let words = Signature::new(&failure.output);
        fixes.retain(|fix| {
            errors.iter().any(|error| error.anywhere == fix.print)
                || words.occurs_in(&Signature::new(&fix.error))
        });
    }
    if let Some(folder) = &query.path {
        let is_within = |path: &String| std::path::Path::new(path).starts_with(folder);
        fixes.retain(|fix| fix.paths.iter().any(is_within));
    }
    if let Some(text) = query.text.as_deref().map(str::to_lowercase) {
        fixes.retain(|fix| {
            let said = format!("{} {}", fix.error, fix.paths.join(" ")).to_lowercase();
            text.split_whitespace().all(|word| said.contains(word))
        });
    }
    fixes.sort_by_key(|fix| std::cmp::Reverse(fix.times));
    fixes.truncate(query.limit);
    Ok(fixes)
}

/// Adds the lines to the local notes ref, from which they are published as proofs are.
pub fn share(repo: &Repo, all: &[SharedLearning]) -> Result<()> {
    let lock = repo.lock()?;
    let clone = clone_name(repo)?.unwrap_or_else(unique);
    crate::disk::write_file(&name_file(repo), &clone)?;
    let mut lines = Vec::new();
    for shared in all {
        let line = SharedLine { shared: shared.clone(), clone: clone.clone() };
        serde_json::to_writer(&mut lines, &line).context(Code::Io, "cannot write a line")?;
        lines.push(b'\n');
    }
    let subject = repo.write_blob(SUBJECT)?;
    let notes = [(subject, lines)].into();
    proof::append_notes(repo, &lock, &notes, &[(LINK, subject)], "Share what failures taught")
}

fn clone_name(repo: &Repo) -> Result<Option<String>> {
    match fs::read_to_string(name_file(repo)) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).context(Code::Io, name_file(repo).display()),
    }
}

fn name_file(repo: &Repo) -> PathBuf {
    repo.state_dir().join("shares-as")
}

impl SharedFix {
    pub fn sentence(&self) -> String {
        let paths: Vec<String> = self.paths.iter().map(|path| clip(path, 100)).collect();
        let (error, times) = (clip(&self.error, 200), count(self.times, "time"));
        format!("A teammate fixed \"{error}\" {times}, by editing {}.", some_of(&paths, 5))
    }
}
