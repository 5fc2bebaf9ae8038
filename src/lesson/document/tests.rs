use proptest::prelude::*;

use super::*;
use crate::fuzz;
use crate::lesson::{BugHunk, Check, Forbid, Kind, Retired, Severity, UnreadGuard};

const EXAMPLE: &str = "\
---
type: rule
title: Order lookups are scoped to the signed-in customer
symptom: an endpoint fetches an order by id with no owner filter
fix: filter by the caller's customer id; return 404 on no match
files: [app/orders.py, tests/test_orders.py]
check:
  run: pytest -q tests/test_orders.py
  expect: passed
tags: [security]
triggers: [add an endpoint that returns an order]
---
The cause and the background, in Markdown.
";

fn parse(text: &str) -> Result<Document, ParseError> {
    Document::parse(LessonId::default(), text.as_bytes())
}

fn changed(text: &str, change: impl FnOnce(&mut Lesson)) -> String {
    let document = parse(text).unwrap();
    let mut lesson = document.lesson().clone();
    change(&mut lesson);
    document.with(&lesson).unwrap().text
}

#[test]
fn the_example_is_written_back_byte_for_byte_and_has_its_stated_claim() {
    let lesson = parse(EXAMPLE).unwrap().into_lesson();
    assert_eq!(Document::new(&lesson).unwrap().text(), EXAMPLE);
    assert_eq!(lesson.check.unwrap().claim(), "9d4f2ba61cebae84");
}

#[test]
fn files_as_people_save_and_type_them_mean_the_same() {
    let clean = parse(EXAMPLE).unwrap().into_lesson();
    for variant in [
        EXAMPLE.replace('\n', "\r\n"),
        format!("\u{feff}{EXAMPLE}"),
        format!("\n\n{}\n\n", EXAMPLE.replace('\n', "\n\n")),
        EXAMPLE.replace("---", "--- "),
        EXAMPLE
            .replace("type: rule", "Type: RULE")
            .replace("files:", "Files:")
            .replace("expect:", "Expect:"),
        EXAMPLE.replace(
            "[app/orders.py, tests/test_orders.py]",
            "app/orders.py, tests/test_orders.py",
        ),
        EXAMPLE.replace("[security]", "security").replace("fix:", "paths:\nfix:"),
    ] {
        assert_eq!(parse(&variant).unwrap().into_lesson(), clean, "{variant}");
    }
}

#[test]
fn values_that_look_like_numbers_or_booleans_stay_as_written() {
    let lesson = parse("---\ntype: rule\ntitle: no\nnames: [0123456, 1234e56, no, 1.10]\ntags: 007\ncheck:\n  run: true\n  expect: 0.10\n---\n").unwrap().into_lesson();
    assert_eq!(lesson.title, "no");
    assert_eq!(lesson.names, ["0123456", "1234e56", "no", "1.10"]);
    assert_eq!(lesson.tags, ["007"]);
    assert_eq!(lesson.check, Some(Check { run: "true".into(), expect: Some("0.10".into()) }));
}

#[test]
fn an_update_keeps_comments_unknown_keys_and_style() {
    let before = "---\n# why\ntype: Rule\ntitle: 'Old # one'  # short\nowner: 007\nfiles:\n    - a.py # main\n    # soon gone\n    - b.py\ncheck:\n  run: \"make\" # slow\n  expect: ok\n  timeout: 5\n---\n\nBody.\n";
    let after = changed(before, |lesson| {
        lesson.title = "New: one".into();
        lesson.files = ["a.py", "*.rs"].iter().map(|text| text.parse().unwrap()).collect();
        lesson.check.as_mut().unwrap().expect = Some("done".into());
        lesson.fix = Some("do it".into());
    });
    let expected = "---\n# why\ntype: Rule\ntitle: \"New: one\" # short\nfix: do it\nowner: 007\nfiles:\n    - a.py # main\n    - \"*.rs\"\n    # soon gone\ncheck:\n  run: \"make\" # slow\n  expect: done\n  timeout: 5\n---\n\nBody.\n";
    assert_eq!(after, expected);
}

