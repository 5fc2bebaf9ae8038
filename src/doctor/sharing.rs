//! Whether both refs are fetched from the remote, and published to it.

use super::{Diagnosis, Topic};
use crate::error::Result;
use crate::git::{Oid, Repo};
use crate::ledger::{Ledger, LedgerNames};
use crate::setup::init::fetches_proofs;
use crate::text::{count, shell_word};

const SYNC: &str = "run `git lessons sync`.";

pub(super) fn check(ledger: &Ledger, offline: bool) -> Result<Vec<Diagnosis>> {
    let (repo, topic) = (ledger.repo(), Topic::Sharing);
    let names = LedgerNames::of(repo);
    let remote = &names.remote;
    if !repo.has_remote(remote) {
        let fix =
            "add it with `git remote add`, or name another with `git config lessons.remote NAME`.";
        return Ok(vec![topic.warning(
            format!("there is no remote {remote}, so the lessons stay in this clone"),
            fix,
        )]);
    }
    let mut found = refspecs(repo, &names);
    let mut advertised = None;
    if !offline {
        match repo.remote_refs(remote, &[&names.local(), LedgerNames::NOTES]) {
            Ok(refs) => advertised = Some(refs),
            Err(error) => {
                found.push(topic.warning(error.message, "check the connection, or pass --offline."))
            }
        }
    }
    let drafts = Vec::from_iter(ledger.drafts()?);
    for (what, name, tracking) in [
        ("lessons", names.local(), names.tracking()),
        ("proofs", LedgerNames::NOTES.into(), names.tracking_notes()),
    ] {
        let (local, fetched) = (repo.resolve(&name)?, repo.resolve(&tracking)?);
        let theirs = advertised.as_ref().map_or(fetched, |refs| refs.get(&name).copied());
        let is_behind = theirs != fetched && !holds(repo, local, theirs)?;
        if is_behind {
            found.push(
                topic.warning(format!("{remote} has {what} that this clone has not fetched"), SYNC),
            );
        }
        let published = if is_behind { fetched } else { theirs };
        if theirs.is_none() && fetched.is_some() {
            found.push(topic.problem(format!("the {what} on {remote} were deleted"), SYNC));
        } else if !holds(repo, published, local)? && (what == "proofs" || drafts.is_empty()) {
            found.push(topic.warning(format!("this clone has {what} that {remote} lacks"), SYNC));
        }
    }
    if !drafts.is_empty() {
        let message = format!("{} not yet through review", count(drafts.len(), "draft"));
        found.push(
            topic
                .warning(message, "run `git lessons propose`, and have the request merged.")
                .of(drafts),
        );
    }
    if found.is_empty() {
        let when = if offline { ", as of the last fetch" } else { "" };
        found.push(topic.ok(format!("lessons and proofs are the same here and on {remote}{when}")));
    }
    Ok(found)
}

fn refspecs(repo: &Repo, names: &LedgerNames) -> Vec<Diagnosis> {
    let mut found = Vec::new();
    if !fetches_proofs(repo, names) {
        found.push(
            Topic::Sharing.problem("`git fetch` does not bring proofs", "run `git lessons init`."),
        );
    }
    let brings_ledger = |refspec: &String| {
        let source = refspec.trim_start_matches('+').split(':').next().unwrap_or_default();
        source
            .strip_suffix('*')
            .map_or(source == names.local(), |prefix| names.local().starts_with(prefix))
    };
    if !repo.config_all(&format!("remote.{}.fetch", names.remote)).iter().any(brings_ledger) {
        let [remote, branch] = [&names.remote, &names.branch].map(|name| shell_word(name));
        let fix =
            format!("once it is published, run `git remote set-branches --add {remote} {branch}`.");
        found.push(Topic::Sharing.warning("`git fetch` does not bring the ledger's branch", fix));
    }
    found
}

/// Whether `tip` has all of `other`.
fn holds(repo: &Repo, tip: Option<Oid>, other: Option<Oid>) -> Result<bool> {
    match (tip, other) {
        (_, None) => Ok(true),
        (Some(tip), Some(other)) if repo.has_object(other) => repo.is_ancestor(other, tip),
        (_, Some(_)) => Ok(false),
    }
}
