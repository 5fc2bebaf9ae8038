//! A snapshot: the ids of everything that a lesson governs, as one blob.

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use bstr::{BStr, BString, ByteSlice};

use crate::error::Result;
use crate::git::{Files, ListedPath, Mode, Oid, Repo, Source, quote_path, unquote_path};
use crate::lesson::{Lesson, Pattern, Patterns};
use crate::syntax::{Gone, Lookup, Symbols};

/// Some two million files.
pub(super) const MAX_STORED_BYTES: usize = 256 << 20;
const HEADER: &str = "lessons-snapshot 1\n";

#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// By path, and so in the order in which they are written.
    rows: BTreeMap<BString, Row>,
    /// Not stored: a snapshot with any of these is never proven.
    gone: Vec<Gone>,
    /// Not stored: why a file with an anchor is governed whole.
    unsupported: Option<String>,
    /// Not stored: the paths that are here because a link leads to them.
    linked: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Row {
    /// A file's mode, or `symbol`.
    kind: String,
    id: String,
}

/// Takes the snapshots of many lessons, listing each part of a tree once.
pub struct Snapshots<'r> {
    repo: &'r Repo,
    source: Source,
    first: Rc<Listing<'r>>,
    /// By the roots that were asked for.
    later: RefCell<HashMap<Vec<String>, Rc<Listing<'r>>>>,
    symbols: Symbols<'r>,
}

struct Listing<'r> {
    roots: HashSet<String>,
    files: Files<'r>,
}

