//! The lessons on their branch: reading, writing and merging.

mod drafts;
mod dropped;
mod edit;
mod history;
mod local_proofs;
pub mod merge;
mod names;
mod published;
mod settings;
mod tips;
mod undo;
mod view;

use std::cell::OnceCell;
use std::collections::BTreeSet;

use bstr::ByteSlice;
use rayon::prelude::*;

pub use drafts::{Drafts, Proposal};
pub use dropped::DroppedDraft;
pub use edit::LedgerEdit;
pub use history::LedgerRevision;
pub use local_proofs::{fetched_proofs, local_proofs, move_local_proofs};
pub use names::LedgerNames;
pub use published::{is_in_old_commit, is_old_hazard};
pub use settings::{
    DocsSettings, InstallAction, InstallKind, InstallPolicy, Pack, SETTINGS_FILE, Settings,
    check_format,
};
pub use tips::{Tips, mark_seen, write_commit};
pub use undo::undo;

use crate::error::{Code, Error, Result};
use crate::git::{Mode, Oid, Repo};
use crate::lesson::{Document, LessonId, MAX_LESSON_BYTES, ParseError};
use crate::text;
use crate::warning::Warning;
use view::{View, ViewKind};

/// Where imported lessons wait until a person accepts them.
pub const IMPORTED_AREA: &str = "imported";

/// Whether the lesson at `path` is one that no person has accepted.
pub fn is_imported(path: &str) -> bool {
    let folder = path.strip_prefix("lessons/").and_then(|rest| rest.split_once('/'));
    folder.is_some_and(|(area, _)| area == IMPORTED_AREA)
}

const MAX_FILES: usize = 200_000;
/// For the files that are not lessons, such as the settings.
const MAX_FILE_BYTES: usize = 1 << 20;

/// The lessons as they stand at one moment. Opening one moves no ref and uses no network.
pub struct Ledger {
    /// Holds the merge of a local and a remote ledger that have both moved.
    repo: Repo,
    view: View,
    settings: Settings,
    /// Why `ledger.toml` does not parse, while an earlier version stands in.
    settings_problem: Option<ParseError>,
    files: OnceCell<Vec<File>>,
}

/// A Markdown file under `lessons/` or `packs/`.
#[derive(Clone, Debug)]
pub struct File {
    pub path: String,
    pub blob: Oid,
    mode: Mode,
}

/// What became of reading a [`File`].
pub struct Reading {
    /// The file, or else its last good version. With none, a file whose only fault is a misspelt
    /// key is read as it is written.
    pub document: Option<Document>,
    pub problem: Option<ParseError>,
    /// Whether `document` is an earlier version.
    pub has_stand_in: bool,
}

impl Ledger {
    /// The ledger as this clone knows it: the local branch and the remote-tracking one, together.
    pub fn open(repo: &Repo) -> Result<Self> {
        let repo = repo.in_memory();
        Self::from_view(View::current(&repo)?, repo)
    }

    /// As [`Self::open`], without drafts: under review, only the remote's ledger binds anyone.
    pub fn in_force(repo: &Repo) -> Result<Self> {
        let repo = repo.in_memory();
        Self::from_view(View::in_force(&repo)?, repo)
    }

    /// The ledger as it was at a commit.
    pub fn at(repo: &Repo, commit: Oid) -> Result<Self> {
        Self::from_view(View::at(repo, commit)?, repo.clone())
    }

    fn from_view(view: View, repo: Repo) -> Result<Self> {
        let mut ledger = Self {
            repo,
            view,
            settings: Settings::default(),
            settings_problem: None,
            files: OnceCell::new(),
        };
        let text = ledger.file(SETTINGS_FILE)?.unwrap_or_default();
        settings::check_format(&text)?;
        match Settings::parse(&text) {
            Ok(settings) => ledger.settings = settings,
            Err(problem) => {
                let earlier = ledger.last_version(SETTINGS_FILE, |blob| {
                    let text = ledger.repo.blob_within(blob, MAX_FILE_BYTES)?;
                    Ok(text.and_then(|text| Settings::parse(&text).ok()))
                })?;
                ledger.settings = earlier.ok_or_else(|| {
                    problem.clone().at(SETTINGS_FILE).hint("mend it on the ledger's branch.")
                })?;
                ledger.settings_problem = Some(problem);
            }
        }
        Ok(ledger)
    }

    /// The repository, with whatever objects this view of the ledger needs.
    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    /// The newest commit; the local one, where two are read together.
    pub fn commit(&self) -> Oid {
        self.view.tips[0]
    }

