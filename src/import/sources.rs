//! Finding the files to import, and telling which reader each needs.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use walkdir::WalkDir;

use super::ast_grep::{self, AstGrepFiles, is_yaml};
use super::markdown::BlockPage;
use super::rule_files::{RuleFiles, is_instructions};
use super::{ImportBatch, adr, decode, name_of, okl, read_bytes, read_page, rules};
use crate::error::{Code, Context, Error, Result};
use crate::export::Bundle;
use crate::git::{Repo, Source};
use crate::journal::json;
use crate::ledger::{SETTINGS_FILE, Settings};
use crate::lesson::Document;
use crate::path_kind::is_vendored;

/// Some 30,000 lessons have so many.
const MAX_JSON_VALUES: usize = 500_000;

const WHAT_IS_READ: &str = "import reads an export, lesson files, \
 an okl pack or store, agents' instruction files, ADRs and ast-grep rules.";

struct SourceReader<'r> {
    repo: &'r Repo,
    batch: ImportBatch,
    /// These are added last, because they refer to each other.
    rule_files: RuleFiles<'r>,
    decisions: Vec<adr::DecisionRecord>,
    ast_grep: AstGrepFiles,
    /// The files that were read as decision records.
    records: HashSet<PathBuf>,
}

/// Reads these files and folders.
pub fn from_paths(repo: &Repo, paths: &[PathBuf]) -> Result<ImportBatch> {
    let mut reader = SourceReader::new(repo);
    for path in paths {
        if path.is_dir() { reader.folder(path)? } else { reader.file(path, None)? }
    }
    require_something(reader.finish()?)
}

/// Reads every source that the work tree has in its usual place.
pub fn from_repository(repo: &Repo) -> Result<ImportBatch> {
    let mut reader = SourceReader::new(repo);
    reader.work_tree()?;
    require_something(reader.finish()?)
}

/// Reads the work tree's instruction files, decision records and ast-grep rules. A file that
/// cannot be read is only a note.
pub fn from_project_files(repo: &Repo) -> Result<ImportBatch> {
    let mut reader = SourceReader::new(repo);
    for (name, error) in reader.project_files()? {
        reader.batch.note_unread(&name, &error);
    }
    if okl::store_in(repo.root()?).is_some() {
        reader.batch.note(".okl", "left out: `git lessons import` brings its lessons in whole");
    }
    reader.finish()
}

fn require_something(batch: ImportBatch) -> Result<ImportBatch> {
    if batch.lessons.is_empty() && batch.vocabulary.is_empty() && batch.notes.is_empty() {
        return Err(Error::new(Code::InvalidInput, "found nothing to import").hint(WHAT_IS_READ));
    }
    Ok(batch)
}

impl<'r> SourceReader<'r> {
    fn new(repo: &'r Repo) -> Self {
        Self {
            repo,
            batch: ImportBatch::default(),
            rule_files: RuleFiles::new(repo),
            decisions: Vec::new(),
            records: HashSet::new(),
            ast_grep: AstGrepFiles::default(),
        }
    }

    fn finish(mut self) -> Result<ImportBatch> {
        self.rule_files.follow_references(&mut self.batch)?;
        for page in &self.rule_files.pages {
            rules::add(&mut self.batch, page)?;
        }
        for path in std::mem::take(&mut self.rule_files.records) {
            self.record(&path)?;
        }
        adr::add(&mut self.batch, &self.decisions)?;
        ast_grep::add(&mut self.batch, &self.ast_grep)?;
        Ok(self.batch)
    }

    fn work_tree(&mut self) -> Result<()> {
        if let Some((_, error)) = self.project_files()?.into_iter().next() {
            return Err(error);
        }
        match okl::store_in(self.repo.root()?) {
            Some(store) => self.store(&store),
            None => Ok(()),
        }
    }

