//! `propose`, where the remote is on a GitHub.

use serde_json::json;

use crate::hub::{Hub, Mishap, PERSON, READER};
use crate::sandbox::Sandbox;

/// A clone with a draft, whose `origin` is known by `url` and is really on disk.
fn with_draft(url: &str) -> (Sandbox, Hub) {
    let repo = Sandbox::with_ledger();
    let remote = repo.add_remote();
    repo.commit_to_ledger("ledger.toml", "format = 1\nreview = true\n").sync();
    repo.git(["remote", "set-url", "origin", url]);
    repo.git(["config", &format!("url.{}.insteadOf", remote.url()), url]);
    let hub = Hub::start(&remote);
    (repo.advise("first", "x").with_env("GITHUB_API_URL", &hub.api_url()), hub)
}

pub fn on_github() -> (Sandbox, Hub) {
    with_draft("git@github.com:acme/shop.git")
}

#[test]
fn proposing_twice_updates_one_pull_request() {
    let (repo, hub) = on_github();
    let repo = repo.with_env("GH_TOKEN", &format!("{PERSON}\n"));

    let opened = repo.json(["propose"]);
    let url = format!("{}/acme/shop/pull/1", hub.url);
    assert_eq!(opened["pull_request"], json!({ "url": url, "number": 1, "created": true }));

    repo.advise("second", "y").lessons(["propose"]).succeeds().says(&format!("Updated {url}"));
    let [pull] = &hub.state().pulls.clone()[..] else { panic!("not one pull request") };
    assert_eq!((&pull["head"], &pull["base"]), (&opened["branch"], &json!("lessons")));
    assert_eq!(pull["title"], "Lessons: first, second");
}

#[test]
fn a_request_is_opened_and_updated_in_a_repository_that_was_renamed() {
    let (repo, hub) = with_draft("git@github.com:acme/old-name.git");
    let repo = repo.with_env("GH_TOKEN", PERSON);

    repo.lessons(["propose"]).succeeds().says("Opened");
    repo.advise("second", "y").lessons(["propose"]).succeeds().says("Updated");

    let titles = Vec::from_iter(hub.state().pulls.iter().map(|pull| pull["title"].clone()));
    assert_eq!(titles, ["Lessons: first, second"]);
}

#[test]
fn a_lost_answer_opens_no_second_request() {
    let (repo, hub) = on_github();
    hub.state().mishaps.push_back(Mishap::LostAnswer);

    repo.with_env("GITHUB_TOKEN", PERSON).lessons(["propose"]).succeeds().says("/pull/1");

    assert_eq!(hub.state().pulls.len(), 1);
}

#[test]
fn on_an_enterprise_host_the_token_may_come_from_gh() {
    let (repo, hub) = with_draft("https://git.example/acme/shop");
    let gh = format!("[ \"$*\" = 'auth token --hostname=git.example' ] && echo {PERSON}");
    let bin = repo.home().join("bin");
    repo.write_script(bin.join("gh"), &gh)
        .with_env("GITHUB_SERVER_URL", "https://git.example")
        .with_env("PATH", &format!("{}:{}", bin.display(), std::env::var("PATH").unwrap()))
        .run(env!("CARGO_BIN_EXE_git-lessons"), ["propose"])
        .succeeds();

    assert_eq!(hub.state().pulls.len(), 1);
}

#[test]
fn a_token_that_will_not_do_is_named_as_the_cause_and_the_branch_is_kept() {
    let (repo, hub) = on_github();
    for (token, cause) in [(READER, "refused the token"), ("two\nlines", "that no token has")] {
        repo.with_env("GH_TOKEN", token).lessons(["propose"]).exits(2).says(cause).omits(token);
    }

    repo.with_env("GH_TOKEN", PERSON).lessons(["propose"]).succeeds().says("Opened");
    assert_eq!(hub.state().pulls.len(), 1);
}
