//! Guards: knowing a mistake from the text alone, with nothing to run or trust.

mod ack;
mod added;
mod backtest;
pub mod bug;
pub mod commands;
mod detector;
mod docs;
mod forbid;
mod hit;
pub mod installs;
mod lines;
mod name;
mod needs;
mod obligation;
mod quote;
mod scanner;
mod shortlist;
mod sieve;
mod vetted;
mod walk;

pub use ack::settle;
pub use backtest::{Backtest, backtest, backtest_until};
pub use detector::faults;
pub use docs::is_instruction_file;
pub use forbid::ast_grep_keys;
pub use hit::Hit;
pub use lines::ALLOW;
pub use obligation::{may_oblige, obligations};
pub use scanner::Scanner;
pub use shortlist::shortlist;

use crate::error::Result;
use crate::finding::Finding;
use crate::git::{Oid, PathChange, Repo, Source};
use crate::ledger::DocsSettings;
use crate::lesson::Lesson;
use crate::secrets;

/// What to look for.
pub struct Scan<'a> {
    pub repo: &'a Repo,
    pub scanner: Scanner<'a>,
    pub docs: &'a DocsSettings,
}

/// A tree that a change starts from, and how the change's head differs from it.
pub struct Base<'a> {
    pub tree: Oid,
    pub changes: &'a [PathChange],
}

impl<'a> Scan<'a> {
    /// Fails if a guard is broken: a verdict without it could be falsely green.
    pub fn new(
        repo: &'a Repo,
        lessons: impl IntoIterator<Item = &'a Lesson>,
        docs: &'a DocsSettings,
    ) -> Result<Self> {
        let scanner = Scanner::new(repo, lessons)?;
        match scanner.faults().first() {
            Some(fault) => Err(fault.clone()),
            None => Ok(Self { repo, scanner, docs }),
        }
    }

    /// Whether there is nothing to look for.
    pub fn is_idle(&self) -> bool {
        self.scanner.is_empty() && !self.docs.is_on()
    }

    /// Every finding in a whole tree, in the order of their places.
    pub fn all(&self, source: Source) -> Result<Vec<Finding>> {
        if self.is_idle() {
            return Ok(Vec::new());
        }
        let files = self.repo.files(source, &[""])?;
        let hits = self.scanner.all(self.repo, source, &files)?;
        let mut findings = fit_to_publish(hits)?;
        findings.extend(docs::all(self.repo, &files, self.docs)?);
        findings.sort_by(|a, b| (&a.path, a.line, a.column).cmp(&(&b.path, b.line, b.column)));
        Ok(findings)
    }

    /// The findings that the tree `head` has and no base does. Those about docs only warn.
    pub fn added(&self, head: Oid, bases: &[Base<'_>]) -> Result<Vec<Finding>> {
        if self.is_idle() {
            return Ok(Vec::new());
        }
        let changed = added::changed_from_all(bases);
        let hits = self.scanner.added(self.repo, &changed, bases)?;
        let flaws = docs::added(self.repo, self.docs, head, &changed, bases)?;
        let warnings = flaws.into_iter().map(Finding::warning);
        Ok(fit_to_publish(hits)?.into_iter().chain(warnings).collect())
    }
}

/// Findings go to logs and comments, and a forbidden line may well hold a credential.
fn fit_to_publish(hits: Vec<Hit>) -> Result<Vec<Finding>> {
    let mut findings: Vec<Finding> = hits.into_iter().map(|hit| hit.finding).collect();
    for excerpt in findings.iter_mut().filter_map(|finding| finding.excerpt.as_mut()) {
        for secret in secrets::find(excerpt)?.into_iter().rev() {
            excerpt.replace_range(secret.range, "[redacted]");
        }
    }
    Ok(findings)
}
