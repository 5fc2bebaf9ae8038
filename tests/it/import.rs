//! Importing agents' instructions, ADRs and history.

use serde_json::json;

use crate::sandbox::Sandbox;

const CLAUDE_MD: &str =
    "# Shop\n\n## Money\n- **Never** use `float`. It loses cents.\n- Round once\n  - at the end\n";

fn ids(repo: &Sandbox) -> Vec<String> {
    repo.exported().as_object().unwrap().keys().cloned().collect()
}

#[test]
fn with_no_path_every_agents_instructions_are_found_and_globs_become_paths() {
    let repo = Sandbox::with_ledger();
    repo.write("CLAUDE.md", CLAUDE_MD)
        .write("api/AGENTS.md", "Version every route\n")
        .write(".cursor/rules/ui.mdc", "---\ndescription: Building screens\nglobs: *.tsx,web/**\nalwaysApply: false\n---\n- Label inputs\n")
        .write(".github/instructions/db.instructions.md", "---\napplyTo: \"db/**,**/*.sql\"\n---\nName constraints\n")
        .write(".github/copilot-instructions.md", "- Write tests\n")
        .write("node_modules/x/AGENTS.md", "- Not ours\n")
        .write("CLAUDE.local.md", "- Private\n");

    repo.inside("api").lessons(["import"]).succeeds().says("Added 6 lessons.");

    let lessons = repo.exported();
    assert_eq!(
        lessons["never-use-float"],
        json!({"id": "never-use-float", "area": "imported", "type": "rule", "title": "Never use `float`",
               "fix": "Never use `float`. It loses cents.", "tags": ["money"], "source": "CLAUDE.md", "body": ""})
    );
    assert_eq!(lessons["round-once"]["body"], "- Round once\n  - at the end");
    assert_eq!(lessons["version-every-route"]["paths"], json!(["api"]));
    assert_eq!(lessons["label-inputs"]["paths"], json!(["*.tsx", "web/**"]));
    assert_eq!(lessons["label-inputs"]["triggers"], json!(["Building screens"]));
    assert_eq!(lessons["name-constraints"]["paths"], json!(["db/**", "**/*.sql"]));
}

#[test]
fn a_dry_run_shows_the_lessons_and_writes_nothing() {
    let repo = Sandbox::with_ledger();
    repo.write("CLAUDE.md", CLAUDE_MD)
        .lessons(["import", "--dry-run"])
        .succeeds()
        .says("It loses cents")
        .says("Would add 2 lessons.");
    assert!(ids(&repo).is_empty());
}

#[test]
fn a_file_saved_on_windows_gives_the_same_lessons() {
    let repo = Sandbox::with_ledger();
    repo.write("CLAUDE.md", CLAUDE_MD).lessons(["import"]).succeeds();
    repo.write("CLAUDE.md", format!("\u{feff}{}", CLAUDE_MD.replace('\n', "\r\n")));
    repo.lessons(["import"]).succeeds().says("Added 0 lessons, 2 unchanged.");
    let utf16 = format!("\u{feff}{CLAUDE_MD}");
    repo.write("CLAUDE.md", Vec::from_iter(utf16.encode_utf16().flat_map(u16::to_le_bytes)));
    repo.lessons(["import"]).succeeds().says("Added 0 lessons, 2 unchanged.");
    repo.write("CLAUDE.md", b"- Visit the caf\xe9")
        .lessons(["import"])
        .exits(2)
        .says("save it as UTF-8");
}

#[test]
fn rules_that_begin_alike_all_survive_and_a_copy_is_imported_once() {
    let repo = Sandbox::with_ledger();
    repo.commit_to_ledger("lessons/be-careful.md", "---\ntype: rule\ntitle: Ours\n---\n");
    let rules = "- Be careful. With fire.\n- Be careful. With ice.\n- Go slowly. Here.\n- Go slowly. There.\n";
    repo.write("CLAUDE.md", rules)
        .write("AGENTS.md", rules)
        .lessons(["import"])
        .succeeds()
        .says("Added 4 lessons.");
    repo.lessons(["import"]).succeeds().says("Added 0 lessons, 4 unchanged.");
    assert_eq!(repo.exported()["be-careful"]["title"], "Ours");
}

#[test]
fn decision_records_keep_their_status_and_succession() {
    let repo = Sandbox::with_ledger();
    let adr = |title: &str, status: &str| {
        format!(
            "# {title}\n\n## Status\n\n{status}\n\n## Context\n\nLoad.\n\n## Decision\n\nWe will.\n"
        )
    };
    repo.write(
        "docs/adr/0001-files.md",
        adr("1. Use files", "Superseded by [2. Use SQL](0002-sql.md)"),
    )
    .write("docs/adr/0002-sql.md", adr("2. Use SQL", "Accepted"))
    .write("docs/adr/0003-graph.md", adr("3. Use a graph", "Proposed"))
    .write(
        "docs/adr/0004-xml.md",
        "---\nstatus: rejected\n---\n# Use XML\n\n## Decision Outcome\n\nNo.\n",
    )
    .write("docs/adr/0000-template.md", adr("Title", "Accepted"));

    repo.lessons(["import", "docs/adr"])
        .succeeds()
        .says("0003-graph.md: left out: not decided yet")
        .says("Added 3 lessons.");

    let lessons = repo.exported();
    let sql = &lessons["adr-0002-sql"];
    assert_eq!([&sql["type"], &sql["title"], &sql["fix"]], ["decision", "Use SQL", "We will."]);
    assert_eq!(sql["supersedes"], json!(["adr-0001-files"]));
    assert_eq!(lessons["adr-0001-files"]["retired"], json!({"by": "adr-0002-sql"}));
    assert!(lessons["adr-0004-xml"]["retired"]["reason"].is_string());
}

#[test]
fn what_cannot_be_imported_is_an_error_that_says_why() {
    let repo = Sandbox::with_ledger();
    repo.lessons(["import"]).exits(2).says("found nothing to import");
    repo.lessons(["import", "absent.json"]).exits(2).says("cannot read absent.json");
    repo.write("a.csv", "a,b")
        .lessons(["import", "a.csv"])
        .exits(2)
        .says("cannot tell what a.csv is");
    repo.write("a.md", "---\ntype: wish\ntitle: A\n---\n")
        .lessons(["import", "a.md"])
        .exits(2)
        .says("a.md:2");
}

#[test]
fn an_invisible_character_does_not_come_in_unnoticed() {
    let repo = Sandbox::with_ledger();
    repo.write("CLAUDE.md", "- Round\u{200b} once\n");
    repo.lessons(["import"]).succeeds().says("warning:").says("U+200B");
}

#[test]
fn a_rule_that_has_left_its_source_is_named_until_it_is_retired() {
    let repo = Sandbox::with_ledger();
    repo.write("AGENTS.md", "- Write tests\n").write("CLAUDE.md", "- Use tabs\n- Round once\n");
    repo.lessons(["import"]).succeeds().omits("no longer");

    repo.write("CLAUDE.md", "- Use spaces\n- Round once\n")
        .lessons(["import", "CLAUDE.md"])
        .succeeds()
        .says("use-tabs is no longer a rule in CLAUDE.md")
        .says("git lessons retire use-tabs --obsolete");
    assert_eq!(
        repo.json(["import"])["departed"],
        json!([{"id": "use-tabs", "source": "CLAUDE.md"}])
    );

    repo.lessons(["retire", "use-tabs", "--by", "use-spaces"]).succeeds();
    repo.lessons(["import"]).succeeds().omits("no longer");
}
