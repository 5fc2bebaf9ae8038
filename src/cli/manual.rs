//! `git lessons manual`: man pages and a reference, made from the flags so that they cannot fall
//! behind.

use std::fmt::Write;
use std::path::PathBuf;

use clap::{Arg, Command, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};
use serde::Serialize;

use super::Cli;
use super::help::{self, CommandGroup};
use super::ui::{Outcome, Report, Text, Ui};
use crate::error::{Code, Context, Result};
use crate::setup::man_page::MAN_FOLDER;
use crate::text::one_line;

/// Print the reference of all commands, or install it as man pages
///
/// Git answers `git lessons --help` with a man page. `init` adds that one page, if this program is
/// in your home folder.
#[derive(clap::Args)]
pub struct Args {
    /// Write man pages into DIR [default: ../share/man/man1 from this program, where man looks]
    #[arg(long, value_name = "DIR", num_args = 0..=1)]
    install: Option<Option<PathBuf>>,
}

#[derive(Serialize)]
struct InstalledManual {
    path: PathBuf,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<Outcome> {
    let mut command = Cli::command().disable_help_subcommand(true);
    let Some(folder) = args.install else {
        command.build();
        return ui.show_document(&reference(&command));
    };
    let path = match folder {
        Some(folder) => folder,
        None => {
            let program = std::env::current_exe().context(Code::Io, "cannot find this program")?;
            program.ancestors().nth(2).unwrap_or(&program).join(MAN_FOLDER)
        }
    };
    std::fs::create_dir_all(&path)
        .and_then(|()| clap_mangen::generate_to(command, &path))
        .and_then(|()| std::fs::write(path.join("git-lessons.1"), top_man_page()))
        .context(Code::Io, format_args!("cannot write to {}", path.display()))
        .map_err(|error| {
            error.hint("name a folder that `manpath` lists: --install ~/.local/share/man/man1.")
        })?;
    ui.show(&InstalledManual { path })
}

impl Report for InstalledManual {
    fn render(&self, out: &mut Text) {
        out.line(format_args!("Installed the man pages in {}.", self.path.display()));
    }
}

/// The page for `git lessons --help`, with the commands grouped as `git lessons help` has them.
pub fn top_man_page() -> String {
    let top = Cli::command().disable_help_subcommand(true);
    let mut commands = Roff::new();
    for line in help::WHERE_NEXT.lines() {
        commands.control("PP", []).text([roman(line)]);
    }
    for CommandGroup { job, commands: group } in help::groups(&top) {
        commands.control("SH", [job.to_uppercase().as_str()]);
        for command in group {
            let about = command.get_about().unwrap_or_default().to_string();
            commands.control("TP", ["13"]).text([bold(command.get_name())]).text([roman(about)]);
        }
    }
    let (man, mut page) = (Man::new(top), Vec::new());
    // Writing to memory cannot fail.
    let _ = (man.render_title(&mut page))
        .and_then(|()| man.render_name_section(&mut page))
        .and_then(|()| man.render_synopsis_section(&mut page))
        .and_then(|()| man.render_description_section(&mut page))
        .and_then(|()| commands.to_writer(&mut page))
        .and_then(|()| man.render_options_section(&mut page));
    String::from_utf8_lossy(&page).into_owned()
}

fn reference(top: &Command) -> String {
    let mut page = String::from(
        "# Command reference\n\nThis page is the output of `git lessons manual`. Every command also takes `--json` and `-h`; \
         [formats](format.md#exit-status-and-json) has the exit statuses and the JSON keys.\n",
    );
    top.get_subcommands().for_each(|command| section(&mut page, command));
    page
}

fn section(page: &mut String, command: &Command) {
    if command.is_hide_set() {
        return;
    }
    let name = command.get_bin_name().unwrap_or_default().trim_start_matches("git lessons ");
    let about = command
        .get_long_about()
        .or(command.get_about())
        .map(ToString::to_string)
        .unwrap_or_default();
    let usage = command.clone().render_usage().to_string();
    let rows: String = command
        .get_arguments()
        .filter(|arg| !arg.is_hide_set() && !matches!(arg.get_id().as_str(), "help" | "json"))
        .map(row)
        .collect();
    let table =
        if rows.is_empty() { rows } else { format!("\n| Argument | Meaning |\n|---|---|\n{rows}") };
    // Writing to a string cannot fail.
    let _ = write!(
        page,
        "\n## {name}\n\n{}\n\n```\n{}\n```\n{table}",
        prose(&about),
        usage.trim_start_matches("Usage: ")
    );
    command.get_subcommands().for_each(|command| section(page, command));
}

fn row(arg: &Arg) -> String {
    let mut meaning = arg
        .get_long_help()
        .or(arg.get_help())
        .map(|help| one_line(&help.to_string()))
        .unwrap_or_default();
    if arg.get_action().takes_values() {
        let choices: Vec<String> = arg
            .get_possible_values()
            .iter()
            .map(|value| format!("`{}`", value.get_name()))
            .collect();
        if !choices.is_empty() {
            meaning = format!("{meaning}: {}", choices.join(", "));
        }
        if let [default] = arg.get_default_values() {
            meaning = format!("{meaning} [default: {}]", default.display());
        }
    }
    let short = arg.get_short().map(|short| format!("-{short}, ")).unwrap_or_default();
    format!("| `{short}{arg}` | {} |\n", prose(&meaning).replace('|', "\\|"))
}

/// Help text as Markdown: outside its code spans, nothing is markup.
fn prose(help: &str) -> String {
    let escape = |(index, piece): (usize, &str)| {
        if index % 2 == 0 {
            piece.replace('*', "\\*").replace('<', "\\<")
        } else {
            piece.to_owned()
        }
    };
    help.split('`').enumerate().map(escape).collect::<Vec<_>>().join("`")
}
