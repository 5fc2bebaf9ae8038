//! Do lessons change what an agent does? Each task is run with them and without, and judged.
//!
//! A `case` is a task, an `arm` is the project with or without lessons, and `judge` decides a run.
//! Each run leaves a `receipt`, from which the `summary` is made.

mod arm;
mod case;
mod judge;
mod receipt;
mod summary;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::{BString, ByteSlice};
use jiff::Timestamp;
use serde_json::json;

pub use arm::Arm;
pub use case::Cases;
pub use summary::{ArmTally, EvalReading, EvalSummary, Sample};

use super::{Launcher, prompt, scratch};
use crate::brief::{BriefRequest, witness};
use crate::error::{Code, Error, Result};
use crate::fingerprint::digest;
use crate::git::{Entry, Repo};
use crate::journal::redact;
use crate::ledger::Ledger;
use crate::proof::Interrupts;
use crate::proof::trust::Trusted;
use crate::text::clip;
use crate::warning::Warning;
use arm::ArmCopy;
use case::Case;
use judge::Submission;
use receipt::{Receipt, SampleResult};

pub struct Evaluation<'a> {
    pub repo: &'a Repo,
    pub ledger: &'a Ledger,
    pub launcher: &'a Launcher,
    pub cases: &'a Cases,
    /// The two that are compared. The same one twice shows the noise.
    pub arms: [Arm; 2],
    /// For each case, in each arm.
    pub samples: u32,
    /// For an agent that has no hooks: the arm with lessons has its briefing in the prompt.
    pub brief_in_prompt: bool,
    /// For each run of the agent, and of a command that judges it.
    pub timeout: Duration,
    pub receipts: &'a Path,
    pub redo: Redo,
}

/// Which runs are made again, though they have a receipt.
#[derive(Clone, Copy, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Redo {
    #[default]
    None,
    Crashed,
    All,
}

/// One run of the plan.
pub struct PlannedSample<'a> {
    case: &'a Case,
    side: usize,
    number: u32,
    receipt: PathBuf,
    /// What its receipt says, if it need not be made again.
    pub earlier: Option<Sample>,
}

