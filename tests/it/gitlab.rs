//! The jobs that `init --ci` writes for GitLab.

use serde_json::{Value, json};

use crate::ci::{INIT, validate, with_findings, yaml};
use crate::sandbox::{Run, Sandbox};

const JOB: &str = ".gitlab/lessons.yml";
const SCHEMA: [&str; 2] = ["--builtin-schema", "vendor.gitlab-ci"];

/// Our job, in a project with this pipeline.
fn job_beside(repo: &Sandbox, pipeline: &str) -> Value {
    repo.write(".gitlab-ci.yml", pipeline).lessons(INIT).succeeds().omits("has edits");
    yaml(&repo.read(JOB))["lessons"].clone()
}

fn script(job: &Value) -> String {
    let lines =
        ["before_script", "script"].into_iter().flat_map(|key| job[key].as_array().unwrap());
    lines.map(|line| line.as_str().unwrap()).collect::<Vec<_>>().join("\n")
}

fn run(job: &Value, checkout: &Sandbox, variables: &[(&str, &str)]) -> Run {
    let mut shell = checkout.command("sh");
    shell.args(["-ec", &script(job)]).envs(variables.iter().copied()).envs([
        ("LESSONS_BRANCH", job["variables"]["LESSONS_BRANCH"].as_str().unwrap_or_default()),
        ("CI_DEFAULT_BRANCH", "main"),
        ("GITLAB_USER_NAME", "Dev"),
        ("GITLAB_USER_EMAIL", "dev@example.com"),
    ]);
    Run::of(&mut shell, b"")
}

#[test]
fn the_job_is_valid_and_gates_in_every_kind_of_pipeline() {
    let repo = with_findings();
    repo.git(["push", "-q", "--no-verify", "origin", "feature"]);
    repo.write(".gitlab-ci.yml", "").lessons(INIT).succeeds().says("include: .gitlab/lessons.yml");
    validate(&repo, SCHEMA, JOB);
    let job = &yaml(&repo.read(JOB))["lessons"];
    let [main, feature] = ["main", "feature"].map(|branch| repo.git(["rev-parse", branch]));

    for (name, variables) in [
        ("request", [("CI_COMMIT_REF_NAME", "feature"), ("CI_MERGE_REQUEST_DIFF_BASE_SHA", &main)]),
        // A later push does not turn a branch green.
        ("branch", [("CI_COMMIT_REF_NAME", "feature"), ("CI_COMMIT_BEFORE_SHA", &feature)]),
        ("default", [("CI_COMMIT_REF_NAME", "main"), ("CI_COMMIT_BEFORE_SHA", &main)]),
    ] {
        let checkout = repo.beside("remote.git").clone_as(name, &[]);
        checkout.git(["switch", "-q", "--detach", "origin/feature"]);

        run(job, &checkout, &variables).exits(1).says("proven  owner-scope");

        let report = checkout.read(job["artifacts"]["reports"]["codequality"].as_str().unwrap());
        let report: Vec<Value> = serde_json::from_str(&report).unwrap();
        assert_eq!(report.len(), 2, "{name}");
        assert_eq!(report[1]["location"], json!({ "path": "a,b.py", "lines": { "begin": 2 } }));
        assert_eq!([&report[1]["check_name"], &report[1]["severity"]], ["gone", "major"]);
        assert_ne!(report[0]["fingerprint"], report[1]["fingerprint"]);
    }
}

#[test]
fn the_job_joins_the_pipelines_that_the_projects_own_jobs_run_in() {
    let repo = Sandbox::with_ledger();
    let is_for_requests =
        |pipeline| job_beside(&repo, pipeline).to_string().contains("merge_request_event");

    assert!(!is_for_requests("test:\n  script: make # not only: [merge_requests]\n"));
    assert!(is_for_requests("test:\n  script: make\n  only: [merge_requests]\n"));
    assert!(!is_for_requests("include: .gitlab/ci/rules.yml\n"));
    repo.write(".gitlab/ci/rules.yml", "workflow:\n  rules:\n    - if: $CI_MERGE_REQUEST_IID\n");
    assert!(is_for_requests("include: .gitlab/ci/rules.yml\n"));
}

#[test]
fn the_job_is_in_a_stage_that_the_project_has() {
    let repo = Sandbox::with_ledger();
    for (pipeline, stage) in [
        ("build:\n  script: make\n", "test"),
        ("stages: [build, test]\n", "test"),
        ("\u{feff}stages:\r\n  - .pre\r\n  - static checks\r\n  - ship\r\n", "static checks"),
        ("spec:\n  inputs: {}\n---\nstages: [qa]\na:\n  script: !reference [.b, script]\n", "qa"),
    ] {
        assert_eq!(job_beside(&repo, pipeline)["stage"], stage, "{pipeline}");
    }
}

#[test]
fn a_merge_request_against_the_ledger_has_a_pipeline_that_lints_it() {
    let repo = Sandbox::with_ledger();
    job_beside(&repo, "");
    repo.git(["branch", "sound", "lessons"]);
    repo.commit_to_ledger("lessons/broken.md", "---\ntitle: [\n---\n");

    for (branch, exit) in [("sound", 0), ("lessons", 1)] {
        let checkout = repo.clone_as(branch, &["--depth=1", "--branch", branch]);
        validate(&checkout, SCHEMA, ".gitlab-ci.yml");
        run(&yaml(&checkout.read(".gitlab-ci.yml"))["lint-lessons"], &checkout, &[]).exits(exit);
    }

    repo.lessons(["init", "--uninstall", "--ci"]).succeeds();
    repo.run("git", ["show", "lessons:.gitlab-ci.yml"]).exits(128);
}

#[test]
fn cargo_is_told_whether_the_source_is_at_a_branch_or_at_a_revision() {
    let repo = Sandbox::with_ledger();
    repo.git(["tag", "v1"]);
    let rewrite = format!("url.{}.insteadOf", repo.url());
    repo.git(["config", &rewrite, "https://github.com/makers/tool"]);
    let bin = repo.beside("bin");
    repo.write_script(bin.dir.join("cargo"), "echo \"$@\"; exit 7");
    bin.run("sh", ["-c", "ln -s \"$(command -v git)\" \"$(command -v sh)\" ."]).succeeds();

    for (reference, flag) in [("main", "--branch"), ("v1", "--rev")] {
        let action = format!("makers/tool@{reference}");
        repo.lessons(["init", "--ci", "gitlab", "--action", &action]).succeeds();
        let job = &yaml(&repo.read(JOB))["lessons"];
        run(job, &repo.with_env("PATH", bin.path()), &[])
            .exits(7)
            .says(&format!("--git https://github.com/makers/tool {flag} {reference} git-lessons"));
    }
}
