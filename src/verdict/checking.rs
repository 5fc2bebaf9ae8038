//! Running the checks that a verdict waits for, until it waits for none.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use super::need::Need;
use super::rules::Rules;
use super::state::{Assessment, State};
use super::subject::Subject;
use crate::error::{Code, Error, Result};
use crate::git::{Oid, Repo, Source};
use crate::lesson::{Check, Lesson, LessonId};
use crate::proof::trust::{self, Trusted};
use crate::proof::{Attempt, CheckResult, Observation, Runs, Site, Snapshots, Trial, Verifier};
use crate::syntax::Language;
use crate::text::some_of;

const BUDGET_SETTING: &str = "lessons.pushBudget";
const USUAL_BUDGET: Duration = Duration::from_secs(60);

/// Leave to run checks.
pub struct Checking<'s> {
    pub occasion: Occasion,
    /// For each check.
    pub timeout: Duration,
    pub supervisor: &'s mut dyn Supervisor,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    /// The user asked for them, on the checkout. A check that may not run is an error.
    Asked { proven_too: bool },
    /// A hook runs what is trusted and fits its budget, on a copy if need be.
    Hook { budget: Duration },
    /// As a hook does, for a head that was made of the work tree just now.
    Finish { budget: Duration },
}

/// Whoever watches checks run.
pub trait Supervisor {
    /// Whether these checks may run, now and from now on. One that `is_needed` is worth a question.
    fn consents(&mut self, untrusted: &[&Lesson], is_needed: bool) -> Result<bool>;

    /// Whether consent to anything was given in advance.
    fn trusts_all(&self) -> bool;

    /// `place` ends a sentence about the command, and is empty for the work tree.
    fn starting(&mut self, command: &str, place: &str, number: usize, total: usize);
}

pub(super) struct Runner<'a, 's> {
    rules: &'a Rules<'a>,
    subject: &'a Subject,
    checking: &'a mut Checking<'s>,
    /// Each lesson's version runs at most once in each place.
    done: HashSet<(LessonId, String, Option<Oid>)>,
    spent: Duration,
    pub attempts: Vec<Attempt>,
    /// Why a check that was needed gave no answer, as the next step.
    pub hints: HashMap<LessonId, String>,
}

impl<'a, 's> Runner<'a, 's> {
    pub fn new(rules: &'a Rules<'a>, subject: &'a Subject, checking: &'a mut Checking<'s>) -> Self {
        let (done, attempts, hints) = Default::default();
        Self { rules, subject, checking, done, spent: Duration::ZERO, attempts, hints }
    }

    /// Runs those of `needs` that are new, and returns whether there were any. Bases wait until
    /// the head's results are in.
    pub fn meet(&mut self, needs: &[Need]) -> Result<bool> {
        let key = |need: &Need| {
            (need.found.located.lesson.id.clone(), need.found.located.version.clone(), need.base)
        };
        let mut new: Vec<&Need> = needs.iter().filter(|it| !self.done.contains(&key(it))).collect();
        let Some(base) = new.iter().map(|need| need.base).min() else { return Ok(false) };
        new.retain(|need| need.base == base);
        self.done.extend(new.iter().map(|need| key(need)));

        let found: Vec<&Assessment> = new.iter().map(|need| &need.found).collect();
        let affordable = self.within_budget(found)?;
        let allowed = self.with_consent(affordable)?;
        let started = Instant::now();
        match base {
            _ if allowed.is_empty() => {}
            None => self.run_on_head(&allowed)?,
            Some(base) => self.run_on_base(&allowed, base)?,
        }
        self.spent += started.elapsed();
        Ok(true)
    }

    /// The runs on the head. Those of lessons that are still `pending` were only tried.
    pub fn attempts(&mut self, is_pending: impl Fn(&LessonId) -> bool) -> Vec<Attempt> {
        let attempts = std::mem::take(&mut self.attempts).into_iter();
        attempts.map(|attempt| Attempt { pending: is_pending(&attempt.id), ..attempt }).collect()
    }

