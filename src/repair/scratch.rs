//! The scratch copy in which an agent works: fitting it out, running in it, and reading it after.

use std::path::Path;
use std::time::Duration;

use crate::brief::MODEL_SETTING;
use crate::error::Result;
use crate::git::{PathChange, Repo, Tracker};
use crate::ledger::{Ledger, LedgerNames, write_commit};
use crate::proof::{Execution, WorkCopy, execute_with};
use crate::setup::agents::MODE_VARIABLE;

/// These would lead an agent's hooks to another project, or overrule the copy's settings.
const WITHHELD_VARIABLES: [&str; 5] =
    ["OLDPWD", "CLAUDE_PROJECT_DIR", "CURSOR_PROJECT_DIR", "GEMINI_PROJECT_DIR", MODE_VARIABLE];
/// Nobody is there to answer a question, or to unlock a signing key.
const UNATTENDED: [(&str, &str); 5] = [
    ("user.name", "git-lessons"),
    ("user.email", "git-lessons@localhost"),
    ("commit.gpgsign", "false"),
    ("maintenance.auto", "false"),
    ("lessons.askAtStop", "false"),
];

/// Opens the scratch repository `dir`, set up for work without a person. Its hooks answer from a
/// copy of `ledger`, and with none they are switched off.
pub fn open(dir: &Path, ledger: Option<&Ledger>) -> Result<Repo> {
    let model = ledger.and_then(|ledger| ledger.repo().config(MODEL_SETTING));
    let mut settings = Vec::from(UNATTENDED);
    settings.push(("lessons.agentHooks", if ledger.is_some() { "on" } else { "off" }));
    settings.extend(model.as_deref().map(|model| (MODEL_SETTING, model)));
    let scratch = Repo::open_scratch(dir)?.configured(&settings)?;
    if let Some(ledger) = ledger {
        copy_ledger(ledger, &scratch)?;
    }
    Ok(scratch)
}

/// File by file, since the ledger as it is read may be a merge that exists only in memory.
fn copy_ledger(ledger: &Ledger, scratch: &Repo) -> Result<()> {
    let mut files = Vec::new();
    for entry in ledger.repo().list_tree(ledger.tree(), &[""])? {
        if entry.mode.is_file() {
            let blob = scratch.write_blob(&ledger.repo().blob(entry.id)?)?;
            files.push((entry.path, Some((entry.mode, blob))));
        }
    }
    let tree = scratch.edit_tree(scratch.empty_tree(), files)?;
    let commit = write_commit(scratch, tree, &[], "Copy the lessons")?;
    scratch.set_ref(&scratch.lock()?, &LedgerNames::of(scratch).local(), commit, "copy")
}

/// Runs `script` in `copy`, with every path into the user's work tree that its environment holds
/// led into the copy.
pub fn execute_in(
    copy: &WorkCopy,
    script: &str,
    expected: &[&str],
    timeout: Duration,
) -> Result<Execution> {
    let redirected = copy.confinement().map(|it| it.variables()).unwrap_or_default();
    let redirected = redirected.iter().map(|(name, value)| (name.as_str(), Some(value.clone())));
    let variables = Vec::from_iter(redirected.chain(WITHHELD_VARIABLES.map(|name| (name, None))));
    execute_with(script, copy.dir(), &variables, expected, timeout)
}

/// What the agent changed, without the new files that the user's own repository would ignore.
pub fn edits(repo: &Repo, tracker: &Tracker) -> Result<Vec<PathChange>> {
    let mut changes = tracker.changes()?;
    let new = changes.iter().filter(|change| change.old.is_none());
    let ignored = repo.ignored(new.map(|change| change.path.to_string()).collect())?;
    changes.retain(|change| !ignored.contains(&change.path.to_string()));
    Ok(changes)
}
