//! Merging two ledgers, lesson by lesson. It always ends in a tree: where both sides changed one
//! value, the remote's stands and a warning shows both.
//!
//! gix's tree merge is of no use here: it knows neither ids nor keys, and it obeys the
//! `.gitattributes` of whichever code branch is checked out.

mod content;
mod values;

use std::collections::{BTreeMap, HashSet};

use bstr::{BString, ByteSlice};

use super::{SETTINGS_FILE, name_at};
use crate::error::Result;
use crate::git::{Entry, Mode, Oid, Repo};
use crate::lesson::{Document, LessonId};
use crate::warning::Warning;
pub use content::merge_documents;
pub use values::{Clash, Sides};

pub struct Merged {
    pub tree: Oid,
    pub warnings: Vec<Warning>,
    /// The lessons and other files in which a change of ours gave way to the remote's.
    pub overruled: Vec<String>,
}

/// What becomes of a file that we edited and the remote no longer has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnRemoval {
    ComesBack,
    /// After a rewrite, which may have been made to be rid of it.
    StaysOut,
}

/// One lesson, or one other file, as each side has it.
type Versions = Sides<Option<Entry>>;

struct Merger<'a> {
    repo: &'a Repo,
    removed: OnRemoval,
    warnings: Vec<Warning>,
    overruled: Vec<String>,
}

/// Merges three trees. The same trees always give the same result.
pub fn merge(repo: &Repo, trees: Sides<Oid>, removed: OnRemoval) -> Result<Merged> {
    if let Some(tree) = trees.uncontested() {
        return Ok(Merged { tree: *tree, warnings: Vec::new(), overruled: Vec::new() });
    }
    let mut merger = Merger { repo, removed, warnings: Vec::new(), overruled: Vec::new() };
    let mut files = by_lesson(changed_paths(repo, &trees)?);
    merger.part_namesakes(&mut files, &trees)?;

    let (mut removals, mut additions) = (Vec::new(), Vec::new());
    for file in &files {
        let merged = merger.file(file)?;
        if merged != file.remote {
            removals.extend(file.remote.iter().map(|old| (old.path.clone(), None)));
            additions.extend(merged.map(|new| (new.path, Some((new.mode, new.id)))));
        }
    }
    let tree = repo.edit_tree(trees.remote, removals.into_iter().chain(additions))?;
    merger.overruled.dedup();
    Ok(Merged { tree, warnings: merger.warnings, overruled: merger.overruled })
}

fn changed_paths(repo: &Repo, trees: &Sides<Oid>) -> Result<BTreeMap<BString, Versions>> {
    let entry = |path: &BString, side: Option<(Mode, Oid)>| {
        side.map(|(mode, id)| Entry { path: path.clone(), mode, id })
    };
    let mut paths = BTreeMap::new();
    for change in super::diff(repo, trees.base, trees.local)? {
        let (base, local) = (entry(&change.path, change.old), entry(&change.path, change.new));
        paths.insert(change.path, Sides { remote: base.clone(), base, local });
    }
    for change in super::diff(repo, trees.base, trees.remote)? {
        let (base, remote) = (entry(&change.path, change.old), entry(&change.path, change.new));
        let untouched = Sides { local: base.clone(), base, remote: None };
        paths.entry(change.path).or_insert(untouched).remote = remote;
    }
    Ok(paths)
}

/// Joins the paths that are one lesson, moved to another area or respelled. If a side has two
/// files with one id, which `lint` reports, they stay apart.
fn by_lesson(paths: BTreeMap<BString, Versions>) -> Vec<Versions> {
    let mut files = Vec::new();
    let mut lessons: BTreeMap<LessonId, Vec<Versions>> = BTreeMap::new();
    for (path, versions) in paths {
        match id_at(&path) {
            Some(id) => lessons.entry(id).or_default().push(versions),
            None => files.push(versions),
        }
    }
    for places in lessons.into_values() {
        let on = |side: fn(&Versions) -> Option<Entry>| places.iter().filter_map(side).collect();
        let mut all: Sides<Vec<Entry>> = Sides {
            base: on(|place| place.base.clone()),
            local: on(|place| place.local.clone()),
            remote: on(|place| place.remote.clone()),
        };
        if all.base.len().max(all.local.len()).max(all.remote.len()) > 1 {
            files.extend(places);
        } else {
            files.push(Sides {
                base: all.base.pop(),
                local: all.local.pop(),
                remote: all.remote.pop(),
            });
        }
    }
    files
}

/// A lesson's id, or another file's path.
pub(super) fn name_of(path: &BString) -> String {
    let path = path.to_string();
    name_at(&path).unwrap_or(path)
}

pub(super) fn id_at(path: &BString) -> Option<LessonId> {
    name_at(path.to_str().ok()?)?.parse().ok()
}

