//! Whether this clone's set-up really works, and what in the ledger wants attention. Nothing is
//! changed: each finding comes with its fix.

mod agents;
mod gate;
mod hints;
mod lessons;
mod overview;
mod sharing;

pub use gate::answer_probe;
pub use overview::{Overview, SetupStage};
use serde::Serialize;

use crate::error::{Error, Result};
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::lesson::LessonId;

pub struct DoctorOptions {
    /// Do not ask the remote what it has.
    pub offline: bool,
    /// Run the pre-push hook even if that runs more than the gate.
    pub run_hook: bool,
}

/// The `check` of `--json`. Scripts match on these names, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Topic {
    Ledger,
    Gate,
    Sharing,
    Agents,
    Drift,
    Pending,
    Duplicates,
    Triggers,
    Hints,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DiagnosisLevel {
    Ok,
    Warning,
    /// Something does not work.
    Problem,
}

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub check: Topic,
    pub level: DiagnosisLevel,
    pub message: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lessons: Vec<LessonId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
}

/// Runs every check. One that cannot be carried out is a problem, and does not stop the others.
pub fn examine(repo: &Repo, options: &DoctorOptions) -> Vec<Diagnosis> {
    let ledger = match Ledger::open(repo) {
        Ok(ledger) => ledger,
        Err(error) => return vec![Topic::Ledger.failed(error)],
    };
    let checks: [(Topic, Result<Vec<Diagnosis>>); _] = [
        (Topic::Ledger, lessons::files(&ledger)),
        (Topic::Drift, lessons::states(repo)),
        (Topic::Gate, gate::check(repo, options.run_hook).map(|found| vec![found])),
        (Topic::Gate, gate::neighbours(repo)),
        (Topic::Sharing, sharing::check(&ledger, options.offline)),
        (Topic::Agents, Ok(agents::check(repo))),
        (Topic::Duplicates, lessons::wording(&ledger)),
        (Topic::Hints, hints::check(repo)),
    ];
    checks
        .into_iter()
        .flat_map(|(topic, found)| found.unwrap_or_else(|error| vec![topic.failed(error)]))
        .collect()
}

impl Topic {
    fn ok(self, message: impl Into<String>) -> Diagnosis {
        Diagnosis {
            check: self,
            level: DiagnosisLevel::Ok,
            message: message.into(),
            lessons: Vec::new(),
            fix: None,
        }
    }

    fn warning(self, message: impl Into<String>, fix: impl Into<String>) -> Diagnosis {
        Diagnosis { level: DiagnosisLevel::Warning, fix: Some(fix.into()), ..self.ok(message) }
    }

    fn problem(self, message: impl Into<String>, fix: impl Into<String>) -> Diagnosis {
        Diagnosis { level: DiagnosisLevel::Problem, ..self.warning(message, fix) }
    }

    fn failed(self, error: Error) -> Diagnosis {
        self.problem(
            error.message,
            error.hint.unwrap_or_else(|| "mend that, then run `git lessons doctor` again.".into()),
        )
    }
}

impl Diagnosis {
    fn of(self, lessons: Vec<LessonId>) -> Self {
        Self { lessons, ..self }
    }
}