    /// Reads the instruction files, decision records and ast-grep rules in their usual places,
    /// and returns those that it could not.
    fn project_files(&mut self) -> Result<Vec<(String, Error)>> {
        let mut faults = Vec::new();
        let root = self.repo.root()?;
        let log = std::fs::read_to_string(root.join(adr::LOG_POINTER)).ok();
        let log = log.map(|folder| format!("{}/", folder.trim().trim_end_matches('/')));
        for candidate in self.repo.files(Source::WorkTree, &[""])?.under("") {
            let name = candidate.path.to_str_lossy();
            let path = root.join(&*name);
            let is_record = || {
                (is_markdown(&path) || adr::is_other_markup(&name))
                    && (adr::is_record_path(&name)
                        || log.as_ref().is_some_and(|it| name.starts_with(it)))
            };
            let read = if is_vendored(&name) {
                continue;
            } else if path.is_symlink() {
                self.rule_files.add_link(&mut self.batch, &path, &name)
            } else if (is_instructions(&name) || name == ast_grep::CONFIG_FILE) && path.is_file() {
                self.file(&path, None)
            } else if is_record() && path.is_file() {
                self.record(&path)
            } else {
                continue;
            };
            faults.extend(read.err().map(|error| (name.into_owned(), error)));
        }
        Ok(faults)
    }

    fn folder(&mut self, folder: &Path) -> Result<()> {
        if folder.join(SETTINGS_FILE).is_file() {
            return self.exported_folder(folder);
        }
        if self.repo.path_from_root(&folder.to_string_lossy()).is_ok_and(|path| path.is_empty()) {
            return self.work_tree();
        }
        match okl::store_in(folder) {
            Some(store) => self.store(&store),
            None => self.files_below(folder),
        }
    }

    fn exported_folder(&mut self, folder: &Path) -> Result<()> {
        let file = folder.join(SETTINGS_FILE);
        let bytes = read_bytes(&file)?;
        crate::ledger::check_format(&bytes)?;
        let settings = Settings::parse(&bytes).map_err(|problem| problem.at(file.display()))?;
        self.batch.vocabulary.extend(settings.tags.unwrap_or_default());
        if folder.join("packs").is_dir() {
            self.batch.note(
                folder.join("packs").display(),
                "left out; subscribe to them with `git lessons pack add`",
            );
        }
        let lessons = folder.join("lessons");
        if !lessons.is_dir() {
            self.batch.note(folder.display(), "has no lessons");
            return Ok(());
        }
        for path in self.walk(&lessons)? {
            if is_markdown(&path) {
                self.lesson(&path, &read_bytes(&path)?, area_of(&path, &lessons).as_deref())?;
            } else {
                self.batch.note(path.display(), "left out: not a lesson");
            }
        }
        Ok(())
    }

