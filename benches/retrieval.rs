//! Measures whether an agent is told the lessons that apply to a prompt, and nothing when none does.
//!
//! `cargo bench --bench retrieval [-- MODEL]` reads `lessons.json` and `queries.jsonl` from the
//! folder in `RETRIEVAL_SET`, or from `../shared/retrieval`. With a model's name or folder, it
//! measures semantic retrieval as well.

pub mod common;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs};

use common::{Scratch, Table};
use regex::Regex;
use serde::Deserialize;
use serde_json::json;

/// The first line of a lesson in a briefing. A dash marks one that gets no other.
static HEADLINE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^\| (- )?\w+ \[([^\]]+)\] ").expect("a valid pattern"));

#[derive(Deserialize)]
struct Query {
    task: String,
    relevant: Vec<String>,
    /// With nothing relevant, `offtopic` is a real task, and any other kind an idle prompt.
    kind: String,
    /// The prompt of the turn before.
    previous: Option<String>,
    /// The files that the agent has read since.
    touched: Option<Vec<String>>,
}

struct Answer<'a> {
    query: &'a Query,
    /// All that the agent was told in the session, which it is not told twice.
    in_session: String,
    /// The part of it that answered the task.
    at_prompt: String,
}

impl Answer<'_> {
    fn lessons(&self) -> BTreeSet<&str> {
        let ids = HEADLINE.captures_iter(&self.in_session).filter_map(|found| found.get(2));
        ids.map(|id| id.as_str()).collect()
    }

    fn found(&self) -> usize {
        let lessons = self.lessons();
        self.query.relevant.iter().filter(|id| lessons.contains(id.as_str())).count()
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
    let ask = |(number, query)| ask(repo, &format!("{method} {number}"), query);
    let answers: Vec<Answer> = queries.iter().enumerate().map(ask).collect();
    let table = Table::start(&[
        method,
        "Recall",
        "In full",
        "In all",
        "Median bytes",
        "Idle prompts briefed",
        "Off-topic in full",
        "Off-topic at all",
    ]);
    row(&table, "all", answers.iter());
    for kind in queries.iter().map(|query| &query.kind).collect::<BTreeSet<_>>() {
        row(&table, kind, answers.iter().filter(|answer| answer.query.kind == *kind));
    }
}

/// Plays the query through the hooks, in a session of its own.
fn ask<'a>(repo: &Scratch, session: &str, query: &'a Query) -> Answer<'a> {
    let prompt = |text: &String| repo.told_by_hook("prompt", session, json!({"prompt": text}));
    let read = |path: &String| {
        let payload = json!({"tool_name": "Read", "tool_input": {"file_path": path}});
        repo.told_by_hook("post-tool", session, payload)
    };
    let mut told: Vec<_> = query.previous.iter().map(prompt).collect();
    told.extend(query.touched.iter().flatten().map(read));
    let at_prompt = prompt(&query.task);
    told.push(at_prompt.clone());
    Answer { query, in_session: told.join("\n"), at_prompt }
}

fn row<'a>(table: &Table, name: &str, answers: impl Iterator<Item = &'a Answer<'a>>) {
    let (labelled, unlabelled): (Vec<_>, Vec<_>) =
        answers.partition(|answer| !answer.query.relevant.is_empty());
    let (off_topic, idle): (Vec<_>, Vec<_>) =
        unlabelled.into_iter().partition(|answer| answer.query.kind == "offtopic");

    let [recall, full, all, bytes] = of_labelled(&labelled).unwrap_or_default();
    table.row(&[
        name,
        &recall,
        &full,
        &all,
        &bytes,
        &share(&idle, |text| HEADLINE.is_match(text)),
        &share(&off_topic, |text| in_full(text) > 0),
        &share(&off_topic, |text| HEADLINE.is_match(text)),
    ]);
}

/// Recall, the mean numbers of lessons in full and in all, and the median size.
fn of_labelled(answers: &[&Answer<'_>]) -> Option<[String; 4]> {
    let total =
        |figure: fn(&Answer<'_>) -> usize| answers.iter().copied().map(figure).sum::<usize>();
    let mean = |total: usize| format!("{:.2}", total as f64 / answers.len() as f64);
    let (found, labels) = (total(|it| it.found()), total(|it| it.query.relevant.len()));
    let mut sizes: Vec<_> = answers.iter().map(|answer| answer.in_session.len()).collect();
    sizes.sort_unstable();
    Some([
        format!("{:.1}% ({found}/{labels})", 100.0 * found as f64 / labels as f64),
        mean(total(|it| in_full(&it.in_session))),
        mean(total(|it| it.lessons().len())),
        sizes.get(sizes.len() / 2)?.to_string(),
    ])
}

fn in_full(text: &str) -> usize {
    HEADLINE.captures_iter(text).filter(|found| found.get(1).is_none()).count()
}

/// Of the answers, how many `speak` at their prompt.
fn share(answers: &[&Answer<'_>], speak: fn(&str) -> bool) -> String {
    if answers.is_empty() {
        return String::new();
    }
    let spoken = answers.iter().filter(|answer| speak(&answer.at_prompt)).count();
    format!("{spoken}/{}", answers.len())
}
