//! Whether a script is waiting for the agent's last message, which a question would displace.

use std::process::Command;
use std::{env, fs};

use super::event::HookEvent;
use super::transcript;
use crate::setup::agents::WiredAgent;

/// A shell, git and a launcher may stand between an agent and its hook.
const ANCESTORS: usize = 4;

pub fn is_headless(event: &HookEvent) -> bool {
    let variable = |name| env::var(name).unwrap_or_default();
    if !matches!(variable("CI").as_str(), "" | "0" | "false") {
        return true;
    }
    match event.agent {
        WiredAgent::Claude => variable("CLAUDE_CODE_ENTRYPOINT").starts_with("sdk"),
        WiredAgent::Codex => event.transcript.as_deref().is_some_and(transcript::is_codex_exec),
        WiredAgent::Gemini => was_given_prompt("gemini"),
        WiredAgent::Copilot => was_given_prompt("copilot"),
        WiredAgent::Cursor => was_given_prompt("agent"),
        WiredAgent::Opencode | WiredAgent::Other => false,
    }
}

/// These agents tell a hook nothing of how they were started, but their command line does.
fn was_given_prompt(program: &str) -> bool {
    let parent = process(&std::process::id().to_string()).and_then(|us| process(&us.parent));
    std::iter::successors(parent, |child| process(&child.parent)).take(ANCESTORS).any(|process| {
        let mut arguments = process.words.iter().skip_while(|word| !word.contains(program));
        arguments.any(|word| matches!(word.split('=').next(), Some("-p" | "--prompt" | "--print")))
    })
}

struct Process {
    parent: String,
    words: Vec<String>,
}

fn process(id: &str) -> Option<Process> {
    if cfg!(target_os = "linux") {
        let status = fs::read_to_string(format!("/proc/{id}/status")).ok()?;
        let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().to_owned();
        let line = fs::read_to_string(format!("/proc/{id}/cmdline")).ok()?;
        return Some(Process { parent, words: line.split('\0').map(String::from).collect() });
    }
    let listed = Command::new("ps").args(["-o", "ppid=", "-o", "args=", "-p", id]).output().ok()?;
    let line = String::from_utf8_lossy(&listed.stdout);
    let mut words = line.split_whitespace().map(String::from);
    Some(Process { parent: words.next()?, words: words.collect() })
}
