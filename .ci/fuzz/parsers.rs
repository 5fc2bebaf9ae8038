//! Feeds the project's own parsers to libFuzzer. An input's first character picks the parser.

#![no_main]
// Only a part of each module is called.
#![allow(dead_code, unused_imports)]

#[path = "../../src"]
mod src {
    pub mod error;
    pub mod fingerprint;
    #[path = "journal/readers/json.rs"]
    pub mod json;
    pub mod lesson;
    pub mod markdown;
    pub mod secrets;
    pub mod text;
    pub mod syntax {
        mod dialect;
        mod meter;
        pub mod shell;
        mod tokens;
        pub use dialect::{Dialect, Habit};
        pub use tokens::TokenStream;
    }
}

use lesson::{Document, LessonId, Pattern};
use src::{error, fingerprint, json, lesson, markdown, secrets, syntax, text};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((parser, bytes)) = input.split_first() else { return };
    let text = &*String::from_utf8_lossy(bytes);
    match parser {
        b'c' => drop(syntax::shell::simple_commands(text)),
        b'f' => drop(fingerprint::fingerprints(text)),
        b'j' => drop((json::abridged(bytes), json::stream(bytes, &mut |_| {}))),
        b'l' => updates_cleanly(bytes),
        b'm' => drop(markdown::Page::parse(text)),
        b'p' => matches_under_its_roots(text),
        b's' => finds_secrets_within(text),
        b't' => {
            let (path, code) = text.split_once('\n').unwrap_or_default();
            syntax::TokenStream::new(syntax::Dialect::of(path), code.as_bytes()).lines();
        }
        _ => {}
    }
});

/// An update may be refused, but never says something else or drops a key.
fn updates_cleanly(file: &[u8]) {
    let Ok(document) = Document::parse(LessonId::default(), file) else { return };
    let mut lesson = document.lesson().clone();
    lesson.fix = Some(format!("{}\n{}", lesson.title, lesson.body.trim()).trim().to_owned());
    if let Ok(updated) = document.with(&lesson) {
        assert_eq!(updated.lesson(), &lesson);
        assert!(document.keys().keys().all(|key| updated.keys().contains_key(key)));
    }
}

fn matches_under_its_roots(text: &str) {
    let (pattern, path) = text.split_once('\n').unwrap_or_default();
    if let Ok(pattern) = pattern.parse::<Pattern>() {
        assert!(
            !pattern.matches(path.as_bytes()) || pattern.roots().any(|it| path.starts_with(it))
        );
    }
}

fn finds_secrets_within(text: &str) {
    let sure = secrets::find(text).into_iter().flatten().map(|secret| secret.range);
    for range in sure.chain(secrets::suspects(text)).chain(secrets::random_strings(text)) {
        assert!(text.get(range).is_some());
    }
}
