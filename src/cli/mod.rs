//! The command line: one file for each command, with its arguments, its call and its output.

mod export;
mod import;
mod init;
mod reading;
mod sync;
mod ui;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

use crate::error::{Code, Error, Result};
use crate::git::Repo;
use ui::{Outcome, Ui};

/// Stop a team and its coding agents from repeating mistakes they have already paid for
///
/// Exit status: 0 when done or clean, 1 for a finding or a failed check, 2 when the job could not
/// be done.
#[derive(Parser)]
#[command(name = "git-lessons", bin_name = "git lessons", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object instead of text
    #[arg(long, global = true, display_order = 1000)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    // Set up
    Init(init::Args),
    Import(import::Args),
    Export(export::Args),
    // Write
    // Read
    // Prove
    // Guard
    // Share
    Sync(sync::Args),
    // Agents
    // Learn
}

pub fn run(args: Vec<OsString>) -> ExitCode {
    let outcome = match Cli::try_parse_from(&args) {
        Ok(Cli { command, json }) => {
            let mut ui = Ui::new(json);
            dispatch(command, &mut ui).unwrap_or_else(|error| ui.fail(&error))
        }
        Err(usage) if usage.use_stderr() && args.iter().any(|arg| arg == "--json") => {
            Ui::new(true).fail(&usage_error(&usage))
        }
        Err(usage) => usage.exit(),
    };
    outcome.into()
}

fn dispatch(command: Command, ui: &mut Ui) -> Result<Outcome> {
    let repo = || Repo::discover(Path::new("."));
    match command {
        // Set up
        Command::Init(args) => init::run(args, &repo()?, ui),
        Command::Import(args) => import::run(args, &repo()?, ui),
        Command::Export(args) => export::run(args, &repo()?, ui),
        // Write
        // Read
        // Prove
        // Guard
        // Share
        Command::Sync(args) => sync::run(args, &repo()?, ui),
        // Agents
        // Learn
    }
}

fn usage_error(usage: &clap::Error) -> Error {
    let text = usage.to_string();
    let first_paragraph =
        text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    Error::new(Code::Usage, crate::text::one_line(first_paragraph))
        .hint("add -h to see the command's arguments.")
}
