//! A check that was seen to fail on its bug must go on doing so when its tests change.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};

use super::bite::BiteResult;
use super::bug_record::{BugRecord, mark_of};
use super::fix::FixEdits;
use super::run::{Doubt, Teeth};
use super::trust::Trusted;
use super::{Bug, CheckResult, Observation, Run, Runs, Site, Snapshot, Snapshots, Trial, Verifier};
use crate::error::Result;
use crate::git::{Oid, PathChange, Source};
use crate::lesson::file_of;

/// What came of putting the bug back.
enum Rebite {
    /// The commit with whose bug the check failed.
    Marked(String),
    /// With what the check printed.
    Doubted(Doubt, String),
}

impl Verifier<'_> {
    /// Gives a pass the mark of its tests. If they have none, the bug is put back, and a check
    /// that passes even then has failed. `starting` is as for [`Self::bite`].
    pub(super) fn hold_to_bug(
        &self,
        seen: &mut Observation<'_>,
        site: Site,
        starting: impl FnMut(&str, usize),
    ) -> Result<()> {
        let lesson = &seen.trial.located.lesson;
        let runs = Runs::open(self.repo)?.of(&lesson.id)?;
        let tested = seen.tested.as_ref().filter(|_| seen.attempt.passed());
        let (Some(tested), Some(record)) = (tested, BugRecord::of(self.repo, lesson, &runs)) else {
            return Ok(());
        };
        let here = Snapshots::new(self.repo, site.source(self.repo)?, [lesson])?;
        let tests = record.tests(tested, &here)?;
        let earlier: Vec<&Run> = record.with_tests(&tests).collect();
        let had = |why| earlier.iter().any(|run| run.teeth.why == Some(why));
        // A new check need not be about the old bug, so it can only gain by being tried.
        let is_bound = record.is_for_this_check();

        let rebite = if let Some(commit) = earlier.iter().copied().find_map(mark_of) {
            Rebite::Marked(commit.to_string())
        } else if had(Doubt::PassesWithBug) && !is_bound {
            Rebite::Doubted(Doubt::PassesWithBug, String::new())
        } else if had(Doubt::DoesNotBuild) {
            Rebite::Doubted(Doubt::DoesNotBuild, String::new())
        } else {
            match self.bite_again(seen.trial, site, record.first, &here, starting)? {
                // Rewriting the code does not redeem these tests.
                Rebite::Doubted(_, output) if had(Doubt::PassesWithBug) => {
                    Rebite::Doubted(Doubt::PassesWithBug, output)
                }
                rebite => rebite,
            }
        };
        seen.teeth = Teeth { tests: Some(tests.clone()), ..Teeth::default() };
        match rebite {
            Rebite::Marked(commit) => seen.teeth.fails_at = Some(commit),
            Rebite::Doubted(why, output) => {
                seen.teeth.why = Some(why);
                if why == Doubt::PassesWithBug && is_bound {
                    let reason = "exit 0 even with the bug put back, so it does not catch the bug";
                    seen.attempt.verdict = CheckResult::Fail { reason: reason.into() };
                    seen.attempt.output = output;
                }
                // Once is enough for a warning.
                seen.attempt.why = (!seen.attempt.passed() || !had(why)).then_some(why);
            }
        }
        Ok(())
    }

    fn bite_again(
        &self,
        trial: &Trial,
        site: Site,
        (snapshot, run): &(Oid, Run),
        here: &Snapshots<'_>,
        starting: impl FnMut(&str, usize),
    ) -> Result<Rebite> {
        let doubted = |why| Ok(Rebite::Doubted(why, String::new()));
        let fix = match &run.teeth.fix {
            Some(fix) => Some(fix.clone()),
            None => self.fix_of_older_run(trial, *snapshot, run, here)?,
        };
        let fix = match fix {
            Some(fix) if self.may_take_back(&fix, site)? => fix,
            Some(_) | None => return doubted(Doubt::NotInHistory),
        };
        let Some(reversal) = fix.reversal(self.repo, here, &trial.located.lesson.files)? else {
            return doubted(Doubt::FixChanged);
        };
        let bite = self.bite(trial, site, &reversal.changes, starting)?;
        let why = match bite.result {
            BiteResult::Passes => Doubt::PassesWithBug,
            BiteResult::FailsWithFix(_) => Doubt::FailsOnCopy,
            // Old lines among rewritten ones may fail for any reason.
            _ if !reversal.is_exact => Doubt::FixChanged,
            BiteResult::DoesNotBuild => Doubt::DoesNotBuild,
            BiteResult::Fails | BiteResult::Hangs => return Ok(Rebite::Marked(fix.before)),
        };
        Ok(Rebite::Doubted(why, bite.output))
    }

    /// The check will run the code that is put back, and anyone who can push can write a run.
    fn may_take_back(&self, fix: &FixEdits, site: Site) -> Result<bool> {
        let head = match site {
            Site::WorkTree => self.repo.resolve("HEAD")?,
            Site::CopyOf(commit) => Some(commit),
        };
        Ok(self.trusts_all
            || Trusted::load(self.repo)?.has_digest(&fix.digest())
            || fix.is_from_history(self.repo, head)?)
    }

    /// An older run names only the commit. Its snapshot names the fixed version of each file that
    /// is governed whole; for the others, the present version stands in.
    fn fix_of_older_run(
        &self,
        trial: &Trial,
        snapshot: Oid,
        run: &Run,
        here: &Snapshots<'_>,
    ) -> Result<Option<FixEdits>> {
        let commit = mark_of(run).filter(|commit| self.repo.has_object(*commit));
        let (Some(commit), Some(snapshot)) = (commit, Snapshot::load(self.repo, snapshot)) else {
            return Ok(None);
        };
        let lesson = &trial.located.lesson;
        let then = Snapshots::new(self.repo, Source::Tree(self.repo.tree_of(commit)?), [lesson])?;
        let mut changes: BTreeMap<BString, PathChange> = BTreeMap::new();
        for place in snapshot.places() {
            let path = BString::from(file_of(&place.to_str_lossy()));
            let (old, present) =
                (then.files().entry(path.as_bstr()), here.files().entry(path.as_bstr()));
            let fixed = snapshot.blob_at(place).filter(|blob| self.repo.has_object(*blob));
            let new = present?.map(|(mode, blob)| (mode, fixed.unwrap_or(blob)));
            changes.insert(path.clone(), PathChange { path, old: old?, new });
        }
        let bug = Bug { commit, keep: None };
        let is_fixed = |it: &PathChange| it.old != it.new && !bug.keeps(it, &trial.check);
        let changes: Vec<_> = changes.into_values().filter(is_fixed).collect();
        FixEdits::of(self.repo, commit, &changes, here.files()).map(Some)
    }
}
