//! How the code changed between a command's failure and its pass.
//!
//! At a failure the work tree is written as a tree of git's, which the journal names. At the pass
//! that tree is compared with the work tree, and the journal keeps the diff, redacted.

use super::changes::{WorkTreeChanges, tree_named};
use super::known_error::KnownError;
use super::note::{FailingCode, MendedCode, Note};
use crate::error::Result;
use crate::git::{Mode, Oid, Repo};
use crate::journal::{self, Body, Journal, Session, ShellCommand};
use crate::path_kind::is_lock_file;
use crate::text::unified_diff;

/// How many different errors one command is followed through on its way to a pass.
pub const MOST_STAGES: usize = 8;
/// A fix in more files than this has only these in its diff.
const MOST_FILES: usize = 10;
const MOST_FILE_BYTES: usize = 1 << 20;

/// One session's view of the code. Looking costs as much as `git status`, so `work_tree` is called
/// only for an error that is new, and for the pass that ends it. `None` gives up.
pub(super) struct CodeWatch<'a, F> {
    pub repo: &'a Repo,
    pub journal: &'a mut Journal,
    pub session: &'a Session,
    pub work_tree: F,
}

impl<F: FnOnce() -> Result<Option<WorkTreeChanges>>> CodeWatch<'_, F> {
    /// `command` is as the journal holds it.
    pub fn failed(self, command: &ShellCommand) -> Result<()> {
        let Some(leading) = KnownError::all_in(command).into_iter().next() else { return Ok(()) };
        let (command, error) = (command.command.trim().to_owned(), leading.levels.message.0);
        let stages = self.stages_of(&command)?;
        if stages.len() >= MOST_STAGES || stages.iter().any(|stage| stage.error == error) {
            return Ok(());
        }
        let Some((committed, tree)) = written(self.repo, (self.work_tree)()?)? else {
            return Ok(());
        };
        let (committed, tree) = (committed.to_string(), tree.to_string());
        let note = Note::Failing(FailingCode { command, error, committed, tree });
        note.write(self.repo, self.journal, self.session)
    }

    /// Only the files for which `is_edited` holds can have fixed it.
    pub fn passed(self, line: &str, is_edited: impl Fn(&str) -> bool) -> Result<()> {
        let stages = self.stages_of(journal::redact(self.repo, line).trim())?;
        if stages.is_empty() {
            return Ok(());
        }
        let now = written(self.repo, (self.work_tree)()?)?.map(|(_, tree)| tree);
        for failing in stages {
            let diffs = match tree_named(self.repo, &failing.tree).zip(now) {
                Some((then, now)) => diffs(self.repo, then, now, &is_edited)?,
                None => Vec::new(),
            };
            let mended = MendedCode { failing, tree: now.map(|tree| tree.to_string()), diffs };
            Note::Mended(mended).write(self.repo, self.journal, self.session)?;
        }
        Ok(())
    }

    /// The command's failures since it last passed.
    fn stages_of(&self, command: &str) -> Result<Vec<FailingCode>> {
        let mut stages = Vec::new();
        for recorded in self.journal.notes_of(self.session)? {
            let Body::Note { topic, data } = &recorded.event.body else { continue };
            match Note::read(topic, data) {
                Some(Note::Failing(code)) if code.command == command => stages.push(code),
                Some(Note::Mended(code)) if code.failing.command == command => stages.clear(),
                Some(_) | None => {}
            }
        }
        Ok(stages)
    }
}

fn written(repo: &Repo, changes: Option<WorkTreeChanges>) -> Result<Option<(Oid, Oid)>> {
    changes.map_or(Ok(None), |changes| changes.write_tree(repo))
}

fn diffs(
    repo: &Repo,
    then: Oid,
    now: Oid,
    is_edited: impl Fn(&str) -> bool,
) -> Result<Vec<(String, String)>> {
    // The outer `None` is for what has no diff: a link, a submodule, a large or pruned file.
    let read = |side: Option<(Mode, Oid)>| match side {
        Some((mode, id)) if mode.is_file() => repo.blob_within(id, MOST_FILE_BYTES).ok()?.map(Some),
        Some(_) => None,
        None => Some(None),
    };
    let changes = repo.diff_trees(then, now)?;
    let diffs = changes.iter().filter_map(|change| {
        let path = Some(change.path.to_string()).filter(|it| is_edited(it) && !is_lock_file(it))?;
        let diff = unified_diff(&path, read(change.old)?.as_deref(), read(change.new)?.as_deref());
        Some((path, diff))
    });
    Ok(diffs.take(MOST_FILES).collect())
}
