//! Importing decision records, in the layouts and languages that teams write them in.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn record(status: &str) -> String {
    format!("# Use SQL\n\n## Status\n\n{status}\n\n## Decision\n\nWe will.\n")
}

/// What a dry run makes of the work tree, by source.
fn drafted(repo: &Sandbox) -> Value {
    let report = repo.json(["import", "--dry-run"]);
    let lessons = report["lessons"].as_array().unwrap_or_else(|| panic!("{report}")).iter();
    Value::from_iter(lessons.map(|it| (it["source"].as_str().unwrap().to_owned(), it.clone())))
}

#[test]
fn a_status_is_read_in_other_words_and_languages_and_not_from_prose() {
    let cases = [
        ("live", "Approved on 2024-01-02"),
        ("live", "✅ **Acceptée** le 2 mai"),
        ("live", "承認済み"),
        ("live", "Proposed → Accepted"),
        ("live", "Accepted\n\nRejected alternatives are listed below."),
        ("live", "Accepted\n\nDeprecated endpoints stay for a year."),
        ("live", "Accepted. The first design was\nrejected by the team."),
        ("live", "Accepted. Local disk is replaced by S3."),
        ("live", "Accepted\n\nSupersedes [1. Use A](0001-a.md)"),
        ("live", "Accepted\n\nSuperseded in part by ADR-900"),
        ("live", "Accepted\n\nSuperseded by: none"),
        ("live", "Partly superseded"),
        ("wrong", "Rejeté"),
        ("wrong", "却下"),
        ("wrong", "Abgelehnt am 3. Mai"),
        ("wrong", "Отклонено"),
        ("wrong", "Not accepted"),
        ("obsolete", "Reverted by [a vote](https://example.com/vote)."),
        ("obsolete", "Accepted (2020); deprecated since 2022"),
        ("obsolete", "Substituída por ADR-900"),
        ("obsolete", "已废弃"),
        ("absent", "On hold"),
        ("absent", "Propuesta"),
        ("absent", "承認待ち"),
        ("absent", "Not yet accepted"),
        ("absent", "Proposed | Accepted | Rejected"),
    ];
    let repo = Sandbox::with_ledger();
    let path = |at: usize| format!("docs/adr/{}-sql.md", at + 1);
    for (at, (_, status)) in cases.iter().enumerate() {
        repo.write(path(at), record(status));
    }

    let lessons = drafted(&repo);

    for (at, (expected, status)) in cases.iter().enumerate() {
        let outcome = match lessons.get(path(at)).map(|lesson| &lesson["retired"]) {
            None => "absent",
            Some(Value::Null) => "live",
            Some(retired) if retired["reason"].is_string() => "wrong",
            Some(_) => "obsolete",
        };
        assert_eq!(outcome, *expected, "{status}");
    }
    repo.lessons(["import", "--dry-run"]).succeeds().omits("taken as accepted");
}

#[test]
fn a_status_is_found_among_a_tables_empty_cells() {
    let repo = Sandbox::with_ledger();
    repo.write("adr/1-a.md", "# A\n\n| | |\n|-|-|\n| Scope | |\n| Status | Draft |\n")
        .write("adr/2-b.rst", "B\n===\n\n.. list-table::\n\n   * - Status\n     - Draft\n")
        .lessons(["import"])
        .succeeds()
        .says("1-a.md: left out: not decided yet")
        .says("2-b.rst: left out: not decided yet");
}

#[test]
fn a_record_whose_status_cannot_be_read_is_named() {
    let repo = Sandbox::with_ledger();
    repo.write("adr/1-a.md", record("Parked"))
        .write("adr/2-b.md", "# B\n\n## Tila\n\nHylätty\n\n## Päätös\n\nEi.\n")
        .lessons(["import"])
        .succeeds()
        .says("adr/1-a.md: taken as accepted")
        .says("adr/2-b.md: taken as accepted");
}

#[test]
fn the_fix_says_what_was_decided_wherever_the_record_puts_it() {
    let cases = [
        ("## Decision\n\nThe rule is:\n\n> Half price.\n\nMore.", "The rule is: Half price."),
        ("## Decision\n\n### Carts\n\nThey expire.\n\n### Other\n\nNo.", "Carts: They expire."),
        ("## Decision Drivers\n\nCost.\n\n## Proposal\n\nRent it.", "Rent it."),
        (
            "## 3. Décision\n\nNous louons :\n\n- un four\n- un tour",
            "Nous louons : un four; un tour",
        ),
        ("## 決定 (Decision)\n\n借りる。", "借りる。"),
        ("**Context:** Cost.\n\n**Decision:** Rent it.", "Rent it."),
        ("## Decision\n\n<!-- Say what. -->\n\n```\nA -> B\n```\n\nRent it.", "Rent it."),
    ];
    let repo = Sandbox::with_ledger();
    for (at, (text, _)) in cases.iter().enumerate() {
        repo.write(format!("adr/{}.md", at + 1), format!("# Title\n\n{text}\n"));
    }
    let lessons = drafted(&repo);
    for (at, (text, fix)) in cases.iter().enumerate() {
        assert_eq!(lessons[format!("adr/{}.md", at + 1)]["fix"], *fix, "{text}");
    }
}

