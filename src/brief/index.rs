//! The open indexes, and the few lessons that have been read from them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use crate::cache::Catalog;
use crate::error::{Code, Error, Result};
use crate::ledger::Ledger;
use crate::lesson::Lesson;
use crate::search::{Doc, Postings};
use crate::warning::Warning;

pub struct LessonIndex {
    pub catalog: Catalog,
    pub postings: Postings,
    read: RefCell<HashMap<Doc, Rc<Lesson>>>,
}

impl LessonIndex {
    pub fn open(ledger: &Ledger) -> Result<Self> {
        let catalog = Catalog::open(ledger)?;
        let postings = Postings::open(ledger, &catalog)?;
        Ok(Self { catalog, postings, read: RefCell::default() })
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
