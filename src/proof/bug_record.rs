//! What the runs on record know of a lesson's bug. The mark "seen to fail" belongs
//! to a check together with the content of its tests.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use sha2::{Digest, Sha256};

use super::run::Teeth;
use super::runner::{inline_test_lines, may_have_inline_tests};
use super::{Run, Snapshot, Snapshots};
use crate::error::Result;
use crate::git::{Oid, Repo, Source};
use crate::lesson::{Check, Lesson, split_symbol};
use crate::path_kind::is_test;
use crate::syntax;

pub(super) struct BugRecord<'a> {
    repo: &'a Repo,
    claim: String,
    runs: &'a [(Oid, Run)],
    /// The run that named the bug, and its snapshot.
    pub first: &'a (Oid, Run),
}

/// The commit with whose bug the check of `lesson` was seen to fail, with the tests that it has in
/// `source`. `runs` are the lesson's, newest first.
pub fn seen_to_fail(
    repo: &Repo,
    lesson: &Lesson,
    runs: &[(Oid, Run)],
    source: Source,
) -> Result<Option<Oid>> {
    let Some(record) = BugRecord::of(repo, lesson, runs) else { return Ok(None) };
    let here = Snapshots::new(repo, source, [lesson])?;
    let snapshot = here.take(&lesson.files)?;
    let id = snapshot.id(repo)?;
    // This spares parsing the files whose tests stand among their code.
    if let Some(mark) = record.own().filter(|(on, _)| *on == id).find_map(|(_, run)| mark_of(run)) {
        return Ok(Some(mark));
    }
    Ok(record.with_tests(&record.tests(&snapshot, &here)?).find_map(mark_of))
}

impl<'a> BugRecord<'a> {
    /// `None` if `--fails-at` has never run for `lesson`, whose `runs` these are, newest first.
    pub fn of(repo: &'a Repo, lesson: &Lesson, runs: &'a [(Oid, Run)]) -> Option<Self> {
        let claim = lesson.check.as_ref().map(Check::claim)?;
        let names_bug = |(_, run): &&(Oid, Run)| {
            let Teeth { fails_at, tests, fix, .. } = &run.teeth;
            (fix.is_some() || (fails_at.is_some() && tests.is_none()))
                && (run.passed() || run.claim == claim)
        };
        let bugs = runs.iter().filter(names_bug);
        let first = bugs.min_by_key(|(_, run)| (run.claim != claim, !run.passed()))?;
        Some(Self { repo, claim, runs, first })
    }

    /// Whether the bug was named for the check as it is now.
    pub fn is_for_this_check(&self) -> bool {
        self.first.1.claim == self.claim
    }

    pub fn tests(&self, snapshot: &Snapshot, here: &Snapshots<'_>) -> Result<String> {
        let scripts = self.first.1.teeth.fix.as_ref().map_or(&[][..], |fix| &fix.scripts);
        digest_of_tests(snapshot, scripts, Some(here))
    }

    /// The runs of the check on these tests, whatever the code.
    pub fn with_tests(&self, tests: &str) -> impl Iterator<Item = &Run> {
        let has_them = move |(snapshot, run): &&(Oid, Run)| match &run.teeth.tests {
            Some(its) => its == tests,
            None if run.teeth.fails_at.is_none() => false,
            None => Snapshot::load(self.repo, *snapshot)
                .is_some_and(|it| digest_of_tests(&it, &[], None).is_ok_and(|its| its == tests)),
        };
        self.own().filter(has_them).map(|(_, run)| run)
    }

    fn own(&self) -> impl Iterator<Item = &(Oid, Run)> {
        self.runs.iter().filter(|(_, run)| run.claim == self.claim)
    }
}

pub(super) fn mark_of(run: &Run) -> Option<Oid> {
    run.teeth.fails_at.as_ref().filter(|_| run.passed())?.parse().ok()
}

/// Tests that stand among the code count only if their files can be read, from `here`.
pub(super) fn digest_of_tests(
    snapshot: &Snapshot,
    scripts: &[String],
    here: Option<&Snapshots<'_>>,
) -> Result<String> {
    let mut contents: Vec<Vec<u8>> = Vec::new();
    let mut mixed: BTreeMap<&str, Vec<Option<&str>>> = BTreeMap::new();
    let places: Vec<_> =
        snapshot.contents().map(|(place, id)| (place.to_str_lossy(), id)).collect();
    for (place, id) in &places {
        let (path, symbol) = split_symbol(place);
        if is_test(path) || scripts.iter().any(|script| script == path) {
            contents.push(id.as_bytes().to_vec());
        } else if may_have_inline_tests(path) {
            mixed.entry(path).or_default().push(symbol);
        }
    }
    for (path, symbols) in mixed {
        if let Some(here) = here
            && let Some((_, Some(source))) = here.file(path, usize::MAX)?
        {
            contents.push(governed_inline_tests(path, &source, &symbols)?);
        }
    }
    // A test that only moves keeps its mark.
    contents.retain(|content| !content.is_empty());
    contents.sort_unstable();
    Ok(hex::encode(&Sha256::digest(contents.join(&0))[..16]))
}

/// The lines of tests that `symbols` take in; `None` stands for the whole file.
fn governed_inline_tests(path: &str, source: &[u8], symbols: &[Option<&str>]) -> Result<Vec<u8>> {
    let is_test = inline_test_lines(path, source)?;
    if !is_test.contains(&true) {
        return Ok(Vec::new());
    }
    let mut is_governed = vec![symbols.contains(&None); is_test.len()];
    for symbol in symbols.iter().flatten() {
        let governed = syntax::governed_lines(path, source, symbol)?.unwrap_or_default();
        governed.into_iter().for_each(|lines| is_governed[lines].fill(true));
    }
    let lines = source.lines_with_terminator().enumerate();
    Ok(lines
        .filter(|(at, _)| is_test[*at] && is_governed[*at])
        .flat_map(|(_, line)| line)
        .copied()
        .collect())
}
