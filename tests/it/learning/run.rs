//! `git lessons run`: what passes through, what is journaled, and what is hinted.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use super::*;

fn sh(script: &str) -> [&str; 5] {
    ["run", "--", "sh", "-c", script]
}

#[test]
fn input_output_and_exit_status_pass_through() {
    let run = shop().lessons_with_input(sh("cat; printf '\\033[1merr' >&2; exit 7"), "in\r\n");
    assert_eq!((run.code, &*run.stdout, &*run.stderr), (Some(7), "in\r\n", "\x1b[1merr"));
}

#[test]
fn flags_after_the_program_are_its_own() {
    assert_eq!(shop().lessons(["run", "echo", "--json", "-h"]).stdout, "--json -h\n");
}

#[test]
fn two_streams_bound_for_one_place_keep_their_order() {
    let repo = shop();
    repo.write_script("both", "for n in 1 2 3 4; do echo out$n; echo err$n >&2; done");
    let run = repo.run("sh", ["-c", "git lessons run ./both 2>&1"]);
    assert_eq!(run.stdout, repo.run("sh", ["-c", "./both 2>&1"]).stdout);
}

#[test]
fn a_slow_reader_gets_everything_and_one_that_leaves_ends_the_command() {
    let repo = shop();
    let slow =
        repo.run("sh", ["-c", "git lessons run head -c 100000 /dev/zero | (sleep 1; wc -c)"]);
    assert_eq!(slow.stdout.trim(), "100000");
    assert_eq!(repo.run("sh", ["-c", "git lessons run yes | head -1"]).output(), "y\n");
}

#[test]
fn a_daemon_that_keeps_the_output_open_is_not_waited_for_and_can_go_on_writing() {
    let repo = shop();
    repo.write_script("start", "(until test -e go; do sleep 0.05; done; echo late) &");
    let piped = repo.run("sh", ["-c", "(git lessons run ./start; touch go) 2>&1 | cat"]);
    assert_eq!(piped.stdout, "late\n");
}

#[test]
fn output_that_cannot_be_written_is_a_failure() {
    shop().run("sh", ["-c", "git lessons run echo hi >/dev/full"]).exits(1).says("No space left");
}

#[test]
fn a_missing_program_and_a_crash_end_as_in_a_shell() {
    let repo = shop();
    repo.lessons(["run", "no-such-program"]).exits(127).says("no-such-program: command not found");
    repo.lessons(["run", "./README.md"]).exits(126);
    let crashed = repo.lessons([&["--json"][..], &sh("kill -ABRT $$")].concat());
    assert_eq!(crashed.exits(134).json()["outcome"], "failed");
}

#[test]
fn a_command_that_is_told_to_stop_hears_it_and_has_not_passed() {
    let repo = shop();
    let script = "trap 'exit 0' TERM; sleep 0.3; echo ready; while :; do sleep 0.05; done";
    let mut command = repo.command("git-lessons");
    command.arg("--json").args(sh(script)).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut said = BufReader::new(child.stderr.take().unwrap());
    said.read_line(&mut String::new()).unwrap();

    repo.run("sh", ["-c", &format!("kill {}", child.id())]).succeeds();

    let ran: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!((&ran["exit"], &ran["outcome"]), (&json!(0), &json!("unknown")));
}

#[test]
fn the_command_runs_even_where_nothing_can_be_journaled() {
    let repo = shop();
    repo.write("../plain/file", "");
    repo.beside("plain").lessons(sh("exit 3")).exits(3).says("nothing was learned");
    repo.write(".git/lessons/journal/journal.db", "not a database, nor anything like one");
    repo.lessons(sh("echo hello")).succeeds().says("hello").says("nothing was learned");
}

#[test]
fn edits_count_whether_committed_or_not_but_the_commands_own_files_do_not() {
    let repo = shop();
    repo.write_script("check", "echo $$ >log; test -e app/new.ts").commit(".gitignore", "*.tmp");
    check(&repo).exits(1);
    repo.commit("app/new.ts", "").write("app/cart.ts", "more").write("a.tmp", "");
    repo.git(["rm", "-q", "README.md"]);
    repo.lessons(["run", "true"]).succeeds();

    let ran = repo.lessons(["run", "--json", "./check"]).json();

    assert_eq!(ran["changed"], json!(["README.md", "app/cart.ts", "app/new.ts"]));
    assert_eq!(candidates(&repo)[0]["paths"], ran["changed"]);
}

