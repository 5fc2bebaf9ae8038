//! Proof: which content a lesson governs, and which checks were seen to pass on it.

mod asked;
mod bite;
mod bug_record;
mod confinement;
mod copy;
mod execute;
mod fails_at;
mod fix;
mod hunks;
mod located;
mod marks;
mod notes;
mod run;
mod run_index;
mod runner;
mod runs;
mod snapshot;
mod teeth;
mod trial;
pub mod trust;
mod verifier;
mod verify;

pub use asked::{has_asked_for_proofs, mark_asked_for_proofs};
pub use bug_record::seen_to_fail;
pub use copy::WorkCopy;
pub use execute::{Execution, Interrupts, execute, execute_with};
pub use fails_at::{Bug, Demonstration};
pub use located::{Located, Move};
pub use marks::{Marks, Presence};
pub use notes::{append_notes, compact_notes, merge_notes, note_on};
pub use run::{Doubt, Origin, Run, RunResult};
pub use runner::{TestCase, command_for, inline_tests, with_summary};
pub use runs::Runs;
pub use snapshot::{Snapshot, Snapshots};
pub use trial::{Attempt, CheckResult, Observation, Site, Trial};
pub use verifier::Verifier;
