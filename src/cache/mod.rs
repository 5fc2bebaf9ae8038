//! The disposable index that makes reading fast.

mod catalog;
mod database;
mod versions;

pub use catalog::{Catalog, Deviation, Version};
pub use database::{Cache, CachePart, from_json, to_json};
pub use versions::{earlier_versions, id_at, lesson_in, remembered};
