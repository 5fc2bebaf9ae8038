//! The `bug` guard: a fix's old code, known again wherever it is written.

mod diff;
mod fix;
mod shape;
mod signature;
mod window;

pub use fix::{
    FileVersions, FixHunks, Omission, OmittedEdit, hunks_of_commit, hunks_of_files, may_have_bugs,
};
pub use signature::{BugSignature, Recurrence};

#[cfg(test)]
mod tests;
