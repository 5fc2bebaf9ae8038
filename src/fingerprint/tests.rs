use proptest::prelude::*;

use super::*;

/// An output, with `{dir}` for the checkout and `{n}` for a number; then its tool, class and file.
const CASES: &[(&str, ErrorPrinter, &str, &str)] = &[
    (
        "   Compiling a v0.1.0 ({dir})\nerror[E0425]: cannot find value `totl` in this scope\n --> src/lib.rs:{n}:5\nerror: could not compile `a`",
        ErrorPrinter::Rust,
        "E0425",
        "lib.rs",
    ),
    (
        "error[E0425]: cannot find value `other` in this scope\n --> src/lib.rs:{n}:5",
        ErrorPrinter::Rust,
        "E0425",
        "lib.rs",
    ),
    (
        "error[E0308]: mismatched types\n --> src/a/mod.rs:{n}:5\n  |\n{n} | x\n  | ^ expected `u32`, found `i64`",
        ErrorPrinter::Rust,
        "E0308",
        "a/mod.rs",
    ),
    (
        "error[E0308]: mismatched types\n --> src/a/mod.rs:{n}:5\n  |\n{n} | x\n  | ^ expected `u32`, found `i32`",
        ErrorPrinter::Rust,
        "E0308",
        "a/mod.rs",
    ),
    (
        "thread 'adds' ({n}) panicked at src/lib.rs:{n}:9:\nassertion `left == right` failed\n  left: {n}",
        ErrorPrinter::Rust,
        "assertion failed",
        "lib.rs",
    ),
    (
        "Traceback (most recent call last):\n  File \"{dir}/app.py\", line {n}, in <module>\n    import yaml\nModuleNotFoundError: No module named 'yaml'",
        ErrorPrinter::Python,
        "ModuleNotFoundError",
        "app.py",
    ),
    (
        ">       assert add(1, 2) == 4\nE       assert {n} == 4\n\ntests/test_a.py:{n}: AssertionError\nFAILED tests/test_a.py::test_add - assert 3 == 4",
        ErrorPrinter::Python,
        "AssertionError",
        "test_a.py",
    ),
    (
        ">       d['id']\nE       KeyError: 'id'\n\n{dir}/orders.py:{n}: KeyError",
        ErrorPrinter::Python,
        "KeyError",
        "orders.py",
    ),
    (
        "TypeError: x is not a function\n    at run ({dir}/a.js:{n}:3)\n    at node:internal/main:1:1",
        ErrorPrinter::Node,
        "TypeError",
        "a.js",
    ),
    (
        "Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'zod' imported from {dir}/a.mjs\n    at file://{dir}/a.mjs:{n}:1",
        ErrorPrinter::Node,
        "ERR_MODULE_NOT_FOUND",
        "a.mjs",
    ),
    ("src/a.ts({n},5): error TS2304: Cannot find name 'x'.", ErrorPrinter::Tsc, "TS2304", "a.ts"),
    (
        "  ● cart › adds\n\n    expect(received).toBe(expected)\n      at Object.<anonymous> ({dir}/cart.test.js:{n}:20)",
        ErrorPrinter::Node,
        "failed test",
        "cart.test.js",
    ),
    (
        " FAIL  src/sum.test.ts > sums\nAssertionError: expected {n} to be 4\n ❯ src/sum.test.ts:{n}:3",
        ErrorPrinter::Node,
        "failed test",
        "sum.test.ts",
    ),
    ("# demo\n./main.go:{n}:2: undefined: totl", ErrorPrinter::Go, "undefined", "main.go"),
    (
        "Error: logged\n--- FAIL: TestAdd (0.{n}s)\n    add_test.go:{n}: got 3\nFAIL",
        ErrorPrinter::Go,
        "failed test",
        "add_test.go",
    ),
    (
        "panic: runtime error: index out of range [{n}] with length 3\n\ngoroutine 1 [running]:\nmain.main()\n\t{dir}/main.go:{n} +0x1d",
        ErrorPrinter::Go,
        "index out of range",
        "main.go",
    ),
    (
        "{dir}/a.c:{n}:5: error: ‘x’ undeclared (first use in this function)",
        ErrorPrinter::C,
        "undeclared",
        "a.c",
    ),
    (
        "/usr/bin/ld: /tmp/cc{n}.o: in function `main':\na.c:(.text+0x{n}): undefined reference to `f'\ncollect2: error: ld returned 1 exit status",
        ErrorPrinter::C,
        "undefined reference to",
        "",
    ),
    (
        "{dir}/A.java:{n}: error: cannot find symbol\n  x++;\n  ^\n  symbol:   variable x",
        ErrorPrinter::Java,
        "cannot find symbol",
        "A.java",
    ),
    (
        "Exception in thread \"main\" java.lang.ArithmeticException: / by zero\n\tat A.main(A.java:{n})",
        ErrorPrinter::Java,
        "java.lang.ArithmeticException",
        "A.java",
    ),
    ("bash: line {n}: jq: command not found", ErrorPrinter::Shell, "command not found", ""),
    (
        "cat: {dir}/a.txt: No such file or directory",
        ErrorPrinter::Shell,
        "no such file or directory",
        "",
    ),
    ("starting\nfatal: port {n} is taken\nbye", ErrorPrinter::Other, "port is taken", ""),
];

fn first(template: &str, dir: &str, number: u32) -> Fingerprint {
    let output = template.replace("{dir}", dir).replace("{n}", &number.to_string());
    fingerprints(&output).remove(0)
}

