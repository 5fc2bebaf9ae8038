//! Measures the search for secrets: how many everyday forms it catches, and its false alarms.
//!
//! `cargo bench --bench secrets [-- FOLDER...]` searches every text file in each folder. With
//! `SHOW=1` it also prints each miss and each alarm, to be judged by reading.

pub mod common;
// The crate has no library, and a process for each file would take hours.
#[allow(unused)]
#[path = "../src/error.rs"]
mod error;
#[allow(unused)]
#[path = "../src/secrets/mod.rs"]
mod secrets;
#[allow(unused)]
#[path = "../src/text.rs"]
mod text;

use std::ops::Range;
use std::{env, fs};

use common::Table;
use secrets::Giveaway;

const FORMS: &str = include_str!("../tests/fixtures/secrets/forms.txt");
/// All made up.
const VALUES: [(&str, &str); 5] = [
    ("a word and digits", "Harbour2291"),
    ("with symbols", "t7!Kq_v2#Lm"),
    ("32 hex digits", "9c1e4b7a02d85f36e1a7c40b9d2f6853"),
    ("24 letters and digits", "q8ZrT2mXv5LbN0cWy7HdK3sF"),
    ("a plain word", "marmalade"),
];
/// A lesson can be no larger.
const LARGEST_FILE: u64 = 256 * 1024;

fn main() {
    forms();
    let headings = ["Folder", "Lines", "Stop publishing", "of them by place", "Redacted"];
    let table = Table::start(&headings);
    for folder in common::arguments() {
        alarms(&table, &folder);
    }
}

fn show(what: impl FnOnce() -> String) {
    if env::var_os("SHOW").is_some() {
        eprintln!("{}", what());
    }
}

fn redacted(text: &str) -> Vec<Range<usize>> {
    [secrets::suspects(text), secrets::random_strings(text)].concat()
}

fn forms() {
    let forms: Vec<&str> =
        FORMS.lines().filter(|it| !it.is_empty() && !it.starts_with('#')).collect();
    let table = Table::start(&["Secret", "Forms", "Redacted", "Stop publishing"]);
    for (name, value) in VALUES {
        let (mut hidden, mut stopped) = (0, 0);
        for form in &forms {
            let text = form.replace('⏎', "\n").replace("{}", value);
            let at = text.find(value).expect("a form has a gap");
            let covers = |range: &Range<usize>| range.start <= at && at + value.len() <= range.end;
            let is_hidden = redacted(&text).iter().any(covers);
            let is_stopped = !secrets::find(&text).expect("a short text").is_empty();
            hidden += usize::from(is_hidden);
            stopped += usize::from(is_stopped);
            if !(is_hidden && is_stopped) {
                show(|| format!("miss: redacted {is_hidden}, stopped {is_stopped}: {text:?}"));
            }
        }
        table.row(&[name, &forms.len().to_string(), &hidden.to_string(), &stopped.to_string()]);
    }
}

/// Counts the lines that have a find.
fn alarms(table: &Table, folder: &str) {
    let (mut lines, mut stopped, mut by_place, mut hidden) = (0, 0, 0, 0);
    for file in ignore::Walk::new(folder).flatten() {
        let is_small = file.metadata().is_ok_and(|it| it.len() <= LARGEST_FILE);
        let Some(Ok(text)) = is_small.then(|| fs::read_to_string(file.path())) else { continue };
        let line_of =
            |range: &Range<usize>| text::lines_around(text.as_bytes(), &(range.start..range.start));
        let mut found = secrets::find(&text).expect("a small file");
        found.dedup_by_key(|secret| line_of(&secret.range));
        for secret in &found {
            show(|| {
                let (value, line) = (&text[secret.range.clone()], &text[line_of(&secret.range)]);
                let (value, line) = (text::clip(value, 40), text::clip(line, 160));
                format!("{:?}\t{value}\t{line}\t{}", secret.giveaway, file.path().display())
            });
        }
        let mut starts: Vec<usize> = redacted(&text).iter().map(|it| line_of(it).start).collect();
        starts.sort_unstable();
        starts.dedup();
        lines += text.lines().count();
        stopped += found.len();
        by_place += found.iter().filter(|secret| secret.giveaway == Giveaway::Place).count();
        hidden += starts.len();
    }
    let [lines, stopped, by_place, hidden] =
        [lines, stopped, by_place, hidden].map(|it| it.to_string());
    table.row(&[folder, &lines, &stopped, &by_place, &hidden]);
}
