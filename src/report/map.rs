//! Which folders lessons govern, and which change often with none.

use std::collections::{BTreeMap, HashSet};

use bstr::{BStr, ByteSlice};
use serde::Serialize;

use crate::error::Result;
use crate::git::{Repo, Source};
use crate::lesson::Lesson;
use crate::proof::Snapshots;

/// Deeper folders are counted in the one above them.
const DEPTH: usize = 4;
const COMMITS_READ: usize = 500;

#[derive(Serialize)]
pub struct Map {
    /// How many of HEAD's latest commits `changes` are counted in.
    commits: usize,
    /// Sorted by path; `""` is the whole repository.
    folders: Vec<Folder>,
}

/// A folder, with all that is below it.
#[derive(Default, Serialize)]
struct Folder {
    path: String,
    files: usize,
    governed: usize,
    /// The lessons that govern a file here.
    lessons: usize,
    /// The commits that changed a file here.
    changes: usize,
}

impl Map {
    pub fn of(repo: &Repo, source: Source, lessons: &[Lesson]) -> Result<Self> {
        let everything = repo.files(source, &[""])?;
        let mut folders: BTreeMap<&BStr, Folder> = BTreeMap::new();
        for folder in everything.under("").flat_map(|file| folders_of(&file.path)) {
            folders
                .entry(folder)
                .or_insert_with(|| Folder { path: folder.to_string(), ..Folder::default() })
                .files += 1;
        }
        let mut count = |names: &mut dyn Iterator<Item = &BStr>,
                         field: fn(&mut Folder) -> &mut usize| {
            for name in names {
                folders.get_mut(name).into_iter().for_each(|folder| *field(folder) += 1);
            }
        };

        let live = || lessons.iter().filter(|lesson| lesson.retired.is_none());
        let snapshots = Snapshots::new(repo, source, live())?;
        let mut governed = HashSet::new();
        for lesson in live() {
            let paths: Vec<&[u8]> =
                snapshots.governed(&lesson.files).map(|file| file.path.as_slice()).collect();
            count(&mut distinct_folders(paths.iter().copied()), |folder| &mut folder.lessons);
            governed.extend(paths);
        }
        count(&mut governed.into_iter().flat_map(folders_of), |folder| &mut folder.governed);

        let mut commits = 0;
        let head = repo.resolve("HEAD")?;
        for commit in repo.history(head.as_slice())?.take(COMMITS_READ) {
            let commit = commit?;
            // A merge repeats its branch's changes, and a first commit changes everything.
            if let [parent] = commit.parents[..]
                && repo.has_object(parent)
            {
                let changes = repo.diff_trees(repo.tree_of(parent)?, commit.tree)?;
                count(
                    &mut distinct_folders(changes.iter().map(|change| change.path.as_slice())),
                    |folder| &mut folder.changes,
                );
                commits += 1;
            }
        }
        Ok(Self { commits, folders: folders.into_values().collect() })
    }
}

fn folders_of(path: &[u8]) -> impl Iterator<Item = &BStr> {
    std::iter::once(0).chain(path.find_iter("/").take(DEPTH)).map(|end| path[..end].as_bstr())
}

fn distinct_folders<'a>(paths: impl Iterator<Item = &'a [u8]>) -> impl Iterator<Item = &'a BStr> {
    paths.flat_map(folders_of).collect::<HashSet<_>>().into_iter()
}
