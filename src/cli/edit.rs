//! `git lessons edit`

use super::ui::{Outcome, Ui};
use super::written;
use crate::author;
use crate::error::Result;
use crate::git::Repo;
use crate::lesson::LessonId;

/// Open a lesson's file in git's editor
///
/// An edit that cannot be saved is kept, and opens again the next time.
#[derive(clap::Args)]
pub struct Args {
    /// The lesson to edit
    id: LessonId,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    written::show("Updated", &author::edit_by_hand(repo, &args.id)?, None, ui)
}
