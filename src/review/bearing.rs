//! The lessons that bear on each hunk, and why, in a reviewer's words.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::hunk::{Hunk, changed_paths, text_in};
use crate::brief::{Anchor, Bearing, LessonIndex, PathReach, TouchedFile, bearing_on};
use crate::error::Result;
use crate::finding::Finding;
use crate::git::Repo;
use crate::ledger::{Ledger, is_imported};
use crate::lesson::{Lesson, LessonId};
use crate::text::count;
use crate::verdict::CodeChange;

const MOST_PER_HUNK: usize = 4;

#[derive(Serialize)]
pub struct ReviewedHunk {
    #[serde(flatten)]
    pub hunk: Hunk,
    /// The closest first.
    pub lessons: Vec<HunkLesson>,
    /// How many more bear on it, less closely.
    pub more_lessons: usize,
    /// Those lessons, which a model still reads.
    #[serde(skip)]
    pub unshown: Vec<HunkLesson>,
}

#[derive(Serialize)]
pub struct HunkLesson {
    pub id: LessonId,
    pub title: String,
    pub fix: Option<String>,
    pub by: BearingKind,
    /// A clause.
    pub why: String,
    /// False for a starter lesson, and for an imported one that no person has looked at.
    pub accepted: bool,
}

/// How a lesson comes to a hunk, from the closest way.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum BearingKind {
    Guard,
    Fix,
    Symbol,
    NearFix,
    Path,
}

/// Hunks on which the same lessons bear for the same reasons, so that those are said once.
pub struct HunkGroup<'r> {
    pub hunks: Vec<&'r Hunk>,
    pub lessons: &'r [HunkLesson],
    pub more_lessons: usize,
}

pub fn reviewed_hunks(
    repo: &Repo,
    ledger: &Ledger,
    change: &CodeChange,
    findings: &[Finding],
) -> Result<Vec<ReviewedHunk>> {
    let (base, head) = (change.base_trees(repo)?[0], repo.tree_of(change.head)?);
    let imported = ledger.files()?.iter().filter(|file| is_imported(&file.path));
    let mut finder = Finder {
        index: LessonIndex::open(ledger)?,
        imported: imported.filter_map(|file| file.id().ok()).collect(),
        hits: HashMap::new(),
    };
    for hit in findings.iter().filter(|finding| finding.is_hit()) {
        finder.hits.entry(hit.path.as_deref().unwrap_or_default()).or_default().push(hit);
    }
    let mut hunks = Vec::new();
    for [from, to] in changed_paths(repo, base, head)? {
        let texts = text_in(repo, base, &from)?.zip(text_in(repo, head, &to)?);
        if let Some(file) = texts.and_then(|(old, new)| TouchedFile::changed(&to, old, new)) {
            hunks.extend(finder.in_file(file, from)?);
        }
    }
    Ok(hunks)
}

pub fn grouped(hunks: &[ReviewedHunk]) -> Vec<HunkGroup<'_>> {
    let (mut groups, mut known) = (Vec::new(), HashMap::new());
    for ReviewedHunk { hunk, lessons, more_lessons, .. } in hunks {
        let reasons: Vec<_> = lessons.iter().map(|lesson| (&lesson.id, &lesson.why)).collect();
        if !reasons.is_empty() {
            let at = *known.entry((reasons, more_lessons)).or_insert_with(|| {
                groups.push(HunkGroup { hunks: Vec::new(), lessons, more_lessons: *more_lessons });
                groups.len() - 1
            });
            groups[at].hunks.push(hunk);
        }
    }
    groups.sort_by_key(|group| group.lessons[0].rank());
    groups
}

impl HunkGroup<'_> {
    pub fn is_pinpointed(&self) -> bool {
        self.lessons.iter().any(HunkLesson::is_pinpointed)
    }
}

impl HunkLesson {
    /// Whether it is about these very lines, and not just about their file.
    pub fn is_pinpointed(&self) -> bool {
        self.by < BearingKind::Path
    }