#[test]
fn each_tool_gives_its_class_and_file() {
    for &(output, tool, class, file) in CASES {
        let error = first(output, "/work/demo", 3);
        let name = error.path.as_deref().map_or("", normalize::file_name);
        assert_eq!((error.tool, error.class.as_str(), name), (tool, class, file), "{output}");
    }
}

#[test]
fn another_line_checkout_or_colour_is_the_same_error() {
    for &(output, ..) in CASES {
        let coloured: String =
            output.lines().map(|line| format!("\x1b[1;31m{line}\x1b[0m\r\n")).collect();
        assert_eq!(
            first(output, "/work/demo", 3).levels(),
            first(&coloured, "/home/b/x-2", 417).levels(),
            "{output}"
        );
    }
}

#[test]
fn different_errors_differ() {
    let prints: std::collections::HashSet<_> =
        CASES.iter().map(|case| first(case.0, "/a", 1).anywhere()).collect();
    assert_eq!(prints.len(), CASES.len());
}

#[test]
fn names_places_and_severities_are_no_part_of_a_class() {
    for (output, class) in [
        ("a.c:1:2: error: expected ‘;’ before ‘}’ token", "expected"),
        ("a.c:1:2: error: expected ';' after return statement", "expected"),
        ("a.c:1:2: error: ‘x’ undeclared here (not in a function)", "undeclared"),
        ("./a.go:1:2: cannot use total (variable of type int) as string value", "cannot use"),
        (
            "--- FAIL: TestA (0.00s)\npanic: runtime error: index out of range [2]",
            "index out of range",
        ),
        ("fatal: bad revision 'x'", "bad revision"),
        ("error: pathspec 'x' did not match any file(s) known to git", "pathspec did not match"),
    ] {
        assert_eq!(fingerprints(output)[0].class, class, "{output}");
    }
}

#[test]
fn a_flag_a_file_name_or_a_count_of_none_is_not_the_error() {
    let noise = "gcc -Wall -Werror -o t t.c errors.c\n0 errors so far, failures=0\n";
    for error in ["t: t.c:3: main: Assertion `n == 1' failed.", "Segmentation fault"] {
        assert_eq!(fingerprints(&format!("{noise}{error}\nbye"))[0].line, error);
    }
}

#[test]
fn the_exception_that_ends_a_python_program_leads_whatever_its_name() {
    let traceback = |last: &str| {
        format!(
            "Traceback (most recent call last):\n  File \"a.py\", line 2\n    f()\n    ^^^\n{last}\n"
        )
    };
    for class in ["StopIteration", "shop.models.Order.DoesNotExist"] {
        let handling = "\nDuring handling of the above exception, another exception occurred:\n\n";
        let error = first(&(traceback("KeyError: 'a'") + handling + &traceback(class)), "", 0);
        assert_eq!((error.class.as_str(), error.file_name()), (class, Some("a.py")));
    }
}

#[test]
fn assertions_and_statuses_that_differ_are_different_errors() {
    let unittest = |source| format!("    self.assertEqual({source}, 4)\nAssertionError: 3 != 4");
    let node = |values| {
        let lead = "AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:";
        format!("{lead}\n\n{values}\n\n    at f (/a/t.js:1:2)")
    };
    let status = |code| format!("Error: Request failed with status code {code}");
    for (one, other) in [
        (unittest("tax()"), unittest("retries")),
        (node("'admin' !== 'guest'"), node("2 !== 3")),
        (status(401), status(503)),
    ] {
        assert_ne!(first(&one, "", 0).anywhere(), first(&other, "", 0).anywhere(), "{one}");
    }
}

#[test]
fn shells_agree_on_a_missing_command() {
    let bash = first("bash: line 1: jq: command not found", "", 0).levels();
    assert_eq!(first("sh: 1: jq: not found", "", 0).levels(), bash);
    assert_eq!(first("zsh: command not found: jq", "", 0).levels(), bash);
}

#[test]
fn variable_parts_go_and_names_stay() {
    let message = "i32 at 0x7f3a in C:\\src\\a.rs took 1.5s, got -4, id 550e8400-e29b-41d4-a716-446655440000, @scope/name";
    assert_eq!(without_variables(message), "i32 at # in a.rs took #, got #, id #, @scope/name");
}

proptest! {
    #![proptest_config(crate::fuzz::config())]

    #[test]
    fn any_output_with_text_has_a_fingerprint(output in "(error|E  |at |é|●|: |:1|\\.go|\\[|\\] |'|\\\\|/|-|\n| |a){0,40}") {
        prop_assert_eq!(fingerprints(&format!("{output}\nend")).is_empty(), false);
    }

    #[test]
    fn mangled_output_has_the_same_fingerprints_in_colour(output in crate::fuzz::mutated(&[
        "error[E0425]: cannot find value `x` in this scope\n --> src/lib.rs:3:5\n",
        "Traceback (most recent call last):\n  File \"a.py\", line 2, in f\nKeyError: 'k'\n",
        "FAILED tests/t.py::test_a - assert 1 == 2\nE   assert 1 == 2\ntests/t.py:3: AssertionError\n",
        "src/a.ts(3,7): error TS2322: Type 'a' is not assignable\n./m.go:4:2: undefined: x\n",
        "TypeError: f is not a function\n    at g (/w/a.js:1:2)\nsh: 1: foo: not found\n",
        "A.java:3: error: cannot find symbol\n  symbol: class B\na.c:1:2: error: expected ';'\n",
    ])) {
        let levels = |text: &str| fingerprints(text).iter().map(Fingerprint::levels).collect::<Vec<_>>();
        prop_assert_eq!(levels(&format!("\u{1b}[1;31m{output}")), levels(&output));
    }
}
