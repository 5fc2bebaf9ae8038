//! The command line: one file for each command, with its arguments, its call and its output.

mod action;
mod args;
mod backtest;
mod brief;
mod bug_report;
mod checks;
mod ci;
mod completions;
mod confirm;
mod demo;
mod doctor;
mod drift;
mod edit;
mod eval;
mod export;
mod fields;
mod findings;
mod fix;
mod format;
mod gate;
mod guard_fields;
mod help;
mod hook;
mod import;
mod import_reviews;
mod init;
mod interview;
mod learn;
mod link;
mod lint;
mod list;
mod log;
mod manual;
mod mcp;
mod offers;
mod overview;
mod pack;
mod progress;
mod propose;
mod reading;
mod recall;
mod recap;
mod record;
mod report;
mod retire;
mod reverify;
mod review;
mod run;
mod scan;
mod search;
mod semantic;
mod sessions;
mod show;
mod sync;
mod ui;
mod undo;
mod update;
mod verify;
mod written;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::disk;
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
    command: Option<Command>,
    /// Print one JSON object instead of text
    #[arg(long, global = true, display_order = 1000)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    // Set up
    Init(init::Args),
    Doctor(doctor::Args),
    Import(import::Args),
    Export(export::Args),
    Demo(demo::Args),
    Manual(manual::Args),
    Completions(completions::Args),
    Pack(pack::Args),
    // Write
    Record(record::Args),
    Update(update::Args),
    Edit(edit::Args),
    Link(link::Args),
    Retire(retire::Args),
    Undo(undo::Args),
    // Read
    Show(show::Args),
    List(list::Args),
    Log(log::Args),
    #[command(visible_alias = "check")]
    Brief(brief::Args),
    Search(search::Args),
    Report(report::Args),
    // Prove
    Verify(verify::Args),
    Reverify(reverify::Args),
    Drift(drift::Args),
    // Guard
    Gate(gate::Args),
    Review(review::Args),
    Scan(scan::Args),
    Backtest(backtest::Args),
    Lint(lint::Args),
    #[command(hide = true)]
    Action(action::Args),
    // Share
    Sync(sync::Args),
    Propose(propose::Args),
    // Agents
    Hook(hook::Args),
    Mcp(mcp::Args),
    Confirm(confirm::Args),
    Recap(recap::Args),
    Fix(fix::Args),
    Eval(eval::Args),
    // Learn
    Sessions(sessions::Args),
    Recall(recall::Args),
    Run(run::Args),
    Learn(learn::Args),
}

pub fn run(args: Vec<OsString>) -> ExitCode {
    let outcome = match Cli::try_parse_from(&args) {
        Ok(Cli { command, json }) => {
            let mut ui = Ui::new(json);
            dispatch(command, &mut ui).unwrap_or_else(|error| ui.fail(&explained(error)))
        }
        Err(usage) if usage.use_stderr() && args.iter().any(|arg| arg == "--json") => {
            Ui::new(true).fail(&usage_error(&usage))
        }
        Err(usage) => {
            help::by_job(Cli::command()).try_get_matches_from(&args).err().unwrap_or(usage).exit()
        }
    };
    outcome.into()
}

fn explained(error: Error) -> Error {
    let git_dir = || Some(Repo::discover(Path::new(".")).ok()?.state_dir().parent()?.to_owned());
    disk::blame_if_full(error, git_dir).with_some_hint()
}

fn dispatch(command: Option<Command>, ui: &mut Ui) -> Result<Outcome> {
    let repo = || Repo::discover(Path::new("."));
    let Some(command) = command else { return overview::run(repo(), ui) };
    match command {
        // Set up
        Command::Init(args) => init::run(args, &repo()?, ui),
        Command::Doctor(args) => doctor::run(args, &repo()?, ui),
        Command::Import(args) => import::run(args, &repo()?, ui),
        Command::Export(args) => export::run(args, &repo()?, ui),
        Command::Demo(args) => demo::run(args, ui),
        Command::Manual(args) => manual::run(args, ui),
        Command::Completions(args) => completions::run(args, ui),
        Command::Pack(args) => pack::run(args, &repo()?, ui),
        // Write
        Command::Record(args) => record::run(args, &repo()?, ui),
        Command::Update(args) => update::run(args, &repo()?, ui),
        Command::Edit(args) => edit::run(args, &repo()?, ui),
        Command::Link(args) => link::run(args, &repo()?, ui),
        Command::Retire(args) => retire::run(args, &repo()?, ui),
        Command::Undo(args) => undo::run(args, &repo()?, ui),
        // Read
        Command::Show(args) => show::run(args, &repo()?, ui),
        Command::List(args) => list::run(args, &repo()?, ui),
        Command::Log(args) => log::run(args, &repo()?, ui),
        Command::Brief(args) => brief::run(args, &repo()?, ui),
        Command::Search(args) => search::run(args, &repo()?, ui),
        Command::Report(args) => report::run(args, &repo()?, ui),
        // Prove
        Command::Verify(args) => verify::run(args, &repo()?, ui),
        Command::Reverify(args) => reverify::run(args, &repo()?, ui),
        Command::Drift(args) => drift::run(args, &repo()?, ui),
        // Guard
        Command::Gate(args) => gate::run(args, &repo()?, ui),
        Command::Review(args) => review::run(args, &repo()?, ui),
        Command::Backtest(args) => backtest::run(args, &repo()?, ui),
        Command::Scan(args) => scan::run(args, &repo()?, ui),
        Command::Lint(args) => lint::run(args, &repo()?, ui),
        Command::Action(args) => action::run(args, repo(), ui),
        // Share
        Command::Sync(args) => sync::run(args, &repo()?, ui),
        Command::Propose(args) => propose::run(args, &repo()?, ui),
        // Agents
        Command::Hook(args) => hook::run(args, ui),
        Command::Mcp(args) => mcp::run(args),
        Command::Confirm(args) => confirm::run(args, &repo()?, ui),
        Command::Recap(args) => recap::run(args, &repo()?, ui),
        Command::Fix(args) => fix::run(args, &repo()?, ui),
        Command::Eval(args) => eval::run(args, &repo()?, ui),
        // Learn
        Command::Sessions(args) => sessions::run(args, &repo()?, ui),
        Command::Recall(args) => recall::run(args, &repo()?, ui),
        Command::Run(args) => run::run(args, repo(), ui),
        Command::Learn(args) => learn::run(args, &repo()?, ui),
    }
}

fn usage_error(usage: &clap::Error) -> Error {
    let text = usage.to_string();
    let first_paragraph =
        text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    Error::new(Code::Usage, crate::text::one_line(first_paragraph))
        .hint("add -h to see the command's arguments.")
}
