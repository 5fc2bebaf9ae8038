//! The top-level help, with the commands grouped by job.

use std::fmt::Write;

use clap::Command;

/// Each job, and the command that opens it in the order in which they are declared.
const JOBS: [(&str, &str); 8] = [
    ("Set up", "init"),
    ("Write", "record"),
    ("Read", "show"),
    ("Prove", "verify"),
    ("Guard", "gate"),
    ("Share", "sync"),
    ("Agents", "hook"),
    ("Learn", "sessions"),
];

pub fn by_job(top: Command) -> Command {
    let (heading, name) = (*top.get_styles().get_header(), *top.get_styles().get_literal());
    let mut list = String::new();
    // Writing to a string cannot fail.
    for command in top.get_subcommands().filter(|command| !command.is_hide_set()) {
        if let Some((job, _)) = JOBS.iter().find(|(_, first)| *first == command.get_name()) {
            let _ = writeln!(list, "\n{heading}{job}:{heading:#}");
        }
        let about = command.get_about().unwrap_or_default();
        let _ = writeln!(list, "  {name}{:12}{name:#} {about}", command.get_name());
    }
    top.help_template(format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n{list}\n\
         {heading}Options:{heading:#}\n{{options}}\n\n\
         `git lessons COMMAND -h` explains one, and `git lessons demo` shows the whole story.\n"
    ))
}
