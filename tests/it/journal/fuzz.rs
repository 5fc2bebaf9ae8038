//! Real transcripts, with values of every wrong kind put in at random.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, shared};

const RECORDS_KEPT: usize = 40;

fn mangle(value: &mut Value, rng: &mut TestRng) {
    if rng.random_ratio(1, 40) {
        let wrong = json!([
            null,
            true,
            -1,
            1e308,
            u64::MAX,
            i64::MIN,
            "",
            "é",
            "Exit code 99999999999",
            "../\u{0}",
            [],
            [[]],
            {}
        ]);
        *value = wrong[rng.random_range(0..wrong.as_array().unwrap().len())].clone();
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| mangle(item, rng)),
        Value::Object(keys) => keys.values_mut().for_each(|item| mangle(item, rng)),
        Value::String(text) if rng.random_ratio(1, 20) => {
            *text = text.chars().take(rng.random_range(0..40)).collect()
        }
        _ => {}
    }
}

#[test]
fn mangled_transcripts_are_imported_or_skipped_and_the_journal_stays_whole() {
    let Some(samples) = shared("samples/transcripts") else { return };
    let rounds = std::env::var("PROPTEST_CASES").map_or(2, |cases| cases.parse().unwrap());
    let mut rng = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let files = walkdir::WalkDir::new(&samples)
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let files: Vec<_> = files
        .filter(|path| path.extension().is_some_and(|end| end == "json" || end == "jsonl"))
        .collect();

    for _ in 0..rounds {
        let repo = Sandbox::new();
        for path in &files {
            let text = std::fs::read_to_string(path).unwrap();
            let records = serde_json::Deserializer::from_str(&text)
                .into_iter::<Value>()
                .map_while(Result::ok);
            let line = |mut record| {
                mangle(&mut record, &mut rng);
                format!("{record}\n")
            };
            let mangled: String = records.take(RECORDS_KEPT).map(line).collect();
            repo.inside("mangled").write(path.strip_prefix(&samples).unwrap(), mangled);
        }

        repo.lessons(["sessions", "import", "mangled"]).succeeds().omits("panicked");

        assert!(super::sessions(&repo).len() > 5);
        for command in [
            &["sessions", "verify"][..],
            &["sessions", "stats", "--by", "week"],
            &["recall", "--context"],
        ] {
            repo.lessons(command).succeeds();
        }
    }
}