impl<'r> Snapshots<'r> {
    /// Lists whatever any of `lessons` could govern. Anything else is listed when it is asked for.
    pub fn new<'l>(
        repo: &'r Repo,
        source: Source,
        lessons: impl IntoIterator<Item = &'l Lesson>,
    ) -> Result<Self> {
        let roots: Vec<&str> =
            lessons.into_iter().flat_map(|lesson| lesson.files.roots()).collect();
        let first = Listing::of(repo, source, &roots)?;
        Ok(Self { repo, source, first, later: RefCell::default(), symbols: Symbols::new(repo) })
    }

    /// What was listed for the lessons given to [`Self::new`].
    pub fn files(&self) -> &Files<'r> {
        &self.first.files
    }

    /// The id of the file at `path`, and its content unless that is over `limit` bytes.
    pub fn file(&self, path: &str, limit: usize) -> Result<Option<(Oid, Option<Vec<u8>>)>> {
        let files = &self.listing(&[path])?.files;
        let found = files.entry(path.into())?;
        let Some((mode, id)) = found else { return Ok(None) };
        let content = mode.is_file().then(|| files.read_within(path.into(), id, limit));
        Ok(Some((id, content.transpose()?.flatten())))
    }

    /// A symbolic link stands for its own text, and for what it leads to in the repository.
    pub fn take(&self, patterns: &Patterns) -> Result<Snapshot> {
        let mut snapshot = Snapshot::default();
        let lookups = self.add(patterns, &mut snapshot)?;
        snapshot.gone = Gone::among(patterns, &lookups);
        let mut followed = 0;
        while let Some(target) = snapshot.linked.get(followed) {
            self.add(&Patterns::from_iter([Pattern::of_file(target)?]), &mut snapshot)?;
            followed += 1;
        }
        Ok(snapshot)
    }

    fn add<'p>(
        &self,
        patterns: &'p Patterns,
        snapshot: &mut Snapshot,
    ) -> Result<Vec<(&'p Pattern, Lookup)>> {
        let listing = self.listing(&patterns.roots().collect::<Vec<_>>())?;
        let files = &listing.files;
        let mut lookups = Vec::new();
        for candidate in listing.governed(patterns) {
            let Some((mode, id)) = files.identify(candidate)? else { continue };
            let (path, mut is_whole) = (&candidate.path, false);
            if mode == Mode::Symlink {
                let target = link_target(path, &files.read(path.as_bstr(), id)?);
                snapshot.linked.extend(target.filter(|it| !snapshot.linked.contains(it)));
            }
            for pattern in patterns.covering(path, candidate.is_submodule) {
                let Some(symbol) = pattern.symbol() else {
                    is_whole = true;
                    continue;
                };
                let lookup = self.symbols.look_up(files, path.as_bstr(), (mode, id), symbol)?;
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
        Ok(lookups)
    }

    /// Whether each whole file of `snapshot` is here, as it is there. Only those are listed.
    pub fn has_files_of(&self, snapshot: &Snapshot) -> Result<bool> {
        let whole = snapshot.places().filter_map(|it| it.to_str().ok().zip(snapshot.blob_at(it)));
        let (paths, ids): (Vec<&str>, Vec<Oid>) = whole.unzip();
        let files = &self.listing(&paths)?.files;
        for (path, id) in paths.into_iter().zip(ids) {
            if files.entry(path.into())?.is_none_or(|(_, found)| found != id) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The paths that `patterns` take in, each once, of those that [`Self::new`] listed.
    pub fn governed<'a>(&'a self, patterns: &'a Patterns) -> impl Iterator<Item = &'a ListedPath> {
        self.first.governed(patterns)
    }

    fn listing(&self, roots: &[&str]) -> Result<Rc<Listing<'r>>> {
        if roots.iter().all(|root| self.first.has(root)) {
            return Ok(self.first.clone());
        }
        Ok(match self.later.borrow_mut().entry(roots.iter().map(ToString::to_string).collect()) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new.insert(Listing::of(self.repo, self.source, roots)?).clone(),
        })
    }
}

impl<'r> Listing<'r> {
    fn of(repo: &'r Repo, source: Source, roots: &[&str]) -> Result<Rc<Self>> {
        let files = repo.files(source, roots)?;
        Ok(Rc::new(Self { roots: roots.iter().map(ToString::to_string).collect(), files }))
    }

    fn has(&self, path: &str) -> bool {
        let folders = path.match_indices('/').map(|(at, _)| &path[..at]);
        [path, ""].into_iter().chain(folders).any(|root| self.roots.contains(root))
    }

    fn governed<'a>(&'a self, patterns: &'a Patterns) -> impl Iterator<Item = &'a ListedPath> {
        let roots: BTreeSet<&str> = patterns.roots().collect();
        let mut seen = BTreeSet::new();
        roots.into_iter().flat_map(|root| self.files.under(root)).filter(move |candidate| {
            patterns.covers(&candidate.path, candidate.is_submodule) && seen.insert(&candidate.path)
        })
    }
}

/// Where a link leads, from the root; `None` if that is not below the root.
fn link_target(link: &[u8], text: &[u8]) -> Option<String> {
    let (link, text) = (link.to_str().ok()?, text.to_str().ok()?);
    let mut parts: Vec<&str> = link.split('/').collect();
    parts.pop();
    for part in text.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    (!text.starts_with('/') && !parts.is_empty()).then(|| parts.join("/"))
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

    /// The anchors that govern nothing, as the lesson has them.
    pub fn gone_anchors(&self) -> impl Iterator<Item = &str> {
        self.gone.iter().map(|gone| gone.anchor.as_str())
    }

    /// Why no check can vouch for this snapshot of `patterns`, if none can.
    pub fn lack(&self, patterns: &Patterns) -> Option<String> {
        let is_void = self.is_empty() && !patterns.is_empty();
        self.gone().or_else(|| is_void.then(|| format!("nothing matches {patterns}")))
    }

    /// The files and folders that governed links lead to.
    pub fn linked(&self) -> &[String] {
        &self.linked
    }

    /// Each row's path, or `path#Symbol`.
    pub fn places(&self) -> impl Iterator<Item = &BStr> {
        self.rows.keys().map(|place| place.as_bstr())
    }

    /// Each row's place, and the id of what is there.
    pub(super) fn contents(&self) -> impl Iterator<Item = (&BStr, &str)> {
        self.rows.iter().map(|(place, row)| (place.as_bstr(), row.id.as_str()))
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
