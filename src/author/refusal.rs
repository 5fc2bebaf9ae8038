//! What is refused, because the lesson would guard less than it seems to.

use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::guard;
use crate::lesson::{Lesson, Patterns};
use crate::proof::Snapshots;
use crate::verdict::Subject;

/// Refuses a guard that does not prove itself, which would stop every gate of the team.
pub fn require_sound_guards(lesson: &Lesson) -> Result<()> {
    let fault = guard::faults(lesson).into_iter().next().filter(|_| lesson.retired.is_none());
    fault.map_or(Ok(()), |(_, fault)| Err(fault.about(&lesson.id)))
}

/// Refuses a new pattern that matches nothing: a typo would guard nothing, in silence. One that
/// was there `before` may be another branch's.
pub fn require_matches(repo: &Repo, lesson: &Lesson, before: &Patterns) -> Result<()> {
    if lesson.files == *before {
        return Ok(());
    }
    let here = Snapshots::new(repo, Subject::here(repo)?.source, [lesson])?;
    let nothing = |what: String| {
        Error::new(
            Code::InvalidLesson,
            format!("{what} matches no file that git tracks or would add"),
        )
        .hint(
            "patterns are case-sensitive, and on the command line start from \
             the current folder; for files yet to be written, give `paths` instead.",
        )
    };
    for pattern in
        lesson.files.includes().filter(|pattern| !before.iter().any(|old| old == *pattern))
    {
        let snapshot = here.take(&[pattern.clone()].into_iter().collect())?;
        if let Some(why) = snapshot.unsupported() {
            return Err(
                Error::new(Code::Unsupported, why).hint("name the whole file, without `#`.")
            );
        }
        if let Some(gone) = snapshot.gone() {
            return Err(Error::new(Code::InvalidLesson, gone)
                .hint("check the path and the name, or name the whole file, without `#`."));
        }
        if snapshot.is_empty() {
            return Err(nothing(format!("the pattern `{pattern}`")));
        }
    }
    if lesson.files.iter().any(|pattern| pattern.excludes()) && here.take(&lesson.files)?.is_empty()
    {
        return Err(nothing(format!("with its exclusions, `{}`", lesson.files)));
    }
    Ok(())
}
