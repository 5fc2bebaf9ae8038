//! The lessons that a gate judges, when its verdict on them can be believed.

use crate::cache::Catalog;
use crate::error::{Code, Error, Result};
use crate::ledger::{Ledger, LedgerNames};
use crate::lesson::Lesson;
use crate::proof::has_asked_for_proofs;

/// The lessons that a gate judges, or an error if its verdict could not be believed.
pub fn guards(ledger: &Ledger, catalog: &Catalog) -> Result<Vec<Lesson>> {
    if !has_asked_for_proofs(ledger.repo())? {
        let remote = LedgerNames::of(ledger.repo()).remote;
        return Err(Error::new(
            Code::NotSynced,
            format!(
                "this clone has the lessons of {remote}, but has never asked it for their proofs"
            ),
        )
        .hint("run `git lessons sync`."));
    }
    whole_guards(ledger, catalog)
}

/// As [`guards`], for a gate that needs no proofs.
pub fn whole_guards(ledger: &Ledger, catalog: &Catalog) -> Result<Vec<Lesson>> {
    if let Some(broken) = catalog.broken()?.into_iter().find(|broken| !broken.has_stand_in)
        && ledger.is_cut()?
    {
        let message = format!(
            "{} does not parse, and this shallow clone has no earlier version to stand in",
            broken.path
        );
        return Err(Error::new(Code::Incomplete, message)
            .hint("mend the file, or fetch the ledger's history with `git lessons sync`."));
    }
    catalog.enforced()
}
