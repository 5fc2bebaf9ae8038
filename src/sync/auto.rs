//! What a push of code shares on its way.

use std::str::FromStr;

use super::{Synced, fetch, lessons, proofs, remote, screen};
use crate::error::{Code, Error, Result};
use crate::git::{Oid, Repo};
use crate::ledger::{LedgerNames, SETTINGS_FILE, Tips};
use crate::verdict::RefUpdate;
use crate::warning::Warning;

/// `lessons.autoSync`
#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(ascii_case_insensitive)]
enum AutoSync {
    #[strum(serialize = "all", serialize = "true")]
    All,
    Proofs,
    #[strum(serialize = "off", serialize = "false")]
    Off,
}

/// Which of the two refs to publish.
#[derive(Clone, Copy)]
pub struct PublishedRefs {
    pub lessons: bool,
    pub proofs: bool,
}

impl PublishedRefs {
    /// What may go along with a push to `remote`, a name or a URL, that updates the refs `carried`.
    pub fn along_with(repo: &Repo, remote: &str, carried: &[&str]) -> Result<Self> {
        let names = LedgerNames::of(repo);
        let is_ours = repo
            .remote_url(&names.remote)
            .is_some_and(|url| url == remote || names.remote == remote);
        let setting = if is_ours { AutoSync::of(repo)? } else { AutoSync::Off };
        Ok(Self {
            lessons: setting == AutoSync::All && !carried.contains(&names.local().as_str()),
            proofs: setting != AutoSync::Off && !carried.contains(&LedgerNames::NOTES),
        })
    }
}

impl AutoSync {
    fn of(repo: &Repo) -> Result<Self> {
        let Some(value) = repo.config("lessons.autoSync") else { return Ok(Self::All) };
        Self::from_str(&value).map_err(|_| {
            Error::new(
                Code::Usage,
                format!("lessons.autoSync is {value:?}, so nothing is published"),
            )
            .hint("set it to all, proofs or off.")
        })
    }
}

/// Publishes what is unpublished of `parts`. If nothing is, no connection is made. Nothing is
/// published while the remote's ledger is rewritten, nor ahead of a remote's first code.
pub fn publish(repo: &Repo, parts: PublishedRefs) -> Result<Synced> {
    let mut synced = Synced { remote: LedgerNames::of(repo).remote, ..Synced::default() };
    let is_rewritten = || Tips::read(repo)?.is_rewritten(repo);
    if !(parts.lessons || parts.proofs) || is_rewritten()? {
        return Ok(synced);
    }
    if parts.lessons && lessons::are_unpublished(repo)? {
        // Unasked, a remote that was rewound would take its purged commits back without a word.
        synced.warnings.extend(fetch(repo)?.warning());
        if remote::is_empty(repo)? {
            synced.warnings.push(Warning::HeldBack(synced.remote.clone()));
            return Ok(synced);
        }
        let outcome = lessons::exchange(repo, None, &mut synced);
        synced.failures.extend(outcome.err());
    }
    if parts.proofs && !is_rewritten()? && proofs::are_unpublished(repo)? {
        let outcome = proofs::exchange(repo, &mut synced);
        synced.failures.extend(outcome.err());
    }
    Ok(synced)
}

/// Refuses a plain push of lessons, to any ref, if that would publish a hazard.
pub fn check_plain_push(repo: &Repo, names: &LedgerNames, update: &RefUpdate) -> Result<()> {
    let commit = |id: Option<Oid>| id.map_or(Ok(None), |id| repo.peel_to_commit(id));
    let Some(new) = commit(update.new)? else { return Ok(()) };
    let branch = update.remote_ref.strip_prefix("refs/heads/");
    if !(branch.is_some_and(|it| names.holds_lessons(it)) || is_of_ledger(repo, names, new)?) {
        return Ok(());
    }
    let published = commit(update.old)?.or(repo.resolve(&names.tracking())?);
    screen::check_tree(repo, repo.tree_or_empty(published)?, repo.tree_of(new)?)?;
    if screen::history_has_hazard(repo, published, new)? {
        return Err(Error::new(
            Code::Hazard,
            "an earlier commit of the ledger holds a secret or an invisible character",
        )
        .hint("publish with `git lessons sync` or `propose`, which leave that commit behind."));
    }
    Ok(())
}

/// Whether `commit` shares history with the ledger. Code may have a file named as its settings are.
fn is_of_ledger(repo: &Repo, names: &LedgerNames, commit: Oid) -> Result<bool> {
    let tree = repo.tree_of(commit)?;
    // A tree that a partial clone lacks came from the remote.
    if !repo.has_object(tree) || repo.file_in(tree, SETTINGS_FILE)?.is_none() {
        return Ok(false);
    }
    for name in [names.local(), names.tracking()] {
        let Some(tip) = repo.resolve(&name)? else { continue };
        match repo.merge_base(commit, tip) {
            Ok(None) => {}
            // Where a shallow clone cannot tell, it is screened.
            Err(error) if error.code == Code::Incomplete => return Ok(true),
            shared => return shared.map(|_| true),
        }
    }
    Ok(false)
}
