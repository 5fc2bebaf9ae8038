//! Turning what a team already has into lessons. A reader fills an [`ImportBatch`], and [`apply`]
//! makes it one commit.

mod adr;
mod advice;
mod apply;
mod ast_grep;
mod fixed_bug;
mod history;
mod last_fix;
mod markdown;
mod offers;
mod okl;
mod passages;
mod reviews;
mod rule_files;
mod rules;
mod skipped;
mod sources;
mod wording;

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use sha2::{Digest, Sha256};

pub use advice::advise;
pub use apply::{AppliedImport, ImportAction, ImportOptions, apply};
pub use history::from_history;
pub use last_fix::unrecorded_fix;
pub use offers::{Offer, Offers, standing_bugs};
pub use reviews::{MergedPull, ReviewLimits, ReviewSource, ReviewThread, from_reviews};
pub use skipped::Skipped;
pub use sources::{from_paths, from_project_files, from_repository};

use crate::error::{Code, Context, Error, Result};
use crate::git::Repo;
use crate::ledger::IMPORTED_AREA;
use crate::lesson::{Document, Lesson, LessonId, Pattern, Patterns, hazards};
use crate::text::one_line;
use crate::warning::Warning;

/// Far above any pack or instruction file: 10,000 lessons are about 10 MiB.
const MAX_FILE_BYTES: u64 = 64 * 1024 * 1024;

/// Everything that was read, before the ledger is consulted.
#[derive(Default)]
pub struct ImportBatch {
    lessons: Vec<IncomingLesson>,
    /// The tags that the sources declare.
    vocabulary: Vec<String>,
    /// The files whose rules were read, whether or not they have any.
    rule_files: Vec<String>,
    /// What was left out, or changed on the way.
    notes: Vec<String>,
}

struct IncomingLesson {
    document: Document,
    area: Option<String>,
    /// The file or history that it came from, named alike in every clone.
    origin: String,
    naming: Naming,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Naming {
    /// The source gave the id, and links may depend on it.
    Given,
    /// The id was made from the title, and gives way to another lesson that has it.
    Made,
    /// It is the ledger's own lesson of that id, with something added to its body.
    Recorded,
}

impl IncomingLesson {
    /// What would keep the ledger from being published, once this is in it.
    fn hazards(&self) -> Result<Vec<Warning>> {
        let (id, origin) = (&self.document.lesson().id, &self.origin);
        let warning = |hazard| Warning::WouldBeUnpublishable {
            id: id.clone(),
            origin: origin.clone(),
            hazard,
        };
        Ok(hazards(self.document.text())?.into_iter().map(warning).collect())
    }
}

impl ImportBatch {
    /// Adds what one source of several gave. If it failed, that is only a note.
    pub fn absorb(&mut self, source: &str, read: Result<Self>) {
        match read {
            Ok(batch) => {
                self.lessons.extend(batch.lessons);
                self.notes.extend(batch.notes);
            }
            Err(error) => self.note_unread(source, &error),
        }
    }

    fn note_unread(&mut self, source: &str, error: &Error) {
        let hint = error.hint.as_ref().map(|hint| format!("; {}", one_line(hint)));
        let note = format!("{source}: not read: {}{}", error.message, hint.unwrap_or_default());
        self.notes.insert(0, note);
    }

    fn add(&mut self, origin: &str, document: Document, area: Option<&str>) {
        let folders = area.into_iter().flat_map(|area| area.split('/')).filter(|it| !it.is_empty());
        let (kept, unfit): (Vec<_>, Vec<_>) =
            folders.partition(|it| it.parse::<LessonId>().is_ok());
        for folder in unfit {
            self.note(
                &document.lesson().id,
                format!("moved out of `{folder}`, which cannot name an area"),
            );
        }
        let (area, origin) = ((!kept.is_empty()).then(|| kept.join("/")), origin.to_owned());
        self.lessons.push(IncomingLesson { document, area, origin, naming: Naming::Given });
    }

    /// Adds a lesson that was drafted from prose.
    fn propose(&mut self, origin: &str, lesson: &Lesson, naming: Naming) -> Result<()> {
        let document = Document::new(lesson)
            .map_err(|problem| Error::from(problem).about(format!("{origin}: {}", lesson.id)))?;
        self.lessons.push(IncomingLesson {
            document,
            area: Some(IMPORTED_AREA.into()),
            origin: origin.to_owned(),
            naming,
        });
        Ok(())
    }

    fn amend(&mut self, origin: &str, document: Document) {
        let (origin, naming) = (origin.to_owned(), Naming::Recorded);
        self.lessons.push(IncomingLesson { document, area: None, origin, naming });
    }

    fn note(&mut self, subject: impl Display, note: impl Display) {
        self.notes.push(format!("{subject}: {note}"));
    }

    fn note_once(&mut self, subject: impl Display, note: impl Display) {
        let note = format!("{subject}: {note}");
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// The globs that are valid patterns, with a note for each that is not.
    fn patterns(&mut self, subject: &str, globs: impl IntoIterator<Item = String>) -> Patterns {
        let parsed = globs.into_iter().map(|glob| glob.parse::<Pattern>());
        parsed
            .filter_map(|pattern| {
                pattern.map_err(|error| self.note(subject, format!("left out: {error}"))).ok()
            })
            .collect()
    }
}

/// `id`, told apart from its namesakes by some digits of the hash of `text`.
fn hashed_id(id: &LessonId, text: &str, digits: usize) -> Result<LessonId> {
    format!("{id}-{}", &hex::encode(Sha256::digest(text))[..digits]).parse()
}

/// A page of prose. Text that was pasted from the web has no-break spaces after its list markers.
fn read_page(path: &Path, name: &str) -> Result<String> {
    Ok(decode(&read_bytes(path)?, name)?.replace('\u{a0}', " "))
}

fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    if read.context(Code::Io, format_args!("cannot read {}", path.display()))? as u64
        > MAX_FILE_BYTES
    {
        let message = format!("{} is larger than {} MiB", path.display(), MAX_FILE_BYTES >> 20);
        return Err(Error::new(Code::TooLarge, message).hint("split it, and import the parts."));
    }
    Ok(bytes)
}

/// The text of a file, without a byte order mark and with LF line ends.
fn decode(bytes: &[u8], name: &str) -> Result<String> {
    match crate::text::decode_exactly(bytes) {
        Some(text) if !text.contains('\0') => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
        Some(_) | None => Err(Error::new(Code::InvalidInput, format!("{name} is not UTF-8 text"))
            .hint("save it as UTF-8.")),
    }
}

/// The path from the root or, for a file elsewhere, its name: where a person keeps their
/// files does not belong in a shared ledger.
fn name_of(repo: &Repo, path: &Path) -> String {
    let outside = || path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let name = repo.path_from_root(&path.to_string_lossy()).unwrap_or_else(|_| outside());
    if name.contains('\n') { one_line(&name) } else { name }
}
