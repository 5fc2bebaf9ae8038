//! The simple commands in a line of shell, wherever they stand in it: in lists, pipes and
//! substitutions, behind `sudo` or `env`, and in the script of `bash -c`.

mod command;
mod reader;

pub use command::{GitCall, Script, SimpleCommand, operands, program_name};
pub use reader::simple_commands;

#[cfg(test)]
mod tests;
