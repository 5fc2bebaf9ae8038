//! A snapshot: the ids of everything that a lesson governs, as one blob.

use std::collections::{BTreeMap, BTreeSet};

use bstr::{BStr, BString, ByteSlice};

use crate::error::Result;
use crate::git::{Files, ListedPath, Oid, Repo, Source, quote_path, unquote_path};
use crate::lesson::{Lesson, Patterns};
use crate::syntax::{Gone, Lookup, Symbols};

/// Some two million files.
const MAX_STORED_BYTES: usize = 256 << 20;
const HEADER: &str = "lessons-snapshot 1\n";

#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// By path, and so in the order in which they are written.
    rows: BTreeMap<BString, Row>,
    /// Not stored: a snapshot with any of these is never proven.
    gone: Vec<Gone>,
    /// Not stored: why a file with an anchor is governed whole.
    unsupported: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Row {
    /// A file's mode, or `symbol`.
    kind: String,
    id: String,
}

/// Takes the snapshots of many lessons from one listing of a tree.
pub struct Snapshots<'r> {
    files: Files<'r>,
    symbols: Symbols<'r>,
}

impl<'r> Snapshots<'r> {
    /// Lists whatever any of `lessons` could govern.
    pub fn new<'l>(
        repo: &'r Repo,
        source: Source,
        lessons: impl IntoIterator<Item = &'l Lesson>,
    ) -> Result<Self> {
        let roots: Vec<&str> =
            lessons.into_iter().flat_map(|lesson| lesson.files.roots()).collect();
        Ok(Self { files: repo.files(source, &roots)?, symbols: Symbols::new(repo) })
    }

    pub fn files(&self) -> &Files<'r> {
        &self.files
    }

    pub fn take(&self, patterns: &Patterns) -> Result<Snapshot> {
        let mut snapshot = Snapshot::default();
        let mut lookups = Vec::new();
        for candidate in self.governed(patterns) {
            let Some((mode, id)) = self.files.identify(candidate)? else { continue };
            let (path, mut is_whole) = (&candidate.path, false);
            for pattern in patterns.covering(path, candidate.is_submodule) {
                let Some(symbol) = pattern.symbol() else {
                    is_whole = true;
                    continue;
                };
                let lookup =
                    self.symbols.look_up(&self.files, path.as_bstr(), (mode, id), symbol)?;
                match &lookup {
                    Lookup::Found { digest } => {
                        let anchor = [path.as_slice(), b"#", symbol.as_bytes()].concat();
                        snapshot.rows.insert(
                            anchor.into(),
                            Row { kind: "symbol".into(), id: digest.clone() },
                        );
                    }
                    Lookup::Unsupported { why } => {
                        is_whole = true;
                        snapshot.unsupported = Some(format!("{path}: {why}"));
                    }
                    Lookup::Gone { .. } => {}
                }
                lookups.push((pattern, lookup));
            }
            if is_whole {
                snapshot
                    .rows
                    .insert(path.clone(), Row { kind: mode.octal().into(), id: id.to_string() });
            }
        }
        snapshot.gone = Gone::among(patterns, &lookups);
        Ok(snapshot)
    }

    /// The paths that `patterns` take in, each once.
    pub fn governed<'a>(&'a self, patterns: &'a Patterns) -> impl Iterator<Item = &'a ListedPath> {
        let roots: BTreeSet<&str> = patterns.roots().collect();
        let mut seen = BTreeSet::new();
        roots.into_iter().flat_map(|root| self.files.under(root)).filter(move |candidate| {
            patterns.covers(&candidate.path, candidate.is_submodule) && seen.insert(&candidate.path)
        })
    }
}

impl PartialEq for Snapshot {
    fn eq(&self, other: &Self) -> bool {
        self.rows == other.rows
    }
}

impl Snapshot {
    /// The snapshot that a run names; `None` if this clone lacks it, or it is not one.
    pub fn load(repo: &Repo, id: Oid) -> Option<Self> {
        Self::parse(&repo.blob_within(id, MAX_STORED_BYTES).ok()??)
    }

    fn of(rows: BTreeMap<BString, Row>) -> Self {
        Self { rows, ..Self::default() }
    }

    /// What to say of the first symbol that is gone, if any is.
    pub fn gone(&self) -> Option<String> {
        self.gone.first().map(Gone::to_string)
    }

    /// Why a file that has an anchor is governed whole, if one is.
    pub fn unsupported(&self) -> Option<&str> {
        self.unsupported.as_deref()
    }

    /// `None` if the blob is not a snapshot in a format that we know.
    pub fn parse(blob: &[u8]) -> Option<Self> {
        let row = |line: &[u8]| {
            let mut fields = line.splitn_str(3, " ");
            let (kind, id) =
                (fields.next()?.to_str().ok()?.into(), fields.next()?.to_str().ok()?.into());
            Some((unquote_path(fields.next()?)?, Row { kind, id }))
        };
        blob.strip_prefix(HEADER.as_bytes())?.lines().map(row).collect::<Option<_>>().map(Self::of)
    }

    pub fn to_blob(&self) -> Vec<u8> {
        let mut text = String::from(HEADER);
        for (path, row) in &self.rows {
            text.extend([&row.kind, " ", &row.id, " ", &quote_path(path), "\n"]);
        }
        text.into_bytes()
    }

    pub fn id(&self, repo: &Repo) -> Result<Oid> {
        repo.hash_blob(&self.to_blob())
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The paths that were added, removed or changed between the two, sorted.
    pub fn differences<'a>(&'a self, other: &'a Self) -> Vec<&'a BStr> {
        let paths: BTreeSet<&BString> = self.rows.keys().chain(other.rows.keys()).collect();
        paths
            .into_iter()
            .filter(|path| self.rows.get(*path) != other.rows.get(*path))
            .map(|path| path.as_bstr())
            .collect()
    }

    /// As [`Self::differences`], for people to read.
    pub fn changed_names(&self, other: &Self) -> Vec<String> {
        self.differences(other).iter().map(ToString::to_string).collect()
    }

    /// The blob of the file at `path`; `None` if the row is absent, or not a file's.
    pub fn blob_at(&self, path: &BStr) -> Option<Oid> {
        self.rows
            .get(path)
            .filter(|row| row.kind.starts_with("100"))
            .and_then(|row| row.id.parse().ok())
    }

    pub fn has(&self, path: &BStr) -> bool {
        self.rows.contains_key(path)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::fuzz::config())]

        #[test]
        fn any_path_reads_back_from_its_row(paths in prop::collection::vec(prop::collection::vec(1u8.., 1..12), 0..6)) {
            let row = Row { kind: "100644".into(), id: "ab".repeat(20) };
            let snapshot = Snapshot::of(paths.into_iter().map(|path| (path.into(), row.clone())).collect());
            prop_assert!(snapshot.to_blob().is_ascii());
            prop_assert_eq!(Snapshot::parse(&snapshot.to_blob()), Some(snapshot));
        }
    }

    proptest! {
        #![proptest_config(crate::fuzz::config())]

        #[test]
        fn a_mangled_snapshot_is_refused_or_reads_back_the_same(
            text in crate::fuzz::mutated(&["lessons-snapshot 1\n100644 ab \"\\350\\256 \\t\"\nsymbol cd a.py#A.b\n"]),
        ) {
            if let Some(snapshot) = Snapshot::parse(text.as_bytes()) {
                prop_assert_eq!(Snapshot::parse(&snapshot.to_blob()), Some(snapshot));
            }
        }
    }
}
