//! A run: one JSON line in the note on a snapshot.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::fix::FixEdits;
use super::{Located, Marks, Move};
use crate::fingerprint::digest;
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
    #[serde(flatten)]
    pub origin: Origin,
    #[serde(flatten)]
    pub teeth: Teeth,
    /// The failures on the same content that a pass was recorded in the knowledge of.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<String>,
}

/// What a run says of whether its check catches the bug. Older runs have at most `fails_at`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Teeth {
    /// The commit with whose bug the check was seen to fail.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fails_at: Option<String>,
    /// A digest of the governed tests.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tests: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<Doubt>,
    /// Only on a run of `--fails-at`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<FixEdits>,
}

/// Why a check was not seen to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Doubt {
    #[strum(to_string = "it passes even with the bug put back")]
    PassesWithBug,
    #[strum(to_string = "the fix can no longer be taken back")]
    FixChanged,
    #[strum(to_string = "with the bug put back, the tests do not build")]
    DoesNotBuild,
    #[strum(to_string = "on a copy, it fails even with the fix")]
    FailsOnCopy,
    #[strum(to_string = "the commit with the bug is not in this history")]
    NotInHistory,
    #[serde(other)]
    #[strum(to_string = "the bug was not put back")]
    Other,
}

/// Which version of a lesson a run tested, and on which line of work. Older runs have at most
/// `branch`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The side branch whose work a pass waits for, before it binds other code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The commit of the default branch from which the version is in force.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// The side branch's own commit that passed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    #[serde(flatten)]
    pub marks: Marks,
    /// How the lesson's files had been renamed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub moves: Vec<Move>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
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

    /// Whether it tested this version of its lesson. An older run tells only the check.
    pub fn is_of(&self, located: &Located) -> bool {
        match &self.origin.version {
            Some(version) => *version == located.version,
            None => located.lesson.check.as_ref().is_some_and(|check| check.claim() == self.claim),
        }
    }

    /// The one that decides, of the runs of one claim on one snapshot: a failure that no pass
    /// knew of, or else the last pass.
    pub fn deciding(runs: &[Self]) -> Option<&Self> {
        let order = |run: &&Self| (run.seq, run.time);
        let last_pass = || runs.iter().filter(|run| run.passed()).max_by_key(order);
        Self::unanswered(runs).max_by_key(order).or_else(last_pass)
    }

    /// This run, as the one that follows `earlier` on its snapshot.
    pub(super) fn after(&self, earlier: &[Self]) -> Self {
        let highest = earlier.iter().map(|run| run.seq).max().unwrap_or(0);
        let answers = Self::unanswered(earlier).filter(|_| self.passed()).map(Self::id).collect();
        Self { seq: highest.saturating_add(1), answers, ..self.clone() }
    }

    fn unanswered(runs: &[Self]) -> impl Iterator<Item = &Self> {
        runs.iter().filter(|run| !run.passed()).filter(|failure| {
            let id = failure.id();
            let is_alone = runs.iter().filter(|run| run.seq == failure.seq).count() == 1;
            // An older pass does not say what it knew. It had seen a run of each lower number,
            // and only where two share one does the clock have a say.
            let knew = |pass: &Self| match pass.origin.version {
                Some(_) => pass.answers.contains(&id),
                None => pass.seq > failure.seq && (is_alone || pass.time > failure.time),
            };
            !runs.iter().filter(|run| run.passed()).any(knew)
        })
    }

    fn id(&self) -> String {
        let facts = format!("{} {} {}", self.seq, self.time, self.ms);
        format!("{:016x}", digest(&[&facts, &self.author]))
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
    fn a_failure_stands_until_a_pass_has_known_of_it() {
        let older = Run::parse(EXAMPLE.as_bytes()).unwrap();
        let origin = Origin { version: Some("v".into()), ..Origin::default() };
        let pass = Run { origin, ..older.clone() };
        let failure = Run { result: RunResult::Fail, time: Timestamp::UNIX_EPOCH, ..pass.clone() };
        let mut runs = vec![pass.clone(), pass.after(std::slice::from_ref(&pass)), failure.clone()];
        assert_eq!(Run::deciding(&runs), Some(&failure));

        runs.push(Run { time: Timestamp::MIN, ..pass.after(&runs) });
        assert_eq!(Run::deciding(&runs), runs.last());
    }

    #[test]
    fn an_older_pass_answers_the_failure_that_it_was_numbered_after() {
        let pass = Run::parse(EXAMPLE.as_bytes()).unwrap();
        let failure = Run { result: RunResult::Fail, time: Timestamp::MAX, ..pass.clone() };
        let retry = Run { seq: 2, ..pass.clone() };
        assert_eq!(Run::deciding(&[failure.clone(), retry.clone()]), Some(&retry));
        assert_eq!(Run::deciding(&[pass, failure.clone(), retry]), Some(&failure));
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
