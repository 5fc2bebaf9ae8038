//! The top-level help: the commands for every day, then the rest by job.

use std::fmt::Write;

use clap::Command;

const EVERY_DAY: [&str; 8] =
    ["init", "record", "list", "show", "brief", "review", "reverify", "sync"];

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

pub const WHERE_NEXT: &str = "\
`git lessons` alone says where this repository stands, and what to do next.
`git lessons COMMAND -h` explains a command, and `git lessons demo` shows the whole story.";

/// Commands under one heading.
pub struct CommandGroup<'c> {
    pub job: &'static str,
    pub commands: Vec<&'c Command>,
}

/// Every visible command, once. The first group is that for every day.
pub fn groups(top: &Command) -> Vec<CommandGroup<'_>> {
    let commands = EVERY_DAY.iter().filter_map(|name| top.find_subcommand(name)).collect();
    let mut groups = vec![CommandGroup { job: "Every day", commands }];
    for command in top.get_subcommands().filter(|command| !command.is_hide_set()) {
        let name = command.get_name();
        let opened = JOBS.iter().find(|(_, first)| *first == name);
        groups.extend(opened.map(|(job, _)| CommandGroup { job, commands: Vec::new() }));
        if let Some(group) = groups.last_mut().filter(|_| !EVERY_DAY.contains(&name)) {
            group.commands.push(command);
        }
    }
    groups
}

/// `-h` fits a screen, by only naming the commands that are not for every day.
pub fn by_job(top: Command) -> Command {
    let (heading, name) = (*top.get_styles().get_header(), *top.get_styles().get_literal());
    let (mut short, mut long) = (String::new(), String::new());
    // Writing to a string cannot fail.
    for (index, CommandGroup { job, commands }) in groups(&top).into_iter().enumerate() {
        let _ = writeln!(long, "{heading}{job}:{heading:#}");
        for command in &commands {
            let about = command.get_about().unwrap_or_default();
            let _ = writeln!(long, "  {name}{:12}{name:#} {about}", command.get_name());
        }
        long.push('\n');
        if index == 0 {
            short =
                format!("{long}{heading}More, which `git lessons help` describes:{heading:#}\n");
        } else {
            let names: Vec<&str> = commands.iter().map(|command| command.get_name()).collect();
            let _ = writeln!(short, "  {job:12} {name}{}{name:#}", names.join("  "));
        }
    }
    let [short, long] = [short, long].map(|list| list.trim_end().to_owned());
    top.before_help(short).before_long_help(long).help_template(format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{{before-help}}\
         {heading}Options:{heading:#}\n{{options}}\n\n{WHERE_NEXT}\n"
    ))
}
