//! The loop for people, and for agents without hooks: run a command, journal it, hint if it fails.
//!
//! A failure starts a session of the journal that lasts until that command passes. Episodes and
//! evidence are then read from it exactly as from an agent's.

mod elsewhere;
mod memory;
mod process;
mod pump;

use std::ffi::OsString;
use std::path::Path;

use same_file::Handle;
use serde::Serialize;

pub use elsewhere::{hints_for, observe};
pub use process::{EndedProcess, Streams};
pub use pump::Stream;

use super::changes::{Committed, WorkTreeChanges};
use super::hints::{self, FailedCommand, Hints};
use super::mending::CodeWatch;
use super::note::unique;
use crate::error::Result;
use crate::git::Repo;
use crate::journal::{Agent, Body, CommandOutcome, Event, Journal, Session, ShellCommand};
use crate::text::shell_word;
use memory::RunMemory;

/// What a run taught, and what it is told.
#[derive(Debug, Default, Serialize)]
pub struct Journaled {
    /// The files that changed since the last run; after a failure, since this command's last.
    pub changed: Vec<String>,
    #[serde(flatten)]
    pub hints: Hints,
}

/// Runs the command, whatever else goes wrong: a journal that cannot be kept never stops a build.
pub fn run(
    repo: Result<Repo>,
    program: &OsString,
    arguments: &[OsString],
    streams: Streams,
) -> (EndedProcess, Result<Journaled>) {
    let mut committed = Committed::default();
    let before = repo.and_then(|repo| Ok((WorkTreeChanges::now(&repo, &mut committed)?, repo)));
    let ended = process::run(program, arguments, streams);
    let journaled = before.and_then(|(before, repo)| {
        let command = ShellCommand {
            command: command_line(&repo, program, arguments)?,
            outcome: ended.outcome,
            exit: Some(ended.exit.into()),
            output: ended.output.clone(),
            typed: false,
        };
        // What the command itself wrote is no edit, so the next run starts from here.
        let after = WorkTreeChanges::now(&repo, &mut committed)?;
        journal(&repo, &before, after, &command, true)
    });
    (ended, journaled)
}

/// As a shell would run it from the repository's root, so that it can serve as a check.
pub fn command_line(repo: &Repo, program: &OsString, arguments: &[OsString]) -> Result<String> {
    let words = [program].into_iter().chain(arguments).map(|word| word.to_string_lossy());
    let line = shell_words::join(words);
    Ok(match repo.path_from_root(".")?.as_str() {
        "" => line,
        folder => format!("cd {} && {line}", shell_word(folder)),
    })
}

fn journal(
    repo: &Repo,
    before: &WorkTreeChanges,
    after: WorkTreeChanges,
    command: &ShellCommand,
    wants_hints: bool,
) -> Result<Journaled> {
    let mut journal = Journal::create(repo)?;
    let earlier = RunMemory::update(repo, &command.command, command.outcome, after.clone())?;
    let mut changed = earlier.changes.map_or(Ok(Vec::new()), |then| before.since(repo, &then))?;
    let root = repo.root()?;
    changed.retain(|path| !is_our_output(&root.join(path)));

    let session = Session {
        cwd: Some(root.to_string_lossy().into_owned()),
        branch: repo.branch_named("HEAD").ok().flatten(),
        ..Session::new(Agent::Lessons, &earlier.session)
    };
    let mut append = |body| journal.append(repo, &session, &unique(), Event::now(body));
    if !changed.is_empty() {
        append(Body::Edit { paths: changed.clone() })?;
    }
    let stored = append(Body::Command(command.clone()))?.into_command();
    let work_tree = || Ok(Some(after));
    let watch = CodeWatch { repo, journal: &mut journal, session: &session, work_tree };
    let mut hints = Hints::default();
    match (command.outcome, stored) {
        (CommandOutcome::Failed, Some(stored)) => {
            watch.failed(&stored)?;
            let failure =
                FailedCommand { command: &stored, output: &command.output, leave_out: &[] };
            if wants_hints {
                hints = hints::on_failure(repo, &failure, Some(&mut journal), Some(&session))?;
            }
        }
        (CommandOutcome::Passed, _) => {
            watch.passed(&command.command, |path| !is_our_output(&root.join(path)))?
        }
        (CommandOutcome::Failed | CommandOutcome::Unknown, _) => {}
    }
    Ok(Journaled { changed, hints })
}

/// The shell empties the file in `run … >log` before we start, which is no edit either.
fn is_our_output(path: &Path) -> bool {
    let Some(Ok(file)) = path.is_file().then(|| Handle::from_path(path)) else { return false };
    [Handle::stdout(), Handle::stderr()].into_iter().flatten().any(|stream| stream == file)
}
