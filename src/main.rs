//! `git lessons`: parse, dispatch, exit.

mod agents;
mod author;
mod brief;
mod cli;
mod disk;
mod error;
mod finding;
#[cfg(test)]
mod fuzz;
mod gate;
mod git;
mod github;
mod index;
mod journal;
mod learn;
mod ledger;
mod lesson;
mod markdown;
mod proof;
mod report;
mod scan;
mod setup;
mod sync;
mod text;

fn main() -> std::process::ExitCode {
    cli::run(std::env::args_os().collect())
}