#[test]
fn a_pass_with_no_edit_teaches_nothing() {
    let repo = shop();
    repo.write_script("check", "test -e tried || { touch tried; echo 'fatal: no luck'; exit 1; }");
    check(&repo).exits(1);
    check(&repo).succeeds();
    assert!(candidates(&repo).is_empty());
}

#[test]
fn a_log_that_the_shell_empties_is_no_edit() {
    let repo = shop();
    repo.write_script("check", "test -e tried || { touch tried; echo 'fatal: no luck'; exit 1; }");
    for exit in [1, 0] {
        repo.run("sh", ["-c", "git lessons run ./check >log"]).exits(exit);
    }
    assert!(candidates(&repo).is_empty());
}

#[test]
fn leaving_the_broken_branch_is_no_fix_but_mending_it_on_a_new_one_is() {
    let repo = shop();
    check(repo.switch("broken").commit("app/cart.ts", MISSING_X)).exits(1);
    check(repo.switch("main")).succeeds();
    assert!(candidates(&repo).is_empty());

    check(repo.switch("broken")).exits(1);
    check(repo.switch("mended").commit("app/cart.ts", "")).succeeds();
    assert_eq!(candidates(&repo)[0]["paths"], json!(["app/cart.ts"]));
}

#[test]
fn a_large_file_is_an_edit_only_when_it_is_written() {
    let repo = shop();
    let changed = || repo.lessons(["run", "--json", "true"]).json()["changed"].clone();
    repo.write("data", vec![0; 2 << 20]);
    changed();
    assert_eq!(changed(), json!([]));
    repo.write("data", vec![1; 3 << 20]);
    assert_eq!(changed(), json!(["data"]));
}

#[test]
fn the_loop_needs_no_ledger_and_no_commit() {
    let repo = Sandbox::unborn(&[]);
    repo.write_script("check", "cat app/cart.ts >&2; test ! -s app/cart.ts");
    let id = teach(&repo, MISSING_X);
    fail(&repo, MISSING_X).says(&id);
}

#[test]
fn a_command_in_a_folder_is_suggested_as_from_the_root() {
    let repo = shop();
    let app = repo.inside("app");
    app.lessons(["run", "grep", "-q", "a b", "cart.ts"]).exits(1);
    app.write("cart.ts", "a b").lessons(["run", "grep", "-q", "a b", "cart.ts"]).succeeds();
    assert_eq!(candidates(&repo)[0]["check"]["run"], "cd app && grep -q 'a b' cart.ts");
}

#[test]
fn two_hints_at_most_are_shown_the_most_specific_first() {
    let repo = shop();
    teach(&repo, "lib/other.ts(1,1): error TS2304: Cannot find name 'z'.");
    let exact = teach(&repo, MISSING_X);
    let same_file = teach(&repo, "app/cart.ts(1,1): error TS2304: Cannot find name 'y'.");

    let run =
        fail(&repo, "\x1b[31m/elsewhere/app/cart.ts(90,1): error TS2304: Cannot find name 'x'.");

    let hints: Vec<&str> = run.stderr.lines().filter(|line| line.starts_with("- ")).collect();
    assert!(
        hints.len() == 2 && hints[0].contains(&exact) && hints[1].contains(&same_file),
        "{run:?}"
    );
    assert_eq!(run.stdout, "");
    fail(&repo, "app/cart.ts(1,1): error TS2322: Not assignable.").omits("git-lessons");
}

#[test]
fn a_lesson_of_the_ledger_is_shown_for_its_errors_until_it_is_retired() {
    let repo = shop();
    record_for_error(&repo, "imports", "Cannot find name <name>");
    fail(&repo, MISSING_X).says("imports: About imports").says("fix: import it");
    repo.lessons(["retire", "imports", "--obsolete"]).succeeds();
    fail(&repo, MISSING_X).omits("imports");
}

#[test]
fn a_holdout_withholds_hints_and_what_was_not_seen_is_no_evidence() {
    let repo = shop();
    teach(&repo, MISSING_X);
    repo.lessons(["learn", "--holdout", "150%"]).exits(2).says("not a share");
    repo.lessons(["learn", "--holdout", "100%"]).succeeds();

    fail(&repo, MISSING_X).omits("git-lessons");
    mend(&repo);

    assert_eq!(standing(&repo), "candidate 2 2");
    repo.lessons(["recap"]).says("in 1 of 1 without").says("too few");
}
