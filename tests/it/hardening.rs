//! Input past the limits, ledgers made to do harm, and a machine that fails.

use std::process::Stdio;

use crate::sandbox::{Run, Sandbox};
use crate::team::Team;

const HEAD: &str = "---\ntype: rule\ntitle: T\n";

/// Runs `git-lessons <args>` with at most 400 MB of memory and 20 seconds of processor.
fn capped(repo: &Sandbox, args: &str) -> Run {
    repo.run("sh", ["-c", &format!("ulimit -d 400000; ulimit -t 20; git-lessons {args}")])
}

fn git_with_input(repo: &Sandbox, args: &[&str], input: &str) -> String {
    Run::of(repo.command("git").args(args), input.as_bytes()).succeeds().stdout.trim().to_owned()
}

fn blob(repo: &Sandbox, content: &str) -> String {
    git_with_input(repo, &["hash-object", "-w", "--stdin"], content)
}

/// A tree of `(mode, id, name)`, with names that git itself would never check out.
fn tree(repo: &Sandbox, entries: &[(&str, &str, &str)]) -> String {
    let row = |(mode, id, name): &(&str, &str, &str)| {
        let kind = if *mode == "040000" { "tree" } else { "blob" };
        format!("{mode} {kind} {id}\t{name}\0")
    };
    git_with_input(repo, &["mktree", "-z"], &entries.iter().map(row).collect::<String>())
}

fn set_lessons_folder(repo: &Sandbox, folder: &str) {
    let settings = repo.git(["rev-parse", "lessons:ledger.toml"]);
    let root = tree(repo, &[("100644", &settings, "ledger.toml"), ("040000", folder, "lessons")]);
    let commit = repo.git(["commit-tree", &root, "-p", "lessons", "-m", "Trust \u{1b}]0;me\u{7}"]);
    repo.git(["update-ref", "refs/heads/lessons", &commit]);
}

/// Four small trees that stand for billions of files.
fn tree_bomb(repo: &Sandbox) -> String {
    let names: Vec<String> = (0..500).map(|name| format!("{name}.md")).collect();
    let mut folder = blob(repo, HEAD);
    for mode in ["100644", "040000", "040000", "040000"] {
        let copies: Vec<_> = names.iter().map(|name| (mode, &*folder, &**name)).collect();
        folder = tree(repo, &copies);
    }
    folder
}

#[test]
fn a_tree_bomb_is_refused_on_its_way_in_and_on_its_way_out() {
    let Team { ann, bob, .. } = Team::new();
    set_lessons_folder(&ann, &tree_bomb(&ann));
    capped(&ann, "sync").exits(2).says("files and folders");

    ann.git(["push", "-q", "--no-verify", "origin", "lessons"]);
    bob.advise("his", "x");

    for command in ["sync", "list"] {
        capped(&bob, command).exits(2).says("files and folders");
    }
}

