//! `git lessons`: parse, dispatch, exit.

mod cli;
mod error;
mod git;
mod github;
mod index;
mod ledger;
mod lesson;
mod setup;
mod sync;
mod text;

fn main() -> std::process::ExitCode {
    cli::run(std::env::args_os().collect())
}
