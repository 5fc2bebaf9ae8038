//! The learning loop: running commands, candidates and their evidence, and sharing them.

mod agents;
mod candidates;
mod diffs;
mod run;
mod team;
mod tools;

use serde_json::Value;

use crate::sandbox::{Run, Sandbox};

const MISSING_X: &str = "app/cart.ts(3,5): error TS2304: Cannot find name 'x'.";

/// A repository whose `./check` prints what `app/cart.ts` holds, and fails if that is anything.
fn shop() -> Sandbox {
    let repo = Sandbox::with_ledger();
    repo.write_script("check", "cat app/cart.ts >&2; test ! -s app/cart.ts");
    repo.commit("app/cart.ts", "");
    repo
}

fn check(repo: &Sandbox) -> Run {
    repo.lessons(["run", "--", "./check"])
}

#[track_caller]
fn fail(repo: &Sandbox, error: &str) -> Run {
    let run = check(repo.write("app/cart.ts", format!("{error}\n")));
    run.exits(1);
    run
}

#[track_caller]
fn mend(repo: &Sandbox) {
    check(repo.write("app/cart.ts", "")).succeeds();
}

/// Goes through one episode, and returns the id of the candidate that was last used.
#[track_caller]
fn teach(repo: &Sandbox, error: &str) -> String {
    let _ = fail(repo, error);
    mend(repo);
    let latest =
        candidates(repo).into_iter().max_by_key(|it| it["evidence"][0]["passed_event"].as_i64());
    latest.unwrap()["id"].as_str().unwrap().to_owned()
}

/// Fails, is shown the hints, and fails the same way again before mending it.
fn disappoint(repo: &Sandbox, error: &str) {
    let _ = (fail(repo, error), fail(repo, error));
    mend(repo);
}

#[track_caller]
fn candidates(repo: &Sandbox) -> Vec<Value> {
    repo.lessons(["learn", "--json"]).succeeds().json()["candidates"].as_array().unwrap().clone()
}

/// `status alpha beta` of the only candidate.
#[track_caller]
fn standing(repo: &Sandbox) -> String {
    let [only] = &candidates(repo)[..] else { panic!("{:#?}", candidates(repo)) };
    format!("{} {} {}", only["status"].as_str().unwrap(), only["alpha"], only["beta"])
}

fn record_for_error(repo: &Sandbox, id: &str, error: &str) {
    let title = format!("About {id}");
    let fields = ["--title", &title, "--fix", "import it", "--error", error];
    repo.lessons([&["record", "--type", "defect", "--id", id][..], &fields].concat()).succeeds();
}