    /// Takes the quickest first, by how long each command took when it last ran.
    fn within_budget<'n>(&mut self, found: Vec<&'n Assessment>) -> Result<Vec<&'n Assessment>> {
        let (Occasion::Hook { budget } | Occasion::Finish { budget }) = self.checking.occasion
        else {
            return Ok(found);
        };
        let runs = Runs::open(self.rules.repo)?;
        let mut timed = Vec::new();
        for found in found {
            let lesson = &found.located.lesson;
            let claim = lesson.check.as_ref().map(Check::claim);
            let last =
                runs.of(&lesson.id)?.into_iter().find(|(_, it)| Some(&it.claim) == claim.as_ref());
            timed.push((Duration::from_millis(last.map_or(0, |(_, run)| run.ms)), found));
        }
        timed.sort_by_key(|(takes, found)| (found.state == State::Pending, *takes));
        let (mut planned, mut commands, mut chosen) = (self.spent, HashSet::new(), Vec::new());
        for (takes, found) in timed {
            let command = found.located.command();
            if commands.contains(&command) {
                chosen.push(found);
            } else if planned + takes < budget {
                planned += takes;
                commands.insert(command);
                chosen.push(found);
            } else {
                let (takes, budget) = (takes.as_secs_f64(), budget.as_secs());
                let hint = format!(
                    "it was not run: it takes {takes:.0} s, and lessons.pushBudget allows {budget} s for all checks."
                );
                self.hints.insert(found.located.lesson.id.clone(), hint);
            }
        }
        Ok(chosen)
    }

    fn with_consent<'n>(&mut self, mut found: Vec<&'n Assessment>) -> Result<Vec<&'n Assessment>> {
        let repo = self.rules.repo;
        let lessons = |is_needed| {
            let chosen = found.iter().filter(move |it| (it.state != State::Pending) == is_needed);
            chosen.map(|it| &it.located.lesson)
        };
        for is_needed in [true, false] {
            seek_consent(repo, lessons(is_needed), is_needed, self.checking.supervisor)?;
        }
        let trusted = Trusted::load(repo)?;
        if matches!(self.checking.occasion, Occasion::Asked { .. }) {
            trusted.require(lessons(true))?;
        }
        for lesson in trusted.lacking(lessons(true)) {
            let hint = "it was not run, as nobody has confirmed that command in this clone.";
            self.hints.insert(lesson.id.clone(), hint.into());
        }
        found.retain(|it| trusted.lacking([&it.located.lesson]).is_empty());
        Ok(found)
    }

    fn run_on_head(&mut self, found: &[&Assessment]) -> Result<()> {
        let site = self.site_of_head(found)?;
        let trials = {
            let assessor = self.rules.assessor(self.subject, [])?;
            let from_scratch = self.checking.occasion == Occasion::Asked { proven_too: true };
            let trials = found.iter().map(|found| assessor.trial(found, from_scratch));
            trials.collect::<Result<Vec<_>>>()?
        };
        let place = if site == Site::WorkTree { "" } else { " on a copy of the commit" };
        let (verifier, supervisor) = (self.verifier(), &mut self.checking.supervisor);
        let starting = |command: &str, stage: &str, number, total| {
            supervisor.starting(command, &format!("{place}{stage}"), number, total)
        };
        for attempt in verifier.verify(&trials, site, starting)? {
            if let CheckResult::Error { error } = &attempt.verdict {
                self.hints.insert(attempt.id.clone(), format!("{error}, so it proved nothing."));
            }
            self.attempts.push(attempt);
        }
        Ok(())
    }

    /// A check runs in place only if it would see there just what is judged.
    fn site_of_head(&self, found: &[&Assessment]) -> Result<Site> {
        let (repo, Source::Tree(_), Some(head)) =
            (self.rules.repo, self.subject.source, self.subject.head)
        else {
            return Ok(Site::WorkTree);
        };
        if matches!(self.checking.occasion, Occasion::Finish { .. }) {
            return Ok(Site::WorkTree);
        }
        let is_hook = matches!(self.checking.occasion, Occasion::Hook { .. });
        let is_here =
            if is_hook { sees_only(repo, head)? } else { repo.resolve("HEAD")? == Some(head) };
        let refusal = if is_here {
            let work_tree =
                Snapshots::new(repo, Source::WorkTree, found.iter().map(|it| &it.located.lesson))?;
            let mut changed = Vec::new();
            for found in found {
                changed.extend(
                    found.snapshot.changed_names(&work_tree.take(&found.located.lesson.files)?),
                );
            }
            if changed.is_empty() {
                return Ok(Site::WorkTree);
            }
            let changed = some_of(&changed, 5);
            let message =
                format!("checks run on the checkout, and that differs from the head in {changed}");
            Error::new(Code::Usage, message).hint("commit or stash those changes first.")
        } else {
            Error::new(
                Code::Usage,
                "checks run on the checkout, and that is not the head being judged",
            )
            .hint(format!("run `git switch --detach {}` first.", head.to_hex_with_len(12)))
        };
        let is_only_tried = found.iter().all(|it| it.state == State::Pending);
        if is_hook || is_only_tried { Ok(Site::CopyOf(head)) } else { Err(refusal) }
    }

    /// A failure on the base excuses the change, so it counts only if the copy is not to blame.
    fn run_on_base(&mut self, found: &[&Assessment], base: Oid) -> Result<()> {
        let trials = self.trials_at(found, base)?;
        let mut seen = self.observe(&trials, base, " on a copy of the base")?;
        for found in found {
            let id = &found.located.lesson.id;
            let Some(at) = seen.iter().position(|it| it.attempt.id == *id) else { continue };
            let hint = match &seen[at].attempt.verdict {
                CheckResult::Fail { .. } if !self.passes_on_a_copy(found)? => {
                    "it fails even on a copy of code that it has passed on, so see to its set-up."
                        .into()
                }
                CheckResult::Error { error } => format!("on a copy of the base, {error}."),
                CheckResult::Pass { .. } | CheckResult::Fail { .. } => continue,
            };
            seen.remove(at);
            self.hints.insert(id.clone(), hint);
        }
        self.verifier().record(seen, Site::CopyOf(base)).map(drop)
    }

    /// Whether the check still passes on a copy of a proven commit, if there is one to try.
    fn passes_on_a_copy(&mut self, found: &Assessment) -> Result<bool> {
        let proven = self.rules.assessor(self.subject, [])?.proven_commit(found)?;
        let Some(proven) = proven.filter(|_| found.state != State::Pending) else {
            return Ok(true);
        };
        let trials = self.trials_at(&[found], proven)?;
        let seen = self.observe(&trials, proven, " on a copy of proven code")?;
        Ok(seen.iter().all(|seen| seen.attempt.passed()))
    }

    /// Trials on another commit. It stands for no branch of its own, so that a pass there does not
    /// put the subject's version of a lesson in force for others.
    fn trials_at(&self, found: &[&Assessment], commit: Oid) -> Result<Vec<Trial>> {
        let name =
            self.subject.branch.clone().unwrap_or_else(|| commit.to_hex_with_len(12).to_string());
        let subject = Subject::at(self.rules.repo, commit)?.on(Some(name));
        let assessor = self.rules.assessor(&subject, [])?;
        let trial = |found: &&Assessment| {
            assessor.trial(&assessor.in_other_code(found, &assessor.lineage.here)?, true)
        };
        found.iter().map(trial).collect()
    }

    fn observe<'t>(
        &mut self,
        trials: &'t [Trial],
        commit: Oid,
        place: &str,
    ) -> Result<Vec<Observation<'t>>> {
        let (verifier, supervisor, mut all) =
            (self.verifier(), &mut self.checking.supervisor, Vec::new());
        let starting = |command: &str, stage: &str, number, total| {
            supervisor.starting(command, &format!("{place}{stage}"), number, total)
        };
        verifier.observe(trials, Site::CopyOf(commit), starting, |seen| {
            all.extend(seen);
            Ok(())
        })?;
        Ok(all)
    }

    fn verifier(&self) -> Verifier<'a> {
        Verifier {
            repo: self.rules.repo,
            timeout: self.checking.timeout,
            trusts_all: self.checking.supervisor.trusts_all(),
        }
    }
}

