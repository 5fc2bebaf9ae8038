//! `git lessons completions`

use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use super::ui::{Outcome, Ui};
use crate::error::Result;

/// clap's script for bash completes nothing under a name with a hyphen, so it gets one without.
const NAME_IN_BASH: &str = "gitlessons";

/// Git's own completion for bash hands `git lessons` to `_git_lessons`. Those for zsh and fish
/// find ours by themselves.
const BASH_WIRING: &str = r#"
complete -F _gitlessons -o bashdefault -o default git-lessons
_git_lessons() {
    local at=${__git_cmd_idx:-1}
    local COMP_CWORD=$((COMP_CWORD - at)) COMP_WORDS=(git-lessons "${COMP_WORDS[@]:at+1}")
    _gitlessons git-lessons "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD-1]}"
}
"#;

/// Print a script that completes commands and flags in a shell
///
/// For bash, add `source <(git lessons completions bash)` to ~/.bashrc.
#[derive(clap::Args)]
pub struct Args {
    /// The shell to complete in
    shell: Shell,
}

pub fn run(args: Args, ui: &mut Ui) -> Result<Outcome> {
    let (name, wiring) =
        if args.shell == Shell::Bash { (NAME_IN_BASH, BASH_WIRING) } else { ("git-lessons", "") };
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), name, &mut script);
    ui.show_document(&(String::from_utf8_lossy(&script).into_owned() + wiring))
}
