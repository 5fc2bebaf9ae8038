//! `git lessons record`

use std::io::IsTerminal;

use super::args::read_stdin;
use super::fields::FieldArgs;
use super::ui::{Outcome, Ui};
use super::written;
use crate::author;
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::import::commit;
use crate::lesson::{Document, Lesson, LessonId, MAX_LESSON_BYTES};
use crate::text::shell_word;

const EXAMPLE: &str = "\
Example:
  git lessons record --type rule --title \"Order lookups are scoped to the signed-in customer\" \\
      --symptom \"an order is fetched by id alone\" --fix \"filter by the caller's customer id\" \\
      --files app/orders.py,tests/test_orders.py --run \"pytest -q tests/test_orders.py\"";

/// Write a new lesson down
///
/// Give it as flags, or as Markdown or JSON on standard input; flags then override its keys.
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {
    /// Its name [default: made from the title]
    #[arg(long)]
    id: Option<LessonId>,
    #[command(flatten)]
    fields: FieldArgs,
    /// The folder under lessons/ to keep it in
    #[arg(long)]
    area: Option<String>,
    /// Draft a defect from the commit that fixed it: its message, and the files that it changed
    #[arg(long, value_name = "REV", conflicts_with_all = ["stdin", "dash"])]
    from_commit: Option<String>,
    /// Read the lesson from standard input [default: when there is no --title]
    #[arg(long)]
    stdin: bool,
    #[arg(value_parser = ["-"], hide = true)]
    dash: Option<String>,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let draft = draft(&args, repo)?;
    let mut lesson = draft.lesson().clone();
    args.fields.apply(repo, &mut lesson)?;
    let written = author::record(repo, &draft.with(&lesson)?, args.area.as_deref())?;
    let id = &written.id;
    let fails_at = args
        .from_commit
        .map(|fix| format!(" --fails-at {}~", shell_word(&fix)))
        .unwrap_or_default();
    let hint = match &lesson.check {
        Some(_) => Some(format!("prove it with `git lessons verify {id}{fails_at}`.")),
        None if !lesson.files.is_empty() => {
            Some(format!("give it a check with `git lessons verify {id} --run COMMAND{fails_at}`."))
        }
        None => None,
    };
    written::show("Recorded", &written, hint, ui)
}

/// The lesson that the flags are applied to.
fn draft(args: &Args, repo: &Repo) -> Result<Document> {
    if let Some(revision) = &args.from_commit {
        let drafted = commit::draft_governing(repo, &repo.commit(repo.commit_named(revision)?)?)?;
        let title = args.fields.title.as_ref().unwrap_or(&drafted.title);
        let id = args.id.clone().unwrap_or_else(|| LessonId::from_title(title));
        return Ok(Document::new(&Lesson { id, ..drafted })?);
    }
    let is_piped = args.fields.title.is_none() && !std::io::stdin().is_terminal();
    if args.stdin || args.dash.is_some() || is_piped {
        let input = read_stdin(MAX_LESSON_BYTES)?;
        if !input.trim().is_empty() {
            return author::from_input(&input, args.id.clone());
        }
    }
    let (Some(kind), Some(title)) = (args.fields.kind, &args.fields.title) else {
        return Err(Error::new(Code::Usage, "a lesson needs --type and --title")
            .hint("or pipe one in, as Markdown or JSON; `git lessons record -h` has an example."));
    };
    let id = args.id.clone().unwrap_or_else(|| LessonId::from_title(title));
    Ok(Document::new(&Lesson::new(id, kind, title))?)
}