    pub fn tree(&self) -> Oid {
        self.view.tree
    }

    /// Whether this is the present, and not a commit that was asked for.
    pub fn is_current(&self) -> bool {
        !matches!(self.view.kind, ViewKind::Past)
    }

    /// The remote's ledger, if it was rewritten, and so is no part of this one.
    pub fn rewritten_as(&self) -> Option<Oid> {
        let ViewKind::Rewritten { theirs, .. } = self.view.kind else { return None };
        theirs
    }

    /// Whether a change made now would be a draft.
    pub fn takes_drafts(&self) -> bool {
        matches!(self.view.kind, ViewKind::Drafts(_))
    }

    pub fn has_unproposed_drafts(&self) -> bool {
        matches!(&self.view.kind, ViewKind::Drafts(drafts) if drafts.tree != drafts.proposed)
    }

    /// The lessons that differ here from what the team has reviewed.
    pub fn drafts(&self) -> Result<BTreeSet<LessonId>> {
        let ViewKind::Drafts(drafts) = &self.view.kind else { return Ok(BTreeSet::new()) };
        let changes = diff(&self.repo, self.repo.tree_of(drafts.remote)?, self.tree())?;
        Ok(changes.iter().filter_map(|change| merge::id_at(&change.path)).collect())
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn settings_problem(&self) -> Option<&ParseError> {
        self.settings_problem.as_ref()
    }

    /// What a reader should know about how this view came to be.
    pub fn warnings(&self) -> Vec<Warning> {
        let stands_in = |problem: ParseError| Warning::StandsIn(problem.at(SETTINGS_FILE));
        let settings = self.settings_problem.clone().map(stands_in);
        self.view
            .warnings
            .iter()
            .cloned()
            .chain(settings)
            .chain(self.settings.installs.unknown_keys())
            .collect()
    }

    /// The content of any file on the branch.
    pub fn file(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let Some(blob) = self.repo.file_in(self.tree(), path)? else { return Ok(None) };
        let too_large = || {
            Error::new(
                Code::TooLarge,
                format!("{path} is larger than {} MiB", MAX_FILE_BYTES >> 20),
            )
            .hint("mend it on the ledger's branch.")
        };
        self.repo.blob_within(blob, MAX_FILE_BYTES)?.ok_or_else(too_large).map(Some)
    }

    /// Every lesson file, sorted by path. None is read.
    pub fn files(&self) -> Result<&[File]> {
        if let Some(files) = self.files.get() {
            return Ok(files);
        }
        let entries =
            self.repo.list_tree_within(self.tree(), &["lessons", "packs"], MAX_FILES)?.into_iter();
        let files = entries.map(|entry| File {
            path: entry.path.to_str_lossy().into_owned(),
            blob: entry.id,
            mode: entry.mode,
        });
        Ok(self.files.get_or_init(|| files.filter(|file| name_at(&file.path).is_some()).collect()))
    }

    pub fn find(&self, id: &LessonId) -> Result<Option<&File>> {
        Ok(self.files()?.iter().find(|file| file.id().is_ok_and(|found| found == *id)))
    }

    /// As [`Self::find`], but an unknown id is an error that suggests what was meant.
    pub fn require(&self, id: &LessonId) -> Result<&File> {
        if let Some(file) = self.find(id)? {
            return Ok(file);
        }
        let known: Vec<String> =
            self.files()?.iter().filter_map(|file| name_at(&file.path)).collect();
        let error = Error::new(Code::UnknownLesson, format!("there is no lesson {id}"));
        Err(match text::nearest(id.as_str(), known.iter().map(String::as_str)).as_slice() {
            [] => error,
            near => error.hint(format!("did you mean {}?", near.join(" or "))),
        })
    }

    /// The lesson `id`, or its last version that parsed.
    pub fn document(&self, id: &LessonId) -> Result<Document> {
        let file = self.require(id)?;
        let parsed = self.parse(file, file.blob)?;
        let document = self.reading(file, parsed.clone())?.document;
        document.map_or_else(|| parsed.map_err(|problem| file.broken(problem)), Ok)
    }

    /// Parses a file. If it has a fault, its last good version stands in, so that a typo
    /// neither switches a rule off nor stops the team.
    pub fn read(&self, file: &File) -> Result<Reading> {
        self.reading(file, self.parse(file, file.blob)?)
    }

    /// As [`Self::read`], for many files, which are parsed on all cores.
    pub fn read_each(&self, files: &[&File]) -> Result<Vec<Reading>> {
        let texts = files.iter().map(|file| self.unparsed(file, file.blob));
        let texts: Vec<Unparsed> = texts.collect::<Result<_>>()?;
        let parsed: Vec<_> = texts.into_par_iter().map(parse_text).collect();
        files.iter().zip(parsed).map(|(file, parsed)| self.reading(file, parsed)).collect()
    }

    fn reading(&self, file: &File, parsed: Result<Document, ParseError>) -> Result<Reading> {
        let slip =
            parsed.as_ref().ok().and_then(|it| it.slip().map(|slip| (slip.fault_in(it), slip)));
        let (problem, is_harmless) = match (&parsed, slip) {
            (Err(problem), _) => (problem.clone(), false),
            (Ok(_), Some((problem, slip))) => (problem, !slip.disarms()),
            (Ok(_), None) => {
                return Ok(Reading { document: parsed.ok(), problem: None, has_stand_in: false });
            }
        };
        let stand_in = self.stand_in(file)?;
        let has_stand_in = stand_in.is_some();
        // A problem with no stand-in stops every gate, which a misspelt `tags` is not worth.
        let problem = (has_stand_in || !is_harmless).then_some(problem);
        Ok(Reading { document: stand_in.or(parsed.ok()), problem, has_stand_in })
    }

    /// A file's bytes, whether or not they parse; `None` if it is a link, or too large.
    pub fn text_of(&self, file: &File) -> Result<Option<Vec<u8>>> {
        if !file.mode.is_file() {
            return Ok(None);
        }
        self.repo.blob_within(file.blob, MAX_LESSON_BYTES)
    }

    fn stand_in(&self, file: &File) -> Result<Option<Document>> {
        let good = |blob| Ok(self.parse(file, blob)?.ok().filter(|it| it.slip().is_none()));
        self.last_version_of_lesson(&file.path, good)
    }

    /// One version of a file, as it is written.
    pub fn parse(&self, file: &File, blob: Oid) -> Result<Result<Document, ParseError>> {
        self.unparsed(file, blob).map(parse_text)
    }

    fn unparsed(&self, file: &File, blob: Oid) -> Result<Unparsed> {
        let id = match file.id() {
            Ok(id) => id,
            Err(error) => return Ok(Err(ParseError::new(1, error.message))),
        };
        if !file.mode.is_file() {
            return Ok(Err(ParseError::new(1, "a lesson must be a plain file, not a link")));
        }
        let text = self.repo.blob_within(blob, MAX_LESSON_BYTES)?;
        Ok(text.ok_or_else(ParseError::too_large).map(|text| (id, text)))
    }
}

/// A lesson's id and text, or why its file is not worth parsing.
type Unparsed = Result<(LessonId, Vec<u8>), ParseError>;

fn parse_text(unparsed: Unparsed) -> Result<Document, ParseError> {
    unparsed.and_then(|(id, text)| Document::parse(id, &text))
}

impl File {
    pub fn id(&self) -> Result<LessonId> {
        name_at(&self.path).unwrap_or_default().parse()
    }

