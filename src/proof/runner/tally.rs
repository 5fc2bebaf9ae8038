//! What a check's output says of its tests. An exit status does not tell a run that selected no
//! test from a pass, nor code that does not build from a test that failed.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::Regex;

/// No runner's summary is longer.
const MAX_LINE_BYTES: usize = 512;

/// Lines that count tests, as in `3 passed`, or say that there were none.
const SUMMARIES: [&str; 9] = [
    // pytest
    r"(=+ )?(no tests ran|(\d+ [a-z ]+, )*\d+ (passed|failed|skipped|deselected|x\w+|warnings?|errors?)) in [\d.]+ ?s",
    // cargo, and nextest
    r"test result: \w+\. \d+ passed",
    r"Summary \[.*\] \d+ tests? run:",
    // jest, and vitest
    r"Tests:? +(\d+ (passed|failed|skipped|todo|total)|no tests)",
    r"No test(s| files) found",
    // mocha
    r"\d+ (passing \(\w+\)|failing)$",
    // go
    r"ok\s+\S+\s.*\[no tests to run\]",
    r"\?\s+\S+\s+\[no test files\]",
    r"--- SKIP: ",
];

/// Lines that say that the code, or a file of tests, could not be compiled or loaded.
const BREAKAGES: [&str; 7] = [
    r"error: could not compile ",
    r"FAIL\s.*\[(build|setup) failed\]",
    r"_+ ERROR collecting ",
    r"(Syntax|Indentation|Import|ModuleNotFound)Error\b",
    r"● Test suite failed to run",
    r"⎯+ Failed Suites ",
    r"(\S )?Exception during run:",
];

struct Patterns {
    summary: Regex,
    breakage: Regex,
    /// `3 passed` in a summary.
    count: Regex,
    /// A line of Python's `unittest` or of `node --test`, which gives one figure.
    figure: Regex,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    // ASCII classes compile much faster.
    let regex = |text: &str| {
        let ascii = text.replace(r"\w", "(?-u:\\w)").replace(r"\b", "(?-u:\\b)");
        Regex::new(&ascii).expect("a valid pattern")
    };
    Patterns {
        summary: regex(&format!("^({})", SUMMARIES.join("|"))),
        breakage: regex(&format!("^({})", BREAKAGES.join("|"))),
        count: regex(r"(\d+) (passed|passing|measured|failed|failing)\b"),
        figure: regex(
            r"^(Ran |OK \(.*skipped=|FAILED \(failures=|[#ℹ] pass |[#ℹ] fail )(\d+)($|[,)]| tests? in )",
        ),
    }
});

/// The counts of all the runners that a check started.
#[derive(Debug, Default)]
pub struct Tally {
    /// The line that is being read.
    line: Vec<u8>,
    has_summary: bool,
    ran: u64,
    failed: u64,
    has_breakage: bool,
    /// Go then names each test, and its `ok` for a package covers skipped ones too.
    is_verbose_go: bool,
}

impl Tally {
    /// Reads more of the output.
    pub fn take(&mut self, chunk: &[u8]) {
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            let room = MAX_LINE_BYTES - self.line.len();
            self.line.extend(&piece[..piece.len().min(room)]);
            if piece.ends_with(b"\n") {
                self.end_line();
            }
        }
    }

    /// Call it at the end of the output too.
    pub fn end_line(&mut self) {
        let line = std::mem::take(&mut self.line);
        self.read(anstream::adapter::strip_str(&line.to_str_lossy()).to_string().trim());
    }

    pub fn ran_some(&self) -> bool {
        self.ran > 0
    }

    /// Whether a runner is known to have run, and to have selected no test or skipped them all.
    pub fn ran_none(&self) -> bool {
        self.has_summary && self.ran == 0
    }

    /// Whether something did not build, and no test failed.
    pub fn only_broke(&self) -> bool {
        self.has_breakage && self.failed == 0
    }

    fn read(&mut self, line: &str) {
        if !line.contains(|c: char| c.is_ascii_alphabetic()) {
            return;
        }
        let Patterns { summary, breakage, count, figure } = &*PATTERNS;
        let number = |digits: &str| digits.parse::<u32>().map_or(0, u64::from);
        if summary.is_match(line) {
            self.has_summary = true;
            for (_, [digits, word]) in count.captures_iter(line).map(|found| found.extract()) {
                self.count(number(digits), word.starts_with("fail"));
            }
        } else if let Some(found) = figure.captures(line) {
            self.has_summary = true;
            match (&found[1], number(&found[2])) {
                (label, skipped) if label.starts_with("OK") => {
                    self.ran = self.ran.saturating_sub(skipped);
                }
                (label, tests) => self.count(tests, label.contains("fail")),
            }
        } else if line.starts_with("=== RUN ") {
            self.is_verbose_go = true;
        } else if line.starts_with("--- FAIL: ") {
            self.count(1, true);
        } else if line.starts_with("--- PASS: ")
            || (line.starts_with("ok  \t") && !self.is_verbose_go)
        {
            self.count(1, false);
        } else {
            self.has_breakage |= breakage.is_match(line);
        }
    }

    fn count(&mut self, tests: u64, have_failed: bool) {
        self.ran += tests;
        self.failed += if have_failed { tests } else { 0 };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tally(output: &str) -> Tally {
        let mut tally = Tally::default();
        output.as_bytes().chunks(3).for_each(|chunk| tally.take(chunk));
        tally.end_line();
        tally
    }

    #[test]
    fn a_run_without_tests_is_told_in_each_runners_words() {
        for output in [
            "\x1b[33m== 2 skipped, 1 xfailed, 1 warning in 0.01s ==\x1b[0m\r\n",
            "Ran 2 tests in 0.000s\n\nOK (skipped=2)\n",
            "test result: ok. 0 passed; 0 failed; 1 ignored; 0 measured; 4 filtered out",
            "?   \tshop\t[no test files]\nok  \tshop/cart\t0.002s [no tests to run]\n",
            "=== RUN   TestA\n--- SKIP: TestA (0.00s)\nPASS\nok  \tshop\t0.002s\n",
            "Test Suites: 1 passed, 1 total\nTests:       2 skipped, 2 total\n",
            " Test Files  1 passed (1)\n      Tests  2 skipped (2)\n",
            "  0 passing (1ms)\n  1 pending\n",
            "# pass 0\n# fail 0\n",
        ] {
            assert!(tally(output).ran_none(), "{output}");
        }
    }

    #[test]
    fn one_test_anywhere_is_enough_and_unknown_output_says_nothing() {
        for output in [
            "test result: ok. 1 passed; 0 failed\ntest result: ok. 0 passed; 0 failed\n",
            "ok  \tshop\t(cached)\nok  \tshop/cart\t0.002s [no tests to run]\n",
            "Ran 3 tests in 0.000s\n\nOK (skipped=2)\n",
            "1 passed, 10 skipped in 0.01s",
            "0 errors found\n",
        ] {
            assert!(!tally(output).ran_none(), "{output}");
        }
    }

    #[test]
    fn a_test_that_failed_outweighs_a_file_that_did_not_load() {
        let broken = "  ● Test suite failed to run\n";
        assert!(tally(broken).only_broke());
        assert!(!tally(&format!("{broken}Tests:       1 failed, 1 total\n")).only_broke());
    }
}
