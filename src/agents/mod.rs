//! The front door for coding agents: their hooks, the MCP server, and what came of both.

pub mod hook;
#[cfg(feature = "mcp")]
pub mod mcp;
pub mod recap;
pub mod requests;
