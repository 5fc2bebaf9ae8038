//! A run: one JSON line in the note on a snapshot.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::lesson::LessonId;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    pub lesson: LessonId,
    pub claim: String,
    pub result: RunResult,
    pub seq: u64,
    pub time: Timestamp,
    #[serde(default)]
    pub author: String,
    #[serde(default)]
    pub ms: u64,
    /// The side branch on which a new claim passed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The commit with whose version of the governed code the check was seen to fail.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fails_at: Option<String>,
}

/// In order of precedence: on a tie, the failure decides.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RunResult {
    Pass,
    Fail,
}

impl Run {
    /// `None` for a line that we do not understand, which is kept and ignored.
    pub fn parse(line: &[u8]) -> Option<Self> {
        serde_json::from_slice(line).ok()
    }

    pub fn passed(&self) -> bool {
        self.result == RunResult::Pass
    }

    /// The one that decides, of the runs of one claim on one snapshot. Clocks differ, so time
    /// only chooses between equals.
    pub fn deciding<'a>(runs: impl IntoIterator<Item = &'a Self>) -> Option<&'a Self> {
        runs.into_iter().max_by_key(|run| (run.seq, run.result, run.time))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EXAMPLE: &str = r#"{"lesson":"order-owner-scope","claim":"9d4f2ba61cebae84","result":"pass","seq":1,"time":"2026-03-01T09:30:00Z","author":"dev@example.com","ms":840}"#;

    #[test]
    fn the_example_is_written_back_byte_for_byte() {
        assert_eq!(
            serde_json::to_string(&Run::parse(EXAMPLE.as_bytes()).unwrap()).unwrap(),
            EXAMPLE
        );
    }

    #[test]
    fn the_highest_seq_decides_and_on_a_tie_the_failure_does() {
        let pass = Run::parse(EXAMPLE.as_bytes()).unwrap();
        let earlier_fail =
            Run { result: RunResult::Fail, time: Timestamp::UNIX_EPOCH, ..pass.clone() };
        let retry = Run { seq: 2, time: Timestamp::UNIX_EPOCH, ..pass.clone() };
        assert_eq!(Run::deciding([&earlier_fail, &pass]), Some(&earlier_fail));
        assert_eq!(Run::deciding([&retry, &earlier_fail, &pass]), Some(&retry));
    }

    proptest::proptest! {
        #![proptest_config(crate::fuzz::config())]

        #[test]
        fn a_mangled_run_is_ignored_or_reads_back_the_same(line in crate::fuzz::mutated(&[EXAMPLE])) {
            if let Some(run) = Run::parse(line.as_bytes()) {
                proptest::prop_assert_eq!(Run::parse(&serde_json::to_vec(&run).unwrap()), Some(run));
            }
        }
    }
}
