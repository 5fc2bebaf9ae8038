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

#[test]
fn a_hook_does_not_import_a_session_that_started_in_another_project() {
    let repo = Sandbox::with_ledger();
    repo.git(["config", "lessons.journal", "true"]);
    let visitor =
        Claude { cwd: repo.path().into(), ..Claude::fixing_a_typo("s", "/other/project") };

    hook(&repo, "stop", Some(&visitor.prompt("now here").save(&repo))).succeeds();

    assert_eq!(ids(&repo), [""; 0]);
}

#[test]
fn a_command_of_cursor_counts_once_though_hook_and_transcript_tell_it_and_after_a_rewind() {
    let repo = Sandbox::with_ledger();
    repo.git(["config", "lessons.journal", "true"]);
    let transcript = repo.home().join("agent-transcripts/chat.jsonl");
    let has_run = |commands: &[&str], call: &str| {
        let record = |command| {
            let shell = json!({ "name": "Shell", "input": { "command": command } });
            format!("{}\n", json!({ "role": "assistant", "message": { "content": [shell] } }))
        };
        repo.write(&transcript, commands.iter().map(record).collect::<String>());
        let payload = json!({
            "conversation_id": "chat", "cwd": repo.path(), "transcript_path": transcript,
            "tool_name": "Shell", "tool_use_id": call, "tool_input": { "command": commands.last() },
            "tool_output": json!({ "exitCode": 2, "output": "error: no" }).to_string(),
        });
        repo.lessons_with_input(["hook", "post-tool"], payload.to_string()).succeeds();
        let session = &super::sessions(&repo)[0];
        json!([session["shell_commands"], session["failed_commands"]])
    };

    assert_eq!(has_run(&["make"], "a"), json!([1, 1]));
    assert_eq!(has_run(&["make", "make"], "b"), json!([2, 2]));
    assert_eq!(has_run(&["pytest"], "c"), json!([3, 3]));
}
