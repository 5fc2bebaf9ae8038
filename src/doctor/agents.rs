//! Whether each agent in use is wired, only once, and as this version wires it.

use std::path::Path;

use super::{Diagnosis, Topic};
use crate::git::Repo;
use crate::setup::agents::{WiredAgent, claude_misses_hooks, wiring};

pub(super) fn check(repo: &Repo) -> Vec<Diagnosis> {
    let mut found = Vec::new();
    for wired in wiring(repo) {
        let (agent, title, before) = (wired.agent, wired.agent.title(), found.len());
        for reason in &wired.unreadable {
            found.push(Topic::Agents.problem(
                reason,
                format!("mend the file, then run `git lessons init --agent {agent}`."),
            ));
        }
        if wired.hooks.len() > 1 {
            let message = format!("{title} is wired more than once: {}", wired.hooks.join("; "));
            let fix = format!(
                "keep one; `git lessons init --uninstall --agent {agent}` removes the repository's."
            );
            found.push(Topic::Agents.problem(message, fix));
        }
        if !wired.missing.is_empty() {
            let message = format!("{title}: missing {}", wired.missing.join(" and "));
            found.push(
                Topic::Agents.warning(message, format!("run `git lessons init --agent {agent}`.")),
            );
        }
        for (file, is_ours_to_write) in &wired.outdated {
            let message = format!(
                "{title}: the hooks in {file} are older than this git-lessons, or incomplete, so \
                 lessons may not be enforced"
            );
            let fix = match is_ours_to_write {
                true => format!("run `git lessons init --agent {agent}`."),
                false => format!("take them out, then run `git lessons init --agent {agent}`."),
            };
            found.push(Topic::Agents.warning(message, fix));
        }
        if agent == WiredAgent::Claude && claude_misses_hooks(repo, Path::new(".")) {
            found.push(Topic::Agents.warning(
                format!("{title} runs no hooks when it is started in this folder"),
                "start it at the repository's root, or install the git-lessons plugin.",
            ));
        }
        if found.len() == before {
            found.push(Topic::Agents.ok(format!("wired once: {title}")));
        }
    }
    if found.is_empty() {
        found.push(Topic::Agents.ok("no coding agent seems to be in use"));
    }
    found
}
