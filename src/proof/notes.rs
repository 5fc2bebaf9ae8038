//! The commits of the notes ref: adding lines, merging two clones' and compacting them.
//!
//! The newest commit has every line. History matters for one thing: git keeps and sends the blob
//! that a note is on only if some commit links it. So each commit links the blobs of its new
//! lines, and history is left behind only for a commit that links all that it did.

use std::collections::{BTreeSet, HashMap, HashSet};

use bstr::{BString, ByteSlice};

use super::asked;
use super::snapshot::MAX_STORED_BYTES;
use crate::error::{Code, Result};
use crate::git::{Mode, Oid, Repo, WriteLock};
use crate::ledger::{fetched_proofs, local_proofs, move_local_proofs};

/// Each commit rewrites this folder, so it starts afresh when it has [`MOST_LINKS`].
const LINKS: &str = "snapshots";
const MOST_LINKS: usize = 100;
/// A push sends a blob as its difference from the one that was at the same path, so large ones
/// also have a link that stays. The name sorts before [`LINKS`], as git goes by the first path.
const LASTING_LINKS: &str = "bases";
const LARGE_BYTES: u64 = 4096;
const MAX_LINKS_READ: usize = 1_000_000;
/// How the blobs start that our notes are on.
const OUR_BLOBS: &[u8] = b"lessons-";

type TreeEdit = (BString, Option<(Mode, Oid)>);

/// This clone's proofs, and the remote's as they were last fetched.
pub(super) fn tips(repo: &Repo) -> Result<impl Iterator<Item = Oid>> {
    Ok(local_proofs(repo)?.into_iter().chain(fetched_proofs(repo)?))
}

/// The lines of the note on `object`, here and on the remote.
pub fn note_on(repo: &Repo, object: Oid) -> Result<Vec<u8>> {
    let notes = tips(repo)?.map(|tip| repo.note_in(repo.tree_of(tip)?, object));
    Ok(union_of_lines(notes.collect::<Result<Vec<_>>>()?.iter().map(Vec::as_slice)))
}

/// Adds `lines` to the notes on their blobs, and links those blobs by name, in one commit.
pub fn append_notes(
    repo: &Repo,
    lock: &WriteLock,
    lines: &HashMap<Oid, Vec<u8>>,
    links: &[(&str, Oid)],
    message: &str,
) -> Result<()> {
    asked::before_first_run(repo)?;
    let parent = match (local_proofs(repo)?, fetched_proofs(repo)?) {
        (Some(local), Some(remote)) => Some(match shared_commit(repo, local, remote)? {
            Some(shared) if shared != local => local,
            shared => merge(repo, local, remote, shared)?,
        }),
        (local, remote) => local.or(remote),
    };
    let tree = with_lines(repo, repo.tree_or_empty(parent)?, lines)?;
    let tree = repo.edit_tree(tree, linking(repo, tree, links)?)?;
    let commit = repo.write_commit(tree, parent.as_slice(), message)?;
    move_local_proofs(repo, lock, commit, message)
}

/// A commit that has the lines of both, and that follows `remote`.
pub fn merge_notes(repo: &Repo, local: Oid, remote: Oid) -> Result<Oid> {
    merge(repo, local, remote, shared_commit(repo, local, remote)?)
}

/// A commit with just the tree of `tip`, and one parent in place of all its history.
pub fn compact_notes(repo: &Repo, tip: Oid) -> Result<Oid> {
    let tree = repo.tree_of(tip)?;
    let objects = repo.notes_only_in(tree, repo.empty_tree())?.into_iter().map(|(on, _)| on);
    repo.write_commit(tree, &[keep(repo, tip, objects.collect())?], "Compact the proofs")
}

fn shared_commit(repo: &Repo, local: Oid, remote: Oid) -> Result<Option<Oid>> {
    match repo.merge_base(local, remote) {
        // To take two histories for unrelated loses no line.
        Err(error) if error.code == Code::Incomplete => Ok(None),
        found => found,
    }
}

