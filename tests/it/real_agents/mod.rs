//! The agents themselves, wired by `init`, against a scripted model. Starting one is slow, so one
//! session shows all that its hooks do.

mod advice;
mod agent;
mod model;
mod repair;

pub use agent::{Agent, Step};

use crate::hooks::finish::finishing_proven;
use crate::hooks::{TASK, shop};
use crate::sandbox::Sandbox;

const QUESTION: &str = "what did this work teach";
const FROM_MCP: &str = "it has no files and no check";

fn wired(agent: Agent) -> Sandbox {
    let repo = shop();
    let lesson = "---\ntype: rule\ntitle: Stamps are made by hand\nfix: ask the clerk\ncommands: [touch stamp]\n---\n";
    repo.commit_to_ledger("lessons/no-stamp.md", lesson);
    repo.lessons(["init", "--agent", &agent.to_string()]).succeeds();
    repo.commit_all("Wire the agent");
    repo
}

fn is_briefed_warned_denied_and_asked(agent: Agent) {
    let Some(isolated) = agent.isolated() else { return };
    let repo = wired(agent);
    repo.git(["config", "lessons.askAtStop", "true"]);
    let steps = [
        Step::Read("billing/tax.py"),
        Step::Shell("false --on-purpose"),
        Step::Create("new.py", "legacy_fetch()"),
        Step::Get("cents"),
        Step::Shell("true && env touch stamp"),
        Step::Finish,
    ];

    let model = isolated.work(&repo, TASK, &steps);

    let heard = [
        "wait a random time",
        "use integers",
        "new.py:1 [no-legacy]",
        FROM_MCP,
        "fix: ask the clerk",
        QUESTION,
        "failed: false --on-purpose",
    ];
    assert_eq!(heard.map(|text| model.first_saw(text)), [0, 1, 3, 4, 5, 6, 6].map(Some));
    assert_eq!(model.steps_played(), 7);
    assert!(!repo.dir.join("stamp").exists());
}

#[test]
fn claude_code_shows_its_model_what_the_hooks_say() {
    is_briefed_warned_denied_and_asked(Agent::Claude);
}

#[test]
fn codex_shows_its_model_what_the_hooks_say() {
    is_briefed_warned_denied_and_asked(Agent::Codex);
}

#[test]
fn copilot_cli_shows_its_model_what_the_hooks_say() {
    is_briefed_warned_denied_and_asked(Agent::Copilot);
}

#[test]
fn gemini_cli_shows_its_model_what_the_hooks_say() {
    is_briefed_warned_denied_and_asked(Agent::Gemini);
}

#[test]
fn opencode_shows_its_model_the_pointer_and_the_server() {
    let Some(isolated) = Agent::Opencode.isolated() else { return };
    let repo = wired(Agent::Opencode);

    let model = isolated.work(&repo, TASK, &[Step::Get("cents")]);

    assert_eq!(["git lessons brief", FROM_MCP].map(|text| model.first_saw(text)), [0, 1].map(Some));
    assert_eq!(repo.git(["status", "--porcelain"]), "");
}

/// The run is headless, so no question follows.
fn cannot_stop_until_its_change_is_proven(agent: Agent) {
    let Some(isolated) = agent.isolated() else { return };
    let repo = finishing_proven();
    repo.lessons(["init", "--agent", &agent.to_string()]).succeeds();
    let steps =
        [Step::Shell("echo broken >app.py"), Step::Finish, Step::Shell("echo mended >app.py")];

    let model = isolated.work(&repo, TASK, &steps);

    let heard = ["app.py:1:broken", "round 2", QUESTION].map(|text| model.first_saw(text));
    assert_eq!(heard, [Some(2), None, None]);
    assert_eq!(model.steps_played(), 4);
    assert_eq!([repo.read("app.py"), repo.state_of("whole")], ["mended\n", "proven"]);
}

#[test]
fn claude_code_cannot_stop_until_its_change_is_proven() {
    cannot_stop_until_its_change_is_proven(Agent::Claude);
}

#[test]
fn codex_cannot_stop_until_its_change_is_proven() {
    cannot_stop_until_its_change_is_proven(Agent::Codex);
}

#[test]
fn copilot_cli_cannot_stop_until_its_change_is_proven() {
    cannot_stop_until_its_change_is_proven(Agent::Copilot);
}

#[test]
fn gemini_cli_cannot_stop_until_its_change_is_proven() {
    cannot_stop_until_its_change_is_proven(Agent::Gemini);
}

#[test]
fn claude_code_hears_from_the_server_that_it_runs_no_hooks_in_a_subfolder() {
    let Some(isolated) = Agent::Claude.isolated() else { return };

    let model = isolated.work(&wired(Agent::Claude).inside("billing"), TASK, &[Step::Get("cents")]);

    assert_eq!(model.first_saw("wait a random time"), None);
    assert!(model.first_saw("runs none of this team's hooks").is_some());
}

fn leaves_a_transcript_that_teaches(agent: Agent) {
    let Some(isolated) = agent.isolated() else { return };
    let repo = wired(agent);
    repo.git(["config", "lessons.askAtStop", "true"]);
    repo.git(["config", "lessons.journal", "true"]);
    let check = Step::Shell("test -e made.py || sh -c 'echo KeyError: 1; exit 3'");
    let steps =
        [Step::Get("sense"), Step::Get("cents"), check, Step::Create("made.py", "x = 1"), check];

    isolated.work(&repo, TASK, &steps);

    assert_eq!(repo.json(["sessions", "import"])["skipped_records"], 0);
    let session = &repo.json(["sessions", "list"])["sessions"][0];
    let counts = ["user_prompts", "shell_commands", "failed_commands"].map(|key| &session[key]);
    assert_eq!(counts, [1, 2, 1], "{session}");
    let learned = repo.lessons(["learn"]);
    learned.says("it passed after editing made.py").says("there is no lesson sense");
    if !matches!(agent, Agent::Opencode) {
        learned.says("`x = 1` was added");
    }
}

#[test]
fn a_session_of_claude_code_teaches() {
    leaves_a_transcript_that_teaches(Agent::Claude);
}

#[test]
fn a_session_of_codex_teaches() {
    leaves_a_transcript_that_teaches(Agent::Codex);
}

#[test]
fn a_session_of_copilot_cli_teaches() {
    leaves_a_transcript_that_teaches(Agent::Copilot);
}

#[test]
fn a_session_of_gemini_cli_teaches() {
    leaves_a_transcript_that_teaches(Agent::Gemini);
}

#[test]
fn a_session_of_opencode_teaches() {
    leaves_a_transcript_that_teaches(Agent::Opencode);
}
