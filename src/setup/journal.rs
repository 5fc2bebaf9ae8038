//! Switching the journal on and off.

use super::Steps;
use crate::error::Result;
use crate::git::Repo;
use crate::journal::Journal;
use crate::journal::import::import;
use crate::journal::settings::{self, JournalSettings};

/// Reads the transcripts that are there, and lets hooks read those to come.
pub fn turn_on(repo: &Repo, steps: &mut Steps) -> Result<()> {
    if settings::is_on(repo) {
        return Ok(());
    }
    let mut warnings = Vec::new();
    steps.take("keep a private journal of agents' sessions here", None, || {
        let mut journal = Journal::create(repo)?;
        warnings =
            import(repo, &mut journal, &JournalSettings::of(repo), &[], &|_, _| {})?.warnings;
        settings::switch(repo, true)
    })?;
    steps.warnings.extend(warnings);
    Ok(())
}

pub fn turn_off(repo: &Repo, steps: &mut Steps) -> Result<()> {
    if !settings::is_on(repo) {
        return Ok(());
    }
    steps.take("stop adding to the journal; what it holds stays", None, || {
        settings::switch(repo, false)
    })
}
