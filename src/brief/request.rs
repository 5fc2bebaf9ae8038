//! What a briefing is asked about, and how people and agents name the code in it.

use std::ops::RangeInclusive;
use std::path::Path;

use super::meaning::Backlog;
use super::touched::TouchedFile;
use crate::error::Result;
use crate::git::{Repo, Source};
use crate::lesson::{LessonId, split_symbol};
use crate::verdict::CodeChange;

/// Of a larger change, the other files are briefed as wholes.
const MOST_FILES_COMPARED: usize = 200;

#[derive(Default)]
pub struct BriefRequest {
    pub task: String,
    /// Whole files or folders, from the repository's root. They need not exist.
    pub paths: Vec<String>,
    /// Files of which only some lines are concerned.
    pub touched: Vec<TouchedFile>,
    pub errors: Vec<String>,
    /// Files that were worked on just before. Their names help to read a short task.
    pub recent_files: Vec<String>,
    /// The most lessons, in both tiers together.
    pub limit: Option<usize>,
    /// The most tokens of text.
    pub budget: Option<usize>,
    /// Only the lessons of the first tier, each on one line.
    pub compact: bool,
    /// Lessons that the reader has seen. Weaker matches do not take their place.
    pub leave_out: Vec<LessonId>,
    /// Lessons of which the reader has seen only a line. They may still come in full.
    pub named_before: Vec<LessonId>,
    pub explain: bool,
    pub backlog: Backlog,
}

impl BriefRequest {
    /// Whether it asks about nothing.
    pub fn is_empty(&self) -> bool {
        self.task.trim().is_empty()
            && self.paths.is_empty()
            && self.touched.is_empty()
            && self.errors.is_empty()
    }

    /// The paths that it names, and those of the recent files.
    pub(super) fn files(&self) -> impl Iterator<Item = &str> {
        let touched = self.touched.iter().map(|file| &file.path);
        self.paths.iter().chain(touched).chain(&self.recent_files).map(String::as_str)
    }

    /// Adds the lines that are `touched`, or all of `path` if those are not known.
    pub fn add_file(&mut self, path: String, touched: Option<TouchedFile>) {
        match touched {
            Some(file) => self.touched.push(file),
            None => self.paths.push(path),
        }
    }

    /// Adds a place as it was typed: `PATH`, `FILE:LINE`, `FILE:FIRST-LAST` or `FILE#Symbol`.
    pub fn add_place(&mut self, repo: &Repo, typed: &str) -> Result<()> {
        if Path::new(typed).exists() {
            self.paths.push(repo.path_from_root(typed)?);
        } else if let (file, Some(symbol)) = split_symbol(typed) {
            let path = repo.path_from_root(file)?;
            self.add_file(path.clone(), TouchedFile::at_symbol(repo, &path, symbol));
        } else if let Some((file, numbers)) = split_lines(typed) {
            let path = repo.path_from_root(file)?;
            self.add_file(path.clone(), TouchedFile::at_lines(repo, &path, &numbers));
        } else {
            self.paths.push(repo.path_from_root(typed)?);
        }
        Ok(())
    }

    /// Adds what the work tree has changed since it parted from the revision `base`.
    pub fn add_change(&mut self, repo: &Repo, base: &str) -> Result<()> {
        repo.root()?;
        for tree in CodeChange::between(repo, &[base.to_owned()], "HEAD")?.base_trees(repo)? {
            for file in repo.differences(tree, Source::WorkTree)? {
                if file.from != file.to {
                    self.paths.extend([file.from, file.to]);
                } else if self.touched.len() < MOST_FILES_COMPARED {
                    let touched = TouchedFile::changed_since(repo, tree, &file.to)?;
                    self.add_file(file.to, touched);
                } else {
                    self.paths.push(file.to);
                }
            }
        }
        Ok(())
    }
}

/// Splits `cart.py:12` and `cart.py:12-30`. A compiler's `cart.py:12:5` has a column too.
fn split_lines(typed: &str) -> Option<(&str, RangeInclusive<usize>)> {
    let (file, numbers) = typed.trim_end_matches(':').rsplit_once(':')?;
    let (first, last) = numbers.split_once('-').unwrap_or((numbers, numbers));
    let numbers = first.parse().ok()?..=last.parse().ok()?;
    let before_column =
        file.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)));
    Some(before_column.map_or((file, numbers), |(file, line)| (file, line..=line)))
}
