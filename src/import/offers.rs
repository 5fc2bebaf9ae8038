//! What all sources found, best first, for a person to accept, edit or skip.

use std::collections::{BTreeMap, HashSet};
use std::fs;

use super::apply::{ImportAction, plan};
use super::reviews::is_from_a_review;
use super::skipped::Skipped;
use super::wording::{folded, weight};
use super::{ImportBatch, IncomingLesson, Naming};
use crate::author::{require_matches, require_sound_guards};
use crate::cache::Catalog;
use crate::error::{Code, Context, Error, Result};
use crate::finding::{Finding, FindingKind};
use crate::git::{Repo, Source};
use crate::guard::Scan;
use crate::ledger::{DocsSettings, IMPORTED_AREA, Ledger, LedgerEdit};
use crate::lesson::{Document, Kind, Lesson, Patterns, Retired, Severity};
use crate::text::{count, one_line};
use crate::warning::Warning;

/// Below this, a rule neither obliges nor names anything in particular and gives a reason.
const LEAST_WEIGHT_TO_LEAD: u8 = 2;

pub struct Offers {
    pub best_first: Vec<Offer>,
    pub notes: Vec<String>,
}

/// A lesson that no person has accepted or skipped.
pub struct Offer {
    incoming: IncomingLesson,
    pub kind: OfferKind,
    /// Whether an earlier import has put it in the ledger, among those that wait.
    pub is_in_ledger: bool,
}

/// What a lesson was made from. The kinds take turns, in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum OfferKind {
    #[strum(to_string = "review comment")]
    Review,
    #[strum(to_string = "fixed bug")]
    Fix,
    #[strum(to_string = "rule")]
    Rule,
    #[strum(to_string = "decision")]
    Decision,
    #[strum(to_string = "code pattern")]
    Pattern,
}

impl Offers {
    /// Those of `batch` that the ledger lacks, and those that wait in the ledger.
    pub fn new(repo: &Repo, batch: ImportBatch, skipped: &Skipped) -> Result<Self> {
        let ImportBatch { lessons, mut notes, .. } = batch;
        let ledger = Ledger::open(repo)?;
        let mut offers = waiting(&ledger)?;
        for step in plan(&ledger, lessons, &mut notes)? {
            if step.action == ImportAction::Added {
                offers.push(Offer::new(harmless(step.incoming)?, false));
            } else if step.writes() && step.incoming.naming == Naming::Recorded {
                let id = step.id;
                notes
                    .push(format!("{id} came up again; `import --from-reviews` adds the comments"));
            }
        }
        offers.retain(|it| matches!(it.lesson().retired, None | Some(Retired::Wrong { .. })));

        // One rule is often in several agents' files, under other headings.
        let accepted = Catalog::open(&ledger)?.all()?;
        let mut seen: HashSet<String> = accepted.iter().map(identity).collect();
        offers.retain(|offer| seen.insert(identity(offer.lesson())) || offer.is_in_ledger);
        let found = offers.len();
        offers.retain(|offer| !skipped.has(&identity(offer.lesson())));
        if offers.len() < found {
            let lessons = count(found - offers.len(), "lesson");
            notes.insert(
                0,
                format!("left out {lessons} that you skipped; --skipped offers them again"),
            );
        }
        Ok(Self { best_first: ranked(offers), notes })
    }

    /// Those that are new to the ledger, for an import with nobody to ask.
    pub fn into_batch(self) -> ImportBatch {
        let new = self.best_first.into_iter().filter(|offer| !offer.is_in_ledger);
        let lessons = new.map(|offer| offer.incoming).collect();
        ImportBatch { lessons, notes: self.notes, ..ImportBatch::default() }
    }
}

impl Offer {
    fn new(incoming: IncomingLesson, is_in_ledger: bool) -> Self {
        Self { kind: OfferKind::of(incoming.document.lesson()), incoming, is_in_ledger }
    }

    pub fn lesson(&self) -> &Lesson {
        self.incoming.document.lesson()
    }

    pub fn hazards(&self) -> Result<Vec<Warning>> {
        self.incoming.hazards()
    }

    /// Makes it one of the team's own lessons, in a commit of its own.
    pub fn accept(&self, repo: &Repo) -> Result<Vec<Warning>> {
        self.write(repo, &self.incoming.document)
    }

    /// Accepts it as git's editor leaves it. An edit that cannot be saved opens again next time.
    pub fn edit(&self, repo: &Repo) -> Result<Vec<Warning>> {
        let id = &self.lesson().id;
        let draft = repo.state_dir().join("edits/import").join(format!("{id}.md"));
        if !draft.exists() {
            crate::disk::write_file(&draft, self.incoming.document.text())?;
        }
        repo.edit_file(&draft)?;
        let text =
            fs::read(&draft).context(Code::Io, format_args!("cannot read {}", draft.display()))?;
        let edited = Document::parse(id.clone(), &text).map_err(|problem| problem.at(id))?;
        if let Some(slip) = edited.slip() {
            return Err(slip.fault_in(&edited).at(id));
        }
        require_matches(repo, edited.lesson(), &Patterns::default())?;
        let warnings = self.write(repo, &edited)?;
        // The lesson is saved; a draft left behind is only clutter.
        let _ = fs::remove_file(&draft);
        Ok(warnings)
    }