fn merge(repo: &Repo, local: Oid, remote: Oid, shared: Option<Oid>) -> Result<Oid> {
    if shared == Some(local) {
        return Ok(remote);
    }
    if shared == Some(remote) {
        return Ok(local);
    }
    let (ours, theirs) = (repo.tree_of(local)?, repo.tree_of(remote)?);
    let mut lines: HashMap<Oid, Vec<u8>> = HashMap::new();
    for (object, note) in repo.notes_only_in(ours, theirs)? {
        lines.entry(object).or_default().extend(repo.blob(note)?.into_iter().chain([b'\n']));
    }
    let tree = with_lines(repo, theirs, &lines)?;
    let own = match shared {
        Some(_) => local,
        // The remote's were compacted, and our history would bring back all that it was rid of.
        None if tree == theirs => return Ok(remote),
        None => keep(repo, local, lines.into_keys().collect())?,
    };
    // Where both have a link, ours stays reachable through its parent.
    let links_in = |tree| repo.list_tree_within(tree, &[LINKS, LASTING_LINKS], MAX_LINKS_READ);
    let taken: HashSet<BString> = links_in(tree)?.into_iter().map(|link| link.path).collect();
    let links = links_in(ours)?.into_iter().filter(|link| !taken.contains(&link.path));
    let tree = repo.edit_tree(tree, links.map(|link| (link.path, Some((link.mode, link.id)))))?;
    repo.write_commit(tree, &[own, remote], "Merge the remote's proofs")
}

/// A commit to stand for the history of `tip`, which links those of `objects` that are ours. Anyone
/// can put a note on the id of a file that was never committed, and a link would publish that file.
fn keep(repo: &Repo, tip: Oid, objects: BTreeSet<Oid>) -> Result<Oid> {
    let (repo, mut links) = (repo.for_many_reads()?, Vec::new());
    for (done, &object) in objects.iter().enumerate() {
        if done % 1024 == 0 {
            repo.report_progress(&format!("Keeping snapshots: {done} of {}", objects.len()));
        }
        if repo.is_blob(object)?
            && repo
                .blob_within(object, MAX_STORED_BYTES)?
                .is_some_and(|blob| blob.starts_with(OUR_BLOBS))
        {
            // Git looks for deltas among the paths whose last 16 characters are the same.
            let path = format!("{}/{object}.lessons-snapshot", object.to_hex_with_len(2));
            links.push((path, Some((Mode::File, object))));
        }
    }
    let tree = repo.edit_tree(repo.empty_tree(), links)?;
    repo.write_commit(tree, &[], &format!("Keep the snapshots of {tip}"))
}

fn with_lines(repo: &Repo, tree: Oid, lines: &HashMap<Oid, Vec<u8>>) -> Result<Oid> {
    let objects: Vec<Oid> = lines.keys().copied().collect();
    repo.edit_notes(tree, &objects, |object, note| union_of_lines([note, &lines[&object]]))
}

/// The edits that give `tree` these links.
fn linking(repo: &Repo, tree: Oid, links: &[(&str, Oid)]) -> Result<Vec<TreeEdit>> {
    let mut edits: Vec<TreeEdit> = Vec::new();
    let old = repo.list_tree_within(tree, &[LINKS], MAX_LINKS_READ)?;
    if old.len() >= MOST_LINKS {
        // A name that starts with a dot is no lesson's.
        let of_lessons = old.into_iter().filter(|link| !link.path.contains_str("/."));
        edits.extend(of_lessons.map(|link| (link.path, None)));
    }
    for &(name, blob) in links {
        let link = Some((Mode::File, blob));
        edits.push((format!("{LINKS}/{name}").into(), link));
        if repo.blob_size(blob)? > LARGE_BYTES {
            let hash = repo.hash_blob(name.as_bytes())?.to_string();
            let path = format!("{LASTING_LINKS}/{}/{}/{name}", &hash[..1], &hash[1..2]);
            edits.push((path.into(), link));
        }
    }
    Ok(edits)
}

/// Every line of the notes once, in the order first met. This is how notes merge.
fn union_of_lines<'a>(notes: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut seen = HashSet::new();
    let lines = notes
        .into_iter()
        .flat_map(|note| note.split_str("\n"))
        .filter(|line| !line.is_empty() && seen.insert(*line));
    lines.flat_map(|line| [line, b"\n"]).flatten().copied().collect()
}
