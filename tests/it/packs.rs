//! `pack`: the `org` lessons of another repository.

use serde_json::json;

use crate::sandbox::Sandbox;
use crate::team::{Team, token};

/// Writes an `org` lesson with these further keys.
fn offer(upstream: &Sandbox, path: &str, keys: &str) {
    let text = format!("---\ntype: rule\ntitle: Sign every webhook\nscope: org\n{keys}\n---\n");
    upstream.commit_to_ledger(&format!("lessons/{path}.md"), text);
}

/// A repository that offers `sign`, and one that subscribes to it as `acme`.
fn subscribed(keys: &str) -> (Sandbox, Sandbox) {
    let (upstream, repo) = (Sandbox::with_ledger(), Sandbox::with_ledger());
    offer(&upstream, "sign", keys);
    repo.lessons(["pack", "add", &upstream.url(), "--name", "acme"]).succeeds();
    (upstream, repo)
}

#[test]
fn only_org_lessons_are_copied_with_their_links_and_the_commit_is_pinned() {
    let (upstream, repo) = (Sandbox::with_ledger(), Sandbox::with_ledger());
    upstream.advise("private", "an internal name");
    offer(&upstream, "web/sign", "related: [private, rotate]");
    offer(&upstream, "ops/rotate", "");

    repo.lessons(["pack", "add", &upstream.url()]).succeeds().says("repo/sign");

    assert_eq!(repo.lesson("repo/sign")["related"], json!(["repo/rotate"]));
    assert_eq!(repo.json(["pack", "list"])["packs"][0]["commit"], upstream.tip("lessons"));
    assert!(!repo.git(["cat-file", "--batch-all-objects", "--batch"]).contains("an internal name"));
    repo.lessons(["lint"]).succeeds();
    repo.lessons(["brief", "--task", "sign a webhook"]).says("repo/sign");
}

#[test]
fn an_area_and_a_ref_narrow_what_is_taken() {
    let (upstream, repo) = (Sandbox::with_ledger(), Sandbox::with_ledger());
    offer(&upstream, "web/sign", "");
    offer(&upstream, "website/other", "");
    upstream.git(["tag", "-a", "-m", "v1", "v1", "lessons"]);
    let commit = upstream.tip("lessons");
    offer(&upstream, "web/later", "");

    for (name, revision) in [("tag", "v1"), ("commit", &commit[..10])] {
        let add =
            ["pack", "add", &upstream.url(), "--name", name, "--area", "web", "--ref", revision];
        repo.lessons(add).succeeds();
    }

    let listed = repo.json(["pack", "list"]);
    assert_eq!(listed["packs"][0]["lessons"], json!(["commit/sign"]));
    assert_eq!(listed["packs"][1]["lessons"], json!(["tag/sign"]));
    repo.lessons(["pack", "update", "tag", "--ref", "lessons"]).succeeds().says("tag/later");
}

#[test]
fn an_update_shows_the_change_and_brings_retirements() {
    let (upstream, repo) = subscribed("fix: old");
    offer(&upstream, "sign", "fix: new\nretired: {by: verify}");
    offer(&upstream, "verify", "check: make test");

    repo.lessons(["pack", "update", "--dry-run"]).says("-fix: old").says("+fix: new");
    assert_eq!(repo.lesson("acme/sign")["fix"], "old");
    repo.lessons(["pack", "update"]).succeeds().says("retired  acme/sign").says("make test");

    assert_eq!(repo.lesson("acme/sign")["retired"]["by"], "acme/verify");
    let before = repo.tip("lessons");
    repo.lessons(["pack", "update"]).says("up to date");
    assert_eq!(repo.tip("lessons"), before);
}

#[test]
fn neither_proofs_nor_trust_are_copied() {
    let (upstream, repo) = subscribed("files: [README.md]\ncheck: touch ran");
    upstream.lessons(["verify", "sign", "--yes"]).succeeds();
    repo.lessons(["pack", "update"]).succeeds();

    assert_eq!(repo.state_of("acme/sign"), "unverified");
    repo.lessons(["verify", "acme/sign"]).exits(2);
    assert!(!repo.dir.join("ran").exists());
}