impl Merger<'_> {
    /// Where each side has a different new lesson under one id, gives ours another.
    fn part_namesakes(&mut self, files: &mut Vec<Versions>, trees: &Sides<Oid>) -> Result<()> {
        let mut namesakes = Vec::new();
        for file in files.iter_mut() {
            if let Sides { base: None, local: Some(local), remote: Some(remote) } = &*file
                && let Some(id) = id_at(&local.path).filter(|id| id.pack().is_none())
                && !self.say_the_same(local, remote)?
            {
                namesakes.extend(file.local.take().map(|entry| (id, entry)));
            }
        }
        if namesakes.is_empty() {
            return Ok(());
        }

        let mut taken = HashSet::new();
        for tree in [trees.local, trees.remote] {
            let entries = self.repo.list_tree_within(tree, &["lessons"], super::MAX_FILES)?;
            taken.extend(entries.iter().filter_map(|entry| id_at(&entry.path)));
        }
        let mut renamed = BTreeMap::new();
        for (id, entry) in namesakes {
            let new = id.numbered(|candidate| taken.insert(candidate.clone()));
            self.warnings.push(Warning::Renumbered { old: id.clone(), new: new.clone() });
            let (folder, _) = entry.path.rsplit_once_str("/").unwrap_or_default();
            let path = format!("{}/{new}.md", folder.as_bstr()).into();
            files.push(Sides { base: None, local: Some(Entry { path, ..entry }), remote: None });
            renamed.insert(id, new);
        }
        for file in files.iter_mut().filter(|file| file.local != file.base) {
            file.local.iter_mut().try_for_each(|entry| self.relink(entry, &renamed))?;
        }
        Ok(())
    }

    fn say_the_same(&self, one: &Entry, other: &Entry) -> Result<bool> {
        let meaning = |entry| -> Result<_> {
            Ok(self.document(entry)?.map(|document| (document.keys(), document.into_lesson().body)))
        };
        Ok(one.id == other.id
            || matches!((meaning(one)?, meaning(other)?), (Some(a), Some(b)) if a == b))
    }

    /// Our links to a lesson that was renamed meant ours, so they follow it.
    fn relink(&self, entry: &mut Entry, renamed: &BTreeMap<LessonId, LessonId>) -> Result<()> {
        let Some(document) = self.document(entry)? else { return Ok(()) };
        let mut lesson = document.lesson().clone();
        lesson.relink(|id| Some(renamed.get(id).unwrap_or(id).clone()));
        if let Ok(changed) = document.with(&lesson) {
            entry.id = self.repo.write_blob(changed.text().as_bytes())?;
        }
        Ok(())
    }

    fn document(&self, entry: &Entry) -> Result<Option<Document>> {
        let Some(id) = id_at(&entry.path).filter(|_| entry.mode.is_file()) else { return Ok(None) };
        Ok(Document::parse(id, &self.repo.blob(entry.id)?).ok())
    }

    fn file(&mut self, file: &Versions) -> Result<Option<Entry>> {
        if let Some(version) = file.uncontested() {
            return Ok(version.clone());
        }
        match (&file.local, &file.remote) {
            (Some(local), Some(remote)) => self.both(file.base.as_ref(), local, remote).map(Some),
            (Some(local), None) if self.removed == OnRemoval::StaysOut => {
                self.warnings.push(Warning::EditLeftOut(name_of(&local.path)));
                Ok(None)
            }
            (edited, other) => {
                let edited = edited.as_ref().or(other.as_ref());
                self.warnings.extend(edited.map(|it| Warning::DeletionLeftOut(name_of(&it.path))));
                Ok(edited.cloned())
            }
        }
    }

    fn both(&mut self, base: Option<&Entry>, local: &Entry, remote: &Entry) -> Result<Entry> {
        let places = Sides { base: base.unwrap_or(local), local, remote }.map(|entry| &entry.path);
        let path = places.uncontested().map_or(&remote.path, |path| path).clone();
        let blobs = Sides { base, local: Some(local), remote: Some(remote) };
        if let Some(Some(id)) = blobs.map(|entry| entry.map(|entry| entry.id)).uncontested() {
            return Ok(Entry { path, mode: remote.mode, id: *id });
        }
        if !(local.mode.is_file() && remote.mode.is_file()) {
            self.give_way(remote, Clash::Whole);
            return Ok(remote.clone());
        }

        let read = |entry: &Entry| self.repo.blob(entry.id);
        let base = base.filter(|base| base.mode.is_file()).map(read).transpose()?;
        let (base, ours, theirs) = (base.unwrap_or_default(), read(local)?, read(remote)?);
        let texts = Sides { base: &base[..], local: &ours[..], remote: &theirs[..] };
        let mut clashes = Vec::new();
        let text = match id_at(&path) {
            Some(id) => content::lesson(&id, texts, &mut clashes),
            None if path == SETTINGS_FILE => content::settings(texts, &mut clashes),
            None => content::plain(texts, &mut clashes),
        };
        clashes.into_iter().for_each(|clash| self.give_way(remote, clash));
        Ok(Entry { path, mode: remote.mode, id: self.repo.write_blob(&text)? })
    }

    fn give_way(&mut self, to: &Entry, clash: Clash) {
        self.overruled.push(name_of(&to.path));
        self.warnings
            .push(Warning::Overruled { file: name_of(&to.path), clash: clash.to_string() });
    }
}
