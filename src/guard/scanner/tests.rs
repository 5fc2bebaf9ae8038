use proptest::prelude::*;

use super::*;
use crate::lesson::Kind;

const CLAIM: &str = "The cache isn't safe to share between \"worker\" threads.";

fn lesson(names: &[&str], quotes: &[&str]) -> [Lesson; 1] {
    let mut lesson = Lesson::new("old".parse().unwrap(), Kind::Tombstone, "Gone");
    lesson.names = names.iter().map(ToString::to_string).collect();
    lesson.quotes = quotes.iter().map(ToString::to_string).collect();
    [lesson]
}

fn places(lessons: &[Lesson], text: impl AsRef<[u8]>) -> Vec<(usize, usize)> {
    let hits = Scanner::uncached(lessons).unwrap().text("file", text.as_ref()).unwrap();
    hits.iter().map(|hit| (hit.finding.line.unwrap(), hit.finding.column.unwrap())).collect()
}

#[test]
fn only_whole_names_are_found() {
    for (name, text, column) in [
        ("get_user", "get_user", Some(1)),
        ("get_user", "db.get_user(1)", Some(4)),
        ("get_user", "get_user-1", Some(1)),
        ("get_user", "请调用get_user函数", Some(4)),
        ("get_user", "get_user를", Some(1)),
        ("get_user", "get_user_id _get_user forget_user Get_User get_useré get_user_", None),
        ("__legacy__", "x.__legacy__()", Some(3)),
        ("--old-flag", "run --old-flag=1", Some(5)),
        ("--old-flag", "--old-flag-v2 --old-flags x--old-flag", None),
        ("old-name", "my-old-name", None),
        ("/v1/orders", "https://shop.example/v1/orders/7", Some(21)),
        ("/v1/orders", "/v1/orders-archive /v1/orders2 /v11/orders", None),
        ("a.b.c", "import a.b.c.d", Some(8)),
        ("a.b.c", "aXbXc aa.b.c a.b.cd", None),
        ("旧接口", "不要用旧接口了", Some(4)),
        ("старый", "устарыйх", None),
        ("<=>", "a<=>b", Some(2)),
        ("a_name_longer_than_its_key", "a_name_longer_than_its_keys", None),
    ] {
        let expected = Vec::from_iter(column.map(|column| (1, column)));
        assert_eq!(places(&lesson(&[name], &[]), text), expected, "{name} in {text}");
    }
}

#[test]
fn a_sentence_is_found_however_it_is_dressed() {
    for (text, place) in [
        ("THE CACHE ISN'T SAFE TO SHARE BETWEEN \"WORKER\" THREADS", (1, 1)),
        ("x\r\n  // The cache isn't\r\n  // safe to share between\r\n  // worker threads.", (2, 6)),
        ("/* the cache\n * isn’t safe to share between “worker” threads */", (1, 4)),
        ("# The cache isn't safe\n# to share between worker threads", (1, 3)),
        ("-- The cache isn't safe\n-- to share between worker threads", (1, 4)),
        ("//! The cache isn't safe\n//! to share between worker threads", (1, 5)),
        ("> The **cache** isn't _safe_ to\n> `share` __between__ *worker* threads", (1, 3)),
        ("The [cache](a.md) isn't <em>safe</em> to share\u{a0}**be**tween worker threads", (1, 1)),
        ("<!-- The cache isn't safe -->\n<!-- to share between worker threads -->", (1, 6)),
    ] {
        assert_eq!(places(&lesson(&[], &[CLAIM]), text), [place], "{text}");
    }
}

#[test]
fn a_sentence_that_says_something_else_is_not_a_hit() {
    for (quote, text) in [
        (CLAIM, "The cache isn't always safe to share between worker threads."),
        (CLAIM, "The cache isn't safe. To share between worker threads, lock it."),
        (CLAIM, "Breathe cache isn't safe to share between worker threadsafe"),
        ("The parser is not able", "The parser is notable"),
        ("Retry while n > 5", "Retry while n < 5"),
        ("The offset is 1", "The offset is -1, or the offset is 10"),
        ("缓存是线程安全的", "缓存不是线程安全的"),
    ] {
        assert_eq!(places(&lesson(&[], &[quote]), text), [], "{text}");
    }
}

