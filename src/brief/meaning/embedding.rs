//! Has the model read queries and lessons, and compares them.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::{Backlog, Closeness};
use crate::brief::index::LessonIndex;
use crate::cache::Version;
use crate::error::Result;
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::lesson::Lesson;
use crate::search::model::Model;
use crate::search::{Doc, Vector, Vectors};
use crate::warning::Warning;

/// Each token costs time, and a prompt's start shows its subject. Words match in all of it.
const QUERY_TOKENS: usize = 48;
const LESSON_TOKENS: usize = 128;

/// Any two texts about software are this much alike.
const CHANCE_LIKENESS: f32 = 0.14;

/// How many lessons are embedded between two saves.
const BATCH: usize = 32;

/// A version of a lesson that has no vector yet, and its text.
type Unread = (Version, String);

pub fn closeness(
    repo: &Repo,
    index: &LessonIndex,
    source: &str,
    query: &str,
    backlog: Backlog,
    warnings: &mut Vec<Warning>,
) -> Result<Closeness> {
    let model = Model::open(&Model::folder(source)?)?;
    if !model.can_read(query) {
        return Ok(Closeness::new());
    }
    let query = Vector::new(&model.embed(query, QUERY_TOKENS)?);
    let mut cosines = HashMap::new();
    let mut missing = docs_by_version(index)?;
    Vectors::open(repo, model.digest())?.compare(&query, |version, cosine| {
        if let (Some(docs), Some(cosine)) = (missing.remove(version), cosine) {
            cosines.extend(docs.into_iter().map(|doc| (doc, cosine)));
        }
    })?;

    let most = match backlog {
        Backlog::One => 1,
        Backlog::Some => BATCH,
    };
    for (version, vector) in embed_and_keep(repo, &model, &newest(index, &missing, most)?)? {
        if let (Some(docs), Some(cosine)) = (missing.remove(&version), query.cosine(&vector)) {
            cosines.extend(docs.into_iter().map(|doc| (doc, cosine)));
        }
    }
    if missing.len() > BATCH {
        warnings.push(Warning::NotEmbedded(missing.len()));
    }
    let closeness = |cosine| (model.likeness(cosine) - CHANCE_LIKENESS).max(0.0);
    Ok(cosines.into_iter().map(|(doc, cosine)| (doc, closeness(cosine))).collect())
}

/// Embeds every lesson that has no vector, and forgets the vectors that have no lesson.
/// `progress` hears how many are done, and of how many. Returns that number.
pub fn embed_all(ledger: &Ledger, model: &Model, progress: impl Fn(usize, usize)) -> Result<usize> {
    let repo = ledger.repo();
    let unread = {
        let index = LessonIndex::open(ledger)?;
        let mut missing = docs_by_version(&index)?;
        let mut unused = HashSet::new();
        let vectors = Vectors::open(repo, model.digest())?;
        vectors.compare(&Vector::default(), |version, _| {
            if missing.remove(version).is_none() {
                unused.insert(version.to_vec());
            }
        })?;
        vectors.remove(&unused)?;
        newest(&index, &missing, usize::MAX)?
    };
    for (n, batch) in unread.chunks(BATCH).enumerate() {
        progress(n * BATCH, unread.len());
        Vectors::open(repo, model.digest())?.add(&embed(model, batch)?)?;
    }
    Ok(unread.len())
}

/// Two lessons have one version when their files are the same.
fn docs_by_version(index: &LessonIndex) -> Result<HashMap<Version, Vec<Doc>>> {
    let mut docs: HashMap<_, Vec<_>> = HashMap::new();
    for (doc, version) in index.postings.versions()? {
        docs.entry(version).or_default().push(doc);
    }
    Ok(docs)
}

fn newest(
    index: &LessonIndex,
    missing: &HashMap<Version, Vec<Doc>>,
    most: usize,
) -> Result<Vec<Unread>> {
    let mut missing: Vec<_> = missing.iter().map(|(version, docs)| (docs[0], version)).collect();
    missing.sort_unstable_by(|a, b| b.cmp(a));
    let unread =
        |(doc, version): (Doc, &Version)| Ok((version.clone(), text_of(&*index.lesson(doc)?)));
    missing.into_iter().take(most).map(unread).collect()
}

fn embed_and_keep(repo: &Repo, model: &Model, unread: &[Unread]) -> Result<Vec<(Version, Vector)>> {
    let vectors = embed(model, unread)?;
    if !vectors.is_empty() {
        // Where they cannot be kept, as in a read-only sandbox, they still serve this once.
        let _ = Vectors::open(repo, model.digest()).and_then(|kept| kept.add(&vectors));
    }
    Ok(vectors)
}

/// A lesson in a script that the model cannot read gets an empty vector, and is not tried again.
fn embed(model: &Model, unread: &[Unread]) -> Result<Vec<(Version, Vector)>> {
    let embed_one = |(version, text): &Unread| {
        let values =
            if model.can_read(text) { model.embed(text, LESSON_TOKENS)? } else { Vec::new() };
        Ok((version.clone(), Vector::new(&values)))
    };
    unread.par_iter().map(embed_one).collect()
}

fn text_of(lesson: &Lesson) -> String {
    let parts = [&lesson.title]
        .into_iter()
        .chain(&lesson.symptom)
        .chain(&lesson.triggers)
        .chain(&lesson.fix)
        .chain([&lesson.body]);
    parts.map(|part| part.trim().trim_end_matches('.')).collect::<Vec<_>>().join(". ")
}
