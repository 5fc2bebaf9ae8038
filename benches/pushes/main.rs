//! Replays real projects' history through the pre-push hook, and counts the pushes that it refuses.
//!
//! `cargo bench --bench pushes -- REPOSITORY...` takes projects in Python, Rust, JavaScript or Go.
//! Their checks all pass, so each refusal is the tool's own. After the table it prints them all.

#[path = "../common/mod.rs"]
pub mod common;
mod replay;

use std::path::PathBuf;

use clap::Parser;
use common::{Cost, Table};
use jiff::civil::Date;
use replay::{Checks, Push, Replay};

const PUSHES: usize = 150;
const MOST_REFUSED_PERCENT: f64 = 2.0;

#[derive(Parser)]
struct Options {
    repositories: Vec<PathBuf>,
    /// Replay the week from this day, with the project's own tests as checks, and print every push
    #[arg(long, value_name = "DATE")]
    week: Option<Date>,
    /// A shell command that makes a new clone ready for its tests
    #[arg(long, value_name = "COMMAND", requires = "week")]
    setup: Option<String>,
}

fn main() {
    let options = Options::parse_from([vec!["pushes".into()], common::arguments()].concat());
    if options.repositories.is_empty() {
        return println!("skipped: name some repositories, as in `-- ../click ../ripgrep`");
    }
    let (range, checks) = match options.week {
        Some(day) => {
            let end = day + jiff::Span::new().weeks(1);
            let range = [("since", day), ("until", end)];
            (range.map(|(key, day)| format!("--{key}={day}T00:00:00Z")).to_vec(), Checks::Real)
        }
        None => (vec![format!("--max-count={PUSHES}")], Checks::Passing),
    };
    let table = Table::start(&[
        "Project",
        "Lessons",
        "Pushes",
        "Ran a check",
        "Refused",
        "Added wall ms, median",
        "worst",
        "Added CPU ms, median",
        "worst",
    ]);
    let (mut all_lessons, mut all_pushes) = (0, Vec::new());
    for path in &options.repositories {
        let replay = Replay::open(path, &range, options.setup.as_deref());
        let lessons = replay.record_fixes(checks);
        let pushes = replay.push_all();
        row(&table, &replay.name, lessons, &pushes);
        all_lessons += lessons;
        all_pushes.extend(pushes);
    }
    row(&table, "all", all_lessons, &all_pushes);
    let result =
        if refused_percent(&all_pushes) <= MOST_REFUSED_PERCENT { "met" } else { "missed" };
    println!("\nThe target, at most {MOST_REFUSED_PERCENT}% refused, is {result}.");
    for push in all_pushes.iter().filter(|push| push.was_refused || checks == Checks::Real) {
        println!("\n{}", push.transcript);
    }
}

fn row(table: &Table, name: &str, lessons: usize, pushes: &[Push]) {
    let count = |is_it: fn(&Push) -> bool| pushes.iter().filter(|push| is_it(push)).count();
    let counts = [lessons, pushes.len(), count(|push| push.ran_a_check)];
    let mut cells = [vec![name.to_owned()], counts.map(|it| it.to_string()).to_vec()].concat();
    cells.push(format!("{} ({:.1}%)", count(|push| push.was_refused), refused_percent(pushes)));
    let added: Vec<Cost> = pushes.iter().map(|push| push.added).collect();
    let figures: [fn(&Cost) -> f64; 2] = [|cost| cost.wall_ms, |cost| cost.cpu_ms];
    for figure in figures {
        let worst = added.iter().map(figure).fold(0.0, f64::max);
        cells.extend([figure(&Cost::typical(&added)), worst].map(|ms| format!("{ms:.0}")));
    }
    table.row(&Vec::from_iter(cells.iter().map(String::as_str)));
}

fn refused_percent(pushes: &[Push]) -> f64 {
    100.0 * pushes.iter().filter(|push| push.was_refused).count() as f64 / pushes.len() as f64
}