#[test]
fn a_repositorys_own_files_and_check_outlive_updates_and_rewrites() {
    let (upstream, repo) = subscribed("fix: old\nfiles: [theirs.py]\ncheck: their test");
    repo.lessons(["update", "acme/sign", "--files", "README.md", "--run", "true"]).succeeds();
    repo.lessons(["verify", "acme/sign"]).succeeds();

    offer(&upstream, "sign", "fix: new\nfiles: [theirs.py, more.py]\ncheck: another test");
    repo.lessons(["pack", "update"]).succeeds().says("keeps this repository's");
    assert_eq!(repo.lesson("acme/sign")["fix"], "new");

    upstream.git(["branch", "-f", "lessons", "lessons~1"]);
    repo.lessons(["pack", "update"]).succeeds();

    let lesson = repo.lesson("acme/sign");
    assert_eq!((&lesson["files"], &lesson["state"]), (&json!(["README.md"]), &json!("proven")));
}

#[test]
fn a_lesson_that_supersedes_a_packs_is_a_deviation_and_takes_its_place() {
    let (_upstream, repo) = subscribed("files: [theirs.py]");
    repo.lessons(["drift", "--gate"]).exits(1);

    let ours =
        "---\ntype: decision\ntitle: The gateway signs each webhook\nsupersedes: acme/sign\n---\n";
    repo.commit_to_ledger("lessons/gateway.md", ours);

    repo.lessons(["pack", "list"]).says("acme/sign is superseded here by gateway");
    repo.lessons(["drift", "--gate"]).succeeds();
    let briefed = repo.json(["brief", "--task", "sign every webhook"]);
    let ids: Vec<_> = briefed["lessons"].as_array().unwrap().iter().map(|it| &it["id"]).collect();
    assert_eq!(ids, ["gateway"]);
}

#[test]
fn what_upstream_stops_offering_goes_and_so_does_a_removed_pack() {
    let (upstream, repo) = subscribed("");
    offer(&upstream, "other", "");
    upstream.commit_to_ledger("lessons/sign.md", "---\ntype: rule\ntitle: Ours alone\n---\n");

    repo.lessons(["pack", "update"]).says("removed  acme/sign");
    repo.lessons(["pack", "remove", "acme"]).succeeds();

    assert!(!repo.knows("acme/other"));
    assert_eq!(repo.git(["show", "lessons:ledger.toml"]), "format = 1");
}

#[test]
fn two_clones_add_packs_at_once() {
    let upstream = Sandbox::with_ledger();
    offer(&upstream, "sign", "");
    let Team { ann, bob, .. } = Team::new();

    for (clone, name) in [(&ann, "one"), (&bob, "two")] {
        clone.lessons(["pack", "add", &upstream.url(), "--name", name]).succeeds();
        clone.sync().omits("warning");
    }

    bob.lessons(["pack", "update"]).says("one is up to date").says("two is up to date");
}

#[test]
fn a_pack_that_cannot_be_taken_changes_nothing() {
    let (upstream, repo) = subscribed("");
    let (before, url) = (repo.tip("lessons"), upstream.url());
    let add = |args: &[&str]| repo.lessons([&["pack", "add"], args].concat());

    add(&[&url, "--name", "ACME"]).exits(2).says("already a pack");
    add(&[&url, "--name", "../x"]).exits(2).says("cannot name a pack");
    add(&[&url, "--ref", "main"]).exits(2).says("no ledger.toml");
    add(&[repo.beside("nowhere").path()]).exits(2).says("cannot fetch");
    add(&[&format!("file://me:{}@/nowhere", token())]).exits(2).says("secret").omits(&token());
    repo.lessons(["pack", "remove", "other"]).exits(2).says("no pack other");

    assert_eq!(repo.tip("lessons"), before);
}
