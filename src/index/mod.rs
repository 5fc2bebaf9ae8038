//! Words, error fingerprints, and the disposable index that makes reading fast.

mod cache;
mod catalog;
pub mod fingerprint;
mod filing;
mod postings;
mod signature;
pub mod words;

pub use cache::{Cache, Part};
pub use catalog::{Broken, Catalog, Version};
pub use filing::{Key, PLAIN_COUNT};
pub use postings::{Doc, Posting, Postings, Totals};
pub use signature::Signature;
