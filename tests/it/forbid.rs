//! The `forbid` guard: patterns on syntax, and regular expressions on any text.

use serde_json::json;

use crate::sandbox::Sandbox;
use crate::scan::places;

pub const TIMEOUT: &str = r#"fix: pass a timeout
forbid:
  - language: python
    rule:
      pattern: requests.get($$$ARGS)
      not: {has: {kind: keyword_argument, regex: ^timeout, stopBy: end}}
    in: [src, "!src/scripts"]
    bad: ["requests.get(url)"]
    good: ["requests.get(url, timeout=5)"]"#;

pub fn lesson_text(keys: &str) -> String {
    format!("---\ntype: rule\ntitle: A rule\n{keys}\n---\n")
}

/// Records the lesson `rule` with these keys.
pub fn record<'a>(repo: &'a Sandbox, keys: &str) -> &'a Sandbox {
    repo.lessons_with_input(["record", "--id", "rule"], lesson_text(keys)).succeeds();
    repo
}

fn scan(repo: &Sandbox) -> Vec<String> {
    places(&repo.json(["scan"]))
}

fn gate(repo: &Sandbox) -> Vec<String> {
    places(&repo.json(["gate", "--base", "main"]))
}

#[test]
fn a_match_is_found_in_code_but_not_in_comments_strings_or_exempt_places() {
    let repo = Sandbox::with_ledger();
    record(&repo, TIMEOUT);
    let code = "# requests.get(a)\ns = 'requests.get(a)'\nrequests.get(a, timeout=1)\n\
                requests.get(b)  # lessons:allow rule\nif x:\n    r = requests . get(\n        c)\n";
    for path in ["src/a.py", "src/scripts/a.py", "tests/a.py", "src/a.md"] {
        repo.write(path, code);
    }

    let expected = json!([{
        "kind": "forbidden", "lesson": "rule", "path": "src/a.py", "line": 6, "column": 9,
        "message": "this is forbidden: pass a timeout", "blocking": true, "title": "A rule",
        "excerpt": "r = requests . get(\n    c)",
    }]);
    assert_eq!(repo.json(["scan"])["findings"], expected);
    repo.lessons(["scan"]).exits(1).says("src/a.py:6:9: error:").says("  - r = requests . get(");
    repo.lessons(["scan", "--format", "github"]).says("file=src/a.py,line=6").says("%0A- r = ");
}

#[test]
fn a_call_is_matched_in_every_language() {
    let repo = Sandbox::with_ledger();
    let files = [
        ("c", "a.h", "void f() { old(1); }"),
        ("cpp", "b.cc", "void f() { old(1); }"),
        ("c#", "c.cs", "class A { void F() { old(1); } }"),
        ("go", "d.go", "package a; func f() { old(1) }"),
        ("java", "e.java", "class A { void f() { old(1); } }"),
        ("JavaScript", "f.jsx", "old(<a/>)"),
        ("python", "g.py", "old(1)"),
        ("ruby", "h.rb", "old(1)"),
        ("rust", "i.rs", "fn f() { old(1); }"),
        ("ts", "j.ts", "const a: A = old(1)"),
        ("tsx", "k.tsx", "const a: A = old(<a/>)"),
    ];
    let mut keys =
        "forbid:\n- {language: go, pattern: 'fmt.Println($A)', bad: fmt.Println(a)}".to_owned();
    for (language, path, code) in files {
        keys += &format!("\n- {{language: '{language}', pattern: 'old($A)'}}");
        repo.write(path, format!("\n{code}\n{}\n", code.replace("old", "older")));
    }

    let mut found = scan(record(&repo, &keys));
    found.dedup();
    assert_eq!(found, files.map(|(_, path, _)| format!("{path}:2")));
}

#[test]
fn only_what_a_change_adds_blocks_it_and_taking_an_argument_away_can_add() {
    let repo = Sandbox::with_ledger();
    repo.commit("src/a.py", "requests.get('old', b)\nrequests.get(\n  url,\n  timeout=5,\n)\n");
    record(&repo, TIMEOUT).switch("feature");

    repo.write("src/a.py", "requests.get(\n  url,\n  timeout=5,\n)\n").commit(
        "src/b.py",
        "def f():\n    return requests.get(\n        \"old\",\n        b,\n    )\n",
    );
    assert_eq!(gate(&repo), [""; 0]);

    repo.commit("src/a.py", "requests.get(\n  url,\n)\n");
    assert_eq!(gate(&repo), ["src/a.py:1"]);
}

#[test]
fn an_edit_inside_an_old_match_does_not_add_it_but_swapping_one_for_another_does() {
    let repo = Sandbox::with_ledger();
    repo.commit("a.rs", "fn f() {\n    unsafe {\n        one();\n    }\n    a.unwrap();\n}\n");
    record(
        &repo,
        "forbid: {language: rust, rule: {any: [{kind: unsafe_block}, {pattern: $A.unwrap()}]}}",
    );

    repo.switch("feature")
        .commit("a.rs", "fn f() {\n    unsafe {\n        two();\n    }\n    b.unwrap();\n}\n");
    assert_eq!(gate(&repo), ["a.rs:5"]);
}

