//! Deciding what a batch means for the ledger, and writing that as one commit.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use bstr::ByteSlice;
use serde::Serialize;

use super::{ImportBatch, IncomingLesson, Naming, hashed_id};
use crate::author::require_sound_guards;
use crate::cache::Catalog;
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::ledger::{File, Ledger, LedgerEdit};
use crate::lesson::{Document, Lesson, LessonId};
use crate::text::{count, some_of};
use crate::warning::Warning;

/// The trailer by which a later import knows that nobody has edited a lesson since.
const ORIGIN_TRAILER: &str = "Imported-From: ";

#[derive(Clone, Copy)]
pub struct ImportOptions {
    pub dry_run: bool,
    /// Replace lessons that differ, whoever wrote them.
    pub overwrite: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ImportAction {
    Added,
    Updated,
    Unchanged,
    /// The ledger has another version, which stays.
    Kept,
}

#[derive(Serialize)]
pub struct AppliedImport {
    pub dry_run: bool,
    pub commit: Option<String>,
    pub lessons: Vec<ImportStep>,
    /// The live lessons that came from a file which no longer has them.
    pub departed: Vec<DepartedLesson>,
    /// The tags that join the allowed list in `ledger.toml`.
    pub tags: Vec<String>,
    pub notes: Vec<String>,
    /// What would keep the ledger from being published, such as a secret.
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

#[derive(Serialize)]
pub struct DepartedLesson {
    pub id: LessonId,
    pub source: String,
}

#[derive(Serialize)]
pub struct ImportStep {
    pub id: LessonId,
    pub action: ImportAction,
    #[serde(flatten)]
    pub lesson: Lesson,
    body: String,
    #[serde(skip)]
    pub(super) incoming: IncomingLesson,
    /// Where the ledger has a lesson with this id.
    #[serde(skip)]
    path: Option<String>,
}

pub fn apply(repo: &Repo, mut batch: ImportBatch, options: ImportOptions) -> Result<AppliedImport> {
    let mut edit = if options.dry_run { None } else { Some(LedgerEdit::begin(repo)?) };
    let ledger = match &edit {
        Some(edit) => edit.ledger(),
        None => &Ledger::open(repo)?,
    };
    let mut steps = plan(ledger, std::mem::take(&mut batch.lessons), &mut batch.notes)?;
    settle_differences(ledger, &mut steps, options.overwrite)?;
    for step in steps.iter().filter(|step| step.writes()) {
        require_sound_guards(&step.lesson).map_err(|fault| fault.about(&step.incoming.origin))?;
    }
    let departed = departed(ledger, &steps, &batch.rule_files)?;
    let tags = new_tags(ledger, &steps, &mut batch)?;

    let mut warnings = Vec::new();
    if let Some(edit) = &mut edit {
        write(edit, &steps, &tags)?;
        warnings = edit.warnings()?;
    } else {
        for step in steps.iter().filter(|step| step.writes()) {
            warnings.extend(step.incoming.hazards()?);
        }
    }
    let commit = edit.map(|edit| edit.commit(&message(&steps))).transpose()?.flatten();
    Ok(AppliedImport {
        dry_run: options.dry_run,
        commit: commit.map(|id| id.to_string()),
        lessons: steps,
        departed,
        tags,
        notes: batch.notes,
        warnings,
    })
}

impl ImportStep {
    pub fn writes(&self) -> bool {
        matches!(self.action, ImportAction::Added | ImportAction::Updated)
    }

