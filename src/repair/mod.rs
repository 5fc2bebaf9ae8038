//! Running the user's own agent, headless, on a scratch copy: to mend a failing check (`fix`), and
//! to measure what lessons change in its work (`eval`). An [`Adviser`] only answers a question.
//!
//! Nothing that the agent says is believed. Its edits are read from its files, carried to a fresh
//! copy that it never saw, and judged there.

mod adviser;
pub mod eval;
pub mod fix;
mod goal;
mod headless;
mod launcher;
mod own_tests;
mod prompt;
mod scratch;

pub use adviser::Adviser;
use goal::{Goal, GoalFailure};
pub use launcher::Launcher;
