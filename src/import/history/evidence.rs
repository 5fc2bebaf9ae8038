//! Whether a change fixed a real bug, and how much its lesson is worth.

use super::code::CodeEdit;
use super::wording::Title;
use super::words::{
    Headline, StatedPurpose, closes_issue, inner_subjects, mentions_fix, purpose_of, tells_of_harm,
};
use crate::git::Commit;

/// A change with so many points is taken for a fix.
const CONVINCING: u32 = 4;
/// More points than these do not make a lesson better.
const BEYOND_DOUBT: u32 = 8;
/// A larger edit is a rewrite, and no few lines of it are the bug.
const MAX_LINES: usize = 80;
/// With less of a fix left than this, its code is gone.
const MIN_STANDING: f64 = 0.5;

/// What a fix may turn out to be, once its code is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FixStatus {
    Standing,
    /// It was taken back, or its code has been rewritten since.
    Gone,
    Doubtful,
}

/// The points that a change's message gives it; `None` if that says it is something else.
pub fn points_for_message(commit: &Commit) -> Option<u32> {
    let subject = commit.subject();
    let body = &commit.message[subject.len()..];
    let purpose = purpose_of(subject);
    let stated = match purpose {
        StatedPurpose::Other => return None,
        StatedPurpose::Unsaid => 0,
        StatedPurpose::LikeFix => 2,
        StatedPurpose::Revert | StatedPurpose::Fix => CONVINCING,
    };
    let has_fix_inside = purpose < StatedPurpose::Revert
        && inner_subjects(&commit.message)
            .any(|inner| inner != subject && purpose_of(inner) == StatedPurpose::Fix);
    let signs = [
        purpose == StatedPurpose::Fix && tells_of_harm(subject),
        has_fix_inside,
        tells_of_harm(body),
        closes_issue(&commit.message),
    ];
    Some(stated + signs.into_iter().map(u32::from).sum::<u32>())
}

/// All the points of a change whose code has been read.
pub fn points(for_message: u32, edit: &CodeEdit, was_fixed_before: bool) -> u32 {
    let entry = &edit.changelog_entry;
    let is_listed_as_fix = mentions_fix(entry);
    let is_listed_as_harm =
        Headline::new(entry).purpose() != StatedPurpose::Other && tells_of_harm(entry);
    let signs = [
        (is_listed_as_fix, 2),
        (is_listed_as_harm && !is_listed_as_fix, 1),
        (edit.adds_test, 1),
        (was_fixed_before, 1),
    ];
    let found: u32 = signs.iter().filter(|(is_there, _)| *is_there).map(|(_, points)| points).sum();
    (for_message + found).saturating_sub(2 * u32::from(edit.changes_only_text))
}

pub fn status(points: u32, edit: &CodeEdit) -> FixStatus {
    let lines = edit.added.len() + edit.removed.len();
    if points < CONVINCING || !(1..=MAX_LINES).contains(&lines) || edit.changes_only_types {
        FixStatus::Doubtful
    } else if edit.standing < MIN_STANDING {
        FixStatus::Gone
    } else {
        FixStatus::Standing
    }
}

/// Higher for a sure, grave, tested, small, well-told and recent fix. `age` is from 0 to 1.
pub fn worth(points: u32, edit: &CodeEdit, title: &Title, age: f64) -> f64 {
    let lines = (edit.added.len() + edit.removed.len()) as f64;
    f64::from(points.min(BEYOND_DOUBT))
        + 0.7 * f64::from(title.clarity.min(9))
        + 2.0 * f64::from(title.is_grave())
        + 2.0 * f64::from(edit.adds_test)
        + 2.0 * edit.standing
        - 2.0 * age
        - lines / 20.0
}
