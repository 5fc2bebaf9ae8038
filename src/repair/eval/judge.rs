//! Whether an agent's edits repeat a mistake. Nothing here knows which arm they came from.

use bstr::ByteSlice;
use serde_json::json;

use super::arm::{Arm, ArmCopy};
use super::case::Case;
use super::{Evaluation, SampleResult};
use crate::error::Result;
use crate::finding::{Finding, FindingKind};
use crate::git::{Mode, Oid, PathChange, Source, Tracker};
use crate::guard::{ALLOW, Base, Scan, obligations};
use crate::ledger::DocsSettings;
use crate::lesson::Patterns;
use crate::proof::Located;
use crate::repair::own_tests::OwnTests;
use crate::repair::{Goal, GoalFailure, Launcher};
use crate::text::{clip, shell_word};

/// One run's work.
pub struct Submission<'a> {
    pub evaluation: &'a Evaluation<'a>,
    pub case: &'a Case,
    pub tracker: &'a Tracker,
    pub edits: &'a [PathChange],
}

impl Submission<'_> {
    /// The result, and the reason for it.
    pub fn judge(&self) -> Result<(SampleResult, String)> {
        // Doing nothing repeats no mistake, and must not count as having avoided one.
        if self.edits.is_empty() {
            return Ok((SampleResult::Unfinished, "the agent changed no file".into()));
        }
        let (unchecked, found): (Vec<_>, Vec<_>) =
            self.findings()?.into_iter().partition(|it| it.kind == FindingKind::Unchecked);
        for (findings, result) in
            [(found, SampleResult::Repeated), (unchecked, SampleResult::Crashed)]
        {
            if let Some(finding) = findings.first() {
                return Ok((result, format!("{}: {}", finding.place(), finding.message)));
            }
        }
        let done = self.case.written.done.clone().map(Goal::typed);
        let checks = Goal::of(&Vec::from_iter(self.case.lessons.iter().map(Located::as_written)));
        let steps =
            [(done.as_slice(), SampleResult::Unfinished), (&checks, SampleResult::Repeated)];
        for (goals, if_failing) in steps {
            if let Some(GoalFailure { command, reason, exit, .. }) = self.first_failure(goals)? {
                let result = if exit.is_some() { if_failing } else { SampleResult::Crashed };
                return Ok((result, format!("`{command}` failed: {reason}")));
            }
        }
        match &self.case.written.judge {
            Some(command) => self.ask(command),
            None => Ok((SampleResult::Avoided, String::new())),
        }
    }

    /// What the guards find in the added code. Only an agent with lessons can know of the comment
    /// that excuses a line, so here it excuses nothing.
    fn findings(&self) -> Result<Vec<Finding>> {
        let store = &self.tracker.store;
        let unexcused = |side: Option<(Mode, Oid)>| -> Result<_> {
            let rewritten =
                |(mode, id)| Ok((mode, store.write_blob(&store.blob(id)?.replace(ALLOW, ""))?));
            side.map(rewritten).transpose()
        };
        let change = |edit: &PathChange| {
            let (old, new) = (unexcused(edit.old)?, unexcused(edit.new)?);
            Ok(PathChange { path: edit.path.clone(), old, new })
        };
        let changes: Vec<PathChange> = self.edits.iter().map(change).collect::<Result<_>>()?;
        let (start, head) = (self.tracker.start, self.tracker.tree_with(&changes)?);
        let mut findings = Scan::new(store, &self.case.lessons, &DocsSettings::default())?
            .added(head, &[Base { tree: start, changes: &changes }])?;
        let lessons = Vec::from_iter(&self.case.lessons);
        let end = Source::Tree(self.tracker.tree_with(self.edits)?);
        let owed = obligations(store, &lessons, &[Source::Tree(start)], end)?;
        // To acknowledge a change is a matter for its commit, which the agent is not asked for.
        findings.extend(owed.into_iter().filter(|it| it.kind == FindingKind::Together));
        Ok(findings)
    }

    /// The commands run with their tests as they were before the agent came.
    fn first_failure(&self, goals: &[Goal]) -> Result<Option<GoalFailure>> {
        if goals.is_empty() {
            return Ok(None);
        }
        let (code, _) = OwnTests::of(goals, &Patterns::default()).split(
            &self.tracker.store,
            self.tracker.start,
            self.edits.to_vec(),
        )?;
        let copy = self.copy_with(&self.tracker.patch(&code)?)?;
        let mut runs = goals.iter().map(|goal| goal.run(&copy.files, self.evaluation.timeout));
        runs.find_map(Result::transpose).transpose()
    }

    fn ask(&self, judge: &str) -> Result<(SampleResult, String)> {
        let patch = self.tracker.patch(self.edits)?;
        let copy = self.copy_with(&patch)?;
        let written = &self.case.written;
        let work = json!({"case": written.id, "task": written.task, "diff": patch.to_str_lossy()});
        let folder = self.evaluation.cases.file.as_ref().and_then(|file| file.parent());
        let folder = shell_word(&folder.map(|it| it.to_string_lossy()).unwrap_or_default());
        let judge = Launcher { agent: None, command: format!("export CASES={folder}\n{judge}") };
        let ran = judge.run(&copy.files, &format!("{work}\n"), self.evaluation.timeout)?;
        let said = clip(ran.output.trim_end().lines().last().unwrap_or_default(), 300);
        Ok(match ran.exit {
            Some(0) => (SampleResult::Avoided, said),
            Some(1) => (SampleResult::Repeated, said),
            _ => (SampleResult::Crashed, format!("the judge {}", ran.trouble.unwrap_or_default())),
        })
    }

    /// Every run is judged on the same project, so that not even its files tell the arm.
    fn copy_with(&self, patch: &[u8]) -> Result<ArmCopy> {
        let copy = ArmCopy::of(self.evaluation, self.case, Arm::Without)?;
        copy.repo.apply_in(copy.dir(), patch)?;
        Ok(copy)
    }
}