    fn files_below(&mut self, folder: &Path) -> Result<()> {
        let (records_before, mut prose) = (self.records.len(), Vec::new());
        for path in self.walk(folder)? {
            let name = name_of(self.repo, &path);
            let is_read = is_markdown(&path)
                || has_extension(&path, "json")
                || adr::is_other_markup(&name)
                || is_instructions(&name)
                || okl::is_registry(&path)
                || (is_yaml(&name) && self.ast_grep.read(self.repo, &path)?);
            if is_read && !path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("readme"))
            {
                if !self.known_file(&path, area_of(&path, folder).as_deref())? {
                    prose.push(path);
                }
            } else {
                self.batch.note(name, "left out: not a source of lessons");
            }
        }
        // In a folder that is mostly records, the rest are records too, or their appendices.
        let is_log = self.records.len() - records_before >= prose.len();
        prose.iter().try_for_each(|path| if is_log { self.record(path) } else { self.prose(path) })
    }

    fn walk(&mut self, folder: &Path) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for entry in WalkDir::new(folder)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".git")
        {
            let entry =
                entry.context(Code::Io, format_args!("cannot read {}", folder.display()))?;
            if entry.file_type().is_file() {
                files.push(entry.into_path());
            } else if !entry.path().is_dir() || (entry.path_is_symlink() && entry.depth() > 0) {
                self.batch.note(entry.path().display(), "left out: not a plain file");
            }
        }
        Ok(files)
    }

    fn file(&mut self, path: &Path, area: Option<&str>) -> Result<()> {
        if self.known_file(path, area)? { Ok(()) } else { self.prose(path) }
    }

    /// Reads a file. Returns false for a page that does not show what it is.
    fn known_file(&mut self, path: &Path, area: Option<&str>) -> Result<bool> {
        let name = name_of(self.repo, path);
        let bytes = read_bytes(path)?;
        if bytes.starts_with(b"SQLite format 3\0") {
            return self.store(path).map(|()| true);
        }
        let text = decode(&bytes, &name)?;
        if okl::is_registry(path) {
            okl::add_registry(&mut self.batch, &text, &name)?;
        } else if is_instructions(&name) {
            self.prose(path)?;
        } else if is_markdown(path) || adr::is_other_markup(&name) {
            let text = self.page(path)?;
            let page = BlockPage::parse(&text).map_err(|error| error.about(&name))?;
            let is_lesson = page.has("title") && page.value("type").is_some_and(|it| it != "adr");
            if is_lesson && !adr::is_in_log(&name) {
                self.lesson(path, &bytes, area)?;
            } else if adr::is_record_path(&name) || adr::looks_like_one(&page) {
                self.record(path)?;
            } else {
                return Ok(false);
            }
        } else if has_extension(path, "json") || text.trim_start().starts_with('{') {
            self.json(&text, &name)?;
        } else if !(is_yaml(&name) && self.ast_grep.read(self.repo, path)?) {
            return Err(Error::new(Code::InvalidInput, format!("cannot tell what {name} is"))
                .hint(WHAT_IS_READ));
        }
        Ok(true)
    }

    /// A page as Markdown.
    fn page(&self, path: &Path) -> Result<String> {
        let name = name_of(self.repo, path);
        let text = read_page(path, &name)?;
        Ok(adr::to_markdown(&name, &text).unwrap_or(text))
    }

    fn prose(&mut self, path: &Path) -> Result<()> {
        self.rule_files.add(path, self.page(path)?, &[])
    }

    fn record(&mut self, path: &Path) -> Result<()> {
        if self.records.insert(std::fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())) {
            let (name, text) = (name_of(self.repo, path), self.page(path)?);
            let page = BlockPage::parse(&text).map_err(|error| error.about(&name))?;
            self.decisions.extend(adr::read(&mut self.batch, &page, &name)?);
        }
        Ok(())
    }

    fn store(&mut self, path: &Path) -> Result<()> {
        let name = name_of(self.repo, path);
        okl::add_store(&mut self.batch, path, &name)
    }

    fn json(&mut self, text: &str, name: &str) -> Result<()> {
        let value = json::parse_within(text, MAX_JSON_VALUES)
            .context(Code::InvalidInput, format_args!("{name} is not valid JSON"))?;
        let value = value.ok_or_else(|| {
            Error::new(Code::TooLarge, format!("{name} has more than {MAX_JSON_VALUES} values"))
                .hint("split it, and import the parts.")
        })?;
        if okl::is_pack(&value) {
            return okl::add_pack(&mut self.batch, value, name);
        }
        if value.get("lessons").is_none() {
            let message = format!(
                "{name} has neither `lessons`, as an export does, nor `nodes`, as an okl pack does"
            );
            return Err(Error::new(Code::InvalidInput, message).hint(WHAT_IS_READ));
        }
        let bundle = Bundle::from_json(value).map_err(|error| error.about(name))?;
        self.batch.vocabulary.extend(bundle.tags.unwrap_or_default());
        for entry in bundle.lessons {
            self.batch.add(name, entry.document, entry.area.as_deref());
        }
        Ok(())
    }

    fn lesson(&mut self, path: &Path, bytes: &[u8], area: Option<&str>) -> Result<()> {
        let id = path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .parse()
            .map_err(|error: Error| error.about(path.display()))?;
        let document = Document::parse(id, bytes).map_err(|problem| problem.at(path.display()))?;
        self.batch.add(&name_of(self.repo, path), document, area);
        Ok(())
    }
}

/// The folders between `top` and the file.
fn area_of(path: &Path, top: &Path) -> Option<String> {
    let folders = path.strip_prefix(top).ok()?.parent()?.iter();
    Some(folders.map(|folder| folder.to_string_lossy()).collect::<Vec<_>>().join("/"))
}

fn is_markdown(path: &Path) -> bool {
    has_extension(path, "md") || has_extension(path, "markdown")
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}
