//! `git lessons retire`

use clap::builder::NonEmptyStringValueParser;

use super::ui::{Outcome, Ui};
use super::written;
use crate::author;
use crate::error::Result;
use crate::git::Repo;
use crate::lesson::{LessonId, Retired};

/// Retire a lesson that is wrong, replaced or no longer needed
///
/// Nothing is deleted. A lesson retired with --reason is still briefed, marked AVOID, so that
/// nobody states it again.
#[derive(clap::Args)]
pub struct Args {
    /// The lesson to retire
    id: LessonId,
    #[command(flatten)]
    why: RetireReason,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct RetireReason {
    /// It was wrong, and this is why
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    reason: Option<String>,
    /// This lesson replaces it
    #[arg(long, value_name = "ID")]
    by: Option<LessonId>,
    /// What it was about is gone
    #[arg(long)]
    obsolete: bool,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    written::show("Retired", &author::retire(repo, &args.id, args.why.into())?, None, ui)
}

impl From<RetireReason> for Retired {
    fn from(why: RetireReason) -> Self {
        match (why.reason, why.by) {
            (Some(reason), _) => Self::Wrong { reason },
            (None, Some(by)) => Self::Replaced { by },
            (None, None) => Self::Obsolete,
        }
    }
}
