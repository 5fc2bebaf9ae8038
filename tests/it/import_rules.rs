//! Importing agents' instructions: which files are read, and which of their passages are rules.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn titles(repo: &Sandbox) -> Vec<String> {
    let report = repo.json(["import", "--dry-run"]);
    let lessons = report["lessons"].as_array().unwrap_or_else(|| panic!("{report}"));
    lessons.iter().map(|lesson| lesson["title"].as_str().unwrap().to_owned()).collect()
}

/// The `paths` of each lesson, by id.
fn scopes(repo: &Sandbox) -> Value {
    let lessons = repo.exported().as_object().unwrap().clone();
    Value::from_iter(lessons.into_iter().map(|(id, lesson)| (id, lesson["paths"].clone())))
}

#[test]
fn set_up_descriptions_and_contents_are_not_rules_but_a_rule_among_them_is() {
    let page = "\
# Shop

This is a web shop for pottery.

- [Setup](#setup)
- [Money](#money) - how we count

## Setup

1. Navigate to the project's folder
2. Run `make install`
3. Never run the installer as root

## Commands

```sh
make test
```

## Project structure

- `src/cart.py` - the cart
- Orders flow from the cart to the kiln
- Keep handlers free of SQL

## Money

- Amounts are stored in cents
- Lint: `make lint`
- Install the tax tables
- Round once
- See [the guide](https://example.com/guide) for more

## Release process

1. Tag the commit
2. Push the tag
";
    let repo = Sandbox::with_ledger();
    repo.write("AGENTS.md", page);
    assert_eq!(
        titles(&repo),
        [
            "Never run the installer as root",
            "Keep handlers free of SQL",
            "Amounts are stored in cents",
            "Round once",
            "Release process"
        ]
    );
    repo.lessons(["import"]).succeeds().says("AGENTS.md: left out 11 passages");
    assert_eq!(
        repo.exported()["release-process"]["fix"],
        "Release process: Tag the commit; Push the tag"
    );
}

#[test]
fn conditions_that_hold_together_are_one_rule_and_announced_rules_are_several() {
    let repo = Sandbox::with_ledger();
    repo.write(
        "AGENTS.md",
        "Refund only when all of these hold:\n\n- It is paid\n- It is unsent\n\n\
         Everyone who writes code for the shop is asked to keep to these conventions:\n\n\
         - Round once\n- Log in UTC\n",
    );
    assert_eq!(titles(&repo), ["Refund only when all of these hold", "Round once", "Log in UTC"]);
}

#[test]
fn windsurfs_and_clines_rules_are_found_and_a_manuals_page_on_agents_is_not() {
    let repo = Sandbox::with_ledger();
    repo.write(".windsurfrules", "- Round once\n")
        .write(".windsurf/rules/ui.md", "---\ntrigger: glob\nglobs: *.tsx\n---\n- Label inputs\n")
        .write(".clinerules/db.md", "---\npaths:\n  - db/**\n---\n- Name constraints\n")
        .write(".clinerules/workflows/ship.md", "- Push the tag\n")
        .write("api/.clinerules", "- Version routes\n")
        .write("docs/agents.md", "- Give your agent a name\n")
        .lessons(["import"])
        .succeeds();
    assert_eq!(
        scopes(&repo),
        json!({"round-once": null, "label-inputs": ["*.tsx"], "name-constraints": ["db/**"],
               "version-routes": ["api"]})
    );
}

#[test]
fn an_included_page_has_the_scope_of_all_that_include_it() {
    let repo = Sandbox::with_ledger();
    repo.write("CLAUDE.md", "@notes/all.md\n\n`@notes/quoted.md`\n\n```\n@notes/quoted.md\n```\n")
        .write("api/CLAUDE.md", "@../notes/http.md\n@../notes/all.md\n")
        .write("web/CLAUDE.md", "See @../notes/http.md.\n")
        .write("notes/all.md", "- Round once\n")
        .write("notes/http.md", "- Version routes\n\n@deeper.md\n")
        .write("notes/deeper.md", "- Set timeouts\n\n@http.md\n")
        .write("notes/quoted.md", "- Use floats\n")
        .lessons(["import"])
        .succeeds();
    assert_eq!(
        scopes(&repo),
        json!({"round-once": null, "version-routes": ["api", "web"], "set-timeouts": ["api", "web"]})
    );
    assert_eq!(repo.exported()["set-timeouts"]["source"], "notes/deeper.md");
}

#[test]
fn a_linked_page_is_read_if_it_is_named_for_rules_and_is_otherwise_mentioned() {
    let repo = Sandbox::with_ledger();
    repo.write("api/AGENTS.md", "See [style](../docs/code_style.md#top) and [a tour](tour.md).\n")
        .write("docs/code_style.md", "- Round once\n")
        .write("api/tour.md", "- Look around\n")
        .lessons(["import"])
        .succeeds()
        .says("api/tour.md: only linked to");
    assert_eq!(scopes(&repo), json!({"round-once": ["api"]}));
}

#[test]
fn links_and_includes_lead_only_to_what_git_tracks_or_would_add() {
    let repo = Sandbox::with_ledger();
    repo.write("../private.md", "- Hide this\n")
        .write("mine.md", "- Hide that\n")
        .write(".gitignore", "mine.md\n")
        .write("AGENTS.md", "@../private.md\n@mine.md\n")
        .write("shared/api.md", "- Version routes\n")
        .write("team/money.md", "- Round once\n")
        .write("api/main.py", "")
        .write(".claude/settings.json", "{}");
    for link in [
        ["../shared/api.md", "api/CLAUDE.md"],
        ["../team", ".claude/rules"],
        ["../private.md", "GEMINI.md"],
        ["AGENTS.md", "CLAUDE.md"],
    ] {
        repo.run("ln", ["-s", link[0], link[1]]).succeeds();
    }

    repo.lessons(["import"])
        .succeeds()
        .says("GEMINI.md: left out")
        .says("left out @../private.md")
        .says("left out @mine.md");

    assert_eq!(scopes(&repo), json!({"version-routes": ["api"], "round-once": null}));
}

#[test]
fn thousands_of_rules_that_start_alike_each_get_an_id() {
    let rule = |n| {
        format!(
            "- Always run the linter before you commit any change to the service in the folder {n}.\n"
        )
    };
    let repo = Sandbox::with_ledger();
    repo.write("AGENTS.md", (0..2000).map(rule).collect::<String>());
    let report = repo.json(["import", "--dry-run"]);
    let ids = report["lessons"].as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap());
    let ids: std::collections::HashSet<&str> = ids.collect();
    assert_eq!(ids.len(), 2000);
}

#[test]
fn a_rule_gives_way_to_a_lesson_whose_id_is_given() {
    let repo = Sandbox::with_ledger();
    repo.write("AGENTS.md", "- Round once\n")
        .write("round-once.md", "---\ntype: rule\ntitle: Ours\n---\n")
        .lessons(["import", "AGENTS.md", "round-once.md"])
        .succeeds()
        .says("Added 2 lessons.");
    assert_eq!(repo.exported()["round-once"]["title"], "Ours");
}

#[test]
fn a_dry_run_warns_of_a_secret() {
    let repo = Sandbox::with_ledger();
    let token = ["ghp", "_", &"a1B2c3D4e5F6".repeat(3)].concat();
    repo.write("AGENTS.md", format!("- Use the token {token}\n"))
        .lessons(["import", "--dry-run"])
        .succeeds()
        .says("warning: use-the-token, from AGENTS.md, has what looks like a secret");
}
