//! `git lessons init`

use serde::Serialize;

use super::ui::{DIM, GOOD, Outcome, PLAIN, Report, Text, Ui};
use crate::error::Result;
use crate::git::Repo;
use crate::setup::{Steps, init};

/// Set this clone up: the ledger, its proofs, and the pre-push hook
///
/// Safe to repeat. It lists every file that it writes, and --uninstall takes just those away.
#[derive(clap::Args)]
pub struct Args {
    /// Show what would be done, and do nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not install the pre-push hook
    #[arg(long)]
    no_hook: bool,
    /// Remove what init wired in; the lessons and their proofs stay
    #[arg(long)]
    uninstall: bool,
    #[command(flatten)]
    semantic: super::semantic::SemanticArgs,
}

#[derive(Serialize)]
struct Done {
    uninstall: bool,
    #[serde(flatten)]
    steps: Steps,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let mut steps = Steps::new(args.dry_run);
    if args.uninstall {
        init::uninstall(repo, &mut steps)?;
    } else {
        init::install(repo, &init::Options { hook: !args.no_hook }, &mut steps)?;
        args.semantic.apply(repo, &mut steps)?;
    }
    ui.warn_all(&steps.warnings);
    ui.show(&Done { uninstall: args.uninstall, steps })
}

impl Report for Done {
    fn render(&self, out: &mut Text) {
        let Steps { dry_run, steps, .. } = &self.steps;
        let here = std::env::current_dir().unwrap_or_default();
        for step in steps {
            out.put(GOOD, if *dry_run { "would " } else { "done: " }).put(PLAIN, &step.action);
            if let Some(path) = &step.path {
                out.put(
                    DIM,
                    format_args!(" ({})", path.strip_prefix(&here).unwrap_or(path).display()),
                );
            }
            out.line("");
        }
        match (self.uninstall, steps.is_empty()) {
            (true, true) => out.line("Nothing is installed."),
            (false, true) => out.line("Already set up."),
            _ if *dry_run => {}
            (true, false) => out.line("The lessons and their proofs are still there."),
            (false, false) => out.hint("record a lesson with `git lessons record`; -h shows how."),
        }
    }
}
