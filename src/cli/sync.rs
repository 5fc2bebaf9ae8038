//! `git lessons sync`

use super::progress;
use super::ui::{Outcome, Report, Text, Ui};
use crate::error::Result;
use crate::git::Repo;
use crate::sync::{self, EndedProposal, Recovery, Synced};
use crate::text::{count, some_of};
use crate::warning::Warning;

/// Fetch the team's lessons and proofs, merge them with yours, and publish yours
///
/// Lessons merge key by key. Where both sides changed one value, the remote's stands and a warning
/// shows both. No lesson or proof is overwritten, and nothing that looks like a secret is published.
#[derive(clap::Args)]
pub struct Args {
    /// Accept a rewritten or deleted remote ledger, keeping only your unpushed changes
    #[arg(long, conflicts_with = "restore")]
    adopt: bool,
    /// Publish again what a rewritten or deleted remote ledger has lost
    #[arg(long)]
    restore: bool,
    /// Replace the history of the remote's proofs, so that new clones fetch them quickly; every run
    /// is kept
    #[arg(long)]
    compact: bool,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let recovery =
        args.adopt.then_some(Recovery::Adopt).or(args.restore.then_some(Recovery::Restore));
    let closed = super::propose::forget_if_closed(repo, ui)?;
    let mut synced = progress::shown(repo, |repo| sync::sync(repo, recovery, args.compact))?;
    synced.ended_proposal = synced.ended_proposal.or(closed);
    ui.warn_all(&synced.warnings);
    let Some((failure, others)) = synced.failures.split_first() else { return ui.show(&synced) };
    ui.warn_all(others.iter().cloned().map(Warning::Skipped));
    if !ui.is_json() {
        ui.aside(|out| exchanged(&synced, out));
    }
    Err(failure.clone())
}

impl Report for Synced {
    fn render(&self, out: &mut Text) {
        exchanged(self, out);
        let lessons_moved = !(self.received.is_empty() && self.published.is_empty());
        if !(lessons_moved || self.proofs_received || self.proofs_published) {
            out.line(format_args!("Up to date with {}.", self.remote));
        }
        match self.compacted {
            Some(0) => out.line("The proofs are compact already."),
            Some(commits) => out.line(format_args!(
                "Compacted {commits} commits of proofs on {}, and kept every run.",
                self.remote
            )),
            None => {}
        }
        if let Some(ended) = &self.ended_proposal {
            ended.render(out);
        }
        if let Some(branch) = &self.proposal {
            out.line(format_args!("Your proposal {branch} waits for review."));
        }
        if !self.drafts.is_empty() {
            let drafts = count(self.drafts.len(), "draft");
            out.line(format_args!("{drafts} not yet proposed: {}.", some_of(&self.drafts, 5)));
            out.hint("run `git lessons propose`.");
        }
    }
}

impl Report for EndedProposal {
    fn render(&self, out: &mut Text) {
        let fate = match self.merged {
            Some(true) => "was merged",
            Some(false) => "was closed without being merged, so its changes no longer apply here",
            None => "is no longer open",
        };
        out.line(format_args!("Your proposal {} {fate}.", self.branch));
        self.dropped.iter().for_each(|dropped| out.hint(format_args!("{}.", dropped.warning())));
    }
}

fn exchanged(synced: &Synced, out: &mut Text) {
    if let Some(what) = sync::summary(&synced.received, synced.proofs_received) {
        out.line(format_args!("Received from {}: {what}.", synced.remote));
    }
    if let Some(what) = sync::summary(&synced.published, synced.proofs_published) {
        out.line(format_args!("Published to {}: {what}.", synced.remote));
    }
}
