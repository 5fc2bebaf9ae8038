//! Following what an agent changes, and telling it at once when that brings back a retired name.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::event::FileEdit;
use super::turn::Turn;
use crate::agents::activity::{self, Activity};
use crate::agents::frame;
use crate::cache::Catalog;
use crate::error::Result;
use crate::guard::{Hit, Scanner};
use crate::text::some_of;

/// The gate reads larger files; a hook has no time to.
const MAX_FILE_BYTES: u64 = 4 << 20;
const WORDS_OF_A_COMMAND: usize = 64;
const HITS_SHOWN: usize = 8;

const LEAD: &str = "That change brings back something that this team has retired (git lessons), \
                    and a push that holds it is refused. Quoted from the team's notes:";

impl Turn<'_> {
    /// The repository's files that are words of a command line.
    pub(super) fn files_named_in(&self, line: &str) -> Vec<String> {
        let words = line.split(|c: char| c.is_whitespace() || "\"'`;|&<>=:".contains(c));
        let paths = words.filter(|word| !word.is_empty()).take(WORDS_OF_A_COMMAND);
        let files = paths.map(|word| self.event.cwd.join(word)).filter(|path| path.is_file());
        let mut files: Vec<_> = files.filter_map(|file| self.in_repo(&file)).collect();
        files.sort_unstable();
        files.dedup();
        files
    }

    /// Takes those of a command's files that changed since the previous event for its edits.
    pub(super) fn after_command(&mut self, named: &[String]) -> Result<()> {
        let (Ok(root), Some(since)) = (self.repo.root(), self.session.memory.last_event) else {
            return Ok(());
        };
        let is_newer = |path: &PathBuf| written_at(path) >= Some(since);
        let written = named.iter().map(|path| root.join(path)).filter(is_newer);
        let edits: Vec<_> =
            written.map(|path| FileEdit { path, removed: None, added: None }).collect();
        self.after_edits(&edits)
    }

    pub(super) fn after_edits(&mut self, edits: &[FileEdit]) -> Result<()> {
        let edits: Vec<_> =
            edits.iter().filter_map(|edit| Some((self.in_repo(&edit.path)?, edit))).collect();
        self.session.memory.edited.extend(edits.iter().map(|(path, _)| path.clone()));
        if edits.is_empty() || !self.event.reaches_model() {
            return Ok(());
        }
        let guards = Catalog::open(self.ledger)?.with_text_guards()?;
        let scanner = Scanner::new(&guards, Some(&self.repo.head_name()?))?;
        if scanner.is_empty() {
            return Ok(());
        }
        let mut hits = Vec::new();
        for (path, edit) in edits {
            hits.extend(self.brought_back(&scanner, &path, edit)?);
        }
        hits.sort_by(|a, b| (&a.path, a.line, &a.term).cmp(&(&b.path, b.line, &b.term)));
        hits.dedup_by(|a, b| (&a.path, a.line, &a.term) == (&b.path, b.line, &b.term));
        self.report(&hits);
        Ok(())
    }

    /// The edit tells what is new; the file tells on which line, and whether it is allowed there.
    fn brought_back(
        &mut self,
        scanner: &Scanner<'_>,
        path: &str,
        edit: &FileEdit,
    ) -> Result<Vec<Hit>> {
        let fits =
            fs::metadata(&edit.path).is_ok_and(|it| it.is_file() && it.len() <= MAX_FILE_BYTES);
        let on_disk = fits.then(|| fs::read(&edit.path).ok()).flatten();
        let Some(added) = edit.added.as_deref().map(str::as_bytes).or(on_disk.as_deref()) else {
            return Ok(Vec::new());
        };
        if scanner.text(path, added).is_empty() {
            self.session.memory.hits.remove(path);
            return Ok(Vec::new());
        }
        let committed = self.repo.file_in(self.repo.head_tree()?, path)?;
        let committed = committed.map(|blob| self.repo.blob(blob)).transpose()?;
        let removed = edit.removed.as_deref().map(str::as_bytes).or(committed.as_deref());
        let mut hits = scanner.introduced(path, removed, added);

        let holds_edit = |file: &&[u8]| {
            let first = added.split(|byte| *byte == b'\n').next().unwrap_or_default();
            memchr::memmem::find(file, first).is_some()
        };
        match on_disk.as_deref().filter(holds_edit) {
            Some(file) => {
                let mut in_file = scanner.introduced(path, committed.as_deref(), file);
                in_file.retain(|hit| hits.iter().any(|new| new.term == hit.term));
                hits = in_file;
            }
            None => hits.iter_mut().for_each(|hit| hit.line = hit.line.map(|_| 0)),
        }
        // Against the commit, an old hit looks new after each later change.
        let known = self.session.memory.hits.insert(path.to_owned(), hits.len());
        if edit.removed.is_none() && known >= Some(hits.len()) {
            hits.clear();
        }
        Ok(hits)
    }

    fn report(&mut self, hits: &[Hit]) {
        if hits.is_empty() {
            return;
        }
        let line = |hit: &Hit| {
            let at = hit.line.filter(|line| *line > 0).map(|line| format!(":{line}"));
            format!(
                "{}{} [{}] {:.500}\n",
                hit.path,
                at.unwrap_or_default(),
                hit.lesson,
                hit.message()
            )
        };
        let mut text: String = hits.iter().take(HITS_SHOWN).map(line).collect();
        if hits.len() > HITS_SHOWN {
            text.push_str("`git lessons scan` lists the rest.");
        }
        self.reply.tell_model(&frame::quote(LEAD, &text));
        for hits in hits.chunk_by(|a, b| a.path == b.path) {
            let mut lessons: Vec<_> = hits.iter().map(|hit| hit.lesson.clone()).collect();
            lessons.sort_by_key(|id| id.key());
            lessons.dedup();
            let (agent, path) = (self.event.agent.to_string(), hits[0].path.clone());
            self.reply.tell_person(&format!("caught {} in {path}", some_of(&lessons, 2)));
            self.in_context().extend(lessons.iter().cloned());
            activity::note(self.repo, Activity::Edit { agent, path, lessons });
        }
    }
}

/// When a file was last written. `None` if it is not there.
pub(super) fn written_at(path: &Path) -> Option<Timestamp> {
    crate::disk::changed_at(&path.symlink_metadata().ok()?)
}
