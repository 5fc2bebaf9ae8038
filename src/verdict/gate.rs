//! Which findings a change caused. You are blocked only by what you push.

use serde::Serialize;

use super::assessor::{Against, Assessor};
use super::change::CodeChange;
use super::checking::{Checking, Occasion, Runner};
use super::content::with_content;
use super::diff::Diff;
use super::lineage::Revision;
use super::need::{Need, awaiting_first_proof};
use super::rules::Rules;
use super::state::{Assessment, State};
use super::subject::Subject;
use super::table::{Decision, Facts};
use super::weakened::Stricter;
use crate::error::Result;
use crate::finding::{Finding, FindingKind, any_blocks};
use crate::git::Source;
use crate::guard::{self, Base, Scan};
use crate::lesson::{Lesson, LessonId, file_of};
use crate::path_kind::is_test;
use crate::proof::{Attempt, Doubt};
use crate::warning::Warning;

#[derive(Debug, Default, Serialize)]
pub struct Verdict {
    /// Those that block come first.
    pub findings: Vec<Finding>,
    /// The obligations that the change's commits gave a reason for.
    pub acknowledged: Vec<Finding>,
    /// The lessons whose code the change touches, proven or not.
    pub touched: Vec<LessonId>,
    /// How each of those stands on the head.
    #[serde(skip)]
    pub governing: Vec<Assessment>,
    /// The checks that were run on the head.
    pub runs: Vec<Attempt>,
    /// What the user should know of the lessons that were run.
    #[serde(skip)]
    pub remarks: Vec<Warning>,
    #[serde(skip)]
    needs: Vec<Need>,
    /// The lessons whose earlier versions are in force here.
    #[serde(skip)]
    unweakened: Vec<LessonId>,
}

/// What stands between a refused change and a proof.
#[derive(Debug, PartialEq, Eq)]
pub enum Remedy {
    /// Its checks have just failed.
    Mend,
    Reverify,
    /// The work tree is proven, but is not what was committed.
    Commit,
    /// What is pushed, this branch or a bare commit, is not checked out.
    SwitchTo(Option<String>),
}

impl Verdict {
    pub fn blocks(&self) -> bool {
        any_blocks(&self.findings)
    }

    /// Whether running checks could change it.
    pub fn awaits_checks(&self) -> bool {
        !self.needs.is_empty()
    }

    /// The blocking lessons that a pass of their checks would clear.
    pub fn unproven(&self) -> impl Iterator<Item = &Lesson> {
        let on_head = self.needs.iter().filter(|need| need.base.is_none());
        on_head.map(|need| &need.found.located.lesson).filter(|lesson| {
            let is_its =
                |it: &Finding| it.lesson.as_ref() == Some(&lesson.id) && it.check.is_some();
            self.findings.iter().any(|finding| finding.blocking && is_its(finding))
        })
    }
}

