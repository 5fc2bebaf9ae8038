use proptest::prelude::*;

use super::reader::MAX_LINE_BYTES;
use super::*;
use crate::error::Code;

/// The commands that are no wrappers, with `; ` between them and `,` between their words.
fn read(line: &str) -> String {
    let commands = simple_commands(line).unwrap().into_iter();
    let real = commands.filter(|command| !command.is_wrapper && !command.words.is_empty());
    real.map(|command| command.words.join(",")).collect::<Vec<_>>().join("; ")
}

#[test]
fn commands_are_found_wherever_they_stand() {
    for (line, expected) in [
        ("a 1 && b || c; d | e & f\r\ng", "a,1; b; c; d; e; f; g"),
        ("(a) && { b; } && ! c", "a; b; c"),
        ("if a; then b; fi; for x in y; do c; done", "a; b; c"),
        ("a \"x $(b 1)\" `c` <(d)", "a,x $(b 1),`c`,<(d); b,1; c; d"),
        ("X=$(a) b", "b; a"),
        ("a \\\n  --long # b", "a,--long"),
        ("a >log 2>&1 --late", "a,--late"),
        ("a && b >log --late", "a; b,--late"),
        ("cat <<E | a\n$(b)\nE\nc", "cat; a; b; c"),
        ("cat <<E && a\ntext\nE", "cat; a"),
        ("cat <<'E' >f; a; b\nc; d\nE", "cat; a; b"),
        ("a\nb 'never closed", "a; b"),
    ] {
        assert_eq!(read(line), expected, "{line}");
    }
}

#[test]
fn wrappers_and_scripts_are_seen_through() {
    for line in [
        "X=1 sudo -u me -E env -u Y Z=2 a b",
        "timeout -s KILL 5 nice -n 3 nohup a b",
        "time command a b",
        "xargs -n 1 a b",
        r"find . -exec a b \;",
        "bash -euo pipefail -lc 'a b'",
        r#"sh -c "bash -c \"a b\"""#,
        "bash <<'E'\na b\nE",
        "zsh <<< 'a b'",
        "eval a b",
        "env -S 'a b'",
        "git lessons run -- a b",
        r#"\a 'b'"#,
        r#""a" $'b'"#,
        "X='a b'; $X",
        "X=b; a \"${X}\"",
    ] {
        assert_eq!(read(line), "a,b", "{line}");
    }
}

#[test]
fn text_is_not_taken_for_a_command() {
    for (line, expected) in [
        ("git commit -m 'a; b $(c)'", "git,commit,-m,a; b $(c)"),
        ("cat >f <<'E'\na $(b)\nE", "cat"),
        ("python3 <<E\na\nE", "python3"),
        ("command -v a", "command,-v,a"),
        ("echo \"a\n\\\"b\\\" \\$c\"", "echo,a\n\"b\" $c"),
    ] {
        assert_eq!(read(line), expected, "{line}");
    }
}

#[test]
fn a_command_has_its_variables_and_the_files_that_it_writes() {
    let last = |line| simple_commands(line).unwrap().pop().unwrap();
    let variables = last("A=1 env B='2 3' sh -c 'C= x'").variables;
    let expected = [("A", "1"), ("B", "2 3"), ("C", "")];
    assert_eq!(variables, expected.map(|(name, value)| (name.to_owned(), value.to_owned())));

    let written = last("a; b <in >out 2>>log 3>&1");
    assert_eq!([written.replaces, written.appends_to], [["out"], ["log"]]);
    assert!(last("a $b").is_dynamic && last("xargs a").is_dynamic && !last("b=1; a $b").is_dynamic);
}

#[test]
fn a_line_that_would_grow_without_end_is_refused() {
    let calls_itself = "a='eval $a; eval $a; eval $a'; eval $a".to_owned();
    for line in [calls_itself, "sudo ".repeat(10_000), "a".repeat(MAX_LINE_BYTES + 1)] {
        assert_eq!(simple_commands(&line).unwrap_err().code, Code::TooLarge);
    }
    assert_eq!(simple_commands(&["a"; 5000].join(" && ")).unwrap().len(), 5000);
}

proptest! {
    #![proptest_config(crate::fuzz::config())]

    #[test]
    fn quoted_words_come_back_whole(words in prop::collection::vec("[ -~é\n]{0,12}", 1..5)) {
        let quoted: Vec<_> = words.iter().map(|it| format!("'{}'", it.replace('\'', "'\"'\"'"))).collect();
        let line = format!("program {}", quoted.join(" "));
        for line in [format!("bash -c {}", shell_words::quote(&line)), line] {
            let last = simple_commands(&line).unwrap().pop().unwrap();
            prop_assert_eq!(last.arguments(), &words[..], "{}", line);
        }
    }

    #[test]
    fn a_mangled_line_is_read_without_a_panic(
        line in r#"(a|é| |\n|"|'|\$|\$\(|\$\{|\)|\}|`|\\|<<|<|>|\||&|;|=|#|sh -c |eval |sudo ){0,24}"#,
    ) {
        let _ = simple_commands(&line);
    }
}
