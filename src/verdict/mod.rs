//! Which lessons are in force on some code, and what a change does to them. Every front door asks
//! here, through [`Rules`] or [`assess`].

mod arrival;
mod assessor;
mod change;
mod checking;
mod content;
mod diff;
mod drift;
mod finish;
mod follow;
mod gate;
pub mod ledger_review;
mod lineage;
mod need;
mod push;
mod rules;
mod since_proof;
mod state;
mod subject;
mod table;
mod trial;
mod weakened;
pub mod weakening;

pub use assessor::assess;
pub use change::CodeChange;
pub use checking::{Checking, Occasion, Supervisor, hook_budget, seek_consent};
pub use content::with_content;
pub use finish::{FinishVerdict, WorkStart};
pub use gate::{Remedy, Verdict};
pub use push::{Push, RefUpdate};
pub use rules::Rules;
pub use since_proof::diff_since_proof;
pub use state::{Assessment, State};
pub use subject::Subject;
pub use trial::{trial_of, whereabouts};
