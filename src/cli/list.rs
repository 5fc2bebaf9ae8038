//! `git lessons list`

use console::{measure_text_width, truncate_str};
use serde::Serialize;

use super::args::one_of;
use super::reading::{self, LedgerArg};
use super::ui::{BOLD, DIM, Outcome, Report, Text, Ui, WARN, state_style};
use crate::error::Result;
use crate::git::Repo;
use crate::lesson::{Kind, Lesson, LessonId};
use crate::text::{inert, one_line};
use crate::verdict::{State, Subject, assess};

/// The columns of a state and of a type in a pipe, where no list may shift them.
const PIPED_COLUMN: usize = 10;
/// A longer id pushes its own title along, and no other.
const ID_COLUMN: usize = 32;
/// On a narrower terminal, titles get the room that the types would take.
const WIDTH_FOR_TYPES: usize = 100;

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
    /// That of the terminal, if it goes to one.
    #[serde(skip)]
    width: Option<usize>,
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
        width: ui.width(),
    })
}

fn passes<T>(filter: &[T], matches: impl Fn(&T) -> bool) -> bool {
    filter.is_empty() || filter.iter().any(matches)
}

impl LessonList {
    fn widest(&self, cell: impl Fn(&ListedLesson) -> String) -> usize {
        self.lessons.iter().map(|listed| cell(listed).chars().count()).max().unwrap_or(0)
    }
}

impl Report for LessonList {
    /// Only titles are cut to fit, since an id is there to be copied.
    fn render(&self, out: &mut Text) {
        let ids = self.widest(|it| it.id.to_string()).min(ID_COLUMN);
        let (states, kinds, ids) = match self.width {
            None => (PIPED_COLUMN, Some(PIPED_COLUMN), ids),
            Some(width) => (
                self.widest(|it| it.state.to_string()),
                (width >= WIDTH_FOR_TYPES).then(|| self.widest(|it| it.lesson.kind.to_string())),
                ids.min(width / 3),
            ),
        };
        for ListedLesson { id, lesson, state, draft } in &self.lessons {
            let kind = kinds.map(|kinds| format!("{:kinds$}  ", lesson.kind));
            let cells = [
                (state_style(*state), format!("{state:states$}  ")),
                (DIM, kind.unwrap_or_default()),
                (BOLD, format!("{id:ids$}  ")),
                (WARN, if *draft { "(draft) " } else { "" }.to_owned()),
            ];
            let mut room = self.width.unwrap_or(usize::MAX);
            for (style, cell) in cells {
                room = room.saturating_sub(measure_text_width(&cell));
                out.put(style, cell);
            }
            let title = one_line(&lesson.title);
            out.line(truncate_str(&inert(&title), room, if room > 0 { "…" } else { "" }));
        }
        if self.lessons.is_empty() {
            out.line("No lessons.");
        }
    }
}