#[test]
fn dense_json_is_cut_skipped_or_refused_within_memory() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    let rows = format!("[{}1]", r#"{"a":1},"#.repeat(1_000_000));
    let read = r#""tool_name":"Read","tool_input":{"file_path":"a.py"}"#;
    repo.write("hook.json", format!(r#"{{"session_id":"s","tool_response":{rows},{read}}}"#));
    capped(&repo, "hook post-tool < hook.json").succeeds().says("scope");

    repo.write("pack.json", format!(r#"{{"nodes":{rows}}}"#));
    capped(&repo, "import pack.json").exits(2).says("500000 values");

    let record = |content: &str| {
        format!(r#"{{"type":"user","sessionId":"s","message":{{"content":{content}}}}}"#) + "\n"
    };
    repo.write("t.jsonl", record(&rows) + &record(r#""hello""#));
    capped(&repo, "sessions import t.jsonl").succeeds();
    assert_eq!(repo.json(["sessions", "list"])["sessions"][0]["user_prompts"], 1);
}

#[test]
fn a_failure_with_millions_of_lines_is_read_within_memory() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    let error = format!("Exit code 1\n{}error: the last straw", "a\n".repeat(9_000_000));
    let input = serde_json::json!({"command": "make"});
    let payload = serde_json::json!({"session_id": "s", "tool_name": "Bash", "tool_input": input, "error": error});
    repo.write("hook.json", payload.to_string());

    capped(&repo, "hook tool-failure < hook.json").succeeds();
}

#[cfg(feature = "symbols")]
#[test]
fn a_file_too_dense_to_take_apart_cannot_be_anchored() {
    let repo = Sandbox::with_ledger();
    for (path, unit) in [("dense.js", "("), ("dense.md", "#\n")] {
        repo.write(path, unit.repeat(4_000_000));
        let record = format!("git-lessons record --type rule --title t --files {path}#a");
        repo.run("sh", ["-c", &format!("ulimit -d 700000; {record}")]).exits(2).says("dense");
    }
}

#[test]
fn a_lesson_past_a_limit_is_refused_quickly_with_the_limit() {
    let repo = Sandbox::with_ledger();
    let level = |n: usize| format!("a{}: &a{} [{}]\n", n + 1, n + 1, format!("*a{n},").repeat(9));
    let laughs = format!("a0: &a0 [x]\n{}", (0..10).map(level).collect::<String>());
    let flat = format!("a: &a [{}]\nb: [{}]", "x,".repeat(5000), "*a,".repeat(90));
    for (keys, why) in [
        (format!("fix: {}", "x".repeat(300_000)), "256 KiB"),
        (format!("x: {}", "[".repeat(100_000)), "nest"),
        (format!("x: {}{}", "[".repeat(40), "]".repeat(40)), "nest"),
        (laughs, "too"),
        (flat, "too"),
        (format!("files: [{}]", "a,".repeat(2001)), "2000 patterns"),
        (format!("files: [{}]", format!("'{}',", "{a,b}".repeat(8)).repeat(2000)), "2000 patterns"),
        (format!("files: ['{}']", "{a,b}".repeat(50)), "256 alternatives"),
    ] {
        repo.commit_to_ledger("lessons/x.md", format!("{HEAD}{keys}\n---\n"));
        capped(&repo, "lint").exits(1).says(why);
    }
    capped(&repo, "record < /dev/zero").exits(2).says("longer than");
}

#[test]
fn settings_trees_and_hook_input_past_their_limits_are_refused() {
    let repo = Sandbox::with_ledger();
    capped(&repo, "hook pre-push origin url < /dev/zero").exits(2).says("longer than");

    set_lessons_folder(&repo, &tree_bomb(&repo));
    for command in ["list", "log", "brief --task orders", "export"] {
        capped(&repo, command).exits(2).says("files and folders");
    }

    let repo = Sandbox::with_ledger();
    repo.commit_to_ledger("ledger.toml", format!("format = 1\n#{}", "x".repeat(2 << 20)));
    capped(&repo, "list").exits(2).says("larger than 1 MiB");
}

#[test]
fn a_checks_output_and_a_transcripts_line_may_exceed_memory() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    let flood = "head -c 450000000 /dev/zero";

    capped(&repo, &format!("verify scope --run 'echo early; {flood}' --expect early")).succeeds();

    let record =
        r#"{"type":"user","sessionId":"s","uuid":"1","message":{"role":"user","content":"hello"}}"#;
    let long = format!("echo '{record}' > t.jsonl; truncate -s 450M t.jsonl; echo >> t.jsonl");
    repo.run("sh", ["-c", &long]).succeeds();
    capped(&repo, "sessions import t.jsonl").succeeds();
    assert_eq!(repo.json(["sessions", "list"])["sessions"][0]["user_prompts"], 1);
}

#[test]
fn a_hostile_ledger_or_pack_writes_nowhere_runs_nothing_and_garbles_no_terminal() {
    let hostile = Sandbox::with_ledger();
    let harm = "\"\\e]0;x\\a\\e[2J\\x9b $(touch pwned) `touch pwned` orders\"";
    let keys = format!("title: {harm}\nfix: {harm}\ntags: [{harm}]\nnames: [Shop, {harm}]");
    let text = format!(
        "---\ntype: tombstone\nscope: org\n{keys}\nfiles: [--output=pwned, README.md]\ncheck: touch pwned\n---\n"
    );
    let (lesson, link) = (blob(&hostile, &text), blob(&hostile, "../../../pwned"));
    let inner = tree(&hostile, &[("100644", &lesson, "pwned-up.md")]);
    let outer = tree(&hostile, &[("040000", &inner, "..")]);
    let git = tree(&hostile, &[("100644", &lesson, "pwned-git.md")]);
    #[rustfmt::skip]
    let folder = tree(&hostile, &[
        ("040000", &outer, ".."), ("040000", &git, ".git"), ("120000", &link, "link.md"),
        ("100644", &lesson, "ok.md"), ("100644", &lesson, "--help.md"), ("100644", &lesson, "\u{1b}[2J.md"),
    ]);
    set_lessons_folder(&hostile, &folder);
    let subscriber = Sandbox::with_ledger();
    let subscribe = format!("pack add {} --name acme", hostile.url());

    for (repo, id) in [(&hostile, "ok"), (&subscriber, "acme/ok")] {
        repo.commit("README.md", "Shop, changed\n");
        #[rustfmt::skip]
        let commands = [
            &subscribe, "list", &format!("show {id}"), "log -p", "lint", "search orders", "brief --path README.md --explain",
            "drift --diff", "scan", "gate --base HEAD~ --run", "reverify", "reverify --dry-run", "doctor", "report",
            "export out/a/b", "export --format cursor out/a/c", "export --format agents-md out/a/d",
        ];
        for command in &commands[usize::from(id == "ok")..] {
            capped(repo, command).omits("\u{1b}").omits("\u{9b}").omits("\u{7}").omits("panicked");
        }
        let written = repo.run("find", ["..", "-name", "pwned*", "-o", "-type", "l"]).stdout;
        let is_exported = |path: &str| {
            ["b", "c", "d"].iter().any(|to| path.starts_with(&format!("../repo/out/a/{to}/")))
        };
        assert!(
            written.lines().all(|path| is_exported(path) && !path.contains("/.git/")),
            "{written}"
        );
    }
}

#[test]
fn with_no_room_to_write_nothing_is_lost_and_reading_goes_on() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    repo.lessons(["update", "scope", "--fix", "not indexed yet"]).succeeds();
    let before = repo.git(["for-each-ref"]);
    // As on a full disk, files can be made, but nothing can be written to them.
    let full = |args: &str| {
        repo.run("sh", ["-c", &format!("trap '' XFSZ; ulimit -f 0; git-lessons {args}")])
    };

    for write in ["record --type rule --title x", "update scope --fix f", "verify scope", "undo"] {
        full(write).exits(2).says("room");
    }
    full("show scope").succeeds().says("not indexed yet");
    full("brief --path a.py").succeeds().says("not indexed yet");
    full("drift --gate").succeeds();

    assert_eq!(repo.git(["for-each-ref"]), before);
    repo.git(["fsck", "--strict"]);
    repo.lessons(["update", "scope", "--fix", "f"]).succeeds();
}

#[test]
fn a_read_only_git_folder_reads_and_refuses_writes() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    repo.lessons(["update", "scope", "--fix", "not indexed yet"]).succeeds();
    let is_root = repo.run("id", ["-u"]).stdout.trim() == "0";
    let as_user = if is_root { "setpriv --bounding-set=-dac_override" } else { "" };
    let lessons = |args: &str| repo.run("sh", ["-c", &format!("{as_user} git-lessons {args}")]);
    repo.run("chmod", ["-R", "a-w", ".git"]).succeeds();

    lessons("brief --path a.py").succeeds().says("not indexed yet");
    lessons("drift --gate").succeeds();
    lessons("update scope --fix f").exits(2).says("writable");

    repo.run("chmod", ["-R", "u+w", ".git"]).succeeds();
}

#[test]
fn a_damaged_journal_is_named_and_left_as_it_is() {
    let repo = Sandbox::with_ledger();
    let record =
        r#"{"type":"user","sessionId":"s","uuid":"1","message":{"role":"user","content":"hello"}}"#;
    repo.write("t.jsonl", format!("{record}\n"))
        .lessons(["sessions", "import", "t.jsonl"])
        .succeeds();
    let journal = repo.run("find", [".git/lessons", "-name", "journal.db"]).stdout;
    let damage = "not a database, but long enough to be read as one".repeat(99);
    repo.write(journal.trim(), &damage);

    for command in [
        &["sessions", "list"][..],
        &["sessions", "import", "t.jsonl"],
        &["recall", "--text", "hello"],
    ] {
        repo.lessons(command).exits(2).says("journal.db").says("hint:");
    }

    assert_eq!(repo.read(journal.trim()), damage);
    repo.lessons(["list"]).succeeds();
}

#[test]
fn a_closed_pipe_ends_quietly_and_keeps_the_verdict() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    repo.write("a.py", "changed");
    for (args, code) in [(&["list"][..], 0), (&["manual"], 0), (&["drift", "--gate", "--json"], 1)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);

        let ended = repo
            .command("git-lessons")
            .args(args)
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();

        assert_eq!((ended.status.code(), ended.stderr), (Some(code), Vec::new()));
    }
}
