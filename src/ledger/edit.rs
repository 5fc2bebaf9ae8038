//! Changing the ledger: one commit, made under the write lock.

use std::collections::{BTreeMap, HashSet};

use super::tips::write_commit;
use super::view::View;
use super::{File, IMPORTED_AREA, Ledger, LedgerNames, SETTINGS_FILE};
use crate::error::{Code, Context, Error, Result};
use crate::git::{Mode, Oid, Repo, WriteLock};
use crate::lesson::{Document, Lesson, LessonId, hazards};
use crate::warning::Warning;

/// Changes that become one commit, or nothing if it is dropped. No other writer in this clone
/// runs while it lives, so do not hold one across anything slow.
pub struct LedgerEdit {
    lock: WriteLock,
    ledger: Ledger,
    /// The new content of each path; `None` removes it.
    changes: BTreeMap<String, Option<Vec<u8>>>,
    taken: Option<HashSet<LessonId>>,
}

impl LedgerEdit {
    pub fn begin(repo: &Repo) -> Result<Self> {
        let lock = repo.lock()?;
        let ledger = Ledger::from_view(View::current(repo)?, repo.clone())?;
        Ok(Self { lock, ledger, changes: BTreeMap::new(), taken: None })
    }

    /// Starts an empty ledger. Returns false if another process just did.
    pub fn start_ledger(repo: &Repo) -> Result<bool> {
        let (lock, branch) = (repo.lock()?, LedgerNames::of(repo).local());
        if repo.resolve(&branch)?.is_some() {
            return Ok(false);
        }
        repo.move_ref(&lock, &branch, None, Self::first_commit(repo)?, "start").map(|()| true)
    }

    /// Writes the commit that a new ledger starts from. No ref moves.
    pub fn first_commit(repo: &Repo) -> Result<Oid> {
        let file =
            |text: &str| repo.write_blob(text.as_bytes()).map(|blob| Some((Mode::File, blob)));
        let files = [
            (SETTINGS_FILE, file("format = 1\n")?),
            ("README.md", file(include_str!("../../templates/ledger-README.md"))?),
            // Vercel builds every branch, unless the pushed commit tells it not to.
            ("vercel.json", file("{ \"git\": { \"deploymentEnabled\": false } }\n")?),
        ];
        let tree = repo.edit_tree(repo.empty_tree(), files)?;
        write_commit(repo, tree, &[], "Start the lessons ledger")
    }

    /// The ledger as it was before these changes.
    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    /// Adds a new lesson, in the folder `area` if there is one, and returns its path.
    pub fn add(&mut self, document: &Document, area: Option<&str>) -> Result<String> {
        let id = &document.lesson().id;
        if id.pack().is_some() {
            return Err(Error::new(
                Code::Usage,
                format!("{id} has a slash, which only a pack's lessons do"),
            )
            .hint("use --area for a folder."));
        }
        let taken = match &mut self.taken {
            Some(taken) => taken,
            none => {
                none.insert(self.ledger.files()?.iter().filter_map(|file| file.id().ok()).collect())
            }
        };
        if !taken.insert(id.clone()) {
            return Err(Error::new(
                Code::DuplicateLesson,
                format!("there is already a lesson {id}"),
            )
            .hint(format!(
                "change it with `git lessons update {id}`, or give this one another id."
            )));
        }
        let mut path = String::from("lessons/");
        for folder in
            area.iter().flat_map(|area| area.split('/')).filter(|folder| !folder.is_empty())
        {
            folder
                .parse::<LessonId>()
                .map_err(|error| error.about("an area is named like an id"))?;
            path.extend([folder, "/"]);
        }
        path.extend([id.as_str(), ".md"]);
        self.put(&path, document.text());
        Ok(path)
    }

    /// Changes a lesson, rewriting only the lines that it must, and returns it as it was and is.
    pub fn update(
        &mut self,
        id: &LessonId,
        change: impl FnOnce(&mut Lesson) -> Result<()>,
    ) -> Result<(Document, Document)> {
        let file = self.ledger.require(id)?.clone();
        let document = self.current(&file)?;
        let mut lesson = document.lesson().clone();
        change(&mut lesson)?;
        let changed = document.with(&lesson)?;
        self.put(&file.path, changed.text());
        Ok((document, changed))
    }

    /// Moves a lesson, as changed so far, out of the area of those that no person has accepted.
    pub fn accept(&mut self, id: &LessonId) -> Result<()> {
        let file = self.ledger.require(id)?.clone();
        if let Some(rest) = file.path.strip_prefix(&format!("lessons/{IMPORTED_AREA}/")) {
            let document = self.current(&file)?;
            self.remove(&file.path);
            self.put(&format!("lessons/{rest}"), document.text());
        }
        Ok(())
    }

    /// Changes `ledger.toml`, keeping its comments and layout.
    pub fn update_settings(
        &mut self,
        change: impl FnOnce(&mut toml_edit::DocumentMut),
    ) -> Result<()> {
        let bytes = match self.changes.get(SETTINGS_FILE) {
            Some(changed) => changed.clone(),
            None => self.ledger.file(SETTINGS_FILE)?,
        };
        let text = String::from_utf8(bytes.unwrap_or_default())
            .context(Code::InvalidInput, SETTINGS_FILE)?;
        let mut settings: toml_edit::DocumentMut =
            text.parse().context(Code::InvalidInput, SETTINGS_FILE)?;
        let before = settings.to_string();
        change(&mut settings);
        if settings.to_string() != before {
            self.put(SETTINGS_FILE, settings.to_string());
        }
        Ok(())
    }

    /// Sets any file on the branch.
    pub fn put(&mut self, path: &str, content: impl Into<Vec<u8>>) {
        self.changes.insert(path.to_owned(), Some(content.into()));
    }

    pub fn remove(&mut self, path: &str) {
        self.changes.insert(path.to_owned(), None);
    }

    /// What the writer should hear: what gave way in a merge, and what may not be published.
    pub fn warnings(&self) -> Result<Vec<Warning>> {
        let mut warnings = self.ledger.warnings();
        for (path, content) in &self.changes {
            let text = String::from_utf8_lossy(content.as_deref().unwrap_or_default());
            let warning = |hazard| Warning::Unpublishable { path: path.clone(), hazard };
            warnings.extend(hazards(&text)?.into_iter().map(warning));
        }
        Ok(warnings)
    }

    /// Commits the changes; `None` if they changed nothing.
    pub fn commit(self, message: &str) -> Result<Option<Oid>> {
        let Ledger { repo, view, .. } = &self.ledger;
        let mut edits = Vec::new();
        for (path, content) in &self.changes {
            let blob = content.as_deref().map(|content| repo.write_blob(content)).transpose()?;
            edits.push((path, blob.map(|blob| (Mode::File, blob))));
        }
        let tree = repo.edit_tree(view.tree, edits)?;
        if tree == view.tree {
            return Ok(None);
        }
        view.commit(repo, &self.lock, tree, message).map(Some)
    }

    /// A lesson with the changes so far. No stand-in will do: saving it would discard an edit.
    fn current(&self, file: &File) -> Result<Document> {
        let parsed = match self.changes.get(&file.path) {
            Some(Some(changed)) => Document::parse(file.id()?, changed),
            Some(None) | None => self.ledger.parse(file, file.blob)?,
        };
        parsed.map_err(|problem| file.broken(problem))
    }
}
