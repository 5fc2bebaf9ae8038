//! Measures whether `brief` finds the lessons that apply, and is silent when none does.
//!
//! `cargo bench --bench retrieval [-- MODEL]` reads `lessons.json` and `queries.jsonl` from the
//! folder in `RETRIEVAL_SET`, or from `../shared/retrieval`. With a model's name or folder, it
//! measures semantic retrieval as well.

pub mod common;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{env, fs};

use common::{Scratch, Table, output};
use serde::Deserialize;

#[derive(Deserialize)]
struct Query {
    task: String,
    relevant: Vec<String>,
    kind: String,
}

#[derive(Deserialize)]
struct Briefing {
    lessons: Vec<Entry>,
    tokens: usize,
}

#[derive(Deserialize)]
struct Entry {
    id: String,
    tier: String,
}

struct Answer<'a> {
    query: &'a Query,
    briefing: Briefing,
}

impl Answer<'_> {
    fn found(&self, among_first: usize) -> usize {
        let briefed = self.briefing.lessons.iter().take(among_first);
        briefed.filter(|entry| self.query.relevant.contains(&entry.id)).count()
    }

    fn briefed(&self) -> usize {
        self.briefing.lessons.len()
    }

    fn in_full(&self) -> usize {
        self.briefing.lessons.iter().filter(|entry| entry.tier == "full").count()
    }
}

fn main() {
    let set = env::var_os("RETRIEVAL_SET").map_or(common::shared("retrieval"), PathBuf::from);
    let Ok(set) = set.canonicalize() else {
        return println!("skipped: there is no retrieval set at {}", set.display());
    };
    let lines = fs::read_to_string(set.join("queries.jsonl")).expect("the set has queries");
    let queries = serde_json::Deserializer::from_str(&lines).into_iter();
    let queries: Vec<Query> = queries.collect::<Result<_, _>>().expect("the queries parse");

    let repo = Scratch::init();
    repo.start_ledger(&set.join("lessons.json"));
    report("Words", &repo, &queries);
    for model in common::arguments() {
        repo.use_model(&model);
        report(&format!("Words and {model}"), &repo, &queries);
    }
}

fn report(method: &str, repo: &Scratch, queries: &[Query]) {
    let answers: Vec<Answer> = queries.iter().map(|query| ask(repo, query)).collect();
    let table = Table::start(&[
        method,
        "Recall",
        "Recall@5",
        "In full",
        "In all",
        "Median tokens",
        "Chatter briefed",
        "Off-topic in full",
        "Off-topic at all",
    ]);
    row(&table, "all", answers.iter());
    row(&table, "odd lines (tuning)", answers.iter().step_by(2));
    row(&table, "even lines (held out)", answers.iter().skip(1).step_by(2));
    let labelled = queries.iter().filter(|query| !query.relevant.is_empty());
    for kind in labelled.map(|query| &query.kind).collect::<BTreeSet<_>>() {
        row(&table, kind, answers.iter().filter(|answer| answer.query.kind == *kind));
    }
}

fn ask<'a>(repo: &Scratch, query: &'a Query) -> Answer<'a> {
    let json = output(&mut repo.lessons(&["brief", "--json", "--task", &query.task]));
    Answer { query, briefing: serde_json::from_str(&json).expect("a briefing") }
}

fn row<'a>(table: &Table, name: &str, answers: impl Iterator<Item = &'a Answer<'a>>) {
    let (labelled, unlabelled): (Vec<_>, Vec<_>) =
        answers.partition(|answer| !answer.query.relevant.is_empty());
    let (chatter, off_topic): (Vec<_>, Vec<_>) =
        unlabelled.into_iter().partition(|answer| answer.query.kind == "chatter");

    let labels: usize = labelled.iter().map(|answer| answer.query.relevant.len()).sum();
    let recall = |among_first| {
        let found: usize = labelled.iter().map(|answer| answer.found(among_first)).sum();
        format!("{:.1}% ({found}/{labels})", 100.0 * found as f64 / labels as f64)
    };
    let mean = |size: fn(&Answer<'a>) -> usize| {
        let total: usize = labelled.iter().copied().map(size).sum();
        format!("{:.2}", total as f64 / labelled.len() as f64)
    };
    let mut tokens: Vec<usize> = labelled.iter().map(|answer| answer.briefing.tokens).collect();
    tokens.sort_unstable();

    table.row(&[
        name,
        &recall(usize::MAX),
        &recall(5),
        &mean(Answer::in_full),
        &mean(Answer::briefed),
        &tokens.get(tokens.len() / 2).map(usize::to_string).unwrap_or_default(),
        &share(&chatter, Answer::briefed),
        &share(&off_topic, Answer::in_full),
        &share(&off_topic, Answer::briefed),
    ]);
}

/// How many of the answers have a `size` above zero.
fn share<'a>(answers: &[&Answer<'a>], size: fn(&Answer<'a>) -> usize) -> String {
    if answers.is_empty() {
        return String::new();
    }
    let spoken = answers.iter().filter(|answer| size(answer) > 0).count();
    format!("{spoken}/{}", answers.len())
}