    fn rank(&self) -> (bool, bool, BearingKind) {
        (!self.is_pinpointed(), !self.accepted, self.by)
    }
}

struct Finder<'f> {
    index: LessonIndex,
    imported: HashSet<LessonId>,
    /// What guards found, by path.
    hits: HashMap<&'f str, Vec<&'f Finding>>,
}

impl Finder<'_> {
    /// Lessons may still know a renamed file by its `old_path`.
    fn in_file(&self, file: TouchedFile, old_path: String) -> Result<Vec<ReviewedHunk>> {
        let (hunks, mut by_run) = (Hunk::all_of(&file), bearing_on(&self.index, &file)?);
        if old_path != file.path {
            let before = bearing_on(&self.index, &TouchedFile { path: old_path, ..file })?;
            by_run.iter_mut().zip(before).for_each(|(now, before)| now.extend(before));
        }
        let mut by_run = by_run.into_iter();
        let review = |(hunk, runs): (Hunk, usize)| {
            let mut lessons = self.caught_in(&hunk)?;
            lessons.extend(by_run.by_ref().take(runs).flatten().filter_map(|it| self.worded(it)));
            lessons.sort_by_key(HunkLesson::rank);
            let mut seen = HashSet::new();
            lessons.retain(|lesson| seen.insert(lesson.id.clone()));
            let unshown = lessons.split_off(lessons.len().min(MOST_PER_HUNK));
            Ok(ReviewedHunk { hunk, lessons, more_lessons: unshown.len(), unshown })
        };
        hunks.into_iter().map(review).collect()
    }

    fn caught_in(&self, hunk: &Hunk) -> Result<Vec<HunkLesson>> {
        // A match may start above the first line that was changed.
        let has_line = |line| hunk.lines.iter().any(|it| it.sign != '-' && it.number == line);
        let hits = self.hits.get(hunk.path.as_str()).into_iter().flatten();
        let ids = hits.filter(|hit| hit.line.is_some_and(has_line)).flat_map(|hit| &hit.lesson);
        let mut lessons = Vec::new();
        for id in ids {
            let why = "its guard finds the mistake here";
            let lesson = self.index.catalog.get(id)?;
            lessons.extend(lesson.map(|it| self.lesson(&it, BearingKind::Guard, why.into())));
        }
        Ok(lessons)
    }

    /// `None` for a retired lesson, and for one that nobody chose and that fits any such file.
    fn worded(&self, Bearing { lesson, why: anchor, .. }: Bearing) -> Option<HunkLesson> {
        let is_broad = matches!(anchor, Anchor::Path { reach, .. } if reach <= PathReach::Broad);
        let (by, why) = match anchor {
            Anchor::Fix { distance: 0, .. } => {
                (BearingKind::Fix, "this changes the lines that its fix wrote".into())
            }
            Anchor::Fix { distance, .. } => {
                (BearingKind::NearFix, format!("this is {} from its fix", count(distance, "line")))
            }
            Anchor::Symbol { symbol, .. } => (BearingKind::Symbol, format!("it is about {symbol}")),
            Anchor::Path { pattern, .. } => (BearingKind::Path, format!("it covers {pattern}")),
            Anchor::Error { .. } | Anchor::Trigger { .. } => return None,
        };
        let lesson = Some(lesson).filter(|lesson| lesson.retired.is_none())?;
        Some(self.lesson(&lesson, by, why)).filter(|lesson| lesson.accepted || !is_broad)
    }

    fn lesson(&self, lesson: &Lesson, by: BearingKind, why: String) -> HunkLesson {
        let Lesson { id, title, fix, .. } = lesson;
        let accepted = !lesson.is_seed() && !self.imported.contains(id);
        HunkLesson { id: id.clone(), title: title.clone(), fix: fix.clone(), by, why, accepted }
    }
}
