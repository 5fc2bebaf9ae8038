//! `git lessons export`

use std::path::{Path, PathBuf};

use super::reading::{self, LedgerArg};
use super::ui::{Outcome, Report, Text, Ui};
use crate::error::{Code, Error, Result};
use crate::export::{self, AstGrepRules, Bundle, Exported, InstructionFormat};
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::text::count;

/// Write the lessons as a folder, JSON, an agent's instruction files or ast-grep rules
///
/// `import` reads a folder or JSON back whole. Proofs and trust are not exported.
#[derive(clap::Args)]
pub struct Args {
    /// The folder or JSON file to write; for an agent's files, the folder to put them under
    /// [default: JSON on standard output; the repository's root]
    path: Option<PathBuf>,
    /// What to write [default: json for a .json file or no path, else folder]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<ExportFormat>,
    /// Put the starter lessons in an agent's files or ast-grep's rules too
    #[arg(long)]
    with_seeds: bool,
    #[command(flatten)]
    ledger: LedgerArg,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ExportFormat {
    /// Lesson files, laid out as on the ledger's branch
    Folder,
    /// One JSON object
    Json,
    /// .cursor/rules/git-lessons*.mdc
    Cursor,
    /// .github/instructions/git-lessons*.instructions.md
    Copilot,
    /// A marked section of AGENTS.md
    AgentsMd,
    /// The `forbid` patterns, as an ast-grep project in a folder, or as one YAML file
    AstGrep,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let ledger = args.ledger.open(repo, ui)?;
    let path = args.path.as_deref().filter(|path| *path != Path::new("-"));
    let is_json = path.is_none_or(|path| {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
    });
    let exported = match (
        args.format.unwrap_or(if is_json { ExportFormat::Json } else { ExportFormat::Folder }),
        path,
    ) {
        (ExportFormat::Json, None) => {
            let bundle = bundle(&ledger, ui)?;
            return ui.show_json(&bundle);
        }
        (ExportFormat::Json, Some(file)) => bundle(&ledger, ui)?.write_json(file)?,
        (ExportFormat::Folder, Some(folder)) => bundle(&ledger, ui)?.write_folder(folder)?,
        (ExportFormat::Folder, None) => {
            return Err(Error::new(Code::Usage, "no folder was named")
                .hint("run `git lessons export FOLDER`."));
        }
        (ExportFormat::Cursor, _) => instructions(&args, InstructionFormat::Cursor, &ledger, ui)?,
        (ExportFormat::Copilot, _) => instructions(&args, InstructionFormat::Copilot, &ledger, ui)?,
        (ExportFormat::AgentsMd, _) => {
            instructions(&args, InstructionFormat::AgentsMd, &ledger, ui)?
        }
        (ExportFormat::AstGrep, _) => {
            let mut lessons = reading::catalog(&ledger, ui)?.all()?;
            lessons.retain(|lesson| args.with_seeds || !lesson.is_seed());
            let (rules, warning) = AstGrepRules::of(&lessons)?;
            ui.warn_all(warning);
            match path {
                Some(path) => rules.write(path)?,
                None if ui.is_json() => return ui.show_json(&rules),
                None => return ui.show_document(&rules.yaml()),
            }
        }
    };
    ui.show(&exported)
}

fn bundle(ledger: &Ledger, ui: &mut Ui) -> Result<Bundle> {
    let (bundle, warnings) = Bundle::of(ledger)?;
    ui.warn_all(warnings);
    Ok(bundle)
}

fn instructions(
    args: &Args,
    tool: InstructionFormat,
    ledger: &Ledger,
    ui: &mut Ui,
) -> Result<Exported> {
    let all = reading::catalog(ledger, ui)?.all()?;
    let (seeds, lessons): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|lesson| lesson.is_seed() && !args.with_seeds);
    if !seeds.is_empty() {
        ui.aside(|out| {
            out.hint(format!(
                "left out {}, which an agent would read on every prompt; --with-seeds adds them.",
                count(seeds.len(), "starter lesson")
            ))
        });
    }
    let root = args.path.as_deref().map_or_else(|| ledger.repo().root(), Ok)?;
    export::write_instructions(root, tool, &lessons)
}

impl Report for Exported {
    fn render(&self, out: &mut Text) {
        self.written.iter().for_each(|path| out.line(format!("  wrote   {path}")));
        self.removed.iter().for_each(|path| out.line(format!("  removed {path}")));
        out.line(format!("Exported {}.", count(self.count, "lesson")));
    }
}
