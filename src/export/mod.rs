//! Writing lessons out: whole, for `import` to read back, or as instructions for agents.

mod bundle;
mod instructions;

pub use bundle::Bundle;
pub use instructions::{BLOCK_END, BLOCK_START, GENERATED, InstructionFormat, write_instructions};
use serde::Serialize;

/// What an export did.
#[derive(Default, Serialize)]
pub struct Exported {
    pub count: usize,
    pub written: Vec<String>,
    /// Files of an earlier export whose lessons are gone.
    pub removed: Vec<String>,
}