#[test]
fn an_update_keeps_crlf_and_a_byte_order_mark() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let change = |lesson: &mut Lesson| {
        lesson.retired = Some(Retired::Obsolete);
        lesson.body = "Two\nlines".into();
    };
    assert_eq!(changed(&windows(EXAMPLE), change), windows(&changed(EXAMPLE, change)));
}

#[test]
fn an_update_leaves_mixed_line_ends_as_they_are() {
    let before = "---\ntype: rule\r\ntitle: Old\nfix: f\r\n---\n";
    let after = changed(before, |lesson| lesson.title = "New".into());
    assert_eq!(after, before.replace("Old", "New"));
}

#[test]
fn a_key_that_only_looks_like_ours_is_left_alone() {
    for key in ["fix\u{a0}", "fix\""] {
        let before = format!("---\ntype: rule\ntitle: T\n{key}: theirs\n---\n");
        let after = changed(&before, |lesson| lesson.fix = Some("ours".into()));
        assert!(after.contains(&format!("fix: ours\n{key}: theirs\n")), "{after}");
    }
}

#[test]
fn a_missing_quote_is_named_with_its_line_and_its_fix() {
    for (line, mended) in [
        ("fix: Use: this", r#"fix: "Use: this""#),
        ("files: [src, **/x.rs]", r#"files: [src, "**/x.rs"]"#),
        ("files: *.rs", r#"files: "*.rs""#),
    ] {
        let error = parse(&format!("---\ntype: rule\ntitle: T\n{line}\n---\n")).unwrap_err();
        assert_eq!(error.line, 4, "{line}");
        assert!(error.hint.unwrap().ends_with(mended), "{line}");
    }
}

#[test]
fn a_slip_that_cannot_be_seen_or_a_bad_number_is_named() {
    let with = |line: &str| parse(&format!("---\ntype: rule\ntitle: T\n{line}\nfix: f\n---\n"));
    assert!(with("files:\u{a0}a.py").unwrap_err().hint.unwrap().contains("no-break space"));
    assert!(with("ttl_days: a month").unwrap_err().message.contains("whole number of days"));
    for thirty in ["30", "'30'", "30.0"] {
        assert_eq!(with(&format!("ttl_days: {thirty}")).unwrap().lesson().ttl_days, Some(30));
    }
}

#[test]
fn an_unquoted_exclusion_is_an_error_and_not_a_tag() {
    for list in ["[src, !src/gen]", "\n  - src\n  - !src/gen"] {
        let error = parse(&format!("---\ntype: rule\ntitle: T\nfiles: {list}\n---\n")).unwrap_err();
        assert!(error.hint.unwrap().contains(r#""!src/gen""#), "{list}");
    }
}

const GUARDED: &str = r#"---
type: defect
title: Guarded
bug:
  - path: app/orders.py
    was: |
      # by id
      order = session.get(Order, order_id)

      return order
    now: |2
          order = owned_by(user).get(order_id)
      return order
forbid:
  - language: python
    rule:
      pattern: requests.get($$$ARGS)
      not:
        any:
          - kind: keyword_argument
    in: [src, "!src/scripts"]
    bad: [requests.get(url)]
    owner: platform
  - regex: (?i)drop\s+table
together:
  - when: [app/options.py#Options]
    then: [docs/options.md, CHANGES.md]
acknowledge: true
commands: [npm install, git push --force]
severity: warn
---
"#;

#[test]
fn guards_are_written_as_people_would_and_outlast_an_update() {
    let lesson = parse(GUARDED).unwrap().into_lesson();
    assert_eq!(lesson.unread_guards().count(), 0);
    assert_eq!((*lesson.acknowledge, *lesson.severity), (true, Severity::Warn));
    assert_eq!(Document::new(&lesson).unwrap().text(), GUARDED);

    let commented = GUARDED.replace("language: python", "language: python # only");
    let after = changed(&commented, |lesson| lesson.forbid = lesson.forbid[..1].to_vec().into());
    assert_eq!(after, commented.replace("  - regex: (?i)drop\\s+table\n", ""));
}

/// The first release edits a file as we do, but knows no guard's key. One that it has to write
/// again, in a merge or an import, it writes as JSON.
#[test]
fn guards_outlast_a_version_that_takes_them_for_unknown_keys() {
    let keys = ["bug", "forbid", "together", "acknowledge", "commands", "severity"];
    let unknown = keys.iter().fold(GUARDED.to_owned(), |text, key| {
        text.replace(&format!("\n{key}:"), &format!("\nx-{key}:"))
    });
    let change = |lesson: &mut Lesson| lesson.fix = Some("new".into());
    assert_eq!(changed(&unknown, change).replace("\nx-", "\n"), changed(GUARDED, change));

    let as_json: String = parse(GUARDED)
        .unwrap()
        .keys()
        .iter()
        .map(|(key, value)| format!("{key}: {value}\n"))
        .collect();
    let rewritten = parse(&format!("---\n{as_json}---\n")).unwrap();
    assert_eq!(rewritten.lesson(), parse(GUARDED).unwrap().lesson());
}

#[test]
fn a_guards_key_that_holds_something_else_is_kept_and_a_broken_guard_is_told_from_it() {
    let with = |line: &str| parse(&format!("---\ntype: rule\ntitle: T\n{line}\n---\n")).unwrap();
    for line in ["severity: high", "bug: JIRA-12", "bug: [{id: 7}]", "commands: {build: make}"] {
        let lesson = with(line).into_lesson();
        assert!(matches!(lesson.unread_guards().next(), Some((_, UnreadGuard::Foreign { .. }))));
        assert!(!lesson.is_enforced(), "{line}");
        assert_eq!(Document::new(&lesson).unwrap().keys(), with(line).keys());
    }
    for line in ["bug: [{was: a}]", "forbid: [{regex: a}, b]", "together: {When: a}"] {
        let lesson = with(line).into_lesson();
        assert!(matches!(lesson.unread_guards().next(), Some((_, UnreadGuard::Broken(_)))));
        assert!(lesson.is_enforced(), "{line}");
    }
}

proptest! {
    #![proptest_config(crate::fuzz::config())]

    #[test]
    fn any_text_survives_a_write_and_an_update(text in r#"[a-z]?([ -~\n\t]|\PC|null|no|: | #|\x7f|\x{85}|\n---\n){1,8}"#) {
        prop_assume!(!text.trim().is_empty());
        let mut lesson = Lesson::new(LessonId::default(), Kind::Defect, &text);
        lesson.triggers = vec![text.clone(), "other".into()];
        let hunk = BugHunk { path: "a.go".into(), was: format!("{text}\n"), now: format!("\t{text}\n x") };
        lesson.bug = vec![hunk].into();
        lesson.forbid = vec![Forbid { bad: vec![text.clone()], ..Forbid::default() }].into();
        lesson.check = Some(Check { run: text.clone(), expect: Some(text) });
        prop_assert_eq!(&Document::new(&lesson).unwrap().into_lesson(), &lesson);
        prop_assert_eq!(&parse(EXAMPLE).unwrap().with(&lesson).unwrap().into_lesson(), &lesson);
    }
}

const BY_HAND: &str = "---\n# why\nType: Rule\ntitle: 'T' # short\nfix: >\n  folded\n  text\nowner: &a {x: 1}\n\
    files:\n- a.py # main\n- \"*.rs\"\ncheck:\n    run: |\n      make\n    expect: ok\nretired: {obsolete: true}\n---\n";

proptest! {
    #![proptest_config(fuzz::config())]

    #[test]
    fn a_mangled_file_is_refused_at_one_of_its_lines_or_updates_cleanly(text in fuzz::mutated(&[EXAMPLE, BY_HAND, GUARDED])) {
        match parse(&text) {
            Err(error) => prop_assert!((1..=text.split(['\n', '\r']).count()).contains(&error.line)),
            Ok(document) => {
                let mut lesson = document.lesson().clone();
                prop_assert_eq!(&document.with(&lesson).unwrap().text, &text);
                lesson.fix = Some("new".into());
                lesson.files = ["b.py", "*.rs"].iter().map(|text| text.parse().unwrap()).collect();
                lesson.check = Some(Check { run: "other".into(), expect: None });
                // An update may be refused, but never says something else or drops a key.
                if let Ok(updated) = document.with(&lesson) {
                    prop_assert_eq!(updated.lesson(), &lesson);
                    prop_assert!(document.keys().keys().all(|key| updated.keys().contains_key(key)));
                }
            }
        }
    }
}
