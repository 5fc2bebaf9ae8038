//! The journal as agents meet it: through their hooks and over MCP.

use serde_json::json;

use super::{Claude, ids, journal_dir};
use crate::sandbox::{Run, Sandbox};

fn hook(repo: &Sandbox, event: &str, transcript: Option<&str>) -> Run {
    let payload = json!({ "session_id": "now", "transcript_path": transcript, "cwd": repo.path() });
    repo.lessons_with_input(["hook", event], payload.to_string())
}

#[test]
fn hooks_keep_the_journal_current_only_while_it_is_on() {
    let repo = Sandbox::with_ledger();
    let stop = |id: &str| {
        let transcript = Claude::fixing_a_typo(id, repo.path()).save(&repo);
        hook(&repo, "stop", Some(&transcript)).succeeds().omits("journal");
    };
    stop("before");
    assert!(!journal_dir(&repo).exists());

    repo.git(["config", "lessons.journal", "true"]);
    stop("while");
    repo.git(["config", "lessons.journal", "false"]);
    stop("after");

    assert_eq!(ids(&repo), ["while"]);
}

#[cfg(feature = "mcp")]
#[test]
fn an_agent_is_told_of_recurring_errors_and_can_recall_their_fix() {
    let repo = Sandbox::with_ledger();
    for id in ["one", "two"] {
        Claude::fixing_a_typo(id, repo.path()).save(&repo);
    }
    super::import(&repo, &[]);

    hook(&repo, "session-start", None).succeeds().says("error[E0425]").says("2 sessions");
    let recalled = crate::mcp::call(&repo, "recall", json!({ "error": super::TYPO }));
    assert_eq!(recalled["matches"][0]["fix"], "passed after editing src/lib.rs");
}