    pub fn document(&self) -> &Document {
        &self.incoming.document
    }
}

pub(super) fn plan(
    ledger: &Ledger,
    lessons: Vec<IncomingLesson>,
    notes: &mut Vec<String>,
) -> Result<Vec<ImportStep>> {
    let stored: HashMap<LessonId, &File> =
        ledger.files()?.iter().filter_map(|file| Some((file.id().ok()?, file))).collect();
    let read = |id: &LessonId| -> Result<Option<Document>> {
        Ok(stored
            .get(id)
            .map(|file| ledger.read(file))
            .transpose()?
            .and_then(|reading| reading.document))
    };
    let mut steps: Vec<ImportStep> = Vec::new();
    let mut planned: HashMap<LessonId, usize> = HashMap::new();
    let given = lessons.iter().filter(|incoming| incoming.naming == Naming::Given);
    let given: HashSet<LessonId> = given.map(|it| it.document.lesson().id.clone()).collect();
    let mut copies: BTreeMap<(String, String), Vec<LessonId>> = BTreeMap::new();
    for mut incoming in lessons {
        if incoming.naming == Naming::Made {
            let lesson = incoming.document.lesson();
            let is_planned_otherwise = |id: &LessonId| {
                let other = planned.get(id).map(|at| steps[*at].document());
                other.map(|other| !says_the_same(other, &incoming.document))
            };
            let is_taken = match is_planned_otherwise(&lesson.id) {
                _ if given.contains(&lesson.id) => true,
                Some(differs) => differs,
                None => read(&lesson.id)?.is_some_and(|there| {
                    there.lesson().source != lesson.source
                        && !says_the_same(&there, &incoming.document)
                }),
            };
            let [longer, longest] = longer_ids(lesson)?;
            let needs_longest =
                stored.contains_key(&longest) || is_planned_otherwise(&longer) == Some(true);
            if needs_longest || is_taken || stored.contains_key(&longer) {
                let id = if needs_longest { longest } else { longer };
                incoming.document = Document::parse(id, incoming.document.text().as_bytes())?;
            }
        }
        if incoming.naming == Naming::Recorded {
            // A person may have changed the lesson since it was read, and their version stands.
            let Lesson { id, body, .. } = incoming.document.lesson();
            let there = read(id)?.filter(|there| body.starts_with(&there.lesson().body));
            let Some(there) = there else { continue };
            let amended = Lesson { body: body.clone(), ..there.lesson().clone() };
            incoming.document = there.with(&amended)?;
        }
        let lesson = incoming.document.lesson().clone();
        let id = lesson.id.clone();
        if let Some(first) = planned.get(&id).map(|at| &steps[*at].incoming) {
            if !says_the_same(&first.document, &incoming.document) {
                let message = format!(
                    "two different lessons are called {id}, in {} and in {}",
                    first.origin, incoming.origin
                );
                return Err(Error::new(Code::DuplicateLesson, message)
                    .hint("rename one of them; nothing was imported."));
            }
            copies.entry((incoming.origin, first.origin.clone())).or_default().push(id);
            continue;
        }
        let path = stored.get(&id).map(|file| file.path.clone());
        let action = match (&path, read(&id)?) {
            (None, _) => ImportAction::Added,
            (Some(_), Some(there)) if says_the_same(&there, &incoming.document) => {
                ImportAction::Unchanged
            }
            (Some(_), _) if incoming.naming == Naming::Recorded => ImportAction::Updated,
            (Some(_), _) => ImportAction::Kept,
        };
        planned.insert(id.clone(), steps.len());
        steps.push(ImportStep { id, action, body: lesson.body.clone(), lesson, incoming, path });
    }
    notes.extend(copies.into_iter().map(|((origin, first), ids)| {
        format!("{origin}: imported once, being also in {first}: {}", some_of(&ids, 3))
    }));
    Ok(steps)
}

/// Ids that depend on all that the lesson says, and so are the same at every import. The second
/// is for when, among thousands of namesakes, two have the same first.
fn longer_ids(lesson: &Lesson) -> Result<[LessonId; 2]> {
    let unsourced = Document::new(&Lesson { source: None, ..lesson.clone() })?;
    let hashed = |digits| hashed_id(&lesson.id, unsourced.text(), digits);
    Ok([hashed(6)?, hashed(16)?])
}

fn says_the_same(one: &Document, other: &Document) -> bool {
    let unsourced = |document: &Document| {
        let mut keys = document.keys();
        keys.remove("source");
        keys
    };
    one.text() == other.text()
        || (one.lesson().body == other.lesson().body && unsourced(one) == unsourced(other))
}

/// A lesson follows its source for as long as imports from there are all that changes it.
fn settle_differences(ledger: &Ledger, steps: &mut [ImportStep], overwrite: bool) -> Result<()> {
    let differing = steps.iter_mut().filter(|step| step.action == ImportAction::Kept);
    if overwrite {
        differing.for_each(|step| step.action = ImportAction::Updated);
        return Ok(());
    }
    let mut open: HashMap<String, &mut ImportStep> =
        differing.filter_map(|step| Some((step.path.clone()?, step))).collect();
    let mut revisions = ledger.revisions()?;
    while !open.is_empty()
        && let Some(revision) = revisions.next().transpose()?
    {
        let origins: HashSet<&str> = revision
            .commit
            .message
            .lines()
            .filter_map(|line| line.strip_prefix(ORIGIN_TRAILER))
            .collect();
        for change in &revision.changes {
            if let Some(step) = open.remove(&*change.path.to_str_lossy())
                && origins.contains(step.incoming.origin.as_str())
            {
                step.action = ImportAction::Updated;
            }
        }
    }
    Ok(())
}

/// A reworded rule gets a new id, so its old wording stays live until someone retires it.
fn departed(
    ledger: &Ledger,
    steps: &[ImportStep],
    files: &[String],
) -> Result<Vec<DepartedLesson>> {
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let found: HashSet<&LessonId> = steps.iter().map(|step| &step.id).collect();
    let mut lessons = Catalog::open(ledger)?.all()?;
    lessons.retain(|it| it.retired.is_none() && it.id.pack().is_none() && !found.contains(&it.id));
    let departed = |Lesson { id, source, .. }| {
        Some(DepartedLesson { id, source: source.filter(|source| files.contains(source))? })
    };
    Ok(lessons.into_iter().filter_map(departed).collect())
}

/// A vocabulary also admits the tags in use, or importing it would make `lint` fail at once.
fn new_tags(ledger: &Ledger, steps: &[ImportStep], batch: &mut ImportBatch) -> Result<Vec<String>> {
    let allowed = ledger.settings().tags.as_ref();
    let mut tags: BTreeSet<String> = steps
        .iter()
        .filter(|step| step.writes())
        .flat_map(|step| step.lesson.tags.clone())
        .collect();
    tags.extend(batch.vocabulary.iter().cloned());
    if allowed.is_none() && !batch.vocabulary.is_empty() {
        tags.extend(Catalog::open(ledger)?.all()?.into_iter().flat_map(|lesson| lesson.tags));
    }
    let is_new =
        |tag: &String| !allowed.into_iter().flatten().any(|known| known.eq_ignore_ascii_case(tag));
    let tags: Vec<String> = tags.into_iter().filter(is_new).collect();
    if !batch.vocabulary.is_empty() {
        return Ok(tags);
    }
    if allowed.is_some() && !tags.is_empty() {
        batch.note(
            "ledger.toml",
            format!("`tags` does not allow {}, so `lint` will object", some_of(&tags, 10)),
        );
    }
    Ok(Vec::new())
}

fn write(edit: &mut LedgerEdit, steps: &[ImportStep], tags: &[String]) -> Result<()> {
    for step in steps.iter().filter(|step| step.writes()) {
        match &step.path {
            Some(path) => edit.put(path, step.document().text()),
            None => drop(edit.add(step.document(), step.incoming.area.as_deref())?),
        }
    }
    if tags.is_empty() {
        return Ok(());
    }
    edit.update_settings(|settings| {
        if let Some(list) =
            settings["tags"].or_insert(toml_edit::value(toml_edit::Array::new())).as_array_mut()
        {
            list.extend(tags);
        }
    })
}

fn message(steps: &[ImportStep]) -> String {
    let written: Vec<&ImportStep> = steps.iter().filter(|step| step.writes()).collect();
    let origins: BTreeSet<&str> =
        written.iter().map(|step| step.incoming.origin.as_str()).collect();
    let origins: Vec<&str> = origins.into_iter().collect();
    if origins.is_empty() {
        return "Import allowed tags".into();
    }
    let trailers: String =
        origins.iter().map(|origin| format!("\n{ORIGIN_TRAILER}{origin}")).collect();
    format!("Import {} from {}\n{trailers}", count(written.len(), "lesson"), some_of(&origins, 1))
}
