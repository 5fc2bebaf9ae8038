//! The docs, the demo, the man pages and the completions all tell the truth.

use crate::sandbox::{Sandbox, needs};

/// Each command in the page's `console` blocks, with the lines that it is shown to print.
fn console_commands(page: &str) -> Vec<(String, Vec<&str>)> {
    let mut commands: Vec<(String, Vec<&str>)> = Vec::new();
    for line in page
        .split("```console\n")
        .skip(1)
        .flat_map(|block| block.split("```").next().unwrap().lines())
    {
        match (line.strip_prefix("$ "), commands.last_mut()) {
            (Some(command), _) => commands.push((command.to_owned(), Vec::new())),
            (None, Some((command, _))) if command.ends_with('\\') => command.extend(["\n", line]),
            (None, last) => last.unwrap().1.push(line),
        }
    }
    commands
}

/// Runs a page's commands in the small shop that it describes.
fn follow(page: &str) {
    let repo = Sandbox::new();
    repo.write("tests/orders.sh", "sh app/orders.sh\n")
        .write("app/checkout.py", "receipt = gateway.charge(order.card, order.total)\n")
        .commit("app/orders.sh", "true\n")
        .write(
            "app/checkout.py",
            "receipt = gateway.charge(order.card, order.total, key=order.id)\n",
        )
        .commit_all("fix: a retried payment charged the card twice")
        .add_remote();
    repo.git(["config", "--global", "--unset", "lessons.runOnPush"]);
    let commands = console_commands(page);
    assert!(commands.len() > 3);

    for (command, shown) in commands {
        let ran = repo.run("sh", ["-c", &command]);
        let is_refused = shown.first().is_some_and(|line| line.contains("this push "));
        ran.exits(i32::from(is_refused));
        for line in shown {
            ran.says(line);
        }
    }
}

#[test]
fn the_guides_commands_do_what_it_says() {
    follow(include_str!("../../docs/guide.md"));
}

#[test]
fn the_demo_plays_to_its_end_and_touches_nothing() {
    let repo = Sandbox::new();
    let scratch = repo.write("../scratch/.keep", "").beside("scratch");
    let listing = || repo.run("find", [".."]).stdout;
    let before = listing();

    let played = repo
        .with_env("TMPDIR", scratch.path())
        .with_env("GIT_DIR", &format!("{}/.git", repo.path()))
        .lessons(["demo"]);

    played
        .succeeds()
        .says("made up")
        .says("app/renewals.py:1")
        .says("filter by the customer too")
        .says("failing  owner-scope")
        .says("FAIL: customer-a");
    assert_eq!(listing(), before);
}

#[test]
fn git_finds_the_man_page_once_it_is_installed_beside_the_program() {
    let repo = Sandbox::new();
    if !needs("man", repo.run("sh", ["-c", "man --version"]).stdout.starts_with("man ")) {
        return;
    }
    let bin = repo.write("../prefix/bin/.keep", "").beside("prefix/bin");
    // Copied by this process, it could still be open in another test's child when it is run.
    bin.run("cp", [env!("CARGO_BIN_EXE_git-lessons"), "."]).succeeds();
    let installed =
        repo.with_env("PATH", &format!("{}:{}", bin.path(), std::env::var("PATH").unwrap()));

    installed.git(["lessons", "manual", "--install"]);

    installed.run("git", ["lessons", "--help"]).succeeds().says("EVERY DAY");
    installed.run("man", ["git-lessons-verify"]).succeeds().says("--expect");
}

#[test]
fn bash_completes_after_git_lessons() {
    let script = "source <(git lessons completions bash); COMP_WORDS=(git lessons verify --ex); COMP_CWORD=3; _git_lessons; echo ${COMPREPLY[@]}";

    assert_eq!(Sandbox::new().run("bash", ["-c", script]).succeeds().stdout, "--expect\n");
}

#[test]
fn the_reference_is_what_the_flags_say() {
    let made = Sandbox::new().lessons(["manual"]).stdout;

    let is_current = made == include_str!("../../docs/reference.md");
    assert!(is_current, "run `cargo run -- manual > docs/reference.md`");
}

#[test]
fn the_readmes_commands_do_what_it_says() {
    follow(include_str!("../../README.md"));
}

#[test]
fn the_help_lists_commands_by_job_and_explains_each() {
    let repo = Sandbox::new();
    insta::assert_snapshot!("help", repo.lessons(["-h"]).succeeds().output());
    insta::assert_snapshot!("long_help", repo.lessons(["help"]).succeeds().output());
    insta::assert_snapshot!("help_of_brief", repo.lessons(["help", "brief"]).succeeds().output());
}
