//! `git lessons hook`

mod pre_push;
mod sharing;

use super::ui::{Outcome, Ui};
use crate::error::{Code, Error, Result};

/// Answer a hook; `init` wires these up
#[derive(clap::Args)]
pub struct Args {
    /// What is happening, such as pre-push
    event: String,
    /// The hook's own arguments
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<Outcome> {
    match args.event.as_str() {
        "pre-push" => pre_push::run(&args.arguments, ui),
        other => Err(Error::new(Code::Usage, format!("there is no hook {other}"))),
    }
}
