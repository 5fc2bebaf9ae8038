//! Following what an agent changes, and telling it at once when that repeats a known mistake.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use jiff::Timestamp;

use super::event::FileEdit;
use super::turn::Turn;
use crate::brief::frame;
use crate::cache::Catalog;
use crate::error::Result;
use crate::finding::{Finding, any_blocks};
use crate::git::Source;
use crate::guard::{Hit, Scanner, may_oblige, obligations, shortlist};
use crate::lesson::Lesson;
use crate::report::activity::{self, Activity};
use crate::text::{decode, some_of};

/// The gate reads larger files; a hook has no time to.
const MAX_FILE_BYTES: u64 = 4 << 20;
const WORDS_OF_A_COMMAND: usize = 64;
const HITS_SHOWN: usize = 8;

const LEAD: &str = "That change brings in something that this team has ruled out (git lessons)";
const REMINDER: &str = "Before that change is pushed, this team asks for more (git lessons). \
                        Quoted from the team's notes:";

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

    /// The edits to each of the repository's files.
    pub(super) fn by_path<'e>(&self, edits: &'e [FileEdit]) -> BTreeMap<String, Vec<&'e FileEdit>> {
        let mut by_path: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (path, edit) in edits.iter().filter_map(|it| Some((self.in_repo(&it.path)?, it))) {
            by_path.entry(path).or_default().push(edit);
        }
        by_path
    }

    pub(super) fn after_edits(&mut self, edits: &[FileEdit]) -> Result<()> {
        let by_path = self.by_path(edits);
        self.session.memory.edited.extend(by_path.keys().cloned());
        if by_path.is_empty() || !self.event.reaches_model() {
            return Ok(());
        }
        let branch = self.repo.head_name()?;
        let mut obliging = Catalog::open(self.ledger)?.with_obligations()?;
        obliging.retain(|lesson| {
            !lesson.skips(&branch) && by_path.keys().any(|path| may_oblige(lesson, path.as_bytes()))
        });
        self.remind(&obliging)?;

        let mut findings = Vec::new();
        for (path, edits) in by_path {
            let file = read_edited(&edits);
            let added =
                || edits.iter().flat_map(|it| it.added.as_deref()).collect::<Vec<_>>().join("\n");
            let text = file.as_deref().map_or_else(|| added().into(), decode);
            let lessons = shortlist(self.ledger, &text)?;
            let scanner = Scanner::new(self.repo, lessons.iter().filter(|it| !it.skips(&branch)))?;
            for fault in scanner.faults() {
                if self.session.memory.is_news(&["broken", &fault.message]) {
                    self.reply.tell_person(&fault.message);
                }
            }
            let hits = match &file {
                Some(file) => self.brought_in(&scanner, &path, file, &edits)?,
                None => in_fragments(&scanner, &path, &edits)?,
            };
            findings.extend(hits.into_iter().map(|hit| hit.finding));
        }
        // The gate is the place to say that a file is unchecked.
        findings.retain(Finding::is_hit);
        findings.dedup_by(|a, b| (&a.path, a.line, &a.message) == (&b.path, b.line, &b.message));
        self.report(&findings);
        Ok(())
    }

    /// Says once what the uncommitted work still owes to each lesson. It may be next on the list.
    fn remind(&mut self, lessons: &[Lesson]) -> Result<()> {
        let reminded = &mut self.session.memory.reminded;
        let lessons: Vec<_> = lessons.iter().filter(|it| !reminded.contains(&it.id)).collect();
        if lessons.is_empty() {
            return Ok(());
        }
        let committed = [Source::Tree(self.repo.head_tree()?)];
        let owed = obligations(self.repo, &lessons, &committed, Source::WorkTree)?;
        reminded.extend(owed.iter().filter_map(|finding| finding.lesson.clone()));
        if !owed.is_empty() {
            self.reply.tell_model(&frame::quote(REMINDER, &listed(&owed)));
        }
        Ok(())
    }

    /// The hits that a file owes to `edits`, and that its last commit does not have.
    fn brought_in(
        &mut self,
        scanner: &Scanner<'_>,
        path: &str,
        file: &[u8],
        edits: &[&FileEdit],
    ) -> Result<Vec<Hit>> {
        let all = scanner.text(path, file)?;
        if all.is_empty() {
            self.session.memory.told.remove(path);
            return Ok(all);
        }
        let committed = self.repo.file_in(self.repo.head_tree()?, path)?;
        let committed = committed.map(|blob| self.repo.blob(blob)).transpose()?;
        let mut hits = scanner.not_in(all.clone(), path, committed.as_deref())?;

        // Against the commit, a hit looks new again after each later edit.
        let mark = |hit: &Hit| hit.identity.map(|identity| identity.whole);
        let told =
            self.session.memory.told.insert(path.into(), hits.iter().filter_map(mark).collect());
        match undone(file, edits).filter(|_| !hits.is_empty()) {
            // The first edit of a file starts from the commit, which has just been compared.
            Some(before) if Some(&before) == committed.as_ref() => {}
            Some(before) => {
                let fresh = scanner.not_in(all, path, Some(&before))?;
                let fresh: HashSet<_> = fresh.iter().map(mark).collect();
                hits.retain(|hit| fresh.contains(&mark(hit)));
            }
            None => {
                let mut told = told.unwrap_or_default();
                hits.retain(|hit| {
                    let known = told.iter().position(|told| Some(*told) == mark(hit));
                    known.map(|at| told.swap_remove(at)).is_none()
                });
            }
        }
        Ok(hits)
    }

    fn report(&mut self, findings: &[Finding]) {
        if findings.is_empty() {
            return;
        }
        let effect = if any_blocks(findings) { "is refused" } else { "is warned of" };
        let lead =
            format!("{LEAD}, and a push that holds it {effect}. Quoted from the team's notes:");
        self.reply.tell_model(&frame::quote(&lead, &listed(findings)));
        for findings in findings.chunk_by(|a, b| a.path == b.path) {
            let mut lessons: Vec<_> = findings.iter().filter_map(|it| it.lesson.clone()).collect();
            lessons.sort_by_key(|id| id.key());
            lessons.dedup();
            let (agent, path) =
                (self.event.agent.to_string(), findings[0].path.clone().unwrap_or_default());
            self.reply.tell_person(&format!("caught {} in {path}", some_of(&lessons, 2)));
            self.in_context().extend(lessons.iter().cloned());
            activity::note(self.repo, Activity::Edit { agent, path, lessons });
        }
    }
}

