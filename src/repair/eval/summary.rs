//! From the runs' results to rates, and what may be read from them.

use std::path::PathBuf;

use serde::Serialize;

use super::arm::Arm;
use super::{Receipt, SampleResult};
use crate::estimate::{Estimate, FEWEST_TO_COMPARE};

/// A run that has ended.
#[derive(Clone, Serialize)]
pub struct Sample {
    pub case: String,
    pub arm: Arm,
    /// Which of the two arms that are compared: 0 or 1.
    pub side: usize,
    pub sample: u32,
    pub result: SampleResult,
    pub why: String,
    pub was_briefed: bool,
    pub receipt: PathBuf,
}

#[derive(Serialize)]
pub struct EvalSummary {
    /// The runs that count neither way.
    pub crashed: Vec<Sample>,
    pub unfinished: Vec<Sample>,
    pub arms: [ArmTally; 2],
    /// The first arm's rate less the second's; `None` unless both have one.
    pub difference: Option<Estimate>,
    pub reading: EvalReading,
    pub cases: Vec<CaseTally>,
}

#[derive(Serialize)]
pub struct ArmTally {
    pub arm: Arm,
    pub runs: u32,
    /// The runs that repeated the mistake or avoided it.
    pub judged: u32,
    pub repeated: u32,
    /// The judged runs in which all of the case's lessons were briefed.
    pub briefed: u32,
    pub rate: Option<Estimate>,
}

#[derive(Serialize)]
pub struct CaseTally {
    pub id: String,
    pub arms: [ArmTally; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EvalReading {
    TooFew,
    MayBeChance,
    /// In the first arm.
    Fewer,
    More,
}

impl Sample {
    pub fn new(receipt: Receipt, side: usize, path: PathBuf) -> Self {
        let Receipt { case, arm, sample, result, why, was_briefed, .. } = receipt;
        Self { case, arm, side, sample, result, why, was_briefed, receipt: path }
    }
}

impl EvalSummary {
    pub fn of<'a>(arms: [Arm; 2], cases: impl Iterator<Item = &'a str>, all: &[Sample]) -> Self {
        let tally = |case: Option<&str>| {
            [0, 1].map(|side| {
                let is_own = |it: &&Sample| it.side == side && case.is_none_or(|id| id == it.case);
                ArmTally::of(arms[side], all.iter().filter(is_own))
            })
        };
        let that = |result| all.iter().filter(|it| it.result == result).cloned().collect();
        let arms = tally(None);
        let difference = arms[0].rate.zip(arms[1].rate).map(|(one, other)| one.minus(other));
        let is_enough = arms.iter().all(|arm| arm.judged >= FEWEST_TO_COMPARE);
        Self {
            crashed: that(SampleResult::Crashed),
            unfinished: that(SampleResult::Unfinished),
            reading: match difference.filter(|_| is_enough) {
                None => EvalReading::TooFew,
                Some(difference) if difference.may_be_zero() => EvalReading::MayBeChance,
                Some(difference) if difference.estimate < 0.0 => EvalReading::Fewer,
                Some(_) => EvalReading::More,
            },
            cases: cases.map(|id| CaseTally { id: id.to_owned(), arms: tally(Some(id)) }).collect(),
            arms,
            difference,
        }
    }
}

impl ArmTally {
    fn of<'a>(arm: Arm, samples: impl Iterator<Item = &'a Sample>) -> Self {
        let mut tally = Self { arm, runs: 0, judged: 0, repeated: 0, briefed: 0, rate: None };
        for sample in samples {
            tally.runs += 1;
            if matches!(sample.result, SampleResult::Repeated | SampleResult::Avoided) {
                tally.judged += 1;
                tally.repeated += u32::from(sample.result == SampleResult::Repeated);
                tally.briefed += u32::from(sample.was_briefed);
            }
        }
        Self { rate: Estimate::of_share(tally.repeated, tally.judged), ..tally }
    }
}
