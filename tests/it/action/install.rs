//! How the Action gets its binary. The releases are packed by the release workflow's own steps.

use serde_json::Value;

use super::Team;
use super::runner::Runner;
use crate::sandbox::Sandbox;

const TAG: &str = concat!("v", env!("CARGO_PKG_VERSION"));
const TARGET: &str = "x86_64-unknown-linux-gnu";

/// A small file that does what the binary under test does.
const LAUNCHER: &str = concat!("exec '", env!("CARGO_BIN_EXE_git-lessons"), "' \"$@\"");

fn release(team: &Team) -> Sandbox {
    let text = include_str!("../../../.github/workflows/release.yml");
    let workflow: Value = serde_saphyr::from_str(text).unwrap();
    let release = team.dev.beside(&format!("hub/makers/tool/releases/download/{TAG}"));
    release.write_script(format!("target/{TARGET}/release/git-lessons"), LAUNCHER);
    release.write("LICENSE", "").write("README.md", "");
    for (job, name) in [("build", "Pack"), ("publish", "Checksum")] {
        let mut steps = workflow["jobs"][job]["steps"].as_array().unwrap().iter();
        let script = steps.find(|step| step["name"] == name).unwrap()["run"].as_str().unwrap();
        release.with_env("TARGET", TARGET).run("bash", ["-ec", script]).succeeds();
    }
    release
}

/// A job that uses `makers/tool/action@<reference>`. A real build takes many minutes, so its
/// cargo only says that it was called, and leaves a binary where cargo would.
fn using(team: &Team, reference: &str) -> Runner {
    let install = format!(
        "echo cargo built it\nwhile [ \"$1\" != --root ]; do shift; done\n\
         mkdir -p \"$2/bin\" && cp '{0}/bin/built' \"$2/bin/git-lessons\"",
        team.dev.home().display()
    );
    let bin = team.dev.home().join("bin");
    team.dev.write_script(bin.join("cargo"), &install).write_script(bin.join("built"), LAUNCHER);
    team.push("main")
        .with("install", "auto")
        .set("github.action_repository", "makers/tool")
        .set("github.action_ref", reference)
        .env("PATH", &format!("{}:{}", bin.display(), std::env::var("PATH").unwrap()))
}

#[test]
fn a_tag_or_a_commit_gets_the_release_from_the_actions_own_repository() {
    let team = Team::new();
    release(&team);
    for reference in [TAG, &"a".repeat(40)] {
        using(&team, reference).run().log.succeeds().says("nothing blocks").omits("cargo built");
    }
}

#[test]
fn a_release_that_fails_its_checksum_is_neither_run_nor_replaced_by_a_build() {
    let team = Team::new();
    let release = release(&team);
    for sums in [format!("{}  git-lessons-{TARGET}.tar.gz\n", "0".repeat(64)), String::new()] {
        release.write("SHA256SUMS", sums);
        let job = using(&team, TAG).run();
        job.log.exits(2).says("does not match its checksum").omits("cargo built");
        assert!(!team.dev.beside("temp/git-lessons/git-lessons").dir.exists());
    }
}

#[test]
fn without_a_release_it_is_built_once_and_then_comes_from_the_cache() {
    let team = Team::new();
    using(&team, TAG).with("install", "release").run().log.exits(2).says("there is no release");
    using(&team, TAG).run().log.succeeds().says("cargo built").says("nothing blocks");
    using(&team, "main").run().log.succeeds().omits("cargo built").says("nothing blocks");
}
