//! Which commits are under review.

use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::ledger::LedgerNames;
use crate::verdict::CodeChange;

pub struct ReviewRange {
    /// As it was typed, or as a person would type it.
    pub base: String,
    pub change: CodeChange,
    /// Whether it changes the lessons, and not the code.
    pub is_of_ledger: bool,
}

impl ReviewRange {
    /// What `head` adds to `base`, or else to the branch that such work is merged into.
    pub fn new(repo: &Repo, base: Option<String>, head: &str) -> Result<Self> {
        let names = LedgerNames::of(repo);
        let is_proposal = repo.branch_named(head)?.is_some_and(|it| names.holds_lessons(&it));
        let base = base.map_or_else(|| trunk(repo, &names, is_proposal), Ok)?;
        let change = CodeChange::between(repo, std::slice::from_ref(&base), head)?;
        let is_of_ledger = is_proposal || change.targets.iter().any(|it| names.holds_lessons(it));
        Ok(Self { base, change, is_of_ledger })
    }

    pub fn is_empty(&self) -> bool {
        self.change.bases == [self.change.head]
    }
}

/// The remote's branch counts, since the local one may be behind, or have the work itself.
fn trunk(repo: &Repo, names: &LedgerNames, is_proposal: bool) -> Result<String> {
    let branch =
        if is_proposal { Some(names.branch.clone()) } else { repo.default_branch(&names.remote)? };
    let branch = branch.ok_or_else(|| {
        Error::new(Code::Usage, "cannot tell which branch this change goes into")
            .hint("name it with --base.")
    })?;
    let is_on_remote = repo.resolve(&names.tracking_of(&branch))?.is_some();
    Ok(if is_on_remote { format!("{}/{branch}", names.remote) } else { branch })
}
