//! `git lessons update`

use super::fields::FieldArgs;
use super::record::next_step;
use super::ui::{Outcome, Ui};
use super::written;
use crate::author;
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::lesson::LessonId;

/// Change some of a lesson's keys
///
/// A list replaces the old one, and an empty value clears its key. Editing prose keeps a proof;
/// editing the check does not.
#[derive(clap::Args)]
pub struct Args {
    /// The lesson to change
    id: LessonId,
    /// Take over the new names of its renamed files, symbols and tests, and drop those that are gone
    #[arg(long, conflicts_with = "FieldArgs")]
    follow: bool,
    /// Make an imported lesson binding: its proposed files and check take effect, and its guards block
    #[arg(long, conflicts_with = "follow")]
    promote: bool,
    #[command(flatten)]
    fields: FieldArgs,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    if args.follow {
        return follow(&args.id, repo, ui);
    }
    if args.promote {
        return promote(&args, repo, ui);
    }
    if args.fields == FieldArgs::default() {
        return Err(Error::new(Code::Usage, "no key to change was given")
            .hint(format!("add a flag such as --fix, or run `git lessons edit {}`.", args.id)));
    }
    let mut needs_proof = false;
    let written = author::update(repo, &args.id, |lesson| {
        let before = (lesson.files.clone(), lesson.check.clone());
        args.fields.apply(repo, lesson)?;
        needs_proof =
            lesson.check.is_some() && (&lesson.files, &lesson.check) != (&before.0, &before.1);
        Ok(())
    })?;
    let hint = needs_proof.then(|| format!("prove it with `git lessons verify {}`.", written.id));
    written::show("Updated", &written, hint, ui)
}

fn promote(args: &Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let written = author::promote(repo, &args.id, |lesson| args.fields.apply(repo, lesson))?;
    written::show("Promoted", &written, next_step(&written.lesson, None, None), ui)
}

fn follow(id: &LessonId, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let followed = author::follow(repo, id)?;
    ui.aside(|out| {
        for moved in &followed.moves {
            out.line(format_args!("{} is now {}.", moved.from, moved.to));
        }
        for pattern in &followed.dropped {
            out.line(format_args!("{pattern} is gone, and no longer governed."));
        }
    });
    let has_check = followed.written.lesson.check.is_some();
    let hint = has_check.then(|| format!("prove it with `git lessons verify {id}`."));
    written::show("Updated", &followed.written, hint, ui)
}
