//! Importing and exporting ast-grep's rules, held against ast-grep itself.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::forbid::{TIMEOUT, record};
use crate::sandbox::{Sandbox, tool};

const RULES: &str = r#"id: no-print
language: Python
severity: error
message: Log, do not print
note: Output is parsed by other programs.
rule: {pattern: print($$$ARGS)}
fix: log.info($$$ARGS)
files: ["src/*.py", "t[a-e]sts/test_*.py"]
ignores: ["**/cli/**"]
---
id: no-loose-secret
language: TypeScript
message: A secret is read from the environment
rule: {pattern: "const $NAME = $VALUE"}
constraints:
  NAME: {regex: (?i)secret}
  VALUE: {matches: is-text}
---
id: await-in-loop
language: js
severity: warning
utils:
  is-loop: {any: [{kind: for_in_statement}, {kind: while_statement}]}
rule: {pattern: await $_, inside: {matches: is-loop, stopBy: end}}
---
id: no-println
language: go
rule: {pattern: {context: "func t() { fmt.Println($A) }", selector: call_expression}}
---
id: same-sides
language: rust
rule: {any: [{pattern: $A == $A}, {pattern: $A.clone().clone()}]}
---
id: any-call
language: ruby
rule: {pattern: {context: "other(1)", strictness: signature}}
"#;

fn project() -> Sandbox {
    let repo = Sandbox::with_ledger();
    let config = "ruleDirs: [rules]\nutilDirs: [utils]\ntestConfigs: [{testDir: cases}]\n";
    repo.write("sgconfig.yml", config)
        .write("rules/all.yml", RULES)
        .write("utils/text.yml", "id: is-text\nlanguage: ts\nrule: {kind: string}\n")
        .write("cases/print.yml", "id: no-print\nvalid: [log.info(a)]\ninvalid: ['print(a, b)']\n");
    let python = "print(1)\nprint(2)  # ast-grep-ignore: no-print\n# ast-grep-ignore\nprint(3)\n\
                  é = print(print)  # ast-grep-ignore: other\n";
    for path in
        ["a.py", "src/a.py", "src/b/c.py", "src/cli/a.py", "tests/test_a/b.py", "tests/a.py"]
    {
        repo.write(path, python);
    }
    repo.write("a.ts", "const apiSecret = 'a';\nconst secret = env.A;\nconst name = 'b';\n")
        .write("a.tsx", "const secret = 'a';\n")
        .write("a.mjs", "for (const a of b) { if (a) await f(await a) }\nawait g();\n")
        .write("a.go", "package a\nfunc f() { fmt.Println(1); fmt.Println(1, 2) }\n")
        .write("a.rs", "fn f() { a == a; a == b; c.clone().clone().clone(); let = ; }\n")
        .write("a.rb", "one(2)\n");
    repo
}

/// Each of our findings as `lesson path:line:column`, with whether it blocks.
fn ours(repo: &Sandbox) -> BTreeSet<(String, bool)> {
    let place = |it: &Value| {
        let place = format!("{} {}:{}:{}", it["lesson"], it["path"], it["line"], it["column"]);
        (place, it["blocking"] == true)
    };
    repo.json(["scan"])["findings"].as_array().unwrap().iter().map(place).collect()
}

fn theirs(repo: &Sandbox, options: &[&str]) -> BTreeSet<(String, bool)> {
    let run = repo
        .run("sh", [&["-c", "ast-grep scan --json \"$@\" 2>/dev/null", "sh"], options].concat());
    let place = |it: &Value| {
        let from_one = |key: &str| it["range"]["start"][key].as_u64().unwrap() + 1;
        let (line, column) = (from_one("line"), from_one("column"));
        (format!("{} {}:{line}:{column}", it["ruleId"], it["file"]), it["severity"] == "error")
    };
    let all = run.json();
    all.as_array()
        .unwrap()
        .iter()
        .filter(|it| it["ruleId"] != "unused-suppression")
        .map(place)
        .collect()
}

