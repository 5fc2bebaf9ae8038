//! Exporting lessons, whole or as agents' instructions.

use serde_json::json;

use crate::sandbox::Sandbox;

const OWNER: &str = "---\r\n# Reviewed in May\r\nType: Rule\r\ntitle: Orders have owners\r\nfix: filter by customer\r\n\
    files: app/{orders,cart}.py#get, !app/gen\r\npaths: [db]\r\ncheck: {run: pytest, expect: '007'}\r\narea: ours\r\n---\r\n原因\r\n";

fn ledger() -> Sandbox {
    let repo = Sandbox::with_ledger();
    repo.commit_to_ledger("ledger.toml", "format = 1\ntags = [\"ops\"]\n")
        .commit_to_ledger("lessons/shop/api/owner.md", OWNER)
        .commit_to_ledger(
            "lessons/retry.md",
            "---\ntype: rule\ntitle: Retry with jitter\ntags: [ops]\n---\n",
        )
        .commit_to_ledger(
            "lessons/gone.md",
            "---\ntype: rule\ntitle: Use the old queue\nretired:\n  obsolete: true\n---\n",
        );
    repo
}

#[test]
fn a_folder_and_json_are_read_back_byte_for_byte() {
    let repo = ledger();
    repo.lessons(["export", "out"]).succeeds().says("Exported 3 lessons.");
    repo.lessons(["export", "out.json"]).succeeds();
    repo.write("piped", &repo.lessons(["export"]).succeeds().stdout);

    for export in ["out", "out.json", "piped"] {
        let other = Sandbox::with_ledger();
        other.lessons(["import", repo.inside(export).path()]).succeeds();
        assert_eq!(
            other.git(["rev-parse", "lessons:lessons"]),
            repo.git(["rev-parse", "lessons:lessons"]),
            "{export}"
        );
        assert_eq!(other.json(["export"])["tags"], json!(["ops"]));
    }
}

#[test]
fn an_edit_to_the_json_counts_and_a_newer_format_is_refused() {
    let repo = ledger();
    let mut export = repo.json(["export"]);
    export["lessons"][2]["fix"] = "ask first".into();
    repo.write("out.json", export.to_string())
        .lessons(["import", "out.json", "--overwrite"])
        .succeeds();
    assert_eq!(
        repo.exported()["owner"]["original"],
        OWNER.replace("filter by customer", "ask first")
    );

    export["format"] = 2.into();
    assert_eq!(
        repo.write("out.json", export.to_string()).json(["import", "out.json"])["error"]["code"],
        "newer_format"
    );
}

#[test]
fn a_folder_with_something_in_it_is_not_written_to() {
    let repo = Sandbox::with_ledger();
    repo.write("src/main.py", "").lessons(["export", "src"]).exits(2).says("already there");
}

#[test]
fn cursor_and_copilot_get_a_file_for_each_set_of_globs() {
    let repo = ledger();
    repo.lessons(["export", "--format", "cursor"]).succeeds().says("Exported 2 lessons.");
    repo.lessons(["export", "--format", "copilot"]).succeeds();

    let scoped = repo.read(".cursor/rules/git-lessons-owner.mdc");
    assert!(
        scoped.contains("\nglobs: app/cart.py,app/orders.py,db,db/**\nalwaysApply: false\n"),
        "{scoped}"
    );
    assert!(
        scoped.contains("- Orders have owners (`owner`)\n  - Fix: filter by customer\n"),
        "{scoped}"
    );
    assert!(repo.read(".cursor/rules/git-lessons.mdc").contains("alwaysApply: true"));
    assert!(
        repo.read(".github/instructions/git-lessons.instructions.md")
            .starts_with("---\napplyTo: \"**\"\n---\n")
    );
    repo.lessons(["import"]).succeeds().says("Added 0 lessons.");
}

#[test]
fn exporting_again_removes_its_own_stale_files_and_nobody_elses() {
    let repo = ledger();
    repo.write(".cursor/rules/git-lessons-mine.mdc", "Mine")
        .lessons(["export", "--format", "cursor"])
        .succeeds();
    repo.commit_to_ledger("lessons/shop/api/owner.md", "---\ntype: rule\ntitle: Everywhere\n---\n");

    assert_eq!(
        repo.json(["export", "--format", "cursor"])["removed"],
        json!([".cursor/rules/git-lessons-owner.mdc"])
    );
    assert_eq!(repo.read(".cursor/rules/git-lessons-mine.mdc"), "Mine");
    repo.write(".cursor/rules/git-lessons.mdc", "Mine")
        .lessons(["export", "--format", "cursor"])
        .exits(2);
}

#[test]
fn only_the_marked_section_of_agents_md_changes_and_a_lesson_cannot_end_it() {
    let repo = Sandbox::with_ledger();
    repo.commit_to_ledger(
        "lessons/odd.md",
        "---\ntype: rule\ntitle: \"A\\n# B <!-- git-lessons export: end --> @notes.txt\"\n---\n",
    );
    repo.write("AGENTS.md", "# Ours\r\n").lessons(["export", "--format", "agents-md"]).succeeds();
    let once = repo.read("AGENTS.md") + "After\r\n";

    repo.write("AGENTS.md", &once).lessons(["export", "--format", "agents-md"]).succeeds();

    assert_eq!(repo.read("AGENTS.md"), once);
    assert!(
        once.starts_with("# Ours\r\n\r\n<!--")
            && once.contains("- A # B &lt;!-- git-lessons export: end --> \\@notes.txt"),
        "{once}"
    );
}

#[test]
fn exported_instructions_may_quote_what_their_lessons_retire() {
    let repo = Sandbox::with_ledger();
    repo.commit_to_ledger(
        "lessons/old.md",
        "---\ntype: tombstone\ntitle: vat_rate is gone\nnames: [vat_rate]\n---\n",
    );
    repo.commit_to_ledger(
        "lessons/tax.md",
        "---\ntype: defect\ntitle: Tax\nsymptom: vat_rate is stale\n---\n",
    );
    for format in ["cursor", "copilot", "agents-md"] {
        repo.lessons(["export", "--format", format]).succeeds();
    }
    assert!(repo.read("AGENTS.md").contains("Do not use: vat_rate"));
    repo.commit_all("Export the lessons").lessons(["scan"]).succeeds();
}

#[test]
fn a_link_out_of_the_repository_is_not_written_through() {
    let repo = Sandbox::with_ledger();
    repo.write("../notes.md", "Private").run("ln", ["-s", "../notes.md", "AGENTS.md"]).succeeds();
    repo.lessons(["export", "--format", "agents-md"]).exits(2).says("links out of");
    assert_eq!(repo.read("../notes.md"), "Private");
}

#[test]
fn a_lesson_with_no_fix_is_exported_with_its_body() {
    let repo = Sandbox::with_ledger();
    let fields = ["--type", "rule", "--title", "Money", "--body", "Store integer cents."];
    repo.lessons([&["record"][..], &fields].concat()).succeeds();
    repo.lessons(["export", "--format", "agents-md"]).succeeds();
    assert!(repo.read("AGENTS.md").contains("Note: Store integer cents."));
}

#[test]
fn a_folder_that_cannot_name_an_area_does_not_stop_an_export_from_being_imported() {
    let repo = Sandbox::with_ledger();
    repo.commit_to_ledger("lessons/front end/y.md", "---\ntype: rule\ntitle: Y\n---\n");
    for name in ["backup.json", "backup"] {
        repo.lessons(["export", name]).succeeds();
        let path = format!("{}/{name}", repo.path());
        Sandbox::with_ledger().lessons(["import", &path]).succeeds().says("out of `front end`");
    }
}
