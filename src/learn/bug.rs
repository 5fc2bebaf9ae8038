//! The `bug` of an accepted candidate: those hunks of its fix whose both sides are committed.

use std::collections::HashSet;

use super::candidate::Candidate;
use super::changes::tree_named;
use crate::error::Result;
use crate::git::{Oid, Repo};
use crate::guard::bug::{FileVersions, hunks_of_files};
use crate::lesson::BugHunk;
use crate::text::decode;
use crate::warning::Warning;

/// The hunks, and why there are none though the candidate knows how the code changed.
pub(super) fn hunks(repo: &Repo, candidate: &Candidate) -> Result<(Vec<BugHunk>, Option<Warning>)> {
    let none = |why| Ok((Vec::new(), Some(Warning::NoBugLearned(why))));
    let Some(code) = &candidate.code else { return Ok((Vec::new(), None)) };
    let trees = [Some(&code.failing.committed), Some(&code.failing.tree), code.tree.as_ref()];
    let [Some(committed), Some(failing), Some(passing)] = trees.map(|id| tree_named(repo, id?))
    else {
        return none("git has pruned the code of its episode");
    };
    let read = |tree: Oid, path: &str| {
        repo.file_in(tree, path)?.map_or(Ok(Vec::new()), |id| repo.blob(id))
    };
    let versions = |(path, _): &(String, String)| {
        Ok(FileVersions {
            path: path.clone(),
            before: read(failing, path)?,
            after: read(passing, path)?,
        })
    };
    let hunks = hunks_of_files(&code.diffs.iter().map(versions).collect::<Result<Vec<_>>>()?)?.kept;
    if hunks.is_empty() {
        return none("no part of its fix tells the faulty code from code that is right");
    }
    let (mut kept, mut why) = (Vec::new(), "the faulty code was never committed");
    for hunk in hunks {
        if !has_lines(&read(committed, &hunk.path)?, &hunk.was) {
            continue;
        }
        if has_lines(&read(repo.head_tree()?, &hunk.path)?, &hunk.now) {
            kept.push(hunk);
        } else {
            why = "its fix is not committed here";
        }
    }
    if kept.is_empty() { none(why) } else { Ok((kept, None)) }
}

/// A side of a hunk has lost its indent, and may have an ellipsis for some lines.
fn has_lines(file: &[u8], side: &str) -> bool {
    let file = decode(file);
    let lines: HashSet<&str> = file.lines().map(str::trim).chain(["", "…"]).collect();
    side.lines().all(|line| lines.contains(line.trim()))
}
