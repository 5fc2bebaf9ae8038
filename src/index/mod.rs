//! Words, error fingerprints, and the disposable index that makes reading fast.

mod cache;
mod catalog;
mod filing;
pub mod fingerprint;
#[cfg(feature = "semantic")]
pub mod model;
mod postings;
mod signature;
#[cfg(feature = "semantic")]
mod vectors;
pub mod words;

pub use cache::{Cache, Part, from_json, to_json};
pub use catalog::{Catalog, Deviation, Version};
pub use filing::{Key, PLAIN_COUNT, TITLE_COUNT};
pub use postings::{Doc, Posting, Postings, Totals};
pub use signature::Signature;
#[cfg(feature = "semantic")]
pub use vectors::{Vector, Vectors};
