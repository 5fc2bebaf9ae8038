//! What a person at a terminal meets first: the bare command, its questions, lists and help.

use serde_json::json;

use crate::sandbox::{Run, Sandbox, needs, tool};
use crate::shop::APP;

fn next(repo: &Sandbox) -> String {
    let command = &repo.json([""; 0])["next"]["command"];
    command.as_str().unwrap_or_default().replace("git lessons ", "")
}

/// Runs a shell line on a terminal, at which `typed` is typed.
fn on_terminal(repo: &Sandbox, line: &str, typed: &str) -> Option<Run> {
    tool("script").filter(|_| cfg!(target_os = "linux"))?;
    let mut script = repo.command("script");
    script.env("NO_COLOR", "1").args(["-qec", line, "/dev/null"]);
    Some(Run::of(&mut script, typed.as_bytes()))
}

#[test]
fn alone_it_leads_from_no_repository_to_nothing_left_to_do() {
    let repo = Sandbox::new();
    let mut story = String::new();
    let mut look = |repo: &Sandbox| {
        story += &format!("$ git lessons\n{}\n", repo.lessons([""; 0]).succeeds().output());
    };

    look(&repo.write("../elsewhere/.keep", "").beside("elsewhere"));
    look(&repo);
    look(repo.init());
    repo.commit("app.py", "total = 1\n").write("app.py", "total = 2\n");
    look(repo.commit_all("fix: the total was short"));
    look(repo.commit("other.py", "").govern("total", "app.py"));
    repo.lessons(["reverify"]).succeeds();
    look(&repo);

    insta::assert_snapshot!(story);
}

#[test]
fn the_next_step_is_the_most_pressing_one_and_taking_it_clears_it() {
    let (repo, remote) = Sandbox::proven_shop();
    assert_eq!(repo.json([""; 0])["states"], json!({ "proven": 1 }));
    assert_eq!(next(&repo), "");

    let clone = remote.clone_as("clone", &[]);
    assert_eq!(next(&clone), "init");
    clone.lessons(["sync"]).succeeds();
    assert_eq!(next(&clone), "init", "it has no hook");
    assert_eq!(next(clone.init()), "");

    repo.lessons(["record", "--type", "rule", "--title", "Be brief"]).succeeds();
    assert_eq!(next(&repo), "sync");
    assert_eq!(next(repo.swap("safe", "unsafe")), "reverify");
    repo.lessons(["reverify"]).exits(1);
    assert_eq!(next(&repo), "verify safe");
    repo.git(["rm", "-q", APP]);
    assert_eq!(next(&repo), "drift");
    assert_eq!(next(repo.commit_to_ledger("lessons/broken.md", "---\n[")), "lint");
}

#[test]
fn a_draft_is_to_be_proposed_once() {
    let (repo, _remote) = Sandbox::proven_shop();
    repo.commit_to_ledger("ledger.toml", "format = 1\nreview = true\n").sync();
    repo.lessons(["record", "--type", "rule", "--title", "Be brief"]).succeeds();
    assert_eq!(next(&repo), "propose");

    repo.lessons(["propose"]).succeeds();

    assert_eq!(next(&repo), "");
}

#[test]
fn bare_record_asks_and_asks_again_after_a_slip() {
    let repo = Sandbox::with_ledger();
    repo.commit("app.py", "good\n");
    let typed = "\nKeep it good\nrool\n\n\nwrite good\napp.pyy\napp.py\ngrep -q good app.py\n";

    let Some(ran) = on_terminal(&repo, "git-lessons record", typed) else { return };

    ran.succeeds().says("needs a title").says("answer rule,").says("`app.pyy` matches no file");
    let lesson = &repo.exported()["keep-it-good"];
    assert_eq!([&lesson["type"], &lesson["fix"]], ["rule", "write good"]);
    assert_eq!((&lesson["files"], lesson.get("symptom")), (&json!(["app.py"]), None));
    repo.lessons(["verify", "keep-it-good"]).succeeds();

    let again = on_terminal(&repo, "git-lessons record", "Keep it good\n\n\nit's new\n\n").unwrap();
    again.exits(2).says(r"--title 'Keep it good' --fix 'it'\''s new'");
    on_terminal(&repo, "git-lessons record", "Half\n")
        .unwrap()
        .exits(2)
        .says("nothing was recorded");
    let with_title = on_terminal(&repo, "git-lessons record --title Short", "defect\n").unwrap();
    with_title.succeeds().omits("Which files");
}

