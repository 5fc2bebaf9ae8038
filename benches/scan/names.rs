//! `git lessons scan` beside `rg -nwF`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use crate::codebase::{Codebase, places, places_in, spread};
use crate::common::{Table, output, side_by_side};

const FILES: usize = 4_000;
const ROUNDS: usize = 10;
/// Names and retractions, each in a lesson of its own.
const CASES: [(usize, usize); 4] = [(100, 0), (1_000, 0), (100, 100), (1_000, 100)];

pub fn beside_ripgrep() {
    let code = Codebase::of(FILES);
    code.print_version("rg");
    let (rare_names, sentences) = (rare_names(&code), sentences(&code));
    let ripgrep = || code.finding(&code.repo.command("rg", &["-nwF", "-f", "../names.txt"]));
    let table = Table::start(&[
        "Names",
        "Retractions",
        "Hits",
        "scan, ms",
        "rg, ms",
        "Ratio",
        "scan, CPU ms",
        "rg, CPU ms",
        "CPU ratio",
        "scan, MB",
    ]);
    for (name_count, quote_count) in CASES {
        let names = nearly(&rare_names, name_count, "_v1");
        let quotes = nearly(&sentences, quote_count, " Always.");
        code.repo.write("../names.txt", names.join("\n"));
        let tombstones =
            names.iter().map(|it| json!({"type": "tombstone", "title": "Gone", "names": [it]}));
        let retractions =
            quotes.iter().map(|it| json!({"type": "retraction", "title": "Gone", "quotes": [it]}));
        code.write_ledger(tombstones.chain(retractions));
        let findings = code.findings();
        assert_eq!(places(&findings, "tombstone"), places_in(&output(&mut ripgrep())));

        let [ours, theirs] = side_by_side(ROUNDS, [&|_| code.scan(), &|_| ripgrep()]);
        let times = |ours: f64, theirs: f64| {
            [format!("{ours:.0}"), format!("{theirs:.0}"), format!("{:.2}", ours / theirs)]
        };
        let mut cells = [name_count, quote_count, findings.len()].map(|it| it.to_string()).to_vec();
        cells.extend(times(ours.wall_ms, theirs.wall_ms));
        cells.extend(times(ours.cpu_ms, theirs.cpu_ms));
        cells.push(format!("{:.0}", ours.peak_mb));
        table.row(&Vec::from_iter(cells.iter().map(String::as_str)));
    }
}

/// Identifiers that the code has once: a retired name is rare, but made of common words.
fn rare_names(code: &Codebase) -> Vec<&str> {
    let mut uses = BTreeMap::new();
    for (_, text) in &code.files {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        for name in words.filter(|it| it.starts_with(char::is_lowercase) && it.contains('_')) {
            *uses.entry(name).or_insert(0) += 1;
        }
    }
    uses.into_iter().filter(|(_, uses)| *uses == 1).map(|(name, _)| name).collect()
}

/// Lines of the code's comments.
fn sentences(code: &Codebase) -> Vec<&str> {
    let is_sentence = |line: &&str| {
        line.starts_with(char::is_uppercase) && line.ends_with('.') && line.split(' ').count() >= 6
    };
    let lines = code.files.iter().flat_map(|(_, text)| text.lines());
    let comments = lines.filter_map(|line| line.trim().strip_prefix("// "));
    comments.filter(is_sentence).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Nine in ten terms are altered, so that they are nearly in the code, but not quite.
fn nearly(all: &[&str], count: usize, ending: &str) -> Vec<String> {
    let altered = |(index, term)| format!("{term}{}", if index % 10 == 0 { "" } else { ending });
    spread(all, count).enumerate().map(altered).collect()
}