#[test]
fn sentences_in_other_scripts_are_found() {
    for (quote, text, place) in [
        ("缓存是线程安全的，可以共享。", "# 注意：缓\n# 存是**线程**安全的,可以\n# 共享", (1, 6)),
        ("Redis 缓存永不过期", "redis缓存永不\n过期。", (1, 1)),
        ("Кэш всегда свежий", "// КЭШ всегда\n// свежий", (1, 4)),
        ("Le cache est vidé", "le cache est VIDE\u{301}.", (1, 1)),
    ] {
        assert_eq!(places(&lesson(&[], &[quote]), text), [place], "{text}");
    }
}

#[test]
fn a_comment_exempts_its_line_or_the_next_from_the_lesson_that_it_names() {
    let text = "get_user() # lessons:allow other, OLD\n\
                get_user()\n\
                <!-- lessons:allow old-->\n\
                get_user()\n\
                get_user() # lessons:allow older\n";
    assert_eq!(places(&lesson(&["get_user"], &[]), text), [(2, 1), (5, 1)]);
}

#[test]
fn text_is_read_in_any_unicode_encoding_and_binary_files_are_not() {
    let lessons = lesson(&["get_user"], &[]);
    let utf16: Vec<u8> = "\u{feff}a get_user".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(places(&lessons, utf16), [(1, 3)]);
    assert_eq!(places(&lessons, "\u{feff}a get_user"), [(1, 3)]);
    assert_eq!(places(&lessons, b"caf\xe9 get_user"), [(1, 6)]);
    assert_eq!(places(&lessons, "\0 get_user"), []);
}

#[test]
fn a_hit_on_the_edge_of_a_window_is_found_once() {
    let lessons = lesson(&["get_user"], &[CLAIM]);
    for edge in [WINDOW - 2 * MARGIN, WINDOW - MARGIN, WINDOW] {
        for lines in [edge - 20, edge - 4, edge] {
            let text = format!("{}get_user {CLAIM}{}", "\n".repeat(lines), " ".repeat(MARGIN * 3));
            assert_eq!(places(&lessons, text), [(lines + 1, 1), (lines + 1, 10)]);
        }
    }
}

#[test]
fn a_retired_path_is_whole_parts_of_a_path() {
    let lessons = lesson(&["./app/old.py", "legacy/", "setup.cfg"], &[]);
    let scanner = Scanner::uncached(&lessons).unwrap();
    for path in ["app/old.py", "legacy/a/b.c", "pkg/setup.cfg"] {
        assert_eq!(scanner.text(path, b"").unwrap().len(), 1, "{path}");
    }
    for path in ["app/old.pyi", "my.legacy/a", "legacy.md", "setup.cfg.in"] {
        assert!(scanner.text(path, b"").unwrap().is_empty(), "{path}");
    }
}

#[test]
fn an_edit_introduces_a_copy_but_not_what_it_moves_indents_or_wraps() {
    let lessons = lesson(&["get_user"], &["the cache is safe"]);
    let scanner = Scanner::uncached(&lessons).unwrap();
    let lines = |after: &str| -> Vec<_> {
        let hits = scanner
            .introduced("f", Some(b"get_user(1)\nThe cache is safe"), after.as_ref())
            .unwrap();
        hits.iter().filter_map(|hit| hit.finding.line).collect()
    };
    assert!(lines("So the cache\nis safe.\n\tget_user( 1 )\r\n").is_empty());
    assert_eq!(lines("get_user(1)\nget_user(1)\nget_user(2)"), [2, 3]);
}

proptest! {
    #![proptest_config(crate::fuzz::config())]

    #[test]
    fn a_sentence_is_found_wherever_it_is_wrapped(
        words in prop::collection::vec(("[a-z]{1,9}|[缓存线程]{1,3}", "[*_`]?", " |\r?\n *(//|#|>|;;|\\*)? "), 1..12),
    ) {
        let quote: Vec<&str> = words.iter().map(|(word, ..)| word.as_str()).collect();
        let dress = |(word, mark, gap): &(String, String, String)| {
            format!("{mark}{}{mark}{gap}", word.to_uppercase())
        };
        let text: String = words.iter().map(dress).collect();
        prop_assert_eq!(places(&lesson(&[], &[&quote.join(" ")]), format!("0.\n{text}")).len(), 1);
    }

    #[test]
    fn no_text_upsets_the_scanner(term in "\\PC{0,12}", noise in any::<Vec<u8>>()) {
        let text = [b"x ", noise.as_slice(), term.as_bytes(), noise.as_slice()].concat();
        let lessons = lesson(&[&term], &[&term]);
        let hits = Scanner::uncached(&lessons).unwrap().text(&term, &text).unwrap();
        prop_assert!(hits.is_sorted_by_key(|hit| (hit.finding.line, hit.finding.column)));
    }
}
