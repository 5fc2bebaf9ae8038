//! Proof: which content a lesson governs, which checks were seen to pass on it, and what follows.

mod asked;
mod copy;
mod execute;
mod fails_at;
mod prover;
mod run;
mod runner;
mod runs;
mod snapshot;
mod state;
pub mod trust;
mod verify;

pub use asked::{has_asked_for_proofs, mark_asked_for_proofs};
pub use execute::execute;
pub use fails_at::{Bug, Demonstration};
pub use prover::Prover;
pub use run::{Run, RunResult};
pub use runner::{TestCase, command_for, inline_tests};
pub use runs::{append_notes, note_on, union_of_lines};
pub use snapshot::{Snapshot, Snapshots};
pub use state::{Assessment, State, Subject};
pub use verify::{Attempt, CheckResult, Verifier};
