//! Proving lessons: snapshot, run, snapshot again, record.

use super::copy::WorkCopy;
use super::execute::{Execution, Interrupts};
use super::trial::testable;
use super::trust::Trusted;
use super::{Attempt, CheckResult, Observation, Site, Snapshots, Trial, Verifier};
use crate::error::Result;
use crate::git::{Repo, Source};

impl Verifier<'_> {
    /// Runs `trials`, each distinct command once, and records each result as it comes. `starting`
    /// is told of each run: its command, what sets it apart if it is a further one, the
    /// command's number, and how many there are.
    pub fn verify(
        &self,
        trials: &[Trial],
        site: Site,
        starting: impl FnMut(&str, &str, usize, usize),
    ) -> Result<Vec<Attempt>> {
        let mut attempts = Vec::new();
        self.observe(trials, site, starting, |seen| {
            attempts.extend(self.record(seen, site)?);
            Ok(())
        })?;
        Ok(attempts)
    }

    /// As [`Self::verify`], but what each command showed goes to `seen`, and is not recorded.
    pub fn observe<'t>(
        &self,
        trials: &'t [Trial],
        site: Site,
        mut starting: impl FnMut(&str, &str, usize, usize),
        mut seen: impl FnMut(Vec<Observation<'t>>) -> Result<()>,
    ) -> Result<()> {
        Trusted::load(self.repo)?.require(trials.iter().map(|trial| &trial.located.lesson))?;
        // A check is not worth running if its result could not be recorded.
        self.repo.user_email()?;
        let mut trials: Vec<&Trial> = trials.iter().collect();
        trials.sort_by_key(|trial| &trial.check.run);
        let groups: Vec<_> = trials.chunk_by(|a, b| a.check.run == b.check.run).collect();

        let interrupts = Interrupts::defer();
        let copy = match site {
            Site::CopyOf(commit) if !groups.is_empty() => {
                Some(WorkCopy::of_commit(self.repo, commit, &interrupts)?)
            }
            Site::CopyOf(_) | Site::WorkTree => None,
        };
        let scratch = copy.as_ref().map(|copy| Repo::open_scratch(copy.dir())).transpose()?;
        for (index, group) in groups.iter().enumerate() {
            let mut starting =
                |stage: &str| starting(&group[0].check.run, stage, index + 1, groups.len());
            starting("");
            let checkout = scratch.as_ref().unwrap_or(self.repo);
            let mut observed = self.run_once(group, site, checkout, copy.as_ref())?;
            for observation in &mut observed {
                if let Err(error) = self.hold_to_bug(observation, site, |stage, _| starting(stage))
                {
                    interrupts.check()?;
                    (observation.attempt.verdict, observation.tested) =
                        (CheckResult::Error { error }, None);
                }
            }
            seen(observed)?;
        }
        Ok(())
    }

    /// Runs the command that `group` shares, in the work tree of `checkout`.
    fn run_once<'t>(
        &self,
        group: &[&'t Trial],
        site: Site,
        checkout: &Repo,
        copy: Option<&WorkCopy>,
    ) -> Result<Vec<Observation<'t>>> {
        let lessons = || group.iter().map(|trial| &trial.located.lesson);
        let before = Snapshots::new(checkout, Source::WorkTree, lessons())?;
        let tested: Vec<_> = lessons().map(|lesson| testable(lesson, &before)).collect();

        let mut execution = Execution::default();
        if tested.iter().any(Result::is_ok) {
            let base = group[0].proven_at;
            let base = base.filter(|_| group.iter().all(|trial| trial.proven_at == base));
            execution = self.execute(group, base, site, copy, self.timeout)?;
        }
        let after = Snapshots::new(checkout, Source::WorkTree, lessons())?;
        let trials = group.iter().zip(tested);
        Ok(trials.map(|(trial, tested)| trial.observation(tested, &execution, &after)).collect())
    }
}
