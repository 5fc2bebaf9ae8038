//! Proof: which content a lesson governs, and which checks were seen to pass on it.

mod asked;
mod copy;
mod execute;
mod fails_at;
mod located;
mod marks;
mod run;
mod runner;
mod runs;
mod snapshot;
pub mod trust;
mod verify;

pub use asked::{has_asked_for_proofs, mark_asked_for_proofs};
pub use execute::execute;
pub use fails_at::{Bug, Demonstration};
pub use located::{Located, Move};
pub use marks::{Marks, Presence};
pub use run::{Origin, Run, RunResult};
pub use runner::{TestCase, command_for, inline_tests};
pub use runs::{Runs, append_notes, note_on, union_of_lines};
pub use snapshot::{Snapshot, Snapshots};
pub use verify::{Attempt, CheckResult, Observation, Site, Trial, Verifier};
