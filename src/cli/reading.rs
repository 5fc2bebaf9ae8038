//! What every reading command starts with: the ledger, now or as it was.

use super::ui::Ui;
use crate::cache::Catalog;
use crate::error::Result;
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::proof::has_asked_for_proofs;
use crate::verdict::Rules;
use crate::warning::Warning;

#[derive(clap::Args)]
pub struct LedgerArg {
    /// Read the lessons as they were at this commit of the ledger
    #[arg(long = "ledger", value_name = "REV", display_order = 999)]
    revision: Option<String>,
}

impl LedgerArg {
    pub fn open(&self, repo: &Repo, ui: &mut Ui) -> Result<Ledger> {
        self.or_else(Ledger::open, repo, ui)
    }

    /// For gates, which leave drafts out.
    pub fn in_force<'r>(&self, repo: &'r Repo, ui: &mut Ui) -> Result<Rules<'r>> {
        rules(repo, self.or_else(Ledger::in_force, repo, ui)?, ui)
    }

    fn or_else(
        &self,
        present: fn(&Repo) -> Result<Ledger>,
        repo: &Repo,
        ui: &mut Ui,
    ) -> Result<Ledger> {
        let ledger = match &self.revision {
            Some(revision) => Ledger::at(repo, repo.commit_named(revision)?)?,
            None => present(repo)?,
        };
        ui.warn_all(ledger.warnings());
        Ok(ledger)
    }
}

/// The lessons of `ledger` that gates look at, after their warnings.
pub fn rules<'r>(repo: &'r Repo, ledger: Ledger, ui: &mut Ui) -> Result<Rules<'r>> {
    Rules::of(repo, ledger).inspect(|rules| ui.warn_all(&rules.warnings))
}

/// The ledger's lessons, with a warning for each file that does not parse.
pub fn catalog(ledger: &Ledger, ui: &mut Ui) -> Result<Catalog> {
    let catalog = Catalog::open(ledger)?;
    ui.warn_all(catalog.broken()?.iter().map(|broken| broken.warning()));
    Ok(catalog)
}

/// For commands that show states without gating on them.
pub fn warn_if_proofs_unfetched(repo: &Repo, ui: &mut Ui) -> Result<()> {
    if !has_asked_for_proofs(repo)? {
        ui.warn(Warning::ProofsUnfetched);
    }
    Ok(())
}
