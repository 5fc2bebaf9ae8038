//! Guards that look at syntax: `scan` beside ast-grep, and a hook and a gate under 1,000 of them.
//!
//! The guards are made from the code's own words and lines, so that many get past the sieve.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;

use regex::Regex;
use serde_json::{Value, json};

use crate::codebase::{Codebase, places, places_in, spread};
use crate::common::{Report, Target, output, side_by_side};

const FILES: usize = 1_000;
const BANNED_LINE: &str = "fn added() { std::mem::forget(guard); }\n";

pub fn beside_ast_grep() {
    let code = Codebase::of(FILES);
    code.print_version("ast-grep");
    let ast_grep = || {
        let args = ["scan", "--rule", "../rules.yml", "--report-style", "short"];
        code.finding(&code.repo.command("ast-grep", &args))
    };
    let report = Report::start();
    let cases = [
        ("100 rules", json!({"pattern": "std::mem::forget($A)"})),
        ("100 rules, one with no word to sieve by", json!({"pattern": "$A == $A"})),
    ];
    for (name, last) in cases {
        code.write_ledger(rules(&code, 99).into_iter().chain([last]).map(forbidding));
        output(&mut code.repo.lessons(&["export", "--format", "ast-grep", "../rules.yml"]));
        let found = places(&code.findings(), "forbidden");
        assert_eq!(found, places_in(&output(&mut ast_grep())));

        let [ours, theirs] = side_by_side(3, [&|_| code.scan(), &|_| ast_grep()]);
        report.row(&format!("`ast-grep scan`, {name}"), theirs, Target::None);
        let name = format!("`scan`, the same: {} lines found", found.len());
        report.row(&name, ours, Target::AtMostTimes(1.0, "ast-grep", theirs));
    }
}

pub fn hook_and_gate() {
    // Only about one file in two has a comparison to make a bug of.
    let code = Codebase::of(2 * FILES);
    let rules = rules(&code, 499).into_iter().chain([json!({"pattern": "std::mem::forget($A)"})]);
    code.write_ledger(rules.map(forbidding).chain(bugs(&code, 500)));
    let is_usual = |(_, text): &&(String, String)| (200..600).contains(&text.lines().count());
    let usual: Vec<_> = code.files.iter().filter(is_usual).collect();
    let edited: Vec<_> = spread(&usual, 10).collect();

    let hook = |round: usize, line: &str| {
        let (path, text) = edited[round % edited.len()];
        code.repo.write(path, format!("{text}{line}"));
        let payload = json!({
            "session_id": format!("{}-{round}", line.len()), "tool_name": "Edit", "tool_response": {},
            "tool_input": {"file_path": path, "old_string": "", "new_string": line},
        });
        code.repo.write("../payload.json", payload.to_string());
        let mut hook = code.repo.lessons(&["hook", "post-tool"]);
        hook.stdin(File::open(code.repo.home().join("payload.json")).expect("the payload"));
        hook
    };
    // A hook exits 0 whatever happens, so a failure could pass for speed.
    assert!(output(&mut hook(100, BANNED_LINE)).contains("is forbidden"));
    let [caught, clean] = side_by_side(
        30,
        [&|round| hook(round, BANNED_LINE), &|round| hook(round, "fn added() {}\n")],
    );
    code.repo.commit_all();
    let [gate] = side_by_side(15, [&|_| code.repo.lessons(&["gate", "--base", "HEAD~"])]);

    let report = Report::start();
    report.row("hook after an edit", clean, Target::UnderMs(25.0));
    report.row("hook after an edit that a guard catches", caught, Target::UnderMs(25.0));
    report.row("`gate` on ten files", gate, Target::UnderMs(100.0));
}

fn forbidding(rule: Value) -> Value {
    json!({"type": "rule", "title": "Forbidden", "forbid": [{"language": "rust", "rule": rule}]})
}

/// Rules of four shapes, on the methods that the code calls most.
fn rules(code: &Codebase, count: usize) -> Vec<Value> {
    let call = Regex::new(r"\.([a-z][a-z_]{2,})\(").expect("a valid pattern");
    let mut uses = BTreeMap::new();
    for found in code.files.iter().flat_map(|(_, text)| call.captures_iter(text)) {
        *uses.entry(found[1].to_owned()).or_insert(0) += 1;
    }
    let mut methods: Vec<_> = uses.into_iter().collect();
    methods.sort_by_key(|(_, uses)| Reverse(*uses));
    let rule = |(index, (name, _)): (usize, &(String, usize))| match index % 4 {
        0 => json!({"pattern": format!("$A.{name}($$$).expect(\"\")")}),
        1 => json!({"pattern": format!("$A.{name}($A)")}),
        2 => json!({"pattern": format!("let _ = $A.{name}($$$);")}),
        _ => json!({
            "pattern": format!("$A.{name}($$$)"),
            "inside": {"kind": "async_block", "stopBy": "end"},
        }),
    };
    methods.iter().take(count).enumerate().map(rule).collect()
}

/// Fixes that turned a `!=` into the `==` that the code has, with a line on either side.
fn bugs(code: &Codebase, count: usize) -> Vec<Value> {
    let mut fixes = BTreeSet::new();
    for (path, text) in &code.files {
        for lines in Vec::from_iter(text.lines()).windows(3).filter(|it| it[1].contains(" == ")) {
            let now = lines.join("\n") + "\n";
            if !now.contains(['/', '"', '\'', '*']) && now.len() < 400 {
                fixes.insert((path, now));
            }
        }
    }
    assert!(fixes.len() >= count, "the code has only {} comparisons", fixes.len());
    let lesson = |(path, now): &(&String, String)| {
        let hunk = json!({"path": path, "was": now.replace(" == ", " != "), "now": now});
        json!({"type": "defect", "title": "Fixed", "bug": [hunk]})
    };
    spread(&Vec::from_iter(fixes), count).map(lesson).collect()
}