    /// The error for a command that needs this file to parse.
    pub fn broken(&self, problem: ParseError) -> Error {
        let error = problem.at(&self.path);
        let edit =
            format!("mend it with `git lessons edit {}`.", name_at(&self.path).unwrap_or_default());
        error.also_hint(edit)
    }
}

/// The paths at which two trees of the ledger differ.
pub fn diff(repo: &Repo, old: Oid, new: Oid) -> Result<Vec<crate::git::PathChange>> {
    repo.diff_trees_within(old, new, MAX_FILES)
}

/// The lessons by id, and the other files by path, in which two trees of the ledger differ.
pub fn changed(repo: &Repo, old: Oid, new: Oid) -> Result<Vec<String>> {
    let changes = diff(repo, old, new)?;
    let names: BTreeSet<String> = changes.iter().map(|it| merge::name_of(&it.path)).collect();
    Ok(names.into_iter().collect())
}

/// The id that a path on the branch stands for, valid or not; `None` if it is no lesson's.
pub fn name_at(path: &str) -> Option<String> {
    let (stem, _) =
        path.rsplit_once('.').filter(|(_, extension)| extension.eq_ignore_ascii_case("md"))?;
    match stem.split('/').collect::<Vec<_>>().as_slice() {
        ["lessons", .., name] => Some((*name).to_owned()),
        ["packs", pack, .., name] => Some(format!("{pack}/{name}")),
        _ => None,
    }
}
