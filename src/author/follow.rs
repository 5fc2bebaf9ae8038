//! Writing into a lesson where its code has gone.

use super::{Written, update};
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::lesson::{Check, LessonId, Pattern, file_of};
use crate::proof::Move;
use crate::proof::trust::{self, Trusted};
use crate::verdict::whereabouts;
use crate::warning::Warning;

/// What a lesson took over, and what it gave up.
pub struct Followed {
    pub written: Written,
    pub moves: Vec<Move>,
    pub dropped: Vec<Pattern>,
}

/// Gives the lesson's files and check the new names, likely ones too, and drops what is gone.
pub fn follow(repo: &Repo, id: &LessonId) -> Result<Followed> {
    let ledger = Ledger::open(repo)?;
    let old = ledger.document(id)?.into_lesson();
    let found = whereabouts(repo, &ledger, &old)?;
    let (mut located, mut dropped) = (found.located, Vec::new());
    if let Some(loss) = found.loss {
        for lead in &loss.leads {
            if located.is_left_by(lead) {
                located.follow(lead.clone())?;
            }
        }
        let files = &mut located.lesson.files;
        dropped.extend(
            loss.patterns.iter().filter(|it| files.iter().any(|kept| kept == *it)).cloned(),
        );
        *files = files.iter().filter(|pattern| !dropped.contains(pattern)).cloned().collect();
        if files.includes().next().is_none() {
            let message = format!("{}, and nothing new is like it", loss.what);
            return Err(Error::new(Code::InvalidLesson, message).hint(loss.hint(id)));
        }
    }
    let check = old.check.clone().zip(located.command()).map(|(old, run)| Check { run, ..old });
    if Trusted::load(repo)?.lacking([&old]).is_empty() {
        trust::grant(repo, &check)?;
    }
    let mut written = update(repo, id, |lesson| {
        // Branches that still have the old names are briefed as before.
        let mut paths: Vec<Pattern> = lesson.paths.iter().cloned().collect();
        for from in located.moves.iter().map(|moved| file_of(&moved.from)) {
            if !located.lesson.files.matches(from.as_bytes())
                && !paths.iter().any(|it| it.matches(from.as_bytes()))
            {
                paths.push(Pattern::of_file(from)?);
            }
        }
        (lesson.files, lesson.check) = (located.lesson.files.clone(), check);
        lesson.paths = paths.into_iter().collect();
        Ok(())
    })?;
    written.warnings.retain(|warning| !matches!(warning, Warning::ListReplaced { .. }));
    Ok(Followed { written, moves: located.moves, dropped })
}
