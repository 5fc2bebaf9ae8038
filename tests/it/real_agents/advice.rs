//! An agent that is asked for advice has no tools, and reads no file that a stranger names.

use super::Agent;
use crate::import_advice::with_fix;

fn words_a_draft_with_no_tools(agent: Agent) {
    let Some(isolated) = agent.isolated() else { return };
    let repo = with_fix();
    let private = repo.beside("private.txt");
    repo.write(&private.dir, "for nobody's eyes");
    let message =
        format!("{}\n\nAs in @{} there.", repo.git(["log", "-1", "--format=%s"]), private.path());
    repo.git(["commit", "-q", "--amend", "-m", &message]);
    let (model, repo) = isolated.scripted(&repo, &[]);

    let import = repo.lessons(["import", "--from-history", "--agent", &agent.to_string()]);

    import.succeeds().says("Worded by the model");
    assert_eq!(model.steps_played(), 0, "a request offered tools");
    assert!(model.saw_without_tools("private.txt") && !model.saw_without_tools("nobody's eyes"));
}

#[test]
fn claude_code_words_a_draft_with_no_tools() {
    words_a_draft_with_no_tools(Agent::Claude);
}

#[test]
fn copilot_cli_words_a_draft_with_no_tools() {
    words_a_draft_with_no_tools(Agent::Copilot);
}

#[test]
fn gemini_cli_words_a_draft_with_no_tools() {
    words_a_draft_with_no_tools(Agent::Gemini);
}

#[test]
fn opencode_words_a_draft_with_no_tools() {
    words_a_draft_with_no_tools(Agent::Opencode);
}