    pub fn skip(&self, skipped: &Skipped) -> Result<()> {
        skipped.add(&identity(self.lesson()))
    }

    fn write(&self, repo: &Repo, document: &Document) -> Result<Vec<Warning>> {
        let Lesson { id, title, .. } = document.lesson();
        require_sound_guards(document.lesson())?;
        let mut edit = LedgerEdit::begin(repo)?;
        if self.is_in_ledger {
            if edit.ledger().document(id)?.text() != self.incoming.document.text() {
                return Err(Error::new(Code::Conflict, format!("{id} was changed meanwhile"))
                    .hint("run `git lessons import --all` again, to see it as it is now."));
            }
            let path = edit.ledger().require(id)?.path.clone();
            edit.put(&path, document.text());
            edit.accept(id)?;
        } else {
            edit.add(document, None)?;
        }
        let warnings = edit.warnings()?;
        edit.commit(&format!("Accept {id}: {}", one_line(title)))?;
        Ok(warnings)
    }
}

impl OfferKind {
    /// Told from the lesson alone, which is all that is left of one that waits in the ledger.
    fn of(lesson: &Lesson) -> Self {
        match lesson.kind {
            _ if is_from_a_review(lesson) => Self::Review,
            Kind::Defect => Self::Fix,
            Kind::Decision => Self::Decision,
            _ if !lesson.forbid.is_empty() => Self::Pattern,
            Kind::Rule | Kind::Gate | Kind::Tombstone | Kind::Retraction => Self::Rule,
        }
    }
}

/// What makes two drafts the same lesson. A model words a fix or a comment anew each time.
pub(super) fn identity(lesson: &Lesson) -> String {
    match (OfferKind::of(lesson), &lesson.source) {
        (OfferKind::Review | OfferKind::Fix, Some(source)) => source.clone(),
        _ => folded(&format!("{} {}", lesson.title, lesson.fix.as_deref().unwrap_or_default())),
    }
}

fn waiting(ledger: &Ledger) -> Result<Vec<Offer>> {
    let area = format!("lessons/{IMPORTED_AREA}/");
    let files: Vec<_> = ledger.files()?.iter().filter(|it| it.path.starts_with(&area)).collect();
    let readings = ledger.read_each(&files)?.into_iter().filter(|it| it.problem.is_none());
    let offer = |document: Document| {
        let origin = document.lesson().source.clone().unwrap_or_default();
        Offer::new(IncomingLesson { document, area: None, origin, naming: Naming::Given }, true)
    };
    Ok(readings.filter_map(|reading| reading.document).map(offer).collect())
}

/// The lesson as one that only briefs and warns, and links to none that may be skipped.
fn harmless(incoming: IncomingLesson) -> Result<IncomingLesson> {
    let mut lesson = Lesson { supersedes: Vec::new(), ..incoming.document.lesson().clone() };
    if lesson.has_guards() {
        lesson.severity = Severity::Warn.into();
    }
    Ok(IncomingLesson {
        document: incoming.document.with(&lesson)?,
        area: Some(IMPORTED_AREA.into()),
        naming: Naming::Given,
        ..incoming
    })
}

/// The best of each kind, then the second best of each, and so on. No score could compare a bug
/// with a decision, and this way no long file crowds out the rest. The slight come last.
fn ranked(mut offers: Vec<Offer>) -> Vec<Offer> {
    // Whether it is slight, and its place among its kind; the sources' own order breaks ties.
    let standing = |offer: &Offer| {
        let Lesson { title, fix, bug, id, .. } = offer.lesson();
        match offer.kind {
            OfferKind::Rule => {
                let weight = weight(fix.as_ref().unwrap_or(title));
                (weight < LEAST_WEIGHT_TO_LEAD, u8::MAX - weight)
            }
            OfferKind::Fix => (false, u8::from(offer.is_in_ledger && bug.is_empty())),
            OfferKind::Decision => (id.as_str().contains("record-architecture-decisions"), 0),
            OfferKind::Review | OfferKind::Pattern => (false, 0),
        }
    };
    offers.sort_by_cached_key(standing);
    let mut turns: BTreeMap<OfferKind, usize> = BTreeMap::new();
    let mut placed = Vec::new();
    for offer in offers {
        let turn = turns.entry(offer.kind).and_modify(|turn| *turn += 1).or_default();
        placed.push(((standing(&offer).0, *turn, offer.kind), offer));
    }
    placed.sort_by_key(|(place, _)| *place);
    placed.into_iter().map(|(_, offer)| offer).collect()
}

/// Where the work tree still has a bug that one of the ledger's lessons, or of `others`, knows.
pub fn standing_bugs<'l>(
    repo: &Repo,
    others: impl IntoIterator<Item = &'l Lesson>,
) -> Result<Vec<Finding>> {
    let mut lessons = Catalog::open(&Ledger::open(repo)?)?.with_text_guards()?;
    let known: HashSet<_> = lessons.iter().map(|lesson| lesson.id.clone()).collect();
    lessons.extend(others.into_iter().filter(|it| !known.contains(&it.id)).cloned());
    lessons.retain(|lesson| lesson.retired.is_none() && !lesson.bug.is_empty());
    let mut findings =
        Scan::new(repo, &lessons, &DocsSettings::default())?.all(Source::WorkTree)?;
    findings.retain(|finding| finding.kind == FindingKind::Recurrence);
    Ok(findings)
}