impl<'a> Evaluation<'a> {
    /// Every run, in order. The arms take turns, and so does which of them goes first, so that a
    /// model or a network that changes over the hours meets both alike.
    pub fn plan(&self) -> Result<Vec<PlannedSample<'a>>> {
        let folders: Vec<PathBuf> = self.cases.cases.iter().map(|it| self.folder(it)).collect();
        let mut plan = Vec::new();
        for number in 1..=self.samples {
            for (index, (case, folder)) in self.cases.cases.iter().zip(&folders).enumerate() {
                let first = (index + number as usize + 1) % 2;
                for side in [first, 1 - first] {
                    let again =
                        if side == 1 && self.arms[0] == self.arms[1] { "-again" } else { "" };
                    let receipt = folder.join(format!("{}{again}-{number}.json", self.arms[side]));
                    let earlier = self.earlier(&receipt)?;
                    let earlier = earlier.map(|it| Sample::new(it, side, receipt.clone()));
                    plan.push(PlannedSample { case, side, number, receipt, earlier });
                }
            }
        }
        Ok(plan)
    }

    /// Makes the runs that the plan lacks, telling `ended` of each. Also returns warnings.
    pub fn carry_out(
        &self,
        plan: Vec<PlannedSample<'_>>,
        mut ended: impl FnMut(&Sample),
    ) -> Result<(EvalSummary, Vec<Warning>)> {
        Trusted::load(self.repo)?.require(self.cases.lessons())?;
        let interrupts = Interrupts::defer();
        let explain = |error| match interrupts.check() {
            Ok(()) => error,
            Err(_) => Error::new(Code::NoProof, "interrupted; the runs that had ended are kept")
                .hint("run the same command again to go on."),
        };
        let (mut warnings, mut wiring) = (Vec::new(), HashMap::new());
        for case in &self.cases.cases {
            wiring.insert(&case.written.id, self.survey(case, &mut warnings).map_err(explain)?);
        }
        let mut samples = Vec::new();
        for PlannedSample { case, side, number, receipt: path, earlier } in plan {
            samples.push(match earlier {
                Some(sample) => sample,
                None => {
                    let receipt =
                        self.run(case, self.arms[side], number, &wiring[&case.written.id]);
                    let receipt = interrupts.check().and(receipt).map_err(explain)?;
                    receipt.write(&path)?;
                    let sample = Sample::new(receipt, side, path);
                    ended(&sample);
                    sample
                }
            });
        }
        let ids = self.cases.cases.iter().map(|case| case.written.id.as_str());
        Ok((EvalSummary::of(self.arms, ids, &samples), warnings))
    }

    /// Named for all that a result depends on, so that runs of different experiments never mix.
    fn folder(&self, case: &Case) -> PathBuf {
        let experiment = json!([
            case.written,
            case.base.map(|commit| commit.to_string()),
            self.ledger.tree().to_string(),
            self.launcher.command,
            self.arms,
            self.brief_in_prompt,
            self.repo.config(arm::ENFORCING_SETTING),
        ]);
        self.receipts.join(format!(
            "{}-{:016x}",
            case.written.id,
            digest(&[&experiment.to_string()])
        ))
    }

    fn earlier(&self, path: &Path) -> Result<Option<Receipt>> {
        Ok(match self.redo {
            Redo::None => Receipt::read(path)?,
            Redo::Crashed => Receipt::read(path)?.filter(|it| it.result != SampleResult::Crashed),
            Redo::All => None,
        })
    }

    /// Builds both arms before any agent is paid for, and returns the files in which they differ.
    fn survey(&self, case: &Case, warnings: &mut Vec<Warning>) -> Result<HashSet<BString>> {
        let with = ArmCopy::of(self, case, Arm::With)?;
        let without = ArmCopy::of(self, case, Arm::Without)?;
        warnings.extend(
            without
                .quoting(&case.lessons)
                .into_iter()
                .map(|(path, lesson)| Warning::LessonInProject { path, id: lesson.id.clone() }),
        );
        let files = |ArmCopy { repo, .. }: &ArmCopy| -> Result<HashSet<_>> {
            let entries = repo.list_tree(repo.head_tree()?, &[""])?.into_iter();
            Ok(entries.map(|Entry { path, id, .. }| (path, id)).collect())
        };
        let (with, without) = (files(&with)?, files(&without)?);
        Ok(with.symmetric_difference(&without).map(|(path, _)| path.clone()).collect())
    }

    /// Edits to the `wiring` are no part of the work, and would show a judge the arm.
    fn run(
        &self,
        case: &Case,
        arm: Arm,
        sample: u32,
        wiring: &HashSet<BString>,
    ) -> Result<Receipt> {
        let copy = ArmCopy::of(self, case, arm)?;
        let tracker = self.repo.track(copy.dir())?;
        let mut prompt = format!("{}\n", case.written.task.trim());
        if self.brief_in_prompt && arm == Arm::With {
            let request = BriefRequest { task: prompt.clone(), ..BriefRequest::default() };
            let briefing = prompt::briefing(&copy.repo, &Ledger::open(&copy.repo)?, &request)?;
            prompt.extend(briefing.map(|text| format!("\n{text}\n")));
        }
        let time = Timestamp::now();
        let ran = self.launcher.run(&copy.files, &prompt, self.timeout)?;
        let output = redact(self.repo, &ran.output);

        let mut diff = String::new();
        let judged = scratch::edits(self.repo, &tracker).and_then(|mut edits| {
            edits.retain(|edit| !wiring.contains(&edit.path));
            diff = tracker.patch(&edits)?.to_str_lossy().into_owned();
            match &ran.trouble {
                Some(trouble) => {
                    let last = output.trim_end().lines().last().map(|it| clip(it, 200));
                    let last = last.map(|line| format!(": {line}")).unwrap_or_default();
                    Ok((SampleResult::Crashed, format!("the agent {trouble}{last}")))
                }
                None => {
                    Submission { evaluation: self, case, tracker: &tracker, edits: &edits }.judge()
                }
            }
        });
        // An agent can leave files that git cannot read, which is no reason to end the evaluation.
        let (result, why) = judged.unwrap_or_else(|error| {
            (SampleResult::Crashed, format!("its work cannot be judged: {error}"))
        });
        let briefed = witness::briefed(&copy.repo);
        Ok(Receipt {
            case: case.written.id.clone(),
            arm,
            sample,
            result,
            why,
            was_briefed: case.lessons.iter().all(|lesson| briefed.contains(lesson.id.as_str())),
            briefed: Vec::from_iter(briefed),
            time,
            ms: ran.ms,
            agent: redact(self.repo, &self.launcher.command),
            base: case.base.map(|commit| commit.to_string()),
            ledger: self.ledger.commit().to_string(),
            prompt,
            diff,
            output,
        })
    }
}
