//! What `init` starts a team with: starter lessons, and the scaffold.

use std::collections::BTreeSet;

use crate::sandbox::Sandbox;

const EVERY_STACK: &str = "rust,python,javascript,react,go,java,dotnet,sql,containers,ci,llm";

fn packs(repo: &Sandbox) -> Vec<String> {
    let lessons = repo.exported();
    let areas = lessons
        .as_object()
        .unwrap()
        .values()
        .filter_map(|lesson| lesson["area"].as_str()?.strip_prefix("seed/"));
    areas.map(String::from).collect::<BTreeSet<_>>().into_iter().collect()
}

#[test]
fn a_new_ledger_is_seeded_for_the_stack_and_not_for_a_stray_script_or_vendored_code() {
    let repo = Sandbox::new();
    repo.write(
        "web/package.json",
        r#"{"dependencies": {"react": "19", "@anthropic-ai/sdk": "1"}}"#,
    );
    repo.write("Dockerfile", "").write("tools/bump.py", "").write("vendor/lib/go.mod", "");
    for n in 0..12 {
        repo.write(format!("web/{n}.ts"), "");
    }
    repo.lessons(["init", "--dry-run"])
        .succeeds()
        .says("starter lessons for containers, javascript, llm, react");
    assert_eq!(repo.git(["branch", "--list", "lessons"]), "");

    repo.lessons(["init"]).succeeds();

    assert_eq!(packs(&repo), ["containers", "general", "javascript", "llm", "react"]);
    assert!(
        repo.git(["show", "lessons:ledger.toml"])
            .contains(r#"interests = ["containers", "javascript", "llm", "react"]"#)
    );
}

#[test]
fn every_starter_lesson_passes_lint_and_none_is_drift() {
    let repo = Sandbox::new();
    repo.lessons(["init", "--interests", EVERY_STACK]).succeeds();
    assert_eq!(packs(&repo).len(), 12);
    assert_eq!(repo.json(["lint"])["findings"], serde_json::json!([]));
    repo.lessons(["drift", "--gate"]).succeeds();
    repo.add_remote();
    repo.lessons(["sync"]).succeeds();
}

#[test]
fn interests_override_detection_and_seeding_again_respects_what_was_retired() {
    let repo = Sandbox::new();
    repo.write("go.mod", "")
        .lessons(["init", "--interests", "TypeScript, cobol"])
        .succeeds()
        .says("no starter lessons for cobol");
    repo.lessons(["retire", "js-fetch-ok", "--obsolete"]).succeeds();
    let before = repo.git(["rev-parse", "lessons"]);

    for again in [&["init"][..], &["init", "--seed"], &["init", "--interests", "cobol,js"]] {
        repo.lessons(again).succeeds();
    }

    assert_eq!(packs(&repo), ["general", "javascript"]);
    assert_eq!(repo.git(["rev-parse", "lessons"]), before);
}

#[test]
fn a_clone_that_joins_is_seeded_only_when_it_asks_and_within_the_teams_tags() {
    let repo = Sandbox::with_ledger();
    repo.commit("Cargo.toml", "")
        .commit_to_ledger("ledger.toml", "format = 1\ntags = [\"security\"]\n");
    let clone = repo.clone_as("clone", &[]);

    clone.lessons(["init"]).succeeds();
    assert!(packs(&clone).is_empty());

    clone.lessons(["init", "--seed"]).succeeds();
    assert_eq!(packs(&clone), ["general", "rust"]);
    clone.lessons(["lint"]).succeeds();
}

#[test]
fn the_scaffold_neither_overwrites_nor_hides_what_the_team_has() {
    let repo = Sandbox::with_ledger();
    repo.write("docs/PULL_REQUEST_TEMPLATE.md", "Ours")
        .lessons(["init", "--scaffold", "--dry-run"])
        .succeeds();
    assert!(!repo.dir.join("AGENTS.md").exists());

    repo.lessons(["init", "--scaffold"])
        .succeeds()
        .says("docs/PULL_REQUEST_TEMPLATE.md is already there");
    assert!(repo.read("AGENTS.md").contains("git lessons brief"));
    assert!(repo.read(".claude/agents/lessons-reviewer.md").contains("git lessons gate"));
    assert!(!repo.dir.join(".github/pull_request_template.md").exists());

    repo.write(".claude/agents/lessons-reviewer.md", "Edited")
        .lessons(["init", "--scaffold"])
        .succeeds();
    assert_eq!(repo.read(".claude/agents/lessons-reviewer.md"), "Edited");
}
