//! The disposable index that makes reading fast.

mod catalog;
mod database;
mod revisions;
mod versions;

pub use catalog::{Catalog, Deviation, Version};
pub use database::{Cache, CachePart, Refreshed, from_json, to_json};
pub use revisions::{id_at, revisions_of};
pub use versions::{earlier_versions, lesson_in, remembered};
