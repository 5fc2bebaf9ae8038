//! The disposable index that makes reading fast.

mod catalog;
mod database;

pub use catalog::{Catalog, Deviation, Version};
pub use database::{Cache, CachePart, from_json, to_json};