impl Rules<'_> {
    /// Judges a change from objects alone. With `checking`, the checks that it needs run first.
    pub fn gate(
        &self,
        change: &CodeChange,
        checking: Option<&mut Checking<'_>>,
    ) -> Result<Verdict> {
        self.require_proofs()?;
        self.require_readable()?;
        let (repo, subject) = (self.repo, change.subject(self.repo)?);
        let diffs = with_content(repo, change, || Diff::all_of(repo, change))?;
        let proven_too =
            checking.as_ref().is_some_and(|it| it.occasion == Occasion::Asked { proven_too: true });
        let weigh = || with_content(repo, change, || self.weigh(&subject, &diffs, proven_too));
        let mut verdict = weigh()?;
        if let Some(checking) = checking {
            let mut runner = Runner::new(self, &subject, checking);
            let remarks = verdict.needs.iter().flat_map(|need| need.found.remarks()).collect();
            while runner.meet(&verdict.needs)? {
                verdict = weigh()?;
            }
            verdict.remarks = remarks;
            let is_pending = |id: &LessonId| {
                let mut findings = verdict.findings.iter();
                findings.any(|it| it.lesson.as_ref() == Some(id) && it.kind == FindingKind::Pending)
            };
            verdict.runs = runner.attempts(is_pending);
            for (id, hint) in awaiting_first_proof(&verdict.needs, &verdict.runs) {
                let hints = runner.hints.entry(id.clone());
                hints.and_modify(|it| *it = format!("{it}\n{hint}")).or_insert(hint);
            }
            for finding in verdict.findings.iter_mut().filter(|it| it.check.is_some()) {
                let hint = finding.lesson.as_ref().and_then(|id| runner.hints.remove(id));
                finding.hint = hint.or(finding.hint.take());
            }
        }
        let bases: Vec<_> = diffs.iter().map(Diff::as_base).collect();
        let (guards, head) = (self.guards(&subject)?, repo.tree_of(change.head)?);
        verdict.findings.extend(with_content(repo, change, || guards.added(head, &bases))?);
        let weakened = || self.weakened(&subject, &diffs, &verdict);
        verdict.findings.extend(with_content(repo, change, weakened)?);
        let owed = with_content(repo, change, || self.obligations(change, &subject, &bases))?;
        if !owed.is_empty() {
            let mut commits = Vec::new();
            for base in &change.bases {
                commits.extend(repo.commits_since(change.head, Some(*base))?);
            }
            let (open, acknowledged) = guard::settle(owed, &commits);
            verdict.findings.extend(open);
            verdict.acknowledged = acknowledged;
        }
        verdict.findings.sort_by_key(|finding| !finding.blocking);
        Ok(verdict)
    }

    /// The first commits of a repository change nothing that was there, and so owe nothing.
    fn obligations(
        &self,
        change: &CodeChange,
        subject: &Subject,
        bases: &[Base<'_>],
    ) -> Result<Vec<Finding>> {
        let Some(first) = bases.first().filter(|_| !change.bases.is_empty()) else {
            return Ok(Vec::new());
        };
        let mut lessons = self.holding(subject);
        lessons.retain(|lesson| {
            lesson.has_obligations()
                && first.changes.iter().any(|it| guard::may_oblige(lesson, &it.path))
        });
        let trees: Vec<_> = bases.iter().map(|base| Source::Tree(base.tree)).collect();
        guard::obligations(self.repo, &lessons, &trees, subject.source)
    }

    /// How to get the missing proofs of a refused change; `None` if proof is not what it lacks.
    pub fn remedy(&self, change: &CodeChange, verdict: &Verdict) -> Result<Option<Remedy>> {
        let mut unproven: Vec<&Lesson> = verdict.unproven().collect();
        // To run such a check again would change nothing, and its finding has the way out.
        for (id, _) in awaiting_first_proof(&verdict.needs, &verdict.runs) {
            let has_failed = verdict.runs.iter().any(|run| run.id == *id && run.failed());
            unproven.retain(|lesson| lesson.id != *id || has_failed);
        }
        let has_run =
            |lesson: &&Lesson| verdict.runs.iter().any(|run| run.id == lesson.id && run.failed());
        if unproven.is_empty() {
            return Ok(None);
        }
        if unproven.iter().all(has_run) {
            return Ok(Some(Remedy::Mend));
        }
        if self.repo.resolve("HEAD")? != Some(change.head) {
            return Ok(Some(Remedy::SwitchTo(change.branch.clone())));
        }
        let here = Subject::here(self.repo)?;
        let assessor = self.assessor(&here, unproven.iter().copied())?;
        for lesson in unproven {
            if assessor.assess(lesson, Against::Proofs)?.state != State::Proven {
                return Ok(Some(Remedy::Reverify));
            }
        }
        Ok(Some(Remedy::Commit))
    }

    /// A lesson that blocks all the same, or whose earlier version is in force, is left out.
    fn weakened(
        &self,
        subject: &Subject,
        diffs: &[Diff],
        verdict: &Verdict,
    ) -> Result<Vec<Finding>> {
        let recent = Stricter::recent(&self.ledger)?;
        let blocks =
            |id| verdict.findings.iter().any(|it| it.blocking && it.lesson.as_ref() == Some(id));
        let recent: Vec<&Stricter> = (recent.iter())
            .filter(|it| {
                !verdict.unweakened.contains(&it.id) && !subject.skips(&it.was) && !blocks(&it.id)
            })
            .collect();
        if recent.is_empty() {
            return Ok(Vec::new());
        }
        let (head, docs) = (self.repo.tree_or_empty(subject.head)?, Default::default());
        let bases: Vec<_> = diffs.iter().map(Diff::as_base).collect();
        let would_find = |was: &Lesson| {
            let found = Scan::new(self.repo, [was], &docs).and_then(|it| it.added(head, &bases));
            // A guard may have been dropped because it did not compile.
            found.is_ok_and(|found| any_blocks(&found))
        };
        self.assessor(subject, [])?.weakened(&recent, diffs, would_find)
    }

    /// The verdict on the lessons' proofs, from the runs on record.
    fn weigh(&self, subject: &Subject, diffs: &[Diff], proven_too: bool) -> Result<Verdict> {
        let lessons = self.holding(subject);
        let assessor = self.assessor(subject, lessons.iter().copied())?;
        let mut verdict = Verdict::default();
        for lesson in lessons.into_iter().filter(|lesson| !lesson.is_advice()) {
            let is_reached = diffs.iter().any(|diff| diff.reaches(&lesson.files));
            let mut found = assessor.assess(
                lesson,
                if is_reached { Against::ProofsAndBases } else { Against::Proofs },
            )?;
            verdict.unweakened.extend(found.is_earlier_version.then(|| lesson.id.clone()));
            let may_be_reached = |diff: &Diff| found.loss.is_some() || diff.reaches_code_of(&found);
            if !is_reached && diffs.iter().any(may_be_reached) {
                found = assessor.assess(lesson, Against::ProofsAndBases)?;
            } else if !is_reached {
                verdict.findings.extend(drift_of_others(&found));
                continue;
            }
            let bases =
                assessor.lineage.bases()?.iter().map(|base| assessor.in_other_code(&found, base));
            let bases = bases.collect::<Result<Vec<_>>>()?;
            if is_inherited(&assessor, &found, &bases)? {
                verdict.findings.extend(drift_of_others(&found));
                continue;
            }
            verdict.touched.push(lesson.id.clone());
            verdict.governing.push(found.clone());
            let facts = assessor.facts(&found, &bases)?;
            verdict.findings.extend(finding(&found, &bases, facts));
            verdict.findings.extend(doubt(&found, &bases));
            let base = assessor.base_to_try(&bases, facts, true)?;
            verdict.needs.extend(Need::of(found, base, proven_too));
        }
        Ok(verdict)
    }
}

