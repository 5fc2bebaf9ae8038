//! The open indexes, and the few lessons that have been read from them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use crate::cache::Catalog;
use crate::error::{Code, Error, Result};
use crate::ledger::Ledger;
use crate::lesson::Lesson;
use crate::search::{Doc, IndexKey, Postings, Provenance, Totals};
use crate::warning::Warning;

pub struct LessonIndex {
    pub catalog: Catalog,
    pub postings: Postings,
    /// By [`Doc`].
    provenances: Vec<Provenance>,
    /// By [`Provenance`]: of the lessons of that provenance and the earlier ones.
    totals: [Totals; 3],
    read: RefCell<HashMap<Doc, Rc<Lesson>>>,
}

impl LessonIndex {
    pub fn open(ledger: &Ledger) -> Result<Self> {
        let catalog = Catalog::open(ledger)?;
        let postings = Postings::open(ledger, &catalog)?;
        let mut totals = [postings.totals()?; 3];
        let mut provenances = vec![Provenance::Team; totals[0].docs];
        for provenance in [Provenance::Starter, Provenance::Imported] {
            let list = postings.under(&IndexKey::provenance(provenance))?;
            totals[provenance as usize - 1] = totals[provenance as usize].without(&list);
            for posting in list {
                provenances.get_mut(posting.doc()).into_iter().for_each(|its| *its = provenance);
            }
        }
        Ok(Self { catalog, postings, provenances, totals, read: RefCell::default() })
    }

    pub fn provenance(&self, doc: Doc) -> Provenance {
        self.provenances.get(doc).copied().unwrap_or(Provenance::Team)
    }

    /// Of the lessons of `provenance` and the earlier ones.
    pub fn totals_up_to(&self, provenance: Provenance) -> Totals {
        self.totals[provenance as usize]
    }

    /// Every [`Doc`] is below this.
    pub fn docs(&self) -> Doc {
        self.provenances.len()
    }

    pub fn lesson(&self, doc: Doc) -> Result<Rc<Lesson>> {
        if let Some(lesson) = self.read.borrow().get(&doc) {
            return Ok(Rc::clone(lesson));
        }
        let id = self.postings.id(doc)?;
        let lesson = Rc::new(self.catalog.get(&id)?.ok_or_else(|| {
            Error::new(Code::Damaged, format!("the index has lost the lesson {id}"))
                .hint("delete lessons/index in the git folder; it holds nothing of its own.")
        })?);
        self.read.borrow_mut().insert(doc, Rc::clone(&lesson));
        Ok(lesson)
    }

    /// A line for each lesson file that does not parse.
    pub fn warnings(&self) -> Result<Vec<Warning>> {
        Ok(self.catalog.broken()?.iter().map(|broken| broken.warning()).collect())
    }
}
