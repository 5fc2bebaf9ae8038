//! What a `git lessons` command in an agent's shell would do to a lesson. Nothing is changed.

use clap::error::ErrorKind;
use clap::{ArgMatches, CommandFactory, FromArgMatches};

use crate::author::Relation;
use crate::cli::fields::FieldArgs;
use crate::cli::retire::RetireReason;
use crate::cli::{Cli, usage_error};
use crate::error::Result;
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::lesson::{Document, Lesson, LessonId};

/// The lesson as it is, and as it would be. `None` for a command that changes none.
pub fn lesson_change(
    repo: &Repo,
    ledger: &Ledger,
    arguments: &[String],
) -> Result<Option<(Document, Lesson)>> {
    let name = arguments.iter().find(|word| !word.starts_with('-')).map(String::as_str);
    if !matches!(name, Some("retire" | "update" | "link")) {
        return Ok(None);
    }
    let matches = match Cli::command().no_binary_name(true).try_get_matches_from(arguments) {
        Err(help) if help.kind() == ErrorKind::DisplayHelp => return Ok(None),
        parsed => parsed.map_err(|usage| usage_error(&usage))?,
    };
    let Some((name, given)) = matches.subcommand() else { return Ok(None) };
    let id = |argument| given.get_one::<LessonId>(argument);
    let Some(changed) = id(if name == "link" { "from" } else { "id" }) else { return Ok(None) };
    let before = ledger.document(changed)?;
    let mut lesson = before.lesson().clone();
    match name {
        "retire" => lesson.retired = Some(part::<RetireReason>(given)?.into()),
        "update" => part::<FieldArgs>(given)?.set_keys(repo, &mut lesson)?,
        _ if given.get_flag("remove") => {}
        _ => {
            let supersedes = matches!(given.get_one("relation"), Some(Relation::Supersedes));
            let is_new =
                |other: &&LessonId| supersedes && !before.lesson().supersedes.contains(other);
            lesson.supersedes.extend(id("to").filter(is_new).cloned());
        }
    }
    Ok(Some((before, lesson)))
}

fn part<T: FromArgMatches>(given: &ArgMatches) -> Result<T> {
    T::from_arg_matches(given).map_err(|usage| usage_error(&usage))
}
