//! What lessons are found by: words, postings and the embedding model.

mod filing;
#[cfg(feature = "semantic")]
pub mod model;
mod postings;
mod signature;
#[cfg(feature = "semantic")]
mod vectors;
pub mod words;

pub use filing::{IndexKey, PLAIN_COUNT, Provenance, TITLE_COUNT};
pub use postings::{Doc, Posting, Postings, Totals};
pub use signature::Signature;
#[cfg(feature = "semantic")]
pub use vectors::{Vector, Vectors};