/// Whether the lesson's code is just as a base had it, and no other base's change to it is lost.
fn is_inherited(assessor: &Assessor<'_>, found: &Assessment, bases: &[Assessment]) -> Result<bool> {
    let repo = assessor.lineage.repo;
    let commits = assessor.lineage.bases()?.iter().filter_map(|base| base.commit);
    let (same, others): (Vec<_>, Vec<_>) =
        commits.zip(bases).partition(|(_, base)| base.snapshot == found.snapshot);
    let Some((kept, _)) = same.first() else {
        return Ok(bases.is_empty() && found.snapshot.is_empty());
    };
    for (other, base) in others {
        let Some(fork) = repo.merge_base(*kept, other)? else { return Ok(false) };
        if assessor.in_other_code(found, &Revision::at(repo, fork)?)?.snapshot != base.snapshot {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The finding on a lesson that the change touches, unless it passes.
fn finding(found: &Assessment, bases: &[Assessment], facts: Facts) -> Option<Finding> {
    let lesson = &found.located.lesson;
    let changed = bases.iter().map(|base| base.snapshot.changed_names(&found.snapshot));
    let changed = changed.filter(|names| !names.is_empty()).min_by_key(Vec::len);
    let changed =
        changed.unwrap_or_else(|| found.snapshot.places().map(ToString::to_string).collect());
    let path = changed.first().map(|name| file_of(name).to_owned());
    let finding = Finding { path, changed, ..found.finding()? };

    let lead = found.loss.as_ref().and_then(|loss| loss.leads.first());
    // With no check, no run would remember the move.
    let unkept = found.located.moves.first().filter(|_| lesson.check.is_none());
    if let Some(moved) = lead.or(unkept) {
        let message = format!(
            "{} seems to be {} now, which the lesson does not govern",
            moved.from, moved.to
        );
        let finding =
            Finding { kind: FindingKind::Renamed, message, ..finding }.at(file_of(&moved.to), None);
        return Some(
            finding.hint(format!("if it is, run `git lessons update {} --follow`.", lesson.id)),
        );
    }
    if found.state == State::Orphaned {
        return Some(finding);
    }
    match facts.decision() {
        // Its files are there to be watched, and nothing is missing.
        _ if lesson.check.is_none() && *lesson.acknowledge => None,
        _ if lesson.check.is_none() => Some(finding.warning()),
        Decision::Passes => None,
        Decision::Warns if found.state == State::Failing => {
            let message = "its check fails here, as it did before this change".into();
            Some(Finding { message, ..finding.warning() })
        }
        Decision::Warns => Some(finding.warning()),
        Decision::Blocks => Some(Finding { blocking: true, ..finding }),
    }
}

/// A warning, if the change brings tests with which the check was not seen to fail.
fn doubt(found: &Assessment, bases: &[Assessment]) -> Option<Finding> {
    let teeth = &found.run.as_ref().filter(|_| found.state == State::Proven)?.teeth;
    let on_bases = || {
        let known = bases.iter().filter(|base| base.result.is_some());
        known.filter_map(|base| Some((&base.snapshot, &base.run.as_ref()?.teeth)))
    };
    // Version 0.1 proves a lesson without putting its bug back.
    let is_untried = || {
        teeth.tests.is_none()
            && teeth.fails_at.is_none()
            && on_bases().filter(|(_, theirs)| theirs.fails_at.is_some()).any(|(snapshot, _)| {
                snapshot.changed_names(&found.snapshot).iter().any(|name| is_test(file_of(name)))
            })
    };
    let why = teeth.why.filter(|_| on_bases().all(|(_, theirs)| theirs.tests != teeth.tests));
    let why = why.or_else(|| is_untried().then_some(Doubt::Other))?;
    let lesson = &found.located.lesson;
    let message = format!("its check was not seen to fail with these tests: {why}");
    let hint = format!(
        "make sure that they still catch the bug; `git lessons verify {} --fails-at REV` shows it.",
        lesson.id
    );
    Some(Finding::new(FindingKind::NotSeenToFail, message).of(lesson).hint(hint).warning())
}

/// A warning, if a lesson that the change leaves alone has drifted all the same.
fn drift_of_others(found: &Assessment) -> Option<Finding> {
    let has_drifted = found.state.is_drift() && found.located.lesson.check.is_some();
    has_drifted.then(|| found.finding().map(Finding::warning)).flatten()
}
