//! Packs: the `org` lessons of another repository's ledger, copied here at a pinned commit.

mod upstream;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use toml_edit::{DocumentMut, Item, Table};

use crate::cache::{Catalog, Deviation};
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::ledger::merge::merge_documents;
use crate::ledger::{File, Ledger, LedgerEdit, Pack};
use crate::lesson::{Document, Lesson, LessonId, hazards};
use crate::text;
use crate::warning::Warning;
use upstream::{Lessons, PackContents};

/// What adding, updating or removing a pack did.
#[derive(Serialize)]
pub struct PackUpdate {
    pub name: String,
    #[serde(flatten)]
    pub pack: Pack,
    pub changes: Vec<PackLessonChange>,
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

#[derive(Serialize)]
pub struct PackLessonChange {
    pub id: LessonId,
    pub kind: PackChangeKind,
    pub title: String,
    /// The command that the lesson's check runs, if that is new here.
    pub new_check: Option<String>,
    pub diff: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum PackChangeKind {
    Added,
    Changed,
    Retired,
    Removed,
}

#[derive(Serialize)]
pub struct ListedPack {
    pub name: String,
    #[serde(flatten)]
    pub pack: Pack,
    pub lessons: Vec<LessonId>,
    pub deviations: Vec<Deviation>,
}

/// Subscribes to `pack`, whose commit is not known yet.
pub fn add(repo: &Repo, name: Option<&str>, mut pack: Pack) -> Result<PackUpdate> {
    if !hazards(&pack.url)?.is_empty() {
        return Err(Error::new(
            Code::Hazard,
            "the address holds a secret, and the team would see it",
        )
        .hint("leave it out, and let a git credential helper supply it."));
    }
    // A path must mean the same from any folder.
    if let Some(path) =
        std::fs::canonicalize(&pack.url).ok().as_ref().and_then(|path| path.to_str())
    {
        pack.url = path.to_owned();
    }
    let name = name.map_or_else(|| name_from(&pack.url), String::from);
    let is_taken = |known: &String| known.to_lowercase() == name.to_lowercase();
    if Ledger::open(repo)?.settings().packs.keys().any(is_taken) {
        return Err(Error::new(Code::Usage, format!("there is already a pack {name}"))
            .hint(format!("run `git lessons pack update {name}`, or give this one a --name.")));
    }
    let offer = PackContents::fetch(repo, &name, pack)?;
    let mut edit = LedgerEdit::begin(repo)?;
    let changed = offer.take(&mut edit)?;
    edit.commit(&format!("Add the pack {name}"))?;
    Ok(changed)
}

/// Moves these packs, all or none, to where their refs now stand, or to the ref `revision`.
pub fn update(
    repo: &Repo,
    names: &[String],
    revision: Option<&str>,
    dry_run: bool,
) -> Result<Vec<PackUpdate>> {
    let ledger = Ledger::open(repo)?;
    let mut offers = Vec::new();
    for name in names {
        let mut pack = subscription(&ledger, name)?;
        pack.revision = revision.map(String::from).or(pack.revision);
        offers.push(PackContents::fetch(repo, name, pack)?);
    }
    let mut edit = LedgerEdit::begin(repo)?;
    let changed = offers.into_iter().map(|offer| offer.take(&mut edit)).collect::<Result<_>>()?;
    if !dry_run {
        edit.commit(&format!("Update {}", text::some_of(names, 3)))?;
    }
    Ok(changed)
}

pub fn remove(repo: &Repo, name: &str) -> Result<PackUpdate> {
    let mut edit = LedgerEdit::begin(repo)?;
    let pack = subscription(edit.ledger(), name)?;
    let mut changed = PackUpdate::new(name, pack, edit.warnings()?);
    changed.apply(&mut edit, &Lessons::new(), None)?;
    edit.update_settings(|settings| {
        packs_table(settings).map(|packs| packs.remove(name));
    })?;
    edit.commit(&format!("Remove the pack {name}"))?;
    Ok(changed)
}

pub fn list(ledger: &Ledger, catalog: &Catalog) -> Result<Vec<ListedPack>> {
    let (all, deviations) = (catalog.all()?, catalog.deviations()?);
    let listed = |(name, pack): (&String, &Pack)| {
        let is_its = |id: &LessonId| id.pack().is_some_and(|it| it.eq_ignore_ascii_case(name));
        let lessons = all.iter().filter(|lesson| lesson.retired.is_none() && is_its(&lesson.id));
        ListedPack {
            name: name.clone(),
            pack: pack.clone(),
            lessons: lessons.map(|lesson| lesson.id.clone()).collect(),
            deviations: deviations.iter().filter(|it| is_its(&it.supersedes)).cloned().collect(),
        }
    };
    Ok(ledger.settings().packs.iter().map(listed).collect())
}

impl PackContents {
    fn take(self, edit: &mut LedgerEdit) -> Result<PackUpdate> {
        let mut changed = PackUpdate::new(&self.name, self.pack, self.warnings);
        changed.apply(edit, &self.lessons, self.pinned.as_ref())?;
        edit.update_settings(|settings| pin(settings, &self.name, &changed.pack))?;
        changed.warnings.extend(edit.warnings()?);
        Ok(changed)
    }
}

impl PackUpdate {
    fn new(name: &str, pack: Pack, warnings: Vec<Warning>) -> Self {
        Self { name: name.to_owned(), pack, changes: Vec::new(), warnings }
    }

