//! What `record --from-commit` governs, and the check that it proposes.

use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox, tool};

/// Commits each file's first text, and then its second as a fix. An empty text is no file.
fn fixed(files: &[(&str, &str, &str)]) -> Sandbox {
    let repo = Sandbox::with_ledger();
    for (path, before, _) in files.iter().filter(|file| !file.1.is_empty()) {
        repo.write(path, before);
    }
    repo.commit_all("Start");
    for (path, _, after) in files {
        repo.write(path, after);
    }
    repo.commit_all("Fix the total");
    repo
}

fn record(repo: &Sandbox, flags: &[&str]) -> Value {
    repo.json([&["record", "--from-commit", "HEAD"], flags].concat())
}

const CART: (&str, &str, &str) = (
    "cart.py",
    "class Cart:\n  def total(self):\n    return 3\n  def size(self):\n    'Old.'\n    return 1\n",
    "import os\nclass Cart:\n  def total(self):\n    return 2\n  def size(self):\n    'New.'\n    # Why\n    return 1\n",
);
const TESTS: (&str, &str, &str) = (
    "test_cart.py",
    "import cart\ndef test_old():\n  pass\n",
    "import cart\ndef test_old():\n  assert 1\ndef two(): return 2\ndef test_new():\n  assert cart.Cart().total() == two()\n",
);

#[test]
fn it_governs_the_changed_symbols_and_the_added_tests_and_nothing_beside_them() {
    let beside =
        ["CHANGES.rst", "docs/conf.py", "uv.lock", "pyproject.toml"].map(|path| (path, "a", "b"));
    let repo = fixed(&[&[CART, TESTS, ("schema.sql", "a", "b")], &beside[..]].concat());

    assert_eq!(
        record(&repo, &[])["files"],
        json!(["cart.py#Cart.total", "schema.sql", "test_cart.py#test_new"])
    );
    let whole = record(&repo, &["--whole-files", "--id", "whole"]);
    assert_eq!(whole["files"].as_array().unwrap().len(), 7);
}

#[test]
fn a_file_is_governed_whole_where_no_symbol_holds_the_change() {
    let repo = fixed(&[
        ("loose.js", "function a() { 1 }\nstart(1);\n", "function a() { 2 }\nstart(2);\n"),
        ("removed.py", "def a(): 1\ndef b(): 1\n", "def a(): 1\n"),
        ("remark.py", "def a(): 1\n", "# Why\ndef a(): 1\n"),
    ]);
    assert_eq!(record(&repo, &[])["files"], json!(["loose.js", "removed.py"]));
}

#[test]
fn a_fix_to_docs_alone_governs_nothing_and_says_so() {
    let repo = fixed(&[("guide.md", "a", "b")]);
    repo.lessons(["record", "--from-commit", "HEAD"]).succeeds().says("governs nothing");
}

#[test]
fn without_a_terminal_the_check_is_only_proposed() {
    let repo = fixed(&[CART, TESTS]);
    let bug = repo.git(["rev-parse", "--short=12", "HEAD~"]);

    repo.lessons(["record", "--from-commit", "HEAD", "--id", "sum"]).succeeds().says(&format!(
        "`git lessons verify sum --run 'PYTHONPATH=. pytest test_cart.py::test_new' --fails-at {bug}`"
    ));

    assert_eq!(repo.json(["show", "sum"])["lesson"]["check"], Value::Null);
    assert!(!repo.dir.join(".git/lessons/trusted").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn on_a_terminal_the_answer_decides_whether_it_is_proven() {
    let (Some(_), Some(_)) = (tool("script"), tool("pytest")) else { return };
    let repo = fixed(&[CART, TESTS]);
    for (answer, state) in [("n", "unverified"), ("y", "proven")] {
        let line = format!("git-lessons record --from-commit HEAD --id said-{answer}");
        let mut terminal = repo.command("script");
        terminal.args(["-qec", &line, "/dev/null"]);
        Run::of(&mut terminal, format!("{answer}\n").as_bytes()).succeeds().says("test_new");
        assert_eq!(repo.state_of(&format!("said-{answer}")), state);
    }
}

#[test]
fn the_command_follows_the_projects_own_files() {
    let proposed =
        |files: &[(&str, &str, &str)]| record(&fixed(files), &[])["proposed_check"].clone();
    let same = |path, text| (path, text, text);

    let manifest = "[package]\nname = 'a'\nautotests = false\n[workspace]\n\
                    [[test]]\nname = 'all'\npath = 'tests/all.rs'\n";
    assert_eq!(
        proposed(&[
            same("Cargo.toml", manifest),
            same("tests/all.rs", "mod old;\n"),
            ("tests/old.rs", "", "cli_test!(r12, |dir| {});\n"),
        ]),
        "cargo test -p a --test all -- --exact old::r12"
    );
    assert_eq!(
        proposed(&[
            same("api/go.mod", "module a\n"),
            ("api/a_test.go", "", "//go:build slow\npackage a\nfunc TestA() {}\nfunc TestB() {}\n"),
        ]),
        r#"(cd api && go test -v -tags slow . -run "^(TestA|TestB)$")"#
    );
    let wrapped =
        r#"{"scripts": {"test": "cross-env TZ=UTC node wrap.js mocha test/*.js --exit"}}"#;
    assert_eq!(
        proposed(&[same("package.json", wrapped), ("test/a.js", "", "it('adds', f);\n")]),
        r#"TZ=UTC npx --no-install mocha --exit test/a.js -g "(adds)$""#
    );
    let two_suites = r#"{"scripts": {"test": "nyc mocha --exit test/*.test.js",
        "slow": "mocha --exit test/*.slow.js --ignore test/old/*"}}"#;
    for (path, check) in [
        ("test/a.test.js", r#"npx --no-install mocha --exit test/a.test.js -g "(adds)$""#),
        ("test/a.slow.js", r#"npm run slow -- test/a.slow.js -g "(adds)$""#),
    ] {
        let files = [same("package.json", two_suites), (path, "", "it('adds', f);\n")];
        assert_eq!(proposed(&files), check);
    }
    let scripts = r#"{"scripts": {"test": "lint && mocha", "unit": "mocha test/unit/*.js"}}"#;
    let test = "it.each([1])('adds %d', f);\n";
    assert_eq!(
        proposed(&[same("package.json", scripts), ("test/unit/a.js", "", test)]),
        r#"npm run unit -- test/unit/a.js -g "(adds [^]*)$""#
    );
    assert_eq!(
        proposed(&[same("package.json", scripts), ("test/web/a.js", "", test)]),
        Value::Null
    );
}

#[test]
fn a_type_that_is_named_without_its_methods_is_said_to_be() {
    let repo = Sandbox::with_ledger();
    repo.commit("cart.go", "package a\ntype Cart int\nfunc (c Cart) Total() {}\n");

    repo.lessons([
        "record",
        "--type",
        "rule",
        "--id",
        "sum",
        "--title",
        "Sums",
        "--files",
        "cart.go#Cart",
    ])
    .succeeds()
    .says("`cart.go#Cart.*` would govern them too");
    repo.lessons(["update", "sum", "--files", "cart.go#Cart.*"]).succeeds().omits("methods");
}
