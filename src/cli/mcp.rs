//! `git lessons mcp`

use super::ui::Outcome;
use crate::error::Result;

/// Serve lessons to a coding agent over MCP, on standard input and output
#[derive(clap::Args)]
pub struct Args {}

#[cfg(feature = "mcp")]
pub fn run(Args {}: Args) -> Result<Outcome> {
    crate::agents::mcp::serve().map(|()| Outcome::Done)
}

#[cfg(not(feature = "mcp"))]
pub fn run(Args {}: Args) -> Result<Outcome> {
    use crate::error::{Code, Error};

    Err(Error::new(Code::Unsupported, "this git-lessons was built without the `mcp` feature")
        .hint("install it again with the default features."))
}
