//! `git lessons list`

use serde::Serialize;

use super::args::one_of;
use super::reading::{self, LedgerArg};
use super::ui::{BOLD, DIM, Outcome, Report, Text, Ui, WARN, state_style};
use crate::error::Result;
use crate::git::Repo;
use crate::lesson::{Kind, Lesson, LessonId};
use crate::text::one_line;
use crate::verdict::{State, Subject, assess};

/// List the lessons
///
/// A lesson must pass every kind of filter; a filter that is repeated takes any of its values.
#[derive(clap::Args)]
pub struct Args {
    /// Only lessons of this type
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',', value_parser = one_of::<Kind>(), ignore_case = true)]
    kinds: Vec<Kind>,
    /// Only lessons with this tag
    #[arg(long = "tag", value_name = "TAG", alias = "tags", value_delimiter = ',')]
    tags: Vec<String>,
    /// Only lessons in this state
    #[arg(long = "state", value_name = "STATE", value_delimiter = ',', value_parser = one_of::<State>(), ignore_case = true)]
    states: Vec<State>,
    /// Only lessons that cover this file, or something in this folder
    #[arg(long = "path", value_name = "PATH")]
    paths: Vec<String>,
    #[command(flatten)]
    ledger: LedgerArg,
}

#[derive(Serialize)]
struct LessonList {
    lessons: Vec<ListedLesson>,
}

#[derive(Serialize)]
struct ListedLesson {
    id: LessonId,
    #[serde(flatten)]
    lesson: Lesson,
    state: State,
    /// Whether it differs here from what the team has reviewed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    draft: bool,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let ledger = args.ledger.open(repo, ui)?;
    let (mut lessons, drafts) = (reading::catalog(&ledger, ui)?.all()?, ledger.drafts()?);
    reading::warn_if_proofs_unfetched(repo, ui)?;
    let paths =
        args.paths.iter().map(|path| repo.path_from_root(path)).collect::<Result<Vec<_>>>()?;
    lessons.retain(|lesson| {
        passes(&args.kinds, |kind| lesson.kind == *kind)
            && passes(&args.tags, |wanted| {
                lesson.tags.iter().any(|tag| tag.to_lowercase() == wanted.to_lowercase())
            })
            && passes(&paths, |path| lesson.files.touches(path) || lesson.paths.touches(path))
    });
    let states = assess(repo, &ledger, &lessons, &Subject::here(repo)?)?;
    let listed = lessons.into_iter().zip(states).map(|(lesson, assessment)| ListedLesson {
        id: lesson.id.clone(),
        draft: drafts.contains(&lesson.id),
        lesson,
        state: assessment.state,
    });
    ui.show(&LessonList {
        lessons: listed
            .filter(|listed| passes(&args.states, |state| listed.state == *state))
            .collect(),
    })
}

fn passes<T>(filter: &[T], matches: impl Fn(&T) -> bool) -> bool {
    filter.is_empty() || filter.iter().any(matches)
}

impl Report for LessonList {
    fn render(&self, out: &mut Text) {
        let width = self
            .lessons
            .iter()
            .map(|listed| listed.id.as_str().chars().count())
            .max()
            .unwrap_or(0)
            .min(32);
        for ListedLesson { id, lesson, state, draft } in &self.lessons {
            out.put(state_style(*state), format_args!("{state:10}  "))
                .put(DIM, format_args!("{:10}  ", lesson.kind));
            out.put(BOLD, format_args!("{id:width$}  "));
            out.put(WARN, if *draft { "(draft) " } else { "" }).line(one_line(&lesson.title));
        }
        if self.lessons.is_empty() {
            out.line("No lessons.");
        }
    }
}
