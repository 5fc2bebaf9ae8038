//! Which findings a change caused. You are blocked only by what you push.

mod diff;
mod drift;
pub mod ledger_review;
pub mod push;
mod rules;

use serde::Serialize;

use crate::error::{Code, Error, Result};
use crate::finding::{Finding, FindingKind, any_blocks};
use crate::git::{Oid, Repo, Source};
use crate::guard::Scan;
use crate::ledger::DocsSettings;
use crate::lesson::{Lesson, LessonId, file_of};
use crate::proof::{Prover, Snapshot, Snapshots, State, Subject};
use crate::text::{shell_word, some_of};
use diff::Diff;
pub use drift::{diff_since_proof, to_reverify};
pub use rules::{guards, whole_guards};

/// The change from one or more bases to a head commit.
#[derive(Clone, Debug)]
pub struct CodeChange {
    pub head: Oid,
    /// The trees of the bases; never empty.
    pub bases: Vec<Oid>,
    /// The branch that the change was made on.
    pub branch: Option<String>,
    /// The branches that it counts as being on, for `skip_branches`.
    pub targets: Vec<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Judgement {
    /// Those that block come first.
    pub findings: Vec<Finding>,
    /// The lessons whose code the change touches, proven or not.
    pub touched: Vec<LessonId>,
}

impl CodeChange {
    /// What `head` adds to `bases`, all as the user typed them. Each base counts from its merge
    /// base, so that what others have done since is not held against the change.
    pub fn between(repo: &Repo, bases: &[String], head: &str) -> Result<Self> {
        let branch = repo.branch_named(head)?;
        let mut change = Self {
            head: repo.commit_named(head)?,
            bases: Vec::new(),
            targets: branch.iter().cloned().collect(),
            branch,
        };
        for base in bases {
            let merge_base =
                repo.merge_base(repo.commit_named(base)?, change.head)?.ok_or_else(|| {
                    Error::new(Code::Usage, format!("{base} and {head} have no history in common"))
                        .hint(
                            "name the branch that the change goes into; \
                             `git lessons drift --gate` judges a whole tree.",
                        )
                })?;
            change.bases.push(repo.tree_of(merge_base)?);
            change.targets.extend(repo.branch_named(base)?);
        }
        Ok(change)
    }

    fn applies(&self, lesson: &Lesson) -> bool {
        !self.targets.iter().any(|target| lesson.skips(target))
    }
}

impl Judgement {
    pub fn blocks(&self) -> bool {
        any_blocks(&self.findings)
    }

    /// The lessons whose checks could lift a block; with `proven_too`, every touched lesson
    /// whose code is here.
    pub fn to_run(&self, lessons: &[Lesson], proven_too: bool) -> Vec<Lesson> {
        let wanted = |lesson: &&Lesson| {
            let mut findings = self
                .findings
                .iter()
                .filter(|finding| finding.lesson.as_ref() == Some(&lesson.id) && !finding.is_hit())
                .peekable();
            let is_proven = findings.peek().is_none();
            (is_proven && proven_too)
                || findings.any(|finding| finding.blocking && finding.check.is_some())
        };
        lessons
            .iter()
            .filter(|lesson| lesson.check.is_some() && self.touched.contains(&lesson.id))
            .filter(wanted)
            .cloned()
            .collect()
    }
}

/// Judges a change from objects alone: neither the work tree nor HEAD is looked at.
pub fn judge(
    repo: &Repo,
    guards: &[Lesson],
    docs: &DocsSettings,
    change: &CodeChange,
) -> Result<Judgement> {
    let head_tree = repo.tree_of(change.head)?;
    let diffs = change
        .bases
        .iter()
        .map(|base| Diff::between(repo, *base, head_tree))
        .collect::<Result<Vec<_>>>()?;
    let lessons: Vec<&Lesson> = guards.iter().filter(|lesson| change.applies(lesson)).collect();
    let (reached, untouched): (Vec<&Lesson>, Vec<&Lesson>) =
        lessons.iter().partition(|lesson| diffs.iter().all(|diff| diff.reaches(&lesson.files)));

    let list = |tree, lessons: &[&Lesson]| {
        Snapshots::new(repo, Source::Tree(tree), lessons.iter().copied())
    };
    let gate = Gate {
        prover: Prover::open(repo)?,
        head: list(head_tree, &lessons)?,
        bases: change.bases.iter().map(|base| list(*base, &reached)).collect::<Result<_>>()?,
        subject: Subject::at(
            repo,
            change.head,
            change.branch.iter().chain(&change.targets).cloned(),
        )?,
        diffs,
    };
    let mut judgement = Judgement::default();
    for lesson in reached {
        gate.judge_reached(lesson, &mut judgement)?;
    }
    for lesson in untouched {
        judgement.findings.extend(gate.drift_of_others(lesson)?);
    }
    let bases: Vec<_> = gate.diffs.iter().map(Diff::as_base).collect();
    judgement.findings.extend(Scan::new(repo, lessons, docs)?.added(head_tree, &bases)?);
    judgement.findings.sort_by_key(|finding| !finding.blocking);
    Ok(judgement)
}

/// Fails unless running checks on the checkout would test just what `change` leads to.
pub fn require_checked_out(repo: &Repo, change: &CodeChange, lessons: &[Lesson]) -> Result<()> {
    if repo.resolve("HEAD")? != Some(change.head) {
        return Err(Error::new(
            Code::Usage,
            "checks run on the checkout, and that is not the head being judged",
        )
        .hint(format!("run `git switch --detach {}` first.", change.head.to_hex_with_len(12))));
    }
    let head = Snapshots::new(repo, Source::Tree(repo.tree_of(change.head)?), lessons)?;
    let work_tree = Snapshots::new(repo, Source::WorkTree, lessons)?;
    for lesson in lessons {
        let changed = head.take(&lesson.files)?.changed_names(&work_tree.take(&lesson.files)?);
        if !changed.is_empty() {
            return Err(Error::new(
                Code::Usage,
                format!(
                    "checks run on the checkout, and that differs from the head in {}",
                    some_of(&changed, 5)
                ),
            )
            .hint("commit or stash those changes first."));
        }
    }
    Ok(())
}

struct Gate<'r> {
    prover: Prover<'r>,
    head: Snapshots<'r>,
    bases: Vec<Snapshots<'r>>,
    diffs: Vec<Diff<'r>>,
    subject: Subject,
}

