//! The lists of retired names and retracted claims that okl's shell gates read.

use std::collections::HashMap;
use std::path::Path;

use crate::error::Result;
use crate::import::markdown::{BlockKind, BlockPage};
use crate::import::{ImportBatch, Naming, decode, read_bytes};
use crate::lesson::{Kind, Lesson, LessonId};

const TOMBSTONES: &str = "tombstones.txt";
const RETRACTIONS: &str = "RETRACTIONS.md";
/// okl takes nothing shorter for a claim.
const MIN_CLAIM_CHARS: usize = 12;

pub fn is_registry(path: &Path) -> bool {
    path.ends_with(TOMBSTONES) || path.ends_with(RETRACTIONS)
}

/// Reads the registries that the repository at `root` has.
pub(super) fn add_all(batch: &mut ImportBatch, root: &Path) -> Result<()> {
    for name in [TOMBSTONES, RETRACTIONS].map(|file| format!("registries/{file}")) {
        let path = root.join(&name);
        if path.is_file() && !path.is_symlink() {
            add(batch, &decode(&read_bytes(&path)?, &name)?, &name)?;
        }
    }
    Ok(())
}

pub fn add(batch: &mut ImportBatch, text: &str, name: &str) -> Result<()> {
    let entries = if name.ends_with(TOMBSTONES) {
        tombstones(text)
    } else {
        retractions(&BlockPage::parse(text)?)
    };
    if entries.is_empty() {
        batch.note(name, "has no entries");
    }
    // The registry itself goes on naming what it retires.
    let allow = batch.patterns(name, [name.to_owned()]);
    let identity = |lesson: &Lesson| (lesson.names.clone(), lesson.quotes.clone());
    let in_store: HashMap<_, usize> = batch
        .lessons
        .iter()
        .enumerate()
        .map(|(at, known)| (identity(known.document.lesson()), at))
        .collect();
    for entry in entries {
        match in_store.get(&identity(&entry)) {
            Some(at) => {
                let document = &mut batch.lessons[*at].document;
                let body = format!("{}\n\n{}", document.lesson().body, entry.body);
                *document = document.with(&Lesson {
                    allow: allow.clone(),
                    body,
                    ..document.lesson().clone()
                })?;
            }
            None => batch.propose(
                name,
                &Lesson { allow: allow.clone(), source: Some(name.to_owned()), ..entry },
                Naming::Made,
            )?,
        }
    }
    Ok(())
}

/// A line is a name, a reason and a date, with tabs between them.
fn tombstones(text: &str) -> Vec<Lesson> {
    let entries =
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let tombstone = |line: &str| {
        let (name, why) =
            line.split_once('\t').map_or((line, ""), |(name, why)| (name.trim(), why));
        Lesson {
            names: vec![name.to_owned()],
            body: why.replace('\t', ", "),
            ..Lesson::new(LessonId::from_title(name), Kind::Tombstone, name)
        }
    };
    entries.map(tombstone).collect()
}

/// Each section that has claims in double quotes.
fn retractions(page: &BlockPage<'_>) -> Vec<Lesson> {
    let sections = page.blocks.chunk_by(|_, next| !next.is_heading());
    let texts = sections.map(|blocks| {
        let shown: Vec<&str> = blocks
            .iter()
            .filter(|block| block.kind != BlockKind::Html)
            .map(|block| block.source)
            .collect();
        shown.join("\n\n")
    });
    let retraction = |body: String| {
        let mut quotes: Vec<String> = body.lines().flat_map(claims).collect();
        quotes.dedup();
        let title = quotes.first()?.clone();
        Some(Lesson {
            quotes,
            body,
            ..Lesson::new(LessonId::from_title(&title), Kind::Retraction, title)
        })
    };
    texts.filter_map(retraction).collect()
}

fn claims(line: &str) -> impl Iterator<Item = String> {
    let closed = line.rsplit_once('"').map_or("", |(closed, _)| closed);
    closed
        .split('"')
        .skip(1)
        .step_by(2)
        .filter(|claim| claim.trim().chars().count() >= MIN_CLAIM_CHARS)
        .map(String::from)
}
