//! Random histories of a team, on real git. A push that takes a fix out of code that had it is
//! refused, and any other gets through. Which is which is read from the code alone.

mod code;
mod found;
mod play;

use std::collections::BTreeMap;
use std::ops::Range;

use play::History;

/// The seeds to play, as in `0..1000`.
const SEEDS: &str = "LESSONS_TESTS_SEEDS";

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var(SEEDS) else { return 0..4 };
    let parse = |(start, end): (&str, &str)| Some(start.parse().ok()?..end.parse().ok()?);
    range.split_once("..").and_then(parse).unwrap_or_else(|| panic!("write {SEEDS} as 0..1000"))
}

#[test]
fn a_push_is_refused_exactly_when_it_takes_a_fix_out() {
    let mut pushes = BTreeMap::<_, usize>::new();
    let mut wrong_seeds = Vec::new();
    for seed in seeds() {
        let history = History::play(seed);
        if history.pushes.iter().any(|push| !push.outcome.is_right()) {
            println!("seed {seed}: a wrong verdict\n{}\n", history.story.join("\n"));
            wrong_seeds.push(seed);
        }
        for push in history.pushes {
            *pushes.entry(push).or_default() += 1;
        }
    }
    for (push, count) in &pushes {
        println!("{count:6}  {:?}: {:?}", push.step, push.outcome);
    }
    let total: usize = pushes.values().sum();
    println!("{total:6}  pushes in seeds {:?}; {} wrong verdicts", seeds(), wrong_seeds.len());
    assert!(wrong_seeds.is_empty(), "wrong verdicts in seeds {wrong_seeds:?}");
}