impl Gate<'_> {
    /// Judges a lesson that governs a file in every diff.
    fn judge_reached(&self, lesson: &Lesson, judgement: &mut Judgement) -> Result<()> {
        let head = self.head.take(&lesson.files)?;
        let bases =
            self.bases.iter().map(|base| base.take(&lesson.files)).collect::<Result<Vec<_>>>()?;
        if bases.contains(&head) {
            judgement.findings.extend(self.drift_of_others(lesson)?);
            return Ok(());
        }
        judgement.touched.push(lesson.id.clone());
        let changed = bases
            .iter()
            .map(|base| base.changed_names(&head))
            .min_by_key(Vec::len)
            .unwrap_or_default();
        let finding = match self.escape(lesson, &head, &bases)? {
            Some(finding) => Some(finding),
            None => self.lack_of_proof(lesson, &head)?,
        };
        let locate = |finding: Finding| Finding {
            path: finding.path.or(changed.first().map(|name| file_of(name).to_owned())),
            changed,
            ..finding
        };
        judgement.findings.extend(finding.map(locate));
        Ok(())
    }

    /// The finding, if the change takes code out from under the lesson.
    fn escape(
        &self,
        lesson: &Lesson,
        head: &Snapshot,
        bases: &[Snapshot],
    ) -> Result<Option<Finding>> {
        let mut per_base = self.diffs.iter().map(|diff| diff.renamed_out_of(&lesson.files));
        let mut renames = per_base.next().transpose()?.unwrap_or_default();
        for others in per_base {
            let others = others?;
            renames.retain(|rename| others.contains(rename));
        }
        let id = &lesson.id;
        if let Some((from, to)) = renames.first() {
            // The old path stays, for the branches that still have it.
            let files: Vec<String> = lesson
                .files
                .iter()
                .map(ToString::to_string)
                .chain(renames.iter().flat_map(|(from, to)| lesson.files.moved(from, to)))
                .collect();
            let finding = Finding::new(
                FindingKind::Renamed,
                format!("{from} became {to}, which the lesson does not govern"),
            );
            let hint = format!(
                "run `git lessons update {id} --files {}` at the root.",
                shell_word(&files.join(","))
            );
            return Ok(Some(finding.of(lesson).at(to, None).hint(hint)));
        }
        let hint = format!(
            "run `git lessons update {id} --files …`, or `git lessons retire {id} --obsolete`."
        );
        let lost_symbol =
            head.gone().filter(|_| bases.iter().all(|base| base.gone() != head.gone()));
        let lost_all =
            head.is_empty().then(|| "this removes the last of what the lesson governs".into());
        Ok(lost_symbol
            .or(lost_all)
            .map(|loss| Finding::new(FindingKind::Orphaned, loss).of(lesson).hint(hint)))
    }

    fn lack_of_proof(&self, lesson: &Lesson, head: &Snapshot) -> Result<Option<Finding>> {
        let assessment = self.prover.judge(lesson, head, &self.subject)?;
        let Some(finding) =
            assessment.finding(lesson).map(|finding| Finding { path: None, ..finding })
        else {
            return Ok(None);
        };
        Ok(Some(if lesson.check.is_none() {
            finding.warning()
        } else if assessment.state == State::Pending
            && self.prover.passed_on_any(lesson, &self.bases)?
        {
            let message =
                "its code has been merged here, and has changed since its check passed".into();
            Finding { blocking: true, message, ..finding }
                .hint(format!("run `git lessons verify {}`.", lesson.id))
        } else {
            finding
        }))
    }

    /// A warning, if a lesson that the change leaves alone has drifted all the same.
    fn drift_of_others(&self, lesson: &Lesson) -> Result<Option<Finding>> {
        if lesson.check.is_none() {
            return Ok(None);
        }
        let assessment =
            self.prover.judge(lesson, &self.head.take(&lesson.files)?, &self.subject)?;
        Ok(assessment.finding(lesson).filter(|finding| finding.blocking).map(Finding::warning))
    }
}
