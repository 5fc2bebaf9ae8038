//! Mutation fuzzing for the parsers' tests: valid input, spliced and sprinkled with what hurts.
//!
//! Runs are seeded and short. For a long one, set `PROPTEST_CASES`, and `PROPTEST_RNG_SEED` to vary it.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

#[rustfmt::skip]
const HURTFUL: &[&str] = &[
    "\n", "\r\n", "\r", "\t", " ", "  ", "\0", "\u{1b}[31m", "\u{feff}", "\u{a0}", "\u{85}", "é", "订", "İ", "👩‍🔬",
    ":", ": ", "- ", " #", "#", "\"", "'", "\\", "\\3", "\\u", "{", "}", "[", "]", "(", ")", ",", "*", "**", "?", "!", "&a ", "*a",
    "|", ">", "/", ".", "..", "---\n", "<<: ", "null", "~", "0", "-1", "1e999", "99999999999999999999",
];

pub fn config() -> ProptestConfig {
    let mut config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    config
}

/// One of `seeds`, with a few stretches deleted, repeated elsewhere or replaced.
pub fn mutated(seeds: &'static [&'static str]) -> impl Strategy<Value = String> {
    let edit =
        (any::<Index>(), 0..12_usize, prop::option::weighted(0.7, select(HURTFUL)), any::<Index>());
    (select(seeds), prop::collection::vec(edit, 0..5)).prop_map(|(seed, edits)| {
        let mut text: Vec<char> = seed.chars().collect();
        for (at, length, token, from) in edits {
            let stretch = |start: Index, length: usize| {
                let start = start.index(text.len() + 1);
                start..text.len().min(start + length)
            };
            let new = token
                .map_or_else(|| text[stretch(from, 30)].to_vec(), |token| token.chars().collect());
            text.splice(stretch(at, length.saturating_sub(6)), new);
        }
        text.into_iter().collect()
    })
}
