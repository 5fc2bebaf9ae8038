//! `git lessons`: parse, dispatch, exit.

mod agents;
mod author;
mod brief;
mod cache;
mod cli;
mod disk;
mod doctor;
mod error;
mod estimate;
mod export;
mod finding;
mod fingerprint;
mod forge;
#[cfg(test)]
mod fuzz;
mod git;
mod guard;
#[cfg(feature = "http")]
mod http;
mod import;
mod journal;
mod learn;
mod ledger;
mod lesson;
mod markdown;
mod path_kind;
mod proof;
mod repair;
mod report;
mod review;
mod search;
mod secrets;
mod setup;
mod sync;
mod syntax;
mod text;
mod verdict;
mod warning;

fn main() -> std::process::ExitCode {
    cli::run(std::env::args_os().collect())
}
