//! The loop through an agent's hooks, its transcripts and the MCP server.

use std::cell::Cell;

use serde_json::json;

use super::*;
use crate::journal::Claude;

/// A Claude Code session, as its hooks see it. Each call returns the hook's whole reply.
struct Agent<'a> {
    repo: &'a Sandbox,
    session: &'a str,
    calls: Cell<u32>,
}

impl<'a> Agent<'a> {
    fn new(repo: &'a Sandbox, session: &'a str) -> Self {
        Self { repo, session, calls: Cell::new(0) }
    }

    fn send(&self, event: &str, mut payload: Value) -> String {
        let call =
            format!("toolu_{:-<24}{}", self.session, self.calls.replace(self.calls.get() + 1));
        payload["session_id"] = self.session.into();
        payload["cwd"] = self.repo.path().into();
        payload["tool_use_id"] = call.into();
        self.repo.lessons_with_input(["hook", event], payload.to_string()).succeeds().output()
    }

    fn fails_at(&self, command: &str, error: &str) -> String {
        let (input, error) = (json!({ "command": command }), format!("Exit code 2\n{error}"));
        self.send(
            "tool-failure",
            json!({ "tool_name": "Bash", "tool_input": input, "error": error }),
        )
    }

    fn fails(&self, error: &str) -> String {
        self.fails_at("tsc", error)
    }

    fn mends(&self) {
        self.repo.write("app/cart.ts", self.session);
        let steps = [
            ("Edit", json!({ "file_path": "app/cart.ts" })),
            ("Bash", json!({ "command": "tsc" })),
        ];
        for (tool, input) in steps {
            self.send(
                "post-tool",
                json!({ "tool_name": tool, "tool_input": input, "tool_response": {} }),
            );
        }
    }

    fn learns(&self) -> &Self {
        self.fails(MISSING_X);
        self.mends();
        self
    }
}

fn with_journal() -> Sandbox {
    let repo = shop();
    repo.git(["config", "lessons.journal", "true"]);
    repo
}

#[test]
fn an_agent_is_told_once_and_its_session_counts_once() {
    let repo = with_journal();
    Agent::new(&repo, "first").learns();
    let agent = Agent::new(&repo, "second");

    let told = agent.fails(MISSING_X);
    agent.mends();
    let again = agent.fails(MISSING_X);
    agent.mends();

    assert_eq!(told.matches("passed after editing app/cart.ts").count(), 1, "{told}");
    assert_eq!(again, "");
    assert_eq!(standing(&repo), "candidate 3 2");
}

#[test]
fn with_the_journal_off_or_the_folder_denied_hooks_hint_and_keep_nothing() {
    let denied = with_journal();
    denied.git(["config", "lessons.journalDeny", denied.path()]);
    for repo in [shop(), denied] {
        record_for_error(&repo, "imports", "Cannot find name");
        let agent = Agent::new(&repo, "s");

        assert!(agent.fails(MISSING_X).contains("fix: import it"));
        agent.mends();

        assert!(!repo.dir.join(".git/lessons/journal").exists());
    }
}

#[test]
fn a_search_or_our_own_run_draws_no_hint_from_the_hook() {
    let repo = with_journal();
    teach(&repo, MISSING_X);
    for command in ["grep -r TS2304 logs", "git lessons run -- ./check"] {
        assert_eq!(Agent::new(&repo, "s").fails_at(command, MISSING_X), "", "{command}");
    }
}

#[test]
fn an_old_transcript_gives_a_dormant_candidate_and_the_journal_still_tells_its_fix_once() {
    let repo = shop();
    Claude::fixing_a_typo("old", repo.path()).save(&repo);
    repo.lessons(["sessions", "import"]).succeeds();
    assert_eq!(standing(&repo), "dormant 2 2");
    let typo = "error[E0425]: cannot find value `totl` in this scope\n --> src/lib.rs:9:1";
    let agent = Agent::new(&repo, "new");

    let told = agent.fails(typo);
    assert!(
        told.contains("passed after editing src/lib.rs") && !told.contains("candidate"),
        "{told}"
    );
    assert_eq!(agent.fails(typo), "");

    agent.mends();
    assert_eq!(standing(&repo), "candidate 2 2");
}

#[cfg(feature = "mcp")]
#[test]
fn at_stop_the_agent_is_asked_to_word_its_candidate_and_can_only_word_it() {
    use crate::mcp::call;

    let repo = with_journal();
    repo.git(["config", "lessons.askAtStop", "true"]);
    let asked = Agent::new(&repo, "s").learns().send("stop", json!({}));
    let id = call(&repo, "candidates", json!({}))["candidates"][0]["id"].clone();
    assert!(asked.contains(id.as_str().unwrap()) && asked.contains("word_candidate"), "{asked}");

    let refused = call(&repo, "word_candidate", json!({ "id": id, "title": "", "fix": "a" }));
    call(&repo, "word_candidate", json!({ "id": id, "title": "Import x", "fix": "from ./x" }));

    assert!(refused.as_str().unwrap().contains("the title is empty"));
    assert_eq!(standing(&repo), "candidate 2 2");
    assert!(Agent::new(&repo, "next").fails(MISSING_X).contains("fix: from ./x"));
}

#[test]
fn an_agents_episode_has_the_diff_of_its_own_edits() {
    let repo = with_journal();
    let agent = Agent::new(&repo, "import x");
    agent.fails(MISSING_X);
    repo.write("README.md", "what a person wrote meanwhile");
    agent.mends();

    let fix = "it passed after editing app/cart.ts: `import x` was added";
    assert_eq!(candidates(&repo)[0]["fix"], fix);
    repo.run("grep", ["-r", "meanwhile", ".git/lessons"]).exits(1);
}
