//! The two promises: what was stored opens whole, and what scripts rely on stays.
//!
//! Each folder in `tests/fixtures/` was written by a release, and is never rewritten.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::sandbox::Sandbox;

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

/// Where `now` lacks something that `then` has. A null stands for a value that may vary.
fn losses(then: &Value, now: Option<&Value>, place: &str) -> Vec<String> {
    match (then, now) {
        (Value::Null, Some(_)) => Vec::new(),
        (Value::Object(keys), Some(now @ Value::Object(_))) => keys
            .iter()
            .flat_map(|(key, then)| losses(then, now.get(key), &format!("{place}.{key}")))
            .collect(),
        (Value::Array(items), Some(Value::Array(now))) if items.len() == now.len() => items
            .iter()
            .zip(now)
            .flat_map(|(then, now)| losses(then, Some(now), &format!("{place}[]")))
            .collect(),
        _ if Some(then) == now => Vec::new(),
        _ => vec![format!("{place} was {then}, and is {now:?}")],
    }
}

#[test]
fn every_releases_ledger_proofs_and_journal_give_the_same_answers() {
    let releases = fs::read_dir(fixtures()).unwrap().map(|entry| entry.unwrap().path());
    let releases: Vec<PathBuf> =
        releases.filter(|path| path.join("answers.json").exists()).collect();
    assert!(!releases.is_empty());
    for release in releases {
        let repo = Sandbox::unborn(&[]);
        let at = |name| release.join(name).to_str().unwrap().to_owned();
        repo.git(["fetch", "-q", "--update-head-ok", &at("repo.bundle"), "refs/*:refs/*"]);
        repo.git(["reset", "-q", "--hard"]);
        repo.run("cp", ["-R", &at("state"), ".git/lessons"]).succeeds();

        let answers: Vec<Value> = serde_json::from_str(&repo.read(at("answers.json"))).unwrap();
        for answer in answers {
            let command = answer["command"].as_str().unwrap();
            let ran = repo.run("sh", ["-c", &format!("git-lessons {command} --json")]);
            assert_eq!(ran.code.map(i64::from), answer["exit"].as_i64(), "{command}: {ran:?}");
            assert_eq!(losses(&answer["json"], Some(&ran.json()), command), [""; 0]);
        }
    }
}

/// Every command and flag, as the reference lists them.
fn flags(reference: &str) -> Vec<String> {
    let flag = regex::Regex::new(r"^\| `(?:(-\w), )?(--[\w-]+)").unwrap();
    let mut found = Vec::new();
    for section in reference.split("\n## ").skip(1) {
        let command = format!("git lessons {}", section.lines().next().unwrap());
        for row in section.lines().filter_map(|line| flag.captures(line)) {
            found.extend(
                row.iter().skip(1).flatten().map(|name| format!("{command} {}", name.as_str())),
            );
        }
        found.push(command);
    }
    found
}

fn action_keys() -> Vec<String> {
    let action: Value = serde_saphyr::from_str(include_str!("../../action/action.yml")).unwrap();
    let keys = |side: &'static str| {
        action[side].as_object().unwrap().keys().map(move |key| format!("action {side} {key}"))
    };
    keys("inputs").chain(keys("outputs")).collect()
}

/// Every tool's inputs and outputs, with their types and whether they are required.
#[cfg(feature = "mcp")]
fn mcp_schemas(repo: &Sandbox) -> Vec<String> {
    let listed = crate::mcp::request(repo, "tools/list", serde_json::json!({}));
    let mut found = Vec::new();
    for tool in listed["tools"].as_array().unwrap() {
        let name = tool["name"].as_str().unwrap();
        found.push(format!("mcp {name} requires {}", tool["inputSchema"]["required"]));
        for side in ["inputSchema", "outputSchema"] {
            let keys = tool[side]["properties"].as_object().into_iter().flatten();
            found.extend(
                keys.map(|(key, schema)| format!("mcp {name} {side} {key} {}", schema["type"])),
            );
        }
    }
    found
}

#[test]
fn no_flag_action_input_or_mcp_key_goes_missing() {
    let repo = Sandbox::with_ledger();
    let mut now = BTreeSet::from_iter(action_keys());
    now.extend(flags(&repo.lessons(["manual"]).succeeds().stdout));
    #[cfg(feature = "mcp")]
    now.extend(mcp_schemas(&repo));

    let promised = fs::read_to_string(fixtures().join("surface.txt")).unwrap();
    let is_built = |line: &&str| cfg!(feature = "mcp") || !line.starts_with("mcp ");
    let promised: BTreeSet<String> = promised.lines().filter(is_built).map(String::from).collect();
    let lines = |these: &BTreeSet<String>, not: &BTreeSet<String>| {
        these.difference(not).map(|line| format!("{line}\n")).collect::<String>()
    };

    let (gone, new) = (lines(&promised, &now), lines(&now, &promised));
    assert!(gone.is_empty(), "scripts rely on these:\n{gone}");
    assert!(new.is_empty(), "add these to tests/fixtures/surface.txt:\n{new}");
}
