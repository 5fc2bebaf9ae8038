//! `git lessons hook`

mod pre_push;
mod preview;
mod sharing;

use std::io::{self, IsTerminal, Write};

use super::args::read_stdin_bytes;
use super::ui::{Outcome, Ui};
use crate::agents::hook::{self, HookCall};
use crate::error::{Code, Error, Result};

/// Room for a payload that holds a large file three times over.
const MAX_PAYLOAD_BYTES: usize = 64 << 20;

/// Answer a hook of git or of a coding agent; `init` wires these up
///
/// An agent's hook reads the agent's JSON from standard input, and always exits 0. With
/// --if-set-up it says nothing in a repository that has no lessons.
#[derive(clap::Args)]
pub struct Args {
    /// pre-push, session-start, prompt, pre-tool, post-tool, tool-failure, compact or stop; then
    /// the hook's own arguments
    #[arg(value_name = "EVENT", trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<String>,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<Outcome> {
    match args.words.split_first() {
        Some((event, arguments)) if event == "pre-push" => pre_push::run(arguments, ui),
        Some((event, _)) if event == hook::ASK_REGISTRIES => {
            hook::ask_registries(&read_stdin_bytes(MAX_PAYLOAD_BYTES)?).map(|()| Outcome::Done)
        }
        _ if io::stdin().is_terminal() => {
            Err(Error::new(Code::Usage, "an agent's hook reads JSON from standard input")
                .hint("`git lessons brief --task TEXT` shows what an agent would be told."))
        }
        _ => Ok(answer_agent(&args.words, ui)),
    }
}

/// Flags that we do not know are ignored: settings are shared with other versions, and an agent
/// takes the exit status of a usage error for a refusal.
fn answer_agent(words: &[String], ui: &Ui) -> Outcome {
    let call = HookCall {
        event: words.iter().find(|word| !word.starts_with('-')).map_or("", String::as_str),
        if_set_up: words.iter().any(|word| word == "--if-set-up"),
        preview: preview::lesson_change,
    };
    let output = hook::answer(&call, read_stdin_bytes(MAX_PAYLOAD_BYTES));
    if let Some(json) = output.stdout {
        // An agent that has stopped listening cannot be told so.
        let _ = io::stdout().write_all(format!("{json}\n").as_bytes());
    }
    output.stderr.iter().for_each(|line| ui.aside(|out| out.line(line)));
    Outcome::Done
}