#[test]
fn a_regex_is_found_in_any_text_and_a_warning_blocks_nothing() {
    let repo = Sandbox::with_ledger();
    let flags =
        ["--forbid-regex", r"(?i)^\s*drop\s+table \w+$", "--in", "!docs", "--bad", "drop table a"];
    repo.lessons(
        [&["record", "--type", "rule", "--title", "Keep", "--id", "keep"], &flags[..]].concat(),
    )
    .succeeds();
    repo.switch("feature").write("docs/a.md", "DROP TABLE a\n");
    repo.commit("1.sql", "\u{feff}-- up\r\n\r\n  DROP\r\nTABLE a\r\n");
    assert_eq!(gate(&repo), ["1.sql:3"]);
    repo.lessons(["gate", "--base", "main"]).exits(1);

    repo.lessons(["update", "keep", "--severity", "warn"]).succeeds();
    repo.lessons(["gate", "--base", "main"]).succeeds().says("keep");
    repo.lessons(["scan"]).succeeds().says("1.sql:3:3: warning:");
}

#[test]
fn a_credential_on_a_forbidden_line_is_not_repeated() {
    let repo = Sandbox::with_ledger();
    let token = ["ghp", "_", &"a1B2c3D4e5F6".repeat(3)].concat();
    record(&repo, "forbid: [{regex: ^GH=}]").write("a.env", format!("GH={token}\n"));

    repo.lessons(["scan"]).exits(1).says("- GH=").omits(&token);
}

#[test]
fn a_guard_that_does_not_prove_itself_is_refused_when_written_and_is_an_error_when_it_arrives() {
    let repo = Sandbox::with_ledger();
    repo.switch("feature").commit("unrelated.txt", "x");
    for (item, cause) in [
        ("{language: python, pattern: 'a(b', }", "valid python"),
        (
            "{language: python, pattern: 'a($A)', bad: b(1)}",
            "does not match its `bad` example `b(1)`",
        ),
        ("{language: python, pattern: 'a($A)', good: a(1)}", "matches its `good` example `a(1)`"),
        ("{language: python, rule: {kind: no_such}}", "no_such"),
        ("{language: python, rule: {patern: a}}", "unknown field `patern`"),
        ("{language: cobol, pattern: a}", "no grammar for `cobol`"),
        ("{language: python, patern: a}", "needs a `pattern`"),
        ("{pattern: a}", "needs a `language`"),
        ("{regex: '(a'}", "unclosed group"),
        ("{regex: 'a*'}", "even an empty file"),
        ("{regex: a, in: ../b}", "`..`"),
    ] {
        let text = lesson_text(&format!("forbid:\n- regex: fine\n- {item}"));
        let written = repo.lessons_with_input(["record", "--id", "new"], &text);
        written.exits(2).says("`forbid`, item 2").says(cause);

        repo.commit_to_ledger("lessons/broken.md", &text);
        repo.lessons(["lint"]).exits(1).says("lessons/broken.md:4").says(cause);
        repo.lessons(["gate", "--base", "main"]).exits(2).says("a guard of broken is broken");
    }
    repo.lessons(["retire", "broken", "--obsolete"]).succeeds();
    repo.lessons(["gate", "--base", "main"]).succeeds();
}

#[test]
fn a_key_that_a_lesson_used_for_something_else_is_kept_and_mentioned() {
    let repo = Sandbox::with_ledger();
    record(&repo, "severity: high\nbug: JIRA-12\nnames: [get_user]").write("a.py", "get_user");
    repo.lessons(["update", "rule", "--fix", "do it"]).succeeds();

    let lesson = &repo.json(["show", "rule"])["lesson"];
    assert_eq!([&lesson["severity"], &lesson["bug"]], ["high", "JIRA-12"]);
    repo.lessons(["lint"]).succeeds().says("this `severity` has no effect").says("this `bug`");
    repo.lessons(["scan"]).exits(1);
}

#[test]
fn a_file_is_matched_as_far_as_it_parses_and_one_that_cannot_be_is_named() {
    let repo = Sandbox::with_ledger();
    record(&repo, "forbid: [{language: js, pattern: 'eval($A)'}]");
    let nested = format!("eval({}1{})", "[\n".repeat(5000), "]\n".repeat(5000));
    repo.write("broken.js", b"let a = = 1;\n// caf\xe9\neval(a);\nfunction ( {{")
        .write("deep.js", nested)
        .write("huge.js", "eval(a);\n".repeat(300_000))
        .write("huge-but-clean.js", "fine(a);\n".repeat(300_000))
        .write("long.js", format!("{}eval(a)", "// a line\n".repeat(60_000)))
        .write("min.js", "eval(a);".repeat(5000));

    let report = repo.json(["scan"]);
    assert_eq!(places(&report), ["broken.js:3", "deep.js", "huge.js", "long.js:60001", "min.js"]);
    let unchecked = &report["findings"][4];
    assert_eq!(unchecked["message"], "this file is unchecked for rule: it is minified");
    assert_eq!((&unchecked["kind"], &unchecked["blocking"]), (&json!("unchecked"), &json!(false)));
}

#[test]
fn flags_change_one_part_of_a_pattern_and_keep_the_rest() {
    let repo = Sandbox::with_ledger();
    record(&repo, "fix: f");
    let update = |flags: &[&str]| repo.lessons([&["update", "rule"], flags].concat());
    let forbid = || repo.json(["show", "rule"])["lesson"]["forbid"].clone();

    update(&["--forbid", "eval($A)", "--language", "js", "--bad", "eval(a)"]).succeeds();
    update(&["--forbid", "exec($A)"]).exits(2).says("does not match its `bad` example");
    update(&["--forbid", "eval($$$)", "--language", "js,ts"]).succeeds();
    let item = |language| json!({"language": language, "pattern": "eval($$$)", "bad": ["eval(a)"]});
    assert_eq!(forbid(), json!([item("js"), item("ts")]));

    update(&["--forbid", ""]).succeeds();
    assert!(forbid().is_null());
}
