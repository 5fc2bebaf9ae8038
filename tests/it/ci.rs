//! `init --ci`, the workflows that it writes, and `--format`.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, tool};

const WORKFLOW: &str = ".github/workflows/lessons.yml";
const ON_LEDGER: &str = "lessons:.github/workflows/review-lessons.yml";
pub const INIT: [&str; 4] = ["init", "--ci", "--action", "makers/tool@v1"];

pub fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

/// A branch that changes line 2 of a governed file, and uses a retired name twice.
pub fn with_findings() -> Sandbox {
    let repo = Sandbox::with_lesson("owner-scope", "app/my orders.py");
    let tombstone = ["--type", "tombstone", "--id", "gone", "--title", "Gone", "--name", "old_api"];
    repo.lessons(["record"].into_iter().chain(tombstone)).succeeds();
    repo.add_remote();
    repo.lessons(["sync"]).succeeds();
    repo.switch("feature").write("a,b.py", "old_api()\n  old_api()\n");
    repo.commit("app/my orders.py", "good\nmore\n");
    repo
}

pub fn validate(repo: &Sandbox, schema: [&str; 2], file: &str) {
    if tool("check-jsonschema").is_some() {
        // A pattern in SARIF's schema has a stray bracket, which a Unicode regex may not.
        let rest = ["--regex-variant=nonunicode", file];
        repo.run("check-jsonschema", schema.into_iter().chain(rest)).succeeds();
    }
}

#[test]
fn both_workflows_pass_actionlint_with_the_actions_real_inputs() {
    let repo = Sandbox::with_ledger();
    repo.lessons(INIT).succeeds().omits("warning");
    let workflows = [repo.read(WORKFLOW), repo.git(["show", ON_LEDGER])];
    let step = &yaml(&workflows[0])["jobs"]["lessons"]["steps"][1];
    assert_eq!(
        (&step["uses"], &step["with"]["run"]),
        (&json!("makers/tool/action@v1"), &json!(true))
    );

    repo.write("action/action.yml", include_str!("../../action/action.yml"));
    validate(&repo, ["--builtin-schema", "vendor.github-actions"], "action/action.yml");
    // actionlint checks `with` only against an action in the same repository.
    for (n, workflow) in workflows.iter().enumerate() {
        let local = workflow.replace("makers/tool/action@v1", "./action");
        repo.write(format!(".github/workflows/{n}.yml"), local);
    }
    if tool("actionlint").is_some() {
        repo.run("actionlint", ["-no-color"]).succeeds();
    }
}

#[test]
fn the_address_is_asked_for_filled_in_and_then_kept() {
    let repo = Sandbox::with_ledger();
    let first = repo.lessons(["init", "--ci"]);
    if env!("CARGO_PKG_REPOSITORY").is_empty() {
        first.succeeds().says("CI will not run yet").says("--action OWNER/REPO");
    }

    repo.lessons(INIT).succeeds();

    assert!(repo.git(["show", ON_LEDGER]).contains("uses: makers/tool/action@v1"));
    repo.write(WORKFLOW, format!("\u{feff}{}\r\n", repo.read(WORKFLOW).replace('\n', "\r\n")));
    repo.lessons(["init", "--ci"]).succeeds().says("Already set up").omits("warning");
    repo.lessons(["init", "--ci", "--action", "a b/c"]).exits(2).says("expected OWNER/REPO");
}

#[test]
fn a_dry_run_writes_nothing_and_an_edited_workflow_is_never_touched() {
    let repo = Sandbox::new();
    repo.lessons(INIT.into_iter().chain(["--dry-run"]))
        .succeeds()
        .says(WORKFLOW)
        .says("to the ledger");
    assert_eq!(repo.git(["status", "--porcelain"]), "");

    repo.init().lessons(INIT).succeeds();
    let edited = repo.read(WORKFLOW).replace("ubuntu-latest", "self-hosted");
    repo.write(WORKFLOW, &edited).lessons(INIT).succeeds().says("has edits");
    repo.lessons(["init", "--uninstall"]).succeeds();
    assert_eq!(repo.read(WORKFLOW), edited);
}

#[test]
fn uninstalling_changes_the_teams_ledger_only_when_asked() {
    let repo = Sandbox::with_ledger();
    repo.lessons(INIT).succeeds();

    repo.lessons(["init", "--uninstall"]).succeeds();
    assert!(!repo.dir.join(WORKFLOW).exists());
    repo.run("git", ["show", ON_LEDGER]).succeeds();

    repo.lessons(["init", "--uninstall", "--ci"]).succeeds();
    repo.run("git", ["show", ON_LEDGER]).exits(128);
}

#[test]
fn a_change_of_a_pull_requests_base_is_judged_again() {
    let repo = Sandbox::with_ledger();
    repo.lessons(INIT).succeeds();

    for workflow in [repo.read(WORKFLOW), repo.git(["show", ON_LEDGER])] {
        let types = &yaml(&workflow)["on"]["pull_request"]["types"];
        assert_eq!(*types, json!(["opened", "synchronize", "reopened", "edited"]));
    }
}

#[test]
fn a_workflow_that_an_earlier_version_wrote_is_brought_up_to_date() {
    let repo = Sandbox::with_ledger();
    for (forge, path, released, news) in [
        ("github", WORKFLOW, include_str!("../../templates/ci/0.1/github.yml"), "edited"),
        (
            "gitlab",
            ".gitlab/lessons.yml",
            include_str!("../../templates/ci/0.1/gitlab.yml"),
            "stage:",
        ),
    ] {
        let released = (released.replace("%REPOSITORY%", "makers/tool").replace("%REF%", "v0"))
            .replace("%DEFAULT_BRANCH%", "\"main\"")
            .replace("%LEDGER_BRANCH%", "\"lessons\"");

        repo.write(path, released).lessons(["init", "--ci", forge]).succeeds().omits("has edits");

        assert!([news, "makers/tool"].iter().all(|text| repo.read(path).contains(text)));
    }
}

#[test]
fn annotations_are_all_that_stdout_holds() {
    let repo = with_findings();
    let gate = repo.lessons(["gate", "--base", "main", "--format", "github"]);
    let places: Vec<_> =
        gate.exits(1).stdout.lines().map(|line| line.split(",title").next().unwrap()).collect();
    assert_eq!(
        places,
        [
            "::error file=app/my orders.py,line=2",
            "::error file=a%2Cb.py,line=1,col=1",
            "::error file=a%2Cb.py,line=2,col=3"
        ]
    );
    assert_eq!(repo.lessons(["scan", "--format", "github"]).exits(1).stdout.lines().count(), 2);
    repo.lessons(["scan", "--format", "github", "--json"]).exits(2);
}

#[test]
fn sarif_is_valid_with_findings_and_without() {
    let repo = with_findings();
    let runs = [&["gate", "--base", "main"][..], &["scan"], &["scan", "--rev", "main"]]
        .map(|command| repo.lessons([command, &["--format", "sarif"]].concat()));
    let results = runs.each_ref().map(|run| run.json()["runs"][0]["results"].clone());
    assert_eq!(results.each_ref().map(|all| all.as_array().unwrap().len()), [3, 2, 0]);
    assert_eq!(runs.each_ref().map(|run| run.code), [Some(1), Some(1), Some(0)]);
    let place = &results[0][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "app/my%20orders.py");
    assert_eq!(place["region"]["startLine"], 2);

    let Some(schema) = tool("sarif-schema.json") else { return };
    for run in runs {
        repo.write("out.json", run.stdout);
        validate(&repo, ["--schemafile", schema.to_str().unwrap()], "out.json");
    }
}
