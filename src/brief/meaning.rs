//! How close in meaning each lesson is to a query, where this clone has a model turned on.

use std::collections::HashMap;

use super::shelf::Shelf;
use crate::git::Repo;
use crate::index::Doc;

/// From 0, for no closer than unrelated texts are. Lessons that the model has not read are absent.
pub type Closeness = HashMap<Doc, f32>;

/// How much time may go to lessons that the model has not read yet.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Backlog {
    /// One lesson's worth, for hooks.
    #[default]
    Little,
}

pub fn closeness(_: &Repo, _: &Shelf, _: &str, _: Backlog, _: &mut Vec<String>) -> Closeness {
    Closeness::new()
}
