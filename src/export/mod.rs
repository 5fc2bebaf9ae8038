//! Writing lessons out: whole, for `import` to read back, as instructions for agents, or as
//! rules for ast-grep.

mod ast_grep;
mod bundle;
mod instructions;

use std::fs;
use std::path::Path;

pub use ast_grep::AstGrepRules;
pub use bundle::Bundle;
pub use instructions::{
    BLOCK_END, BLOCK_START, GENERATED, InstructionFormat, without_exports, write_instructions,
};
use serde::Serialize;

use crate::error::{Code, Error, Result};

/// What an export did.
#[derive(Default, Serialize)]
pub struct Exported {
    pub count: usize,
    pub written: Vec<String>,
    /// Files of an earlier export whose lessons are gone.
    pub removed: Vec<String>,
}

fn require_unused(folder: &Path) -> Result<()> {
    if folder.exists() && !fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(Error::new(Code::Usage, format!("{} is already there", folder.display()))
            .hint("name a new or empty folder, or remove this one first."));
    }
    Ok(())
}
