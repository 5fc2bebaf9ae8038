//! From a fix to a proven lesson, with each real test runner.

use serde_json::json;

use crate::sandbox::{Sandbox, tool};

/// A tiny project whose `total` is three times too much, until a fix brings a test.
struct Project {
    tool: &'static str,
    setup: &'static [(&'static str, &'static str)],
    /// The buggy code; the fix makes its `* 3` a `* 2`.
    code: (&'static str, &'static str),
    /// Appended to its file by the fix.
    test: (&'static str, &'static str),
    files: [&'static str; 2],
    check: &'static str,
    /// Edits to the test, each as the text and what replaces it.
    skipped: [&'static str; 2],
    gutted: [&'static str; 2],
}

const PYTEST: Project = Project {
    tool: "pytest",
    setup: &[
        ("pyproject.toml", "[project]\nname = 'shop'\n"),
        (
            "tests/test_cart.py",
            "import pytest\nfrom cart import total\ndef test_other(): assert 0\n",
        ),
    ],
    code: ("src/cart.py", "def total(n):\n    return n * 3\n"),
    test: (
        "tests/test_cart.py",
        "class TestCart:\n    def test_total(self):\n        assert total(2) == 4\n",
    ),
    files: ["src/cart.py#total", "tests/test_cart.py#TestCart.test_total"],
    check: "pytest tests/test_cart.py::TestCart::test_total",
    skipped: ["    def test_total", "    @pytest.mark.skip\n    def test_total"],
    gutted: ["== 4", ">= 4"],
};

const CARGO: Project = Project {
    tool: "cargo",
    setup: &[
        ("Cargo.toml", "[workspace]\nmembers = ['shop']\nresolver = '3'\n"),
        ("shop/Cargo.toml", "[package]\nname = 'shop'\nedition = '2024'\n"),
        ("shop/src/lib.rs", "pub mod cart;\n#[test]\nfn other() { panic!() }\n"),
    ],
    code: ("shop/src/cart.rs", "pub fn total(n: u8) -> u8 {\n    n * 3\n}\n"),
    test: (
        "shop/src/cart.rs",
        "#[cfg(test)]\nmod tests {\n    #[test]\n    fn doubles() {\n        assert_eq!(super::total(2), 4);\n    }\n}\n",
    ),
    files: ["shop/src/cart.rs#total", "shop/src/cart.rs#tests::doubles"],
    check: "cargo test --manifest-path shop/Cargo.toml --lib -- --exact cart::tests::doubles",
    skipped: ["#[test]", "#[test]\n#[ignore]"],
    gutted: ["total(2), 4", "total(0), 0"],
};

const GO: Project = Project {
    tool: "go",
    setup: &[
        ("go.mod", "module shop\ngo 1.21\n"),
        (
            "cart/cart_test.go",
            "package cart\nimport \"testing\"\nfunc TestTotals(t *testing.T) { t.Fail() }\n",
        ),
    ],
    code: ("cart/cart.go", "package cart\nfunc Total(n int) int {\n\treturn n * 3\n}\n"),
    test: (
        "cart/cart_test.go",
        "func TestTotal(t *testing.T) {\n\tif Total(2) != 4 { t.Fail() }\n}\n",
    ),
    files: ["cart/cart.go#Total", "cart/cart_test.go#TestTotal"],
    check: r#"go test -v ./cart -run "^(TestTotal)$""#,
    skipped: ["\tif", "\tt.Skip()\n\tif"],
    gutted: ["!= 4", "< 4"],
};

const OTHER_TEST: (&str, &str) = (
    "test/cart.test.js",
    "const cart = require('../cart.js');\nit('other', () => { throw 1; });\n",
);

const JEST: Project = Project {
    tool: "jest",
    setup: &[
        ("package.json", r#"{"scripts": {"test": "jest -i"}, "jest": {"transform": {}}}"#),
        OTHER_TEST,
    ],
    code: ("cart.js", "exports.total = (n) => {\n  return n * 3;\n};\n"),
    test: (
        "test/cart.test.js",
        "describe('Cart', () => {\n  it(\"isn't `3`, (or) $(more)\", () => {\n    if (cart.total(2) != 4) throw Error();\n  });\n});\n",
    ),
    files: ["cart.js#exports.total", "test/cart.test.js#Cart > isn't `3` (or) $(more)"],
    check: r"npm run test -- --runTestsByPath test/cart.test.js -t '(Cart isn'\''t `3`, \(or\) \$\(more\))$'",
    skipped: ["describe(", "describe.skip("],
    gutted: ["!= 4", "< 4"],
};

const VITEST: Project = Project {
    tool: "vitest",
    setup: &[("package.json", r#"{"scripts": {"unit": "vitest --globals"}}"#), OTHER_TEST],
    check: r"npm run unit -- --run test/cart.test.js -t '(Cart (> )?isn'\''t `3`, \(or\) \$\(more\))$'",
    ..JEST
};

const MOCHA: Project = Project {
    tool: "mocha",
    setup: &[("package.json", r#"{"devDependencies": {"mocha": "*"}}"#), OTHER_TEST],
    check: r"npx --no-install mocha test/cart.test.js -g '(Cart isn'\''t `3`, \(or\) \$\(more\))$'",
    ..JEST
};

impl Project {
    /// With the fix committed; `None` if the runner is not installed.
    fn fixed(&self) -> Option<Sandbox> {
        let program = tool(self.tool)?;
        let mut repo = Sandbox::with_ledger();
        let go_cache = format!("{}/go", env!("CARGO_TARGET_TMPDIR"));
        let rustup = option_env!("RUSTUP_HOME").unwrap_or_default();
        for (name, value) in [
            ("GOCACHE", go_cache.as_str()),
            ("GOTOOLCHAIN", "local"),
            ("RUSTUP_HOME", rustup),
            ("npm_config_offline", "true"),
            ("npm_config_update_notifier", "false"),
            ("PYTHONPATH", "src"),
        ] {
            repo = repo.with_env(name, value);
        }
        repo.write(".gitignore", "node_modules\ntarget\nCargo.lock\n__pycache__\n.pytest_cache\n");
        repo.write_script(
            format!("node_modules/.bin/{}", self.tool),
            &format!("exec '{}' \"$@\"", program.display()),
        );
        for (path, text) in self.setup {
            repo.write(path, text);
        }
        repo.commit(self.code.0, self.code.1);
        repo.write(self.code.0, self.code.1.replace("* 3", "* 2"));
        repo.write(self.test.0, repo.read(self.test.0) + self.test.1);
        repo.commit_all("Fix the total");
        Some(repo)
    }

    fn is_proven_by_one_command_and_keeps_its_teeth(&self) {
        let Some(repo) = self.fixed() else { return };

        let recorded = repo.lessons(["record", "--from-commit", "HEAD", "--id", "sum", "--yes"]);

        recorded.succeeds().says("as it should");
        let lesson = &repo.json(["show", "sum"])["lesson"];
        assert_eq!(
            (&lesson["files"], &lesson["check"]["run"]),
            (&json!(self.files), &json!(self.check))
        );
        assert_eq!(lesson["state"], "proven");

        let sound = repo.read(self.test.0);
        let edited = |[old, new]: [&str; 2]| repo.write(self.test.0, sound.replace(old, new));
        edited(self.skipped).lessons(["verify", "sum"]).exits(2).says("ran no test");
        edited(self.gutted).lessons(["verify", "sum"]).exits(1).says("does not catch the bug");
        let selects_none =
            self.check.replace("otal", "x").replace("ouble", "x").replace("Cart ", "x");
        assert_ne!(
            edited(["", ""]).lessons(["verify", "sum", "--run", &selects_none]).code,
            Some(0)
        );
    }
}

#[test]
fn pytest() {
    PYTEST.is_proven_by_one_command_and_keeps_its_teeth();
}

#[test]
fn cargo_in_a_workspace_with_tests_among_the_code() {
    CARGO.is_proven_by_one_command_and_keeps_its_teeth();
}

#[test]
fn go() {
    GO.is_proven_by_one_command_and_keeps_its_teeth();
}

#[test]
fn jest() {
    JEST.is_proven_by_one_command_and_keeps_its_teeth();
}

#[test]
fn vitest() {
    VITEST.is_proven_by_one_command_and_keeps_its_teeth();
}

#[test]
fn mocha() {
    MOCHA.is_proven_by_one_command_and_keeps_its_teeth();
}

/// A fix whose test calls a function that the fix added cannot be seen to fail.
#[test]
fn tests_that_do_not_build_with_the_bug_earn_no_mark() {
    for (project, name) in
        [(PYTEST, "total"), (CARGO, "total"), (GO, "Total"), (JEST, ""), (VITEST, ""), (MOCHA, "")]
    {
        let Some(repo) = project.fixed() else { continue };
        let (path, fixed) = (project.code.0, repo.read(project.code.0));
        let broken = if name.is_empty() { "(".into() } else { project.code.1.replace(name, "old") };
        repo.commit(path, broken).commit(path, fixed);

        let recorded =
            repo.lessons(["record", "--from-commit", "HEAD", "--yes", "--run", project.check]);

        recorded.succeeds().says("the tests do not build").omits("as it should");
    }
}

#[test]
fn go_is_seen_to_skip_without_being_asked_to_be_verbose() {
    let Some(repo) = GO.fixed() else { return };
    repo.write(GO.test.0, repo.read(GO.test.0).replace(GO.skipped[0], GO.skipped[1]));

    let check = GO.check.replace(" -v", "");
    repo.lessons(["record", "--from-commit", "HEAD", "--yes", "--run", &check])
        .exits(2)
        .says("ran no test");
}

#[test]
fn builds_of_the_bug_stay_out_of_a_shared_target_folder() {
    let Some(repo) = CARGO.fixed() else { return };
    let repo = repo.with_env("CARGO_TARGET_DIR", repo.beside("builds").path());
    repo.run("sh", ["-c", CARGO.check]).succeeds();

    repo.lessons(["record", "--from-commit", "HEAD", "--id", "sum", "--yes"]).succeeds();

    repo.run("sh", ["-c", CARGO.check]).succeeds().omits("Compiling");
    repo.lessons(["verify", "sum", "--fails-at", "HEAD~"]).succeeds();
}

#[test]
fn an_editable_install_leads_to_the_copy() {
    let Some(repo) = tool("python3").and_then(|_| PYTEST.fixed()) else { return };
    let repo = repo.with_env("PYTHONPATH", "");
    repo.write(".git/info/exclude", ".venv\n");
    repo.run("python3", ["-m", "venv", "--without-pip", ".venv"]).succeeds();
    let site = repo.run(
        &format!("{}/.venv/bin/python", repo.path()),
        ["-c", "import site; print(site.getsitepackages()[0])"],
    );
    let check = ".venv/bin/python -B -c 'import cart; assert cart.total(2) == 4'";
    let finder = format!(
        "import sys, types, importlib.machinery as m; sys.meta_path.append(types.SimpleNamespace(\
         find_spec=lambda name, *_, f=m.PathFinder.find_spec: f(name, ['{}/src'])))",
        repo.path()
    );

    // Build tools write one or the other.
    for (id, line) in [("path", format!("{}/src", repo.path())), ("finder", finder)] {
        repo.write(format!("{}/shop.pth", site.stdout.trim()), line);
        repo.lessons(["record", "--from-commit", "HEAD", "--id", id, "--yes", "--run", check])
            .succeeds();
    }
}
