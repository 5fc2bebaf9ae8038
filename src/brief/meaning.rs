//! How close in meaning each lesson is to a query, where this clone has a model turned on.

#[cfg(feature = "semantic")]
mod embedding;

use std::collections::HashMap;

#[cfg(feature = "semantic")]
pub use embedding::embed_all;

use super::index::LessonIndex;
use crate::git::Repo;
use crate::search::Doc;
use crate::warning::Warning;

/// The git setting that turns meaning on: a model's name on the hub, or its folder.
pub const MODEL_SETTING: &str = "lessons.model";

/// From 0, for no closer than unrelated texts are. Lessons that the model has not read are absent.
pub type Closeness = HashMap<Doc, f32>;

/// How many of the lessons that the model has not read yet it may read before answering.
#[derive(Clone, Copy, Default)]
pub enum Backlog {
    /// For hooks, which keep up with `record` but never wait for more.
    #[default]
    One,
    /// About a second's worth, for a command that someone typed.
    Some,
}

/// Empty if meaning is turned off. If it fails, words still work, so that is only a warning.
pub fn closeness(
    repo: &Repo,
    index: &LessonIndex,
    query: &str,
    backlog: Backlog,
    warnings: &mut Vec<Warning>,
) -> Closeness {
    let Some(source) = repo.config(MODEL_SETTING).filter(|source| !source.is_empty()) else {
        return Closeness::new();
    };
    #[cfg(feature = "semantic")]
    let cause = match embedding::closeness(repo, index, &source, query, backlog, warnings) {
        Ok(closeness) => return closeness,
        Err(error) => error.hint("`git lessons init --semantic` sets it up again"),
    };
    #[cfg(not(feature = "semantic"))]
    let cause = {
        let _ = (index, query, backlog);
        use crate::error::{Code, Error};
        Error::new(Code::Unsupported, "this build has no `semantic` feature")
    };
    warnings.push(Warning::ModelUnusable { model: source, cause });
    Closeness::new()
}