    /// Makes the pack's folder hold `offered`, with what this repository changed since `pinned`.
    fn apply(
        &mut self,
        edit: &mut LedgerEdit,
        offered: &Lessons,
        pinned: Option<&Lessons>,
    ) -> Result<()> {
        let folder = format!("packs/{}/", self.name);
        let files = edit.ledger().files()?.iter().filter(|file| file.path.starts_with(&folder));
        let copies: BTreeMap<LessonId, File> =
            files.filter_map(|file| Some((file.id().ok()?, file.clone()))).collect();
        for id in offered.keys().chain(copies.keys()).collect::<BTreeSet<_>>() {
            let copy = copies.get(id);
            let old =
                copy.map(|file| edit.ledger().read(file)).transpose()?.and_then(|it| it.document);
            let new = match (&old, offered.get(id)) {
                (Some(ours), Some(theirs)) => Some(self.with_overrides(
                    pinned.and_then(|pinned| pinned.get(id)),
                    ours,
                    theirs,
                )?),
                (_, theirs) => theirs.cloned(),
            };
            let path = copy.map_or_else(|| format!("packs/{id}.md"), |file| file.path.clone());
            match &new {
                Some(document) => edit.put(&path, document.text()),
                None => edit.remove(&path),
            }
            self.changes.extend(PackLessonChange::between(&path, old.as_ref(), new.as_ref()));
        }
        Ok(())
    }

    /// Edits made here merge like any others, but our own `files` and `check` always stand. If
    /// the pinned version is gone, nothing tells them from upstream's, so they are kept.
    fn with_overrides(
        &mut self,
        pinned: Option<&Document>,
        ours: &Document,
        theirs: &Document,
    ) -> Result<Document> {
        let (here, was) = (ours.lesson(), pinned.map(Document::lesson));
        let mut lesson = theirs.lesson().clone();
        if was.is_none_or(|was| was.files != here.files) {
            lesson.files = here.files.clone();
        }
        if was.is_none_or(|was| was.check != here.check) {
            lesson.check = here.check.clone();
        }
        let kept = lesson != *theirs.lesson();
        let guards = |lesson: &Lesson| (lesson.files.clone(), lesson.check.clone());
        if kept && was.is_none_or(|was| guards(was) != guards(theirs.lesson())) {
            self.warnings.push(Warning::KeepsOwnCheck(here.id.clone()));
        }

        let mut clashes = Vec::new();
        let merged = merge_documents(pinned, ours, &theirs.with(&lesson)?, &mut clashes);
        for clash in clashes {
            self.warnings
                .push(Warning::Overruled { file: here.id.to_string(), clash: clash.to_string() });
        }
        Ok(merged)
    }
}

impl PackLessonChange {
    fn between(path: &str, old: Option<&Document>, new: Option<&Document>) -> Option<Self> {
        let [before, after] = [old, new].map(|side| side.map(|it| it.text().as_bytes()));
        let (was, now) = (old.map(Document::lesson), new.map(Document::lesson));
        let (kind, lesson) = match (was, now) {
            (None, None) => return None,
            (Some(_), Some(_)) if before == after => return None,
            (None, Some(now)) => (PackChangeKind::Added, now),
            (Some(was), None) => (PackChangeKind::Removed, was),
            (Some(was), Some(now)) if was.retired.is_none() && now.retired.is_some() => {
                (PackChangeKind::Retired, now)
            }
            (Some(_), Some(now)) => (PackChangeKind::Changed, now),
        };
        let command = |side: Option<&Lesson>| Some(side?.check.as_ref()?.run.clone());
        Some(Self {
            id: lesson.id.clone(),
            kind,
            title: lesson.title.clone(),
            new_check: command(now).filter(|_| command(now) != command(was)),
            diff: text::unified_diff(path, before, after),
        })
    }
}

fn subscription(ledger: &Ledger, name: &str) -> Result<Pack> {
    ledger.settings().packs.get(name).cloned().ok_or_else(|| {
        Error::new(Code::Usage, format!("there is no pack {name}"))
            .hint("`git lessons pack list` shows them all.")
    })
}

/// The repository's name, as `git clone` would take it.
fn name_from(url: &str) -> String {
    let path = url.trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/');
    path.rsplit(['/', ':', '\\']).next().unwrap_or_default().to_owned()
}

fn packs_table(settings: &mut DocumentMut) -> Option<&mut dyn toml_edit::TableLike> {
    let mut without_header = Table::new();
    without_header.set_implicit(true);
    settings.entry("packs").or_insert(Item::Table(without_header)).as_table_like_mut()
}

fn pin(settings: &mut DocumentMut, name: &str, pack: &Pack) {
    let Some(packs) = packs_table(settings) else { return };
    if !packs.contains_key(name) {
        packs.insert(name, toml_edit::table());
    }
    let Some(entry) = packs.get_mut(name) else { return };
    let keys = [
        ("url", Some(&pack.url)),
        ("ref", pack.revision.as_ref()),
        ("area", pack.area.as_ref()),
        ("commit", Some(&pack.commit)),
    ];
    for (key, value) in keys {
        if let Some(value) = value
            && entry.get(key).and_then(Item::as_str) != Some(value)
        {
            entry[key] = toml_edit::value(value);
        }
    }
}