#[test]
fn bare_record_offers_a_fix_until_it_has_its_lesson() {
    let repo = Sandbox::with_ledger();
    repo.commit("app.py", "receipt = charge(order.card, order.total)\n");
    repo.write("app.py", "receipt = charge(order.card, order.total, key=order.id)\n");
    repo.commit_all("fix: charged twice");

    let Some(ran) = on_terminal(&repo, "git-lessons record", "y\n") else { return };

    ran.succeeds().says("looks like a fix").says("Recorded charged-twice");
    on_terminal(&repo, "git-lessons record", "").unwrap().exits(2).omits("looks like a fix");
}

#[test]
fn a_list_fits_a_terminal_and_is_whole_in_a_pipe() {
    let repo = Sandbox::with_lesson("owner-scope", "app.py");
    let long = "Order lookups are scoped to the signed-in customer, whichever route they come by";
    for (id, title) in
        [("orders", long), ("wide", &"订单".repeat(30)), (&"long-".repeat(8)[..39], long)]
    {
        repo.lessons(["record", "--type", "decision", "--id", id, "--title", title]).succeeds();
    }
    repo.lessons(["list"]).says(long);

    let at =
        |columns| on_terminal(&repo, &format!("stty rows 24 cols {columns}; git-lessons list"), "");
    let (Some(wide), Some(narrow)) = (at(100), at(60)) else { return };

    insta::assert_snapshot!(format!("{}\n{}", wide.stdout, narrow.stdout).replace('\r', ""));
}

#[test]
fn init_makes_gits_help_work_for_a_program_in_the_users_home() {
    let repo = Sandbox::new();
    if !needs("man", repo.run("sh", ["-c", "man --version"]).stdout.starts_with("man ")) {
        return;
    }
    let bin = repo.write("../home/.cargo/bin/.keep", "").beside("home/.cargo/bin");
    bin.run("ln", ["-s", env!("CARGO_BIN_EXE_git-lessons"), "."]).succeeds();
    let repo = repo.with_env("PATH", &format!("{}:{}", bin.path(), std::env::var("PATH").unwrap()));
    let help_works = || repo.run("git", ["lessons", "--help"]).stdout.contains("EVERY DAY");

    repo.lessons(["init", "--dry-run"]).succeeds().says("would add the man page");
    repo.lessons(["init", "--no-man-page"]).succeeds();
    assert!(!help_works());
    repo.lessons(["init"]).succeeds().says(".cargo/share/man/man1/git-lessons.1").omits("warning");
    assert!(help_works());
    repo.lessons(["init"]).says("Already set up.");

    let other = repo.clone_as("other", &[]);
    other.init().lessons(["init", "--uninstall"]).succeeds();
    assert!(help_works());
    repo.lessons(["init", "--uninstall"]).succeeds().says("remove the man page");
    assert!(!help_works());
}

#[test]
fn a_lesson_shared_before_its_first_proof_does_not_send_a_teammate_round_in_a_circle() {
    let (author, remote) = Sandbox::shop("unsafe");
    author.switch("fix").write_script("check", "grep -qx safe app.txt").swap("unsafe", "safe");
    let about = ["--type", "rule", "--id", "safe", "--title", "Stay safe", "--files", APP];
    author.lessons([&["record"][..], &about, &["--run", "./check"]].concat()).succeeds();
    author.sync();
    let mate = remote.teammate("mate");
    mate.running_on_push().switch("other").swap("last", "final");
    let way_out = "`git lessons verify safe`";

    mate.push("other").exits(1).says("git lessons reverify");
    mate.lessons(["reverify", "--yes"]).exits(2).says(way_out);
    mate.push("other").exits(1).says(way_out).omits("reverify");

    author.lessons(["verify", "safe"]).succeeds();
    author.sync();
    mate.push("other").succeeds();
}

#[test]
fn drift_does_not_answer_a_failure_with_running_the_same_check_again() {
    let (repo, _remote) = Sandbox::proven_shop();
    repo.swap("one", "broken").push("main --no-verify").succeeds();
    repo.swap("safe", "unsafe").govern("whole", APP).lessons(["reverify"]).exits(1);

    let drift = repo.lessons(["drift"]);

    drift.says("mend what fails").says("`git lessons verify whole`").omits("runs their checks");
    drift.omits("`git lessons verify safe`");
}
