//! The ledger and its proofs, to and from a remote; and packs from other repositories.

mod auto;
mod fetch;
mod lessons;
pub mod packs;
mod pre_push;
mod proofs;
mod propose;
mod push;
mod remote;
mod screen;

use serde::Serialize;

pub use auto::{PublishedRefs, check_plain_push, publish};
pub use fetch::{EndedProposal, fetch};
pub use lessons::Recovery;
pub use pre_push::{BranchVerdict, PushVerdict, RUN_SETTING, judge_push};
pub use proofs::has_long_history;
pub use propose::{SentProposal, propose};
pub use remote::{learn_default_branch, look_at_ledger, unchosen_upstream};

use crate::error::{Error, Result};
use crate::git::Repo;
use crate::ledger::{LedgerNames, Proposal, changed};
use crate::text;
use crate::warning::Warning;

/// What a sync did.
#[derive(Default, Serialize)]
pub struct Synced {
    pub remote: String,
    /// The lessons, and the other files of the ledger, that came from the remote.
    pub received: Vec<String>,
    pub published: Vec<String>,
    pub proofs_received: bool,
    pub proofs_published: bool,
    /// If compacting was asked for, how many commits of proofs it replaced.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compacted: Option<usize>,
    /// What waits for `propose`.
    pub drafts: Vec<String>,
    /// The branch of this clone's open proposal.
    pub proposal: Option<String>,
    pub ended_proposal: Option<EndedProposal>,
    #[serde(skip)]
    pub warnings: Vec<Warning>,
    /// Why one of the two refs did not go through. The other may have.
    #[serde(skip)]
    pub failures: Vec<Error>,
}

/// Fetches both refs, merges them, and publishes each on its own. With `compact`, the history of the
/// remote's proofs is then replaced.
pub fn sync(repo: &Repo, recovery: Option<Recovery>, compact: bool) -> Result<Synced> {
    let mut synced = Synced { remote: LedgerNames::of(repo).remote, ..Synced::default() };
    lessons::catch_up(repo)?;
    synced.ended_proposal = fetch(repo)?.ended_proposal;
    // If this fails, the next sync asks again.
    let _ = learn_default_branch(repo);
    let was_empty = remote::is_empty(repo)?;
    let mut of_proofs = proofs::exchange(repo, &mut synced);
    if compact {
        of_proofs = of_proofs.and_then(|()| proofs::compact(repo, &mut synced));
    }
    let outcomes = [of_proofs, lessons::exchange(repo, recovery, &mut synced)];
    if was_empty && !synced.published.is_empty() {
        synced.warnings.push(Warning::FirstBranch(synced.remote.clone()));
    }
    synced.proposal = Proposal::branch(repo)?;
    synced.failures.extend(outcomes.into_iter().rev().filter_map(Result::err));
    Ok(synced)
}

/// `a, b and 3 more; proofs`, or `None` if there is neither.
pub fn summary(changed: &[String], proofs: bool) -> Option<String> {
    let lessons = (!changed.is_empty()).then(|| text::some_of(changed, 5));
    let parts: Vec<String> = lessons.into_iter().chain(proofs.then(|| "proofs".into())).collect();
    (!parts.is_empty()).then(|| parts.join("; "))
}
