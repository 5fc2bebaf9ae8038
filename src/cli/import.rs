//! `git lessons import`

use std::path::PathBuf;

use serde::Serialize;

use super::import_reviews::{ModelArgs, ReviewArgs, advised};
use super::offers;
use super::progress::over_commits;
use super::ui::{BOLD, DIM, GOOD, Outcome, PLAIN, Report, Text, Ui, WARN};
use crate::error::{Code, Result};
use crate::finding::Finding;
use crate::git::Repo;
use crate::import::{
    self, AppliedImport, ImportAction, ImportBatch, ImportOptions, Offers, Skipped,
};
use crate::text::count;

/// A dry run lists every lesson; a real one, this many.
const MAX_LISTED: usize = 30;

/// Turn what the team already has into lessons
///
/// Start with --all. Without it, this reads agents' instruction files, ADRs, ast-grep rules, an okl
/// pack or store, lesson files, and whatever `export` wrote. With no path, it looks for them in the
/// work tree.
///
/// An import is one commit, and is safe to repeat. It runs no command and brings no proof.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("mined").args(["all", "from_history", "from_reviews"]))]
pub struct Args {
    /// Files or folders to read
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Look in rule files, ADRs, history and review comments, and offer the best lessons one by one
    ///
    /// Without a terminal, or with --json, nobody is asked: they all go to the area `imported`.
    #[arg(long, conflicts_with_all = ["paths", "overwrite"])]
    all: bool,
    /// Also offer the lessons that you skipped before
    #[arg(long, requires = "all", conflicts_with_all = ["paths", "from_history", "from_reviews"])]
    skipped: bool,
    /// Propose defects from the fix and revert commits that HEAD reaches
    #[arg(long, conflicts_with = "paths")]
    from_history: bool,
    #[command(flatten)]
    reviews: ReviewArgs,
    #[command(flatten)]
    model: ModelArgs,
    /// How many fixes, or points made in reviews, to propose
    #[arg(
        long,
        value_name = "N",
        default_value_t = 30,
        requires = "mined",
        conflicts_with = "paths"
    )]
    limit: usize,
    /// Replace lessons that were edited in the ledger, too
    #[arg(long)]
    overwrite: bool,
    /// Show the lessons, and write nothing
    #[arg(long)]
    dry_run: bool,
}

/// What `--all` did with nobody to ask.
#[derive(Serialize)]
struct UnattendedImport {
    #[serde(flatten)]
    applied: AppliedImport,
    findings: Vec<Finding>,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    if args.all {
        return all(&args, repo, ui);
    }
    let adviser = args.model.adviser(repo)?;
    let batch = match args.paths.as_slice() {
        [] if args.reviews.from_reviews => args.reviews.read(repo, args.limit)?,
        [] if args.from_history => {
            over_commits(|progress| import::from_history(repo, args.limit, progress))?
        }
        [] => import::from_repository(repo)?,
        paths => import::from_paths(repo, paths)?,
    };
    let batch = advised(repo, batch, &Skipped::disregarded(repo), adviser.as_ref())?;
    let options = ImportOptions { dry_run: args.dry_run, overwrite: args.overwrite };
    let applied = import::apply(repo, batch, options)?;
    ui.warn_all(&applied.warnings);
    ui.show(&applied)
}

fn all(args: &Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let skipped = if args.skipped { Skipped::disregarded(repo) } else { Skipped::load(repo)? };
    let mut batch = ImportBatch::default();
    batch.absorb(
        "history",
        over_commits(|progress| import::from_history(repo, args.limit, progress)),
    );
    match args.reviews.read(repo, args.limit) {
        // A project that is not on GitHub need not hear of it.
        Err(error) if error.code == Code::Unsupported => {}
        read => batch.absorb("reviews", read),
    }
    let mut batch = advised(repo, batch, &skipped, args.model.adviser(repo)?.as_ref())?;
    batch.absorb("rule files", import::from_project_files(repo));
    let offers = Offers::new(repo, batch, &skipped)?;
    if ui.can_ask() && !ui.is_json() && !args.dry_run {
        return offers::go_through(&offers, &skipped, repo, ui);
    }
    let options = ImportOptions { dry_run: args.dry_run, overwrite: false };
    let applied = import::apply(repo, offers.into_batch(), options)?;
    let findings = import::standing_bugs(repo, applied.lessons.iter().map(|step| &step.lesson))?;
    ui.warn_all(&applied.warnings);
    ui.show(&UnattendedImport { applied, findings })
}

