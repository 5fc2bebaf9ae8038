//! Which folders lessons govern, and which change often with none.

use std::collections::{BTreeMap, HashSet};

use bstr::{BStr, ByteSlice};
use serde::Serialize;

use super::past::COMMITS_READ;
use crate::error::Result;
use crate::git::Repo;
use crate::lesson::Lesson;
use crate::proof::Snapshots;
use crate::verdict::Subject;

/// Deeper folders are counted in the one above them.
const DEPTH: usize = 4;

#[derive(Serialize)]
pub struct Map {
    /// How many of the latest commits `changes` are counted in.
    commits: usize,
    /// Sorted by path; `""` is the whole repository.
    folders: Vec<MappedPlace>,
    /// The files that are in no folder, sorted by path.
    root_files: Vec<MappedPlace>,
}

/// A folder with all that is below it, or a file at the root.
#[derive(Default, Serialize)]
struct MappedPlace {
    path: String,
    files: usize,
    governed: usize,
    /// The lessons that govern a file here.
    lessons: usize,
    /// The commits that changed a file here.
    changes: usize,
}

impl Map {
    pub fn of(repo: &Repo, subject: &Subject, lessons: &[Lesson]) -> Result<Self> {
        let source = subject.source;
        let everything = repo.files(source, &[""])?;
        let mut places: BTreeMap<&BStr, MappedPlace> = BTreeMap::new();
        for path in everything.under("").flat_map(|file| places_of(&file.path)) {
            places
                .entry(path)
                .or_insert_with(|| MappedPlace { path: path.to_string(), ..MappedPlace::default() })
                .files += 1;
        }
        let mut count = |names: &mut dyn Iterator<Item = &BStr>,
                         field: fn(&mut MappedPlace) -> &mut usize| {
            for name in names {
                places.get_mut(name).into_iter().for_each(|place| *field(place) += 1);
            }
        };

        let live = || lessons.iter().filter(|lesson| lesson.retired.is_none());
        let snapshots = Snapshots::new(repo, source, live())?;
        let mut governed = HashSet::new();
        for lesson in live() {
            let paths: Vec<&[u8]> =
                snapshots.governed(&lesson.files).map(|file| file.path.as_slice()).collect();
            count(&mut distinct_places(paths.iter().copied()), |place| &mut place.lessons);
            governed.extend(paths);
        }
        count(&mut governed.into_iter().flat_map(places_of), |place| &mut place.governed);

        let mut commits = 0;
        for commit in repo.history(subject.head.as_slice())?.take(COMMITS_READ) {
            let commit = commit?;
            // A merge repeats its branch's changes, and a first commit changes everything.
            if let [parent] = commit.parents[..]
                && repo.has_object(parent)
            {
                let changes = repo.diff_trees(repo.tree_of(parent)?, commit.tree)?;
                count(
                    &mut distinct_places(changes.iter().map(|change| change.path.as_slice())),
                    |place| &mut place.changes,
                );
                commits += 1;
            }
        }
        let files: HashSet<&BStr> = everything.under("").map(|file| file.path.as_bstr()).collect();
        let (mut root_files, mut folders) = (Vec::new(), Vec::new());
        for (path, place) in places {
            if files.contains(path) { &mut root_files } else { &mut folders }.push(place);
        }
        Ok(Self { commits, folders, root_files })
    }
}

fn places_of(path: &[u8]) -> impl Iterator<Item = &BStr> {
    let at_root = (!path.contains(&b'/')).then_some(path.len());
    let ends = std::iter::once(0).chain(path.find_iter("/").take(DEPTH)).chain(at_root);
    ends.map(|end| path[..end].as_bstr())
}

fn distinct_places<'a>(paths: impl Iterator<Item = &'a [u8]>) -> impl Iterator<Item = &'a BStr> {
    paths.flat_map(places_of).collect::<HashSet<_>>().into_iter()
}
