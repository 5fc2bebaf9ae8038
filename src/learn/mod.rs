//! The learning loop: a failure that was fixed becomes a candidate lesson, and only evidence makes
//! it trusted.
//!
//! Everything here is derived from the journal. `session` reads one session into facts, `store`
//! caches them, `candidate` folds them into candidates, and `hints` shows those on a failure,
//! which leaves a `note` in the journal for the next reading to score. `mending` notes how
//! the code changed between a failure and its pass.

pub mod agent;
mod bug;
mod candidate;
mod changes;
mod confidence;
pub mod decide;
mod draft;
mod hints;
pub mod holdout;
mod known_error;
mod mending;
pub mod model;
mod note;
pub mod run;
mod session;
mod signature;
mod standing;
mod store;
pub mod team;
mod unshared;

pub use candidate::{Candidate, CandidateStatus};
pub use confidence::Confidence;
pub use draft::{LONGEST_TEXT, LONGEST_TITLE, Wording, validated};
pub use standing::{Learned, LessonStanding};
pub use store::discard;
pub use unshared::unshared;
