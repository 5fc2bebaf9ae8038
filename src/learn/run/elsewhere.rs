//! The loop for a command that was run on a copy of the work tree, as `fix` runs it.

use super::journal;
use crate::error::Result;
use crate::git::Repo;
use crate::journal::{Journal, ShellCommand};
use crate::learn::changes::{Committed, WorkTreeChanges};
use crate::learn::hints::{self, FailedCommand, Hints};
use crate::lesson::LessonId;

/// The hints for a failure, but for the lessons in `leave_out`. Nothing is journaled.
pub fn hints_for(repo: &Repo, failed: &ShellCommand, leave_out: &[LessonId]) -> Result<Hints> {
    let command = &failed.redacted(repo);
    let failure = FailedCommand { command, output: &failed.output, leave_out };
    hints::on_failure(repo, &failure, Journal::open(repo)?.as_mut(), None)
}

/// Journals how each command ends on the work tree as it is now.
pub fn observe(repo: &Repo, commands: &[ShellCommand]) -> Result<()> {
    let now = WorkTreeChanges::now(repo, &mut Committed::default())?;
    commands.iter().try_for_each(|it| journal(repo, &now, now.clone(), it, false).map(drop))
}
