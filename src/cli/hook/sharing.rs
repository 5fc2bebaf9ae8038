//! What the pre-push hook screens and publishes. A remote's failure never fails the push.

use crate::cli::ui::{PLAIN, Ui};
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::ledger::LedgerNames;
use crate::sync::{self, PublishedRefs};
use crate::verdict::Push;

/// Why the push must not go on, if it carries lessons with something that may not be shared.
pub fn refusal(repo: &Repo, push: &Push) -> Result<Option<Error>> {
    let names = LedgerNames::of(repo);
    for update in &push.updates {
        match sync::check_plain_push(repo, &names, update) {
            Err(error) if error.code == Code::Hazard => return Ok(Some(error)),
            checked => checked?,
        }
    }
    Ok(None)
}

/// Publishes what the push does not carry itself, and says so in a line.
pub fn publish(repo: &Repo, push: &Push, ui: &mut Ui) {
    let carried: Vec<&str> = push.updates.iter().map(|update| update.remote_ref.as_str()).collect();
    let parts = PublishedRefs::along_with(repo, &push.remote, &carried);
    match parts.and_then(|parts| sync::publish(repo, parts)) {
        Ok(synced) => {
            ui.warn_all(&synced.warnings);
            if let Some(what) = sync::summary(&synced.published, synced.proofs_published) {
                ui.aside(|out| {
                    out.line(format_args!("git-lessons: published to {}: {what}.", synced.remote))
                });
            }
            synced.failures.iter().for_each(|failure| warn(failure, ui));
        }
        Err(failure) => warn(&failure, ui),
    }
}

fn warn(failure: &Error, ui: &Ui) {
    tell(&failure.clone().about("warning"), ui);
}

pub fn tell(error: &Error, ui: &Ui) {
    ui.aside(|out| {
        out.put(PLAIN, "git-lessons: ").line(&error.message);
        error.hint.iter().flat_map(|hint| hint.lines()).for_each(|hint| out.hint(hint));
    });
}
