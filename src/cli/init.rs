//! `git lessons init`

use serde::Serialize;

use super::args::one_of;
use super::progress;
use super::ui::{DIM, GOOD, Outcome, PLAIN, Report, Text, Ui};
use crate::error::Result;
use crate::git::Repo;
use crate::setup::agents::{self, WiredAgent};
use crate::setup::{Steps, init, man_page, remote, seed};

/// Set this clone up: the ledger, its proofs, the pre-push hook and coding agents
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
    /// Do not add the man page that `git lessons --help` needs
    #[arg(long)]
    no_man_page: bool,
    /// Wire this coding agent, not those detected; repeat for more. With --uninstall, remove only
    /// its wiring
    #[arg(long = "agent", value_name = "NAME", value_parser = one_of::<WiredAgent>())]
    #[arg(ignore_case = true, value_delimiter = ',')]
    agents: Vec<WiredAgent>,
    /// Leave the settings of coding agents alone
    #[arg(long, conflicts_with = "agents")]
    no_agents: bool,
    /// Do not add starter lessons to a new ledger
    #[arg(long)]
    no_seed: bool,
    /// Add the starter lessons that an existing ledger lacks
    #[arg(long, conflicts_with = "no_seed")]
    seed: bool,
    /// Add starter lessons for these stacks, not those detected: rust, python, javascript, react,
    /// go, java, dotnet, sql, containers, ci, llm
    #[arg(long, value_name = "STACKS", value_delimiter = ',')]
    interests: Option<Vec<String>>,
    /// Add an AGENTS.md, a pull-request checklist and a reviewing agent's prompt, where absent
    #[arg(long)]
    scaffold: bool,
    /// Read agents' transcripts into a private journal, now and from their hooks
    #[arg(long, conflicts_with = "uninstall")]
    journal: bool,
    /// Remove what init wired in; the lessons and their proofs stay
    #[arg(long)]
    uninstall: bool,
    #[command(flatten)]
    ci: super::ci::CiArgs,
    #[command(flatten)]
    semantic: super::semantic::SemanticArgs,
}

#[derive(Serialize)]
struct InitReport {
    uninstall: bool,
    #[serde(flatten)]
    steps: Steps,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let mut steps = Steps::new(args.dry_run);
    if args.uninstall {
        if !args.no_agents {
            agents::uninstall(repo, &args.agents, &mut steps)?;
        }
        if args.agents.is_empty() {
            init::uninstall(repo, &mut steps)?;
            args.ci.undo(repo, &mut steps)?;
        }
        init::warn_of_tracked(repo, &mut steps)?;
    } else {
        let repo = &remote::choose(repo, &mut steps)?;
        let seed = seed::SeedRequest {
            seed: (args.seed || args.no_seed).then_some(args.seed),
            interests: args.interests,
        };
        let options = init::InitOptions { hook: !args.no_hook, seed, scaffold: args.scaffold };
        progress::shown(repo, |repo| init::install(repo, &options, &mut steps))?;
        args.ci.apply(repo, &mut steps)?;
        if !args.no_agents {
            agents::install(repo, &args.agents, &mut steps)?;
        }
        if !args.no_man_page {
            man_page::install(repo, super::manual::top_man_page, &mut steps);
        }
        args.semantic.apply(repo, &mut steps)?;
        if args.journal {
            crate::setup::journal::turn_on(repo, &mut steps)?;
        }
    }
    ui.warn_all(&steps.warnings);
    ui.show(&InitReport { uninstall: args.uninstall, steps })
}

impl Report for InitReport {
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
            (false, false) => {
                out.hint("`git lessons import --all` finds lessons in your history and rules.");
                out.hint("`git lessons` alone says what to do next.");
            }
        }
    }
}
