//! What an episode keeps of the change that fixed it.

use super::*;

const FAULTY: &str = "def load(user, id):\n    order = session.get(Order, id)\n    return order\n";
const SOUND: &str = "def load(user, id):\n    order = owned_by(user).get(id)\n    return order\n";

/// `./check` fails while `orders.py` has the fault, and writes a log that git does not ignore.
fn with_orders(committed: &str) -> Sandbox {
    let repo = Sandbox::with_ledger();
    let script = "echo $$ >check.log\n! grep -q session.get orders.py || \\\n\
                  { echo 'PermissionError: not your order'; exit 1; }";
    repo.write_script("check", script).commit("orders.py", committed);
    repo
}

#[test]
fn a_candidate_says_what_changed_since_the_failure_and_nothing_else() {
    let repo = with_orders("");
    repo.write("notes.txt", "unrelated\n").write("orders.py", FAULTY);
    let refs = (repo.git(["for-each-ref"]), repo.git(["ls-files", "--stage"]));
    check(&repo).exits(1);
    check(repo.write("orders.py", SOUND)).succeeds();

    let only = &candidates(&repo)[0];
    insta::assert_snapshot!(only["fix"].as_str().unwrap(), @"it passed after editing orders.py: `order = session.get(Order, id)` became `order = owned_by(user).get(id)`");
    insta::assert_snapshot!(only["evidence"][0]["diff"].as_str().unwrap(), @r"
    --- a/orders.py
    +++ b/orders.py
    @@ -1,3 +1,3 @@
     def load(user, id):
    -    order = session.get(Order, id)
    +    order = owned_by(user).get(id)
         return order
    ");
    assert_eq!((repo.git(["for-each-ref"]), repo.git(["ls-files", "--stage"])), refs);
}

#[test]
fn the_diff_spans_attempts_and_commits_and_a_model_sees_it_redacted() {
    let repo = with_orders(FAULTY);
    let token = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    check(&repo).exits(1);
    check(repo.commit("login.py", format!("log_in('{token}')\n"))).exits(1);
    check(repo.write("orders.py", SOUND)).succeeds();

    repo.lessons(["learn", "--with", "cat >../prompt"]).succeeds();

    let prompt = repo.read("../prompt");
    assert!(prompt.contains("+log_in('[secret]')") && prompt.contains("owned_by"), "{prompt}");
    repo.run("grep", ["-r", &token, ".git/lessons"]).exits(1);
}

#[test]
fn an_episode_whose_failing_code_git_has_pruned_has_no_diff() {
    let repo = with_orders("");
    check(repo.write("orders.py", FAULTY)).exits(1);
    repo.git(["prune"]);
    check(repo.write("orders.py", SOUND)).succeeds().omits("warning");

    assert_eq!(candidates(&repo)[0]["fix"], "it passed after editing orders.py");
}

fn accept(repo: &Sandbox) -> (Run, Value) {
    let id = candidates(repo)[0]["id"].as_str().unwrap().to_owned();
    let accepted = repo.lessons(["learn", "--accept", &id]);
    accepted.succeeds();
    (accepted, repo.json(["show", &id])["lesson"]["bug"].clone())
}

#[cfg(feature = "symbols")]
#[test]
fn an_accepted_fix_that_is_committed_is_known_in_another_file() {
    let repo = with_orders(FAULTY);
    check(&repo).exits(1);
    check(repo.write("orders.py", SOUND)).succeeds();
    repo.commit_all("Scope the lookup");

    let (accepted, bug) = accept(&repo);

    accepted.omits("no `bug`");
    assert!(bug[0]["was"].as_str().unwrap().contains("session.get(Order, id)"), "{bug}");
    repo.commit("invoices.py", FAULTY).lessons(["scan"]).exits(1).says("invoices.py:2");
}

#[test]
fn code_that_is_not_committed_never_becomes_a_bug() {
    for (committed, why) in [(FAULTY, "its fix is not committed"), (SOUND, "never committed")] {
        let repo = with_orders(committed);
        check(repo.write("orders.py", FAULTY)).exits(1);
        check(repo.write("orders.py", SOUND)).succeeds();

        let (accepted, bug) = accept(&repo);

        accepted.says(why);
        assert_eq!(bug, Value::Null);
    }
}
