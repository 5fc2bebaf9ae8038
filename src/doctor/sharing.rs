//! Whether both refs are fetched from the remote, and published to it.

use super::{Diagnosis, Topic};
use crate::error::Result;
use crate::git::{Oid, Refspec, Repo};
use crate::ledger::{Ledger, LedgerNames, local_proofs};
use crate::setup::remote::{fetches_lessons, fetches_proofs};
use crate::sync;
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
    found.extend(overwrites(repo, &names));
    found.extend(upstream(repo, offline)?);
    let mut advertised = None;
    if !offline {
        match repo.remote_refs(remote, &[&names.local(), LedgerNames::NOTES]) {
            Ok(refs) => advertised = Some(refs),
            Err(error) => {
                found.push(topic.warning(error.message, "check the connection, or pass --offline."))
            }
        }
    }
    if advertised.is_some() && repo.remote_head(remote)?.is_some_and(|it| names.holds_lessons(&it))
    {
        let message =
            format!("the ledger is the default branch of {remote}, so a clone checks out no code");
        found.push(topic.warning(message, "choose the code's branch in the forge's settings."));
    }
    let drafts = Vec::from_iter(ledger.drafts()?);
    for (what, name, local, tracking) in [
        ("lessons", names.local(), repo.resolve(&names.local())?, names.tracking()),
        ("proofs", LedgerNames::NOTES.into(), local_proofs(repo)?, names.tracking_notes()),
    ] {
        let fetched = repo.resolve(&tracking)?;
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
    if sync::has_long_history(repo)? {
        let message = "the proofs have a long history, which makes a new clone slow";
        found.push(topic.warning(message, "run `git lessons sync --compact`; it keeps every run."));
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
    if !fetches_lessons(repo, names) {
        let [remote, branch] = [&names.remote, &names.branch].map(|name| shell_word(name));
        let fix =
            format!("once it is published, run `git remote set-branches --add {remote} {branch}`.");
        found.push(Topic::Sharing.warning("`git fetch` does not bring the ledger's branch", fix));
    }
    found
}

/// The refspecs by which a plain fetch or push loses what one side has and the other lacks.
fn overwrites(repo: &Repo, names: &LedgerNames) -> Vec<Diagnosis> {
    let (remote, mut found) = (&names.remote, Vec::new());
    let (ledger, tracking_notes) = (names.local(), names.tracking_notes());
    let fetched = repo.fetch_refspecs(remote);
    if let Some(refspec) = fetched.iter().find(|it| it.is_forced() && it.writes(&ledger)) {
        found.push(Topic::Sharing.warning(
            format!(
                "the refspec {refspec} lets `git fetch` overwrite lessons that are not published"
            ),
            "run `git lessons sync` before you fetch, or fetch branches into refs/remotes/.",
        ));
    }
    let pushed = repo.push_refspecs(remote);
    let sends = |refspec: &Refspec, name: &str| {
        refspec.reads(name) && !pushed.iter().any(|it| it.excludes(name))
    };
    let forces =
        |it: &&Refspec| it.is_forced() && (sends(it, &ledger) || sends(it, LedgerNames::NOTES));
    let harm = match pushed.iter().find(forces) {
        Some(refspec) => {
            Some((refspec, "overwrite the team's lessons or proofs with this clone's"))
        }
        // Git then has two refs of the remote to fetch into one.
        None => pushed.iter().find(|it| sends(it, &tracking_notes)).zip(Some(
            "publish this clone's copy of the remote's proofs, which can break `git fetch`",
        )),
    };
    found.extend(harm.map(|(refspec, harm)| Topic::Sharing.warning(
        format!("the refspec {refspec} lets `git push` {harm}"),
        format!("unset remote.{remote}.mirror, or have remote.{remote}.push name only the refs that you mean."),
    )));
    found
}

/// A fork's ledger stands still while the team's moves on.
fn upstream(repo: &Repo, offline: bool) -> Result<Option<Diagnosis>> {
    let Some(names) = sync::unchosen_upstream(repo) else { return Ok(None) };
    let is_advertised =
        || repo.remote_refs(&names.remote, &[&names.local()]).is_ok_and(|refs| !refs.is_empty());
    let has_ledger = repo.resolve(&names.tracking())?.is_some() || (!offline && is_advertised());
    Ok(has_ledger.then(|| {
        Topic::Sharing.warning(
            format!(
                "upstream has a ledger too, but this clone follows {}'s",
                LedgerNames::of(repo).remote
            ),
            "choose the team's with `git config lessons.remote NAME`, then run `git lessons init`.",
        )
    }))
}

/// Whether `tip` has all of `other`.
fn holds(repo: &Repo, tip: Option<Oid>, other: Option<Oid>) -> Result<bool> {
    match (tip, other) {
        (_, None) => Ok(true),
        (Some(tip), Some(other)) if repo.has_object(other) => repo.is_ancestor(other, tip),
        (_, Some(_)) => Ok(false),
    }
}
