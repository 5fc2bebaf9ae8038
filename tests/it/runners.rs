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
            // As an editable install does, it leads to the work tree.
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

    fn is_proven_by_one_command(&self) {
        let Some(repo) = self.fixed() else { return };

        let recorded = repo.lessons(["record", "--from-commit", "HEAD", "--id", "sum", "--yes"]);

        recorded.succeeds().says("as it should");
        let lesson = &repo.json(["show", "sum"])["lesson"];
        assert_eq!(
            (&lesson["files"], &lesson["check"]["run"]),
            (&json!(self.files), &json!(self.check))
        );
        assert_eq!(lesson["state"], "proven");
    }
}

#[test]
fn pytest() {
    PYTEST.is_proven_by_one_command();
}

#[test]
#[ignore]
fn cargo_in_a_workspace_with_tests_among_the_code() {
    CARGO.is_proven_by_one_command();
}

#[test]
fn go() {
    GO.is_proven_by_one_command();
}

#[test]
fn jest() {
    JEST.is_proven_by_one_command();
}

#[test]
fn vitest() {
    VITEST.is_proven_by_one_command();
}

#[test]
fn mocha() {
    MOCHA.is_proven_by_one_command();
}