/// How long a hook may spend on checks.
pub fn hook_budget(repo: &Repo) -> Result<Duration> {
    let Some(value) = repo.config(BUDGET_SETTING) else { return Ok(USUAL_BUDGET) };
    let seconds: u32 = value.trim().parse().map_err(|_| {
        Error::new(Code::Usage, format!("{BUDGET_SETTING} is {value:?}"))
            .hint(format!("set it to a whole number of seconds: `git config {BUDGET_SETTING} 60`."))
    })?;
    Ok(Duration::from_secs(seconds.into()))
}

/// Whether the work tree has the code of `commit`, and no source file that someone forgot to add.
fn sees_only(repo: &Repo, commit: Oid) -> Result<bool> {
    let is_source = |path: &String| Language::of(path).is_some() || path.ends_with(".sh");
    Ok(repo.has_checked_out(commit)? && !repo.untracked_files()?.iter().any(is_source))
}

/// Trusts those checks of `lessons` that are not trusted yet, if the supervisor agrees.
pub fn seek_consent<'l>(
    repo: &Repo,
    lessons: impl IntoIterator<Item = &'l Lesson>,
    is_needed: bool,
    supervisor: &mut dyn Supervisor,
) -> Result<()> {
    let untrusted = Trusted::load(repo)?.lacking(lessons);
    if !untrusted.is_empty() && supervisor.consents(&untrusted, is_needed)? {
        trust::grant(repo, untrusted.iter().filter_map(|lesson| lesson.check.as_ref()))?;
    }
    Ok(())
}
