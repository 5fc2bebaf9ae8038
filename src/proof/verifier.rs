//! Starting a check, in the work tree or on a copy, and recording its result.

use std::io::Write;
use std::time::Duration;

use jiff::Timestamp;
use tempfile::NamedTempFile;

use super::copy::WorkCopy;
use super::execute::{Execution, execute_with};
use super::runner::with_summary;
use super::{
    Attempt, CheckResult, Located, Observation, Origin, Run, RunResult, Site, Snapshots, Trial,
    runs,
};
use crate::error::{Code, Context, Result};
use crate::git::{Oid, Repo, Source};

const BASE_VARIABLE: &str = "GIT_LESSONS_BASE";
const CHANGED_VARIABLE: &str = "GIT_LESSONS_CHANGED";

/// Runs checks, and records what it saw.
pub struct Verifier<'r> {
    pub repo: &'r Repo,
    pub timeout: Duration,
    /// Whether the user has consented in advance to whatever the ledger and the runs hold.
    pub trusts_all: bool,
}

impl Verifier<'_> {
    /// Runs the command that `trials` share. They may test only what differs from `base`.
    pub(super) fn execute(
        &self,
        trials: &[&Trial],
        base: Option<Oid>,
        site: Site,
        copy: Option<&WorkCopy>,
        timeout: Duration,
    ) -> Result<Execution> {
        let (base, paths) = if self.is_spared_the_changes(trials, site)? {
            (None, self.governed_paths(trials)?)
        } else {
            (base, self.changed_paths(base, site)?)
        };
        let changed = write_list(paths)?;
        let mut script = with_summary(&trials[0].check.run);
        let mut variables = Vec::new();
        if let Some(confinement) = copy.and_then(WorkCopy::confinement) {
            script = confinement.redirected(&script);
            variables = confinement.variables();
        }
        let variables = variables.iter().map(|(name, value)| (name.as_str(), Some(value.clone())));
        let variables = Vec::from_iter(variables.chain([
            (BASE_VARIABLE, base.map(|base| base.to_string().into())),
            (CHANGED_VARIABLE, Some(changed.path().into())),
        ]));
        let expected: Vec<&str> =
            trials.iter().filter_map(|trial| trial.check.expect.as_deref()).collect();
        let dir = copy.map_or_else(|| self.repo.root(), |copy| Ok(copy.dir()))?;
        execute_with(&script, dir, &variables, &expected, timeout)
    }

    /// To find what changed in a large work tree takes longer than many checks do. So there, a
    /// command that names neither variable gets no base, and has to check all that is governed.
    fn is_spared_the_changes(&self, trials: &[&Trial], site: Site) -> Result<bool> {
        let names = |variable| trials[0].check.run.contains(variable);
        let needs_them = [BASE_VARIABLE, CHANGED_VARIABLE].into_iter().any(names)
            || trials.iter().any(|trial| trial.located.lesson.files.is_empty());
        Ok(site == Site::WorkTree && !needs_them && self.repo.is_large()?)
    }

    fn governed_paths(&self, trials: &[&Trial]) -> Result<Vec<String>> {
        let lessons = || trials.iter().map(|trial| &trial.located.lesson);
        let here = Snapshots::new(self.repo, Source::WorkTree, lessons())?;
        let governed = lessons().flat_map(|lesson| here.governed(&lesson.files));
        let mut paths = Vec::from_iter(governed.map(|file| file.path.to_string()));
        paths.sort_unstable();
        Ok(paths)
    }

    /// With no base, that is every path.
    fn changed_paths(&self, base: Option<Oid>, site: Site) -> Result<Vec<String>> {
        let (old, new) = (self.repo.tree_or_empty(base)?, site.source(self.repo)?);
        let differences = self.repo.differences(old, new)?;
        Ok(differences.into_iter().flat_map(|it| [it.from, it.to]).collect())
    }

    /// Records a run for each observation that has a verdict.
    pub fn record(&self, seen: Vec<Observation<'_>>, site: Site) -> Result<Vec<Attempt>> {
        let head = Snapshots::new(self.repo, Source::Tree(self.repo.head_tree()?), [])?;
        let time = Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default();
        let (mut attempts, mut to_record) = (Vec::new(), Vec::new());
        for Observation { trial, mut attempt, tested, teeth } in seen {
            let Located { lesson, moves, version, .. } = &trial.located;
            if let (Some(tested), Some(check)) = (tested, &lesson.check) {
                if site == Site::WorkTree {
                    attempt.uncommitted = tested.changed_names(&head.take(&lesson.files)?);
                }
                let (result, origin) = match attempt.verdict {
                    CheckResult::Pass { .. } => (RunResult::Pass, trial.origin.clone()),
                    CheckResult::Fail { .. } | CheckResult::Error { .. } => {
                        (RunResult::Fail, Origin::default())
                    }
                };
                let run = Run {
                    lesson: lesson.id.clone(),
                    claim: check.claim(),
                    result,
                    seq: 0,
                    time,
                    author: self.repo.user_email()?,
                    ms: attempt.ms,
                    origin: Origin {
                        version: Some(version.clone()),
                        moves: moves.clone(),
                        ..origin
                    },
                    teeth,
                    answers: Vec::new(),
                };
                to_record.push((tested, run));
            }
            attempts.push(attempt);
        }
        if !to_record.is_empty() {
            runs::append(self.repo, &to_record)?;
        }
        Ok(attempts)
    }
}

fn write_list(mut paths: Vec<String>) -> Result<NamedTempFile> {
    paths.dedup();
    let lines: String = paths.into_iter().map(|path| path + "\n").collect();
    let written =
        NamedTempFile::new().and_then(|mut file| file.write_all(lines.as_bytes()).map(|()| file));
    written.context(Code::Io, "cannot list the changed files for the check")
}
