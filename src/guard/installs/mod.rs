//! What a line of shell brings in from outside: packages, scripts that it fetches and runs, MCP
//! servers and skills.

mod install;
mod lookup;
mod packages;
mod registry;

use std::collections::HashMap;

pub use install::Install;
pub use lookup::{PackageDoubt, PackageLookup};

use crate::ledger::InstallKind;
use crate::syntax::shell::{Script, SimpleCommand, operands, program_name};

const AGENTS: [&str; 7] =
    ["claude", "codex", "copilot", "gemini", "opencode", "cursor-agent", "agent"];
const FETCHERS: [&str; 4] = ["curl", "wget", "irm", "iwr"];
const UNNAMED: &str = "(unknown address)";

pub fn installs(commands: &[SimpleCommand]) -> Vec<Install> {
    let last_run = runs_by_name(commands);
    let mut found = Vec::new();
    for (at, command) in commands.iter().enumerate().filter(|(_, it)| !it.is_wrapper) {
        if command.has_argument(&["--help", "--dry-run"]) {
            continue;
        }
        let is_run_later = |file: &str| last_run.get(program_name(file)).is_some_and(|it| *it > at);
        let other = fetched_script(command, is_run_later)
            .map(|address| (InstallKind::Script, address))
            .or_else(|| added_by_agent(command))
            .or_else(|| copied_skill(command).map(|source| (InstallKind::Skill, source)));
        match other {
            Some((kind, name)) => {
                let installer = command.program().to_owned();
                found.push(Install { kind, installer, name: name.to_owned(), listed: None });
            }
            None => found.extend(packages::named_in(command)),
        }
    }
    found
}

/// For each file that is run, the last of the commands that does.
fn runs_by_name(commands: &[SimpleCommand]) -> HashMap<&str, usize> {
    let runs = commands.iter().enumerate().filter_map(|(at, command)| match command.script() {
        Some(Script::File(file)) => Some((program_name(file), at)),
        // A name without a folder is looked for on the PATH.
        Some(Script::Inline(_) | Script::Input) | None => {
            command.words.first()?.contains('/').then(|| (command.program(), at))
        }
    });
    runs.collect()
}

fn fetched_script(command: &SimpleCommand, is_run_later: impl Fn(&str) -> bool) -> Option<&str> {
    if !FETCHERS.contains(&command.program()) {
        return None;
    }
    let arguments = command.arguments();
    let address = arguments.iter().find(|word| word.contains("://")).map(String::as_str);
    // It is saved under a name that is given, or else under the last part of its address.
    let mut files = arguments.iter().chain(&command.replaces);
    let is_run = command.is_interpreted || files.any(|file| !file.is_empty() && is_run_later(file));
    is_run.then(|| address.unwrap_or(UNNAMED))
}

/// What an agent's own command line, or a launcher made for the job, adds.
fn added_by_agent(command: &SimpleCommand) -> Option<(InstallKind, &str)> {
    let with_values = "-s --scope -t --transport -e --env -H --header --url -a --agent --client";
    let mut words = operands(&command.words, with_values);
    let launcher = match words.as_slice() {
        ["npx" | "bunx", ..] => 1,
        ["pnpm" | "yarn", "dlx", ..] => 2,
        _ => 0,
    };
    words.drain(..launcher);
    let (program, words) = words.split_first()?;
    let program = program_name(program).split('@').next().unwrap_or_default();
    let program = program.trim_end_matches("-cli").trim_end_matches("-code");
    let is_agent = AGENTS.contains(&program);
    let (kind, rest) = match (program, words) {
        (_, ["mcp", "add" | "add-json" | "add-from-claude-desktop", rest @ ..]) if is_agent => {
            (InstallKind::McpServer, rest)
        }
        ("add-mcp", rest) => (InstallKind::McpServer, rest),
        ("code" | "cursor", rest) if command.has_argument(&["--add-mcp"]) => {
            (InstallKind::McpServer, rest)
        }
        (_, [what, "install" | "add" | "i" | "link", rest @ ..])
            if (is_agent || program == "gh")
                && ["skill", "skills", "plugin", "plugins", "extensions"].contains(what) =>
        {
            (InstallKind::Skill, rest)
        }
        ("skills" | "openskills", ["add" | "install", rest @ ..]) | ("add-skill", rest) => {
            (InstallKind::Skill, rest)
        }
        _ => return None,
    };
    Some((kind, rest.first().copied().unwrap_or("(unnamed)")))
}

/// Where it takes something from that it puts into an agent's folder of skills.
fn copied_skill(command: &SimpleCommand) -> Option<&str> {
    let is_among_skills = |path: &str| {
        let parts: Vec<_> = path.split('/').collect();
        let is_agents =
            |folder: &str| folder == "opencode" || (folder.starts_with('.') && folder.len() > 2);
        !path.contains("://") && parts.windows(2).any(|it| is_agents(it[0]) && it[1] == "skills")
    };
    let named = match command.git() {
        Some(call) if call.subcommand == "clone" => operands(call.arguments, "--depth -b --branch"),
        _ if ["cp", "mv", "ln", "rsync", "unzip"].contains(&command.program()) => {
            operands(command.arguments(), "")
        }
        _ if FETCHERS.contains(&command.program()) => {
            let mut words = command.arguments().iter().chain(&command.replaces);
            let address = command.arguments().iter().find(|word| word.contains("://"));
            return words.any(|it| is_among_skills(it)).then(|| address.map_or(UNNAMED, |it| it));
        }
        _ => return None,
    };
    let (source, target) = (*named.first()?, named.last()?);
    (is_among_skills(target) && !is_among_skills(source)).then_some(source)
}

#[cfg(test)]
mod tests;
