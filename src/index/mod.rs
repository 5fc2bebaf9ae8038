//! Words, error fingerprints, and the disposable index that makes reading fast.

mod cache;
mod catalog;
pub mod fingerprint;

pub use cache::{Cache, Part};
pub use catalog::{Broken, Catalog};
