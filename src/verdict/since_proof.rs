//! What has changed in governed code since it was proven.

use bstr::{BStr, ByteSlice};

use super::state::Assessment;
use super::subject::Subject;
use crate::error::Result;
use crate::git::{Repo, Source};
use crate::lesson::{Pattern, split_symbol};
use crate::proof::{Snapshot, Snapshots};
use crate::syntax::governed_lines;
use crate::text::unified_diff;

const VERSIONS_SEARCHED: usize = 50;

/// What has changed in a lesson's files since its nearest proof, as a unified diff.
pub fn diff_since_proof(
    repo: &Repo,
    subject: &Subject,
    found: &Assessment,
) -> Result<Option<String>> {
    let Some(proof) = found.nearest.and_then(|id| Snapshot::load(repo, id)) else {
        return Ok(None);
    };
    let (now, code) = (&found.snapshot, Snapshots::new(repo, subject.source, [])?);
    let mut diff = String::new();
    for path in proof.differences(now) {
        let (old, new) = (proof.blob_at(path), now.blob_at(path));
        if old.is_some() != proof.has(path) || new.is_some() != now.has(path) {
            let of_symbol = symbol_diff(repo, subject, &code, &proof, path)?;
            diff.push_str(&of_symbol.unwrap_or_else(|| format!("{path} changed\n")));
        } else if old == new {
            diff.push_str(&format!("{path} changed its mode\n"));
        } else if old.is_some_and(|old| !repo.has_object(old)) {
            diff.push_str(&format!(
                "{path} changed; the version that passed was never committed here\n"
            ));
        } else {
            let old = old.map(|id| repo.blob(id)).transpose()?;
            let new = code.file(&path.to_string(), usize::MAX)?.and_then(|(_, text)| text);
            diff.push_str(&unified_diff(&path.to_string(), old.as_deref(), new.as_deref()));
        }
    }
    Ok(Some(diff))
}

/// A proof holds only a symbol's hash, so its text is looked for in the file's last versions.
fn symbol_diff(
    repo: &Repo,
    subject: &Subject,
    now: &Snapshots<'_>,
    proof: &Snapshot,
    place: &BStr,
) -> Result<Option<String>> {
    let anchor = place.to_string();
    let (path, Some(symbol)) = split_symbol(&anchor) else { return Ok(None) };
    let text_in = |code: &Snapshots<'_>| -> Result<Option<Vec<u8>>> {
        let Some((_, Some(source))) = code.file(path, usize::MAX)? else { return Ok(None) };
        let lines: Vec<&[u8]> = source.lines_with_terminator().collect();
        let ranges = governed_lines(path, &source, symbol)?.unwrap_or_default().into_iter();
        Ok(Some(
            ranges
                .filter_map(|range| lines.get(range))
                .flatten()
                .copied()
                .collect::<Vec<_>>()
                .concat(),
        ))
    };
    let patterns = [Pattern::of_place(path, Some(symbol))?].into_iter().collect();
    let mut commit = subject.head;
    for _ in 0..VERSIONS_SEARCHED {
        let Some(at) = commit else { break };
        let then = Snapshots::new(repo, Source::Tree(repo.tree_of(at)?), [])?;
        if !then.take(&patterns)?.differences(proof).contains(&place) {
            return Ok(Some(unified_diff(
                &anchor,
                text_in(&then)?.as_deref(),
                text_in(now)?.as_deref(),
            )));
        }
        commit = repo.before_last_change(at, path, None)?;
    }
    Ok(None)
}