impl Report for UnattendedImport {
    fn render(&self, out: &mut Text) {
        self.applied.render(out);
        if self.applied.commit.is_some() {
            out.hint(
                "nobody was asked, so they wait in the area `imported`; \
                 run this on a terminal to accept them one by one.",
            );
        }
        offers::standing_bugs(&self.findings, out);
    }
}

impl Report for AppliedImport {
    fn render(&self, out: &mut Text) {
        self.render_lessons(out);
        if !self.tags.is_empty() {
            out.line(format!("Tags allowed in ledger.toml: {}", self.tags.join(", ")));
        }
        for note in &self.notes {
            out.put(DIM, "note: ").line(note);
        }
        let with = |action| self.lessons.iter().filter(|step| step.action == action).count();
        let others = [ImportAction::Updated, ImportAction::Unchanged, ImportAction::Kept]
            .into_iter()
            .filter(|action| with(*action) > 0);
        let others: String = others.map(|action| format!(", {} {action}", with(action))).collect();
        let verb = if self.dry_run { "Would add" } else { "Added" };
        out.put(BOLD, format!("{verb} {}{others}.", count(with(ImportAction::Added), "lesson")))
            .line("");

        self.render_departed(out);
        if with(ImportAction::Kept) > 0 {
            out.hint(
                "a kept lesson differs from the ledger's, which stays; --overwrite replaces it.",
            );
        }
        if self.commit.is_some() {
            if self.lessons.iter().any(|step| step.writes() && step.lesson.check.is_some()) {
                out.hint(
                    "no check was run; `git lessons reverify` shows each command and asks first.",
                );
            }
            out.hint(
                "look them over with `git lessons show ID`; \
                 `git lessons undo` takes the import back.",
            );
        }
    }
}

impl AppliedImport {
    fn render_departed(&self, out: &mut Text) {
        for lesson in &self.departed {
            out.put(WARN, &lesson.id).line(format_args!(
                " is no longer a rule in {}, but is still in force.",
                lesson.source
            ));
        }
        let id = match self.departed.as_slice() {
            [] => return,
            [only] => only.id.as_str(),
            _ => "ID",
        };
        out.hint(format_args!(
            "run `git lessons retire {id} --obsolete`, or `--by NEW` if it was reworded."
        ));
    }

    fn render_lessons(&self, out: &mut Text) {
        let (mut listed, mut unlisted) = (0, 0);
        for step in &self.lessons {
            let style = match step.action {
                ImportAction::Unchanged => continue,
                ImportAction::Added | ImportAction::Updated
                    if listed >= MAX_LISTED && !self.dry_run =>
                {
                    unlisted += 1;
                    continue;
                }
                ImportAction::Added | ImportAction::Updated => GOOD,
                ImportAction::Kept => WARN,
            };
            listed += 1;
            let lesson = &step.lesson;
            out.put(style, format!("  {:8}", step.action))
                .put(BOLD, &step.id)
                .put(PLAIN, "  ")
                .line(&lesson.title);
            if self.dry_run {
                let patterns = [&lesson.files, &lesson.paths]
                    .map(|patterns| (!patterns.is_empty()).then(|| patterns.to_string()));
                let texts = [
                    lesson.symptom.clone(),
                    lesson.fix.clone(),
                    lesson.check.as_ref().map(|check| check.run.clone()),
                ];
                for (label, text) in ["symptom", "fix", "check", "files", "paths"]
                    .into_iter()
                    .zip(texts.into_iter().chain(patterns))
                {
                    text.inspect(|text| out.field(10, label, text));
                }
            }
        }
        if unlisted > 0 {
            out.line(format!("  and {unlisted} more"));
        }
    }
}
