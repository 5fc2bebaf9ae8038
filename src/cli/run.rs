//! `git lessons run`

use std::ffi::OsString;
use std::io;

use serde::Serialize;

use super::ui::{BOLD, Outcome, PLAIN, Text, Ui};
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::journal;
use crate::learn::run::{self, Journaled, Stream, Streams};
use crate::warning::Warning;

/// Run a command, learn from how it ends, and see the lessons that match if it fails
///
/// Its input, output and exit status pass through. The result and the files that changed since the
/// last run go in the journal, redacted. With --json, its output goes to standard error.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git lessons run -- cargo test")]
pub struct Args {
    /// The program and its arguments; for a pipeline, sh -c '…'
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

#[derive(Serialize)]
struct RunReport {
    exit: i32,
    outcome: journal::CommandOutcome,
    #[serde(flatten)]
    journaled: Journaled,
}

pub fn run(args: Args, repo: Result<Repo>, ui: &mut Ui) -> Result<Outcome> {
    let Some((program, arguments)) = args.command.split_first() else {
        return Err(Error::new(Code::Usage, "there is no command to run"));
    };
    let output = (!ui.is_json() && !streams_meet()).then(|| Stream::new(io::stdout));
    let streams = Streams { output, errors: Stream::new(io::stderr) };
    let (ended, journaled) = run::run(repo, program, arguments, streams);
    if let Some(complaint) = &ended.complaint {
        ui.aside(|out| out.put(PLAIN, "git-lessons: ").line(complaint));
    }
    let journaled = journaled.unwrap_or_else(|error| {
        ui.warn(Warning::Skipped(error.about("nothing was learned from this run")));
        Journaled::default()
    });
    if ui.is_json() {
        ui.show_json(&RunReport { exit: ended.exit, outcome: ended.outcome, journaled })?;
    } else if !journaled.hints.is_empty() {
        ui.aside(|out| render(&journaled, out));
    }
    if ended.was_interrupted {
        // If this fails, the exit status below says the same.
        let _ = signal_hook::low_level::emulate_default_handler(signal_hook::consts::SIGINT);
    }
    Ok(Outcome::PassedOn(u8::try_from(ended.exit).unwrap_or(u8::MAX)))
}

/// Whether our output and our errors go to one terminal, pipe or file.
#[cfg(unix)]
fn streams_meet() -> bool {
    use same_file::Handle;
    matches!((Handle::stdout(), Handle::stderr()), (Ok(one), Ok(other)) if one == other)
}

#[cfg(not(unix))]
fn streams_meet() -> bool {
    use std::io::IsTerminal;
    io::stdout().is_terminal() && io::stderr().is_terminal()
}

fn render(journaled: &Journaled, out: &mut Text) {
    out.line("");
    out.put(BOLD, "git-lessons: ").line("what is known about a failure like this:");
    out.put(PLAIN, journaled.hints.text());
}
