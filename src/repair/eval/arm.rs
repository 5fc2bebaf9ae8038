//! The project as each arm finds it: with the lessons, or with no trace of them.
//!
//! Both are new repositories of one commit. The user's history is left out of both, since it
//! holds exported rules, and borrowing its objects would lend the ledger too.

use std::fs;
use std::path::Path;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use super::Evaluation;
use super::case::Case;
use crate::brief::witness;
use crate::cache::Catalog;
use crate::disk::{leads_outside, write_file};
use crate::error::{Code, Context, Error, Result};
use crate::export::without_exports;
use crate::git::Repo;
use crate::guard::is_instruction_file;
use crate::lesson::Lesson;
use crate::proof::trust::{self, Trusted};
use crate::proof::{Interrupts, WorkCopy};
use crate::repair::scratch;
use crate::setup::agents::{self, WiredAgent};
use crate::setup::{REVIEWER_FILE, Steps};

/// Larger files are not searched for lessons.
const MOST_BYTES_SEARCHED: u64 = 4 << 20;
/// A shorter title may be in any file by chance.
const SHORTEST_QUOTE: usize = 20;
pub const ENFORCING_SETTING: &str = "lessons.finishProven";

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Arm {
    With,
    Without,
}

/// A case's project, which is removed when this is dropped.
pub struct ArmCopy {
    pub repo: Repo,
    pub files: WorkCopy,
}

impl ArmCopy {
    pub fn of(evaluation: &Evaluation<'_>, case: &Case, arm: Arm) -> Result<Self> {
        let Evaluation { repo: own, ledger, .. } = evaluation;
        let copy = match case.base {
            Some(commit) => WorkCopy::of_commit(own, commit, &Interrupts::defer())?,
            None => WorkCopy::empty(own)?,
        };
        let dir = copy.dir();
        remove(&dir.join(".git"))?;
        // The cases name the lessons, and say how the work is judged.
        let cases = evaluation.cases.file.as_ref();
        if let Some(inside) = cases.and_then(|file| file.strip_prefix(own.root().ok()?).ok())
            && !leads_outside(dir, &inside.to_string_lossy())
        {
            remove(&dir.join(inside))?;
        }
        for (path, text) in &case.written.files {
            if leads_outside(dir, path) {
                return Err(Error::new(
                    Code::InvalidInput,
                    format!("{path} links out of the copy"),
                ));
            }
            write_file(&dir.join(path), text)?;
        }
        own.init_apart(dir)?;
        let repo = scratch::open(dir, (arm == Arm::With).then_some(*ledger))?;
        match arm {
            Arm::With => bring_lessons(evaluation, &repo)?,
            Arm::Without => take_lessons_away(&repo)?,
        }
        repo.commit_everything("Start")?;
        Ok(Self { repo, files: copy })
    }

    pub fn dir(&self) -> &Path {
        self.files.dir()
    }

    /// Each file that has the title or the fix of one of `lessons` word for word, with that lesson.
    pub fn quoting<'l>(&self, lessons: &'l [Lesson]) -> Vec<(String, &'l Lesson)> {
        let mut found = Vec::new();
        for (name, file) in files_in(self.dir()) {
            let text = fs::read(file.path()).unwrap_or_default();
            let is_quoted = |lesson: &&Lesson| {
                let mut words = lesson.fix.iter().chain([&lesson.title]);
                words.any(|words| words.len() >= SHORTEST_QUOTE && text.contains_str(words))
            };
            found.extend(lessons.iter().find(is_quoted).map(|lesson| (name, lesson)));
        }
        found
    }
}

/// Wires the agent as `init` would, and enforces as much as the user's own clone does.
fn bring_lessons(evaluation: &Evaluation<'_>, repo: &Repo) -> Result<()> {
    let own = evaluation.repo;
    let agents = match evaluation.launcher.agent {
        Some(agent) => vec![agent],
        None => {
            let mut in_use = WiredAgent::in_use(own.root()?, std::env::home_dir().as_deref());
            in_use.push(WiredAgent::Other);
            in_use
        }
    };
    agents::install(repo, &agents, &mut Steps::new(false))?;
    if let Some(value) = own.config(ENFORCING_SETTING) {
        repo.set_config(ENFORCING_SETTING, &value)?;
    }
    let (trusted, lessons) = (Trusted::load(own)?, Catalog::open(evaluation.ledger)?.enforced()?);
    let checks = lessons.iter().filter_map(|lesson| lesson.check.as_ref());
    trust::grant(repo, checks.filter(|check| trusted.has(check)))?;
    witness::start(repo)
}

fn take_lessons_away(repo: &Repo) -> Result<()> {
    agents::uninstall(repo, &[], &mut Steps::new(false))?;
    let is_markdown = |name: &str| name.ends_with(".md") || name.ends_with(".mdc");
    for (name, file) in files_in(repo.root()?).filter(|(name, _)| is_markdown(name)) {
        let before = fs::read(file.path()).context(Code::Io, &name)?;
        let before = before.to_str_lossy();
        let mut after = without_exports(&before);
        if is_instruction_file(&name) {
            after = after.split_inclusive('\n').filter(|it| !it.contains("git lessons")).collect();
        }
        if name == REVIEWER_FILE || (after != before && after.trim().is_empty()) {
            remove(file.path())?;
        } else if after != before {
            write_file(file.path(), &after)?;
        }
    }
    Ok(())
}

/// The files, ignored ones too, each with its path from `dir`. Links are not followed.
fn files_in(dir: &Path) -> impl Iterator<Item = (String, DirEntry)> {
    let entries = WalkDir::new(dir).sort_by_file_name().into_iter();
    entries.filter_entry(|entry| entry.file_name() != ".git").flatten().filter_map(move |entry| {
        entry.metadata().ok().filter(|it| it.is_file() && it.len() <= MOST_BYTES_SEARCHED)?;
        let name = entry.path().strip_prefix(dir).ok()?.to_string_lossy();
        Some((name.replace(std::path::MAIN_SEPARATOR, "/"), entry))
    })
}

fn remove(path: &Path) -> Result<()> {
    let removed = match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    };
    removed.context(Code::Io, format_args!("cannot remove {}", path.display()))
}