#[test]
fn restructured_text_and_asciidoc_are_read_as_markdown_is() {
    let repo = Sandbox::with_ledger();
    repo.write(
        "docs/decisions/0001-files.rst",
        ".. _files:\n\n#########\nUse files\n#########\n\n:Status: Superseded by :doc:`0002-sql`\n\n\
         Context\n*******\n\nLike this::\n\n  # Decision\n  none\n\n\
         Decision\n********\n\nKeep ``carts`` in `files <https://example.com>`_.\n",
    )
    .write(
        "docs/decisions/0002-sql.adoc",
        "= 2. Use SQL\n:toc:\n\n== Status\n\n// Rejected\nAccepted\n\n== Context\n\n\
         [source]\n----\n== Decision\nnone\n----\n\n== Decision\n\nUse:\n\n. tables\n. link:v.adoc[views]\n",
    )
    .write("docs/decisions/0003-xml.adoc", "=== Use XML\n\nStatus::\n\nRejected\n\nDecision::\n\nNo.\n")
    .lessons(["import"])
    .succeeds();

    let lessons = repo.exported();
    let said = |id: &str| json!([lessons[id]["title"], lessons[id]["fix"], lessons[id]["retired"]]);
    assert_eq!(
        said("adr-0001-files"),
        json!(["Use files", "Keep `carts` in files.", {"by": "adr-0002-sql"}])
    );
    assert_eq!(said("adr-0002-sql"), json!(["Use SQL", "Use: tables; views", null]));
    assert_eq!(said("adr-0003-xml")[2]["reason"], "the proposal was rejected");
}

#[test]
fn records_are_found_by_their_folder_or_name_and_a_logs_other_pages_are_not_records() {
    let repo = Sandbox::with_ledger();
    let records = [
        "SHOP-ADR-DB-0001-sql.md",
        "architecture-decision-records/api/0002-sql.md",
        "choices/0003-sql.md",
        "docs/decision_log/0004-template-engine.md",
    ];
    for path in records.iter().chain(&["adr/SHOP-ADR-0000-template.md", "adr-tools/guide.md"]) {
        repo.write(path, record("Accepted"));
    }
    repo.write(".adr-dir", "choices\n").write("adr/how-we-work.md", "# Hello\n\n- Be kind\n");

    let mut found: Vec<String> = drafted(&repo).as_object().unwrap().keys().cloned().collect();
    found.sort();
    assert_eq!(found, records);
}

#[test]
fn a_record_is_never_cut_into_rules() {
    let repo = Sandbox::with_ledger();
    let options = "## Alternatives\n\n- Use a spreadsheet\n";
    repo.write("design/adr-001-a.md", format!("# A\n\n## What\n\nRent.\n\n{options}"))
        .write(
            "design/b.md",
            format!("# B\n\nStatus: accepted\n\n## Context\n\nCost.\n\n{options}"),
        )
        .write("design/appendix.md", options)
        .write(
            "log.md",
            format!(
                "# Log\n\n## ADR-7: C\n\nStatus: superseded by ADR-8\n\n## ADR-8: D\n\n#{options}"
            ),
        )
        .write("AGENTS.md", "@design/b.md\n")
        .lessons(["import", "design", "log.md", "AGENTS.md"])
        .succeeds()
        .says("appendix.md: left out: not a decision");

    let lessons = repo.exported();
    let ids: Vec<&String> = lessons.as_object().unwrap().keys().collect();
    assert_eq!(ids, ["adr-001-a", "adr-7-c", "adr-8-d", "adr-b"]);
    assert_eq!(lessons["adr-7-c"]["retired"], json!({"by": "adr-8-d"}));
}

#[test]
fn succession_holds_among_dated_records_and_in_logs_with_the_same_names() {
    let repo = Sandbox::with_ledger();
    for log in ["api", "web"] {
        repo.write(
            format!("{log}/adr/2021-03-old.md"),
            record("Superseded by [new](2021-06-new.md)"),
        )
        .write(format!("{log}/adr/2021-06-new.md"), record("Accepted") + log);
    }
    let lessons = drafted(&repo);
    for log in ["api", "web"] {
        let of = |stem: &str| &lessons[format!("{log}/adr/{stem}.md")];
        assert_eq!(of("2021-03-old")["retired"]["by"], of("2021-06-new")["id"]);
    }
    repo.lessons(["import"]).succeeds().says("Added 4 lessons.");
    repo.lessons(["import"]).succeeds().says("4 unchanged");
}