#[test]
fn a_rule_becomes_a_lesson_with_its_words_files_and_test_cases() {
    let repo = project();
    repo.lessons(["import", "rules"]).succeeds().says("Added 6 lessons");

    let lessons = repo.exported();
    let lesson = &lessons["no-print"];
    assert_eq!(lesson["title"], "Log, do not print");
    let body = "Output is parsed by other programs.\n\nWrite instead:\n\n    log.info($$$ARGS)";
    assert_eq!(lesson["body"], body);
    let item = &lesson["forbid"][0];
    assert_eq!([&item["bad"], &item["good"]], [&json!(["print(a, b)"]), &json!(["log.info(a)"])]);
    assert_eq!(lessons["await-in-loop"]["severity"], "warn");
    for again in
        [&["import"][..], &["import", "sgconfig.yml"], &["import", "rules", "utils", "cases"]]
    {
        repo.lessons(again).succeeds().says("Added 0 lessons, 6 unchanged");
    }
}

#[test]
fn scan_agrees_with_ast_grep_after_an_import_and_after_an_export() {
    let Some(_) = tool("ast-grep") else { return };
    let repo = project();
    repo.lessons(["import", "sgconfig.yml"]).succeeds();
    let expected = theirs(&repo, &[]);
    assert_eq!(expected.len(), 13, "{expected:#?}");
    assert_eq!(ours(&repo), expected);

    record(&repo, &format!("{TIMEOUT}\nallow: [src/b]"));
    for path in ["src/get.py", "src/b/get.py", "src/scripts/get.py"] {
        repo.write(path, "requests.get(a)\n");
    }
    repo.lessons(["export", "--format", "ast-grep", "all.yml"]).succeeds();
    assert_eq!(ours(&repo).len(), 14);
    assert_eq!(theirs(&repo, &["--rule", "all.yml"]), ours(&repo));

    repo.lessons(["export", "--format", "ast-grep", "out"]).succeeds();
    repo.inside("out")
        .run("ast-grep", ["test", "--skip-snapshot-tests"])
        .succeeds()
        .says("2 passed");
}

#[test]
fn a_lesson_with_several_patterns_comes_back_as_one_and_a_regex_is_named() {
    let (repo, other) = (Sandbox::with_ledger(), Sandbox::with_ledger());
    let items = "[{language: js, pattern: eval($A), bad: eval(1)}, {language: go, pattern: a.B($C)}, {regex: abc}]";
    record(&repo, &format!("forbid: {items}"));
    repo.lessons(["export", "--format", "ast-grep"]).succeeds().says("pattern: eval($A)");
    repo.lessons(["export", "--format", "ast-grep", "out"]).succeeds().says("the regexes of rule");

    other.lessons(["import", &format!("{}/out", repo.path())]).succeeds().says("Added 1 lesson");
    other.write("a.js", "eval(a)").write("a.go", "package a; func f() { a.B(1) }");
    assert_eq!(ours(&other).len(), 2);
}

#[test]
fn a_rule_that_cannot_be_used_is_named_with_the_cause() {
    let repo = Sandbox::with_ledger();
    repo.write("rules/broken.yml", "id: broken\nlanguage: go\nrule: {kind: no_such}\n")
        .write("rules/kotlin.yaml", "id: bang\nlanguage: Kotlin\nrule: {pattern: $A!!}\n")
        .write("rules/off.yml", "language: go\nseverity: off\nrule: {kind: comment}\n")
        .write("rules/other.yml", "on: push\n")
        .write("rules/sound.yml", "\u{feff}language: go\r\nrule:\r\n  kind: goto_statement\r\n");

    repo.lessons(["import", "rules/broken.yml"])
        .exits(2)
        .says("rules/broken.yml: broken")
        .says("no_such");
    repo.lessons(["import", "rules/other.yml"]).exits(2).says("cannot tell what");
    repo.lessons(["import", "rules"])
        .succeeds()
        .says("Added 1 lesson")
        .says("broken: left out")
        .says("bang: left out: there is no grammar for Kotlin")
        .says("off: left out: its severity is off");
}