pub(super) fn listed(findings: &[Finding]) -> String {
    let lines = |finding: &Finding| {
        let place = Finding { column: None, ..finding.clone() }.place();
        let lesson = finding.lesson.as_ref().map(ToString::to_string).unwrap_or_default();
        let more = finding.diff().or(finding.hint.clone()).map(|more| format!("{more:.400}\n"));
        format!("{place} [{lesson}] {:.400}\n{}", finding.message, more.unwrap_or_default())
    };
    let mut text: String = findings.iter().take(HITS_SHOWN).map(lines).collect();
    if findings.len() > HITS_SHOWN {
        text.push_str("`git lessons scan` lists the rest.");
    }
    text
}

/// The file that `edits` changed, if it can be read and shows them.
pub(super) fn read_edited(edits: &[&FileEdit]) -> Option<Vec<u8>> {
    let last = edits.last()?;
    fs::metadata(&last.path).ok().filter(|it| it.is_file() && it.len() <= MAX_FILE_BYTES)?;
    let first_added = last.added.as_deref().and_then(|added| added.lines().next());
    fs::read(&last.path).ok().filter(|file| file.contains_str(first_added.unwrap_or_default()))
}

/// The file as it was before `edits`, if they say enough to tell.
pub(super) fn undone(file: &[u8], edits: &[&FileEdit]) -> Option<Vec<u8>> {
    edits.iter().rev().try_fold(file.to_vec(), |text, edit| {
        let (added, removed) = (edit.added.as_ref()?, edit.removed.as_ref()?);
        (text.find_iter(added).take(2).count() == 1).then(|| text.replace(added, removed))
    })
}

/// What can be told from the edits alone: not the line.
fn in_fragments(scanner: &Scanner<'_>, path: &str, edits: &[&FileEdit]) -> Result<Vec<Hit>> {
    let mut hits = Vec::new();
    for FileEdit { removed, added, .. } in edits {
        let Some(added) = added else { continue };
        hits.extend(scanner.introduced(
            path,
            removed.as_deref().map(str::as_bytes),
            added.as_bytes(),
        )?);
    }
    hits.iter_mut().for_each(|hit| hit.finding.line = None);
    Ok(hits)
}

/// When a file was last written. `None` if it is not there.
pub(super) fn written_at(path: &Path) -> Option<Timestamp> {
    crate::disk::changed_at(&path.symlink_metadata().ok()?)
}
