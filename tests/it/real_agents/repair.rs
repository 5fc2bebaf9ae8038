//! `fix` and `eval` start each agent with flags under which it really edits, and loads its hooks.

use serde_json::json;

use super::model::{Model, SCRATCH};
use super::{Agent, Step};
use crate::eval;
use crate::sandbox::Sandbox;

/// The agent, scripted to create `prices.py` in each of its `sessions`; `None` outside the namespace.
fn creating(
    agent: Agent,
    repo: impl Fn() -> Sandbox,
    line: &str,
    sessions: usize,
) -> Option<(Model, Sandbox)> {
    let isolated = agent.isolated()?;
    let path = match agent {
        Agent::Codex | Agent::Gemini => "prices.py".to_owned(),
        Agent::Claude | Agent::Copilot | Agent::Opencode => format!("{SCRATCH}/prices.py"),
    };
    let steps = [Step::Create(&path, line), Step::Finish].repeat(sessions);
    let (model, repo) = isolated.scripted(&repo(), &steps);
    // It must edit by the flags that it is started with.
    Some((model, repo.with_env("COPILOT_ALLOW_ALL", "false")))
}

fn fixes(agent: Agent) {
    let Some((model, repo)) = creating(agent, Sandbox::new, "price = 20", 1) else { return };

    let check = ["--", "grep", "price = 20", "prices.py"];
    let options = ["fix", "--yes", "--rounds", "1", "--agent", &agent.to_string()];
    repo.lessons([&options[..], &check].concat()).succeeds().says("+price = 20");

    assert_eq!(model.first_saw("prices.py: No such file"), Some(0));
    assert_eq!(repo.git(["status", "--porcelain"]), "?? prices.py");
}

fn is_briefed_in_one_arm(agent: Agent) {
    let Some((model, repo)) = creating(agent, eval::shop, "legacy_fetch()", 2) else { return };

    let report =
        repo.json(["eval", "../cases.toml", "--samples", "1", "--agent", &agent.to_string()]);

    let arms = [0, 1]
        .map(|side| json!([report["arms"][side]["repeated"], report["arms"][side]["briefed"]]));
    assert_eq!(arms, [json!([1, 1]), json!([1, 0])], "{report:#}");
    assert_eq!((model.first_saw("no-legacy"), model.last_saw("no-legacy")), (Some(0), Some(1)));
}

#[test]
fn claude_code_fixes_a_failing_command() {
    fixes(Agent::Claude);
}

#[test]
fn codex_fixes_a_failing_command() {
    fixes(Agent::Codex);
}

#[test]
fn copilot_cli_fixes_a_failing_command() {
    fixes(Agent::Copilot);
}

#[test]
fn gemini_cli_fixes_a_failing_command() {
    fixes(Agent::Gemini);
}

#[test]
fn opencode_fixes_a_failing_command() {
    fixes(Agent::Opencode);
}

#[test]
fn claude_code_is_briefed_only_in_the_arm_with_lessons() {
    is_briefed_in_one_arm(Agent::Claude);
}

#[test]
fn codex_is_briefed_only_in_the_arm_with_lessons() {
    is_briefed_in_one_arm(Agent::Codex);
}

#[test]
fn copilot_cli_is_briefed_only_in_the_arm_with_lessons() {
    is_briefed_in_one_arm(Agent::Copilot);
}

#[test]
fn gemini_cli_is_briefed_only_in_the_arm_with_lessons() {
    is_briefed_in_one_arm(Agent::Gemini);
}
