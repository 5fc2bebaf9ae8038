//! The lessons that code is held to, and whether a verdict on them could be believed.

use super::assessor::Assessor;
use super::subject::Subject;
use crate::cache::Catalog;
use crate::error::{Code, Error, Result};
use crate::finding::Finding;
use crate::git::Repo;
use crate::guard::Scan;
use crate::ledger::{Ledger, LedgerNames};
use crate::lesson::Lesson;
use crate::proof::has_asked_for_proofs;
use crate::warning::Warning;

pub struct Rules<'r> {
    pub(super) repo: &'r Repo,
    pub ledger: Ledger,
    /// Those that a gate looks at, sorted by id.
    pub lessons: Vec<Lesson>,
    pub warnings: Vec<Warning>,
    /// Why no gate can pass: a lesson that has never parsed could say anything.
    unreadable: Option<Error>,
}

impl<'r> Rules<'r> {
    /// The lessons that bind the team now, without drafts.
    pub fn in_force(repo: &'r Repo) -> Result<Self> {
        Self::of(repo, Ledger::in_force(repo)?)
    }

    /// This clone's lessons. Gates ask for proof of a lesson as it was reviewed, so where a draft
    /// changes that, both are here.
    pub fn with_drafts(repo: &'r Repo) -> Result<Self> {
        let mut rules = Self::of(repo, Ledger::open(repo)?)?;
        if !rules.ledger.drafts()?.is_empty() {
            let mut reviewed = Self::in_force(repo)?.lessons;
            let is_same =
                |a: &Lesson, b: &Lesson| (&a.id, &a.check, &a.files) == (&b.id, &b.check, &b.files);
            reviewed.retain(|lesson| !rules.lessons.iter().any(|draft| is_same(draft, lesson)));
            rules.lessons.extend(reviewed);
        }
        Ok(rules)
    }

    /// While the remote's ledger is rewritten, either version may be the one that binds the team,
    /// so code is held to both.
    pub fn of(repo: &'r Repo, ledger: Ledger) -> Result<Self> {
        let mut rules = Self::of_one(repo, ledger)?;
        if let Some(tip) = rules.ledger.rewritten_as() {
            let mut theirs = Self::of_one(repo, Ledger::at(repo, tip)?)?;
            theirs
                .lessons
                .retain(|it| !rules.lessons.iter().any(|ours| differs_only_in_words(ours, it)));
            rules.lessons.extend(theirs.lessons);
            rules.lessons.sort_by_cached_key(|lesson| lesson.id.key());
            rules.warnings.retain(|warning| !matches!(warning, Warning::Rewritten));
            rules.warnings.push(Warning::HeldToBoth);
            rules.unreadable = rules.unreadable.or(theirs.unreadable);
        }
        Ok(rules)
    }

    fn of_one(repo: &'r Repo, ledger: Ledger) -> Result<Self> {
        let catalog = Catalog::open(&ledger)?;
        let (broken, lessons) = (catalog.broken()?, catalog.enforced()?);
        let mut warnings = ledger.warnings();
        warnings.extend(broken.iter().map(|broken| broken.warning()));
        let unreadable = match broken.into_iter().find(|broken| !broken.has_stand_in) {
            Some(broken) if ledger.is_cut()? => Some(
                Error::new(Code::Incomplete, format!(
                    "{} does not parse, and this shallow clone has no earlier version to stand in",
                    broken.path
                ))
                .hint("mend the file, or fetch the ledger's history with `git lessons sync`."),
            ),
            Some(broken) => Some(broken.problem.at(&broken.path).also_hint(
                "it has never parsed, so nothing stands in for it: \
                 mend it with `git lessons edit`, or remove it from the ledger's branch.",
            )),
            None => None,
        };
        Ok(Self { repo, ledger, lessons, warnings, unreadable })
    }

    /// What the guards find in a whole tree; `None` if there is nothing to look for.
    pub fn scan(&self, subject: &Subject) -> Result<Option<Vec<Finding>>> {
        self.require_readable()?;
        let scan = self.guards(subject)?;
        (!scan.is_idle()).then(|| scan.all(subject.source)).transpose()
    }

    /// Fails if some lesson cannot be read. Whatever can stop a change calls this.
    pub fn require_readable(&self) -> Result<()> {
        self.unreadable.clone().map_or(Ok(()), Err)
    }

    /// Fails while a missing proof could just as well be one that was never fetched.
    pub(super) fn require_proofs(&self) -> Result<()> {
        if has_asked_for_proofs(self.repo)? {
            return Ok(());
        }
        let remote = LedgerNames::of(self.repo).remote;
        let message = format!(
            "this clone has the lessons of {remote}, but has never asked it for their proofs"
        );
        Err(Error::new(Code::NotSynced, message).hint("run `git lessons sync`."))
    }

    /// The lessons that are not skipped where `subject` goes.
    pub(super) fn holding(&self, subject: &Subject) -> Vec<&Lesson> {
        self.lessons.iter().filter(|lesson| !subject.skips(lesson)).collect()
    }

    pub(super) fn assessor<'a, 'l>(
        &'a self,
        subject: &'a Subject,
        lessons: impl IntoIterator<Item = &'l Lesson>,
    ) -> Result<Assessor<'a>> {
        Assessor::new(self.repo, &self.ledger, subject, lessons)
    }

    pub(super) fn guards(&self, subject: &Subject) -> Result<Scan<'_>> {
        Scan::new(self.repo, self.holding(subject), &self.ledger.settings().docs)
    }
}

fn differs_only_in_words(one: &Lesson, other: &Lesson) -> bool {
    let wordless = |lesson: &Lesson| Lesson {
        title: String::new(),
        symptom: None,
        fix: None,
        ..lesson.clone()
    };
    one.id == other.id && wordless(one) == wordless(other)
}
