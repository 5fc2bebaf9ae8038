//! `git lessons link`

use super::args::one_of;
use super::ui::{Outcome, Ui};
use super::written;
use crate::author::{self, Relation};
use crate::error::Result;
use crate::git::Repo;
use crate::lesson::LessonId;

/// Link one lesson to another
///
/// A gate and the defects that it catches are briefed together.
#[derive(clap::Args)]
pub struct Args {
    /// The lesson that holds the link
    from: LessonId,
    /// How the two are related
    #[arg(value_parser = one_of::<Relation>(), ignore_case = true)]
    relation: Relation,
    /// The lesson that it points at
    to: LessonId,
    /// Take the link away
    #[arg(long)]
    remove: bool,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let written = author::link(repo, &args.from, args.relation, &args.to, args.remove)?;
    written::show(if args.remove { "Unlinked" } else { "Linked" }, &written, None, ui)
}
